"""Stamps: the targets of doit's tasks. They are a cache of the ledger, restored as needed."""

from collections.abc import Sequence

from gddc.host.files import write_if_changed
from gddc.host.layout import STAMPS, contract_file, stamp_file
from gddc.model.base import digest
from gddc.model.errors import StalePlanError
from gddc.model.plan import Gate, PlannedNode
from gddc.runtime.doit.database import file_digest
from gddc.state.ledger.events import Stamped
from gddc.state.query.progress import history_of
from gddc.state.query.project import Project


def restore(project: Project, paths: Sequence[str]) -> None:
    """Writes those of `paths` that are stamps. Call it only for gates that have passed."""
    for path in paths:
        if path.startswith(f"{STAMPS}/"):
            key, _, gate = path.removeprefix(f"{STAMPS}/").rpartition("/")
            rows = [row for _, row in project.ledger.of_kind(Stamped, key) if row.gate == gate]
            write_if_changed(
                project.layout.root / path, f"{rows[-1].stamp if rows else 'passed'}\n".encode()
            )


def stamp(project: Project, node: PlannedNode, gate: Gate, file_dep: Sequence[str]) -> None:
    """Records a pass. The contract's digest is the plan's, which is from before the work."""
    restore(project, file_dep)
    inputs = {path: file_digest(str(project.layout.root / path)) for path in file_dep}
    if gone := [path for path, found in inputs.items() if not found]:
        raise StalePlanError(f"{gone[0]} went away during the run")
    inputs[contract_file(node.key)] = node.contract
    history = history_of(project, node.key)
    row = Stamped(gate, inputs, digest(inputs, history.work.head and history.work.head.commit))
    if latest(project, node.key, gate) != row:
        project.ledger.append(node.key, row)
    restore(project, [stamp_file(node.key, gate)])


def latest(project: Project, key: str, gate: Gate) -> Stamped | None:
    return {row.gate: row for _, row in project.ledger.of_kind(Stamped, key)}.get(gate)
