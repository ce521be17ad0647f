"""Where a node's jobs run on one machine, the owner's or a worker: its repo and its folders."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from gddc.host.checkout import Checkout
from gddc.host.jobs import Jobs
from gddc.host.layout import Layout
from gddc.host.locks import Lock, LockKind
from gddc.host.repo import Repo
from gddc.host.sandbox.policy import Fence
from gddc.host.worktrees import FOR_CHECKS, FOR_READING, claim, owner_name
from gddc.model.base import Frozen
from gddc.model.plan import PlannedNode
from gddc.model.rules import Rules
from gddc.runtime.jobs.job import Terms
from gddc.state.query.work_repo import WorkRepo


class Site(Frozen, gc=True):
    terms: Terms
    layout: Layout
    repo: Repo
    worktrees: Path
    jobs: Jobs
    subject: str
    """Whose jobs they are. Each subject runs one at a time."""
    held: Sequence[Lock] = ()
    """Locks that a job keeps, should this process be killed."""

    def within(self, fence: Fence) -> Site:
        return replace(self, terms=replace(self.terms, fence=fence))

    def folder(self, job: str) -> Path:
        return self.layout.folder(self.subject) / "jobs" / job

    def checkout(self, name: str, *, with_hidden: bool = False) -> Checkout:
        with self.layout.locks.wait_for(LockKind.WORKTREES, stop=self.jobs.stop):
            claim(self.worktrees)
        hidden = "" if with_hidden else self.terms.hidden
        owner = owner_name(self.worktrees, self.layout.root)
        return Checkout(self.repo, self.worktrees, name, hidden, owner)

    def for_an_agent(self, *, builds: bool) -> Checkout:
        slug = self.terms.node.slug
        return self.checkout(slug if builds else f"{FOR_READING}/{slug}")

    def for_checks(self, *, with_hidden: bool = False) -> Checkout:
        return self.checkout(f"{FOR_CHECKS}/{self.terms.node.slug}", with_hidden=with_hidden)


def local_site(
    layout: Layout,
    work: WorkRepo,
    rules: Rules,
    node: PlannedNode,
    jobs: Jobs,
    held: Sequence[Lock],
) -> Site:
    """Where the node's jobs run on its owner's machine."""
    folder, names = rules.acceptance.hidden, (work.main_names, rules.passed_variables)
    hidden = folder * ((work.repo.top / folder).exists() or work.repo.any_branch_has(folder))
    terms = Terms(node, Fence.of(rules.sandbox), rules.worktree, rules.limits, hidden, *names)
    return Site(terms, layout, work.repo, work.folder, jobs, node.subject, held)
