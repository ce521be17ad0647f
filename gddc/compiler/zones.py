"""Gives each path pattern the risk colour of the zones that it lies in."""

from collections.abc import Iterable

from gddc.model.base import Frozen
from gddc.model.node import COLORS, Color
from gddc.model.patterns import PatternIndex, as_folder, contains
from gddc.model.rules import Zone


class Shade(Frozen):
    color: Color
    reason: str


_NO_ZONE = Shade("yellow", "no zone: default color")


def _is_floating(text: str) -> bool:
    return text.startswith("**") and text != "**"


class _Zones:
    """Zones by their patterns, indexed to find those that a node's pattern meets."""

    def __init__(self, zones: dict[str, Zone]) -> None:
        self.zones, self._index = zones, PatternIndex(zones)

    def touching(self, text: str) -> Zone | None:
        return next((self.zones[path] for path in self._index.overlapping(text)), None)

    def around(self, text: str) -> Zone | None:
        paths = self._index.overlapping(text)
        return self.zones[paths[0]] if paths and contains(paths, text) else None


class ZoneMap:
    """The zones of one set of rules.

    A floating pattern, such as `**/*.sql`, could match in any folder. It colours only the patterns
    that lie inside it, and is cut out of the scope of less risky nodes.
    """

    def __init__(self, zones: Iterable[Zone]) -> None:
        anchored: dict[Color, dict[str, Zone]] = {color: {} for color in COLORS}
        floating: dict[Color, dict[str, Zone]] = {color: {} for color in COLORS}
        for zone in zones:
            for text in zone.paths:
                (floating if _is_floating(text) else anchored)[zone.color][text] = zone
                floating[zone.color].update(dict.fromkeys(as_folder(text), zone))
        self._anchored = {color: _Zones(each) for color, each in anchored.items()}
        self._floating = {color: _Zones(each) for color, each in floating.items()}
        self._green = _Zones(anchored["green"] | floating["green"])
        self._shades: dict[str, Shade] = {}

    def shade(self, text: str) -> Shade:
        if text not in self._shades:
            zone = self._zone(text, "red") or self._zone(text, "yellow") or self._green.around(text)
            self._shades[text] = Shade(zone.color, zone.reason or "a zone") if zone else _NO_ZONE
        return self._shades[text]

    def cut(self, color: Color) -> tuple[str, ...]:
        riskier = COLORS[COLORS.index(color) + 1 :]
        return tuple(text for each in riskier for text in self._floating[each].zones)

    def _zone(self, text: str, color: Color) -> Zone | None:
        return self._anchored[color].touching(text) or self._floating[color].around(text)
