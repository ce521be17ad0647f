"""The end of a run: what waits for whom, and the command to type."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from gddc.host.layout import Layout
from gddc.model.text import plural, some
from gddc.state.activity import condition
from gddc.state.situation import Standing
from gddc.state.steps import Stop

_MOST_ENTRIES = 15


def summary(layout: Layout, standings: Sequence[Standing], troubles: Mapping[str, str]) -> str:
    """Nodes that stop for the same reason share an entry."""
    holds = Counter(key for each in standings for key in each.situation.open_dependencies)
    groups: dict[Stop, list[str]] = defaultdict(list)
    states: Counter[str] = Counter()
    for standing in standings:
        key, stop = standing.node.key, condition(layout, standing)
        states[stop.state] += 1
        if key in troubles and not standing.is_closed:
            groups[Stop("waiting", None, troubles[key])].append(key)
        elif stop.state not in ("closed", "pending") and (stop.state != "deferred" or holds[key]):
            groups[stop].append(key)
    ranked = sorted(
        groups.items(),
        key=lambda item: (item[0].state != "parked", -sum(holds[k] for k in item[1])),
    )
    lines = [entry(keys, stop) for stop, keys in ranked[:_MOST_ENTRIES]]
    if rest := sum(len(keys) for _, keys in ranked[_MOST_ENTRIES:]):
        lines.append(f"... and {plural(rest, 'more node')}: gddc status")
    if states["pending"]:
        lines.append(
            f"{plural(states['pending'], 'node')} behind {'these' if len(groups) > 1 else 'it'}."
        )
    if states["closed"]:
        lines.append(f"Closed {plural(states['closed'], 'node')}.")
    return "\n".join(lines) or "Nothing to do."


def entry(keys: Sequence[str], stop: Stop) -> str:
    many = len(keys) > 1
    if stop.state == "waiting":
        what = f"{'wait' if many else 'waits'} at {stop.gate}" if stop.gate else "stopped"
    else:
        what = f"{'are' if many else 'is'} {stop.state}"
    first, *more = stop.reason.split("\n")
    lines = [f"{some(keys, 3)} {what}: {first}"]
    if more:
        lines += [f"    {line}" for line in more]
    if stop.gate == "human-review" and stop.state == "waiting":
        lines.append(f"    read it:  gddc review {keys[0]}")
        lines.append(f"    then:     {stop.command}")
    elif stop.state == "parked":
        lines.append(f"    read why: gddc inbox {keys[0]}")
        lines.append(f"    then:     {stop.command}")
    elif stop.command:
        lines.append(f"    next:     {stop.command}")
    return "\n".join(lines)
