"""What calls cost, and what agents are told."""

import re
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from world import CHECKOUT

from gddc.executors.program import program_named
from gddc.executors.reply import read_reply


@pytest.fixture
def spent(world):
    world.rules(
        builder={"model": "=small"}, prices={'"=small"': {"input": 2, "cached": 0.5, "output": 10}}
    )
    world.node("a")
    world.node("b")
    world.script("builder-test", "usual; result 'cost_usd: 0.25' 'tokens: 7'")
    world.script(
        "builder-build", "usual; result 'tokens: {input: 1000, cached: 2000, output: 100}'"
    )
    world.go()
    return world


def test_report_groups_prices_and_keeps_an_unknown_cost_unknown(spent):
    lines = [
        re.split(r"  +", line)[:-1]
        for line in spent.gddc("report", "--change", "a", "--by", "role,model").splitlines()
    ]
    assert lines[:-1] == [
        ["role", "model", "calls", "tokens in", "cache", "out", "cost USD"],
        ["builder-build", "=small", "1", "1,000", "2,000", "100", "0.0040"],
        ["builder-test", "=small", "1", "7", "0", "0", "0.2500"],
        ["reviewer", "-", "1", "-", "-", "-", "1 unknown"],
        ["TOTAL", "3", "1,007", "2,000", "100", "0.2540 + 1 unknown"],
    ]
    assert spent.stdout.endswith("Human stops logged: 1\n")
    rows = spent.json(
        "report", "--json", "--by", "node,graph,day", "--executor", "maker", "--since", "1h"
    )["rows"]
    assert [(row["node"], row["graph"], row["calls"]) for row in rows] == [
        ("g/a", "g", 2),
        ("g/b", "g", 2),
    ]
    assert spent.json("report", "--json", "--since", "2999-01-01")["total"]["calls"] == 0
    assert spent.gddc("report", "--csv", "--by", "model").splitlines()[2].startswith("'=small,4,")
    for wrong in (["--by", "colour"], ["--since", "01/02/2027"], ["--change", "typo"]):
        spent.gddc("report", *wrong, code=2)


def test_the_manuals_queries_run(spent):
    spent.accept("a")
    spent.doit()
    queries = re.findall(r"```sql\n(.*?)```", (CHECKOUT / "docs/money.md").read_text(), re.DOTALL)
    with closing(sqlite3.connect(spent.root / ".gddc/ledger.sqlite")) as ledger:
        assert [
            len(ledger.execute(query.replace("claude", "maker")).fetchall()) for query in queries
        ] == [4, 1]


def test_a_project_can_override_a_brief(world):
    world.quick()
    world.node("a")
    world.write("graphs/_templates/briefs/builder.md.j2", "Do {{ c.titel }}")
    assert "briefs/builder.md.j2 cannot be rendered" in world.go()
    world.write("graphs/_templates/briefs/builder.md.j2", "Do {{ c.title }}")
    world.doit()
    assert (world.calls(), world.brief("a")) == (["a builder-build"], "Do Make a")


def test_the_briefs(world, snapshot):
    world.rules(g2={"unit": "! grep -rs BAD src"}, g3=None, limits={"builder_retries": 1})
    world.node("done", status="complete", resolution="Use Store.load().")
    world.node(
        "a",
        why="People ask.",
        depends_on=["done"],
        acceptance_criteria=["It works"],
        constraints=["Be small"],
    )
    world.script("builder-build", "usual; [ $N = 2 ] || put src/a.txt BAD")
    world.script("orchestrator", "result 'summary: Drop the word.'")
    world.go()
    briefs = "\n=====\n".join(
        world.brief("a", role)
        for role in ("builder-test", "orchestrator", "builder-build", "reviewer")
    )
    assert re.sub(r"/\S+/jobs/call-\d+", "JOB", briefs) == snapshot


def test_a_criterion_that_the_reviewer_finds_unmet_is_a_ko(world):
    world.node("a", kind="No-code", acceptance_criteria=["It works"])
    judged = "criteria: [{number: 1, met: $met, evidence: Line 3}]"
    world.script(
        "reviewer", f"met=true; [ $N = 2 ] || met=false; result 'verdict: ok' \"{judged}\""
    )
    world.go()
    assert "Criterion 1 is not met: Line 3" in world.brief("a")
    assert "1. It works\n       reviewer: met. Line 3" in world.gddc("review", "a")


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ('{"verdict": "ok"}', "ok"),
        (
            'Read.\n```json\n{\n"verdict": "OK",\n"criteria": [\n{"met": true}\n  ]\n}\n```',
            "ok",
        ),
        ("verdict: ok", None),
        ('The code prints {"verdict": "ok"}, which is wrong.', None),
        ('{"verdict": "ko"}\n{"verdict": "ok"}', None),
        ('{"verdict": "ko", "verdict": "ok"}', None),
    ],
)
def test_only_one_clear_object_in_a_reply_is_a_verdict(reply, verdict):
    assert read_reply(reply).verdict == verdict


WORDS = st.sampled_from(
    [
        "type",
        "result",
        "item",
        "usage",
        "part",
        "stats",
        "models",
        "error",
        "tokens",
        "cost",
        "modelUsage",
        "text",
        "step_finish",
        "turn.completed",
        "message",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=8,
)


@given(
    st.sampled_from(["claude", "codex", "gemini", "opencode"]),
    st.lists(
        st.fixed_dictionaries(
            {"type": WORDS},
            optional=dict.fromkeys(
                ["usage", "part", "stats", "error", "item", "modelUsage", "total_cost_usd"], VALUES
            ),
        ),
        max_size=3,
    ),
)
def test_output_of_any_shape_gives_no_crash_and_no_negative_cost(program, events):
    said = program_named(program).read(iter(events), 0)
    assert (said.cost_usd or 0) >= 0
    assert read_reply(said.reply).verdict is None
