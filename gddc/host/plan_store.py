"""The plan's files under .gddc/plan/."""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from gddc import __version__
from gddc.host.files import read_if_there, write_if_changed
from gddc.host.layout import PLAN, Layout, contract_file, rules_file
from gddc.host.sources import source_digest, source_digests
from gddc.model.base import Frozen, digest_bytes
from gddc.model.errors import StalePlanError
from gddc.model.node import Contract
from gddc.model.plan import Plan, PlannedGraph, PlannedNode
from gddc.model.text import some


class Index(Frozen):
    version: str
    table: str
    """The digest of the table in the dodo.py that was written with it."""
    plan: Plan


def save(layout: Layout, plan: Plan, contracts: dict[str, bytes], table: str) -> None:
    files = {contract_file(key): data for key, data in contracts.items()}
    for graph in plan.graphs.values():
        for name, value in _rule_tables(graph).items():
            files[rules_file(graph.name, name)] = msgspec.json.encode(value)
    root = str(layout.root)
    for folder in {PLAN, *(path.rpartition("/")[0] for path in files)}:
        layout.make_folder(folder)
    # Readers check these against the index, which is written last and atomically.
    for path, data in files.items():
        if (old := read_if_there(f"{root}/{path}", len(data) + 1)) != data:
            if old is not None or os.path.islink(f"{root}/{path}"):
                os.unlink(f"{root}/{path}")
            with open(f"{root}/{path}", "xb") as file:
                file.write(data)
    write_if_changed(layout.index, msgspec.json.encode(Index(__version__, table, plan)))
    _remove_others(layout.root / PLAN, {f"{root}/{path}" for path in files} | {str(layout.index)})


def _rule_tables(graph: PlannedGraph) -> dict[str, object]:
    rules = graph.rules
    return {
        "g0": (graph.repo, rules.main_branch, rules.worktree, rules.sandbox, rules.executors),
        "zones": rules.red_zones,
        "g2": (rules.g2, rules.protected, rules.zones),
        "g3": rules.g3,
        "release": rules.release,
    }


def _remove_others(folder: Path, kept: set[str]) -> None:
    for parent, _, names in os.walk(folder):
        for name in names:
            if f"{parent}/{name}" not in kept:
                os.unlink(f"{parent}/{name}")


def load(layout: Layout) -> Index:
    """The compiled plan, if the sources are still those that it was compiled from."""
    data = read_if_there(layout.index)
    if data is None:
        raise StalePlanError("the graph is not compiled")
    try:
        index = msgspec.json.decode(data, type=Index)
    except msgspec.DecodeError:
        raise StalePlanError("the compiled plan cannot be read") from None
    if index.version != __version__:
        raise StalePlanError(f"the plan was compiled by gddc {index.version}")
    then, now = index.plan.sources, source_digests(layout.root)
    if then != now:
        _refuse(path for path in then | now if then.get(path) != now.get(path))
    return index


def last_compiled(layout: Layout) -> Plan | None:
    """Whatever has become of its sources since."""
    try:
        return msgspec.json.decode(read_if_there(layout.index) or b"", type=Index).plan
    except msgspec.DecodeError:
        return None


def require_unchanged(layout: Layout, plan: Plan, node: PlannedNode) -> None:
    """Refuses to go on if what governs this node has changed since it was compiled."""
    upstream = (plan.nodes[key].file for key in node.constrained_by)
    paths = (node.file, *plan.graphs[node.graph].settings, *upstream)
    if changed := [p for p in paths if source_digest(layout.root, p) != plan.sources.get(p)]:
        _refuse(changed)


def _refuse(changed: Iterable[str]) -> None:
    raise StalePlanError(f"{some(sorted(changed), 3)} changed since the last compile")


def contract_of(layout: Layout, node: PlannedNode) -> Contract:
    data = read_if_there(layout.root / contract_file(node.key))
    if data is None or digest_bytes(data) != node.contract:
        raise StalePlanError(f"the compiled contract of {node.key} is not the plan's")
    return msgspec.json.decode(data, type=Contract)
