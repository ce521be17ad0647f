"""Reads actions from the events of `codex exec --json`."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from gddc.views.transcripts.action import Action, failed_command, plan, texts


def actions(event: object) -> Iterator[Action]:
    match event:
        case {"type": "item.started" | "item.updated", "item": item}:
            yield from _begun(item)
        case {"type": "item.completed", "item": item}:
            yield from _completed(item)
        case {"type": "error", "message": str(text)}:
            yield Action("retry" if text.startswith("Reconnecting") else "error", text)
        case {"type": "turn.failed", "error": {"message": str(text)}}:
            yield Action("error", text)


def _begun(item: object) -> Iterator[Action]:
    match item:
        case {"type": "command_execution", "command": str(command)}:
            yield Action("ran", _as_the_model_typed(command))
        case {"type": "mcp_tool_call", "tool": str(name)}:
            yield Action("used", name)
        case {"type": "todo_list", "items": list(steps)}:
            yield plan(steps, "text")


def _completed(item: object) -> Iterator[Action]:
    match item:
        case {"type": "agent_message", "text": str(text)}:
            yield Action("said", text)
        case {"type": "command_execution", "exit_code": int(code), "aggregated_output": output}:
            if code:
                yield failed_command(code, output)
        case {"type": "file_change", "changes": list(changes), "status": status}:
            paths = ", ".join(texts(changes, "path"))
            failed = status == "failed"
            yield Action("error", f"could not edit {paths}") if failed else Action("edited", paths)
        case {"type": "web_search", "query": str(query)}:
            yield Action("searched", query)
        case {"type": "error", "message": str(text)}:
            yield Action("warning", text)


def _as_the_model_typed(command: str) -> str:
    """The command without the `bash -c` that codex puts around it."""
    if shell := re.match(r"\S*sh -l?c ", command):
        with suppress(ValueError):
            return " ".join(shlex.split(command[shell.end() :]))
    return command
