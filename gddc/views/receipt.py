"""The receipt: what was asked, what the builder claims, and the evidence."""

import shlex
import textwrap
from pathlib import Path

import msgspec

from gddc.host import trees
from gddc.host.files import read_if_there
from gddc.host.plan_store import contract_of
from gddc.host.shipped import render
from gddc.model.node import Check, Contract
from gddc.model.plan import Gate, is_builder
from gddc.model.result import Judgement, Result
from gddc.model.text import decode, plural, printable, unmentioning
from gddc.state.activity import condition
from gddc.state.checks import check_key, checks_of
from gddc.state.decisions import decision_records
from gddc.state.events import CallEnded, Head
from gddc.state.gates.agent_review import current_review
from gddc.state.project import Project
from gddc.state.release_log import ReleaseLog
from gddc.state.situation import Situation, Standing
from gddc.state.steps import Stop

_LONGEST_BODY = 60_000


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


class Work(msgspec.Struct, frozen=True):
    base: str
    commit: str
    stat: str
    show: str
    """The command that prints the diff."""


class Receipt(msgspec.Struct, frozen=True):
    node: str
    receipt: str | None
    state: str
    reason: str
    command: str
    awaits_answer: bool
    color: str
    contract: Contract
    criteria: list[CriterionLine]
    claim: str
    built_by: str
    work: list[Work]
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


def receipt_of(project: Project, standing: Standing) -> Receipt:
    s, history, node = standing.situation, standing.history, standing.node
    stop, review = condition(project.layout, standing), current_review(s)
    folder, contract = project.layout.folder(node.key), contract_of(project.layout, node)
    builders = [call.executor for call in history.calls if is_builder(call.role)]
    by = [*builders, *([history.submission.by] if history.submission else [])]
    is_issued = s.receipt in history.receipts[-1:] or (standing.is_closed and history.receipts)
    return Receipt(
        node=node.key,
        receipt=history.receipts[-1] if is_issued else None,
        state=stop.state,
        reason=stop.reason,
        command=stop.command,
        awaits_answer=stop.awaits_answer,
        color=s.recipe.risk.color,
        contract=contract,
        criteria=_criteria(s, contract, review.result if review else Result()),
        claim=history.claim.summary,
        built_by=", ".join(dict.fromkeys(by)),
        work=[_work(project, s, head) for head in _heads(project, s)],
        checks=_checks(s),
        review=review.result if review else None,
        artifacts={
            n: project.layout.shown(folder / "jobs" / job / "out" / n)
            for n, job in history.artifacts.items()
        },
        missing_artifacts=[
            name
            for name in node.receipt_artifacts
            if name not in history.artifacts and not node.variants
        ],
        decisions=decisions_of(project, s),
        variants=[variant_line(project, variant) for variant in s.variants],
        notes=[f"{note.topic} ({note.by}): {note.text}" for note in history.notes]
        + [f"asked for: {text}" for text in history.requests],
        demo=history.pre.demo if history.pre else "",
        warnings=_warnings(project, s),
        cost=cost_of([call for each in (standing, *s.variants) for call in each.history.calls]),
    )


def as_text(receipt: Receipt, *, with_commands: bool = True) -> str:
    return render("receipt.txt", r=receipt, c=receipt.contract, with_commands=with_commands)


def patch_of(project: Project, s: Situation, longest: int) -> str:
    """The node's own diff. Of a Spike, only what could land: the ADRs, a variant at a time."""
    parts = []
    for each in (s, *(variant.situation for variant in s.variants)):
        for head in _heads(project, each):
            repo, under = (
                project.work_repo(s.node.graph).repo,
                ["docs/adr"] * (s.node.kind == "Spike"),
            )
            parts += [f"Variant {each.node.variant}\n".encode()] if each.node.variant else []
            parts.append(trees.patch(repo, head.base, head.commit, "-p", under=under))
    data = b"".join(parts)
    cut = f"\n[{len(data) - longest:,} more bytes are not shown]" if len(data) > longest else ""
    return printable(data[:longest].decode(errors="replace")) + cut


def pull_request_body(project: Project, standing: Standing) -> str:
    receipt, s = receipt_of(project, standing), standing.situation
    paths = {
        name: Path(receipt.artifacts[name])
        for name in s.node.receipt_artifacts
        if name in receipt.artifacts
    }
    texts = {
        name: decode(read_if_there(path, 10_000) or b"", "replace") for name, path in paths.items()
    }
    body = render(
        "pull_request.md", r=receipt, c=receipt.contract, receipt=s.receipt, artifacts=texts
    )
    body = unmentioning(body)
    return (
        body
        if len(body) <= _LONGEST_BODY
        else f"{body[:_LONGEST_BODY]}\n\n(Cut. `gddc review {receipt.node}` has it all.)"
    )


