"""People also work in the repo: whose rules hold, what is closed, and whose branch it is."""

import pytest
from world import needs_sandbox


@pytest.fixture
def chain(world):
    world.quick()
    world.node("a")
    world.node("b", depends_on=["a"])
    world.publish()
    return world


@pytest.fixture
def accepted(chain):
    chain.go()
    chain.accept("a")
    chain.calls()
    return chain


@pytest.fixture
def landed(accepted):
    accepted.commit({"other.txt": "before the landing\n"})
    accepted.doit("g/a", code=0)
    assert accepted.states() == {"a": "closed", "b": "ready"}
    return accepted


class TestWhoseRules:
    @pytest.mark.parametrize(
        "file", ["rules.toml", "graphs/g/nodes/a.yaml", "graphs/_templates/briefs/reviewer.md.j2"]
    )
    @pytest.mark.slow
    def test_nothing_moves_under_another_branchs_sources(self, accepted, file):
        accepted.git("switch", "-qc", "side")
        path = accepted.root / file
        more = "why: Other words\n" if file.endswith("yaml") else "# Other\n"
        accepted.commit({file: (path.read_text() if path.exists() else "") + more})
        assert f"differs in {file}" in accepted.go()
        assert "git switch main" in accepted.gddc("launch", "a", code=1)
        assert (accepted.landed(), accepted.states()["a"]) == ([], "g0")
        accepted.git("switch", "-q", "main")
        accepted.go("g/a", code=0)
        assert (accepted.landed(), accepted.calls()) == (["a"], [])

    def test_a_branch_with_mains_sources_and_uncommitted_edits_runs(self, accepted):
        accepted.commit({"mine.txt": ""}, branch="side")
        accepted.git("switch", "-q", "side")
        accepted.node("c")
        accepted.go()
        assert accepted.states() == {"a": "closed", "b": "human-review", "c": "human-review"}

    @needs_sandbox
    def test_rules_that_main_gains_during_a_run_stop_its_landing(self, chain):
        chain.rules(review={"always": False})
        chain.publish()
        chain.git("worktree", "add", "-q", "--detach", chain.folder / "second")
        chain.git("switch", "-qc", "side")
        chain.script("builder-build", "usual; pause")
        run = chain.paused_run()
        second = ("-C", chain.folder / "second")
        chain.git(*second, "switch", "-q", "main")
        chain.write("../second/rules.toml", "# Stricter\n")
        chain.git(*second, "commit", "-qam", "Stricter")
        chain.unpause()
        assert "differs in rules.toml" in run.communicate()[0]
        assert chain.landed() == []


def reset(world):
    world.git("reset", "-q", "--hard", "HEAD^")


def reset_and_forget(world):
    reset(world)
    world.collect_garbage()


def revert(world):
    world.git("revert", "--no-edit", "HEAD")


def revert_by_reference(world):
    world.git("-c", "core.editor=true", "revert", "--reference", "--edit", "HEAD")


def rebase(world):
    world.git("rebase", "-q", "--onto", "HEAD~2", "HEAD^")


def revert_and_rebase(world):
    revert(world)
    world.git("rebase", "-q", "--onto", "HEAD~3", "HEAD~2")


def revert_and_delete_the_branch(world):
    revert(world)
    world.git("branch", "-qD", "change/a")
    world.collect_garbage()


def revert_its_merge(world):
    landing = world.git("rev-parse", "HEAD")
    reset(world)
    world.git("merge", "-q", "--no-ff", "-m", "Merge", landing)
    world.git("revert", "--no-edit", "-m1", "HEAD")


def revert_twice(world):
    revert(world)
    revert(world)


def reword(world):
    world.git("commit", "-q", "--amend", "-m", "With no trailer")


def reset_and_undo(world):
    reset(world)
    assert world.states()["a"] == "rolled-back"
    world.git("reset", "-q", "--hard", "ORIG_HEAD")


def delete_its_file(world):
    world.git("rm", "-q", "src/a.txt")
    world.git("commit", "-qm", "No longer needed")


