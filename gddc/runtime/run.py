"""What the turns of one process share."""

from collections.abc import Callable
from functools import cached_property

from gddc.host.jobs import Jobs
from gddc.model.base import Frozen
from gddc.model.errors import GddcError
from gddc.model.plan import Gate
from gddc.state.query.project import Project
lazy from gddc.runtime.train.trains import Trains

Goals = dict[str, tuple[Gate, ...]]
"""The open nodes that a run is to move, in plan order, each with the gates that it is to pass."""


class Failure(Frozen):
    name: str
    output: str


class Run:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.jobs = Jobs(project.layout)
        self.unsaid: list[tuple[str, str]] = []
        """Lines from before there was a reporter."""
        self.say: Callable[[str, str], None] = lambda task, text: self.unsaid.append((task, text))
        self.troubles: dict[str, str] = {}
        """Why a node stopped, where that is a fact of this run and not of the ledger."""
        self.setbacks: list[str] = []
        """What went wrong that is no node's."""
        self.only_committed = False
        """Nobody is watching, so a brief that is not committed must not be used."""
        self.failed_probes: dict[str, GddcError] = {}
        self.red_bases: dict[str, Failure] = {}
        """The checks that are red without any node's work, as far as this run has seen."""
        self.visible_programs: set[tuple[str, str]] = set()
        """Each graph, with the programs that g0 has found its checks to see."""
        self.stalls: dict[str, tuple[float, str]] = {}
        """When a repo's remote last stalled, and what was said."""
        self.has_new_sources = False
        """A remote has brought other graphs or rules than those of the plan."""

    @cached_property
    def trains(self) -> Trains:
        return Trains(self.project)
