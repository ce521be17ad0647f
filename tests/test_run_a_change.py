"""gdd's recipe for a change, step by step."""

import pytest

PATHS = ["src/notes/**", "tests/**", "features/export_csv.feature"]
NO_ZONE = "yellow (no zone: default color)"


@pytest.fixture
def project(world):
    world.rules(
        zone=[{"color": "red", "paths": ["src/auth/**"]}],
        release={"simulated": True},
        versions={"mode": "semver"},
        builder={"model": "sonnet"},
    )
    world.git("add", "-A")
    world.git("commit", "-qm", "Rules")
    world.script("builder-build", 'put src/notes/export.py "round $N"; result "cost_usd: 0.25"')
    return world


@pytest.mark.slow
def test_each_step(project):
    # 1. Create the change, and 2. read its classification.
    created = project.json(
        "new-change", "export-csv", "--title", "Export notes as CSV", "--paths", *PATHS
    )
    assert created == project.json("classify", "export-csv")
    features = ["features/export_csv.feature", "features/hidden/export_csv.feature"]
    expected = {
        "change": "export-csv",
        "color": "yellow",
        "lane": "full",
        "reasons": [f"{path} -> {NO_ZONE}" for path in (*features, *PATHS[:2])],
        "g1": True,
        "features": features,
        "tests_first": True,
        "mutation": False,
        "reviewer": True,
        "review": "quick",
        "g4": True,
        "human_plan": False,
        "type": "Feature",
        "builder_session": "separate",
        "retries": 3,
    }
    assert {key: created[key] for key in expected} == expected

    # 3. Prepare what the Builder needs.
    project.git("rev-parse", "change/export-csv")
    project.commit(dict.fromkeys(features, "Feature: Export"), branch="change/export-csv")
    assert project.json("classify", "export-csv")["touched"] == features
    assert project.gddc("note", "export-csv", "decided", "Kept", "one", "column") == "noted\n"
    assert project.gddc("note", "export-csv", "needs", "Which header") == "noted\n"

    # 4. Approve. Before that, a launch names all that is missing.
    early = project.gddc("launch", "export-csv")
    assert ("gate zones accept" in early, "gate G1 accept" in early, project.calls()) == (
        True,
        True,
        [],
    )
    project.gddc("gate", "G1", "ok", "export-csv", "--by", "human")
    project.gddc("gate", "zones", "ok", "--by", "human")

    # 5. Launch it.
    project.write("README.md", "edited")
    assert "The working tree has uncommitted changes" in project.gddc(
        "launch", "export-csv", code=1
    )
    project.git("checkout", "README.md")
    project.rules(limits={"reviewer_fixes": 2})
    assert "Paused at G4" in project.gddc("launch", "export-csv")
    assert [call.split()[1] for call in project.calls()] == [
        "builder-test",
        "builder-build",
        "reviewer",
    ]
    assert (project.folder / "project.worktrees/export-csv/src/notes/export.py").exists()
    assert project.git("branch", "--show-current") == "main"

    # 6. Follow it.
    gates = project.status()["export-csv"]["gates"]
    assert (gates["g1"], gates["g3"], gates["pre"], gates["human-review"]) == (
        *["passed"] * 3,
        "waiting",
    )
    inbox = project.gddc("inbox", "export-csv")
    assert inbox.startswith(
        "# Decision Inbox · export-csv · Export notes as CSV\n\nColor yellow · lane full"
    )
    assert (
        inbox.index("Which header")
        < inbox.index("## Decided without you")
        < inbox.index("Kept one column")
    )
    assert (project.root / ".gddc/nodes/project/export-csv/inbox.md").read_text() == inbox

    assert project.json("board", "--json")["phases"]["Release"] == ["project/export-csv"]
    assert "0.2500" in project.gddc("report", "--change", "export-csv", "--by", "role,model")

    # 7. Park it, and get it going again with no new round.
    parked = project.gddc("park", "export-csv", "Waiting", "for", "a", "decision", code=1)
    assert parked.startswith("Change export-csv parked: Waiting for a decision. Message in .gddc/")
    assert "## Parked\n- Waiting for a decision" in project.gddc("inbox", "export-csv")
    assert "Paused at G4" in project.gddc("launch", "export-csv")
    assert project.calls() == []

    # 8. Answer at G4.
    assert "Paused at G4" in project.gddc(
        "resume", "export-csv", "--g4", "polish", "--note", "Tidy"
    )
    assert project.packet("export-csv")["notes"] == ["Tidy"]
    project.gddc("resume", "export-csv", "--g4", "ko")
    assert project.states() == {"export-csv": "rejected"}
    closed = project.gddc("resume", "export-csv", "--g4", "ok")
    assert closed.index("Released v0.1.0") < closed.index("Change export-csv closed. Message: ")
    assert project.git("show", "main:src/notes/export.py") == "round 2"


def test_the_flags_of_new_change(project):
    made = project.json(
        "new-change", "a", "--title", "no", "--paths", "docs/", "--type", "refactor", "--resumable"
    )
    assert (made["title"], made["type"], made["lane"]) == ("no", "Refactor", "fast")
    made = project.json(
        "new-change",
        "b",
        "--paths",
        "*.py",
        "--title",
        "B: two",
        "--min-color",
        "red",
        "--depends-on",
        "a",
    )
    assert (made["color"], made["reasons"][-1]) == ("red", "min_color -> red")
    assert project.states()["b"] == "pending"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["x1", "--type", "Spike", "--variants", "5"], "a spike has 2 to 4 variants, not 5"),
        (["x1", "--type", "Spike", "--option", "One"], "a spike has 2 to 4 variants, not 1"),
        (
            ["x1", "--type", "Spike", "--variants", "2", "--option", "A"],
            "--option and --variants do not go together",
        ),
        (
            ["x1", "--variants", "2"],
            "only a Spike has variants, and x1 is a Feature: add --type Spike",
        ),
        (["Bad_Id"], "lowercase letters, digits and hyphens"),
        (["x1", "--paths", "../up"], "has a `..` segment"),
        (["x1", "--paths", "rules.toml"], "is protected"),
        (["x1", "--depends-on", "ghost"], "does not exist"),
    ],
)
@pytest.mark.slow
def test_new_change_refuses_before_it_writes_anything(project, words, message):
    assert message in project.gddc("new-change", "--title", "X", *words, code=2)
    assert (project.git("status", "--porcelain"), project.git("branch", "--list", "change/*")) == (
        "",
        "",
    )


def test_new_change_overwrites_no_node(project):
    project.node("a")
    assert "exists already" in project.gddc("new-change", "a", "--title", "X", code=1)


def test_launch_warns_of_overlap_with_a_node_in_flight(world):
    world.quick()
    world.node("a", paths=["src/"])
    world.node("b")
    assert "overlaps" not in world.gddc("launch", "a")
    assert "g/b overlaps g/a, which is in flight, in src/b.txt" in world.gddc("launch", "b")
