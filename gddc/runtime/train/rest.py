"""Lets a run skip the trains, when nothing has happened since the last one left them at rest."""

from collections.abc import Sequence

from gddc.host.files import read_if_there, write_if_changed
from gddc.model.base import digest
from gddc.runtime.doit.request import Request
from gddc.state.decide.facts import Progress
from gddc.state.query.project import Project


def is_at_rest(project: Project, nodes: Sequence[Progress], request: Request) -> bool:
    state = _state(project, nodes, request, project.ledger.last_id())
    return state is None or state == read_if_there(project.layout.cache / "trains")


def note_rest(project: Project, nodes: Sequence[Progress], request: Request, since: int) -> None:
    if state := _state(project, nodes, request, since):
        write_if_changed(project.layout.cache / "trains", state)


def _state(
    project: Project, nodes: Sequence[Progress], request: Request, since: int
) -> bytes | None:
    """Names all that a train depends on. None if none of the nodes is in one."""
    riders = sorted(each.node.key for each in nodes if each.history.seat.has_place)
    repos = map(project.find_work_repo, dict.fromkeys(key.partition("/")[0] for key in riders))
    tips = [work.find_main_tip() for work in repos if work]
    rules = [
        (each.rules.g2, each.rules.g3, each.rules.versions) for each in project.plan.graphs.values()
    ]
    asked = (request.is_bare, request.nodes, sorted(request.graphs))
    return digest(riders, tips, rules, asked, since).encode() if riders else None
