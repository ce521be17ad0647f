"""The colour of a path pattern."""

from collections.abc import Iterable

from gddc.model.base import Frozen
from gddc.model.node import COLORS, Color
from gddc.model.patterns import as_folder, contains, overlaps
from gddc.model.rules import Zone


class Shade(Frozen):
    color: Color
    reason: str


_NO_ZONE = Shade("yellow", "no zone: default color")


def _floats(text: str) -> bool:
    return text.startswith("**") and text != "**"


class ZoneMap:
    """The zones of one set of rules.

    A floating pattern, such as `**/*.sql`, could match in any folder. It colours only the patterns
    that lie inside it, and is cut out of the scope of less risky nodes.
    """

    def __init__(self, zones: Iterable[Zone]) -> None:
        self._anchored: dict[Color, dict[str, Zone]] = {color: {} for color in COLORS}
        self._floating: dict[Color, dict[str, Zone]] = {color: {} for color in COLORS}
        self._shades: dict[str, Shade] = {}
        for zone in zones:
            for text in zone.paths:
                (self._floating if _floats(text) else self._anchored)[zone.color][text] = zone
                self._floating[zone.color].update(dict.fromkeys(as_folder(text), zone))
        self._green = self._anchored["green"] | self._floating["green"]

    def shade(self, text: str) -> Shade:
        if text not in self._shades:
            zone = (
                self._zone(text, "red") or self._zone(text, "yellow") or _around(self._green, text)
            )
            self._shades[text] = Shade(zone.color, zone.reason or "a zone") if zone else _NO_ZONE
        return self._shades[text]

    def cut(self, color: Color) -> tuple[str, ...]:
        riskier = COLORS[COLORS.index(color) + 1 :]
        return tuple(text for each in riskier for text in self._floating[each])

    def _zone(self, text: str, color: Color) -> Zone | None:
        return _touching(self._anchored[color], text) or _around(self._floating[color], text)


def _touching(zones: dict[str, Zone], text: str) -> Zone | None:
    return next((zone for path, zone in zones.items() if overlaps(path, text)), None)


def _around(zones: dict[str, Zone], text: str) -> Zone | None:
    return _touching(zones, text) if contains(zones, text) else None
