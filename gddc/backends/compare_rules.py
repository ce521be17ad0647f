"""What a revision does to one graph's rules."""

import shlex
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from gddc.backends.changes import Change, Section, commands, weakens
from gddc.model.base import Frozen
from gddc.model.patterns import contains
from gddc.model.plan import PlannedGraph
from gddc.model.rules import Rules


def _raised(old: float | None, new: float | None) -> bool:
    return old is not None and (new is None or new > old)


def _gained(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    return bool(set(new) - set(old))


def _lost(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    return _gained(new, old)


def _uncovered(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    return not all(contains(new, text) for text in old)


def _became(value: object) -> Callable[[object, object], bool]:
    return lambda _old, new: new == value


_WEAKER: dict[str, Callable[[Any, Any], bool]] = {
    "same_family_accepted": _became(True),
    "push_main": _became(True),
    "review.always": _became(False),
    "review.after_merge": _became(True),
    "merge.via": _became("local"),
    "sandbox.mode": _became("off"),
    "release.simulated": _became(True),
    "limits.unknown_call_usd": lambda old, new: new < old,
    **dict.fromkeys(("limits.node_usd", "limits.day_usd", "spike.max_usd"), _raised),
    **dict.fromkeys(
        ("main_branch", "acceptance.dir", "acceptance.tests", "workers.scheduler"), lambda *_: True
    ),
    **{f"protected.{role}": _uncovered for role in ("all", "builder_build", "builder_test")},
    **{
        f"{table}.{key}": _lost if key == "hide" else _gained
        for table in ("sandbox", "sandbox.release")
        for key in ("pass", "read", "write", "hide")
    },
    "sandbox.hosts": _gained,
    "sandbox.network": _became("shared"),
    "worktree.copy": _gained,
}
_LOOSER_CELL = (False, "quick")


def compare_rules(old: PlannedGraph, new: PlannedGraph) -> Iterator[Change]:
    before, after = old.rules, new.rules
    yield from commands("the G2 check", before.g2, after.g2, guard=True)
    yield from commands("the G3 check", before.g3, after.g3, guard=True)
    yield from commands("the command", _judging_steps(before), _judging_steps(after), guard=True)
    yield from commands("the command", _other_commands(before), _other_commands(after), guard=False)
    yield from _zones(before, after)
    then, now = (
        dict(_settings(graph.rules)) | {"repo": graph.repo, "max_concurrent_jobs": graph.max_jobs}
        for graph in (old, new)
    )
    shown_above = _judging_steps(after) | _other_commands(after) | _other_commands(before)
    for key in then | now:
        was, is_now = then.get(key), now.get(key)
        if _is_grant(key):  # a table that is not there grants nothing
            was, is_now = was or (), is_now or ()
        if was != is_now and key not in shown_above:
            section: Section = "guards" if _is_weaker(key, was, is_now) else "rules"
            values = (key, _shown(was), _shown(is_now))
            yield Change(section, "setting-changed", "{} changes from {} to {}", values, rank=2)


def _is_weaker(key: str, old: Any, new: Any) -> bool:
    if key in _WEAKER:
        return _WEAKER[key](old, new)
    return _gained(old, new) if _is_grant(key) else key.startswith("color.") and new in _LOOSER_CELL


def _is_grant(key: str) -> bool:
    return key.startswith("executors.") and key.endswith((".hosts", ".pass", ".read", ".write"))


def _release_steps(rules: Rules, *names: str) -> dict[str, str]:
    return {f"release.{name}": getattr(rules.release, name) for name in names}


def _judging_steps(rules: Rules) -> dict[str, str]:
    return _release_steps(rules, "tests_pre", "observe", "rollback")


def _other_commands(rules: Rules) -> dict[str, str]:
    found = _release_steps(rules, "build", "deploy_pre", "demo", "promote")
    found |= {
        f"executors.{name}.{key}": shlex.join(getattr(each, key) or ())
        for name, each in rules.executors.items()
        for key in ("command", "acp")
    }
    return found | {"worktree.setup": rules.worktree.setup, "notify.command": rules.notify.command}


def _zones(before: Rules, after: Rules) -> Iterator[Change]:
    for color in ("red", "yellow", "green"):
        old, new = (
            [p for zone in r.zones if zone.color == color for p in zone.paths]
            for r in (before, after)
        )
        for text in old:
            if not contains(new, text):
                yield _zone_change(f"the {color} zone loses {{}}", text, loosens=color != "green")
        for text in new:
            if not contains(old, text):
                yield _zone_change(f"the {color} zone gains {{}}", text, loosens=color == "green")


def _zone_change(wording: str, text: str, *, loosens: bool) -> Change:
    if loosens:
        return weakens("zone-changed", wording, text, rank=1)
    return Change("rules", "zone-changed", wording, (text,))


def _settings(table: Frozen, prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, key in zip(table.__struct_fields__, table.__struct_encode_fields__, strict=True):
        value = getattr(table, name)
        if isinstance(value, Frozen):
            yield from _settings(value, f"{prefix}{key}.")
        elif key in ("executors", "prices"):
            for entry, inner in value.items():
                yield from _settings(inner, f"{key}.{entry}.")
        elif key not in ("g2", "g3", "zone"):
            yield prefix + key, value


def _shown(value: object) -> str:
    return "unset" if value in (None, "") else msgspec.json.encode(value).decode()
