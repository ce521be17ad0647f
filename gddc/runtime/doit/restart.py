"""Starts doit anew, when a remote has brought other graphs or rules than dodo.py has."""

import os
import subprocess
import sys
from contextlib import suppress
from typing import NoReturn

from doit import loader

from gddc.host.layout import Layout

_STALE = 3


def compile_and_run_again(layout: Layout) -> NoReturn:
    with suppress(OSError):
        print("The remote has changed the graphs or the rules.", file=sys.__stderr__, flush=True)
    command = [sys.executable, "-P", "-m", "gddc", "-C", str(layout.root), "compile"]
    if subprocess.run(command, stdout=2).returncode:
        raise SystemExit(_STALE)
    os.chdir(loader.initial_workdir)
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
