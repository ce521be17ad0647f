"""The rows of the ledger. A class's name, its fields and their defaults are the stored format.

A row's subject is a node, a variant, a graph, a repo, a service, or the root.
"""

import shlex
from typing import Annotated, Any, Literal, Self

from msgspec import Meta, field

from gddc.model.base import Frozen
from gddc.model.evidence import Flag, Proof
from gddc.model.node import Check
from gddc.model.plan import Gate, PlannedNode, Role, is_builder
from gddc.model.result import Ask, Result
from gddc.model.sources import Entry

ROOT = ""
Via = Literal["command", "program", "issue"]
Answer = Literal["accept", "retry", "block"]
CallCause = Literal[
    "", "first build", "red check", "conflict", "Reviewer's finding", "owner's note"
]
"""Why a call was needed. A Reviewer's has that of the round which it judges."""


class Breach(Frozen):
    """A change that a Builder's role forbids. It stands until the path is as it was."""

    path: str
    was: Entry | None
    why: str
    role: Role
    is_test: bool = False

    @property
    def objection(self) -> str:
        path = shlex.quote(self.path)
        remedy = f"git cat-file blob {self.was.oid} > {path}" if self.was else f"rm {path}"
        return f"{self.path} {self.why}. Take it back: {remedy}"


class Head(Frozen):
    """A node's work: the diff from `base` to `commit`."""

    commit: str
    base: str
    tree: str
    landing: str
    """The tree that is checked and lands: `tree`, with the node's changelog line if it has one."""
    changelog: tuple[str, str] | None = None
    breaches: tuple[Breach, ...] = ()
    own_tests: tuple[str, ...] = ()
    """Test files that build mode added, which it may therefore change."""
    faults: tuple[str, ...] = ()
    """What the last round left in its worktree that could not be committed."""
    asks: tuple[Ask, ...] = ()
    """One for each file that the work changes past a fence, and for which a Builder has asked."""
    is_empty: bool = False

    @property
    def originals(self) -> list[str]:
        """The blobs that a Builder needs to take its breaches back."""
        return [breach.was.oid for breach in self.breaches if breach.was]


class Hindrance(Frozen):
    """Something that a job wanted and the sandbox withheld, as the setting that would grant it."""

    key: Literal["hosts", "read", "write", "network"]
    value: str


class Opened(Frozen):
    """The node was first seen with this contract."""

    contract: str
    wording: str = field(name="ask")
    work_name: str = ""
    """What stands for its id in the names of its branch and checkouts, if another node has that."""
    branched_at: str = ""
    """The commit of main at which `new-change` made its branch."""

    @classmethod
    def of(cls, node: PlannedNode, branched_at: str = "") -> Self:
        return cls(node.contract, node.wording, node.work_name, branched_at)


class Relaunched(Frozen):
    by: str

    @property
    def is_by_a_person(self) -> bool:
        return self.by != "gddc"


class CallStarted(Frozen):
    job: str
    role: Role
    gate: Gate
    executor: str
    model: str
    contract: str
    round: int
    start: Head
    at: float
    conflicts: tuple[str, ...] = ()
    via: Via = "command"
    token: str = ""
    """Routes the pull request of an agent that works from an issue."""
    on_a_worker: bool = False
    cause: CallCause = ""
    mends: str = ""
    """The name of the evidence that it was given."""
    may_change_tests: bool = False

    @property
    def builds(self) -> bool:
        return is_builder(self.role)


class CallEnded(Frozen):
    job: str
    role: Role
    gate: Gate
    executor: str
    model: str
    contract: str
    round: int
    how: Literal["exited", "timeout", "unavailable", "interrupted", "lost", "unstarted"]
    code: int
    seconds: float
    result: Result
    artifacts: tuple[str, ...] = ()
    tail: str = ""
    hindrances: tuple[Hindrance, ...] = ()
    shared_network: bool = False
    """Its rules ask for a private network, and its machine's owner had waived that."""
    cause: CallCause = ""
    mends: str = ""
    changed_nothing: bool = False
    """A Builder exited with 0, and left all as it was."""

    @classmethod
    def of(cls, call: CallStarted, **ending: Any) -> Self:
        """It repeats what began the call, so that one row says all that a report needs."""
        begun = {
            name: getattr(call, name)
            for name in call.__struct_fields__
            if name in cls.__struct_fields__
        }
        return cls(**begun | ending)

    @property
    def approved(self) -> bool:
        return self.how == "exited" and self.code == 0 and self.result.verdict == "ok"


class Round(Frozen):
    """New work. Until `Published` follows, the branch is still at `was`."""

    head: Head
    was: str | None
    author: Role | Literal["person"]
    completes: str = ""
    """The contract for which a Builder finished this round. Empty if it was cut short."""
    took_main: bool = False


class Moved(Frozen):
    """The same work, on a newer base."""

    head: Head
    was: str | None
    took_main: bool = False


class Stacked(Frozen):
    """A base was made of main and work that has not landed."""

    base: str
    on: tuple[tuple[str, str], ...]
    """Its open dependencies, each named with its commit."""
    others: tuple[str, ...] = ()
    """The other nodes of the train that the base holds."""


