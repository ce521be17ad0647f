"""Hands in work that was made elsewhere. It then passes the same gates as an agent's."""

from collections.abc import Sequence
from pathlib import Path

from gddc.host.files import copy_if_plain, remove
from gddc.model.errors import GddcError, UsageError
from gddc.model.plan import PlannedNode
from gddc.model.text import some
from gddc.runtime.branch import keeping
from gddc.runtime.branch.node_branch import persons_round
from gddc.runtime.branch.rescue import set_aside
from gddc.runtime.run import Run
from gddc.runtime.turn import Turn, take_turn
from gddc.state import answers
from gddc.state.decide.facts import Facts
from gddc.state.ledger import events as ev
from gddc.state.query.progress import progress_of_open
from gddc.state.query.project import Project


def submit(
    project: Project, node: PlannedNode, by: str, ref: str, note: str, artifacts: Sequence[Path]
) -> None:
    if node.type != "capability" or node.variants:
        what = "a Spike with variants" if node.variants else f"a {node.type}"
        raise GddcError(f"{node.key} is {what}, which takes no submission")
    names = tuple(path.name for path in artifacts)
    if len(set(names)) < len(names):
        raise UsageError("two artifacts have the same name. Rename one.")
    with take_turn(Run(project), node) as turn:
        if turn is None:
            raise GddcError(
                f"{node.key} is being built. Wait, or stop it with `gddc park {node.key} REASON`."
            )
        progress = progress_of_open(project, node)
        facts, turn.node = progress.facts, progress.node
        _refuse_out_of_turn(facts)
        work = _work(turn, facts, ref)
        if not (work or facts.history.work.head or facts.recipe.staff.by_person):
            raise UsageError(
                f"{node.key} lands code. Name the commit with --ref, or commit on "
                f"{facts.node.branch}."
            )
        if not (work or note or artifacts or facts.history.work.head):
            raise UsageError("there is nothing to hand in. Give --note, --artifact or --ref.")
        job = turn.folder(f"submission-{facts.history.length:04}")
        remove(job)
        for path in artifacts:
            copy_if_plain(path.resolve(), job / "out" / path.name)
        submitted = ev.Submitted(node.contract, by, note, job.name, names)
        keeping.secure(project, node, (*work, submitted))
        answers.record(project, progress, [(node.key, event) for event in (*work, submitted)])


def _refuse_out_of_turn(facts: Facts) -> None:
    key, history = facts.node.key, facts.history
    if facts.node.status == "deferred":
        raise GddcError(f"{key} is deferred. Change its status in {facts.node.file} first.")
    if facts.open_dependencies:
        raise GddcError(
            f"{key} waits for {some(facts.open_dependencies)}. Hand it in once that is closed."
        )
    if facts.departure:
        raise GddcError(f"{facts.departure.reason}. First run: gddc review {key} retry")
    main = history.main
    if main.final or main.moving or history.calls.running or history.work.unpublished:
        raise GddcError(f"{key} is in the middle of a step. Run `doit` first.")


def _work(turn: Turn, facts: Facts, ref: str) -> list[ev.Event]:
    commit = turn.repo.commit_of(ref) if ref else facts.tip
    if ref and commit is None:
        raise UsageError(f"{turn.repo.top} has no commit `{ref}`")
    head = facts.history.work.head
    if commit is None or (head and commit == head.commit == facts.tip):
        return []
    found = persons_round(turn, facts, commit, facts.tip)
    if found.head.base == commit and not head:
        if ref:
            raise GddcError(f"`{ref}` has nothing that is not on {turn.work.main}")
        return []
    if facts.tip and found.head.base != facts.tip and not turn.repo.is_ancestor(facts.tip, commit):
        set_aside(turn.repo, turn.node.slug, facts.tip)
    return [found]
