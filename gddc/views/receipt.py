"""The receipt: what was asked, what the builder claims, and the evidence."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from gddc.host.plan_store import contract_of
from gddc.host.shipped import render
from gddc.model.evidence import Flag, ProofLine
from gddc.model.node import Check, Contract
from gddc.model.plan import Gate, is_builder
from gddc.model.result import Judgement, Result
from gddc.model.text import some
from gddc.state.decide import idle_builders
from gddc.state.decide.checks import check_key, checks_of
from gddc.state.decide.facts import Facts, Progress
from gddc.state.decide.gates.agent_review import current_review
from gddc.state.decide.stops import Remedy, Stop
from gddc.state.ledger.events import CallEnded, Checked
from gddc.state.query.activity import condition
from gddc.state.query.project import Project
from gddc.state.query.release_log import replaced_in_pre
from gddc.views.cost import cost_of
from gddc.views.rounds import RoundLine, rounds_of
from gddc.views.since_answer import CommentLine, comments_of
from gddc.views.work import Diff, decisions_of, diff_of, heads_of, patch_of_file, variant_line


class CheckLine(msgspec.Struct, frozen=True):
    gate: Gate
    name: str
    command: str
    passed: bool | None


class CriterionLine(msgspec.Struct, frozen=True):
    text: str
    claim: Judgement | None
    check: CheckLine | None
    review: Judgement | None


class AskLine(msgspec.Struct, frozen=True):
    path: str
    why: str
    diff: str


class Receipt(msgspec.Struct, frozen=True):
    node: str
    receipt: str | None
    state: str
    reason: str
    command: str
    awaits_answer: bool
    answers: dict[str, str]
    """The command for each answer, while it awaits one."""
    color: str
    builder_says: str
    """Its words, if it changed nothing or could not go on."""
    questions: list[str]
    asks: list[AskLine]
    flags: list[Flag]
    proof: ProofLine | None
    comments: list[CommentLine]
    """Those of the last answer."""
    missing_checks: list[str]
    """What the node's risk asks for, and the rules lack."""
    rounds: list[RoundLine]
    flakes: list[str]
    """The checks that were red, and passed when they were run again."""
    contract: Contract
    criteria: list[CriterionLine]
    claim: str
    built_by: str
    work: list[Diff]
    built_on: list[str]
    """The nodes whose work was under its own, and had not landed."""
    both_added: list[str]
    """The files in which it and another change add lines at one place. Both are kept."""
    checks: list[CheckLine]
    review: Result | None
    artifacts: dict[str, str]
    missing_artifacts: list[str]
    decisions: list[str]
    variants: list[str]
    notes: list[str]
    demo: str
    warnings: list[str]
    cost: str


def receipt_of(project: Project, progress: Progress) -> Receipt:
    facts, history, node = progress.facts, progress.history, progress.node
    layout, calls, receipts = project.layout, history.calls, history.answers.receipts
    stop, review = condition(layout, progress), current_review(facts)
    contract, checks = contract_of(layout, node), _checks(facts)
    builders = [call.executor for call in calls.ended if is_builder(call.role)]
    builders += [calls.submission.by] if calls.submission else []
    is_issued = receipts and (progress.is_closed or facts.receipt == receipts[-1])
    artifacts = {
        name: layout.shown(layout.artifact(node.key, job, name))
        for name, job in calls.artifacts.items()
    }
    notes = (note for note in history.answers.notes if note.text not in history.answers.questions)
    expected = () if node.variants else node.receipt_artifacts
    return Receipt(
        node=node.key,
        receipt=receipts[-1] if is_issued else None,
        state=stop.state,
        reason=stop.reason,
        command=stop.command,
        awaits_answer=stop.awaits_answer,
        answers=_answers(facts, stop, stop.remedy) if stop.awaits_answer and stop.remedy else {},
        color=facts.recipe.risk.color,
        builder_says=_last_words(facts, stop),
        questions=list(history.answers.questions),
        asks=[
            AskLine(ask.path, ask.why, patch_of_file(project, facts, ask.path))
            for ask in facts.asks
        ],
        flags=list(history.findings.flags),
        proof=ProofLine.of(history.findings.proof, node.kind),
        comments=comments_of(project, _commented(facts)),
        missing_checks=_missing_checks(facts),
        rounds=rounds_of(history),
        flakes=list(dict.fromkeys(history.checks.flakes)),
        contract=contract,
        criteria=_criteria(facts, contract, checks, review.result if review else Result()),
        claim=calls.claim.summary,
        built_by=", ".join(dict.fromkeys(builders)),
        work=[diff_of(project, facts, head) for head in heads_of(project, facts)],
        built_on=list(history.work.built_on),
        both_added=list(history.seat.both_added),
        checks=checks,
        review=review.result if review else None,
        artifacts=artifacts,
        missing_artifacts=[name for name in expected if name not in artifacts],
        decisions=decisions_of(project, facts),
        variants=[variant_line(project, variant) for variant in facts.variants],
        notes=[f"{note.topic} ({note.by}): {note.text}" for note in notes]
        + [f"asked for: {text}" for text in _requests(facts)],
        demo=history.release.pre.demo if history.release.pre else "",
        warnings=list(_warnings(project, facts)),
        cost=cost_of([call for each in progress.units for call in each.history.calls.ended]),
    )