@pytest.mark.slow
class TestClosed:
    @pytest.mark.parametrize(
        "event",
        [
            *(reset, reset_and_forget, revert, revert_by_reference, revert_and_rebase),
            *(revert_and_delete_the_branch, revert_its_merge),
        ],
    )
    def test_a_landing_that_left_main_holds_its_dependents_until_a_retry(self, landed, event):
        event(landed)
        assert "g/a is rolled-back" in landed.doit()
        assert landed.states() == {"a": "rolled-back", "b": "pending"}
        assert "gddc review g/a retry" in landed.gddc("review", "a", "accept", code=1)
        landed.do_as_told("a")
        landed.doit()
        assert (landed.states()["a"], "src/a.txt" in landed.files()) == ("human-review", False)
        landed.do_as_told("a")
        landed.doit("g/a", code=0)
        assert (landed.states()["a"], landed.calls()) == ("closed", [])
        assert landed.git("show", "main:src/a.txt") == "work 1"

    @pytest.mark.parametrize(
        "event", [rebase, revert_twice, reword, reset_and_undo, delete_its_file]
    )
    def test_a_landing_that_stands_stays_closed(self, landed, event):
        event(landed)
        assert landed.states() == {"a": "closed", "b": "ready"}

    def test_a_retry_with_a_note_gets_a_round_on_the_work(self, landed):
        revert(landed)
        landed.script("builder-build", "echo more >> src/a.txt")
        landed.gddc("review", "a", "retry", "--note", "Say more")
        landed.doit()
        assert landed.git("show", "change/a:src/a.txt") == "work 1\nmore"

    def test_complete_is_the_owners_last_word_and_sync_does_not_say_it(self, landed):
        revert(landed)
        assert "up to date" in landed.gddc("sync")
        landed.node("a", status="complete")
        assert landed.states() == {"a": "closed", "b": "ready"}

    def test_all_landings_of_a_node_come_back(self, chain):
        chain.rules(review={"after_merge": True})
        chain.script("builder-build", "mkdir -p src; echo $N >> src/a.txt")
        chain.go()
        chain.gddc("review", "a", "retry")
        chain.doit()
        chain.git("reset", "-q", "--keep", "HEAD~2")
        chain.do_as_told("a")
        chain.doit()
        assert chain.git("show", "main:src/a.txt") == "1\n2"

    def test_a_blocked_node_that_a_person_took_off_main_is_not_reverted_again(self, chain):
        chain.rules(review={"after_merge": True})
        chain.go()
        chain.gddc("review", "a", "block")
        revert(chain)
        tip = chain.git("rev-parse", "main")
        chain.doit()
        assert (chain.states()["a"], chain.git("rev-parse", "main")) == ("rejected", tip)

    def test_a_reset_does_not_make_dropped_commits_a_nodes_work(self, world):
        world.quick()
        world.commit({"src/dropped.txt": ""})
        for name in ("a", "b"):
            world.gddc("new-change", name, "--title", name, "--paths", "src/", "--graph", "g")
        world.commit({"src/mine.txt": ""}, branch="change/a")
        reset(world)
        world.go()
        assert {"src/a.txt", "src/mine.txt"} == world.files("change/a") - world.files()
        assert {"src/b.txt"} == world.files("change/b") - world.files()


BY_HAND = {
    "a merge": "git merge -q --no-edit change/a",
    "a squash": "git merge -q --squash change/a && git commit -qm Mine",
    "a merge, an edit and a tidy-up": "git merge -q --no-edit change/a && git branch -qd change/a"
    " && echo later > src/a.txt && git commit -qam Later",
    "a rebase": "git rebase -q main change/a && git switch -q main && git merge -q change/a",
}


