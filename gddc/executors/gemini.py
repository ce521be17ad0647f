"""Drives Google's Gemini CLI."""

import glob
import json
import os
import re
from pathlib import Path
from typing import Any

from gddc.executors.clouds import vertex_urls
from gddc.executors.program import Events, Invocation, Order, Program, Transcript, at, count, option
from gddc.executors.refusals import is_outage
from gddc.executors.settings import copy_instructions, google_login, read_json, table, texts
from gddc.host.files import copy_if_plain, read_if_there
from gddc.model.result import Tokens
from gddc.model.text import decode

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
_VARIABLES = (
    "GEMINI_API_", "GEMINI_MODEL", "GOOGLE_API_KEY", "GOOGLE_GEMINI_", "GOOGLE_GENAI_",
    "GOOGLE_CLOUD_", "GOOGLE_VERTEX_",
)  # fmt: skip
_APIS = ("generativelanguage", "cloudcode-pa", "oauth2")
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export +)?(\w+) *= *(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))""", re.MULTILINE
)


def _own_folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


def _instruction_names() -> list[str]:
    return texts(at(read_json(_own_folder() / "settings.json"), "context", "fileName"))


def _own_variables() -> dict[str, str]:
    """The variables that gemini would see: its `.env`, and over that the environment."""
    text = decode(read_if_there(_own_folder() / ".env") or b"", "replace")
    return {name: "".join(value).strip() for name, *value in _ASSIGNMENT.findall(text)} | os.environ


def _auth_type(own: dict[str, Any], variables: dict[str, str]) -> str:
    if chosen := at(own, "security", "auth", "selectedType"):
        return str(chosen)
    if variables.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        return "vertex-ai"
    return "gemini-api-key" if "GEMINI_API_KEY" in variables else ""


def _invoke(order: Order) -> Invocation:
    packet, folder = order.packet, order.folder
    own, variables = read_json(_own_folder() / "settings.json"), _own_variables()
    env = {name: value for name, value in variables.items() if name.startswith(_VARIABLES)}
    login, names = table(at(own, "security", "auth")), _instruction_names() or ["GEMINI.md"]
    if auth_type := _auth_type(own, variables):
        login = login | {"selectedType": auth_type}
    if auth_type == "vertex-ai":
        env |= google_login(variables, order.home)
    copy_instructions(_own_folder(), order.home, *map(glob.escape, names))
    settings = {
        "security": {"auth": login},
        "general": own.get("general", {}),
        "model": own.get("model", {}),
        "context": {"fileName": names},
    }
    if packet.effort:
        level = {"thinkingLevel": packet.effort.upper()}
        thinking = {"generateContentConfig": {"thinkingConfig": level}}
        override = {"match": {"model": packet.model or "chat-base"}, "modelConfig": thinking}
        settings["modelConfigs"] = {"customOverrides": [override]}
    (order.home / "settings.json").write_text(json.dumps(settings))
    accounts = "google_accounts.json"
    copy_if_plain((_own_folder() / accounts).resolve(), order.home / accounts)
    overriding = order.home / "gddc-settings.json"  # a project's settings outrank the user's
    overriding.write_text(json.dumps({"hooksConfig": {"enabled": False}}))
    policy = order.home / "gddc-policy.toml"
    policy.write_text(_POLICY.format(tools=json.dumps(_BUILDING if order.builds else _READING)))
    arguments = [
        *("-o", "stream-json", "--skip-trust", "--policy", str(policy)),
        *("--allowed-mcp-server-names", "none"),
        *option("--approval-mode", order.builds and "auto_edit"),
        *("--include-directories", str(folder.given), "--include-directories", str(folder.out)),
        *option("-m", packet.model),
    ]
    env["GEMINI_CLI_SYSTEM_SETTINGS_PATH"] = str(overriding)
    urls = vertex_urls(texts(variables.get("GOOGLE_CLOUD_LOCATION"))) * (auth_type == "vertex-ai")
    return Invocation(arguments, env | {"GEMINI_CLI_HOME": str(order.home.parent)}, tuple(urls))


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
    stats, models = at(result, "stats"), table(at(result, "stats", "models"))
    prompt, cached = count(stats, "input_tokens"), count(stats, "cached")
    # `output_tokens` leaves out the thoughts, which are billed as output.
    output = max(count(stats, "total_tokens") - prompt, count(stats, "output_tokens"))
    error = str(at(result, "error", "message")) if at(result, "status") == "error" else ""
    return Transcript(
        reply="".join(pieces),
        tokens=Tokens(max(prompt - cached, 0), cached, output) if stats else None,
        model=max(models, key=lambda name: count(models[name], "total_tokens"), default=""),
        error=error,
        # It exits with the status.
        unavailable="API Error" in error and is_outage(code + 256, error),
        worked=worked or bool(pieces),
    )


PROGRAM = Program(
    own_folder=_own_folder,
    private=lambda: (Path.home() / ".gemini",),
    logins=("oauth_creds.json", "gemini-credentials.json"),
    variables=_VARIABLES,
    project_settings=(".gemini", ".env"),
    invoke=_invoke,
    read=_read,
    hosts=lambda model: tuple(f"{api}.googleapis.com" for api in _APIS),
    instruction_names=_instruction_names,
)
