"""`python -m benchmarks.backlog [CLONE --test COMMAND]` replays a clone, or a seeded history."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.backlog import seeded
from benchmarks.backlog.history import COMMITS, Source
from benchmarks.backlog.replay import SLOTS, replay
from benchmarks.backlog.trials import Tests


def _absolute(text: str) -> Path:
    return Path(text).expanduser().resolve()


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"`{text}` is not a number from 1 up")
    return int(text)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.backlog",
        description="Replay a clone's last commits as a backlog. The clone is only read.",
        epilog="To find the dependencies, --setup and --test first run outside any sandbox.",
    )
    add = parser.add_argument
    add("clone", nargs="?", type=_absolute, metavar="CLONE", help="default: a seeded history")
    add("--test", metavar="COMMAND", help="the project's tests, which become the [g2] check")
    add("--setup", metavar="COMMAND", default="", help="prepares each checkout")
    add("--venv", metavar="DIR", type=_absolute, help="its bin/ goes first on the tests' PATH")
    add("--commits", metavar="N", type=_count, default=COMMITS, help="default: %(default)s")
    add("--at", metavar="REV", default="HEAD", help="the last commit to replay")
    add("--slots", metavar="N", type=_count, default=SLOTS, help="default: %(default)s")
    add("--seed", metavar="N", type=int, default=1, help="for the sleeps and the seeded history")
    add("--mishaps", action="store_true", help="add flakes, a red main, an outage and two asks")
    add("--cache", metavar="FILE", type=_absolute, help="remembers the preparation's test results")
    add("--keep", metavar="DIR", type=_absolute, help="work in this new folder, and leave it")
    options = parser.parse_args()
    if bool(options.clone) != bool(options.test):
        parser.error("CLONE and --test go together")
    if options.clone and not options.clone.is_dir():
        parser.error(f"{options.clone} is not a folder")
    if options.venv and not (options.venv / "bin").is_dir():
        parser.error(f"{options.venv} has no bin/")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists: give --keep a new folder")
    return options


def main() -> None:
    options = _options()
    with tempfile.TemporaryDirectory(prefix="gddc-backlog-") as temporary:
        scratch = options.keep or Path(temporary).resolve()
        if options.clone:
            source = Source(options.clone, Tests(options.test), options.commits)
        else:
            source = seeded.source(scratch / "seeded", options.commits, options.seed)
        tests = replace(source.tests, setup=options.setup, venv=options.venv)
        source = replace(source, tests=tests, last=options.at)
        replay(
            source, scratch, options.slots, options.seed, options.cache, has_mishaps=options.mishaps
        )


if __name__ == "__main__":
    main()
