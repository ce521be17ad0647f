"""Seeded graphs of any size, with nodes of about 1.8 KB. `python -m benchmarks.generate DIR N`."""

import random
import subprocess
import sys
from pathlib import Path

WORDS = [
    "parse", "store", "render", "cache", "retry", "index", "export", "token", "session", "queue",
    "audit", "schema", "filter", "report", "upload", "config", "stream", "worker", "layout",
    "search", "with", "from", "when", "must", "each", "the", "and", "a", "of", "to",
]  # fmt: skip

RULES = """\
[g2]
unit = "true"

[g3]
full = "true"

[[zone]]
color = "green"
paths = ["docs/**"]

[builder]
executor = "maker"

[reviewer]
executor = "critic"

[executors.maker]
command = ["true"]

[executors.critic]
command = ["true"]
"""

GATE = "title: Approve the second half\ntype: milestone\n"


def name(number: int) -> str:
    return f"node-{number:05}"


def node_text(rng: random.Random, number: int, depends_on: list[str]) -> str:
    def sentence(words: int) -> str:
        return " ".join(rng.choices(WORDS, k=words)).capitalize()

    folder = "docs" if rng.random() < 0.1 else "src"
    lines = [
        'schema_version: "1.0"',
        f"node_id: {name(number)}",
        f"title: {sentence(7)}",
        f"why: |\n  {sentence(16)}\n  {sentence(16)}\n  {sentence(16)}",
        f"depends_on: [{', '.join(depends_on)}]",
        f'paths: ["{folder}/part{number}/**", {folder}/tests/test_part{number}.py]',
        "acceptance_criteria:",
        *(f"  - id: criterion-{n}\n    criterion: {sentence(20)}" for n in range(5)),
        "constraints:",
        *(f"  - {sentence(18)}" for _ in range(4)),
        "required_artifacts: [decision.md, result-summary.md]",
        f"priority: {rng.choice(['low', 'medium', 'high'])}",
    ]
    return "\n".join(lines) + "\n"


def generate(root: Path, size: int, seed: int = 1) -> None:
    """Each node waits for up to three of the fifty before it. A milestone holds the second half."""
    rng, half = random.Random(seed), size // 2
    nodes = root / "graphs/bench/nodes"
    nodes.mkdir(parents=True)
    (root / "rules.toml").write_text(RULES)
    (nodes / f"{name(half)}.yaml").write_text(GATE)
    for number in range(size):
        earlier = range(max(number - 50, half if number > half else 0), number)
        picked = rng.sample(earlier, min(rng.randint(1, 3), len(earlier)))
        if number != half:
            text = node_text(rng, number, [name(each) for each in picked])
            (nodes / f"{name(number)}.yaml").write_text(text)


def git(root: Path, *words: str, stdin: str = "") -> None:
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    subprocess.run(["git", *identity, *words], cwd=root, input=stdin, text=True, check=True)


def land_first_half(root: Path, size: int) -> None:
    """Gives main a commit for each node of the first half, and the ledger forty rows."""
    from gddc.host.layout import Layout
    from gddc.state.ledger import events
    from gddc.state.ledger.storage import Ledger

    keys = [f"bench/{name(number)}" for number in range(size // 2)]
    messages = [f"Land\n\nGddc-Node: {key}\n" for key in keys]
    stream = "".join(
        f"commit refs/heads/main\ncommitter B <b@example.com> 0 +0000\ndata {len(text)}\n{text}\n"
        for text in messages
    )
    git(root, "init", "--quiet", "--initial-branch=main")
    git(root, "fast-import", "--quiet", stdin=stream)
    commits = subprocess.check_output(["git", "rev-list", "--reverse", "main"], cwd=root, text=True)
    checks = [events.Checked("g2", "unit", f"{n:032}", True, "true") for n in range(38)]
    ledger = Ledger(Layout(root))
    ledger.append_all(
        [
            (key, event)
            for key, commit in zip(keys, commits.split(), strict=True)
            for event in (*checks, events.Landed(commit), events.Closed())
        ]
    )
    ledger.close()


if __name__ == "__main__":
    generate(Path(sys.argv[1]), int(sys.argv[2]))
