"""Drives Claude Code."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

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
from gddc.executors.reply import schema_for
from gddc.executors.settings import copy_instructions, copy_of, google_login, read_json, table
from gddc.host.files import write_atomically
from gddc.model.errors import GddcError
from gddc.model.result import Tokens

_KEPT_SETTINGS = ("model", "modelOverrides", "effortLevel", "awsAuthRefresh", "awsCredentialExport")
_VARIABLES = ("ANTHROPIC_", "CLAUDE_CODE_OAUTH_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_MAX_")
_KEPT_VARIABLES = (
    *_VARIABLES, "CLAUDE_CODE_SKIP_", "CLAUDE_CODE_CLIENT_", "CLAUDE_CODE_API_KEY_",
    "CLAUDE_CODE_DISABLE_", "CLAUDE_CODE_EFFORT_", "CLAUDE_CODE_SUBAGENT_MODEL", "DISABLE_",
    "MAX_THINKING_TOKENS", "API_TIMEOUT_MS", "NODE_EXTRA_CA_CERTS", "HTTP_PROXY", "HTTPS_PROXY",
    "NO_PROXY",
)  # fmt: skip
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": ("AWS_",),
    "CLAUDE_CODE_USE_FOUNDRY": ("AZURE_",),
    "CLAUDE_CODE_USE_VERTEX": ("GOOGLE_CLOUD_", "GCLOUD_PROJECT", "CLOUD_ML_", "VERTEX_REGION_"),
}
_NAME_A_FILE = {"NODE_EXTRA_CA_CERTS", "CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY"}
_HELPER_SECONDS = 60


def _own_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _settings(home: Path) -> dict[str, object]:
    """The settings for a call: of the user's own, only those that pick the model and log in."""
    own = read_json(_own_folder() / "settings.json")
    theirs = {name: str(value) for name, value in table(own.get("env")).items()}
    everything = os.environ | theirs
    clouds = [name for name in _CLOUDS if everything.get(name, "") not in ("", "0", "false")]
    wanted = (*_KEPT_VARIABLES, *(prefix for name in clouds for prefix in _CLOUDS[name]))
    env = {name: value for name, value in theirs.items() if name.upper().startswith(wanted)}
    env |= google_login(everything, home) if "CLAUDE_CODE_USE_VERTEX" in clouds else {}
    for name in set(env) & _NAME_A_FILE:
        env[name] = copy_of(env[name], _own_folder(), home)
    settings = {key: own[key] for key in _KEPT_SETTINGS if key in own}
    if helper := own.get("apiKeyHelper"):
        settings["apiKeyHelper"] = _key_helper(str(helper), everything, home)
    return settings | {"env": env, "disableAllHooks": True}


