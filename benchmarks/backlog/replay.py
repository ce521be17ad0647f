"""Prepares a backlog, plays its night, its sitting and its morning, and prints what came of it."""

import time
from collections import Counter
from pathlib import Path

from benchmarks.backlog.dependencies import direct, find_needs
from benchmarks.backlog.git import Entry, Repo, new_repo
from benchmarks.backlog.history import Source, read_history
from benchmarks.backlog.owner import Owner
from benchmarks.backlog.project import Project, write_project
from benchmarks.backlog.trials import Trials
from benchmarks.backlog.weave import split
from benchmarks.measure import heading, row

SLOTS = 4
_MOST_TICKS = 20


def replay(
    source: Source,
    scratch: Path,
    slots: int = SLOTS,
    seed: int = 1,
    cache: Path | None = None,
    *,
    has_mishaps: bool = False,
) -> None:
    began = time.perf_counter()
    trials = Trials(new_repo(scratch / "trials"), source.tests, cache)
    history = read_history(source, trials)
    needs = find_needs(history, trials)
    project = write_project(
        scratch, history, needs, source.tests, slots, seed, has_mishaps=has_mishaps
    )
    _start_main(project.repo, trials.repo, history.steps[0].tree)
    print(
        f"\nPrepared in {time.perf_counter() - began:.0f} s, with {trials.runs} test runs. "
        f"Commits with no node of their own: {history.empty} empty, {history.red} red.",
        flush=True,
    )

    owner = Owner(project.root, source.tests.env)
    owner.compile()
    night = _night(owner, project, len(history.numbers), scratch / "night.log")
    night_calls, night_checks = owner.calls(), len(project.check_log.read_text().splitlines())
    accepted = owner.sit()
    morning = owner.doit(scratch / "morning.log")

    nodes, checks = owner.nodes(), project.check_log.read_text().splitlines()
    states, most = Counter(node.state for node in nodes), max(Counter(checks).values(), default=0)
    cells = {
        "Backlog": source.clone.name + ", with mishaps" * has_mishaps,
        "Nodes": len(nodes),
        "Edges": sum(len(direct(needs, step)) for step in history.numbers),
        "Accepted": accepted,
        "Landed": states["closed"],
        "Parked": states["parked"],
        "Calls at night": night_calls.total(),
        "For conflicts": night_calls["conflict"],
        "For red checks": night_calls["red check"],
        "Calls after the sitting": (owner.calls() - night_calls).total(),
        "Flakes": owner.flakes(),
        "Checks for each node": f"{len(checks) / len(nodes):.1f}, at most {most}",
        "Checks in the morning": len(checks) - night_checks,
        "Night": f"{night:.1f} s",
        "Morning": f"{morning:.1f} s",
        "Main against history": _compare(project.repo, trials.repo, history.steps[-1].tree),
    }
    heading(*cells)
    row(*map(str, cells.values()))


def _night(owner: Owner, project: Project, nodes: int, log: Path) -> float:
    """One run. With mishaps, runs follow one another until those are over, as with a heartbeat."""
    if project.mishaps is None:
        return owner.doit(log)
    with project.mishaps.happening(project.repo, project.check_log, nodes) as spells:
        seconds = owner.doit(log)
        for _ in range(_MOST_TICKS):
            if spells.is_alive():
                seconds += owner.doit(log)
    for _ in range(_MOST_TICKS):
        seconds += owner.doit(log)
        if not owner.is_held_up():
            break
    return seconds


def _start_main(repo: Repo, store: Repo, tree: str) -> None:
    start = store.text("commit-tree", "-m", "Start", tree)
    repo.raw("fetch", "--quiet", str(store.folder), start)
    repo.raw("reset", "--quiet", "--hard", start)


def _compare(repo: Repo, store: Repo, real: str) -> str:
    def lines(where: Repo, entry: Entry | None) -> tuple[str, Counter[bytes]] | None:
        return (entry.mode, Counter(split(where.read(entry)))) if entry else None

    ours, theirs = repo.files("main"), store.files(real)
    changed = [path for path in ours | theirs if ours.get(path) != theirs.get(path)]
    if any(lines(repo, ours.get(path)) != lines(store, theirs.get(path)) for path in changed):
        return "differs"
    return "same lines in another order" if changed else "same tree"
