"""Starts and reads a call on this machine: a `command` executor, or a built-in program."""

import json
import os
import shutil
import signal
from pathlib import Path

from msgspec.structs import replace

from gddc.executors.packet import CallFolder, Packet
from gddc.executors.program import Order, Program, events_in, program_named
from gddc.executors.reply import read_reply
from gddc.executors.result_file import read_result
from gddc.host.files import is_plain_file, read_if_there, remove, write_atomically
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
    program = built_in(rules, executor)
    if program is None:
        return Launch(
            resolve_command(root, rules.executors[executor].command or ()), cwd, env
        ), access
    # The program gets a home of its own, so it can change none of the user's settings or hooks.
    own, home = program.own_folder(), _home(program, folder)
    home.mkdir(parents=True, mode=0o700)
    access[home.parent] = "write"
    for name in program.logins:
        if (own / name).is_file():
            (home / name).symlink_to((own / name).resolve())
            access[own / name] = "write"
    binary = Path(shutil.which(executor) or executor)
    for path in (binary, binary.resolve()):
        if path.is_relative_to(own):  # it is installed inside the folder that the sandbox hides
            access[own / path.relative_to(own).parts[0]] = "read"
    invocation = program.invoke(Order(packet, folder, home, temp, rules.sandbox.mode == "on"))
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
        return Ending(ended, free, error=_last_line(folder), unavailable=True)
    program = program_named(executor)
    _keep_renewed_logins(program, folder)
    said = program.read(events_in(folder.transcript), ended.code)
    result = read_reply(said.reply) if said.reply.strip() else written
    result = replace(result, tokens=said.tokens, cost_usd=said.cost_usd)
    if ended.ok and said.error:
        ended = replace(ended, code=1)
    # Whatever stops a program before its model has answered is no fault of the work, and is free.
    stillborn = ended.how == "exited" and not ended.ok and not said.worked
    if stillborn and not result.cost_usd:
        result = replace(result, tokens=Tokens(), cost_usd=0)
    error = "" if ended.ok else one_line(said.error) or _last_line(folder)
    return Ending(
        ended, result, said.model, error, ended.how == "exited" and (stillborn or said.unavailable)
    )


def _home(program: Program, folder: CallFolder) -> Path:
    return folder.job / "home" / program.own_folder().name


def _keep_renewed_logins(program: Program, folder: CallFolder) -> None:
    """A program that renews a login by renaming a new file over the link would strand it there."""
    home = _home(program, folder)
    for name in () if home.is_symlink() else program.logins:
        own = (program.own_folder() / name).resolve()
        if (
            is_plain_file(home / name)
            and own.is_file()
            and (home / name).stat().st_mtime >= own.stat().st_mtime
        ):
            renewed = read_if_there(home / name, 1_000_000) or b""
            if _keys(renewed) >= _keys(own.read_bytes()) > set():
                write_atomically(own, renewed, mode=0o600)
    remove(home.parent)


def _keys(data: bytes) -> set[str]:
    try:
        return set(json.loads(data))
    except (ValueError, TypeError, RecursionError):
        return set()


def _last_line(folder: CallFolder) -> str:
    return one_line(log_tail(folder.job, 3))[-300:] or "it gave no reason"
