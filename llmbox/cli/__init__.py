"""The command line. Only this package prints or exits."""

import os
import sys


def main() -> None:
    try:
        if sys.argv[1:2] == ["run"] and not {"-h", "--help"} & set(sys.argv):
            from llmbox.sandbox.spawn import spawn_early

            spawn_early()
        from llmbox.cli.app import execute

        status = execute(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    os._exit(status)  # an ordinary exit would unload the SDKs, and wait for their threads
