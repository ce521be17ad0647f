"""Replays a repo's last commits as a backlog: one night, one sitting, one morning.

`history` and `dependencies` turn commits into steps, and `project` makes each step a node.
`builder` does a node's work on any base, `owner` types gddc's commands, and `replay` joins them.
"""

from pathlib import Path

from benchmarks.backlog import seeded
from benchmarks.backlog.replay import replay


def run(scratch: Path) -> None:
    replay(seeded.source(scratch / "backlog/seeded"), scratch / "backlog")
