"""Graphs of odd shapes, each beside itself at a tenth of the size."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.generate import RULES, git
from benchmarks.measure import heading, measure, row

SIZES = (500, 5_000)
COMMANDS = ("gddc compile", "gddc status", "doit", "doit list")
Files = Iterator[tuple[str, str]]


def _node(graph: str, name: str, **keys: object) -> tuple[str, str]:
    usual = {"title": "T", "paths": [f"src/{graph}/{name}/**"], "depends_on": ["held/gate"]}
    return f"graphs/{graph}/nodes/{graph}-{name}.yaml", json.dumps(usual | keys)


def _fan(size: int) -> Files:
    yield from (_node("g", str(n)) for n in range(size))
    yield _node("g", "last", depends_on=[f"g-{n}" for n in range(size)])


def _graphs(size: int) -> Files:
    yield from (_node(f"g{n // 5}", str(n)) for n in range(size))


def _zones(size: int) -> Files:
    colors = ("green", "yellow", "red")
    zones = (
        f'[[zone]]\ncolor = "{colors[n % 3]}"\npaths = ["src/g/{n}/**"]\n' for n in range(size // 5)
    )
    yield "graphs/g/rules.toml", "".join(zones)
    yield from (_node("g", str(n), plan="P") for n in range(size))


def _patterns(size: int) -> Files:
    for n in range(size // 10):
        yield _node("g", str(n), paths=[f"src/{part}/n{n}_*.py" for part in range(50)])


SHAPES: dict[str, Callable[[int], Files]] = {
    "One node waits for all": _fan,
    "A graph for every 5 nodes": _graphs,
    "A zone for every 5 nodes": _zones,
    "A tenth as many nodes, with 50 patterns each": _patterns,
}


def _times(root: Path, files: Files) -> list[float]:
    gate = ("graphs/held/nodes/gate.yaml", "title: Go\ntype: milestone\n")
    for path, text in (("rules.toml", RULES), gate, *files):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    git(root, "init", "--quiet", "--initial-branch=main")
    git(root, "commit", "--quiet", "--allow-empty", "--message=Start")
    return [measure(each.split(), root, (0, 1, 2), runs=1).seconds for each in COMMANDS]


def run(scratch: Path) -> None:
    heading("Shape", *(f"`{each}`" for each in COMMANDS))
    for number, (name, shape) in enumerate(SHAPES.items()):
        small, large = (_times(scratch / f"shape-{number}-{n}", shape(n)) for n in SIZES)
        row(name, *(f"{b:.2f} s ({b / a:.1f}x)" for a, b in zip(small, large, strict=True)))
