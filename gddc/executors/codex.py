"""OpenAI's Codex CLI."""

import json
import os
import re
from pathlib import Path

from gddc.executors.program import Events, Invocation, Order, Program, Transcript, at, count, option
from gddc.executors.reply import schema_for
from gddc.host.files import copy_if_plain
from gddc.model.result import Tokens

# It gives a failure as prose, with no status.
_BAD_REQUEST = re.compile(r"context window|context_length|status (400|413|422)", re.IGNORECASE)


def _own_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _invoke(order: Order) -> Invocation:
    packet = order.packet
    copy_if_plain((_own_folder() / "config.toml").resolve(), order.home / "config.toml")
    schema = order.home / "reply-schema.json"
    schema.write_text(json.dumps(schema_for(packet.role)))
    # Its own sandbox does not nest in every other, and fails without saying so.
    own_sandbox = "workspace-write" if order.builds else "read-only"
    arguments = [
        *("exec", "--json", "--ephemeral", "-c", 'approval_policy="never"'),
        *("-s", "danger-full-access" if order.confined else own_sandbox),
        *option("--add-dir", order.builds and not order.confined and order.folder.out),
        *option("-m", packet.model),
        *option("-c", packet.effort and f"model_reasoning_effort={json.dumps(packet.effort)}"),
        *option(
            "-c",
            (url := os.environ.get("OPENAI_BASE_URL")) and f"openai_base_url={json.dumps(url)}",
        ),
        *option("--output-schema", not order.builds and schema),
        "-",
    ]
    env = {"CODEX_HOME": str(order.home)}
    has_login = "CODEX_API_KEY" in os.environ or (_own_folder() / "auth.json").exists()
    if not has_login and (key := os.environ.get("OPENAI_API_KEY")):
        env["CODEX_API_KEY"] = key  # the only key that `exec` reads
    return Invocation(arguments, env)


def _read(events: Events, code: int) -> Transcript:
    reply = error = ""
    tokens, worked = None, False
    for event in events:
        kind, item = event.get("type"), at(event, "item", "type")
        worked = worked or item not in (None, "error")
        if kind == "item.completed" and item == "agent_message":
            reply = str(at(event, "item", "text"))
        elif kind == "turn.completed":
            cached = count(event, "usage", "cached_input_tokens")
            fresh = max(count(event, "usage", "input_tokens") - cached, 0)
            tokens = Tokens(fresh, cached, count(event, "usage", "output_tokens"))
        elif kind == "turn.failed":
            error = str(at(event, "error", "message"))
    unavailable = bool(error) and not _BAD_REQUEST.search(error)
    return Transcript(reply, tokens, error=error, unavailable=unavailable, worked=worked)


PROGRAM = Program(
    own_folder=_own_folder,
    private=lambda: (Path.home() / ".codex",),
    logins=("auth.json",),
    variables=("OPENAI_", "CODEX_API_KEY"),
    project_settings=(".codex",),
    invoke=_invoke,
    read=_read,
)
