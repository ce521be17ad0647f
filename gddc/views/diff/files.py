"""The files of a diff, with those first that most need a person's eyes."""

import re
from typing import NamedTuple

from gddc.host import diffs
from gddc.model.patterns import matches
from gddc.state.decide.facts import Facts
from gddc.state.query.project import Project

_HUGE_LINES = 1_000
_GENERATED = re.compile(
    r"(\.lock|-lock\.(json|yaml)|\.min\.(js|css)|\.map|\.snap|\.ambr|_pb2(_grpc)?\.pyi?|\.pb\.go"
    r"|\.generated\.\w+|go\.sum)$|(^|/)(dist|vendor|generated|node_modules|__snapshots__)/"
)
_ORDER = (
    "flagged",
    "asked for",
    "red zone",
    "test loses lines",
    "unseen",
    "",
    "test",
    "docs",
    "generated",
)


class ListedFile(NamedTuple):
    number: int
    """Its place in git's own order."""
    file: diffs.ChangedFile
    label: str
    folded_for: str
    """Why it is folded at first, if it is."""


def by_risk(project: Project, facts: Facts, old: str, new: str) -> list[ListedFile]:
    repo, graph = project.work_repo(facts.node.graph).repo, project.plan.graphs[facts.node.graph]
    marked = {ask.path: "asked for" for ask in facts.asks}
    marked |= {flag.path: "flagged" for flag in facts.history.findings.flags}
    tests = facts.rules.acceptance.test_patterns

    def label_of(file: diffs.ChangedFile) -> str:
        if mark := marked.get(file.path) or marked.get(file.old_path):
            return mark
        if graph.red and matches(graph.red, file.path):
            return "red zone"
        if file.new and not file.is_text:
            return "unseen"
        if _GENERATED.search(file.path):
            return "generated"
        if matches(tests, file.old_path):
            return "test loses lines" if file.removed else "test"
        return "docs" if file.path.endswith((".md", ".rst", ".adoc")) else ""

    listed = []
    for number, file in enumerate(diffs.summary(repo, old, new).files):
        label = label_of(file)
        folded_for = "huge" if file.added + file.removed > _HUGE_LINES else ""
        listed.append(
            ListedFile(number, file, label, label if label == "generated" else folded_for)
        )
    return sorted(listed, key=lambda each: _ORDER.index(each.label))
