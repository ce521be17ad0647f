"""opencode, with any provider's model."""

import json
import os
from pathlib import Path

from gddc.executors.program import (
    Events,
    Invocation,
    Order,
    Program,
    Transcript,
    amount,
    at,
    count,
    is_outage,
    option,
)
from gddc.host.files import copy_if_plain
from gddc.model.result import Tokens

_READING = ("read", "glob", "grep", "list")
_BUILDING = (*_READING, "edit", "bash", "todowrite")


def _xdg(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "opencode"


def _invoke(order: Order) -> Invocation:
    packet, folder, private = order.packet, order.folder, order.home.parent
    for name in ("opencode.json", "opencode.jsonc"):
        own = _xdg("XDG_CONFIG_HOME", ".config") / name
        copy_if_plain(own.resolve(), private / "config/opencode" / name)
    # Its `plan` agent is not read-only, so every role gets a list that denies by default.
    permission: dict[str, object] = {"*": "deny"}
    permission |= dict.fromkeys(_BUILDING if order.builds else _READING, "allow")
    permission["external_directory"] = {
        f"{path}/*": "allow" for path in (folder.given, folder.out, order.temp)
    }
    provider = f"{packet.model.partition('/')[0].upper().replace('-', '_')}_"
    keys = {
        n: v
        for n, v in os.environ.items()
        if n.startswith(provider) and n.endswith(("_API_KEY", "_BASE_URL"))
    }
    env = {
        "XDG_DATA_HOME": str(private),
        "XDG_STATE_HOME": str(private / "state"),
        "XDG_CONFIG_HOME": str(private / "config"),
        "OPENCODE_CONFIG_CONTENT": json.dumps(
            {"permission": permission, "snapshot": False, "share": "disabled"}
        ),
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
    }
    arguments = [
        *("run", "--format", "json", "--pure", "--title", f"{packet.graph}/{packet.node}"),
        *option("-m", packet.model),
        *option("--variant", packet.effort),
    ]
    return Invocation(arguments, keys | env)


def _read(events: Events, code: int) -> Transcript:
    reply, failure, cost = "", None, 0.0
    used: list[Tokens] = []
    for event in events:
        kind, part = event.get("type"), event.get("part")
        if kind == "text":
            reply = str(at(part, "text"))
        elif kind == "step_finish":
            tokens = at(part, "tokens")
            fresh = count(tokens, "input") + count(tokens, "cache", "write")
            output = count(tokens, "output") + count(tokens, "reasoning")
            used.append(Tokens(fresh, count(tokens, "cache", "read"), output))
            cost += amount(part, "cost") or 0
        elif kind == "error":
            failure = event.get("error")
    total = Tokens(
        sum(t.input for t in used), sum(t.cached for t in used), sum(t.output for t in used)
    )
    from_api = at(failure, "name") in ("APIError", "ProviderAuthError")
    return Transcript(
        reply=reply,
        tokens=total if used else None,
        cost_usd=cost or None,  # it says 0 for a model that it has no price for
        error=str(at(failure, "data", "message") or failure or ""),
        unavailable=from_api and is_outage(count(failure, "data", "statusCode")),
        worked=bool(used),
    )


PROGRAM = Program(
    own_folder=lambda: _xdg("XDG_DATA_HOME", ".local/share"),
    private=lambda: (
        Path.home() / ".local/share/opencode",
        Path.home() / ".config/opencode",
        _xdg("XDG_CONFIG_HOME", ".config"),
    ),
    logins=("auth.json",),
    variables=("OPENCODE_API_KEY", "OPENCODE_DISABLE_"),
    project_settings=(".opencode", "opencode.json", "opencode.jsonc"),
    invoke=_invoke,
    read=_read,
)
