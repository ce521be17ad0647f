"""Siblings meet at night, and one sitting lands them all."""

import pytest
from world import DONE_OR_WAITS, wait_until

ADD_A_LINE = "git show main:src/list > src/list; echo $GDDC_NODE >> src/list"
ADD_A_WORD = 'put src/list "$(git show main:src/list) $GDDC_NODE"'


@pytest.fixture
def world(world):
    """With one slot, nodes join in the order of their names."""
    world.quick(g3=None, parallel={"max": 1, "checks": 4})
    world.commit({"src/list": "start\n"})
    return world


def night(world, names, script="usual", **keys):
    for name in names:
        world.node(name, **{"paths": ["src/"]} | keys.get(name, {}))
    world.script("builder-build", script)
    return world.go(code=DONE_OR_WAITS)


def costs(world):
    """Whose calls and whose checks there have been since this was last asked."""
    return tuple("".join(line[0] for line in lines) for lines in (world.calls(), world.checks()))


def places(world):
    status = world.status().items()
    return "".join(n for _, n in sorted((s["train"]["place"], n) for n, s in status if s["train"]))


def answer(world, word, *names):
    for name in names:
        receipt = world.status()[name]["receipt"]
        world.gddc("review", name, word, *(["--receipt", receipt] if receipt else []))


@pytest.mark.slow
def test_all_that_is_accepted_lands_with_no_check_and_both_additions_are_kept(world):
    world.rules(versions={"changelog": "NEWS.md"})
    night(world, "abc", ADD_A_LINE)
    assert (costs(world)[0], places(world)) == ("abc", "abc")
    assert "human-review (train 2)" in world.gddc("status")
    assert "adds to src/list at the same place" in world.gddc("review", "b")
    assert world.git("diff", "main", "change/c").count("\n+") == 2, "its work stays its own"
    world.accept("c", "a", "b")
    world.doit(code=0)
    assert (costs(world), world.landed()) == (("", ""), list("abc"))
    assert world.git("show", "main:src/list").split() == ["start", *"abc"]
    assert world.git("show", "main:NEWS.md").count("- Make") == 3


@pytest.mark.slow
def test_true_conflicts_take_turns_and_cost_a_round_each(world):
    world.rules(parallel={"max": 4})
    night(world, "abcd", ADD_A_WORD)
    assert (len(costs(world)[0]), set(world.states().values())) == (7, {"human-review"})
    order = places(world)
    world.accept(*"abcd")
    world.doit(code=0)
    assert costs(world) == ("", "")
    assert world.git("show", "main:src/list").split() == ["start", *order]


@pytest.mark.slow
def test_the_first_red_one_is_mended_on_the_train_and_joins_at_the_back(world):
    world.rules(g3={"fits": "! grep -qs 'work 1' src/b.txt || test ! -e src/a.txt"})
    night(world, "abc")
    assert (sorted(costs(world)[0]), world.packet("b")["evidence"]["name"]) == (
        list("abbc"),
        "fits",
    )
    assert places(world)[0] == "a"
    world.accept(*"abc")
    world.doit(code=0)
    assert (costs(world), world.git("show", "main:src/b.txt")) == (("", ""), "work 2")


@pytest.mark.slow
def test_the_last_candidate_runs_every_nodes_commands(world):
    own = {"criterion": "No first try of c", "command": "! grep -qs 'work 1' src/c.txt"}
    night(world, "abcd", a={"acceptance_criteria": [own]})
    assert (costs(world)[0], places(world)) == ("abcdc", "abdc")
    assert world.packet("c")["evidence"]["command"] == own["command"]
    world.doit()
    assert costs(world) == ("", "")


@pytest.mark.slow
def test_an_answer_checks_only_what_lands_and_a_commit_on_main_checks_the_rest_once(world):
    night(world, "abcd"), costs(world)
    world.accept("c", "d")
    world.doit()
    assert (world.landed(), costs(world)) == (["c", "d"], ("", "d"))
    world.gddc("review", "a", "block")
    world.doit()
    assert costs(world) == ("", "")
    world.commit({"other.txt": "mine\n"})
    world.doit("g/b")
    assert costs(world) == ("", "")
    world.doit(), world.doit()
    assert (costs(world), world.states()["b"]) == (("", "b"), "human-review")


def test_a_conflict_with_main_is_mended_before_the_receipt_is_read(world):
    night(world, "ab", f"[ $GDDC_NODE = b ] && usual || {ADD_A_WORD}")
    first = world.status()["a"]["receipt"]
    world.commit({"src/list": "theirs\n"})
    world.doit("g/b")
    assert "has left the train" in world.gddc("review", "a", "accept", code=1)
    world.doit()
    assert (world.status()["a"]["receipt"] != first, places(world)) == (True, "ba")
    assert world.git("show", "change/a:src/list") == "theirs a"


def test_each_new_conflict_gets_a_round_up_to_the_limit(world):
    world.rules(limits={"builder_retries": 2})
    night(world, "a", ADD_A_WORD)
    for text, state in (("one", "human-review"), ("two", "human-review"), ("three", "parked")):
        world.commit({"src/list": f"{text}\n"})
        world.doit()
        assert world.states() == {"a": state}
    assert costs(world)[0] == "aaa"


