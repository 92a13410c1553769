"""A reader that has DuckDB loaded before it is locked in, and before its memory is counted."""

import gc
from importlib import import_module

from llmbox.reader import main as reader


def main() -> None:
    gc.disable()  # importing makes much, and no garbage
    import_module("llmbox.sql.running")  # which starts no thread, so the locks will bind them all
    gc.enable()
    reader.main()
