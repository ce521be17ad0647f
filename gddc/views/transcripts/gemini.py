"""Reads actions from Gemini CLI's `stream-json`."""

from collections.abc import Iterator

from gddc.views.transcripts.action import Action, tool_use


def actions(event: object) -> Iterator[Action]:
    match event:
        case {"type": "message", "role": "assistant", "content": str(text)}:
            yield Action("said", text, is_piece=True)
        case {"type": "tool_use", "tool_name": str(name), "parameters": arguments}:
            yield tool_use(name, arguments)
        case {"type": "tool_result" | "result", "error": {"message": str(text)}}:
            yield Action("error", text)
        case {"type": "error", "severity": "warning", "message": str(text)}:
            yield Action("warning", text)
        case {"type": "error", "message": str(text)}:
            yield Action("error", text)