class Published(Frozen):
    pass


class Conflicted(Frozen):
    gate: Gate
    marked: Head
    """The work on top of main, with conflict markers. It is on no branch."""
    files: tuple[str, ...]


class Inspected(Frozen):
    """The scenarios that the branch had."""

    key: str
    digest: str
    files: tuple[str, ...]
    unplanned: tuple[str, ...]


class Checked(Frozen):
    gate: Gate
    name: str
    key: str
    ok: bool
    command: str = ""
    output: str = ""
    job: str = ""
    timed_out: bool = False
    secret: bool = False
    """It ran with the hidden examples, so no agent may see its output."""
    hindrances: tuple[Hindrance, ...] = ()
    shared_network: bool = False
    flaked: bool = False
    """It has passed, and was red on this tree just before."""
    is_doubted: bool = False
    """It is red, and is known to flake, so it is run yet again."""


class TriedOnBase(Frozen):
    """A check that is red with the work has been run on the work's base."""

    key: str
    """That of the red result."""
    name: str
    verdict: Literal["green", "never-green", "red", "recovered", "outdated"]
    """`recovered`: it was red there and is no longer. `outdated`: it is red, and main has moved."""


class Examined(Frozen):
    """What the work of a round proves, and what a person should look at."""

    key: str
    flags: tuple[Flag, ...] = ()
    proof: Proof | None = None


class TriedTests(Frozen):
    """`[g2]` has been run on a tree that has the tests of the work, and nothing else of it."""

    key: str
    proof: Proof


class Submitted(Frozen):
    contract: str
    by: str
    note: str
    job: str
    artifacts: tuple[str, ...]


class Joined(Frozen):
    """It has joined its repo's train. The row's id is its place."""


class Followed(Frozen):
    """It has gone to the back of the train, after a node that it needs."""


class Cleared(Frozen):
    """Its candidate is green, so it may have this receipt."""

    receipt: str


class Held(Frozen):
    """It stays in the train and cannot go on, for the sake of other nodes."""

    reason: str
    needs: tuple[str, ...] = ()
    red_on: str = ""
    """If it was red without them: the newest commit that a person had then made on main."""


class LeftTrain(Frozen):
    """Its candidate conflicts or is red, so its work must be mended on top of the train."""

    gate: Gate
    """That of the red check, or `merge` for a conflict."""
    met: tuple[str, ...] = ()
    """The nodes ahead of it that may be the cause."""
    files: tuple[str, ...] = ()
    owed: Check | None = None
    """Another node's check that it has turned red."""


class BothAdded(Frozen):
    """Its work and another change add lines at one place of these files, and both are kept."""

    files: tuple[str, ...]


class ReceiptIssued(Frozen):
    receipt: str


class Comment(Frozen):
    """A person's words about some lines of the work."""

    path: str
    first: Annotated[int, Meta(ge=1)]
    last: Annotated[int, Meta(ge=1)]
    text: str
    quote: str = ""
    """The lines as they were shown."""
    is_on_removed: bool = False
    """The numbers are those of the file before the work."""

    @property
    def place(self) -> str:
        lines = f"{self.first}-{self.last}" if self.last > self.first else self.first
        return f"{self.path}:{lines}{' (removed lines)' * self.is_on_removed}"

    @property
    def words(self) -> str:
        quoted = (f"> {line}".rstrip() for line in self.quote.splitlines())
        return "\n".join((f"On {self.place}:", *quoted, self.text))


class Answered(Frozen):
    gate: Gate
    key: str
    """What the person saw: a receipt's id, or the digest of scenarios, a plan or zones."""
    answer: Answer
    by: str
    note: str = ""
    variant: int = 0
    reviews: tuple[int, ...] = ()
    """The reviews on GitHub that it stands for."""
    comments: tuple[Comment, ...] = ()

    @property
    def request(self) -> str:
        """All that the person has written, as a Builder gets it."""
        return "\n\n".join(filter(None, (self.note, *(each.words for each in self.comments))))

    @property
    def is_retry(self) -> bool:
        return (self.gate, self.answer) == ("human-review", "retry")


class Noted(Frozen):
    topic: Literal["decided", "needs"]
    text: str
    by: str


class Parked(Frozen):
    gate: Gate
    reason: str
    detail: str = ""
    only_by_person: bool = False
    """An edit of the contract does not lift it, since an agent may have made that edit."""
    command: str = ""
    """That of the red check. The park is lifted once the rules no longer have it."""


class Waited(Frozen):
    """A step could not be taken for a reason outside the node. The next run tries again."""

    gate: Gate
    reason: str
    failed: bool = False
    """Something went wrong. Otherwise it only waits its turn, as for tomorrow's budget."""
    hindrances: tuple[Hindrance, ...] = ()
    """Those that it seems to have failed for."""
    on_main: bool = False
    """What has failed fails without its work too."""


