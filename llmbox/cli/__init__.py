"""The command line. Only this package prints or exits."""

import os
import sys


def main() -> None:
    try:
        from llmbox.cli.app import execute

        status = execute(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    os._exit(status)  # an ordinary exit would unload the SDKs, and wait for their threads
