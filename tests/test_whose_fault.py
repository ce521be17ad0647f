"""A Builder is paid only for what it can mend, and can end an attempt itself."""

import pytest
from world import DONE_OR_WAITS


@pytest.fixture
def world(world):
    world.quick(g3=None, review={"always": False})
    world.node("a")
    return world


def builds(world):
    return "".join(line[0] for line in world.calls() if "builder" in line)


class TestAFlake:
    @pytest.fixture
    def world(self, world):
        world.rules(g2={"unit": world.logged("unit", f"! rm {world.log}/flake")})
        return world

    def test_passes_and_is_on_the_receipt_and_in_the_report(self, world):
        world.rules(review={"always": True})
        world.script("builder-build", "usual; touch $LOG/flake")
        assert "unit passed when run again" in world.go()
        assert (builds(world), world.json("review", "a", "--json")["flakes"]) == ("a", ["unit"])
        assert "Flakes: unit 1" in world.gddc("report")

    def test_that_is_known_is_given_more_runs(self, world):
        flakes = f"{world.log}/$GDDC_NODE.flakes"
        world.rules(g2={"unit": f"test ! -s {flakes} || {{ sed -i 1d {flakes}; false; }}"})
        world.node("b", depends_on=["a"])
        world.script("a.builder-build", "usual; echo > $LOG/a.flakes")
        world.script("b.builder-build", "usual; yes | head -3 > $LOG/b.flakes")
        world.go(code=0)
        assert builds(world) == "ab"

    def test_in_the_train_costs_no_place_and_no_answer(self, world):
        world.rules(review={"always": True})
        world.go(), world.accept("a")
        world.commit({"other.txt": ""})
        (world.log / "flake").touch()
        assert "leaves the train" not in world.doit(code=0)
        assert (builds(world), world.json("report", "--json")["flakes"]) == ("a", {"unit": 1})


class TestARedMain:
    @pytest.fixture
    def world(self, world):
        """`unit` has been green on main, and is red there now."""
        world.go(code=0), world.calls()
        world.commit({"src/legacy": "BAD\n"})
        return world

    @pytest.mark.slow
    def test_holds_every_node_unpaid_until_it_is_mended(self, world):
        world.node("b"), world.node("c")
        assert "`unit` is red on main too" in world.go()
        assert (sorted(builds(world)), world.states()["b"]) == (["b", "c"], "g2")
        world.checks(), world.doit()
        assert len(world.checks()) == 2, "one look at main, and one more in case it flaked"
        world.commit({"src/legacy": "good\n"})
        world.doit(code=0)
        assert (builds(world), sorted(world.landed())) == ("", list("abc"))

    def test_is_mended_by_a_hotfix_and_the_others_go_on_in_that_run(self, world):
        world.node("b", priority="high")
        world.node("h", kind="Hotfix", paths=["src/"])
        world.rules(parallel={"max": 1})
        world.script("h.builder-build", "usual; [ $N = 1 ] || put src/legacy good")
        world.go(code=0)
        assert (builds(world), world.landed()) == ("bhh", list("ahb"))

    @pytest.mark.slow
    def test_is_a_nodes_to_mend_once_a_person_launches_it_again(self, world):
        world.node("b", paths=["src/"])
        world.script("b.builder-build", "usual; [ $N != 3 ] || put src/legacy good")
        world.go()
        world.gddc("launch", "g")
        assert (builds(world), world.landed()) == ("bbb", ["a", "b"])

    @pytest.mark.slow
    def test_under_the_train_voids_no_answer(self, world):
        world.commit({"src/legacy": "good\n"})
        world.rules(review={"always": True})
        world.node("b"), world.node("c")
        world.go(), world.accept("b", "c"), world.calls()
        world.commit({"src/legacy": "BAD\n"})
        assert "red on main too" in world.doit()
        world.commit({"src/legacy": "good again\n"})
        world.doit(code=0)
        assert builds(world) == ""


def test_a_tip_that_was_red_for_a_passing_cause_is_checked_again_and_pushed(world):
    world.rules(push_main=True, g2={"unit": f"test ! -e {world.log}/down"})
    world.node("a", kind="Spike", paths=["src/"])
    world.add_remote(), world.go(), world.accept("a")
    (world.log / "down").touch()
    assert "as it would be pushed" in world.doit()
    (world.log / "down").unlink()
    world.doit(code=0)
    assert world.landed() == ["a"]


