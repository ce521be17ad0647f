"""Keeps the root's own modules, which agents may have written, out of gddc's process."""

import os
import sys
from pathlib import Path


def shut_out(root: Path) -> None:
    """`PYTHONPATH=.` or an editable install puts it on the path."""
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != str(root)]
