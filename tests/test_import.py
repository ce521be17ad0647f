import json

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from world import CHECKOUT

from gddc.authoring.importing import import_plan
from gddc.host.layout import Layout
from gddc.model.errors import GddcError

BEADS = (
    "\n".join(
        map(
            json.dumps,
            [
                {"id": "bd-1", "title": "Epic: 検索", "issue_type": "epic", "status": "open"},
                {
                    "id": "bd-1.1",
                    "title": "no",
                    "status": "closed",
                    "priority": 0,
                    "dependencies": [{"depends_on_id": "bd-1", "type": "parent-child"}],
                },
                {
                    "id": "bd-1-1",
                    "title": "Twin",
                    "acceptance_criteria": "- One\n- [ ] Two",
                    "dependencies": [
                        {"depends_on_id": "bd-1", "type": "parent-child"},
                        {"depends_on_id": "bd-1", "type": "blocks"},
                        {"depends_on_id": "bd-1.1", "type": "blocks"},
                        {"depends_on_id": "bd-9", "type": "blocks"},
                        {"depends_on_id": "bd-1.1", "type": "related"},
                    ],
                },
                {"id": "bd-9", "title": "Gone", "status": "tombstone"},
                {"_type": "memory", "key": "k"},
            ],
        )
    )
    + "\n"
)
TASK_MASTER = json.dumps(
    {
        "tasks": [
            {"id": 1, "title": "First", "status": "done"},
            {
                "id": "3",
                "title": "Parent",
                "dependencies": [1.0],
                "subtasks": [{"id": 1, "title": "A"}, {"id": 2, "title": "B", "dependencies": [1]}],
            },
            {
                "id": 4,
                "title": "Other",
                "status": "cancelled",
                "subtasks": [{"id": 1, "title": "C", "dependencies": ["3.2"]}],
            },
        ]
    },
    indent=1,
)
SPEC_KIT = """\
## Phase 1: Setup
- [x] T001 Create the layout per docs/plan.md in `src/app/`
- [ ] T002 [P] Add config/lint.toml and/or nothing
- [ ] **T002a** [P] [US1] Write setup.py
  - keep it short
```
- [ ] T999 An example in a fence
```
## Phase 2: Story
- [ ] T003 [P] Handle success/error states (depends on T001)
- [ ] T003 Again, in src/app/main.py.
"""
FILES = {"issues.jsonl": BEADS, "tasks.json": TASK_MASTER, "tasks.md": SPEC_KIT}


def imported(shell, name, text, graph="g"):
    shell.write(shell.home / name, text)
    output = shell.gddc("import", shell.home / name, "--graph", graph)
    nodes = {
        path.stem: yaml.safe_load(path.read_text())
        for path in shell.root.glob(f"graphs/{graph}/nodes/*")
    }
    return output, nodes


def edges(nodes):
    return {name: node.get("depends_on", []) for name, node in nodes.items()}


@pytest.mark.parametrize(
    ("path", "read", "wrote"),
    [
        (
            "issues.jsonl",
            "issues 6, `blocks` links 2, `parent-child` links 3",
            "6 nodes (2 complete), 7 edges",
        ),
        (
            "tasks.json",
            "tasks 3, their dependencies 3, subtasks 3",
            "6 nodes (1 complete), 12 edges",
        ),
        ("tasks.md", "tasks 7, phases 3", "7 nodes (4 complete), 7 edges"),
    ],
)
def test_a_sample_becomes_a_graph_that_compiles(shell, path, read, wrote):
    sample = CHECKOUT / "tests/samples" / path
    output = shell.gddc("import", sample)
    assert (read in output, wrote in output) == (True, True), output
    shell.gddc("compile")
    assert "has nodes already" in shell.gddc("import", sample, code=1)


def test_beads(shell):
    output, nodes = imported(shell, "issues.jsonl", BEADS)
    assert edges(nodes) == {"bd-1": ["bd-1-1", "bd-1-1-3"], "bd-1-1": [], "bd-1-1-3": ["bd-1-1"]}
    assert (nodes["bd-1"]["type"], nodes["bd-1-1"]["priority"]) == ("milestone", "critical")
    assert nodes["bd-1-1-3"]["acceptance_criteria"] == ["One", "Two"]
    for left in (
        "not issues (2)",
        "`related` links (1)",
        "bd-9, which is not in the file",
        "which closed a cycle",
    ):
        assert left in output


