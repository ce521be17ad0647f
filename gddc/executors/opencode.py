"""Drives opencode, with any provider's model."""

import json
import os
import re
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

from gddc.executors.clouds import bedrock_urls, vertex_urls
from gddc.executors.program import (
    Events,
    Invocation,
    Order,
    Program,
    Transcript,
    amount,
    at,
    count,
    option,
)
from gddc.executors.refusals import is_outage
from gddc.executors.settings import (
    copy_instructions,
    copy_of,
    google_login,
    read_json,
    table,
    texts,
)
from gddc.host.files import copy_if_plain, is_plain_file, write_atomically
from gddc.model.result import Tokens

_READING = ("read", "glob", "grep", "list")
_BUILDING = (*_READING, "edit", "bash", "todowrite")
_AGENT = "gddc"
_FILE, _VARIABLE = re.compile(r"\{file:([^}]+)\}"), re.compile(r"\{env:(\w+)\}")
_REQUEST = re.compile(
    r'^timestamp=(\S+) .* message=(stream|"stream error") .*small=false(.*)', re.MULTILINE
)
_LOG_TAIL_BYTES = 50_000
_PROVIDER_HOSTS = {
    "anthropic": ("api.anthropic.com",),
    "openai": ("api.openai.com", "chatgpt.com", "auth.openai.com"),
    "google": ("generativelanguage.googleapis.com",),
    "opencode": ("opencode.ai",),
    "openrouter": ("openrouter.ai",),
    "github-copilot": ("*.githubcopilot.com",),
    "deepseek": ("api.deepseek.com",),
    "groq": ("api.groq.com",),
    "mistral": ("api.mistral.ai",),
    "xai": ("api.x.ai",),
}


