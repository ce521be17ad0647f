"""Holds one session with the program, and prints what happens as lines of JSON."""

import asyncio
import json
import os
import shlex
import signal
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from functools import partial
from typing import Any

import acp
from acp.connection import Connection

from gddc import __version__
from gddc.executors.acp.choices import choose
from gddc.executors.acp.home import make_home
from gddc.executors.acp.orders import CANCEL, Orders
from gddc.executors.acp.permissions import Permissions, outcome_of
from gddc.executors.acp.prompt import AFTER_A_REFUSAL, prompt_for
from gddc.executors.acp.transcript import (
    ENDED,
    EXITED,
    FAILED,
    PERMISSION,
    PROMPTED,
    STOPPED,
    UPDATE,
    usd_in,
)
from gddc.executors.acp.wire import CannotGoOnError
from gddc.executors.packet import CallFolder, Packet
from gddc.executors.program import at
from gddc.model.plan import is_builder

_CANCEL_SECONDS = 1.5  # the supervisor kills at 2
_EXIT_SECONDS, _POLL_SECONDS = 2, 0.05
_MOST_TURNS = 4


def _print(kind: str, **values: object) -> None:
    print(json.dumps({"type": kind, **values}), flush=True)


async def make_call(orders: Orders, packet: Packet, folder: CallFolder) -> bool:
    """Starts the program and gives it the brief. Returns whether it finished its turn."""
    home = {"HOME": str(make_home(orders.opened))} if orders.confined else {}
    try:
        # It inherits the job's lock, by which it is found and ended if the supervisor is killed.
        process = await asyncio.create_subprocess_exec(
            *orders.command, stdin=PIPE, stdout=PIPE, env=os.environ | home, close_fds=False
        )
    except OSError as error:
        remedy = "If the sandbox hides it, add its folder to [sandbox] read."
        _print(STOPPED, message=f"cannot start {orders.command[0]}: {error.strerror}. {remedy}")
        return False
    return await _Client(orders, packet, folder, process).run()