def test_task_master(shell):
    _, nodes = imported(shell, "tasks.json", TASK_MASTER)
    assert edges(nodes) == {
        "task-1": [],
        "task-3": ["task-1", "task-3-1", "task-3-2"],
        "task-3-1": ["task-1"],
        "task-3-2": ["task-1", "task-3-1"],
        "task-4": ["task-4-1"],
        "task-4-1": ["task-3-2"],
    }
    assert nodes["task-4-1"]["status"] == "deferred"
    tags = {tag: json.loads(TASK_MASTER) for tag in ("master", "next")}
    assert {"master-1", "next-3-2"} < set(imported(shell, "tasks.json", json.dumps(tags), "h")[1])


def issue(name, *blockers, parent=None, **fields):
    links = [{"depends_on_id": each, "type": "blocks"} for each in blockers]
    links += [{"depends_on_id": parent, "type": "parent-child"}] * bool(parent)
    return json.dumps({"id": name, "title": f"Do {name}", "dependencies": links, **fields}) + "\n"


def test_what_holds_up_an_epic_holds_up_all_that_is_open_under_it(shell):
    issues = [
        issue("first"),
        issue("top", "first", "tester", issue_type="epic", design="Use one queue."),
        issue("middle", parent="top", issue_type="feature"),
        issue("leaf", parent="middle"),
        issue("done", parent="top", status="closed"),
        issue("tester", "leaf"),
        issue("later", issue_type="epic", status="deferred"),
        issue("someday", parent="later"),
        issue("lone", issue_type="epic"),
    ]
    output, nodes = imported(shell, "issues.jsonl", "".join(issues))
    assert [edges(nodes)[name] for name in ("middle", "leaf", "done", "tester")] == [
        ["first", "leaf", "tester"],
        ["first"],
        [],
        ["leaf"],
    ]
    assert "the edge from leaf to tester, which closed a cycle" in output
    assert {name for name, node in nodes.items() if "type" in node} == {"top", "later"}
    assert nodes["someday"]["status"] == "deferred"
    assert "Use one queue." in nodes["leaf"]["context"]


def test_a_subtask_follows_its_task(shell):
    subtasks = [{"id": 1, "title": "A", "dependencies": [7]}]
    tasks = [
        {"id": 7, "title": "Open"},
        {"id": 8, "title": "Done", "status": "done", "subtasks": subtasks},
        {"id": 9, "title": "Next", "subtasks": subtasks},
    ]
    _, nodes = imported(shell, "tasks.json", json.dumps({"tasks": tasks}))
    assert (nodes["task-8-1"]["status"], edges(nodes)["task-9-1"]) == ("complete", ["task-7"])


def test_a_subtasks_builder_is_told_what_its_task_asks_for(world):
    world.quick()
    task = {
        "id": 1,
        "title": "Log in",
        "details": "Use scrypt.",
        "testStrategy": "Guess ten times.",
    }
    world.write(
        "tasks.json", json.dumps({"tasks": [task | {"subtasks": [{"id": 1, "title": "A"}]}]})
    )
    world.gddc("import", "tasks.json")
    world.go()
    assert world.states() == {"task-1-1": "human-review", "task-1": "pending"}
    for said in ("Use scrypt.", "Guess ten times."):
        assert said in world.brief("task-1-1")


def test_spec_kit(shell):
    _, nodes = imported(shell, "tasks.md", SPEC_KIT)
    assert edges(nodes) == {
        "t001": [],
        "t002": ["t001"],
        "t002a": ["t001"],
        "t003": ["t001", "t002", "t002a"],
        "t003-line-11": ["t003"],
    }
    assert {name: node.get("paths") for name, node in nodes.items()} == {
        "t001": ["src/app/**", "tests/**"],
        "t002": ["config/lint.toml"],
        "t002a": None,
        "t003": None,
        "t003-line-11": ["src/app/main.py", "src/app/__init__.py", "tests/**"],
    }
    assert nodes["t002a"]["goal"].startswith("Write setup.py\n")
    assert "- keep it short" in nodes["t002a"]["goal"]


