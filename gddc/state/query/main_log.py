"""What main's own commits say: which nodes have landed, and which commits have been reverted."""

import re
from functools import cached_property

import msgspec

from gddc.host.repo import Commit, Repo

LANDS, REVERTS = "Gddc-Node", "Gddc-Reverts"

_REVERT = re.compile(
    r"^This reverts commit ([0-9a-f]{7,64})\b(?:.*reversing\s+changes made to ([0-9a-f]{7,64}))?",
    re.MULTILINE,
)


class MainLog(msgspec.Struct, frozen=True, dict=True):
    tip: str
    by_people: str
    """Its newest commit that is no landing or revert of gddc's."""
    landings: dict[str, list[str]]
    """The commits that have each node's trailer, oldest first."""
    reverts: dict[str, list[str]]
    """What each reverting commit says that it reverts, oldest first."""

    @cached_property
    def undone(self) -> dict[str, str]:
        """For each reverted commit, its revert. One that was itself reverted does not count."""
        found: dict[str, str] = {}
        for commit, targets in reversed(self.reverts.items()):
            if commit not in found:
                found |= dict.fromkeys(targets, commit)
        return found

    def has(self, key: str) -> bool:
        return key in self.landings and not self.revert_of(key)

    def revert_of(self, key: str) -> str | None:
        """The commit that reverts the node's newest landing."""
        return self.undone.get(self.landings[key][-1]) if key in self.landings else None


def read_log(repo: Repo, tip: str, earlier: MainLog | None = None) -> MainLog:
    """Reads main's commits: only those since `earlier`, unless main has been rewritten."""
    if not (earlier and repo.is_ancestor(earlier.tip, tip)):
        earlier = None
    landings = dict(earlier.landings) if earlier else {}
    reverts = dict(earlier.reverts) if earlier else {}
    wanted = f"--grep=^({LANDS}:|{REVERTS}:|This reverts commit )"
    parent_of_ours = {}
    for commit in repo.commits(wanted, f"{earlier.tip}..{tip}" if earlier else tip):
        if commit.parents and (commit.trailers(LANDS) or commit.trailers(REVERTS)):
            parent_of_ours[commit.oid] = commit.parents[0]
        for key in commit.trailers(LANDS):
            landings[key] = [*landings.get(key, ()), commit.oid]
        targets = [each for key in commit.trailers(REVERTS) for each in landings.get(key, ())]
        if targets := targets + _named_by(repo, commit):
            reverts[commit.oid] = targets
    by_people = tip
    while by_people in parent_of_ours:
        by_people = parent_of_ours[by_people]
    by_people = earlier.by_people if earlier and by_people == earlier.tip else by_people
    return MainLog(tip, by_people, landings, reverts)


def _named_by(repo: Repo, commit: Commit) -> list[str]:
    """The revert of a merge takes back all that the merge brought."""
    targets = []
    for name, mainline in _REVERT.findall(commit.message):
        target = name if len(name) == len(commit.oid) else repo.commit_of(name)
        targets += [target] if target else []
        if target and mainline:
            targets += (repo.git.answer("rev-list", f"{mainline}..{target}", "--") or "").split()
    return targets
