"""A real GDDP config repo, unchanged."""

import pytest


def test_it_compiles_with_few_warnings(gddp):
    found = gddp.json("compile", "--json")
    assert (found["graphs"], found["nodes"], found["edges"]) == (4, 51, 37)
    assert [each["severity"] for each in found["diagnostics"]] == ["warning"] * 4


@pytest.mark.slow
def test_a_persons_graph_runs_to_the_end_with_submit_and_review(gddp):
    gddp.gddc("compile")
    gddp.write("decision.md", "Decided.")
    handed_in = []
    while waiting := [
        n["id"]
        for n in gddp.json("status", "album-production", "--json")["nodes"]
        if n["state"] == "waiting"
    ]:
        for name in waiting:
            gddp.gddc("submit", name, "--note", "Done", "--artifact", "decision.md")
            gddp.accept(name)
            handed_in.append(name)
    assert (len(handed_in), handed_in[0], handed_in[-1]) == (10, "songwriting", "album-release")
    gddp.doit("album-production")
    assert gddp.code == 0


def test_a_ready_node_runs_to_its_merge_in_a_sibling_repo(gddp):
    repo, name = gddp.folder / "gddp-runtime", "node-11-test-manifest-name"
    gddp.git("init", "-q", "-b", "main", repo)
    gddp.git("-C", repo, "commit", "-q", "--allow-empty", "-m", "Start")
    gddp.rules()
    gddp.script("builder-test", "put scripts/adapters/test_manifest_name.py pass")
    gddp.script("builder-build", "true")
    gddp.go(f"gddp-dogfood/{name}")
    gddp.accept(name)
    gddp.doit(f"gddp-dogfood/{name}")
    assert gddp.code == 0
    assert f"Gddc-Node: gddp-dogfood/{name}" in gddp.git("-C", repo, "log", "-1")
    assert (repo / "scripts/adapters/test_manifest_name.py").exists()