class TestANodeThatNeedsAnother:
    @pytest.fixture(params=["conflict", "red"])
    def world(self, world, request):
        script = ADD_A_WORD
        if request.param == "red":  # src/b.txt must say whether a is there
            truth = "$(test -e src/a.txt && echo with || echo without)"
            world.rules(g2={"fits": f'test ! -e src/b.txt || [ "$(cat src/b.txt)" = {truth} ]'})
            script = f"put src/$GDDC_NODE.txt {truth}"
        night(world, "ab", f'{script}; [ $GDDC_NODE = b ] || put src/a.count "$N"')
        assert costs(world)[0] == "abb"
        world.accept("b")
        assert "it needs g/a" in world.doit()
        assert world.status()["b"]["train"] == {"place": 2, "needs": ["g/a"]}
        assert (world.landed(), costs(world)[0]) == ([], "")
        return world

    @pytest.mark.slow
    def test_waits_unpaid_through_a_retry(self, world):
        world.gddc("review", "a", "retry")
        assert places(world) == "ab"
        world.doit()
        assert (costs(world)[0], places(world), world.landed()) == ("a", "ab", [])
        world.accept("a")
        world.doit(code=0)
        assert (costs(world), world.landed()) == (("", ""), ["a", "b"])

    @pytest.mark.slow
    def test_gets_a_round_if_that_one_is_blocked(self, world):
        world.gddc("review", "a", "block")
        world.doit()
        assert (costs(world)[0], world.states()) == ("b", {"a": "rejected", "b": "human-review"})
        world.accept("b")
        world.doit()
        assert (world.landed(), "src/a.count" in world.files()) == (["b"], False)


@pytest.mark.slow
def test_no_node_waits_for_one_whose_dependency_is_blocked(world):
    world.rules(review={"build_ahead": 2})
    night(world, "a", f"if [ $GDDC_NODE = c ]; then usual; else {ADD_A_WORD}; fi")
    world.node("c", depends_on=["a"])
    world.go()
    world.node("b", paths=["src/"])
    world.go()
    answer(world, "accept", "b", "c")
    answer(world, "block", "a")
    costs(world), world.doit()
    assert (costs(world)[0], world.states()["b"]) == ("b", "human-review")
    answer(world, "accept", "b")
    world.doit()
    assert (world.landed(), world.git("show", "main:src/list")) == (["b"], "start b")


@pytest.mark.slow
def test_it_follows_the_one_that_it_needs_to_the_back_unpaid(world):
    world.commit({"src/other": "start\n"})
    rewrites = "put src/list 'start a'; put src/other \"$(git show main:src/other) a\""
    night(world, "ab", f"if [ $GDDC_NODE = a ]; then {rewrites}; else {ADD_A_WORD}; fi")
    world.accept("b"), costs(world)
    world.commit({"src/other": "theirs\n"})
    world.doit()
    assert (costs(world)[0], places(world)) == ("a", "ab")
    answer(world, "accept", "a")
    world.doit(code=0)
    assert world.git("show", "main:src/list") == "start a b"


def test_a_blocked_nodes_lines_come_out_of_what_was_built_on_them(world):
    world.rules(review={"build_ahead": 1})
    night(world, "ab", ADD_A_LINE, b={"depends_on": ["a"]})
    world.gddc("review", "a", "block")
    night(world, "b", "true")
    answer(world, "accept", "b")
    world.doit()
    assert world.git("show", "main:src/list").split() == ["start", "b"]


def test_a_revert_takes_its_lines_out_from_between_others(world):
    world.rules(review={"after_merge": True})
    night(world, "abc", ADD_A_LINE)
    world.gddc("review", "b", "block")
    world.doit()
    assert (world.git("show", "main:src/list").split(), costs(world)[0]) == (
        ["start", *"ac"],
        "abc",
    )


def test_a_node_that_needs_no_answer_goes_ahead(world):
    world.rules(review={"always": False})
    night(world, "ab", ADD_A_LINE, a={"human_gate": True})
    assert (world.landed(), world.git("show", "main:src/list").split()) == (["b"], ["start", "b"])
    world.accept("a"), costs(world)
    world.doit(code=0)
    assert costs(world) == ("", "")


def test_a_persons_work_waits_until_what_it_meets_has_landed(world):
    night(world, "a", ADD_A_WORD)
    world.node("p", paths=["src/"], allowed_execution_modes=["human"])
    world.commit({"src/list": "mine\n"}, branch="mine")
    world.gddc("submit", "p", "--ref", "mine")
    assert "can be mended once that has landed" in world.go()
    world.accept("a")
    assert "conflicts with main in src/list" in world.doit()
    assert (world.landed(), costs(world)[0]) == (["a"], "a")


def test_a_persons_work_that_turns_anothers_command_red_is_told_so_once(world):
    own = {"criterion": "No p", "command": "test ! -e src/p.txt"}
    night(world, "a", a={"acceptance_criteria": [own]})
    world.node("p", allowed_execution_modes=["human"])
    world.commit({"src/p.txt": "mine\n"}, branch="mine")
    world.gddc("submit", "p", "--ref", "mine")
    world.go()
    assert world.gddc("review", "p").count("of g/a` is red") == 1


def test_a_node_in_the_train_holds_no_slot_and_candidates_are_checked_side_by_side(world):
    slow = f"touch {world.log}/$GDDC_NODE.in; until [ -e {world.log}/go ]; do sleep 0.05; done"
    world.rules(g3={"slow": f"[ $(ls src | wc -l) -le 2 ] || {{ {slow}; }}"})
    for name in "abcd":
        world.node(name)
    world.gddc("compile")
    run = world.start("doit")
    wait_until(lambda: len(list(world.log.glob("*.in"))) == 3)
    assert world.states() == {"a": "human-review"} | dict.fromkeys("bcd", "building")
    world.unpause()
    run.communicate()
    assert set(world.states().values()) == {"human-review"}
