"""What a repo's rows say of its pre environment and of the release under way."""

from gddc.state.decide.facts import Facts
from gddc.state.ledger import events as ev
from gddc.state.ledger.storage import Ledger
from gddc.state.query.project import Project

PRE_STEPS = ("build", "deploy_pre", "tests_pre", "demo")


class ReleaseLog:
    running: ev.StepStarted | None = None
    release: ev.ReleaseStarted | None = None
    in_pre: ev.StepStarted | None = None
    """The latest step that touched pre."""
    failed_observation: ev.StepEnded | None = None

    def __init__(self, ledger: Ledger, subject: str) -> None:
        self.length = 0
        self.passed: dict[str, ev.StepEnded] = {}
        for event in ledger.events(subject):
            self.length += 1
            self._add(event)

    def _add(self, event: ev.Event) -> None:
        match event:
            case ev.StepStarted():
                self.running = event
                if event.name in PRE_STEPS:
                    self._forget(PRE_STEPS[PRE_STEPS.index(event.name) :])
                    self.in_pre = event
            case ev.StepEnded():
                self.running = None
                if event.outcome in ("passed", "simulated"):
                    self.passed[event.name] = event
                elif (event.name, event.outcome) == ("observe", "failed"):
                    self.failed_observation = event
            case ev.ReleaseStarted() | ev.ReleaseEnded():
                self.release = event if isinstance(event, ev.ReleaseStarted) else None
                self.failed_observation = None
                self._forget(("promote", "observe", "rollback"))

    def _forget(self, names: tuple[str, ...]) -> None:
        self.passed = {name: step for name, step in self.passed.items() if name not in names}


def replaced_in_pre(project: Project, facts: Facts) -> str | None:
    """The node that has been deployed to pre since this one was."""
    work = project.find_work_repo(facts.node.graph)
    if facts.history.pre is None or work is None:
        return None
    latest = ReleaseLog(project.ledger, work.subject).in_pre
    return latest.node if latest and latest.node != facts.node.key else None
