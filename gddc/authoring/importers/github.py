"""Imports the open issues that have no node yet. One with sub-issues becomes a milestone."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from gddc.authoring.importers.issue_text import node_keys
from gddc.authoring.importers.source import Imported, Task
from gddc.host.github.address import Address
from gddc.host.github.api import Api
from gddc.host.github.backlog import Backlog, Issue
from gddc.model.node import slug
from gddc.model.plan import Plan
from gddc.model.text import some

_JOB_OF_GDDC = re.compile(r"^job: gddc-[0-9a-f]+\s*$", re.MULTILINE)

type Links = dict[str, list[str]]
"""For an issue, the open ones that it waits for."""


def read(address: Address, labels: Sequence[str], plan: Plan) -> Imported:
    found, api = Imported(), Api(address)
    nodes = {node.closes.lower(): node for node in plan.nodes.values() if node.closes}
    with api.connection():
        backlog = Backlog(api)
        listed = backlog.open_issues(labels)
        issues = {issue.name: issue for issue in listed if not _is_a_job(issue)}
        new = [issue for name, issue in issues.items() if name.lower() not in nodes]
        blockers = _blockers(backlog, _with_ancestors(new, issues))
        parts = _parts(backlog, new, listed)
        if nodes:
            _add_what_they_block(backlog, new, blockers)
    found.seen["open issues"] = len(listed)
    if earlier := len(issues) - len(new):
        found.seen["with a node already"] = earlier
    found.left["issues that gddc opened for its agents"] = sum(map(_is_a_job, listed))

    tasks = {issue.name: _task(issue, issue.name in parts) for issue in new}
    linked = (each for links in (blockers, parts) for k, v in links.items() for each in (k, *v))
    for name in linked:
        if node := nodes.get(name.lower()):
            values = node_keys(issues[name]) if name in issues else {"title": node.title}
            tasks[name] = Task(name, node.file, values | {"status": node.status}, node=node.key)
    for name, task in tasks.items():
        for links, kept in ((blockers, task.after), (parts, task.parts)):
            for other in links.get(name, ()):
                if other in tasks:
                    kept.append(other)
                elif not task.node:
                    found.left[
                        f"the edge from {name} to {other}, which is open and has no node"
                    ] = 1
    found.tasks, found.advice = list(tasks.values()), _advice(new, parts)
    return found


def _is_a_job(issue: Issue) -> bool:
    """Whether it is a node's brief, posted for an agent that works from issues."""
    return issue.title.startswith("[GDDP] ") or bool(_JOB_OF_GDDC.search(issue.body))


def _with_ancestors(new: list[Issue], issues: dict[str, Issue]) -> list[Issue]:
    """A new issue also waits for what blocks its parent, even if that has a node already."""
    found, pending = dict[str, Issue](), list(new)
    while pending:
        if (issue := pending.pop()).name not in found:
            found[issue.name] = issue
            pending += [issues[issue.parent]] if issue.parent in issues else []
    return list(found.values())


def _blockers(backlog: Backlog, issues: list[Issue]) -> Links:
    return {issue.name: _open(backlog.blockers_of(issue)) for issue in issues}


def _parts(backlog: Backlog, new: list[Issue], listed: list[Issue]) -> Links:
    """It has each parent. GitHub is asked only about sub-issues that the list did not show."""
    parts = defaultdict(list)
    for issue in listed:
        if issue.parent:
            parts[issue.parent].append(issue.name)
    for issue in new:
        if issue.open_sub_issues != len(parts.get(issue.name, ())):
            if all_of_them := backlog.sub_issues_of(issue):
                parts[issue.name] = _open(all_of_them)
        elif issue.sub_issues:
            parts.setdefault(issue.name, [])
    return parts


def _add_what_they_block(backlog: Backlog, new: list[Issue], blockers: Links) -> None:
    """A new issue may block one that was imported before, whose blockers were not asked for."""
    known = Counter(name for names in blockers.values() for name in names)
    for issue in (issue for issue in new if issue.blocks != known[issue.name]):
        for name in _open(backlog.blocked_by(issue)):
            blockers.setdefault(name, []).append(issue.name)


def _open(issues: list[Issue]) -> list[str]:
    return [issue.name for issue in issues if issue.is_open]


def _task(issue: Issue, is_parent: bool) -> Task:
    repo = issue.name.partition("/")[2].partition("#")[0]
    values = node_keys(issue) | {"type": "milestone" if is_parent else None}
    return Task(issue.name, issue.name, values, wanted_id=f"{slug(repo)[:40]}-{issue.number}")


def _advice(new: list[Issue], parts: Links) -> list[str]:
    advice = []
    if parents := [f"#{issue.number}" for issue in new if issue.name in parts]:
        advice.append(
            "An issue with sub-issues is a milestone, which lands no commit. Close it on GitHub "
            f"once you have accepted it: {some(parents)}."
        )
    if new:
        advice.append(
            "Other people wrote these issues, and agents will act on their words. Read each node "
            "before you commit it."
        )
    return advice
