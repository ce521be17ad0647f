"""Reads actions from the session updates of the Agent Client Protocol."""

from collections.abc import Iterator

from gddc.views.transcripts.action import Action, Verb, plan, target_of, texts

_KINDS: dict[str, Verb] = {
    "execute": "ran",
    "read": "read",
    "fetch": "read",
    "edit": "edited",
    "delete": "edited",
    "move": "edited",
    "search": "searched",
}
_NAMING_FIELDS = ("title", "kind", "locations", "rawInput")


class Session:
    """Reads one session. It remembers open tool calls, since an update has only what changed."""

    def __init__(self) -> None:
        self._calls: dict[str, dict[str, object]] = {}

    def actions(self, update: object) -> Iterator[Action]:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                yield Action("said", text, is_piece=True)
            case {"sessionUpdate": "plan", "entries": list(steps)}:
                yield plan(steps, "content")
            case {"sessionUpdate": "tool_call" | "tool_call_update", "toolCallId": str(key), **new}:
                yield from self._tool_call(key, {str(name): new[name] for name in new})

    def _tool_call(self, key: str, new: dict[str, object]) -> Iterator[Action]:
        call = self._calls.pop(key, {})
        call |= {name: new[name] for name in _NAMING_FIELDS if new.get(name)}
        action, status = _action(call), new.get("status")
        # Some agents announce a call first, and fill in its arguments later.
        is_early = status in ("pending", None) and "rawInput" in new and not _target(call)
        if not is_early and action.text and not call.get("is_shown"):
            call["is_shown"] = True
            yield action
        if status == "failed":
            said = _output(new.get("content"))
            yield Action("error", said or f"{action.text or 'a tool'} failed")
        elif status != "completed":
            self._calls[key] = call


def _action(call: dict[str, object]) -> Action:
    verb, title = _KINDS.get(str(call.get("kind"))), str(call.get("title", ""))
    return Action(verb, _target(call) or title) if verb else Action("used", title)


def _target(call: dict[str, object]) -> str:
    places = None if call.get("kind") == "execute" else call.get("locations")
    paths = texts(places, "path") if isinstance(places, list) else []
    return target_of(call.get("rawInput")) or ", ".join(paths)


def _output(content: object) -> str:
    items = content if isinstance(content, list) else []
    blocks = [item.get("content") for item in items if isinstance(item, dict)]
    return " ".join(texts(blocks, "text"))
