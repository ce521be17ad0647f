"""What a node lacks stops it before any money is spent, and holds no other node."""

import shutil

import pytest

LACKS = {
    "a Builder": ({"builder": None}, "[builder]"),
    "a Reviewer": ({"reviewer": None}, "[reviewer]"),
    "a check": ({"g2": None, "g3": None}, "no check would judge its code"),
    "its program": (
        {"executors": {"critic": {"command": ["./gone.sh"]}}},
        "gone.sh, which is missing",
    ),
    "a check that starts": ({"g2": {"unit": "no-such-tool"}}, "`unit` cannot start on main"),
    "a setup that works": ({"worktree": {"setup": "echo no registry; false"}}, "no registry"),
    "a file to copy": ({"worktree": {"copy": [".env"]}}, "copy names .env"),
    "its main branch": ({"main_branch": "trunk"}, "no branch `trunk`"),
    "a promote step": ({"release": {"build": "true"}}, "no `promote` step"),
    "workers": ({"workers": {"scheduler": "tcp://scheduler.invalid:8786"}}, "tls://"),
}


@pytest.mark.parametrize("case", LACKS)
@pytest.mark.slow
def test_a_node_waits_at_g0_without(world, case):
    tables, message = LACKS[case]
    world.node("a")
    world.rules(**tables)
    assert message in world.go()
    assert (world.code != 0, world.calls(), world.states()) == (True, [], {"a": "g0"})
    assert message in world.doit("g:g0")
    assert world.code != 0


def test_a_lack_holds_only_the_nodes_that_need_it(world):
    world.quick()
    world.node("a", allowed_execution_modes=["vm_worker"])
    world.node("b")
    world.write("graphs/h/project.yaml", "repo: owner/absent\n")
    world.write("graphs/h/nodes/c.yaml", "title: C\n")
    output = world.go()
    assert "[executors.vm_worker]" in output
    assert '"owner/absent" = "PATH"' in output
    assert world.states() == {"a": "g0", "b": "human-review", "c": "g0"}


def test_a_check_that_is_merely_red_on_main_is_noted(world):
    world.quick(g2={"unit": "test -e src/a.txt"})
    world.node("a")
    world.go("g:g0", code=0)
    world.doit()
    assert "already red on main" in world.brief("a")
    assert "## Already red on main\n- unit" in world.gddc("inbox", "a")


def test_a_repo_with_no_commit_or_no_repo_names_the_remedy(world):
    world.node("a")
    shutil.rmtree(world.root / ".git")
    assert "git init" in world.go()
    world.git("init", "-q")
    assert "no commit yet" in world.doit()


def test_a_folder_of_worktrees_that_is_not_ours_is_left_alone(world):
    world.node("a")
    mine = world.folder / "project.worktrees/a/mine.txt"
    mine.parent.mkdir(parents=True)
    mine.touch()
    assert "[parallel] folder" in world.go()
    assert mine.exists()


def test_an_executor_is_found_from_the_root_and_no_node_may_edit_it(world):
    world.quick(
        limits={"builder_retries": 1, "replans": 0},
        executors={"maker": {"command": ["sh", "tools/agent.sh"]}},
    )
    world.commit({"tools/agent.sh": "echo exit 0 > tools/agent.sh\n"})
    world.node("a", paths=["tools/"])
    world.go()
    assert "tools/agent.sh is protected" in world.gddc("inbox", "a")
