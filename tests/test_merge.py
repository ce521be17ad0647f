import shutil

import pytest
from world import DONE_OR_WAITS, needs_sandbox


@pytest.fixture
def pair(world):
    world.quick()
    world.node("a", paths=["src/"], priority="high")
    world.node("b", paths=["src/"])
    return world


def land_a_then_b(world, meanwhile=None):
    world.go()
    world.accept("a", "b")
    world.doit("g/a", code=0)
    if meanwhile:
        world.commit(meanwhile)
    world.calls(), world.checks()
    return world.doit(code=DONE_OR_WAITS)


def test_a_clean_move_is_checked_again_and_keeps_its_answer(pair):
    land_a_then_b(pair, {"other.txt": ""})
    assert (pair.landed(), pair.calls(), pair.checks()) == (["a", "b"], [], ["b unit", "b full"])
    assert pair.git("log", "--merges", "main") == ""


@pytest.mark.slow
def test_green_alone_and_red_together_does_not_land(pair):
    pair.rules(g3={"full": "! test -e src/mine.txt -a -e src/b.txt"})
    land_a_then_b(pair, {"src/mine.txt": ""})
    assert pair.states() == {"a": "closed", "b": "parked"}


@pytest.mark.slow
def test_a_conflict_gets_a_round_and_a_new_answer(pair):
    pair.script("b.builder-build", "[ $N = 1 ] && put src/same b || put src/same both")
    land_a_then_b(pair, {"src/same": "mine\n"})
    assert pair.packet("b")["evidence"]["output"] == "src/same"
    assert pair.landed() == ["a"]
    pair.accept("b")
    pair.doit(code=0)
    assert pair.git("show", "main:src/same") == "both"


@pytest.mark.slow
def test_an_unresolved_conflict_parks_and_names_the_files(pair):
    pair.script("b.builder-build", "mkdir -p src; echo b >> src/same")
    said = land_a_then_b(pair, {"src/same": "mine\n"})
    assert "parked: its work conflicts with main in src/same" in said
    assert (pair.calls(), pair.git("show", "change/b:src/same")) == (["b builder-build"], "b")
    pair.git("switch", "-q", "change/b")
    pair.git("merge", "-q", "-X", "ours", "main", "-m", "Resolve")
    pair.git("switch", "-q", "main")
    assert "Paused at G4" in pair.gddc("launch", "b")
    assert pair.calls() == []


@pytest.mark.parametrize("name", ["README.md", "new.txt", "new.ignored"])
@pytest.mark.slow
def test_a_persons_own_file_is_never_overwritten(world, name):
    world.quick()
    world.node("a", paths=[name, ".gitignore"])
    world.script("builder-build", f"put .gitignore dodo.py; put {name} theirs")
    world.go()
    world.accept("a")
    world.write(name, "mine")
    assert f"your own copy of {name}" in world.doit()
    assert ((world.root / name).read_text(), world.states()) == ("mine", {"a": "merge"})
    (world.root / name).unlink()
    world.doit(code=0)
    assert world.landed() == ["a"]


def test_other_uncommitted_work_stays_as_it_is(pair):
    pair.write("README.md", "staged")
    pair.git("add", "README.md")
    pair.write("README.md", "unstaged")
    land_a_then_b(pair)
    assert pair.landed() == ["a", "b"]
    assert (pair.git("show", ":README.md"), (pair.root / "README.md").read_text()) == (
        "staged",
        "unstaged",
    )


def test_a_person_may_have_the_nodes_branch_checked_out(pair):
    pair.git("switch", "-q", "-c", "change/a")
    land_a_then_b(pair)
    assert pair.landed() == ["a", "b"]
    assert pair.git("status", "--porcelain", "-uno") == ""
    assert not (pair.root / "src/b.txt").exists()


@needs_sandbox
def test_a_commit_on_the_branch_during_a_round_is_kept_with_the_round(pair):
    pair.script("builder-build", "usual; pause")
    run = pair.paused_run("g/a")
    pair.commit({"src/mine.txt": ""}, branch="change/a")
    pair.unpause()
    run.communicate()
    assert {"src/mine.txt", "src/a.txt"} <= pair.files("change/a")
    assert pair.calls() == ["a builder-build"]


def test_it_tries_a_few_times_while_main_keeps_moving_and_then_waits(pair):
    pair.rules(
        sandbox={"mode": "off"},
        g3={"full": f"git -C {pair.root} add tick; git -C {pair.root} commit -qm tick"},
    )
    pair.rules(g2={"unit": f"echo x >> {pair.root}/tick"})
    pair.go("g/a")
    pair.accept("a")
    assert "main moved 3 times" in pair.doit("g/a")
    assert pair.landed() == []


def test_a_refused_push_is_not_done_and_is_tried_again(pair):
    remote = pair.folder / "remote.git"
    pair.git("remote", "add", "origin", remote)
    pair.rules(push_main=True, review={"always": False})
    assert "refused the push" in pair.go("g/a")
    assert (pair.code != 0, pair.states()["a"]) == (True, "merge")
    pair.git("init", "-q", "--bare", remote)
    pair.doit("g/a", code=0)
    assert (pair.code, pair.landed()) == (0, ["a"])
    assert pair.git("-C", remote, "rev-parse", "main") == pair.git("rev-parse", "main")


def test_a_deleted_worktree_and_branch_come_back(pair):
    pair.go("g/a")
    shutil.rmtree(pair.folder / "project.worktrees")
    pair.git("branch", "-D", "change/a")
    pair.gddc("review", "a", "retry")
    pair.script("builder-build", "echo more >> src/a.txt")
    pair.doit("g/a")
    assert pair.git("show", "change/a:src/a.txt") == "work 1\nmore"


class TestAfterMerge:
    @pytest.fixture
    def merged(self, pair):
        pair.rules(review={"after_merge": True})
        pair.node("b", depends_on=["a"])
        pair.go()
        assert (pair.landed(), pair.states()) == (["a"], {"a": "human-review", "b": "pending"})
        return pair

    def test_accept_closes_it(self, merged):
        assert "src/a.txt" in merged.gddc("review", "a")
        merged.accept("a")
        assert merged.states() == {"a": "closed", "b": "ready"}
        assert not (merged.folder / "project.worktrees/a").exists()

    @pytest.mark.slow
    def test_a_retry_lands_on_top_and_a_block_reverts_it_all(self, merged):
        merged.gddc("review", "a", "retry")
        merged.doit()
        assert (merged.landed(), merged.git("show", "main:src/a.txt")) == (["a", "a"], "work 2")
        merged.gddc("review", "a", "block")
        merged.doit()
        assert "src/a.txt" not in merged.files()
        assert "Gddc-Reverts: g/a" in merged.git("log", "-1")
        assert merged.states()["a"] == "rejected"
        merged.script("builder-build", "echo more >> src/a.txt")
        merged.gddc("review", "a", "retry")
        merged.doit()
        assert merged.git("show", "main:src/a.txt") == "work 2\nmore"

    def test_the_newest_trailer_wins_when_the_ledger_is_gone(self, merged):
        merged.gddc("review", "a", "block")
        merged.doit()
        merged.lose_the_ledger()
        assert merged.states()["a"] == "rolled-back"
