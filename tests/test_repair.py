"""Red gates: rounds, the replan, parks, and the ways out."""

import pytest

BUILD, REVIEW = "a builder-build", "a reviewer"


@pytest.fixture
def one(world):
    world.node("a")
    return world


def test_a_red_check_gives_the_builder_its_output(one):
    one.rules(g2={"unit": "! grep -rs BAD src"})
    one.script("builder-build", '[ $N = 1 ] && put src/a.txt "BAD line" || usual')
    one.go()
    assert one.calls() == ["a builder-test", BUILD, BUILD, REVIEW]
    assert one.packet("a")["evidence"] == {
        "gate": "g2",
        "name": "unit",
        "command": "! grep -rs BAD src",
        "output": "src/a.txt:BAD line",
    }
    assert "BAD line" in one.brief("a")


@pytest.mark.slow
def test_three_rounds_a_replan_and_one_more_then_a_park_that_a_fix_on_main_lifts(one):
    one.rules(g2={"unit": "test ! -e src/a.txt -o -e tool.cfg"})
    one.script("orchestrator", "result 'summary: tool.cfg is missing' 'next: build'")
    assert "parked: G2 still red after 3 retries and 1 replan" in one.gddc("launch", "a", code=1)
    assert one.calls() == ["a builder-test", BUILD, BUILD, BUILD, "a orchestrator", BUILD]
    assert "tool.cfg is missing" in one.brief("a")
    assert "Replan: tool.cfg is missing" in one.gddc("inbox", "a")
    one.commit({"tool.cfg": ""})
    assert "gddc launch g/a" in one.doit()
    assert one.calls() == []
    assert "Paused at G4" in one.gddc("launch", "a")
    assert one.calls() == [REVIEW]


def test_the_orchestrator_may_return_to_test_mode(one):
    one.rules(limits={"builder_retries": 1}, g2={"unit": "! grep -qs 'test 1' tests/*"})
    one.script("orchestrator", "result 'summary: the test is wrong' 'next: test'")
    one.go()
    assert one.calls() == [
        "a builder-test",
        BUILD,
        "a orchestrator",
        "a builder-test",
        BUILD,
        REVIEW,
    ]
    assert "the test is wrong" in one.brief("a", "builder-test")


def test_the_orchestrator_may_ask_for_a_person(one):
    one.quick(limits={"builder_retries": 1}, orchestrator={"executor": "critic"})
    one.script("builder-build", "put src/a.txt BAD")
    one.script("orchestrator", "result 'summary: the criteria clash' 'next: human'")
    assert "asks for a person" in one.go()
    assert one.calls() == [BUILD, "a orchestrator"]
    one.script("builder-build", "usual")
    one.gddc("review", "a", "retry", "--note", "Drop the second")
    one.doit()
    assert one.packet("a")["notes"] == ["Drop the second"]
    assert one.states() == {"a": "human-review"}


def test_g3_gets_one_fix_and_is_checked_again_from_g2(one):
    one.quick()
    one.script("builder-build", 'put src/a.txt "UGLY $N"')
    assert "G3 still red after 1 fix" in one.go()
    assert one.calls() == [BUILD, BUILD]
    with_the_work, on_main = ["a unit", "a full", "a full"], ["a unit", "a full"]
    assert one.checks()[1:] == (with_the_work + on_main) * 2


def test_a_ko_gets_one_fix_and_a_second_review(one):
    one.script("reviewer", "result 'verdict: KO' 'findings: [Too slow]'")
    assert "the Reviewer still says no after 1 fix" in one.go()
    assert one.calls() == ["a builder-test", BUILD, REVIEW, BUILD, REVIEW]
    assert "Too slow" in one.brief("a")


@pytest.mark.parametrize(
    "script",
    [
        "echo 'Looks ok to me'",
        "result 'It is ok'",
        "result 'verdict: ko' 'verdict: ok'",
        "result 'verdict: ok, mostly'",
        "usual; exit 1",
        "echo 'verdict: ok' > $TMPDIR/v; ln -s $TMPDIR/v $GDDC_OUT/result.yaml",
        "mkfifo $GDDC_OUT/result.yaml",
    ],
)
@pytest.mark.slow
def test_a_reviewer_without_a_clear_ok_has_not_approved(one, script):
    one.node("a", kind="No-code")
    one.script("reviewer", script)
    assert "parked: the Reviewer gave no clear verdict" in one.go()
    assert one.calls() == [BUILD, REVIEW, REVIEW]


def test_a_builder_that_crashes_has_not_finished_and_keeps_its_edits(one):
    one.quick()
    one.script("builder-build", "usual; echo out of memory; exit 9")
    assert "exited with an error in 3 rounds" in one.go()
    assert "out of memory" in one.gddc("inbox", "a")
    assert one.git("show", "change/a:src/a.txt") == "work 3"


def test_mending_the_scope_of_a_parked_node_skips_the_builder(one):
    one.quick(limits={"builder_retries": 1, "replans": 0})
    one.script("builder-build", "usual; put lib/extra.txt x")
    one.go()
    one.calls()
    one.node("a", paths=["src/", "lib/"])
    one.go()
    assert (one.calls(), one.states()) == ([], {"a": "human-review"})


def test_a_fix_made_in_the_worktree_of_a_parked_node_is_taken_in(one):
    one.quick(limits={"builder_retries": 1, "replans": 0})
    one.script("builder-build", "put src/a.txt BAD")
    one.go()
    (one.folder / "project.worktrees/a/src/a.txt").write_text("mended\n")
    one.gddc("launch", "a")
    assert (one.calls(), one.git("show", "change/a:src/a.txt")) == ([BUILD], "mended")


def test_a_parked_node_holds_only_its_dependents(one):
    one.quick(limits={"builder_retries": 1, "replans": 0}, review={"always": False})
    one.node("b", depends_on=["a"])
    one.node("c")
    one.script("a.builder-build", "put src/a.txt BAD")
    one.go()
    assert one.states() == {"a": "parked", "b": "pending", "c": "closed"}


def test_a_node_budget_parks_it_and_an_unknown_cost_is_not_zero(one):
    one.rules(limits={"node_usd": 1.5})
    one.script("builder-build", "usual; result 'cost_usd: 0.5'")
    assert "the node spent 1.50 USD of its budget of 1.50 USD" in one.go()
    assert "0.50 USD and 1 call of unknown cost" in one.gddc("inbox", "a")


def test_the_days_budget_holds_for_nodes_side_by_side(one):
    one.quick(limits={"day_usd": 2}, parallel={"max": 4})
    for name in "bcd":
        one.node(name)
    assert "day_usd" in one.go()
    assert len(one.calls()) == 2
