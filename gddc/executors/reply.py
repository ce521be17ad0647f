"""The JSON object with which a built-in program's model ends its call."""

import json
import re

from msgspec.structs import replace

from gddc.executors.result_file import result_from
from gddc.model.plan import Role
from gddc.model.result import Result
from gddc.model.text import printable

_OBJECT_START = re.compile(r'^[ \t]*(?:```(?:json)?\s*)?(?=\{\s*")', re.MULTILINE)
_LONGEST = 100_000


def schema_for(role: Role) -> dict[str, object]:
    text: dict[str, object] = {"type": "string"}
    if role == "orchestrator":
        return _object(next={**text, "enum": ["build", "test", "human"]}, summary=text)
    criterion = _object(number={"type": "integer"}, met={"type": "boolean"}, evidence=text)
    return _object(
        verdict={**text, "enum": ["ok", "ko"]},
        summary=text,
        criteria={"type": "array", "items": criterion},
        findings={"type": "array", "items": text},
    )


def _object(**properties: object) -> dict[str, object]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def read_reply(reply: str) -> Result:
    """The result in a model's last message. Prose is only a summary, and two verdicts are none."""
    reply = reply[-_LONGEST:]
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)
    found, end = [], 0
    for start in list(_OBJECT_START.finditer(reply))[:200]:
        try:
            if start.end() >= end:
                values, end = decoder.raw_decode(reply, start.end())
                found.append(result_from(values))
        except ValueError, RecursionError:
            continue
    if not found:
        return Result(summary=printable(reply).strip()[:4_000])
    if sum(bool(each.verdict) for each in found) > 1:
        return Result(problem="the reply has two verdicts")
    return replace(found[-1], cost_usd=None, tokens=None)  # the program counts those


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return dict(pairs)