def _key_helper(command: str, env: dict[str, str], home: Path) -> str:
    """Runs the owner's apiKeyHelper here, as the sandbox may break it, and gives one for the call.

    Where it also works inside, a key that expires during the call is replaced.
    """
    failure = f"claude's apiKeyHelper gave no key. Mend it in {_own_folder() / 'settings.json'}."
    try:
        done = subprocess.run(
            ["/bin/sh", "-c", command],
            cwd=Path.home(),
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_HELPER_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise GddcError(failure) from None
    if done.returncode or not done.stdout.strip():
        raise GddcError(failure)
    write_atomically(home / "key", done.stdout, mode=0o600)
    again = f'key=$(/bin/sh -c {shlex.quote(command)} 2> /dev/null) && [ -n "$key" ]'
    return f'{again} && echo "$key" || cat {shlex.quote(str(home / "key"))}'


def _console_key(home: Path) -> None:
    """Copies only the API key from .claude.json, which also has histories and MCP servers."""
    folder = _own_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    if key := read_json(folder / ".claude.json").get("primaryApiKey"):
        write_atomically(home / ".claude.json", json.dumps({"primaryApiKey": key}).encode(), 0o600)


def _invoke(order: Order) -> Invocation:
    packet, folder = order.packet, order.folder
    unnested = {"sandbox": {"enabled": False}} if order.confined else {}
    settings = order.home / "login.json"
    chosen = _settings(order.home)
    # The sandbox must see where these send it, and may put its own proxy in between.
    theirs = table(chosen["env"])
    routes = {name: theirs.pop(name) for name in list(theirs) if name.upper().endswith("_PROXY")}
    settings.write_text(json.dumps(chosen | unnested))
    _console_key(order.home)
    copy_instructions(_own_folder(), order.home, "CLAUDE.md", "rules/**/*.md")
    tools = "Read,Edit,Write,Glob,Grep,Bash" if order.builds else "Read,Glob,Grep"
    # The project's settings come with its instructions. Their rules are for a person who is asked.
    rules = {"allowManagedPermissionRulesOnly": True, "permissions": {"allow": tools.split(",")}}
    arguments = [
        *("-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
        *("--permission-mode", "acceptEdits" if order.builds else "dontAsk"),
        *("--permission-prompts", "none", "--tools", tools, "--allowedTools", tools),
        *("--setting-sources", "user,project", "--settings", str(settings), "--strict-mcp-config"),
        *("--managed-settings", json.dumps(rules)),
        *("--add-dir", str(folder.given), str(folder.out)),
        *option("--model", packet.model),
        *option("--effort", packet.effort),
        *option("--max-budget-usd", packet.budget_usd),
        *option("--json-schema", not order.builds and json.dumps(schema_for(packet.role))),
    ]
    env = {"CLAUDE_CONFIG_DIR": str(order.home), "DISABLE_AUTOUPDATER": "1"}
    env |= routes | {"CLAUDE_CODE_TMPDIR": str(order.temp)}
    return Invocation(arguments, env, _urls(os.environ | theirs))


def _urls(env: dict[str, str]) -> tuple[str, ...]:
    """The APIs that these variables pick: a gateway, or a cloud's."""
    urls = [value for name, value in env.items() if re.fullmatch("ANTHROPIC_.*BASE_URL", name)]
    if env.get("CLAUDE_CODE_USE_BEDROCK"):
        urls += bedrock_urls(env)
    if env.get("CLAUDE_CODE_USE_VERTEX"):
        urls += vertex_urls(v for n, v in env.items() if n.startswith(("CLOUD_ML_", "VERTEX_REG")))
    if resource := env.get("ANTHROPIC_FOUNDRY_RESOURCE"):
        urls += [f"https://{resource}.services.ai.azure.com", "https://login.microsoftonline.com"]
    return tuple(urls)


def _read(events: Events, code: int) -> Transcript:
    result, worked, resets_at = None, False, None
    for event in events:
        kind, cap = event.get("type"), event.get("rate_limit_info")
        result = event if kind == "result" else result
        worked = worked or (kind == "assistant" and not event.get("error"))
        if kind == "rate_limit_event":
            resets_at = count(cap, "resetsAt") if at(cap, "status") == "rejected" else None
    if result is None:
        return Transcript(worked=worked)
    usage = table(result.get("modelUsage"))
    tokens = Tokens(
        sum(count(u, "inputTokens") + count(u, "cacheCreationInputTokens") for u in usage.values()),
        sum(count(u, "cacheReadInputTokens") for u in usage.values()),
        sum(count(u, "outputTokens") for u in usage.values()),
    )
    text, structured = str(result.get("result") or ""), at(result, "structured_output")
    failed = bool(result.get("is_error"))  # `subtype` says success even then
    return Transcript(
        reply="" if failed else json.dumps(structured) if structured else text,
        tokens=tokens,
        cost_usd=amount(result, "total_cost_usd"),
        model=max(usage, key=lambda name: count(usage[name], "outputTokens"), default=""),
        error=(text or str(result.get("errors") or result.get("subtype"))) if failed else "",
        unavailable=result.get("terminal_reason") == "api_error"
        and is_outage(count(result, "api_error_status"), text),
        worked=worked or tokens.output > 0,
        resets_at=resets_at,
    )


PROGRAM = Program(
    own_folder=_own_folder,
    private=lambda: (Path.home() / ".claude", Path.home() / ".claude.json"),
    logins=(".credentials.json",),
    variables=_VARIABLES,
    project_settings=(".claude", ".mcp.json"),
    invoke=_invoke,
    read=_read,
    hosts=lambda model: ("api.anthropic.com", "claude.ai", "platform.claude.com"),
    login_entry=lambda model: "claudeAiOauth",
    renewal_lock=".oauth_refresh.lock",
)