class TestMergedByHand:
    @pytest.mark.parametrize("how", BY_HAND)
    @pytest.mark.slow
    def test_accepted_work_closes_with_no_call_and_no_commit(self, accepted, how):
        accepted.commit({"other.txt": ""})
        accepted.run("sh", "-c", BY_HAND[how])
        tip = accepted.git("rev-parse", "main")
        accepted.doit("g/a", code=0)
        assert (accepted.code, accepted.calls(), accepted.git("rev-parse", "main")) == (0, [], tip)

    @pytest.mark.parametrize("event", [reset, revert])
    @pytest.mark.slow
    def test_it_can_leave_main_too(self, accepted, event):
        accepted.run("sh", "-c", BY_HAND["a merge"])
        accepted.doit("g/a", code=0)
        event(accepted)
        assert accepted.states()["a"] == "rolled-back"
        for _ in ("retry", "run", "accept"):
            accepted.do_as_told("a")
        accepted.doit("g/a", code=0)
        assert (accepted.landed(), accepted.calls()) == (["a"], [])

    def test_a_parked_node_still_needs_its_answer(self, chain):
        chain.go()
        chain.gddc("park", "a", "Hold on", code=1)
        chain.run("sh", "-c", BY_HAND["a merge"])
        chain.gddc("launch", "a")
        assert (chain.states()["a"], chain.calls()) == ("human-review", ["a builder-build"])
        assert "It is closed" in chain.gddc("review", "a", "accept")


class TestIds:
    @pytest.mark.parametrize("forgets", [False, True])
    @pytest.mark.slow
    def test_new_change_refuses_an_id_that_has_landed(self, landed, forgets):
        landed.node("b")
        (landed.root / "graphs/g/nodes/a.yaml").unlink()
        if forgets:
            landed.lose_the_ledger()
        assert "Pick another id" in landed.gddc("new-change", "a", "--title", "Other", code=1)
        assert not (landed.root / "graphs/g/nodes/a.yaml").exists()

    @pytest.mark.slow
    def test_status_says_when_a_closed_nodes_text_has_changed(self, landed):
        assert landed.status()["a"]["reason"] is None
        landed.node("a", title="Other work")
        assert landed.status()["a"]["reason"] == "its text is no longer what landed"
        assert "Closed, and edited since: g/a" in landed.gddc("status")
        landed.gddc("sync")
        assert landed.status()["a"]["reason"] is None

    def test_two_graphs_use_one_id_side_by_side(self, world):
        world.quick(review={"always": False})
        for graph in ("g", "h"):
            world.write(f"graphs/{graph}/nodes/a.yaml", f"title: A\npaths: [src/{graph}.txt]\n")
        world.script("builder-build", "put src/$GDDC_GRAPH.txt work")
        world.go(code=0)
        assert (world.code, len(world.calls())) == (0, 2)
        assert "src/g.txt" in world.files("change/a")
        assert "src/h.txt" in world.files("change/h_a")

    @pytest.mark.parametrize("forgets", [False, True])
    @pytest.mark.slow
    def test_a_moved_node_leaves_its_work_where_status_names_it(self, chain, forgets):
        chain.go()
        chain.git("mv", "graphs/g", "graphs/h")
        if forgets:
            chain.lose_the_ledger()
        else:
            assert chain.json("status", "--json")["unowned"] == [
                {"node": "g/a", "branch": "change/a", "calls": 1}
            ]
        chain.script("builder-build", "put tests/test_a.txt anew")
        chain.go()
        assert "src/a.txt" in chain.files("change/a") - chain.files("change/h_a")
        chain.git("branch", "-qD", "change/a")
        assert "has left the graph" not in chain.gddc("status")

    @needs_sandbox
    def test_the_work_of_a_node_renamed_during_its_call_can_be_taken_over(self, chain):
        chain.script("a.builder-build", "usual; pause")
        run = chain.paused_run()
        chain.git("mv", "graphs/g/nodes/a.yaml", "graphs/g/nodes/z.yaml")
        chain.node("b")
        chain.gddc("compile")
        chain.unpause()
        output = run.communicate()[0]
        assert ("gddc compile" in output, "Errno" in output) == (True, False)
        assert "The work of its 1 call is on change/a" in chain.gddc("status")
        chain.gddc("submit", "z", "--ref", "change/a")
        chain.doit("g/z")
        assert (chain.states()["z"], chain.calls()) == ("human-review", ["a builder-build"])
