import os
import sys

from llmbox.cli import main

# `python -m` searches the current folder first, and a script may be allowed to write there.
if sys.path[0] == os.getcwd():
    del sys.path[0]

main()
