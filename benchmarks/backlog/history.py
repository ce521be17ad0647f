"""Reads a clone's last commits as steps, each of which changes something and ends green."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.backlog.git import SUBMODULE, Repo
from benchmarks.backlog.trials import Tests, Trials
from benchmarks.backlog.weave import Weave
from benchmarks.backlog.weaving import weaves_of

COMMITS = 30


@dataclass(frozen=True)
class Source:
    clone: Path
    tests: Tests
    commits: int = COMMITS
    last: str = "HEAD"


@dataclass(frozen=True)
class Step:
    title: str
    tree: str


@dataclass(frozen=True)
class History:
    steps: tuple[Step, ...]
    """Step 0 is the start, and each other one becomes a node."""
    weaves: dict[str, Weave]
    empty: int
    red: int
    """Red commits are part of the next green one. Those at the very end are left out."""

    @property
    def numbers(self) -> range:
        return range(1, len(self.steps))

    def weaves_of(self, step: int) -> dict[str, Weave]:
        return {path: weave for path, weave in self.weaves.items() if step in weave.steps}


def read_history(source: Source, trials: Trials) -> History:
    steps: list[Step] = []
    empty = red = 0
    for step in _fetch(source, trials.repo):
        if steps and step.tree == steps[-1].tree:
            empty += 1
        elif trials.is_green(step.tree):
            steps.append(step)
        else:
            red += 1
    if len(steps) < 2:
        problem = f"nothing to replay: {red} commits are red, and {empty} are empty"
        raise SystemExit(f"{problem}\n{trials.last_failure}".strip())
    return History(tuple(steps), weaves_of(trials.repo, [step.tree for step in steps]), empty, red)


def _fetch(source: Source, repo: Repo) -> list[Step]:
    """The commits and the one before them, oldest first, copied into `repo`."""
    count = source.commits + 1
    last = Repo(source.clone).text("rev-parse", "--verify", f"{source.last}^{{commit}}")
    repo.raw("fetch", "--quiet", "--no-tags", f"--depth={count}", str(source.clone), last)
    commits = repo.text("rev-list", "--first-parent", "--reverse", f"-{count}", last).split()
    return [Step(_title(repo, commit), _without_submodules(repo, commit)) for commit in commits]


def _title(repo: Repo, commit: str) -> str:
    subject = repo.text("log", "-1", "--no-show-signature", "--format=%s", commit)
    return f"{commit[:7]} {''.join(filter(str.isprintable, subject))}".strip()


def _without_submodules(repo: Repo, commit: str) -> str:
    """No Builder can move a submodule, so the replay has none."""
    repo.raw("read-tree", commit)
    for path, entry in repo.files(commit).items():
        if entry.mode == SUBMODULE:
            repo.raw("update-index", "--force-remove", "--", path)
    return repo.text("write-tree")
