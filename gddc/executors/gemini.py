"""Google's Gemini CLI."""

import json
import os
from pathlib import Path

from gddc.executors.program import Events, Invocation, Order, Program, Transcript, at, count, option
from gddc.executors.settings import read_json
from gddc.host.files import copy_if_plain
from gddc.model.result import Tokens

_READING = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
_BUILDING = [*_READING, "write_file", "replace", "run_shell_command"]
_POLICY = """\
[[rule]]
toolName = "*"
decision = "deny"
priority = 800

[[rule]]
toolName = {tools}
decision = "allow"
priority = 900
allowRedirection = true
"""
_BAD_REQUEST_EXITS = (400 % 256, 413 % 256, 422 % 256)  # it exits with the HTTP status


def _own_folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


def _invoke(order: Order) -> Invocation:
    packet, folder = order.packet, order.folder
    own = read_json(_own_folder() / "settings.json")
    login = at(own, "security", "auth") or {}
    if not at(login, "selectedType") and "GEMINI_API_KEY" in os.environ:
        login = {"selectedType": "gemini-api-key"}
    settings = {
        "security": {"auth": login},
        "general": own.get("general", {}),
        "model": own.get("model", {}),
    }
    if packet.effort:
        thinking = {
            "generateContentConfig": {"thinkingConfig": {"thinkingLevel": packet.effort.upper()}}
        }
        override = {"match": {"model": packet.model or "chat-base"}, "modelConfig": thinking}
        settings["modelConfigs"] = {"customOverrides": [override]}
    (order.home / "settings.json").write_text(json.dumps(settings))
    for name in (".env", "google_accounts.json"):
        copy_if_plain((_own_folder() / name).resolve(), order.home / name)
    policy = order.home / "gddc-policy.toml"
    policy.write_text(_POLICY.format(tools=json.dumps(_BUILDING if order.builds else _READING)))
    arguments = [
        *("-o", "stream-json", "--skip-trust", "--policy", str(policy)),
        *option("--approval-mode", order.builds and "auto_edit"),
        *("--include-directories", str(folder.given), "--include-directories", str(folder.out)),
        *option("-m", packet.model),
    ]
    return Invocation(arguments, {"GEMINI_CLI_HOME": str(order.home.parent)})


def _read(events: Events, code: int) -> Transcript:
    pieces: list[str] = []
    result, worked = None, False
    for event in events:
        kind = event.get("type")
        if kind == "message" and event.get("role") == "assistant":
            pieces.append(str(event.get("content")))
        elif kind == "tool_use":
            pieces, worked = [], True
        elif kind == "result":
            result = event
    stats, models = at(result, "stats"), at(result, "stats", "models")
    prompt, cached = count(stats, "input_tokens"), count(stats, "cached")
    # `output_tokens` leaves out the thoughts, which are billed as output.
    output = max(count(stats, "total_tokens") - prompt, count(stats, "output_tokens"))
    error = str(at(result, "error", "message")) if at(result, "status") == "error" else ""
    names = models if isinstance(models, dict) else {}
    return Transcript(
        reply="".join(pieces),
        tokens=Tokens(max(prompt - cached, 0), cached, output) if stats else None,
        model=max(names, key=lambda name: count(names[name], "total_tokens"), default=""),
        error=error,
        unavailable="API Error" in error and code not in _BAD_REQUEST_EXITS,
        worked=worked or bool(pieces),
    )


PROGRAM = Program(
    own_folder=_own_folder,
    private=lambda: (Path.home() / ".gemini",),
    logins=("oauth_creds.json", "gemini-credentials.json"),
    variables=(
        "GEMINI_API_",
        "GOOGLE_API_KEY",
        "GOOGLE_GEMINI_",
        "GOOGLE_GENAI_",
        "GOOGLE_CLOUD_",
        "GOOGLE_VERTEX_",
    ),
    project_settings=(".gemini", ".env"),
    invoke=_invoke,
    read=_read,
)