def _commented(facts: Facts) -> Facts:
    """Comments on a Spike are about the variant that was sent back."""
    picked = [answer.variant for answer, _ in facts.history.answers.reviews[-1:] if answer.variant]
    return next((each.facts for each in facts.variants if each.node.variant in picked), facts)


def _requests(facts: Facts) -> list[str]:
    """The comments of the last answer are shown apart."""
    answers = facts.history.answers
    last = [answer for answer, _ in answers.reviews[-1:]]
    return [text for r in answers.retries if (text := r.note if r in last else r.request)]


def _missing_checks(facts: Facts) -> list[str]:
    if not facts.history.work.head or facts.node.kind == "Spike":
        return []
    risk, names = facts.recipe.risk, [check.name for _, check in checks_of(facts)]
    wanted = {
        "mutation": risk.mutation and f"A {risk.color} node asks for mutation testing",
        "acceptance": risk.g1 and "Its scenarios ask for an acceptance check",
    }
    return [
        f"{why}, and [g3] has no check named `{name}`."
        for name, why in wanted.items()
        if why and not any(each.startswith(name) for each in names)
    ] + ["No check has judged it: the rules have none."] * (not names)


def _answers(facts: Facts, stop: Stop, remedy: Remedy) -> dict[str, str]:
    notes = {"accept": "", "retry": "what to change", "block": ""}
    if not idle_builders.may_be_accepted(facts, stop):
        del notes["accept"]
    return {word: str(replace(remedy, word=word, note=note)) for word, note in notes.items()}


def _last_words(facts: Facts, stop: Stop) -> str:
    last = next((c for c in reversed(facts.history.calls.ended) if is_builder(c.role)), None)
    has_ended_it = last and (last.changed_nothing or last.result.blocked)
    if not (last and has_ended_it and (stop.short_of or stop.state == "parked")):
        return ""
    return (
        "\n".join(filter(None, (last.result.blocked, last.result.summary))) or "It gave no summary."
    )


def as_text(receipt: Receipt, *, with_commands: bool = True) -> str:
    return render("receipt.txt", r=receipt, c=receipt.contract, with_commands=with_commands)


def _criteria(
    facts: Facts, contract: Contract, checks: list[CheckLine], review: Result
) -> list[CriterionLine]:
    own = {c.name: c for c in checks if Check(c.name, c.command) in facts.node.checks}
    claims = {each.number: each for each in facts.history.calls.claim.criteria}
    verdicts = {each.number: each for each in review.criteria}
    return [
        CriterionLine(each.text, claims.get(n), own.get(each.check_name(n)), verdicts.get(n))
        for n, each in enumerate(contract.criteria, 1)
    ]


def _checks(facts: Facts) -> list[CheckLine]:
    """Each check of the node, with its result on the tree that lands or has landed."""
    history, lines = facts.history, []
    instead = history.main.landings[-1].instead if history.main.landings else None
    for gate, check in checks_of(facts) if history.work.head else ():
        result = history.checks.results.get(check_key(gate, check, (instead or facts.head).landing))
        lines.append(CheckLine(gate, check.name, check.command, result.ok if result else None))
    return lines


def _warnings(project: Project, facts: Facts) -> Iterator[str]:
    node, history = facts.node, facts.history
    has_work = history.work.head or facts.variants
    if node.type == "capability" and history.answers.receipts and not has_work:
        yield "gddc saw no commit for this node and ran no check. Accepting it lands nothing."
    yield from (f"{landing.doubt}." for landing in history.main.landings if landing.doubt)
    if outside := history.issue.merged_outside:
        yield f"{outside.by} merged {outside.url}, past gddc's gates. A block does not revert it."
    if not history.main.final and (other := replaced_in_pre(project, facts)):
        yield f"{other} has since replaced it in pre. `gddc launch {node.key}` puts it back."
    if held := history.seat.held:
        yield f"In the train, {held.reason}."
    if not history.main.final and facts.has_branch_moved:
        yield f"{node.branch} has moved since. Run `doit` for a new receipt."
    pasts = [history, *(variant.history for variant in facts.variants)]
    jobs: list[CallEnded | Checked] = [call for past in pasts for call in past.calls.ended]
    jobs += (check for past in pasts for check in past.checks.results.values())
    if any(job.shared_network for job in jobs):
        yield "Its jobs had their machine's own network, unfiltered, by GDDC_NETWORK=shared."
    if refused := sorted({h.value for job in jobs for h in job.hindrances if h.key == "hosts"}):
        yield f"The sandbox refused its jobs {some(refused, 10)}."
    for call in history.calls.ended[-3:]:
        if call.result.problem and call.role != "reviewer":
            yield call.result.problem
