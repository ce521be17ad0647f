"""Reads what the client printed."""

import re
from typing import Any

from gddc.executors.acp.orders import orders_file
from gddc.executors.packet import CallFolder
from gddc.executors.program import Transcript, amount, at, count, events_in
from gddc.executors.refusals import is_outage
from gddc.host.jobs import log_tail
from gddc.model.result import Tokens
from gddc.model.text import shortened

# The `type` of each line.
UPDATE = "acp"
PERMISSION = "acp-permission"
PROMPTED = "acp-prompted"
ENDED = "acp-ended"
FAILED = "acp-failed"
"""The program answered a request with an error."""
EXITED = "acp-exited"
STOPPED = "acp-stopped"
"""The client gave up."""

_FROM_THE_MODEL = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update")
_STOP_REASONS = {
    "end_turn": "",
    "refusal": "its model refused to go on",
    "max_tokens": "its model reached its limit of tokens",
    "max_turn_requests": "it reached its limit of requests for one turn",
    "cancelled": "it cancelled its turn",
}
_NEEDS_LOGIN = (-32000, 401)  # the protocol's code, and the HTTP status that gemini passes on
_BAD_REQUEST = re.compile(r"(?i)context.?(window|length|overflow)|prompt is too long")
_COMPLAINT = re.compile(r"(?i)error|denied|read-only|unknown|not found")
_SET_UP = (
    "Check that `acp` starts its ACP mode, and that its table's pass, read and write give it its "
    "login and its files."
)
_LOG_IN = (
    "Log in with the program itself. Then, in its [executors.NAME], name its key in pass, or the "
    "files of its login in read or write."
)


def is_acp_call(folder: CallFolder) -> bool:
    """Whether the call used ACP, by its folder, since the rules may have changed since."""
    return orders_file(folder).exists()


def usd_in(update: object) -> float | None:
    """The session's cost so far. opencode says 0 for a model that it has no price for."""
    match update:
        case {"sessionUpdate": "usage_update", "cost": {"currency": "USD", "amount": usd}}:
            return amount(usd) or None
    return None


def transcript_of(folder: CallFolder) -> Transcript:
    last: dict[str, dict[str, Any]] = {}
    pieces: list[str] = []
    tool_calls: set[str] = set()
    usages: list[object] = []
    message: object = None
    cost, worked = None, False
    for event in events_in(folder.transcript):
        last[str(event.get("type"))] = event
        update, kind = event.get("update"), at(event, "update", "sessionUpdate")
        cost = usd_in(update) or cost
        if event.get("type") == ENDED:
            usages.append(event.get("usage"))
        if kind not in _FROM_THE_MODEL or PROMPTED not in last:
            continue
        worked = True
        if kind == "agent_message_chunk":
            before, message = message, at(update, "messageId")
            pieces.append("\n" * (message != before) + str(at(update, "content", "text") or ""))
        elif (name := at(update, "toolCallId")) and str(name) not in tool_calls:
            tool_calls.add(str(name))
            pieces = []  # the reply is what follows the last tool call
    tokens, reason = _tokens(usages), at(last, ENDED, "stopReason")
    worked = worked or bool(cost or (tokens and tokens.output))
    worked = worked or reason in ("refusal", "max_tokens", "max_turn_requests")
    return Transcript(
        reply="".join(pieces),
        tokens=tokens,
        cost_usd=cost,
        model=str(at(last, PROMPTED, "model") or ""),
        error=_error(last, folder, worked),
        unavailable=FAILED in last and STOPPED not in last and _is_outage(last[FAILED]),
        worked=worked,
    )


def _tokens(usages: list[object]) -> Tokens | None:
    total, given, output, thought, cached, written = (
        sum(count(usage, f"{name}Tokens") for usage in usages)
        for name in ("total", "input", "output", "thought", "cachedRead", "cachedWrite")
    )
    # By the protocol, input includes the cached tokens and output the thoughts. Some programs
    # count each apart, and the total shows it.
    if total == given + output + thought + cached + written:
        output += thought
    total = total or given + output
    return Tokens(max(total - output - cached, 0), cached, output) if total else None


def _error(last: dict[str, dict[str, Any]], folder: CallFolder, worked: bool) -> str:
    if STOPPED in last:
        return str(last[STOPPED].get("message"))
    if failure := last.get(FAILED):
        said = shortened(_text_of(failure), 400).rstrip(".")
        if failure.get("code") in _NEEDS_LOGIN:
            return f"it needs a login ({said}). {_LOG_IN}"
        return said if PROMPTED in last else f"it opened no session ({said}). {_SET_UP}"
    if EXITED in last:
        code = last[EXITED].get("code")
        how = "closed its output" if code is None else f"exited with {code}"
        if PROMPTED in last:
            return f"it {how} before its turn ended{_complaint(folder)}"
        return f"it {how} before it took the brief{_complaint(folder)}. {_SET_UP}"
    if ENDED not in last:
        return ""
    reason = str(last[ENDED].get("stopReason"))
    if reason == "end_turn" and not worked:
        return "it ended its turn, and its model had said nothing. Check its login and its model."
    return _STOP_REASONS.get(reason, f"it stopped, and gave the reason `{reason}`")


def _text_of(failure: dict[str, Any]) -> str:
    """An error's message with its details, since the message is often just `Internal error`."""
    data = failure.get("data")
    detail = data if isinstance(data, str) else at(data, "details") or at(data, "message")
    return f"{failure.get('message')}: {detail}" if detail else str(failure.get("message"))


def _is_outage(failure: dict[str, Any]) -> bool:
    said = f"{failure.get('message')} {failure.get('data')}"
    return is_outage(count(failure, "code"), said) and not _BAD_REQUEST.search(said)


def _complaint(folder: CallFolder) -> str:
    """The line of its standard error that is most likely to say why."""
    lines = log_tail(folder.job).splitlines()
    line = next(filter(_COMPLAINT.search, reversed(lines)), lines[-1] if lines else "")
    return f" ({shortened(line, 300)})" if line else ""
