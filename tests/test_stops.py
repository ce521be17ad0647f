"""Every stop has the documented exit code, a plain cause, and a next command that goes on."""

import pytest
from world import needs_sandbox


@pytest.mark.parametrize(
    "line",
    [
        "doit >&-",
        "doit <&- >&- 2>&-",
        "doit -r json >&-",
        "doit | true",
        "doit > /dev/full",
        "gddc launch a >&-",
        "gddc launch a | true",
    ],
)
@pytest.mark.slow
def test_a_run_whose_output_goes_nowhere_does_its_work_in_silence(world, line):
    world.quick()
    world.node("a")
    world.gddc("compile")
    output = world.run("sh", "-c", line, code=None)
    assert (output, world.code < 3, world.states()) == ("", True, {"a": "human-review"})


def test_an_error_of_the_system_names_its_place(world):
    world.quick(parallel={"folder": "README.md/checkouts"})
    world.node("a")
    output = world.go()
    assert f"cannot use {world.root}/README.md/checkouts" in output
    assert "Errno" not in output


# Each stop is arranged by a function, which gives what its owner must mend first, if anything.
def a_receipt(w):
    pass


def a_replaced_receipt(w):
    w.go()
    w.node("a", why="Second thoughts")


def red_zones(w):
    w.rules(zone=[{"color": "red", "paths": ["auth/**"]}])


def a_plan(w):
    w.node("a", min_color="red", plan="Carefully")


def no_plan(w):
    w.node("a", min_color="red")
    return lambda: a_plan(w)


def scenarios(w):
    w.node("a", paths=["src/", "features/a.feature"])
    w.commit({"features/a.feature": "Feature: A"}, branch="change/a")


def no_scenarios(w):
    w.node("a", paths=["src/", "features/a.feature"])
    return lambda: w.commit({"features/a.feature": "Feature: A"}, branch="change/a")


def an_unplanned_scenario(w):
    w.commit({"features/a.feature": "Feature: A"}, branch="change/a")
    return lambda: w.node("a", paths=["src/", "features/a.feature"])


def a_persons_node(w):
    w.node("a", allowed_execution_modes=["human"])


def a_persons_red_work(w):
    a_persons_node(w)
    w.commit({"src/a.txt": "BAD"}, branch="change/a")
    w.gddc("submit", "a")
    return lambda: w.commit({"src/a.txt": "good"}, branch="change/a")


def no_builder(w):
    w.rules(builder=None)
    return lambda: w.rules(builder={"executor": "maker"})


def a_check_that_cannot_start(w):
    w.rules(g2={"unit": "missing-tool"})
    return lambda: (w.tools / "missing-tool").symlink_to(w.tools / "true")


def another_branchs_rules(w):
    w.publish()
    w.git("switch", "-qc", "side")
    w.commit({"graphs/g/project.yaml": "{}"})
    return lambda: w.git("switch", "-q", "main")


def red_checks(w):
    w.script("builder-build", "put src/a.txt BAD$N")
    return lambda: w.script("builder-build", "usual")


def a_failing_builder(w):
    w.script("builder-build", "exit 1")
    return lambda: w.script("builder-build", "usual")


def a_reviewer_that_says_no(w):
    w.rules(color={"yellow": {"tests_first": False}})
    w.script("reviewer", "result 'verdict: ko'")
    return lambda: w.script("reviewer", "usual")


def a_time_out(w):
    w.rules(limits={"agent_timeout_s": 0.5})
    w.script("builder-build", '[ "$N" != 1 ] || sleep 30; usual')
    return lambda: w.rules(limits={"agent_timeout_s": 60})


def the_nodes_budget(w):
    red = red_checks(w)
    w.rules(limits={"node_usd": 1})
    return lambda: (red(), w.rules(limits={"node_usd": 9}))


def the_days_budget(w):
    red = red_checks(w)
    w.rules(limits={"day_usd": 1})
    return lambda: (red(), w.rules(limits={"day_usd": 9}))


def an_outage(w):
    w.script("builder-build", '[ "$N" != 1 ] || exit 75; usual')
    return lambda: w.run("sleep", "5")


def a_persons_park(w):
    w.gddc("park", "a", "Not now", code=1)


def a_block(w):
    w.go()
    w.gddc("review", "a", "block")


def a_blocked_milestone(w):
    w.node("a", type="milestone", paths=None)
    a_block(w)


def variants(w):
    w.node("a", kind="Spike", variants=2, paths=["src/"])


def blocked_variants(w):
    variants(w)
    a_block(w)


def a_file_in_the_way(w):
    w.rules(review={"always": False})
    w.write("src/a.txt", "mine")
    return (w.root / "src/a.txt").unlink