def test_a_check_that_was_never_green_gets_one_round(world):
    world.commit({"src/legacy": "BAD\n"})
    assert "red on main too" in world.go()
    assert builds(world) == "aa"
    assert "`unit` was already red on main" in world.brief("a")
    world.doit()
    assert builds(world) == ""


def test_a_criterions_command_gets_all_its_rounds(world):
    world.node("a", acceptance_criteria=[{"criterion": "Third", "command": "grep 3 src/a.txt"}])
    world.go(code=0)
    assert builds(world) == "aaa"
    assert "Repairing `" in world.brief("a").partition("What earlier rounds tried")[2]


def test_an_outage_of_setup_costs_no_round_and_no_call_without_its_packages(world):
    world.rules(worktree={"setup": f"test ! -e {world.log}/down"}, parallel={"max": 1})
    world.node("b")
    world.script("a.builder-build", "usual; touch $LOG/down")
    assert "setup fails on main too" in world.go()
    assert builds(world) == "a"
    (world.log / "down").unlink()
    world.doit(code=0)
    assert builds(world) == "b"


def test_nor_does_an_outage_that_is_over_by_the_time_that_main_is_tried(world):
    world.rules(worktree={"setup": f"! {{ rm {world.log}/one || rm {world.log}/two; }}"})
    world.script("builder-build", "usual; touch $LOG/one $LOG/two")
    world.go(code=0)
    assert builds(world) == "a"


def test_work_that_breaks_setup_is_repaired(world):
    world.rules(worktree={"setup": "! grep -qs 'work 1' src/a.txt"})
    world.go(code=0)
    assert (builds(world), world.packet("a")["evidence"]["name"]) == ("aa", "setup")


@pytest.mark.slow
def test_a_park_on_a_check_is_lifted_by_mending_its_command(world):
    world.rules(g2={"unit": "test ! -e src/a.txt"})
    world.go()
    assert (world.states(), len(builds(world))) == ({"a": "parked"}, 4)
    world.rules(g2={"unit": "true"})
    world.go(code=0)
    assert builds(world) == ""


class TestABuilderThatChangesNothing:
    def test_is_heard_once_everywhere_and_a_note_answers_it(self, world):
        world.rules(notify={"command": f"cat >> {world.log}/notices"}, review={"build_ahead": 2})
        world.node("b", depends_on=["a"])
        asks = "result 'summary: Not yet' 'needs: [Break the API?, Break the API?]'"
        world.script("a.builder-build", f'grep -q "Yes, do" "$GDDC_PACKET" && usual || {asks}')
        world.publish(), world.tick(), world.tick()
        assert (builds(world), world.states()) == ("a", {"a": "human-review", "b": "pending"})
        receipt = world.gddc("review", "a")
        assert receipt.split("\n\n")[1] == "The Builder says\n  Not yet"
        for text in (receipt, world.gddc("status"), (world.log / "notices").read_text()):
            assert text.count("Break the API?") == 1
        world.doit("g/a:g2")
        world.gddc("review", "a", "retry", "--note", "Yes, do")
        assert world.status()["a"]["questions"] == []
        world.doit(code=0)
        assert (builds(world), world.landed()) == ("ab", ["a", "b"])
        assert "It asked the owner: Break the API?" in world.brief("a")

    def test_is_closed_with_no_commit_by_an_accept(self, world):
        world.script("builder-build", "result 'summary: It is done already'")
        world.go()
        main = world.git("rev-parse", "main")
        assert "It is closed" in world.gddc("review", "a", "accept")
        world.doit(code=0)
        assert (builds(world), world.git("rev-parse", "main")) == ("a", main)

    def test_is_still_empty_after_the_work_below_it_has_landed(self, world):
        world.rules(review={"always": True, "build_ahead": 1})
        world.node("b", depends_on=["a"])
        world.script("b.builder-build", "true")
        world.go(), world.accept("a"), world.doit()
        assert "It is closed" in world.gddc("review", "b", "accept")

    @pytest.mark.parametrize(("test", "state"), [("fine", "closed"), ("RED", "human-review")])
    def test_after_test_mode_goes_on_only_if_that_is_green(self, world, test, state):
        world.rules(color={"yellow": {"reviewer": False}}, g2={"unit": "! grep -rqs RED tests"})
        world.script("builder-test", f"put tests/test_a.txt {test}")
        world.script("builder-build", "true")
        world.go(code=DONE_OR_WAITS)
        assert (builds(world), world.states()) == ("aa", {"a": state})
        assert state == "closed" or "cannot land" in world.gddc("review", "a", "accept", code=1)

    def test_in_a_repair_is_checked_once_more_and_parks_with_its_words(self, world):
        world.script("builder-build", 'put src/a.txt BAD; result "summary: Try $N"')
        assert "changed nothing to mend `unit`: Try 2" in world.go()
        assert (builds(world), world.states()) == ("aa", {"a": "parked"})

    def test_in_a_repair_leaves_the_verdict_and_the_answer_standing(self, world):
        twice = f"test ! -e src/a.txt || ! {{ rm {world.log}/one || rm {world.log}/two; }}"
        world.rules(color=None, review={"always": True}, g2={"unit": twice})
        world.script("builder-build", "put src/a.txt same")
        world.go(), world.accept("a"), world.calls()
        world.rules(g2={"unit": f"{twice} # edited"})
        for name in ("one", "two"):
            (world.log / name).touch()
        world.go(code=0)
        assert world.calls() == ["a builder-build"]


