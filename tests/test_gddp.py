"""A config repo laid out as GDDP does it, with a template, a backup and a stale index."""

import pytest


def test_it_compiles_with_few_warnings(gddp):
    found = gddp.json("compile", "--json")
    assert (found["graphs"], found["nodes"], found["edges"]) == (3, 8, 5)
    assert [(each["code"], each["file"]) for each in found["diagnostics"]] == [
        ("no-paths", "graphs/chores/nodes/01-list-sensors.yaml"),
        ("closed-dependent", "graphs/tides/nodes/read-gauge.yaml"),
        ("no-paths", "graphs/tides/nodes/read-gauge.yaml"),
        ("stale-index", "graphs/tides/project.yaml"),
    ]


@pytest.mark.slow
def test_a_persons_graph_runs_to_the_end_with_submit_and_review(gddp):
    gddp.gddc("compile")
    gddp.write("decision.md", "Decided.")
    handed_in = []
    while waiting := [
        n["id"] for n in gddp.json("status", "garden", "--json")["nodes"] if n["state"] == "waiting"
    ]:
        for name in waiting:
            gddp.gddc("submit", name, "--note", "Done", "--artifact", "decision.md")
            gddp.accept(name)
            handed_in.append(name)
    assert (len(handed_in), handed_in[0], handed_in[-1]) == (4, "dig-beds", "harvest")
    gddp.doit("garden", code=0)


def test_a_ready_node_runs_to_its_merge_in_a_sibling_repo(gddp):
    repo, name = gddp.folder / "weather-station", "02-test-rounding"
    gddp.git("init", "-q", "-b", "main", repo)
    gddp.git("-C", repo, "commit", "-q", "--allow-empty", "-m", "Start")
    gddp.rules()
    gddp.script("builder-test", "put station/units/test_rounding.py pass")
    gddp.script("builder-build", "true")
    gddp.go(f"chores/{name}")
    gddp.accept(name)
    gddp.doit(f"chores/{name}", code=0)
    assert gddp.code == 0
    assert f"Gddc-Node: chores/{name}" in gddp.git("-C", repo, "log", "-1")
    assert (repo / "station/units/test_rounding.py").exists()
