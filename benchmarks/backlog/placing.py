"""Makes one step's change to a file that holds any set of other steps, in any order."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Set
from itertools import pairwise

from benchmarks.backlog.weave import Line, Weave


def steps_in(
    base: list[bytes], weave: Weave, step: int, needs: Mapping[int, frozenset[int]]
) -> frozenset[int]:
    """The steps that best explain a base. It has the dependencies of `step`, and no dependent."""
    lines, pairs = Counter(base), Counter(pairwise(base))

    def distance(steps: Set[int]) -> tuple[int, int]:
        texts = weave.after(steps)
        return _apart(lines, texts), _apart(pairs, pairwise(texts))

    def toggled(steps: frozenset[int], other: int) -> frozenset[int]:
        if other in steps:
            return frozenset(each for each in steps if other not in needs[each])
        return steps | needs[other]

    best = needs[step] - {step}
    unknown = [each for each in weave.steps if each not in best and step not in needs[each]]
    least = distance(best)
    while unknown and least != (0, 0):
        nearest = min((toggled(best, other) for other in unknown), key=distance)
        if distance(nearest) >= least:
            break
        best, least = nearest, distance(nearest)
    return best


def _apart[Item: Hashable](counted: Counter[Item], items: Iterable[Item]) -> int:
    others = Counter(items)
    differing = {item for item, _ in counted.items() ^ others.items()}
    return sum(abs(counted[item] - others[item]) for item in differing)


def with_step(base: list[bytes], weave: Weave, step: int, present: Set[int]) -> list[bytes]:
    """The base with the step's lines added and removed. All others stay where they are."""
    if base == weave.after(present):
        return weave.after({*present, step})
    places = iter(_places([line for line in weave.lines if line.is_in(present)], base))
    slots, last = [[], *([text] for text in base)], 0
    for line in weave.lines:
        if line.added == step:
            slots[last].append(line.text)
        elif line.is_in(present) and (place := next(places)) is not None:
            last = place + 1
            if line.removed == step:
                del slots[last][0]
    return [text for slot in slots for text in slot]


def _places(lines: list[Line], base: list[bytes]) -> list[int | None]:
    """Where the base has each line, though whole blocks may have changed places.

    Lines that occur once are certain. Their neighbours follow, first those of the same step.
    """
    found: defaultdict[bytes, list[int]] = defaultdict(list)
    for place, text in enumerate(base):
        found[text].append(place)
    places: list[int | None] = [None] * len(lines)
    free = set(range(len(base)))

    def claim(number: int, place: int) -> None:
        if places[number] is None and place in free and base[place] == lines[number].text:
            places[number] = place
            free.remove(place)

    def spread(across_steps: bool) -> None:
        numbers = range(len(lines))
        for known, beside in (*pairwise(numbers), *pairwise(reversed(numbers))):
            place = places[known]
            if place is not None and (across_steps or lines[known].added == lines[beside].added):
                claim(beside, place + beside - known)

    counts = Counter(line.text for line in lines)
    for number, line in enumerate(lines):
        if counts[line.text] == len(found[line.text]) == 1:
            claim(number, found[line.text][0])
    spread(across_steps=False)
    spread(across_steps=True)
    for number, line in enumerate(lines):
        if places[number] is None and (left := free.intersection(found[line.text])):
            claim(number, min(left))
    return places
