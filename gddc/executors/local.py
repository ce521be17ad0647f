"""Starts and reads a call on this machine: a `command` executor, or a built-in program."""

import os
import shutil
import signal
import threading
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from msgspec.structs import replace

from gddc.executors import attendant
from gddc.executors.acp.launch import CLIENT_FILES, as_client
from gddc.executors.acp.transcript import is_acp_call, transcript_of
from gddc.executors.packet import CallFolder, Packet
from gddc.executors.program import Order, Program, events_in, program_named
from gddc.executors.refusals import reset_time
from gddc.executors.reply import read_reply
from gddc.executors.result_file import read_result
from gddc.host.files import remove
from gddc.host.jobs import Exit, Launch, log_tail
from gddc.host.programs import resolve_command
from gddc.host.sandbox.policy import Access, Fence
from gddc.host.temp import private_temp
from gddc.model.base import Frozen
from gddc.model.errors import GddcError
from gddc.model.result import Result, Tokens
from gddc.model.rules import PROGRAMS, Executor
from gddc.model.text import one_line

TRY_LATER = 75
"""EX_TEMPFAIL: the exit code with which a command says that its service is not to be had."""

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")


class Ending(Frozen):
    exit: Exit
    result: Result
    model: str = ""
    error: str = ""
    unavailable: bool = False
    resets_at: float | None = None
    has_worked: bool = False
    """Whether its model answered at all. A command does not say."""
    is_refusal: bool = False
    """The program says that its API would not serve it."""


class Needs(Frozen):
    """What a call must be granted, beyond its checkout and what its rules name."""

    files: dict[Path, Access]
    programs: list[Path]
    hosts: tuple[str, ...] = ()
    urls: tuple[str, ...] = ()


class LocalAgent(Frozen):
    """One call of an executor, before it starts."""

    name: str
    defined: Executor
    packet: Packet
    folder: CallFolder
    seconds: float

    @property
    def program(self) -> Program | None:
        return program_named(self.name) if self.defined.is_built_in else None

    def launch(self, root: Path, cwd: Path, fence: Fence) -> tuple[Launch, Needs]:
        folder, role = self.folder, self.packet.role
        env = {"GDDC_ROLE": role, "GDDC_PACKET": str(folder.packet), "GDDC_OUT": str(folder.out)}
        name, *arguments = (
            resolve_command(root, self.defined.argv) if self.defined.argv else [self.name]
        )
        if (binary := shutil.which(name)) is None:  # g0 has not looked at a worker's machine
            raise GddcError(f"{name} is missing or not executable. Install it.")
        launch = Launch([os.path.abspath(binary), *arguments], cwd, env)
        named = [Path(word) for word in launch.argv if os.path.isabs(word) and os.path.exists(word)]
        needs = Needs({folder.given: "read", folder.out: "write"}, named)
        if program := self.program:
            return self._of_program(program, launch, needs, fence)
        if not self.defined.acp:
            return launch, needs
        known = next((each for each in PROGRAMS if Path(name).name == each), None)
        needs = replace(needs, hosts=program_named(known).hosts(self.packet.model) if known else ())
        needs.files.update(dict.fromkeys(CLIENT_FILES, "read"))
        return as_client(launch, root, folder, fence, self.seconds), needs

    def _of_program(
        self, program: Program, launch: Launch, needs: Needs, fence: Fence
    ) -> tuple[Launch, Needs]:
        """The program gets a home of its own, so it can change none of the user's settings."""
        own, home, binary = program.own_folder(), _home(program, self.folder), Path(launch.argv[0])
        home.mkdir(parents=True, mode=0o700)
        needs.files[home.parent] = "write"
        for path in (binary, binary.resolve()):
            if path.is_relative_to(own):  # it is installed inside the folder that the sandbox hides
                needs.files[own / path.relative_to(own).parts[0]] = "read"
        temp, wanted = private_temp(self.folder.job), (*program.variables, *_PROXIES)
        call = program.invoke(Order(self.packet, self.folder, home, temp, fence.is_on, launch.cwd))
        passed = {name: value for name, value in os.environ.items() if name.startswith(wanted)}
        argv, env = [*launch.argv, *call.arguments], launch.env | passed | call.env
        launch = Launch(argv, launch.cwd, env, stdout=self.folder.transcript, gentle=signal.SIGINT)
        return launch, replace(needs, hosts=program.hosts(self.packet.model), urls=call.urls)

    def attended(self, stop: threading.Event) -> AbstractContextManager[None]:
        """What must go on around the call of a built-in program."""
        if (program := self.program) is None:
            return nullcontext()
        job, home = self.folder.job, _home(program, self.folder)
        return attendant.attending(self.name, job, home, self.packet.model, self.seconds, stop)


def ending_of(executor: str, is_program: bool, folder: CallFolder, ended: Exit) -> Ending:
    written = read_result(folder.out)
    if not is_program:
        if (ended.how, ended.code) != ("exited", TRY_LATER):
            return Ending(ended, written)
        free = replace(written, cost_usd=written.cost_usd or 0)
        error = _last_line(folder)
        return Ending(ended, free, "", error, True, _reset_time(error, folder), is_refusal=True)
    if is_acp_call(folder):
        said = transcript_of(folder)
    else:
        program = program_named(executor)
        remove(_home(program, folder).parent)
        said = program.read(events_in(folder.transcript), ended.code)
    if refusal := attendant.refusal_sat_out(folder.job):
        said = replace(said, error=refusal, unavailable=True)
    result = read_reply(said.reply) if said.reply.strip() else written
    result = replace(result, tokens=said.tokens, cost_usd=said.cost_usd)
    if ended.ok and said.error:
        ended = replace(ended, code=1)
    # Whatever stops a program before its model has answered is no fault of the work, and is free.
    stillborn = ended.how == "exited" and not ended.ok and not said.worked
    if stillborn and not result.cost_usd:
        result = replace(result, tokens=Tokens(), cost_usd=0)
    error = "" if ended.ok else one_line(said.error) or _last_line(folder)
    unavailable = ended.how == "exited" and (stillborn or said.unavailable)
    resets_at = (said.resets_at or _reset_time(error, folder)) if unavailable else None
    return Ending(
        ended, result, said.model, error, unavailable, resets_at, said.worked, said.unavailable
    )


def _reset_time(error: str, folder: CallFolder) -> float | None:
    """When a limit ends. A wait counts from the call's end, not from when a run sees it."""
    return reset_time(error, (folder.job / "exit.json").stat().st_mtime)


def _home(program: Program, folder: CallFolder) -> Path:
    return folder.job / "home" / program.own_folder().name


def _last_line(folder: CallFolder) -> str:
    return one_line(log_tail(folder.job, 3))[-300:] or "it gave no reason"
