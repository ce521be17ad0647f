"""Hands in work that was made elsewhere. It then passes the same gates as an agent's."""

from collections.abc import Sequence
from pathlib import Path

from gddc.host.files import copy_if_plain, remove
from gddc.model.errors import GddcError, UsageError
from gddc.model.plan import PlannedNode
from gddc.model.text import some
from gddc.runtime.branch import keeping
from gddc.runtime.branch.node_branch import persons_round
from gddc.runtime.jobs.workspace import set_aside
from gddc.runtime.run import Run
from gddc.runtime.turn import Turn, take_turn
from gddc.state import answers
from gddc.state.decide.facts import Situation
from gddc.state.ledger import events as ev
from gddc.state.query.progress import open_standing
from gddc.state.query.project import Project


def submit(
    project: Project, node: PlannedNode, by: str, ref: str, note: str, artifacts: Sequence[Path]
) -> None:
    if node.type != "capability" or node.variants:
        what = "a Spike with variants" if node.variants else f"a {node.type}"
        raise GddcError(f"{node.key} is {what}, which takes no submission")
    if len({path.name for path in artifacts}) < len(artifacts):
        raise UsageError("two artifacts have the same name. Rename one.")
    with take_turn(Run(project), node) as turn:
        if turn is None:
            raise GddcError(
                f"{node.key} is being built. Wait, or stop it with `gddc park {node.key} REASON`."
            )
        standing = open_standing(project, node)
        s, turn.node = standing.situation, standing.node
        _refuse_out_of_turn(s)
        work = _work(turn, s, ref)
        if not (work or s.history.head or s.recipe.staff.by_person):
            raise UsageError(
                f"{node.key} lands code. Name the commit with --ref, or commit on {s.node.branch}."
            )
        if not (work or note or artifacts or s.history.head):
            raise UsageError("there is nothing to hand in. Give --note, --artifact or --ref.")
        job = turn.job(f"submission-{s.history.length:04}")
        remove(job)
        for path in artifacts:
            copy_if_plain(path.resolve(), job / "out" / path.name)
        submitted = ev.Submitted(
            node.contract, by, note, job.name, tuple(path.name for path in artifacts)
        )
        keeping.secure(project, node, (*work, submitted))
        answers.record(project, standing, [(node.key, event) for event in (*work, submitted)])


def _refuse_out_of_turn(s: Situation) -> None:
    key, history = s.node.key, s.history
    if s.node.status == "deferred":
        raise GddcError(f"{key} is deferred. Change its status in {s.node.file} first.")
    if s.open_dependencies:
        raise GddcError(
            f"{key} waits for {some(s.open_dependencies)}. Hand it in once that is closed."
        )
    if s.departure:
        raise GddcError(f"{s.departure.reason}. First run: gddc review {key} retry")
    if history.final or history.call or history.moving_main or history.unpublished:
        raise GddcError(f"{key} is in the middle of a step. Run `doit` first.")


def _work(turn: Turn, s: Situation, ref: str) -> list[ev.Event]:
    commit = turn.repo.commit_of(ref) if ref else s.tip
    if ref and commit is None:
        raise UsageError(f"{turn.repo.top} has no commit `{ref}`")
    if commit is None or (s.history.head and commit == s.history.head.commit == s.tip):
        return []
    found = persons_round(turn, s, commit, s.tip)
    if found.head.base == commit and not s.history.head:
        if ref:
            raise GddcError(f"`{ref}` has nothing that is not on {turn.work.main}")
        return []
    if s.tip and found.head.base != s.tip and not turn.repo.is_ancestor(s.tip, commit):
        set_aside(turn, s.tip)
    return [found]
