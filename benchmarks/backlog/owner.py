"""The owner, who knows gddc only by its commands, and accepts whatever waits."""

import json
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.measure import BIN


@dataclass(frozen=True)
class Node:
    id: str
    state: str


@dataclass(frozen=True)
class Owner:
    root: Path
    env: dict[str, str]

    def compile(self) -> None:
        self._gddc("compile")

    def doit(self, log: Path) -> float:
        """Moves every node as far as it can go, and returns the seconds that this took."""
        began = time.perf_counter()
        with log.open("ab") as file:
            done = subprocess.run(
                [BIN / "doit"], cwd=self.root, env=self.env, stdout=file, stderr=file
            )
        if done.returncode not in (0, 1, 2):
            raise SystemExit(f"doit exited with {done.returncode}:\n{log.read_text()[-2000:]}")
        return time.perf_counter() - began

    def sit(self) -> int:
        """Accepts each receipt that waits and has work, and returns how many did."""
        accepted = 0
        for node in self.nodes():
            if node.state == "waiting":
                shown = self._json("review", node.id)
                if shown["awaits_answer"] and shown["receipt"] and shown["work"]:
                    answer = ("accept", "--receipt", shown["receipt"], "--by", "Owner")
                    self._gddc("review", node.id, *answer)
                    accepted += 1
        return accepted

    def nodes(self) -> list[Node]:
        rows = self._json("status")["nodes"]
        return [Node(row["id"], row["state"]) for row in rows]

    def is_held_up(self) -> bool:
        """Whether some node waits for something other than an answer."""
        rows = self._json("status")["nodes"]
        return any(row["waiting_on"] not in (None, "human-review") for row in rows)

    def calls(self) -> Counter[str]:
        """By their cause."""
        rows = self._json("report", "--by", "cause")["rows"]
        return Counter({row["cause"]: row["calls"] for row in rows})

    def flakes(self) -> int:
        return sum(self._json("report")["flakes"].values())

    def _json(self, *words: str) -> Any:
        # A parked node makes a command exit with 1, though it has answered.
        return json.loads(self._gddc(*words, "--json", codes=(0, 1)))

    def _gddc(self, *words: str, codes: tuple[int, ...] = (0,)) -> str:
        argv = [str(BIN / "gddc"), *words]
        done = subprocess.run(argv, cwd=self.root, env=self.env, capture_output=True, text=True)
        if done.returncode not in codes or (done.returncode and not done.stdout):
            raise SystemExit(f"gddc {' '.join(words)} failed:\n{done.stdout}{done.stderr}")
        return done.stdout