def cost_of(calls: list[CallEnded]) -> str:
    known = [call.result.cost_usd for call in calls if call.result.cost_usd is not None]
    if not calls or len(known) == len(calls):
        return f"{sum(known):.2f} USD" if calls else ""
    unknown = f"{plural(len(calls) - len(known), 'call')} of unknown cost"
    return f"{sum(known):.2f} USD and {unknown}" if known else unknown


def _heads(project: Project, s: Situation) -> list[Head]:
    if project.find_work_repo(s.node.graph) is None:
        return []
    if s.history.outside:
        return [s.history.outside.head]
    heads = [landing.head for landing in s.history.on_main if not s.variants]
    head = s.history.head
    return (
        [*heads, head] if head and head.commit != head.base and not s.history.landed_work else heads
    )


def _work(project: Project, s: Situation, head: Head) -> Work:
    repo = project.work_repo(s.node.graph).repo
    stat = trees.patch(repo, head.base, head.commit, "--stat=88", "--stat-count=40")
    place = project.layout.shown(repo.top)
    where = "" if place == "." else f"-C {shlex.quote(place)} "
    show = f"git {where}diff {head.base[:10]} {head.commit[:10]}"
    return Work(head.base, head.commit, textwrap.dedent(stat.decode(errors="replace")), show)


def _criteria(s: Situation, contract: Contract, review: Result) -> list[CriterionLine]:
    checks = {
        line.name: line for line in _checks(s) if Check(line.name, line.command) in s.node.checks
    }
    claims, verdicts = (
        {each.number: each for each in said.criteria} for said in (s.history.claim, review)
    )
    return [
        CriterionLine(
            criterion.text, claims.get(n), checks.get(criterion.check_name(n)), verdicts.get(n)
        )
        for n, criterion in enumerate(contract.criteria, 1)
    ]


def _checks(s: Situation) -> list[CheckLine]:
    lines = []
    for gate, check in checks_of(s) if s.history.head else ():
        result = s.history.checks.get(check_key(gate, check, s.head.landing))
        lines.append(CheckLine(gate, check.name, check.command, result.ok if result else None))
    return lines


def decisions_of(project: Project, s: Situation) -> list[str]:
    heads = _heads(project, s) if s.node.kind == "Spike" else []
    records = (
        r for head in heads for r in decision_records(project.work_repo(s.node.graph).repo, head)
    )
    return [f"{record.path}: {record.decision}" for record in records]


def variant_line(project: Project, variant: Standing) -> str:
    node, history, step = variant.node, variant.history, variant.step
    parts = [f"Variant {node.variant}", node.variants[node.variant - 1]]
    if variant.is_closed:
        parts.append("ready")
    else:
        parts.append(f"{step.state}: {step.reason}" if isinstance(step, Stop) else "not built yet")
    for head in _heads(project, variant.situation):
        repo = project.work_repo(node.graph).repo
        if records := decision_records(repo, head):
            parts += [
                f"ADR: {', '.join(r.path for r in records)}",
                f"decision: {records[0].decision}",
            ]
        parts.append(plural(len(trees.changes(repo, head.base, head.commit)), "file"))
    minutes = sum(call.seconds for call in history.calls) / 60
    return " · ".join(filter(None, [*parts, f"{minutes:.1f} min", cost_of(history.calls)]))


def replaced_in_pre(project: Project, s: Situation) -> str | None:
    """The node that has been deployed to pre since this one was."""
    work = project.find_work_repo(s.node.graph)
    if s.history.pre is None or work is None:
        return None
    latest = ReleaseLog(project.ledger, work.subject).in_pre
    return latest.node if latest and latest.node != s.node.key else None


def _warnings(project: Project, s: Situation) -> list[str]:
    history, found = s.history, []
    if s.node.type == "capability" and history.receipts and not (history.head or s.variants):
        found.append(
            "gddc saw no commit for this node and ran no check. Accepting it lands nothing."
        )
    if outside := history.outside:
        found.append(
            f"{outside.by} merged {outside.url}, past gddc's gates. A block does not revert it."
        )
    if not history.final and (other := replaced_in_pre(project, s)):
        found.append(
            f"{other} has since replaced it in pre. `gddc launch {s.node.key}` puts it back."
        )
    if history.head and s.tip not in (None, history.head.commit) and not history.final:
        found.append(f"{s.node.branch} has moved since. Run `doit` for a new receipt.")
    found += [
        call.result.problem
        for call in history.calls[-3:]
        if call.result.problem and call.role != "reviewer"
    ]
    return found
