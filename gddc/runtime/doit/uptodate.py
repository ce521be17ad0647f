"""doit's `uptodate`: what the ledger and the branch's tip say of a gate."""

from gddc.host.layout import stamp_file
from gddc.model.errors import GddcError, explained
from gddc.model.plan import Gate, PlannedNode
from gddc.model.text import one_line
from gddc.runtime.doit import stamps
from gddc.state.decide.stops import Stop
from gddc.state.query.progress import progress_of
from gddc.state.query.project import Project


class Passed:
    def __init__(
        self, project: Project, node: PlannedNode, gate: Gate, file_dep: list[str]
    ) -> None:
        self._project, self._node, self._gate, self._file_dep = project, node, gate, file_dep
        self._why = ""

    def __call__(self) -> bool:
        try:
            progress = progress_of(self._project, self._node)
            self._node = progress.node
            if progress.unrecorded or not progress.has_passed(self._gate):
                step = progress.step
                self._why = (
                    f"{step.state}: {step.reason}"
                    if isinstance(step, Stop)
                    else f"{step.gate} is next"
                )
                return False
            stamps.restore(self._project, [*self._file_dep, stamp_file(self._node.key, self._gate)])
        except (GddcError, OSError) as error:
            self._why = explained(error)
            return False
        return True

    def __repr__(self) -> str:
        return f"the ledger and the tip of {self._node.branch}: {one_line(self._why)}"
