"""`check`, `compile` and an idle `doit`, as the graph grows."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.generate import generate, land_first_half, name
from benchmarks.measure import Timing, heading, measure, row

SIZES = (20, 1_000, 10_000)
SAFE_LOAD = (
    "import pathlib, yaml\nfor p in pathlib.Path('graphs').rglob('*.yaml'): "
    "yaml.safe_load(p.read_bytes())"
)


def run(scratch: Path) -> None:
    heading("Nodes", "Command", "Time", "Memory", "Against", "Its time", "Ratio")
    for size in SIZES:
        _run_one(scratch / str(size), size)


def _run_one(root: Path, size: int) -> None:
    def report(command: str, ours: Timing, against: str, theirs: Timing) -> None:
        row(
            f"{size:,}",
            command,
            f"{ours.seconds:.2f} s",
            f"{ours.megabytes:.0f} MB",
            against,
            f"{theirs.seconds:.2f} s",
            f"{theirs.seconds / ours.seconds:.1f}x",
        )

    def forget() -> None:
        shutil.rmtree(root / ".gddc", ignore_errors=True)
        (root / "dodo.py").unlink(missing_ok=True)

    def edit() -> None:
        node = root / f"graphs/bench/nodes/{name(size - 2)}.yaml"
        node.write_text(node.read_text().replace("title: ", "title: Now "))

    generate(root, size)
    parse = measure([sys.executable, "-c", SAFE_LOAD], root, runs=3)
    check = measure(["gddc", "check"], root)
    report("cold `check`", check, "`yaml.safe_load`", parse)
    cold = measure(["gddc", "compile"], root, before=forget)
    report("cold `compile`", cold, "`yaml.safe_load`", parse)
    for command, first in (("check", check), ("compile", cold)):
        again = measure(["gddc", command], root, before=edit)
        report(f"`{command}` after one edit", again, f"cold `{command}`", first)
    # In a process of its own: a child starts with the peak memory of its parent.
    subprocess.run([sys.executable, "-m", __name__, root, str(size)], check=True)
    report("`sync`", measure(["gddc", "sync", "--dry-run"], root), "cold `check`", check)
    plain_doit = ["doit", "-f", "plain_dodo.py"]
    for argv in (["doit"], plain_doit):
        measure(argv, root, codes=(1, 2), runs=1)
    plain = measure(plain_doit, root, codes=(1, 2), runs=3)
    idle, status = measure(["doit"], root, codes=(1,)), measure(["gddc", "status"], root)
    report("idle `doit`", idle, "plain doit", plain)
    make = ["make", "--keep-going", "--no-builtin-rules"]
    report("idle `doit`", idle, "`make -kr`", measure(make, root, codes=(2,), runs=3))
    report("idle `doit`", idle, "`make -k`", measure(make[:2], root, codes=(2,), runs=3))
    if size == SIZES[0]:
        (root / "empty.py").touch()
        empty = measure(["doit", "-f", "empty.py"], root)
        report("idle `doit`", idle, "an empty `dodo.py`", empty)
        report("`status`", status, "an empty `dodo.py`", empty)


def _set_up_idle(root: Path, size: int) -> None:
    from gddc.backends.dodo import DEPENDENCIES, table_of
    from gddc.host import plan_store
    from gddc.host.layout import Layout

    land_first_half(root, size)
    table, tasks = table_of(plan_store.load(Layout(root)).plan), {}
    for key, (gates, depends_on) in table.items():
        graph, node_id = key.split("/")
        needed = [f"plain/{each}/{list(table[each][0])[-1]}" for each in depends_on]
        tasks[key] = {}
        for gate, templates in gates.items():
            own = [t.format(graph=graph, id=node_id) for t in templates if t != DEPENDENCIES]
            file_dep = [path.replace(".gddc/stamps", "plain") for path in own]
            tasks[key][gate] = (
                file_dep + needed * (DEPENDENCIES in templates),
                f"plain/{key}/{gate}",
            )
    (root / "plain-tasks.json").write_text(json.dumps(tasks))
    rules = [pair for gates in tasks.values() for pair in gates.values()]
    lines = [f"{target}: {' '.join(needed)}\n\tfalse" for needed, target in rules]
    (root / "Makefile").write_text("\n".join([f"all: {' '.join(t for _, t in rules)}", *lines, ""]))
    shutil.copy(Path(__file__).with_name("plain_dodo.py"), root)


if __name__ == "__main__":
    _set_up_idle(Path(sys.argv[1]), int(sys.argv[2]))
