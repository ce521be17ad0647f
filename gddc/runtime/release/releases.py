"""The gates pre and release. A release is of main's tip, with every node that waits for one."""

import re

from gddc.host.locks import LockKind
from gddc.model.errors import GddcError, NotYetError
from gddc.model.text import some
from gddc.runtime.merge.reverts import open_on_main
from gddc.runtime.release.release_steps import Steps, read_log, settle
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts
from gddc.state.decide.gates.pre import pre_steps
from gddc.state.decide.steps import Release
from gddc.state.ledger import events as ev
from gddc.state.query.progress import history_of

_VERSION = re.compile(r"refs/tags/v(\d+)\.(\d+)\.(\d+)")


def deploy_pre(turn: Turn, facts: Facts) -> None:
    with turn.wait_for(LockKind.RELEASE, turn.work.lock_name):
        if read_log(turn).running:
            settle(turn)
        elif Steps(turn, facts.head.commit, facts.head.landing).pre():
            demo = read_log(turn).passed["demo"].output
            turn.record(ev.InPre(pre_steps(facts), facts.history.work.rounds, demo))


def release(turn: Turn) -> None:
    """Releases main's tip. It starts inside the merge queue, where main and the ledger agree."""
    with turn.wait_for(LockKind.RELEASE, turn.work.lock_name):
        log = read_log(turn)
        if log.running:
            turn.leave_queue()
            settle(turn)
        elif isinstance(turn.progress().step, Release):
            started = log.release or _start(turn)
            turn.leave_queue()
            attempts = {key: history_of(turn.project, key).attempt for key in started.nodes}
            if parked := [key for key, attempt in attempts.items() if attempt.parked]:
                raise GddcError(
                    f"the release of {some(parked)} is parked halfway. Launch "
                    f"{'them' if parked[1:] else 'it'} first."
                )
            _carry_out(turn, started)


def _start(turn: Turn) -> ev.ReleaseStarted:
    on_main = {
        each.node.key: each.facts
        for each in open_on_main(turn)
        if not (each.history.release.released or each.facts.departure)
    }
    past = {key: facts.history for key, facts in on_main.items()}
    if unanswered := [k for k, h in past.items() if not h.main.final or h.release.rolled_back]:
        raise NotYetError(f"{turn.work.main} holds work that is not accepted: {some(unanswered)}")
    steps = turn.rules.release
    batch = {k: f for k, f in on_main.items() if "release" in f.gates and f.rules.release == steps}
    version = _next_version(turn, any(facts.node.kind == "Feature" for facts in batch.values()))
    started = ev.ReleaseStarted(turn.work.main_tip(), tuple(batch), version)
    # Those that an earlier, failed release parked get their chance with this one.
    again = [(key, ev.Relaunched("gddc")) for key in batch if past[key].attempt.parked]
    turn.ledger.append_all([(turn.work.subject, started), *again])
    return started


def _next_version(turn: Turn, has_feature: bool) -> str:
    if turn.rules.versions.mode != "semver":
        return ""
    tags = filter(None, map(_VERSION.fullmatch, turn.repo.refs("refs/tags/")))
    major, minor, patch = max((tuple(map(int, tag.groups())) for tag in tags), default=(0, 0, 0))
    return f"v{major}.{minor + 1}.0" if has_feature else f"v{major}.{minor}.{patch + 1}"


def _carry_out(turn: Turn, started: ev.ReleaseStarted) -> None:
    steps = Steps(turn, started.commit, turn.repo.tree_of(started.commit), started.version)
    if "promote" not in read_log(turn).passed:
        if not steps.pre():
            return
        turn.require_fresh_plan()
        if not steps.run("promote"):
            return
    log = read_log(turn)
    if not log.failed_observation and ("observe" in log.passed or steps.run("observe")):
        tag = f"refs/tags/{started.version}"
        if started.version and turn.repo.commit_of(tag) != started.commit:
            turn.repo.set_ref(tag, started.commit, old="")
        _end(turn, started, ev.Released(started.version))
        turn.say("release", f"Released {started.version or started.commit[:10]}")
    elif (failed := read_log(turn).failed_observation) and (
        "rollback" in log.passed or steps.run("rollback")
    ):
        last_line = "".join(f": {line}" for line in failed.output.splitlines()[-1:])
        reason = f"`observe` failed, and production was rolled back{last_line}"
        _end(turn, started, ev.RolledBack(reason))


def _end(turn: Turn, started: ev.ReleaseStarted, outcome: ev.Event) -> None:
    rows = [(key, outcome) for key in started.nodes]
    turn.ledger.append_all([*rows, (turn.work.subject, ev.ReleaseEnded())])
