"""What an edit of the graph or the rules reruns."""

import pytest
from world import DONE_OR_WAITS, needs_sandbox

A = "graphs/g/nodes/a.yaml"


@pytest.fixture
def accepted(world):
    """Two nodes that are built and accepted, and not yet merged."""
    criterion = {"id": "own", "criterion": "It works", "command": world.logged("own")}
    world.node("a", acceptance_criteria=[criterion])
    world.node("b")
    world.go()
    world.accept("a", "b")
    world.calls(), world.checks()
    return world


def up_to_review(world):
    return world.go("g/a:human-review", "g/b:human-review", code=DONE_OR_WAITS)


@pytest.mark.slow
def test_a_comment_a_priority_or_the_layout_reruns_nothing(accepted):
    accepted.replace(A, "title: Make a", "# why\npriority: high\nstatus: ready\ntitle: 'Make a'")
    accepted.replace("rules.toml", "[g2]", "# checks\n[g2]")
    assert "gddc compile" in accepted.doit(code=3)
    assert accepted.code == 3
    up_to_review(accepted)
    assert (accepted.code, accepted.calls(), accepted.checks()) == (0, [], [])
    assert "up-to-date" in accepted.doit("info", "g/a:g2", code=0)


@pytest.mark.slow
def test_an_edited_check_reruns_alone_and_the_answer_holds(accepted):
    accepted.rules(g2={"unit": accepted.logged("new")})
    up_to_review(accepted)
    assert (accepted.code, accepted.calls(), sorted(accepted.checks())) == (
        0,
        [],
        ["a new", "b new"],
    )
    accepted.replace(A, "NODE own", "NODE edited")
    up_to_review(accepted)
    assert (accepted.code, accepted.calls(), accepted.checks()) == (0, [], ["a edited"])


@pytest.mark.slow
def test_an_edited_check_that_is_red_gets_a_round_and_a_new_answer(accepted):
    accepted.rules(g3={"full": "! grep -qs 'work 1' src/a.txt"})
    up_to_review(accepted)
    assert accepted.calls() == ["a builder-build", "a reviewer"]
    assert accepted.states() == {"a": "human-review", "b": "ready"}


@pytest.mark.slow
def test_an_edited_criterion_rebuilds_only_that_node_and_voids_its_answer(accepted):
    work = accepted.git("rev-parse", "change/a")
    accepted.replace(A, "It works", "It works well")
    accepted.go()
    assert accepted.calls() == ["a builder-test", "a builder-build", "a reviewer"]
    assert accepted.states() == {"a": "human-review", "b": "closed"}
    accepted.git("merge-base", "--is-ancestor", work, "change/a")


@pytest.mark.slow
def test_a_closed_node_stays_closed(accepted):
    accepted.doit(code=0)
    accepted.checks()
    accepted.replace(A, "It works", "It works well")
    accepted.rules(g2={"unit": "false"})
    assert accepted.go(code=0) == "Nothing to do.\n"
    assert (accepted.code, accepted.calls(), accepted.checks()) == (0, [], [])


@pytest.mark.slow
def test_a_new_zone_or_protected_path_is_held_against_accepted_work(accepted):
    accepted.rules(protected={"all": ["**/a.*"]})
    accepted.replace(A, "src/a.txt", "src/a.txt\n- src/*")
    accepted.replace(A, "- src/a.txt\n", "")
    accepted.go()
    assert accepted.landed() == ["b"]
    assert "src/a.txt is protected" in accepted.gddc("inbox", "a")


@needs_sandbox
@pytest.mark.parametrize("edit", ["defer", "red zone"])
def test_a_node_does_not_land_on_a_plan_that_changed_during_the_run(world, edit):
    world.quick(review={"always": False})
    world.node("a")
    world.script("builder-build", "usual; pause")
    run = world.paused_run()
    if edit == "defer":
        world.node("a", status="deferred")
    else:
        world.rules(zone=[{"color": "red", "paths": ["src/"]}])
    world.unpause()
    assert "gddc compile" in run.communicate()[0]
    assert world.landed() == []
    assert world.states() == {"a": "deferred" if edit == "defer" else "zones"}
