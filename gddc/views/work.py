"""A node's work as a person reads it: its diff, and a Spike's decisions and variants."""

import shlex
from collections.abc import Callable
from itertools import dropwhile

import msgspec

from gddc.executors.program import login_files
from gddc.host import diffs, trees
from gddc.host.secrets import Secrets, copied_files
from gddc.model.plan import PlannedNode
from gddc.model.text import plural, printable
from gddc.state.decide.facts import Facts, Progress
from gddc.state.ledger.events import Head
from gddc.state.query.decisions import decision_records
from gddc.state.query.project import Project
from gddc.views.cost import cost_of

Sides = list[tuple[str, str]]
"""The old and the new side of each diff that is shown."""
SidesOf = Callable[[Project, Facts], Sides]


class Diff(msgspec.Struct, frozen=True):
    base: str
    commit: str
    stat: str
    show: str
    """The command that prints the diff."""
    unseen: list[str]
    """The files that no diff shows, since they are binary or large."""


def heads_of(project: Project, facts: Facts) -> list[Head]:
    if project.find_work_repo(facts.node.graph) is None:
        return []
    if outside := facts.history.issue.merged_outside:
        return [outside.head]
    main, head = facts.history.main, facts.history.work.head
    landings = [each for each in main.landings if each.instead or not facts.variants]
    heads = [each.instead or each.head for each in landings]
    if head and head.commit != head.base and not main.landed_work:
        heads.append(head)
    return heads


def sides_of(project: Project, facts: Facts) -> Sides:
    return [(head.base, head.commit) for head in heads_of(project, facts)]


def secrets_for(project: Project, node: PlannedNode) -> Secrets:
    """What is masked in a diff. Work that has one is red, but can still be looked at."""
    work, rules = project.find_work_repo(node.graph), project.plan.rules(node)
    copies = copied_files(work.repo.top, rules.worktree.copy) if work else []
    return Secrets(rules.passed_variables, [*login_files(), *copies])


def diff_of(project: Project, facts: Facts, head: Head) -> Diff:
    repo = project.work_repo(facts.node.graph).repo
    summary = diffs.summary(repo, head.base, head.commit)
    place = project.layout.shown(repo.top)
    where = "" if place == "." else f"-C {shlex.quote(place)} "
    show = f"git {where}diff {head.base[:10]} {head.commit[:10]}"
    return Diff(head.base, head.commit, printable(summary.stat), show, summary.unseen)


def patch_of(
    project: Project, facts: Facts, longest: int | None, sides_of: SidesOf = sides_of
) -> str:
    """The node's own diff. Of a Spike, only what could land: the ADRs, a variant at a time."""
    under = ["docs/adr"] if facts.node.kind == "Spike" else []
    parts = []
    for each in (facts, *(variant.facts for variant in facts.variants)):
        for old, new in sides_of(project, each):
            repo = project.work_repo(facts.node.graph).repo
            parts += [f"Variant {each.node.variant}\n".encode()] if each.node.variant else []
            parts.append(diffs.patch(repo, old, new, under))
    data = secrets_for(project, facts.node).masked(b"".join(parts))
    left = len(data) - (longest or len(data))
    cut = f"\n[{left:,} more bytes are not shown]" if left > 0 else ""
    return printable(data[:longest].decode(errors="replace")) + cut


def patch_of_file(project: Project, facts: Facts, path: str, most_lines: int = 60) -> str:
    repo, head = project.work_repo(facts.node.graph).repo, facts.head
    patch = secrets_for(project, facts.node).masked(
        diffs.patch(repo, head.base, head.commit, [path])
    )
    lines = printable(patch.decode(errors="replace")).splitlines()
    lines = [
        line[:200] for line in dropwhile(lambda line: not line.startswith(("@@", "Binary")), lines)
    ]
    more = [f"... and {plural(len(lines) - most_lines, 'more line')}"] * (len(lines) > most_lines)
    return "\n".join([*lines[:most_lines], *more])


def decisions_of(project: Project, facts: Facts) -> list[str]:
    heads = heads_of(project, facts) if facts.node.kind == "Spike" else []
    return [
        f"{record.path}: {record.decision}"
        for head in heads
        for record in decision_records(project.work_repo(facts.node.graph).repo, head)
    ]


def variant_line(project: Project, variant: Progress) -> str:
    node, calls, stop = variant.node, variant.history.calls.ended, variant.stop
    parts = [f"Variant {node.variant}", node.variants[node.variant - 1]]
    if variant.is_closed:
        parts.append("ready")
    else:
        parts.append(f"{stop.state}: {stop.reason}" if stop else "not built yet")
    for head in heads_of(project, variant.facts):
        repo = project.work_repo(node.graph).repo
        if records := decision_records(repo, head):
            paths = ", ".join(record.path for record in records)
            parts += [f"ADR: {paths}", f"decision: {records[0].decision}"]
        parts.append(plural(len(trees.changes(repo, head.base, head.commit)), "file"))
    minutes = sum(call.seconds for call in calls) / 60
    return " · ".join(filter(None, [*parts, f"{minutes:.1f} min", cost_of(calls)]))