def test_a_gdd_project(shell):
    shell.write(
        "gdd/rules.toml",
        '[acceptance]\ndir = "specs"\nrequired = true\n[color.red.full]\nreviewer = true\n',
    )
    shell.write(
        "gdd/commands.toml",
        'install = "npm ci"\n[g2]\nunit = "npm test $GDD_CHANGE $GDD_FEATURES"\ntypes = ""\n',
    )
    shell.write("gdd/zones.toml", '[[zone]]\ncolor = "red"\npaths = ["src/auth/**"]\n')
    shell.write(
        "gdd/models.toml",
        '[builder.yellow]\nintegration = "claude"\n[reviewer]\nintegration = "codex"\n',
    )
    changes = {
        "pay": {
            "paths": ["src/auth/pay.js"],
            "state": "parked",
            "changelog": {"line": "Pay by card"},
        },
        "old": {"paths": ["src/old.js"], "state": "closed"},
        "try": {
            "type": "Spike",
            "paths": ["lab/"],
            "variants": [{"option": None}, {"option": None}],
        },
    }
    for name, record in changes.items():
        shell.write(
            f".gdd/changes/{name}/change.json",
            json.dumps({"id": name, "title": name, "type": "Feature", **record}),
        )
    shell.write(".gdd/changes/pay/plan.md", "Step one.\nStep two.\n")
    output = shell.gddc("import", ".gdd/changes/pay/change.json")
    assert ("`acceptance.required`" in output, "GDD_FEATURES" in output) == (True, True)
    assert shell.diagnostics() == []
    assert (
        shell.json("classify", "pay")["color"],
        len(shell.json("classify", "try")["variants"]),
    ) == ("red", 2)
    assert shell.states()["old"] == "closed"
    assert "npm test $GDDC_NODE" in (shell.root / "graphs/gdd/rules.toml").read_text()


@pytest.mark.parametrize("name", FILES)
def test_how_a_file_is_saved_does_not_matter(shell, name):
    clean = imported(shell, name, FILES[name])[1]
    for data in (
        FILES[name].replace("\n", "  \r\n").encode("utf-8-sig"),
        FILES[name].encode("utf-16"),
    ):
        for path in shell.root.glob("graphs/g/nodes/*"):
            path.unlink()
        assert imported(shell, name.upper(), data)[1] == clean


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("issues.jsonl", BEADS + '{"id": "x", "title": \n', "issues.jsonl:6:"),
        ("issues.jsonl", '{"id": "x"}', "issues.jsonl:1: this record has no `title`"),
        ("issues.jsonl", f"{BEADS}<<<<<<< HEAD\n", "issues.jsonl:6: this file has merge-conflict"),
        (
            "tasks.json",
            '{"tasks": [{"id": 1, "title": "A"}, {"id": 2}]}',
            "master.tasks[1]: this record has no `title`",
        ),
        ("tasks.json", "[" * 100_000, "tasks.json:1"),
        ("tasks.md", "# Nothing here\n", "tasks.md:1: there is no task"),
        ("plan.txt", "", "says no format"),
    ],
    ids=range(7),
)
def test_a_bad_file_gets_a_located_error_and_writes_nothing(shell, name, text, place):
    shell.write(shell.home / name, text)
    assert place in shell.gddc("import", shell.home / name, code=None)
    assert (shell.code != 0, list(shell.root.iterdir())) == (True, [])


KEYS = st.sampled_from(
    [
        "id",
        "title",
        "status",
        "tasks",
        "subtasks",
        "dependencies",
        "depends_on_id",
        "type",
        "priority",
        "description",
    ]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
    max_leaves=12,
)
RECORDS = st.lists(
    st.builds(
        lambda base, more: base | more,
        st.fixed_dictionaries({"id": st.integers(1, 3), "title": st.text(min_size=1)}),
        st.dictionaries(KEYS, JSON, max_size=3),
    ),
    max_size=3,
)
MARKDOWN = st.lists(
    st.sampled_from(["- [ ] T1 ", "- [x] T2 [P] ", "\n", "## ", "../a/", "*", "a/b.py ", "\\"])
    | st.text(max_size=4)
).map("".join)


@given(RECORDS, MARKDOWN)
@settings(max_examples=60, suppress_health_check=list(HealthCheck))
def test_any_file_is_imported_or_refused_with_a_message(tmp_path_factory, found, markdown):
    texts = {
        "issues.jsonl": "\n".join(map(json.dumps, found)),
        "tasks.json": json.dumps({"tasks": found}),
        "tasks.md": markdown,
    }
    for name, text in texts.items():
        root = tmp_path_factory.mktemp("fuzz")
        (root / name).write_text(text)
        try:
            import_plan(Layout(root), root / name, "g")
        except GddcError as error:
            assert str(root / name) in str(error)
            assert not (root / "graphs").exists()
