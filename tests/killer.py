"""`python killer.py N LOG` is `doit`, but it gets SIGKILL at its Nth durable step.

A step is the moment before or after a ledger write, or before, during or after a child process
that writes. LOG lists the steps that were reached.
"""

import itertools
import os
import signal
import subprocess
import sys

from doit.__main__ import main

from gddc.host.git import Git
from gddc.state.ledger.storage import Ledger

READS = {
    *("cat-file", "config", "diff-files", "diff-tree", "for-each-ref", "rev-list", "ls-files"),
    *("ls-tree", "merge-base", "rev-parse", "var", "version", "worktree"),
}
fatal, log = int(sys.argv.pop(1)), os.open(sys.argv.pop(1), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
numbers = itertools.count(1)


def step(name):
    os.write(log, f"{name}\n".encode())
    if next(numbers) == fatal:
        os.kill(os.getpid(), signal.SIGKILL)


def append_all(ledger, rows, after=None, append=Ledger.append_all):
    name = " ".join(type(event).__name__ for _, event in rows)
    step(f"before {name}")
    append(ledger, rows, after)
    step(f"after {name}")


def communicate(process, data=None, timeout=None, finish=subprocess.Popen.communicate):
    words = [str(word) for word in process.args[1:]]
    name = next((word for word in words if word[0] != "-" and "=" not in word), "")
    name = "supervisor" if "supervisor" in name else name
    if name in READS:
        return finish(process, data, timeout)
    step(f"{name} is started")
    if process.stdin and data and name == "supervisor":
        process.stdin.write(data)
        process.stdin.close()
        process.stdin = data = None
        step(f"{name} has its orders")
    output = finish(process, data, timeout)
    step(f"{name} has ended")
    return output


def start_transfer(git, *args, start=Git.start_transfer):
    process = start(git, *args)
    step(f"{args[0]} is started")
    return process


Ledger.append_all, subprocess.Popen.communicate = append_all, communicate
Git.start_transfer = start_transfer
main()
