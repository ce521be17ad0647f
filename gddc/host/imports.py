"""Keeps the root's own modules, which agents may have written, out of gddc's process."""

import os
import sys
from pathlib import Path


def shut_out(root: Path) -> None:
    """Takes the root off `sys.path`, where `PYTHONPATH=.` or an editable install puts it."""
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != str(root)]