def a_conflict(w):
    w.script("builder-build", '[ "$N" != 1 ] || usual')
    w.go()
    w.accept("a")
    w.commit({"src/a.txt": "theirs"})

    def merge_main():
        w.git("switch", "-q", "change/a")
        w.git("merge", "-q", "-X", "ours", "-m", "Merge", "main")
        w.git("switch", "-q", "main")

    return merge_main


def a_conflict_when_built_ahead(w):
    w.rules(review={"build_ahead": 1})
    w.node("first")
    w.node("a", depends_on=["first"])
    w.script("a.builder-build", '[ "$N" != 1 ] || usual')
    w.go()
    w.accept("first")
    return a_conflict(w)


def a_missing_remote(w):
    w.rules(push_main=True, review={"always": False})
    w.git("remote", "add", "origin", "../remote.git")
    return lambda: w.git("init", "-q", "--bare", "../remote.git")


def a_revert_by_hand(w):
    w.rules(review={"always": False})
    w.go(code=0)
    w.git("revert", "--no-edit", "HEAD")


def a_revert_that_conflicts(w):
    w.rules(review={"after_merge": True})
    w.go()
    w.commit({"src/a.txt": "edited"})
    w.gddc("review", "a", "block")

    def revert_it():
        w.git("rm", "-q", "src/a.txt")
        w.git("commit", "-qm", f"Revert\n\nThis reverts commit {w.git('rev-parse', 'HEAD^')}.")

    return revert_it


def a_failed_release(w):
    w.rules(review={"always": False}, release={"promote": f"test -e {w.log}/go"})
    return w.unpause


def a_rollback(w):
    steps = {"promote": "true", "observe": f"test -e {w.log}/go", "rollback": "true"}
    w.rules(review={"always": False}, release=steps)
    return w.unpause


STOPS = {  # where it stops, and the exit code of `gddc launch` on the way there
    a_receipt: ("human-review", 0),
    a_replaced_receipt: ("human-review", 0),
    red_zones: ("zones", 0),
    a_plan: ("plan", 0),
    no_plan: ("plan", 0),
    scenarios: ("g1", 0),
    no_scenarios: ("g1", 0),
    an_unplanned_scenario: ("build", 0),
    a_persons_node: ("build", 0),
    a_persons_red_work: ("g2", 0),
    no_builder: ("g0", 1),
    a_check_that_cannot_start: ("g0", 1),
    another_branchs_rules: ("g0", 1),
    red_checks: ("parked", 1),
    a_failing_builder: ("parked", 1),
    a_reviewer_that_says_no: ("parked", 1),
    a_time_out: ("parked", 1),
    the_nodes_budget: ("parked", 1),
    the_days_budget: ("g2", 0),
    an_outage: ("build", 0),
    a_persons_park: ("parked", None),
    a_block: ("rejected", 1),
    a_blocked_milestone: ("rejected", 1),
    variants: ("human-review", 0),
    blocked_variants: ("rejected", 1),
    a_file_in_the_way: ("merge", 1),
    a_conflict: ("parked", 1),
    a_conflict_when_built_ahead: ("parked", 1),
    a_missing_remote: ("merge", 1),
    a_revert_by_hand: ("rolled-back", 1),
    a_revert_that_conflicts: ("parked", 1),
    a_failed_release: ("parked", 1),
    a_rollback: ("rolled-back", 1),
}


@needs_sandbox
@pytest.mark.slow
@pytest.mark.parametrize("arrange", STOPS)
def test_the_printed_commands_carry_a_node_from_this_stop_to_its_end(world, arrange):
    state, code = STOPS[arrange]
    world.quick()
    world.node("a")
    mend = arrange(world)
    if code is not None:  # a launch would lift the park
        world.gddc("launch", "a", code=code)
    assert world.states()["a"] == state
    if mend:
        mend()
    for _ in range(8):
        before = world.status()["a"]
        if before["state"] == "closed":
            break
        assert before["command"], before
        output = world.do_as_told("a")
        assert "error:" not in output.lower()
        assert world.status()["a"] != before, output
    assert world.states()["a"] == "closed"


@pytest.mark.parametrize(
    ("arrange", "code"), [(a_receipt, 0), (red_checks, 1), (a_block, 1), (no_builder, 1)]
)
@pytest.mark.slow
def test_a_launch_says_which_dependency_holds_it(world, arrange, code):
    world.quick()
    world.node("a")
    world.node("b", depends_on=["a"])
    arrange(world)
    assert "\n    next: " in world.gddc("launch", "b", code=code).partition("g/b is pending")[0]
