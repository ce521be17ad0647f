"""The gates pre and release. A release is of main's tip, with every node that waits for one."""

import re

from gddc.host.locks import LockKind
from gddc.model.errors import GddcError, NotYetError
from gddc.model.text import some
from gddc.runtime.merge.reverts import open_on_main
from gddc.runtime.release.release_steps import Steps, read_log, settle
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts, Progress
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
    """It starts inside the merge queue, so that main and the ledger agree, and then leaves it."""
    with turn.wait_for(LockKind.RELEASE, turn.work.lock_name):
        log = read_log(turn)
        if log.running:
            turn.leave_queue()
            settle(turn)
        elif isinstance(turn.progress().step, Release):
            started = log.release or _start(turn)
            turn.leave_queue()
            if parked := [
                key for key in started.nodes if history_of(turn.project, key).attempt.parked
            ]:
                raise GddcError(
                    f"the release of {some(parked)} is parked halfway. Launch "
                    f"{'them' if parked[1:] else 'it'} first."
                )
            _carry_out(turn, started)


def _start(turn: Turn) -> ev.ReleaseStarted:
    on_main = [
        each
        for each in open_on_main(turn)
        if not (each.history.release.released or each.facts.departure)
    ]
    if unanswered := [
        each.node.key
        for each in on_main
        if not each.history.main.final or each.history.release.rolled_back
    ]:
        raise NotYetError(f"{turn.work.main} holds work that is not accepted: {some(unanswered)}")
    batch = [
        e
        for e in on_main
        if "release" in e.facts.gates and e.facts.rules.release == turn.rules.release
    ]
    started = ev.ReleaseStarted(
        turn.work.main_tip(), tuple(each.node.key for each in batch), _next_version(turn, batch)
    )
    # Those that an earlier, failed release parked get their chance with this one.
    again = [
        (each.node.key, ev.Relaunched("gddc")) for each in batch if each.history.attempt.parked
    ]
    turn.ledger.append_all([(turn.work.subject, started), *again])
    return started


def _next_version(turn: Turn, batch: list[Progress]) -> str:
    if turn.rules.versions.mode != "semver":
        return ""
    tags = filter(None, map(_VERSION.fullmatch, turn.repo.refs("refs/tags/")))
    major, minor, patch = max((tuple(map(int, tag.groups())) for tag in tags), default=(0, 0, 0))
    has_feature = any(each.node.kind == "Feature" for each in batch)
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
        if (
            started.version
            and turn.repo.commit_of(f"refs/tags/{started.version}") != started.commit
        ):
            turn.repo.set_ref(f"refs/tags/{started.version}", started.commit, old="")
        _end(turn, started, ev.Released(started.version))
        turn.say("release", f"Released {started.version or started.commit[:10]}")
    elif (failed := read_log(turn).failed_observation) and (
        "rollback" in log.passed or steps.run("rollback")
    ):
        last_line = "".join(f": {line}" for line in failed.output.splitlines()[-1:])
        _end(
            turn,
            started,
            ev.RolledBack(f"`observe` failed, and production was rolled back{last_line}"),
        )


def _end(turn: Turn, started: ev.ReleaseStarted, outcome: ev.Event) -> None:
    turn.ledger.append_all(
        [*((key, outcome) for key in started.nodes), (turn.work.subject, ev.ReleaseEnded())]
    )
