"""Answers a program that asks whether it may use a tool."""

from gddc.executors.acp.wire import objects_in
from gddc.executors.program import at

_READING = {"read", "search", "think"}


class Permissions:
    def __init__(self, *, builds: bool) -> None:
        self._builds = builds
        self._kinds: dict[str, set[str]] = {}

    def note(self, tool_call: object) -> None:
        """Remembers a tool call's kind, which a request may omit or, in opencode, call `other`."""
        if (kind := at(tool_call, "kind")) not in (None, "other"):
            self._kinds.setdefault(str(at(tool_call, "toolCallId")), set()).add(str(kind))

    def allows(self, tool_call: object) -> bool:
        self.note(tool_call)
        kinds = self._kinds.get(str(at(tool_call, "toolCallId")), {"other"})
        return self._builds or kinds <= _READING


def outcome_of(options: object, *, allowed: bool) -> dict[str, object]:
    """Picks the option that allows or refuses. It prefers `once`, as `always` may be saved."""
    verb = "allow" if allowed else "reject"
    for kind in (f"{verb}_once", f"{verb}_always"):
        for option in objects_in(options):
            if option.get("kind") == kind:
                return {"outcome": "selected", "optionId": option.get("optionId")}
    return {"outcome": "cancelled"}
