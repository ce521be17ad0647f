"""Ordinary troubles of a night, none of which a Builder can mend, at seeded moments.

The check flakes one time in ten. For a while main is red, and for a while installs fail. One node's
`paths` lack a file that it needs, and another has a question.
"""

import random
import shlex
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.backlog.dependencies import Needs
from benchmarks.backlog.git import Repo
from benchmarks.backlog.history import History

_RED_FILE = "main-is-red"
_SECONDS = 3
_MOST_RUNS = 10_000


@dataclass(frozen=True)
class Mishaps:
    folder: Path
    """Checks may write here."""
    seed: int
    out_of_scope: int
    with_a_question: int

    @classmethod
    def plan(cls, folder: Path, history: History, needs: Needs, seed: int) -> Mishaps:
        rng, needed = random.Random(seed), {n for step in needs for n in needs[step] - {step}}
        asker = rng.choice([step for step in history.numbers if step not in needed])
        wide = [n for n in history.numbers if n != asker and len(history.weaves_of(n)) > 1]
        (folder / "flakes").mkdir(parents=True)
        for run in rng.sample(range(2, _MOST_RUNS), _MOST_RUNS // 10):  # the first is g0's
            (folder / "flakes" / str(run)).touch()
        return cls(folder, seed, rng.choice(wide or history.numbers), asker)

    def in_setup(self, setup: str) -> str:
        return " && ".join(filter(None, (f"test ! -e {self._quoted('outage')}", setup)))

    def in_check(self, command: str, log: Path) -> str:
        run = f"$(($(wc -l < {shlex.quote(str(log))})))"
        return f"test ! -e {self._quoted('flakes')}/{run} && test ! -e {_RED_FILE} && {command}"

    def _quoted(self, name: str) -> str:
        return shlex.quote(str(self.folder / name))

    @contextmanager
    def happening(self, repo: Repo, log: Path, nodes: int) -> Iterator[threading.Thread]:
        """The two spells begin once so many checks have run. The thread ends with the second."""
        rng, is_over = random.Random(self.seed), threading.Event()

        def after(checks: float) -> None:
            while len(log.read_text().splitlines()) < checks and not is_over.wait(0.05):
                pass

        def play() -> None:
            after(nodes * rng.uniform(0.3, 0.6))
            (self.folder / "outage").touch()
            time.sleep(_SECONDS)
            (self.folder / "outage").unlink()
            after(nodes * rng.uniform(1, 1.4))
            (repo.folder / _RED_FILE).touch()
            repo.commit_all("Break main")
            time.sleep(_SECONDS)
            (repo.folder / _RED_FILE).unlink()
            repo.commit_all("Mend main")

        (thread := threading.Thread(target=play)).start()
        try:
            yield thread
        finally:
            is_over.set()
            thread.join()