class Proposing(Frozen):
    """One commit is about to be pushed for a pull request."""

    commit: str
    head: Head
    base: str
    receipt: str
    reverts: bool = False


class Proposed(Frozen):
    number: int
    url: str
    commit: str
    """The pull request's head, as last seen."""
    at: float = 0
    """When gddc pushed it, by GitHub's clock."""


class CheckedOnGitHub(Frozen):
    """The checks that the work has turned red there. None, if they are red no longer."""

    commit: str
    names: tuple[str, ...]
    output: str = ""
    secret: bool = False
    """They could see the hidden examples, so no agent may see their output."""


class Enqueuing(Frozen):
    """The pull request is about to enter GitHub's merge queue. Only GitHub knows whether it did."""

    commit: str
    last_removal: str = ""
    """The id of its last removal from that queue, which tells a later one from it."""


class Dequeued(Frozen):
    pass


class ProposalEnded(Frozen):
    pass


class Asked(Frozen):
    """A call is out with an agent that works from GitHub, as an issue or a comment."""

    job: str
    token: str
    issue: int
    url: str
    at: float
    """When the first call with this token began."""


class Delivered(Frozen):
    """An issue agent's pull request, as last taken. Its number is 0 once it has been closed."""

    number: int
    commit: str
    summary: str = ""
    job: str = ""
    artifacts: tuple[str, ...] = ()


class MergedOutside(Frozen):
    """A person merged an issue agent's pull request, past the gates."""

    by: str
    url: str
    head: Head


class TicketClosed(Frozen):
    pass


class Landing(Frozen):
    commit: str
    head: Head
    round: int
    final: bool
    """No review comes after this merge."""
    variant: int = 0
    merged_in: tuple[str, ...] = ()
    """If main had the work already: the commits that brought it. `commit` is then main's tip."""
    instead: Head | None = None
    """What GitHub put on main, if that is not the tree of `head`."""
    doubt: str = ""
    """How that came about."""


class Landed(Frozen):
    commit: str


class Reverting(Frozen):
    commit: str


class Reverted(Frozen):
    commit: str
    """Empty if a person had already taken the work off main."""


class LeftMain(Frozen):
    """A person took its landing off main, and the node is open again."""

    revert: str = ""
    """The commit that did it, where the ledger does not know the landing itself."""


class Abandoned(Frozen):
    """The `Landing` or `Reverting` before this did not reach main."""


class Pushed(Frozen):
    pass


class InPre(Frozen):
    steps: str
    round: int
    demo: str


class LeftPre(Frozen):
    pass


class Released(Frozen):
    version: str = ""


class RolledBack(Frozen):
    reason: str


class Closed(Frozen):
    pass


class Stamped(Frozen):
    """Only older ledgers have it, and it means nothing: stamps are derived."""

    gate: Gate
    inputs: dict[str, str]
    stamp: str


class Probed(Frozen):
    """A graph's command could start on main."""

    key: str
    name: str
    ok: bool
    hindrances: tuple[Hindrance, ...] = ()


class PassedOnBase(Frozen):
    """A check has passed on a tree that is no node's work. Its subject is a graph."""

    key: str


class Outage(Frozen):
    """An executor, or GitHub, has refused to serve."""

    reason: str
    seconds: float
    until: float


class Recovered(Frozen):
    pass


class Notified(Frozen):
    """The owner has been told of this need. Its subject is the root."""

    node: str
    need: str
    questions: tuple[str, ...] = ()
    """The digests of those that went with it."""


class Swept(Frozen):
    """A train's stale candidates have been checked, for all that had happened by then."""

    news: str


class MainMoving(Frozen):
    """Main is about to move. Its subject is a repo, as is that of the rows below."""

    branch: str
    old: str
    new: str
    at: float


class MainMoved(Frozen):
    pass


class StepStarted(Frozen):
    job: str
    name: str
    node: str
    key: str
    """The digest of the release steps and the tree."""


class StepEnded(Frozen):
    name: str
    outcome: Literal["passed", "simulated", "failed", "unknown", "unstarted"]
    output: str = ""


class ReleaseStarted(Frozen):
    commit: str
    nodes: tuple[str, ...]
    version: str


class ReleaseEnded(Frozen):
    pass


Event = (
    Opened | Relaunched | CallStarted | CallEnded | Round | Moved | Published | Conflicted
    | Inspected | Checked | Submitted | ReceiptIssued | Answered | Noted | Parked | Waited
    | Landing | Landed | Reverting | Reverted | Abandoned | Pushed | InPre | LeftPre | Released
    | RolledBack | Closed | Stamped | Probed | MainMoving | MainMoved | StepStarted | StepEnded
    | ReleaseStarted | ReleaseEnded | Outage | Recovered | Notified | Proposing | Proposed
    | ProposalEnded | Asked | Delivered | MergedOutside | TicketClosed | Stacked | LeftMain
    | CheckedOnGitHub | Enqueuing | Dequeued | Joined | Followed | Cleared | Held | LeftTrain
    | BothAdded | Swept | TriedOnBase | Examined | TriedTests | PassedOnBase
)  # fmt: skip
