"""Claude Code."""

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
from gddc.executors.reply import schema_for
from gddc.executors.settings import read_json
from gddc.model.result import Tokens

_LOGIN_SETTINGS = ("env", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport")


def _own_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _invoke(order: Order) -> Invocation:
    packet, folder = order.packet, order.folder
    # Of the user's settings, only those that log in apply. Hooks and permissions do not.
    own = read_json(_own_folder() / "settings.json")
    settings = order.home / "login.json"
    settings.write_text(json.dumps({key: own[key] for key in _LOGIN_SETTINGS if key in own}))
    tools = "Read,Edit,Write,Glob,Grep,Bash" if order.builds else "Read,Glob,Grep"
    arguments = [
        *("-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
        *("--permission-mode", "acceptEdits" if order.builds else "dontAsk"),
        *("--permission-prompts", "none", "--tools", tools, "--allowedTools", tools),
        *("--setting-sources", "", "--settings", str(settings), "--strict-mcp-config"),
        *("--add-dir", str(folder.given), str(folder.out)),
        *option("--model", packet.model),
        *option("--effort", packet.effort),
        *option("--max-budget-usd", packet.budget_usd),
        *option("--json-schema", not order.builds and json.dumps(schema_for(packet.role))),
    ]
    env = {"CLAUDE_CONFIG_DIR": str(order.home), "DISABLE_AUTOUPDATER": "1"}
    return Invocation(arguments, env | {"CLAUDE_CODE_TMPDIR": str(order.temp)})


def _read(events: Events, code: int) -> Transcript:
    results = [event for event in events if event.get("type") == "result"]
    if not results:
        return Transcript()
    result = results[-1]
    usage = result["modelUsage"] if isinstance(result.get("modelUsage"), dict) else {}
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
        and is_outage(count(result, "api_error_status")),
        worked=tokens.output > 0,
    )


PROGRAM = Program(
    own_folder=_own_folder,
    private=lambda: (Path.home() / ".claude", Path.home() / ".claude.json"),
    logins=(".credentials.json",),
    variables=("ANTHROPIC_", "CLAUDE_CODE_OAUTH_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_MAX_"),
    project_settings=(".claude", ".mcp.json"),
    invoke=_invoke,
    read=_read,
)
