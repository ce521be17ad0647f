"""What closed and deleted nodes leave behind goes. Work that has not landed never does."""

import shutil

import pytest
from world import DONE_OR_WAITS


@pytest.fixture
def built(world):
    """Three nodes that wait for their answers, each with prepared checkouts."""
    world.quick(worktree={"setup": "touch deps.ignored"})
    for name in "abc":
        world.node(name)
    world.go()
    world.calls()
    return world


def checkouts(world):
    return {path.parent.name for path in world.folder.glob("project.worktrees/**/deps.ignored")}


def branches(world):
    return set(world.git("branch", "--format=%(refname:short)").split()) - {"main"}


def delete(world, name):
    (world.root / f"graphs/g/nodes/{name}.yaml").unlink()


@pytest.mark.slow
def test_the_next_run_removes_checkouts_and_keeps_edits_and_branches(built):
    assert checkouts(built) == {"a", "b", "c"}
    (built.folder / "project.worktrees/a/notes.txt").write_text("mine\n")
    delete(built, "a")
    built.node("b", status="complete")
    said = built.go("g/c")
    assert checkouts(built) == {"c"}
    [kept] = branches(built) - {"change/a", "change/b", "change/c"}
    assert (kept in said, built.git("show", f"{kept}:notes.txt")) == (True, "mine")

    said = built.doit("clean", code=0)
    assert "main lacks their work: change/a, change/b" in said
    built.node("a")
    built.go()
    built.accept("a")
    built.doit()
    assert (built.landed(), built.calls()) == (["a"], [])


@pytest.mark.slow
def test_clean_removes_landed_branches_and_logs_and_a_revert_can_still_be_retried(built):
    built.accept("a", "b")
    built.doit()
    built.commit({"src/more.txt": "after the landing\n"}, branch="change/b")
    assert "Would remove 1 branch" in built.doit("clean", "-n", code=0)
    assert "no graph or node `nope`" in built.doit("clean", "nope", code=3)
    assert "nothing to remove" in built.doit("clean", "g/c", code=0)
    assert "Removed 1 branch, " in built.doit("clean", code=0)
    assert (branches(built), checkouts(built)) == ({"change/b", "change/c"}, {"c"})
    logged = {path.parts[-4] for path in built.root.glob(".gddc/nodes/g/*/jobs/*/log")}
    assert logged == {"c"}

    built.collect_garbage()
    assert "+work 1" in built.gddc("review", "a", "--diff")
    built.git("revert", "--no-edit", built.git("log", "--format=%H", "--grep=Gddc-Node: g/a"))
    built.gddc("review", "a", "retry")
    built.doit()
    built.accept("a")
    built.doit()
    assert ("src/a.txt" in built.files(), built.calls()) == (True, [])


@pytest.mark.slow
def test_clean_judges_by_main_when_the_ledger_is_lost(built):
    built.accept("a", "b")
    built.doit()
    built.git("revert", "--no-edit", built.git("log", "--format=%H", "--grep=Gddc-Node: g/b"))
    built.node("b", status="complete")
    built.lose_the_ledger()
    built.go("clean", code=0)
    assert branches(built) == {"change/b", "change/c"}


def test_a_spikes_trials_never_landed_and_stay(world):
    world.node("s", kind="Spike", variants=2, paths=["src/**"])
    world.go()
    world.gddc("review", "s", "accept", "--variant", "1")
    world.doit(code=0)
    world.doit("clean", code=0)
    assert branches(world) >= {"change/s-v1", "change/s-v2"}


def test_a_branch_that_lacks_a_node_removes_nothing(built):
    built.publish()
    built.git("switch", "-qc", "mine")
    built.git("rm", "-q", "graphs/g/nodes/a.yaml")
    built.git("commit", "-qm", "Not on main")
    built.go(code=DONE_OR_WAITS)
    built.doit("clean", code=3)
    assert checkouts(built) == {"a", "b", "c"}


@pytest.mark.slow
def test_the_checkout_of_another_root_with_the_same_name_stays(built):
    built.accept("a")
    built.doit()
    built.doit("clean", code=0)
    other = built.folder / "other"
    (other / "graphs/h/nodes").mkdir(parents=True)
    shutil.copy(built.root / "rules.toml", other)
    (other / "graphs/h/project.yaml").write_text("repo: ../project\n")
    (other / "graphs/h/nodes/b.yaml").write_text("title: Other\npaths: [src/**]\n")
    delete(built, "b")
    built.go()
    built.git("branch", "-D", "change/b")
    built.run("gddc", "launch", "b", cwd=other)
    assert "b" in checkouts(built)
    built.doit()
    assert "b" in checkouts(built)
