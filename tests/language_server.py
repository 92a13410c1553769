"""A language server that pushes: it warns of each TODO, and obeys a few other words in a file."""

import os
import sys

from lsprotocol import types
from pygls.lsp.server import LanguageServer

server = LanguageServer("todo", "1")


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def opened(params):
    document = params.text_document
    if "CRASH" in document.text:
        sys.stderr.write("out of cheese\n")
        os._exit(1)
    if "SILENCE" in document.text:
        return
    message = f"writable: {os.access('.', os.W_OK)}"
    found = [
        types.Diagnostic(types.Range(*[types.Position(number, 0)] * 2), message, severity)
        for number, line in enumerate(document.text.split("\n"))
        for severity in (types.DiagnosticSeverity.Warning, types.DiagnosticSeverity.Hint)
        if "TODO" in line
    ]
    for each in ([], found):
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(document.uri, each))


server.start_io()
