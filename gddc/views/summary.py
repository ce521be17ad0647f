"""The end of a run: what waits for whom, and the command to type."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from gddc.host.layout import Layout
from gddc.model.text import one_line, plural, some
from gddc.state.decide.facts import Progress
from gddc.state.decide.stops import Stop
from gddc.state.query.activity import stops_of

_MOST_ENTRIES = 10


def summary(layout: Layout, all_progress: Sequence[Progress], troubles: Mapping[str, str]) -> str:
    holds = Counter(key for each in all_progress for key in each.facts.open_dependencies)
    stops: dict[str, Stop] = {}
    states: Counter[str] = Counter()
    in_order = sorted(all_progress, key=lambda each: -holds[each.node.key])
    for key, stop in stops_of(layout, in_order, troubles).items():
        states[stop.state] += 1
        is_quiet = stop.state in ("closed", "pending") or (
            stop.state == "deferred" and not holds[key]
        )
        if stop.questions or not is_quiet:
            stops[key] = stop
    lines = entries(stops, _MOST_ENTRIES)
    if states["pending"]:
        lines.append(f"Held by their dependencies: {plural(states['pending'], 'node')}.")
    if states["closed"]:
        lines.append(f"Closed: {plural(states['closed'], 'node')}.")
    return "\n".join(lines) or "Nothing to do."


def entries(stops: Mapping[str, Stop], most: int | None = None) -> list[str]:
    """Says why nodes have stopped, with one entry for each reason: parks first, receipts last."""
    receipts = [
        f"{stop.command}  # or in {stop.url}" if stop.url else stop.command
        for stop in stops.values()
        if _is_a_plain_receipt(stop)
    ]
    groups: dict[Stop, list[str]] = defaultdict(list)
    for key, stop in sorted(stops.items(), key=lambda item: item[1].state != "parked"):
        if not _is_a_plain_receipt(stop) or len(receipts) == 1:
            groups[stop].append(key)
    lines = [entry(keys, stop) for stop, keys in list(groups.items())[:most]]
    hidden = sum(map(len, list(groups.values())[len(lines) :]))
    if len(receipts) > 1:
        heading = f"{len(receipts):,} receipts wait at human-review."
        lines.append(f"{heading} Read one with `gddc review NODE`, then accept, retry or block it:")
        lines += [f"    {command}" for command in receipts[:most]]
        hidden += len(receipts) - len(receipts[:most])
    return [*lines, f"... and {plural(hidden, 'more node')}: gddc status"] if hidden else lines


def _is_a_plain_receipt(stop: Stop) -> bool:
    return stop.awaits_answer and not (stop.questions or stop.short_of or stop.needs_a_look)


def entry(keys: Sequence[str], stop: Stop) -> str:
    many = len(keys) > 1
    if stop.state == "waiting":
        what = f"{'wait' if many else 'waits'} at {stop.gate}" if stop.gate else "stopped"
    else:
        what = f"{'are' if many else 'is'} {stop.state}"
    first, *more = stop.reason.split("\n")
    lines = [f"{some(keys, 3)} {what}: {first}", *(f"    {line}" for line in more)]
    lines += (
        f"    question: {one_line(text)}" for text in stop.questions if one_line(text) not in first
    )
    if stop.awaits_answer or stop.state == "parked":
        lines.append(f"    read: gddc {'review' if stop.awaits_answer else 'inbox'} {keys[0]}")
    if stop.command:
        lines.append(f"    next: {stop.command}")
    return "\n".join(lines)
