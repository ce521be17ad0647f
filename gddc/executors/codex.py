"""Drives OpenAI's Codex CLI."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from gddc.executors.program import Events, Invocation, Order, Program, Transcript, at, count, option
from gddc.executors.refusals import is_outage
from gddc.executors.reply import schema_for
from gddc.executors.settings import copy_instructions, copy_of, table, texts
from gddc.host.files import read_if_there
from gddc.model.errors import GddcError
from gddc.model.result import Tokens
from gddc.model.text import decode

# It gives a failure as prose. That of a bad request is the API's own body, with no status.
_STATUS = re.compile(r"status:? (\d{3})")
_OUTAGE = re.compile(
    r"high demand|capacity|overloaded|rate limit|disconnected|connect|timed out|token could not"
    r"|log ?in|sign in|environment variable|upgrade to|out of credits",
    re.IGNORECASE,
)
_KEPT = (
    "model", "service_tier", "openai_base_url", "chatgpt_base_url", "forced_", "oss_provider",
    "cli_auth_credentials_store", "instructions", "developer_instructions", "project_doc_",
)  # fmt: skip
_LOCAL_SERVERS = {"ollama": "http://localhost:11434", "lmstudio": "http://localhost:1234"}
_NAME_A_FILE = ("model_instructions_file", "model_catalog_json")


def _own_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _own_settings() -> dict[str, Any]:
    path = _own_folder() / "config.toml"
    try:
        own = tomllib.loads(decode(read_if_there(path) or b""))
    except ValueError as error:
        raise GddcError(f"{path} is not valid TOML: {error}. Mend it.") from None
    return own | table(at(own, "profiles", str(own.get("profile"))))


def _write_settings(home: Path) -> dict[str, str]:
    """Copies the user's model and login settings, and returns the variables that they name."""
    own = _own_settings()
    kept = {key: value for key, value in own.items() if key.startswith(_KEPT)}
    name = str(own.get("model_provider"))
    provider = table(at(kept.pop("model_providers", None), name))
    kept |= {"model_providers": {name: provider}} if provider else {}
    kept |= {key: copy_of(str(own[key]), _own_folder(), home) for key in _NAME_A_FILE if key in own}
    (home / "config.toml").write_text(tomli_w.dumps(kept), encoding="utf-8")
    named = texts([provider.get("env_key"), *table(provider.get("env_http_headers")).values()])
    return {variable: os.environ[variable] for variable in named if variable in os.environ}


def _is_outage(error: str) -> bool:
    if status := _STATUS.search(error):
        return is_outage(int(status[1]), error)
    return is_outage(400, error) or (not error.startswith("{") and bool(_OUTAGE.search(error)))


def _invoke(order: Order) -> Invocation:
    packet, named = order.packet, _write_settings(order.home)
    copy_instructions(_own_folder(), order.home, "AGENTS.md", "AGENTS.override.md")
    schema = order.home / "reply-schema.json"
    schema.write_text(json.dumps(schema_for(packet.role)))
    # Its own sandbox does not nest in every other, and fails without saying so.
    own_sandbox = "workspace-write" if order.builds else "read-only"
    url = os.environ.get("OPENAI_BASE_URL")
    arguments = [
        *("exec", "--json", "--ephemeral", "-c", 'approval_policy="never"'),
        *("-s", "danger-full-access" if order.confined else own_sandbox),
        *option("--add-dir", order.builds and not order.confined and order.folder.out),
        *option("-m", packet.model),
        *option("-c", packet.effort and f"model_reasoning_effort={json.dumps(packet.effort)}"),
        *option("-c", url and f"openai_base_url={json.dumps(url)}"),
        *option("--output-schema", not order.builds and schema),
        "-",
    ]
    env = named | {"CODEX_HOME": str(order.home)}
    has_login = "CODEX_API_KEY" in os.environ or (_own_folder() / "auth.json").exists()
    if not has_login and (key := os.environ.get("OPENAI_API_KEY")):
        env["CODEX_API_KEY"] = key  # the only key that `exec` reads
    own = _own_settings()
    provider = str(own.get("model_provider"))
    named_urls = [at(own, "model_providers", provider, "base_url"), _LOCAL_SERVERS.get(provider)]
    urls = texts([*named_urls, own.get("openai_base_url"), own.get("chatgpt_base_url")])
    return Invocation(arguments, env, tuple(urls))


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
    unavailable = bool(error) and _is_outage(error)
    return Transcript(reply, tokens, error=error, unavailable=unavailable, worked=worked)


PROGRAM = Program(
    own_folder=_own_folder,
    private=lambda: (Path.home() / ".codex",),
    logins=("auth.json",),
    variables=("OPENAI_", "CODEX_API_KEY"),
    project_settings=(".codex",),
    invoke=_invoke,
    read=_read,
    hosts=lambda model: ("api.openai.com", "chatgpt.com", "auth.openai.com"),
    instruction_names=lambda: texts(_own_settings().get("project_doc_fallback_filenames")),
)
