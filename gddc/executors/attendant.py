"""Looks after a program's call from outside the sandbox, as a process that outlives the run.

It exchanges renewed logins as they come, and ends a call that sits out a refusal in silence.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from gddc.executors import logins, renewal_turns
from gddc.executors.packet import CallFolder
from gddc.executors.program import Program, events_in, program_named
from gddc.host import locks
from gddc.host.files import read_if_there, write_atomically

_POLL_SECONDS = 0.1
_MOST_SILENCE_SECONDS = 60
_START_SECONDS = 120
_GAVE_UP = "gave-up"


@contextmanager
def attending(
    name: str, job: Path, home: Path, model: str, seconds: float, stop: threading.Event
) -> Iterator[None]:
    """Lends a call its login, and keeps an attendant running. Make the call inside this block."""
    program = program_named(name)
    own = program.own_folder()
    lock = str(own / program.renewal_lock) if program.renewal_lock else ""
    loans = [
        logins.Loan(str((own / file).resolve()), str(home / file), program.login_entry(model), lock)
        for file in program.logins
        if (own / file).is_file()
    ]
    renewable = [loan for loan in loans if loan.is_renewable]
    with ExitStack() as cleanup:
        cleanup.callback(renewal_turns.let_the_owner_in, job)
        turn = renewal_turns.wait_for_first(renewable[0], job, stop) if renewable else None
        with turn or ExitStack():  # the attendant holds it from here on
            logins.lend(job, loans)
            if renewable or program.sits_out:
                held = [turn.descriptor] if turn else []
                words = map(str, (name, job, home, seconds, *held))
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__, *words],
                    cwd="/",
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    pass_fds=held,
                    start_new_session=True,
                )
                cleanup.callback(process.wait)
                cleanup.callback(process.terminate)
        cleanup.callback(logins.exchange, job)  # before the turn ends with the attendant
        yield


def refusal_sat_out(job: Path) -> str:
    """The refusal for which the attendant ended the call, if it did."""
    return (read_if_there(job / _GAVE_UP) or b"").decode(errors="replace")


def _attend(program: Program, job: Path, home: Path, seconds: float, first: int | None) -> None:
    renewable = [loan for loan in logins.loans_of(job) if loan.is_renewable]
    turns = renewal_turns.Turns(renewable[0], job, first) if renewable else None
    began = since = time.monotonic()
    refusal, transcript = None, CallFolder(job).transcript
    while True:
        now, has_started = time.monotonic(), (job / "started").exists()
        is_over = not locks.is_held(job / "alive") if has_started else now > began + _START_SECONDS
        if is_over:
            logins.exchange(job)
            renewal_turns.let_the_owner_in(job)
            return
        if turns:
            turns.go_on(turns.is_first and program.read(events_in(transcript), 0).worked)
        if program.sits_out and (latest := program.sits_out(home)) != refusal:
            refusal, since = latest, now
        if refusal and now > since + min(_MOST_SILENCE_SECONDS, seconds / 4):
            _give_up(job, refusal[1])
        time.sleep(_POLL_SECONDS)


def _give_up(job: Path, refusal: str) -> None:
    group = int((job / "started").read_text().split()[1])
    if group and not (job / _GAVE_UP).exists():
        write_atomically(job / _GAVE_UP, refusal.encode(errors="replace"))
        with suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)


if __name__ == "__main__":
    _name, _job, _home, _seconds, *_turn = sys.argv[1:]
    _held = int(_turn[0]) if _turn else None
    _attend(program_named(_name), Path(_job), Path(_home), float(_seconds), _held)
