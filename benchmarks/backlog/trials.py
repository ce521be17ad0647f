"""Runs a project's tests on trees, without gddc, and remembers the results."""

import hashlib
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from benchmarks.backlog.git import Repo
from benchmarks.measure import BIN


@dataclass(frozen=True)
class Tests:
    command: str
    setup: str = ""
    venv: Path | None = None

    @property
    def env(self) -> dict[str, str]:
        folders = [self.venv / "bin", BIN] if self.venv else [BIN]
        return os.environ | {"PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]])}


class Trials:
    def __init__(self, repo: Repo, tests: Tests, cache: Path | None) -> None:
        self.repo, self.runs, self.last_failure = repo, 0, ""
        self._tests, self._cache = tests, cache
        self._results: dict[str, bool] = {}
        if cache and cache.exists():
            self._results = json.loads(cache.read_text())

    def check_out(self, tree: str) -> None:
        self.repo.raw("read-tree", "--reset", "-u", tree)
        self.repo.raw("clean", "-ffdxq")

    def is_green(self, tree: str) -> bool:
        key = hashlib.sha256(f"{tree} {self._tests}".encode()).hexdigest()
        if key not in self._results:
            self.check_out(tree)
            self.runs += 1
            commands = filter(None, (self._tests.setup, self._tests.command))
            self._results[key] = all(map(self._passes, commands))
            # Until something is green, a red result may only mean that a tool is missing.
            if self._cache and any(self._results.values()):
                self._cache.parent.mkdir(parents=True, exist_ok=True)
                self._cache.write_text(json.dumps(self._results))
        return self._results[key]

    def _passes(self, command: str) -> bool:
        done = subprocess.run(
            ["sh", "-c", command],
            cwd=self.repo.folder,
            env=self._tests.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        if done.returncode:
            self.last_failure = done.stdout.decode(errors="replace")[-2000:]
        return done.returncode == 0
