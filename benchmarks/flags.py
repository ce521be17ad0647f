"""How often each flag would fire on a project's last commits, each taken as one node's work.

python -m benchmarks.flags CLONE COMMAND [--commits N] [--list]
"""

import argparse
from collections import Counter
from pathlib import Path
from typing import get_args

from gddc.host import trees
from gddc.host.repo import Repo
from gddc.model.evidence import FlagKind
from gddc.runtime.evidence.flags import flags_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("command", help="The project's checks, as they would be under [g2]")
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--list", action="store_true", help="Print each flagged commit")
    given = parser.parse_args()
    repo = Repo(given.clone.resolve(), must_be_top=True)
    commits = repo.commits("--no-merges", "--min-parents=1", f"-{given.commits}", "HEAD")
    counts: Counter[str] = Counter()
    for commit in commits:
        work = trees.changes(repo, commit.parents[0], commit.oid)
        flags = flags_of(repo, commit.parents[0], commit.oid, [given.command], ())
        counts.update({flag.kind for flag in flags})
        counts["any"] += bool(flags)
        # A node that is only about such files would name them, and then is not flagged.
        is_about_them = {f.path for f in flags if f.kind == "judge"} == {c.path for c in work}
        counts["beside other work"] += bool(flags) and not is_about_them
        if flags and given.list:
            print(
                commit.oid[:8], commit.message.partition("\n")[0][:50], [f.line for f in flags[:2]]
            )
    print(f"{given.clone.name}: {len(commits)} commits")
    for name in (*get_args(FlagKind), "any", "beside other work"):
        print(f"  {name:<18}{counts[name]:>4}  {counts[name] / len(commits):.1%}")


if __name__ == "__main__":
    main()
