"""Starts and reads a call on this machine: a `command` executor, or a built-in program."""

import os
import shutil
import signal
import threading
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from msgspec.structs import replace

from gddc.executors import attendant, logins
from gddc.executors.acp.launch import launch_client
from gddc.executors.acp.transcript import is_acp_call, transcript_of
from gddc.executors.packet import CallFolder, Packet
from gddc.executors.program import Order, Program, events_in, program_named
from gddc.executors.refusals import reset_time
from gddc.executors.reply import read_reply
from gddc.executors.result_file import read_result
from gddc.host.files import remove
from gddc.host.jobs import Exit, Launch, log_tail
from gddc.host.programs import resolve_command
from gddc.host.sandbox.policy import Access
from gddc.model.base import Frozen
from gddc.model.result import Result, Tokens
from gddc.model.rules import Rules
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


def built_in(rules: Rules, executor: str) -> Program | None:
    return None if executor in rules.executors else program_named(executor)


def launch_of(
    root: Path,
    rules: Rules,
    executor: str,
    packet: Packet,
    folder: CallFolder,
    cwd: Path,
    temp: Path,
) -> tuple[Launch, dict[Path, Access]]:
    """The command, and the paths that it needs beyond its checkout."""
    env = {"GDDC_ROLE": packet.role, "GDDC_PACKET": str(folder.packet), "GDDC_OUT": str(folder.out)}
    access: dict[Path, Access] = {folder.given: "read", folder.out: "write"}
    if rules.speaks_acp(executor):
        return launch_client(root, rules, executor, folder, cwd, env), access
    program = built_in(rules, executor)
    if program is None:
        return Launch(
            resolve_command(root, rules.executors[executor].command or ()), cwd, env
        ), access
    # The program gets a home of its own, so it can change none of the user's settings or hooks.
    own, home = program.own_folder(), _home(program, folder)
    home.mkdir(parents=True, mode=0o700)
    access[home.parent] = "write"
    binary = Path(shutil.which(executor) or executor)
    for path in (binary, binary.resolve()):
        if path.is_relative_to(own):  # it is installed inside the folder that the sandbox hides
            access[own / path.relative_to(own).parts[0]] = "read"
    invocation = program.invoke(Order(packet, folder, home, temp, rules.sandbox.mode == "on", cwd))
    wanted = (*program.variables, *_PROXIES)
    env |= {name: value for name, value in os.environ.items() if name.startswith(wanted)}
    argv = [str(binary), *invocation.arguments]
    return Launch(
        argv, cwd, env | invocation.env, stdout=folder.transcript, gentle=signal.SIGINT
    ), access


def ending_of(executor: str, is_program: bool, folder: CallFolder, ended: Exit) -> Ending:
    written = read_result(folder.out)
    if not is_program:
        if (ended.how, ended.code) != ("exited", TRY_LATER):
            return Ending(ended, written)
        free = replace(written, cost_usd=written.cost_usd or 0)
        error = _last_line(folder)
        return Ending(ended, free, "", error, True, _reset_time(error, folder))
    if is_acp_call(folder):
        said = transcript_of(folder)
    else:
        program = program_named(executor)
        logins.exchange(folder.job)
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
    return Ending(ended, result, said.model, error, unavailable, resets_at)


def attended(
    rules: Rules, executor: str, packet: Packet, folder: CallFolder, stop: threading.Event
) -> AbstractContextManager[None]:
    """What must go on around the call of a built-in program."""
    if executor in rules.executors:
        return nullcontext()
    home, seconds = _home(program_named(executor), folder), rules.limits.agent_timeout_s
    return attendant.attending(executor, folder.job, home, packet.model, seconds, stop)


def _reset_time(error: str, folder: CallFolder) -> float | None:
    """A wait counts from the call's end, which a later run may be the first to see."""
    return reset_time(error, (folder.job / "exit.json").stat().st_mtime)


def _home(program: Program, folder: CallFolder) -> Path:
    return folder.job / "home" / program.own_folder().name


def _last_line(folder: CallFolder) -> str:
    return one_line(log_tail(folder.job, 3))[-300:] or "it gave no reason"
