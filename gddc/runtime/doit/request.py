"""What doit was asked to do. It does not tell its task creators, so this reads its command line."""

from collections.abc import Sequence
from fnmatch import fnmatch

from doit.cmd_base import DodoTaskLoader
from doit.cmd_list import List
from doit.cmd_run import Run
from doit.doit_cmd import DoitMain

from gddc.host.layout import STAMPS
from gddc.model.base import Frozen
from gddc.model.plan import Plan

_COMMANDS = {command.get_name() for command in DoitMain.DOIT_CMDS}
_OPTIONS = (*DodoTaskLoader.cmd_options, *Run.base_options, *Run.cmd_options, *List.cmd_options)
_TAKE_A_VALUE = {
    dashes + option[form]
    for option in _OPTIONS
    for form, dashes in (("short", "-"), ("long", "--"))
    if option["type"] is not bool and option.get(form)
}


class Request(Frozen):
    command: str
    is_bare: bool
    """It names no task, and so asks for all."""
    nodes: frozenset[str]
    graphs: frozenset[str]
    """Those that it names as a whole."""
    cut_short: frozenset[str]
    """The nodes that it may want only up to some gate."""


def read_request(argv: Sequence[str], plan: Plan) -> Request:
    words = [
        word
        for before, word in zip(["", *argv], argv, strict=False)
        if before not in _TAKE_A_VALUE and not word.startswith("-") and "=" not in word
    ]
    command = words.pop(0) if words and words[0] in _COMMANDS else "run"
    nodes: set[str] = set()
    for word in words:
        if "*" in word:
            nodes |= {
                key
                for key, node in plan.nodes.items()
                if _matches(word, key, plan.recipe(node).gates)
            }
        elif word.startswith(f"{STAMPS}/"):
            nodes.add(word.removeprefix(f"{STAMPS}/").rpartition("/")[0])
        else:
            nodes.add(word.partition(":")[0])
    graphs = frozenset(word for word in words if word in plan.graphs)
    named = frozenset(nodes & plan.nodes.keys())
    return Request(command, not words, named, graphs, named.difference(words))


def _matches(word: str, key: str, gates: Sequence[str]) -> bool:
    return any(fnmatch(task, word) for task in (key, *(f"{key}:{gate}" for gate in gates)))
