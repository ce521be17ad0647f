"""One thing that an agent said or did, in the same words for every program."""

from typing import Literal

from gddc.model.base import Frozen

Verb = Literal[
    "said", "ran", "read", "edited", "searched", "planned", "used", "warning", "error", "retry"
]

_TOOLS: dict[Verb, tuple[str, ...]] = {
    "ran": ("bash", "run_shell_command"),
    "read": ("read", "read_file", "read_many_files", "list", "list_directory"),
    "edited": ("edit", "write", "write_file", "replace"),
    "searched": ("grep", "glob", "grep_search"),
}
_TARGETS = ("command", "pattern", "file_path", "filePath", "dir_path", "path", "url", "query")


class Action(Frozen):
    verb: Verb
    text: str
    is_piece: bool = False
    """It is part of a message, and the next piece goes on where it ends."""


def tool_use(name: str, arguments: object) -> Action:
    target = target_of(arguments)
    verb = next((verb for verb, names in _TOOLS.items() if name.lower() in names), None)
    return Action(verb, target) if verb and target else Action("used", f"{name} {target}")


def target_of(arguments: object) -> str:
    """The argument that says most about a tool's use."""
    values = map(arguments.get, _TARGETS) if isinstance(arguments, dict) else ()
    return next((value for value in values if isinstance(value, str)), "")


def failed_command(code: int, output: object) -> Action:
    last_line = output.strip().rpartition("\n")[2] if isinstance(output, str) else ""
    return Action("error", f"exit code {code}: {last_line}".removesuffix(": "))


def plan(steps: list[object], key: str) -> Action:
    return Action("planned", "; ".join(texts(steps, key)))


def texts(items: list[object], key: str) -> list[str]:
    """The text under that key, of each item that has one."""
    values = (item.get(key) for item in items if isinstance(item, dict))
    return [value for value in values if isinstance(value, str)]
