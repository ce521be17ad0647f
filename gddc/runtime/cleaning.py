"""Removes what nodes that are closed or gone have left behind. Work that has not landed stays."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from gddc.host import worktrees
from gddc.host.checkout import Checkout
from gddc.host.files import remove
from gddc.host.jobs import Jobs
from gddc.host.locks import LockKind
from gddc.model.node import branch_of
from gddc.model.text import plural, some
from gddc.runtime.branch.rescue import keep_edits, keep_folder
from gddc.state.query.leftovers import Former, has_uncollected_call, is_on_main
from gddc.state.query.project import Project
from gddc.state.query.work_repo import WorkRepo


class Cleaner:
    def __init__(
        self, project: Project, say: Callable[[str, str], None], *, is_dry: bool = False
    ) -> None:
        """`say` gets a node's key, and where its edits were put. A dry run only counts."""
        self._project, self._say, self._is_dry = project, say, is_dry
        self._removed = {"checkout": 0, "branch": 0, "log": 0}
        self._bytes = 0
        self._unlanded: list[str] = []

    def remove_all(self, work: WorkRepo, formers: Sequence[Former]) -> None:
        present = worktrees.slugs_in(work.folder)
        for former in formers:
            if former.slug in present:
                self.remove_checkouts(work, former)
            self._remove_logs(former)
        self._remove_branches(work, formers)

    def remove_checkouts(self, work: WorkRepo, former: Former) -> None:
        owner = worktrees.owner_name(work.folder, self._project.layout.root)
        with self._unless_in_use(former) as is_free:
            for name in worktrees.checkouts_of(former.slug) if is_free else ():
                mark = Checkout(work.repo, work.folder, name, "").mark
                if (work.folder / worktrees.OURS / name).exists() and (
                    mark is None or mark.owner in ("", owner)
                ):
                    place = Checkout(work.repo, work.folder, name, mark.hidden if mark else "")
                    self._remove_checkout(work, former, place, is_a_builders=name == former.slug)

    def _remove_checkout(
        self, work: WorkRepo, former: Former, place: Checkout, *, is_a_builders: bool
    ) -> None:
        say = partial(self._say, former.key)
        if is_a_builders and not self._is_dry and (faults := keep_edits(work.repo, place, say)):
            say(keep_folder(place, faults))
            return
        self._count("checkout", [place.path])
        if not self._is_dry:
            place.delete()

    def _remove_logs(self, former: Former) -> None:
        """Leaves each job's `out`, which may have the only copy of a receipt's artifacts."""
        jobs = sorted((self._project.layout.folder(former.subject) / "jobs").glob("*/"))
        if not jobs:
            return
        with self._unless_in_use(former) as is_free:
            for job in jobs if is_free else ():
                if logs := [path for path in job.iterdir() if path.name != "out"]:
                    self._count("log", logs)
                    for path in () if self._is_dry else logs:
                        remove(path)

    def _remove_branches(self, work: WorkRepo, formers: Sequence[Former]) -> None:
        """Each tip keeps a ref out of sight, since the node's receipt still shows its commits."""
        tips, in_use = work.repo.branches("change/"), set(work.repo.checkouts().values())
        owners = {branch_of(former.slug): former.key for former in formers}
        refs: dict[str, str | None] = {}
        for branch in sorted(owners.keys() & tips.keys() - in_use):
            if is_on_main(work, owners[branch], tip := tips[branch]):
                refs |= {f"refs/heads/{branch}": None, f"refs/gddc/landed/{tip}": tip}
                self._removed["branch"] += 1
            else:
                self._unlanded.append(branch)
        if not self._is_dry:
            work.repo.update_refs(refs)

    def summary(self) -> str:
        counts = [plural(count, noun) for noun, count in self._removed.items() if count]
        verbs = ("Would remove", "free") if self._is_dry else ("Removed", "freed")
        done = f"{verbs[0]} {', '.join(counts)}, and {verbs[1]} {self._bytes / 1e6:,.1f} MB."
        lines = [done if counts else "There is nothing to remove."]
        if self._unlanded:
            lines.append(f"Kept, since main lacks their work: {some(self._unlanded)}.")
            lines.append("To drop one: git branch -D BRANCH")
        return "\n".join(lines)

    @contextmanager
    def _unless_in_use(self, former: Former) -> Iterator[bool]:
        layout = self._project.layout
        lock = layout.locks.take(LockKind.NODE, former.subject)
        if lock is None:
            yield False
            return
        with lock:
            is_busy = Jobs(layout).is_busy(former.subject)
            yield not (is_busy or has_uncollected_call(self._project, former))

    def _count(self, what: str, paths: Sequence[Path]) -> None:
        self._removed[what] += 1
        self._bytes += sum(map(_size_of, paths))


def _size_of(path: Path) -> int:
    """The bytes that its removal frees. A file with a second link, as in a cache, frees none."""
    inside = (f"{folder}/{name}" for folder, _, names in os.walk(path) for name in names)
    found = map(os.lstat, inside if path.is_dir() else filter(os.path.lexists, [str(path)]))
    return sum(each.st_blocks * 512 for each in found if each.st_nlink == 1)
