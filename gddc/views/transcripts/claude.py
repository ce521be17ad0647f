"""Reads actions from Claude Code's `stream-json`."""

import json
import re
from collections.abc import Iterator

from gddc.views.transcripts.action import Action, failed_command, texts, tool_use


def actions(event: object) -> Iterator[Action]:
    match event:
        case {"type": "assistant", "error": str(), "message": {"content": list(blocks)}}:
            yield Action("error", " ".join(texts(blocks, "text")))
        case {"type": "assistant", "message": {"content": list(blocks)}}:
            for block in blocks:
                yield from _from_model(block)
        case {"type": "user", "message": {"content": list(blocks)}}:
            for block in blocks:
                yield from _from_tool(block)
        case {"type": "system", "subtype": "api_retry", "attempt": int(n), "error": str(why)}:
            yield Action("retry", f"attempt {n} failed: {why}")
        case {"type": "result", "is_error": True, "errors": [str(first), *_]}:
            yield Action("error", first)


def _from_model(block: object) -> Iterator[Action]:
    match block:
        case {"type": "text", "text": str(text)}:
            yield Action("said", text)
        case {"type": "tool_use", "name": "StructuredOutput", "input": reply}:
            yield Action("said", json.dumps(reply, ensure_ascii=False))
        case {"type": "tool_use", "name": str(name), "input": arguments}:
            yield tool_use(name, arguments)


def _from_tool(block: object) -> Iterator[Action]:
    match block:
        case {"is_error": True, "content": list(parts)}:
            yield Action("error", " ".join(texts(parts, "text")))
        case {"is_error": True, "content": str(text)}:
            if exited := re.match(r"Exit code (\d{1,3})\b", text):
                yield failed_command(int(exited[1]), text[exited.end() :])
            else:
                yield Action("error", re.sub("</?tool_use_error>", "", text))
