"""What doit was asked to do. It does not tell its task creators, so this reads its command line."""

import re
from collections.abc import Sequence
from fnmatch import fnmatch

from doit.cmd_base import DodoTaskLoader
from doit.cmd_list import List
from doit.cmd_run import Run
from doit.doit_cmd import DoitMain

from gddc.host.layout import STAMPS
from gddc.model.base import Frozen
from gddc.model.plan import Plan
from gddc.runtime.run import Goals
from gddc.state.query.progress import ProgressReader

_COMMANDS = {command.get_name() for command in DoitMain.DOIT_CMDS}
_OPTIONS = (*DodoTaskLoader.cmd_options, *Run.base_options, *Run.cmd_options, *List.cmd_options)
_TAKE_A_VALUE = {
    dashes + option[form]
    for option in _OPTIONS
    for form, dashes in (("short", "-"), ("long", "--"))
    if option["type"] is not bool and option.get(form)
}


_SINGLE = re.compile(r"--single|-[acks]*s[acks]*")


class Request(Frozen):
    command: str
    is_bare: bool
    """It names no task, and so asks for all."""
    nodes: Goals
    """Those that it names, each with its gates up to the last one named."""
    graphs: frozenset[str]
    is_single: bool
    """It wants no dependencies."""

    def goals(self, plan: Plan, reader: ProgressReader) -> Goals:
        """The open nodes that were asked for, with the open nodes that those wait for."""
        nodes = plan.nodes
        whole = {key for key, node in nodes.items() if self.is_bare or node.graph in self.graphs}
        todo = [] if self.is_bare or self.is_single else [*whole, *self.nodes]
        while todo:
            if (node := nodes[todo.pop()]).status != "deferred" and not reader.is_closed(node):
                todo += (new := set(node.depends_on) - whole)
                whole |= new
        return {
            key: plan.recipe(node).gates if key in whole else self.nodes[key]
            for key, node in nodes.items()
            if (key in whole or key in self.nodes) and not reader.is_closed(node)
        }


def read_request(argv: Sequence[str], plan: Plan) -> Request:
    words = [
        word
        for before, word in zip(["", *argv], argv, strict=False)
        if before not in _TAKE_A_VALUE and not word.startswith("-") and "=" not in word
    ]
    command = words.pop(0) if words and words[0] in _COMMANDS else "run"
    named: Goals = {}
    for word in words:
        if word.startswith(f"{STAMPS}/"):
            word = ":".join(word.removeprefix(f"{STAMPS}/").rsplit("/", 1))
        for key in plan.nodes if "*" in word else plan.nodes.keys() & {word.partition(":")[0]}:
            gates = plan.recipe(plan.nodes[key]).gates
            tasks = {f"{key}:{gate}": count for count, gate in enumerate(gates, 1)}
            counts = [n for task, n in (tasks | {key: len(gates)}).items() if fnmatch(task, word)]
            if counts:
                named[key] = gates[: max(*counts, len(named.get(key, ())))]
    graphs = frozenset(g for g in plan.graphs for word in words if fnmatch(g, word))
    return Request(command, not words, named, graphs, any(map(_SINGLE.fullmatch, argv)))
