import os

from llmbox.cli.flags import ONLY_FOR_A_MODEL, Quiet, with_flags
from llmbox.cli.render.streams import complain
from llmbox.cli.signals import run_to_end
from llmbox.errors import UsageError
from llmbox.runs.options import Options
from llmbox.runs.session import Session


@with_flags(without={"confirm", "report", "out", *ONLY_FOR_A_MODEL} - {"max_output"})
def serve(*, options: Options, quiet: Quiet = False) -> None:
    """Offer the sandbox to another agent, as an MCP server on stdio.

    Its tool is run_javascript, and describe_api gives an API that is too long for a
    description. Each call's receipt goes to stderr.
    """
    from llmbox.cli.commands.mcp_server import SandboxServer

    if options.effects.confirm:
        raise UsageError("The profile has confirm = true, and a server has no one to ask.")
    if os.isatty(0):
        complain("waiting for an MCP client on standard input. Ctrl-D leaves.")
    run_to_end(SandboxServer(Session(options, can_chart=False), quiet).serve())