def _xdg(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "opencode"


def _config_folder() -> Path:
    return _xdg("XDG_CONFIG_HOME", ".config")


def _own_settings() -> dict[str, Any]:
    files = [_config_folder() / name for name in ("config.json", "opencode.json", "opencode.jsonc")]
    files += [Path(named)] if (named := os.environ.get("OPENCODE_CONFIG")) else []
    return reduce(_merged, map(read_json, files))


def _merged(below: Any, above: Any) -> Any:
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    return below | {key: _merged(below.get(key), value) for key, value in above.items()}


def _write_settings(provider: str, folder: Path) -> dict[str, str]:
    """Copies the user's provider and instructions, and returns the variables that they name."""
    own, config = _own_settings(), _config_folder()
    chosen = table(at(own, "provider", provider))
    instructions = []
    for name in texts(own.get("instructions")):
        path = Path(name).expanduser()
        if path.is_absolute():  # which the sandbox hides
            hidden = sorted(path.parent.glob(path.name))
            instructions += [copy_of(str(each), config, folder) for each in hidden]
        else:
            instructions.append(name)
    kept: dict[str, object] = {"provider": {provider: chosen}} if chosen else {}
    text = _FILE.sub(
        lambda found: f"{{file:{copy_of(found[1], config, folder)}}}",
        json.dumps(kept | {"instructions": instructions}, ensure_ascii=False),
    )
    write_atomically(folder / "opencode.json", text.encode())
    copy_instructions(config, folder, "AGENTS.md")
    if not (folder / "AGENTS.md").exists():  # it then takes claude's
        copy_if_plain((Path.home() / ".claude/CLAUDE.md").resolve(), folder / "AGENTS.md")
    named = (*_VARIABLE.findall(text), *texts(chosen.get("env")))
    return {name: os.environ[name] for name in named if name in os.environ}


def _invoke(order: Order) -> Invocation:
    packet, folder, private = order.packet, order.folder, order.home.parent
    provider = packet.model.partition("/")[0]
    named = _write_settings(provider, private / "config/opencode")
    named |= google_login(os.environ, order.home) if provider.startswith("google-vertex") else {}
    ignores = order.checkout / ".opencode/.gitignore"
    if not order.builds and ignores.parent.is_dir() and not ignores.parent.is_symlink():
        with suppress(FileExistsError), ignores.open("x") as file:
            file.write(".gitignore\n")  # it stops if it cannot write one itself
    # Its `plan` agent is not read-only, so every role gets a list that denies by default.
    permission: dict[str, object] = {"*": "deny"}
    permission |= dict.fromkeys(_BUILDING if order.builds else _READING, "allow")
    outside = (folder.given, folder.out, order.temp)
    permission["external_directory"] = {f"{path}/*": "allow" for path in outside}
    prefix, suffixes = f"{provider.upper().replace('-', '_')}_", ("_API_KEY", "_BASE_URL")
    keys = {n: v for n, v in os.environ.items() if n.startswith(prefix) and n.endswith(suffixes)}
    # The last rule that matches wins, and an agent's come after those of any settings file.
    agent = {"mode": "primary", "permission": permission}
    settings = {"agent": {_AGENT: agent}, "snapshot": False, "share": "disabled"}
    env = {
        "XDG_DATA_HOME": str(private),
        "XDG_STATE_HOME": str(private / "state"),
        "XDG_CONFIG_HOME": str(private / "config"),
        "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
    }
    arguments = [
        *("run", "--format", "json", "--pure", "--title", f"{packet.graph}/{packet.node}"),
        *("--agent", _AGENT),
        *option("-m", packet.model),
        *option("--variant", packet.effort),
    ]
    given = texts(at(_own_settings(), "provider", provider, "options", "baseURL"))
    urls = [_VARIABLE.sub(lambda found: named.get(found[1], ""), url) for url in given]
    urls += bedrock_urls(os.environ) * (provider == "amazon-bedrock")
    urls += vertex_urls(texts(os.environ.get("GOOGLE_CLOUD_LOCATION"))) * ("vertex" in provider)
    return Invocation(arguments, keys | named | env, tuple(urls))


def _read(events: Events, code: int) -> Transcript:
    reply, failure, cost = "", None, 0.0
    used: list[object] = []
    for event in events:
        kind, part = event.get("type"), event.get("part")
        if kind == "text":
            reply = str(at(part, "text"))
        elif kind == "step_finish":
            used.append(at(part, "tokens"))
            cost += amount(part, "cost") or 0
        elif kind == "error":
            failure = event.get("error")
    total = Tokens(
        sum(count(step, "input") + count(step, "cache", "write") for step in used),
        sum(count(step, "cache", "read") for step in used),
        sum(count(step, "output") + count(step, "reasoning") for step in used),
    )
    from_api = at(failure, "name") in ("APIError", "ProviderAuthError")
    error = str(at(failure, "data", "message") or failure or "")
    return Transcript(
        reply=reply,
        tokens=total if used else None,
        cost_usd=cost or None,  # it says 0 for a model that it has no price for
        error=error,
        unavailable=from_api and is_outage(count(failure, "data", "statusCode"), error),
        worked=bool(used),
    )


def _sits_out(home: Path) -> tuple[str, str] | None:
    """The time and text of a refusal that it is waiting out, which only its own log tells of."""
    for log in filter(is_plain_file, sorted(home.glob("log/*.log"))[-1:]):
        with log.open("rb") as file:
            file.seek(max(log.stat().st_size - _LOG_TAIL_BYTES, 0))
            requests = _REQUEST.findall(file.read(_LOG_TAIL_BYTES).decode(errors="replace"))
        for moment, kind, rest in requests[-1:]:
            if kind != "stream":
                return moment, rest.partition("error.error=")[2].strip('"') or "It was refused."
    return None


PROGRAM = Program(
    own_folder=lambda: _xdg("XDG_DATA_HOME", ".local/share"),
    private=lambda: (
        Path.home() / ".local/share/opencode",
        Path.home() / ".config/opencode",
        _config_folder(),
    ),
    logins=("auth.json",),
    variables=("OPENCODE_API_KEY", "OPENCODE_DISABLE_"),
    project_settings=(".opencode", "opencode.json", "opencode.jsonc"),
    invoke=_invoke,
    read=_read,
    hosts=lambda model: (
        "models.dev",
        "models.opencode.ai",
        *_PROVIDER_HOSTS.get(model.partition("/")[0], ()),
    ),
    login_entry=lambda model: model.partition("/")[0],
    instruction_names=lambda: texts(_own_settings().get("instructions")),
    sits_out=_sits_out,
)
