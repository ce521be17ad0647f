"""gdd's recipe for a spike, step by step."""

import pytest

NO_ADR = "a Spike leaves its decision in a new file under docs/adr/ with a ## Decision section"


@pytest.fixture
def project(world):
    world.rules(
        zone=[
            {"color": "green", "paths": ["docs/**"], "reason": "Documentation"},
            {"color": "red", "paths": ["auth/"]},
        ]
    )
    return world


def spike(project, name, *words):
    return project.json(
        "new-change",
        name,
        "--type",
        "Spike",
        "--title",
        "Where the notes live",
        "--paths",
        "src/**",
        f"docs/adr/{name}.md",
        *words,
    )


def test_steps_one_to_four_a_single_spike(project):
    # 1. Set the budget.
    project.write("graphs/notes/rules.toml", "[spike]\nmax_usd = 0\n")
    assert "spike.max_usd must be a positive number of USD, not 0" in project.gddc("check", code=1)
    project.write("graphs/notes/rules.toml", "[spike]\nmax_usd = 5\n")

    # 2. Create it.
    made = project.json(
        "new-change",
        "notes-sync",
        "--type",
        "Spike",
        "--title",
        "How notes sync between laptops",
        "--paths",
        "src/sync/**",
        "docs/adr/0003-sync.md",
    )
    expected = {
        "change": "notes-sync",
        "color": "yellow",
        "lane": "full",
        "reasons": [
            "docs/adr/0003-sync.md -> green (Documentation)",
            "src/sync/** -> yellow (no zone: default color)",
        ],
        "g1": False,
        "features": [],
        "tests_first": False,
        "mutation": False,
        "reviewer": False,
        "review": "quick",
        "g4": True,
        "human_plan": False,
        "type": "Spike",
    }
    assert {key: made[key] for key in expected} == expected

    # 3. Launch it. It needs no approved zones, and runs no check.
    project.script(
        "builder-spike",
        "put src/sync/try.py BAD; put docs/adr/0003-sync.md '## Decision\nUse git.'",
    )
    before = project.files()
    output = project.gddc("launch", "notes-sync")
    assert "Accepting would bring to main docs/adr/0003-sync.md: Use git." in output
    assert ("Paused at G4" in output, project.checks(), project.files()) == (True, [], before)

    # 4. Answer it. Only the ADR lands.
    project.gddc("resume", "notes-sync", "--g4", "ok", "--note", "No server to run")
    assert project.files() - before == {"docs/adr/0003-sync.md"}
    assert "src/sync/try.py" in project.files("change/notes-sync")


def test_a_spike_with_no_adr_parks(project):
    spike(project, "s")
    project.script("builder-spike", 'put docs/adr/s.md "No section $N"')
    assert "parked: G2 still red" in project.gddc("launch", "s", code=1)
    assert NO_ADR in project.brief("s", "builder-spike")


def test_a_spike_parks_at_its_budget_and_a_launch_does_not_lift_it(project):
    project.rules(spike={"max_usd": 0.02})
    spike(project, "s")
    project.script("builder-spike", "put src/x $N; result 'cost_usd: 0.01'")
    for calls in (2, 0):
        assert "parked: the spike spent 0.02 USD of its budget of 0.02 USD" in project.gddc(
            "launch", "s", code=1
        )
        assert len(project.calls()) == calls


def test_steps_five_and_six_variants(project):
    # 5. Try several options at once. Neither ends until both have started.
    made = spike(project, "storage", "--option", "SQLite", "--option", "Plain files")
    assert made["variants"] == [
        {"option": "SQLite", "branch": "change/storage-v1"},
        {"option": "Plain files", "branch": "change/storage-v2"},
    ]
    project.script(
        "builder-spike",
        "touch $LOG/$name; until [ -e $LOG/storage-v1 -a -e $LOG/storage-v2 ]; do sleep 0.05; "
        "done; usual; result 'cost_usd: 0.5'",
    )
    project.gddc("launch", "storage")
    assert "Explore this option: Plain files" in project.brief("storage-v2", "builder-spike")

    # 6. Compare them, polish one, and pick it.
    line = (
        "- Variant 1 · SQLite · ready · ADR: docs/adr/storage.md · decision: Use storage-v1. · "
        "2 files · "
    )
    assert f"## Variants\n{line}" in project.gddc("inbox", "storage")
    assert "pick a variant" in project.gddc("resume", "storage", "--g4", "ok", code=2)
    project.calls()
    project.gddc(
        "resume", "storage", "--g4", "polish", "--variant", "2", "--note", "Name the folder"
    )
    assert project.calls() == ["storage-v2 builder-spike"]
    assert project.packet("storage-v2", "builder-spike")["notes"] == ["Name the folder"]
    before = project.files()
    project.gddc("resume", "storage", "--g4", "ok", "--variant", "2", "--note", "Works with git")
    assert project.files() - before == {"docs/adr/storage.md"}
    assert project.git("show", "main:docs/adr/storage.md").splitlines() == [
        "## Decision",
        "Use storage-v2.",
        "",
        "## Variants",
        "Chosen: variant 2 (Plain files), branch change/storage-v2. Works with git",
        "Variant 1 (SQLite): not chosen, branch change/storage-v1",
    ]
    assert "(storage): Spike ADR · Where the notes live" in project.git("log", "-1", "--format=%s")


def test_a_variant_parks_alone_on_its_own_budget_and_cannot_be_picked(project):
    project.rules(spike={"max_usd": 1}, parallel={"max": 1})
    spike(project, "s", "--variants", "4")
    project.script("s-v1.builder-spike", "put src/trial x; result 'cost_usd: 1'")
    assert "Variant 1 · parked: the spike spent 1.00 USD" in project.gddc("launch", "s")
    assert len(project.calls()) == 4
    assert "did not pass its gate" in project.gddc(
        "review", "s", "accept", "--variant", "1", code=1
    )
    before = project.git("rev-parse", "main")
    project.gddc("resume", "s", "--g4", "ko")
    assert (project.git("rev-parse", "main"), project.states()) == (before, {"s": "rejected"})


def test_with_no_variant_ready_the_spike_parks_and_a_launch_tries_each_again(project):
    project.rules(limits={"builder_retries": 1})
    spike(project, "s", "--variants", "2")
    project.script("builder-spike", "[ $N = 1 ] || usual")
    assert "parked: no variant passed its gate" in project.gddc("launch", "s", code=1)
    assert "Paused at G4" in project.gddc("launch", "s")
