"""Replays a repo's last commits as a backlog: one night, one sitting, one morning.

`history` and `dependencies` turn commits into steps, and `project` makes each step a node.
`builder` does a node's work on any base, `owner` types gddc's commands, and `replay` joins them.
`mishaps` adds what goes wrong in an ordinary night.
"""

from pathlib import Path

from benchmarks.backlog import seeded
from benchmarks.backlog.replay import replay


def run(scratch: Path) -> None:
    source = seeded.source(scratch / "seeded")
    replay(source, scratch / "backlog")
    replay(source, scratch / "mishaps", has_mishaps=True)
