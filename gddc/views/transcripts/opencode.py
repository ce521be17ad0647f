"""Reads actions from `opencode run --format json`, which tells of a tool's use only at its end."""

from collections.abc import Iterator

from gddc.views.transcripts.action import Action, failed_command, plan, tool_use


def actions(event: object) -> Iterator[Action]:
    match event:
        case {"type": "text", "part": {"text": str(text)}}:
            yield Action("said", text)
        case {"type": "tool_use", "part": {"state": {"input": {"todos": list(steps)}}}}:
            yield plan(steps, "content")
        case {"type": "tool_use", "part": {"tool": str(name), "state": dict(state)}}:
            yield tool_use(name, state.get("input"))
            yield from _failure(state)
        case {"type": "error", "error": {"data": {"message": str(text)}} | {"name": str(text)}}:
            yield Action("error", text)


def _failure(state: object) -> Iterator[Action]:
    match state:
        case {"error": str(text)}:
            yield Action("error", text)
        case {"metadata": {"exit": int(code)}, "output": output} if code:
            yield failed_command(code, output)
