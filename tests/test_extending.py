"""Each example in CONTRIBUTING.md is one new file and one entry in a table, and works."""

import re
import shutil

import pytest
from world import CHECKOUT, needs_sandbox

EXAMPLES = dict(
    re.findall(r"```python\n# (\S+)\n(.*?)```", (CHECKOUT / "CONTRIBUTING.md").read_text(), re.S)
)


@pytest.fixture
def extend(world):
    copy = world.folder / "copy"
    for name in ("gddc", "templates"):
        shutil.copytree(CHECKOUT / name, copy / name)
    world.env["PYTHONPATH"] = str(copy)
    world.quick()

    def add(file, table, before, entry, text=None):
        (copy / file).write_text(text or EXAMPLES[file])
        old = (copy / table).read_text()
        assert before in old
        (copy / table).write_text(old.replace(before, entry + before, 1))

    return add


@pytest.mark.slow
def test_a_gate_with_a_check(world, extend):
    extend(
        "gddc/state/decide/gates/whitespace.py",
        "gddc/model/plan.py",
        '"agent-review"',
        '"whitespace",',
    )
    world.node("a")
    world.script("builder-build", 'usual; [ $N != 1 ] || put src/a.txt "loose "')
    assert "repairs `no-trailing-space`" in world.go()
    assert "no-trailing-space" in world.gddc("review", "a")
    world.accept("a")
    world.commit({"other.txt": "main has moved\n"})
    assert re.search("g/a:whitespace +no-trailing-space passed", world.doit(code=0))
    assert world.landed() == ["a"]


def test_a_gate_that_a_person_opens(world, extend):
    like_plan = (CHECKOUT / "gddc/state/decide/gates/plan.py").read_text()
    text = re.sub(r'(?<=")plan(?=")|(?<=gate )plan', "legal", like_plan)
    text = text.replace("case.risk.human_plan", "True")
    extend("gddc/state/decide/gates/legal.py", "gddc/model/plan.py", '"tests"', '"legal",', text)
    world.node("a", plan="Ask first")
    assert "next: gddc gate legal accept g/a" in world.gddc("launch", "a")
    world.gddc("gate", "legal", "ok", "a")
    world.doit()
    assert world.states() == {"a": "human-review"}


@needs_sandbox
def test_an_agent_program(world, extend):
    extend("gddc/executors/acme.py", "gddc/model/rules.py", '"claude":', '"acme": "acme",')
    login = world.home / ".acme/login.json"
    login.parent.mkdir()
    login.write_text("{}")
    (world.tools / "acme").write_text(
        '#!/bin/sh\nmkdir src; cp "$ACME_HOME/login.json" src/a.txt\n'
        """echo '{"reply": "Done", "usd": 0.25}'\n"""
    )
    (world.tools / "acme").chmod(0o755)
    world.rules(builder={"executor": "acme"}, g3={"full": f"! cat {login}"})
    world.node("a")
    world.go()
    receipt = world.json("review", "a", "--json")
    assert (receipt["awaits_answer"], receipt["claim"], receipt["cost"]) == (
        True,
        "Done",
        "0.25 USD",
    )
    assert "gddc knows none of the events in .gddc/nodes/g/a/jobs/" in world.gddc("logs", "a")
    reader = "gddc/views/transcripts/acme.py"
    world.write(f"../copy/{reader}", EXAMPLES[reader])
    assert "\n    said      Done\n-- finished" in world.gddc("logs", "a")


def test_a_back_end(world, extend):
    entry = '"edges": __import__("gddc.backends.edges").backends.edges.render_edges,'
    extend("gddc/backends/edges.py", "gddc/cli/graph.py", '"dot": render_dot', entry)
    world.node("a")
    world.node("b", depends_on=["a"])
    assert world.gddc("graph", "--format", "edges") == "g/a g/b\n"


def test_an_importer(world, extend):
    entry = '"todo": (r"todo\\.txt", "a todo.txt"),'
    extend("gddc/authoring/importers/todo.py", "gddc/authoring/importing.py", '"beads":', entry)
    world.write("todo.txt", "Buy milk\n\nCall back\n")
    world.gddc("import", "todo.txt")
    assert {name: n["title"] for name, n in world.status().items()} == {
        "t1": "Buy milk",
        "t3": "Call back",
    }
