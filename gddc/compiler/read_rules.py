"""Reads one rules.toml against the types of `gddc.model.rules`, and reports every fault."""

import re
import tomllib
import types
from typing import Any, Literal, Union, get_args, get_origin

import msgspec

from gddc.compiler.source_text import report_unreadable, source_text
from gddc.compiler.toml_places import KeyPath, Places, dotted
from gddc.model import hosts, limits, patterns, rules
from gddc.model.base import Frozen
from gddc.model.diagnostics import Report, Span
from gddc.model.text import nearest

_POSITION = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)")
_INVALID = object()
_EXPECTED: dict[object, str] = {
    bool: "true or false",
    str: "text in quotes",
    rules.PathPattern: "a path in quotes",
    rules.Host: 'a host with no scheme or path, such as "*.example.com" or "localhost:5432"',
    rules.Command: "a shell command in quotes",
    rules.Count: "a whole number from 0 up",
    rules.AtLeastOne: "a whole number from 1 up",
    rules.Slots: "a whole number from 1 to 256",
    rules.Seconds: "a positive number of seconds",
    rules.Budget: "a positive number of USD",
    rules.Usd: "a number of USD",
    rules.Argv: 'a list of words, such as ["./agent.sh", "--fast"]',
}


class RulesFile(Frozen):
    values: dict[str, Any]
    """The valid top-level keys, by their field's name in `Rules`."""
    places: Places


def read_rules(path: str, data: bytes, report: Report) -> RulesFile:
    text = source_text(path, data, report) or ""
    places = Places(path, text)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        _report_syntax(path, text, error, report)
        table = {}
    return RulesFile(_Reader(places, report).fields(rules.Rules, table, ()), places)


def _report_syntax(path: str, text: str, error: Exception, report: Report) -> None:
    if isinstance(error, RecursionError):
        message = f"this file is nested past the limit of {limits.NESTING} levels"
        report.error("limit", Span(path), message, "flatten it")
        return
    at = _POSITION.search(str(error))
    span = Span(path, int(at[1]), int(at[2])) if at and at[1] else Span(path, text.count("\n") or 1)
    problem = _POSITION.sub("", str(error))
    if re.search("overwrite|twice|Duplicate", problem):
        message = f"this key or table is given twice: {problem}"
        report.error("duplicate-key", span, message, "keep one of them")
    else:
        remedy = """put text in straight quotes, as in key = "text"; use '...' around a backslash"""
        message = f"this is not valid TOML: {problem}"
        report_unreadable("toml-syntax", text, span, message, remedy, report)


class _Reader:
    def __init__(self, places: Places, report: Report) -> None:
        self._places, self._report = places, report

    def fields(self, kind: type[Frozen], table: dict[str, Any], at: KeyPath) -> dict[str, Any]:
        known = {field.encode_name: field for field in msgspec.structs.fields(kind)}
        values = {}
        for key, raw in table.items():
            if key not in known:
                self._report_unknown(key, list(known), at)
            elif (value := self._value(known[key].type, raw, (*at, key))) is not _INVALID:
                values[known[key].name] = value
        return values

    def _report_unknown(self, key: str, known: list[str], at: KeyPath) -> None:
        if guess := nearest(key, known, cutoff=0.7):
            remedy = f"did you mean `{guess}`?"
        elif key in rules.Rules.__struct_encode_fields__:
            remedy = f"move `{key}` above the first table"
        else:
            remedy = f"the keys here are: {', '.join(known)}"
        message = f"`{dotted((*at, key))}` is not a key of the rules"
        self._report.error("unknown-key", self._places.span((*at, key)), message, remedy)

    def _value(self, kind: Any, raw: Any, at: KeyPath) -> Any:
        origin, arguments = get_origin(kind), get_args(kind)
        if origin in (Union, types.UnionType):  # TOML has no null, so None only means unset
            return self._value(arguments[0], raw, at)
        if origin is tuple:
            if not isinstance(raw, list):
                shape = f"written [[{dotted(at)}]]" if isinstance(raw, dict) else "a list in [...]"
                return self._refuse(at, shape, raw)
            items = (self._value(arguments[0], item, (*at, i)) for i, item in enumerate(raw))
            return tuple(item for item in items if item is not _INVALID)
        if origin is dict or (isinstance(kind, type) and issubclass(kind, Frozen)):
            if not isinstance(raw, dict):
                return self._refuse(at, "a table", raw)
            return self._table(kind, raw, at)
        if origin is Literal and isinstance(raw, str):
            raw = raw.strip().lower()
        try:
            value = msgspec.convert(raw, kind)
            if kind is rules.Host:
                hosts.split(value)
            return patterns.normalize(value) if kind is rules.PathPattern else value
        except patterns.PatternError as error:
            self._report.error(error.code, self._places.span(at), str(error), error.help)
            return _INVALID
        except msgspec.ValidationError, ValueError:
            expected = _EXPECTED.get(kind) or " or ".join(f'"{a}"' for a in arguments)
            return self._refuse(at, expected, raw)

    def _table(self, kind: Any, raw: dict[str, Any], at: KeyPath) -> Any:
        if get_origin(kind) is dict:
            item_kind = get_args(kind)[1]
            named = {key: self._value(item_kind, item, (*at, key)) for key, item in raw.items()}
            return {key: item for key, item in named.items() if item is not _INVALID}
        values = self.fields(kind, raw, at)
        required = [field.name for field in msgspec.structs.fields(kind) if field.required]
        missing = [name for name in required if name not in values]
        for name in missing:
            if name not in raw:
                message, remedy = f"`{dotted(at)}` has no `{name}`", f"add `{name} = ...`"
                self._report.error("missing-key", self._places.span(at), message, remedy)
        return _INVALID if missing else kind(**values)

    def _refuse(self, at: KeyPath, expected: str, raw: Any) -> object:
        shown = "a table" if isinstance(raw, dict) else msgspec.json.encode(raw).decode()[:80]
        message = f"{dotted(at)} must be {expected}, not {shown}"
        self._report.error("bad-value", self._places.span(at), message, f"make it {expected}")
        return _INVALID
