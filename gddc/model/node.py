"""A node as its owner wrote it, and its contract."""

import re
from typing import Literal, get_args

from gddc.model import limits
from gddc.model.base import Frozen

Color = Literal["green", "yellow", "red"]
Kind = Literal["Feature", "Hotfix", "Refactor", "Migration", "Spike", "No-code"]
NodeType = Literal["capability", "milestone", "constraint"]
Status = Literal["pending", "provisional", "complete", "deferred"]
Priority = Literal["critical", "high", "medium", "low"]

COLORS: tuple[Color, ...] = get_args(Color)
KINDS: tuple[Kind, ...] = get_args(Kind)
PRIORITIES: tuple[Priority, ...] = get_args(Priority)

RECEIPT_ARTIFACTS = ("decision.md", "result-summary.md", "graph-update.yaml")
SUPPLIED_ARTIFACTS = ("patch.diff", "merged_pr")
ID = re.compile(rf"[a-z0-9][a-z0-9-]{{0,{limits.ID_LENGTH - 1}}}")
GITHUB_REPO = re.compile(r"[\w-][\w.-]*/[\w.-]+", re.ASCII)
ISSUE = re.compile(rf"{GITHUB_REPO.pattern}#[1-9][0-9]*", re.ASCII)
ADR_PATTERN = "docs/adr/*.md"


class Criterion(Frozen):
    id: str
    text: str

    def check_name(self, number: int) -> str:
        return self.id or f"criterion-{number}"


class Check(Frozen):
    """A shell command that must exit with 0."""

    name: str
    command: str


class Contract(Frozen):
    """What a node's Builder is told or held to. Any change to it rebuilds the node.

    A criterion's command is not part of it: like any check, an edited one is just run again.
    """

    title: str
    type: NodeType = "capability"
    kind: Kind = "Feature"
    why: str = ""
    goal: str = ""
    context: str = ""
    plan: str = ""
    criteria: tuple[Criterion, ...] = ()
    constraints: tuple[str, ...] = ()
    inherited_constraints: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
    """Each variant's option. It is empty for variants of the same brief."""
    paths: tuple[str, ...] = ()
    required_artifacts: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()


class Node(Frozen):
    graph: str
    id: str
    contract: Contract
    checks: tuple[Check, ...]
    status: Status
    priority: Priority
    min_color: Color
    resumable: bool
    human_gate: bool
    changelog: str
    closes: str
    resolution: str
    modes: tuple[str, ...]

    @property
    def key(self) -> str:
        return f"{self.graph}/{self.id}"

    @property
    def has_work(self) -> bool:
        """Whether anyone may still build it."""
        return self.contract.type == "capability" and self.status != "complete"

    @property
    def repo_artifacts(self) -> tuple[str, ...]:
        elsewhere = RECEIPT_ARTIFACTS + SUPPLIED_ARTIFACTS
        return tuple(name for name in self.contract.required_artifacts if name not in elsewhere)


def branch_of(node_id: str) -> str:
    return f"change/{node_id}"


def variant_id(node_id: str, number: int) -> str:
    return f"{node_id}-v{number}"


def split_subject(subject: str) -> tuple[str, int]:
    """Its node's key, and its variant's number or 0."""
    graph, _, name = subject.partition("/")
    node_id, _, variant = name.partition(".v")
    return f"{graph}/{node_id}", int(variant or 0)


def stem_of(subject: str) -> str:
    """The id without its graph or a variant's number. Nodes of one stem may want one branch."""
    name = subject.partition("/")[2]
    return name[:-3] if name[-3:-1] in ("-v", ".v") and name[-1].isdigit() else name


def slug(text: str) -> str:
    """An id made from any text, with room left for a number."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[: limits.ID_LENGTH - 10]