def test_a_blocked_builder_parks_with_its_reason_and_its_work(world):
    world.script("builder-build", "usual; [ $N != 1 ] || result 'blocked: No API key'")
    assert "its Builder is blocked: No API key" in world.go()
    assert "src/a.txt" in world.files("change/a")
    world.gddc("review", "a", "retry", "--note", "Use the fake")
    world.doit(code=0)
    assert builds(world) == "aa"


def test_the_orchestrator_reads_each_open_question_once(world):
    world.script("builder-build", 'put src/a.txt "BAD $N"; result "needs: [Which port?]"')
    world.go()
    assert world.brief("a", "orchestrator").count("Which port?") == 1


def test_the_repair_table_takes_over_from_the_second_repair(world):
    world.rules(builder={"model": "small", "repair": {"model": "large"}})
    model = "$(grep -o 'small\\|large' \"$GDDC_PACKET\")"
    world.script("builder-build", f'echo {model} >> $LOG/models; put src/a.txt "BAD $N"')
    world.go()
    assert (world.log / "models").read_text().split() == ["small", "small", "large", "large"]
    world.rules(builder={"repair": {"executor": "critic"}}, color=None)
    assert [each["code"] for each in world.diagnostics()] == ["same-family"]


def test_a_scope_that_can_hold_no_test_has_no_test_mode(world):
    world.rules(color=None)
    world.node("b", paths=["notes.txt"])
    assert [world.json("classify", name)["tests_first"] for name in "ab"] == [True, False]


@pytest.mark.slow
def test_the_report_says_where_the_money_went(world):
    world.rules(color={"yellow": {"tests_first": False}}, review={"always": True})
    world.commit({"src/a.txt": "start\n"})
    world.script("builder-build", "usual; [ $N != 1 ] || put src/a.txt BAD")
    world.script("reviewer", '[ $N = 1 ] && result "verdict: ko" || result "verdict: ok"')
    world.go()
    world.gddc("review", "a", "retry", "--note", "Again")
    world.doit()
    world.commit({"src/a.txt": "mine\n"})
    world.doit()
    rows = world.json("report", "--by", "cause", "--json")["rows"]
    assert {row["cause"]: row["calls"] for row in rows} == {
        "first build": 1,
        "red check": 2,
        "Reviewer's finding": 2,
        "owner's note": 2,
        "conflict": 2,
    }


def test_the_briefs_of_two_rounds_begin_alike(world):
    world.script("builder-build", "cp $LOG/a.$GDDC_ROLE.md $LOG/$N.md; put src/a.txt BAD$N")
    world.go()
    first, second = ((world.log / f"{n}.md").read_text().partition("## This round") for n in (1, 2))
    assert (first[0], "## Scope" in first[0]) == (second[0], True)
