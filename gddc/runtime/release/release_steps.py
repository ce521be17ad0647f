"""Runs the steps of `[release]`. Each is an outside effect, so its intent is recorded first."""

from pathlib import Path

from msgspec.structs import replace

from gddc.host.checkout import Checkout
from gddc.host.files import remove
from gddc.host.jobs import exit_of, log_tail
from gddc.host.locks import InterruptedRunError
from gddc.host.sandbox.policy import Fence
from gddc.model.base import digest
from gddc.model.errors import GddcError
from gddc.model.plan import Gate
from gddc.model.text import indented
from gddc.runtime.jobs import workspace
from gddc.runtime.sandbox.confinement import run_shell
from gddc.runtime.turn import Turn
from gddc.state.decide.blame import SETUP
from gddc.state.decide.folds.release_log import PRE_STEPS, ReleaseLog
from gddc.state.ledger import events as ev
from gddc.state.query.activity import subject_of_releases
from gddc.state.query.release_log import release_log


class Steps:
    """The release steps for one tree. Use it only while holding the repo's release lock."""

    def __init__(self, turn: Turn, commit: str, tree: str, version: str = "") -> None:
        self._turn, self._commit, self._tree = turn, commit, tree
        sandbox = turn.rules.sandbox
        fence = replace(Fence.of(sandbox).granting(sandbox.release), is_private=False)
        terms = replace(turn.site.terms, fence=fence)
        self._site = replace(turn.site, terms=terms, subject=subject_of_releases(turn.work))
        self._variables = {"GDDC_COMMIT": commit, "GDDC_VERSION": version}
        self._key = digest([getattr(turn.rules.release, name) for name in PRE_STEPS], tree)

    def pre(self) -> bool:
        """Brings the tree to pre. That lasts as long as its checkout, which `promote` needs."""
        log = read_log(self._turn)
        kept = log.in_pre and log.in_pre.key == self._key and self._place().holds(self._tree)
        return all(self.run(name) for name in PRE_STEPS if not (kept and name in log.passed))

    def run(self, name: str) -> bool:
        turn = self._turn
        command: str = getattr(turn.rules.release, name)
        place = self._place()
        if not place.holds(self._tree) or command:
            site = replace(turn.site, subject=self._site.subject)
            if workspace.prepare(site, place, self._tree, self._commit, self._commit, "check"):
                tail = indented(log_tail(site.folder(SETUP), 10))
                raise GddcError(f"[worktree] setup fails before `{name}`:\n{tail}")
            place.link(self._commit, turn.work.main_names, self._commit)
        log = read_log(turn)
        started = ev.StepStarted(f"{log.length:05}-{name}", name, turn.node.key, self._key)
        if not command:
            turn.ledger.append(turn.work.subject, started, ev.StepEnded(name, "simulated"))
            if turn.rules.release.simulated:
                turn.say("release" if log.release else "pre", f"{name} was simulated")
            return True
        remove(_job(turn, started.job))
        turn.ledger.append(turn.work.subject, started)
        run_shell(self._site, _job(turn, started.job), command, place, "release", self._variables)
        ended = settle(turn)
        if turn.run.jobs.stop.is_set():
            raise InterruptedRunError
        if ended.outcome == "unstarted":
            raise GddcError(f"the release step `{name}` was stopped. The next run starts it again.")
        return ended.outcome == "passed"

    def _place(self) -> Checkout:
        return self._site.checkout(".release")


def read_log(turn: Turn) -> ReleaseLog:
    return release_log(turn.ledger, turn.work.subject)


def settle(turn: Turn) -> ev.StepEnded:
    """Records how the running step ended, and parks the nodes that it leaves in doubt."""
    turn.run.jobs.wait_for_earlier(subject_of_releases(turn.work))
    log = read_log(turn)
    started = log.running
    assert started
    job, name = _job(turn, started.job), started.name
    exited, output = exit_of(job), log_tail(job)
    if exited.ran_its_course:
        ended = ev.StepEnded(name, "passed" if exited.ok else "failed", output)
    elif exited.how == "lost" or (exited.how == "interrupted" and name in ("promote", "rollback")):
        ended = ev.StepEnded(name, "unknown", output)
    else:
        ended = ev.StepEnded(name, "unstarted", output)
    rows: list[tuple[str, ev.Event]] = [(turn.work.subject, ended)]
    release = None if name in PRE_STEPS and "promote" in log.passed else log.release
    gate: Gate = "release" if release else "pre"
    if ended.outcome == "unknown" or (ended.outcome == "failed" and name != "observe"):
        reason = f"the release step `{name}` failed"
        if ended.outcome == "unknown":
            reason = (
                f"it is not known whether the release step `{name}` ran to its end. A launch "
                "runs it again"
            )
        keys = release.nodes if release else [started.node]
        rows += [(key, ev.Parked(gate, reason, output)) for key in keys]
        if release and ended.outcome == "failed" and name != "rollback":
            rows.append((turn.work.subject, ev.ReleaseEnded()))
    turn.ledger.append_all(rows)
    turn.run.say(f"{started.node}:{gate}", f"{name} {ended.outcome}")
    return ended


def _job(turn: Turn, name: str) -> Path:
    return turn.layout.folder(subject_of_releases(turn.work)) / name
