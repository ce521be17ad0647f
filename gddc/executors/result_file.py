"""Reads what an agent left in GDDC_OUT. None of it is trusted."""

import os
import posixpath
from pathlib import Path
from typing import Literal, get_args

lazy import strictyaml

from gddc.host.files import is_plain_file, read_if_there
from gddc.model.result import Ask, Judgement, NextRole, Result, Tokens
from gddc.model.text import decode, one_line, printable

RESULT = "result.yaml"

_MOST_BYTES = 100_000
_MOST_ARTIFACTS = 200
_VERDICTS: dict[str, Literal["ok", "ko"]] = {"ok": "ok", "ko": "ko"}
_NOT_BLOCKED = ("false", "no", "none", "null", "n/a", "~")
_NEXT: dict[str, NextRole] = {name: name for name in get_args(NextRole)}


def artifacts_in(out: Path) -> tuple[str, ...]:
    found = (Path(folder, name) for folder, _, names in os.walk(out) for name in names)
    names = (str(path.relative_to(out)) for path in found if is_plain_file(path))
    kept = [name for name in names if name != RESULT and name == one_line(name)]
    return tuple(sorted(kept, key=lambda name: (name.count("/"), name))[:_MOST_ARTIFACTS])


def read_result(out: Path) -> Result:
    if not os.path.lexists(out / RESULT):
        return Result()
    if not is_plain_file(out / RESULT):
        return Result(problem=f"{RESULT} is not a plain file")
    data = read_if_there(out / RESULT, _MOST_BYTES + 1) or b""
    if len(data) > _MOST_BYTES:
        return Result(problem=f"{RESULT} is past the limit of {_MOST_BYTES:,} bytes")
    try:
        text = decode(data).replace("\r\n", "\n")
        values = strictyaml.dirty_load(text, allow_flow_style=True).data if text.strip() else {}
    except Exception as error:  # noqa: BLE001 - on odd input strictyaml raises errors of any class
        return Result(problem=f"{RESULT} cannot be read: {one_line(str(error))[:300]}")
    return result_from(values)


def result_from(values: object) -> Result:
    if not isinstance(values, dict):
        return Result(problem=f"{RESULT} is not a set of `key: value` lines")
    given = {str(key).strip().lower(): value for key, value in values.items()}
    if len(given) < len(values):
        return Result(problem=f"{RESULT} gives a key twice")
    verdict = _text(given.get("verdict")).lower()
    criteria = _judgements(given.get("criteria"))
    if verdict == "ok" and not all(criterion.met for criterion in criteria):
        verdict = "ko"
    blocked = _text(given.get("blocked"))
    is_known = verdict in ("", *_VERDICTS)
    return Result(
        summary=_text(given.get("summary")),
        verdict=_VERDICTS.get(verdict),
        criteria=criteria,
        findings=_texts(given.get("findings")),
        needs=_texts(given.get("needs")),
        decided=_texts(given.get("decided")),
        next=_NEXT.get(_text(given.get("next")).lower()),
        cost_usd=_amount(given.get("cost_usd")),
        tokens=_tokens(given.get("tokens")),
        problem="" if is_known else f"`{one_line(verdict)[:80]}` is neither ok nor ko",
        blocked="" if blocked.lower().rstrip(".") in _NOT_BLOCKED else blocked,
        asks=_asks(given.get("asks")),
        claim=_text(given.get("claim")),
    )


def _judgements(value: object) -> tuple[Judgement, ...]:
    items = [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
    return tuple(
        Judgement(
            int(_amount(item.get("number")) or place),
            _text(item.get("met")).lower() in ("true", "yes"),
            _text(item.get("evidence")),
        )
        for place, item in enumerate(items, 1)
    )


def _asks(value: object) -> tuple[Ask, ...]:
    """Reads `{path, why}` or a bare path, alone or in a list."""
    items = value if isinstance(value, list) else [value]
    tables = (item if isinstance(item, dict) else {"path": item} for item in items)
    found = ((_text(each.get("path")), _text(each.get("why"))) for each in tables)
    return tuple(Ask(posixpath.normpath(path), why) for path, why in found if path)


def _text(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{_text(key)}: {_text(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    return "" if value is None else printable(str(value)).strip()


def _texts(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(_text, value if isinstance(value, list) else [value])))


def _amount(value: object) -> float | None:
    try:
        number = float(_text(value))
    except ValueError:
        return None
    return number if 0 <= number < 1e15 else None  # which leaves out NaN too


def _tokens(value: object) -> Tokens | None:
    """Reads the token counts of a result. A bare number is a total, and counts as input."""
    parts = value if isinstance(value, dict) else {"input": value}
    counts = {name: _amount(parts.get(name)) for name in Tokens.__struct_fields__}
    known = {name: int(count) for name, count in counts.items() if count is not None}
    return Tokens(**known) if known else None