class _Client:
    def __init__(self, orders: Orders, packet: Packet, folder: CallFolder, process: Process):
        assert process.stdin
        self._orders, self._packet, self._folder, self._process = orders, packet, folder, process
        self._input, self._builds = process.stdin, is_builder(packet.role)
        self._permissions = Permissions(builds=self._builds)
        # The SDK's typed client would drop what its schema lacks, such as gemini's list of models.
        self._connection = Connection(self._answer, process.stdin, process.stdout)
        self._prompted_session: object = None
        self._is_silent_since_refusal = False
        self._why_cancelled = ""

    async def run(self) -> bool:
        loop = asyncio.get_running_loop()
        for number in (CANCEL, signal.SIGINT):
            loop.add_signal_handler(number, self._cancel, "it was told to stop")
        talk = asyncio.create_task(self._talk())
        # The end of its output is no sign of its exit, since a child may have inherited that.
        while not (talk.done() or self._why_cancelled or self._process.returncode is not None):
            await asyncio.wait([talk], timeout=_POLL_SECONDS)
        if self._why_cancelled and self._prompted_session and not talk.done():
            cancel = {"sessionId": self._prompted_session}
            with suppress(ConnectionError):
                await self._connection.send_notification("session/cancel", cancel)
        finished = False
        try:
            finished = await asyncio.wait_for(talk, _CANCEL_SECONDS) == "end_turn"
        except CannotGoOnError as error:
            _print(STOPPED, message=str(error))
        except acp.RequestError as error:
            _print(FAILED, code=error.code, message=str(error), data=error.data)
        except ConnectionError, TimeoutError:
            await self._let_it_exit()
            if not self._why_cancelled:
                _print(EXITED, code=self._process.returncode)
        if self._why_cancelled and not finished:
            _print(STOPPED, message=self._why_cancelled)
        await self._let_it_exit()
        return finished

    def _cancel(self, why: str) -> None:
        self._why_cancelled = self._why_cancelled or why

    async def _let_it_exit(self) -> None:
        """Gives the program time to save a renewed login. The supervisor ends one that stays."""
        self._input.close()
        for _ in range(0 if self._why_cancelled else int(_EXIT_SECONDS / _POLL_SECONDS)):
            if self._process.returncode is None:
                await asyncio.sleep(_POLL_SECONDS)

    async def _talk(self) -> object:
        """Opens a session and sends the brief. Returns the reason for which the turn ended."""
        session = await self._open_session()
        name, packet = at(session, "sessionId"), self._packet
        ask = partial(self._ask, sessionId=name)
        model = await choose(ask, session, packet.model, packet.effort)
        texts = prompt_for(self._folder, builds=self._builds)
        for _ in range(_MOST_TURNS):
            if self._why_cancelled:
                return "cancelled"
            self._prompted_session, self._is_silent_since_refusal = name, False
            _print(PROMPTED, model=model)
            blocks = [{"type": "text", "text": text} for text in texts]
            prompt = {"sessionId": name, "prompt": blocks}
            answer = await self._connection.send_request("session/prompt", prompt)
            reason = at(answer, "stopReason")
            _print(ENDED, stopReason=reason, usage=at(answer, "usage"))
            if reason != "end_turn" or not self._is_silent_since_refusal:
                break
            texts = [AFTER_A_REFUSAL]  # opencode ends its turn when a tool is refused
        return reason

    async def _open_session(self) -> Any:
        """Opens a session that offers no files or terminal, so the program uses its own tools."""
        hello = await self._ask(
            "initialize",
            protocolVersion=acp.PROTOCOL_VERSION,
            clientCapabilities={},
            clientInfo={"name": "gddc", "version": __version__},
        )
        if (version := at(hello, "protocolVersion")) != acp.PROTOCOL_VERSION:
            raise CannotGoOnError(
                f"it speaks version {version} of the protocol, and gddc speaks "
                f"{acp.PROTOCOL_VERSION}. Install a release of it that does too."
            )
        more = {}
        able = at(hello, "agentCapabilities", "sessionCapabilities")
        if at(able, "additionalDirectories") is not None:
            more["additionalDirectories"] = [str(self._folder.given), str(self._folder.out)]
        return await self._ask("session/new", cwd=os.getcwd(), mcpServers=[], **more)

    async def _ask(self, method: str, **params: object) -> Any:
        seconds = self._orders.patience_seconds
        try:
            return await asyncio.wait_for(self._connection.send_request(method, params), seconds)
        except TimeoutError:
            raise CannotGoOnError(
                f"it did not answer `{method}` in {seconds:g} seconds. Check that "
                f"`{shlex.join(self._orders.command)}` starts its ACP mode, and waits for no login."
            ) from None

    async def _answer(self, method: str, params: Any, is_notification: bool) -> object:
        if method == "session/update" and isinstance(update := at(params, "update"), dict):
            _print(UPDATE, update=update)
            self._permissions.note(update)
            if update.get("sessionUpdate") == "agent_message_chunk":
                self._is_silent_since_refusal = False
            budget = self._packet.budget_usd
            if budget and (usd_in(update) or 0) > budget:
                self._cancel(f"it spent the {budget:.2f} USD that was left of the budget")
        elif method == "session/request_permission" and self._why_cancelled:
            return {"outcome": {"outcome": "cancelled"}}
        elif method == "session/request_permission":
            tool_call = at(params, "toolCall")
            allowed = self._permissions.allows(tool_call)
            self._is_silent_since_refusal |= not allowed
            _print(PERMISSION, title=at(tool_call, "title"), allowed=allowed)
            return {"outcome": outcome_of(at(params, "options"), allowed=allowed)}
        elif not is_notification:
            raise acp.RequestError.method_not_found(method)
        return None
