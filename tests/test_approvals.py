"""The gates that a person opens before any work, and what risk adds."""

import pytest

RED = [{"color": "red", "paths": ["auth/**"], "reason": "Sign-in"}]
SCENARIO, TWIN = "features/a.feature", "features/hidden/a.feature"


@pytest.mark.slow
def test_red_zones_hold_all_but_spikes_until_they_are_approved_as_they_are(world):
    world.quick(zone=RED)
    world.node("a")
    world.node("s", kind="Spike", paths=["src/s.txt"])
    assert "gddc gate zones accept" in world.go()
    assert world.states() == {"a": "zones", "s": "human-review"}
    world.doit("g:zones")
    assert world.code != 0
    world.gddc("gate", "zones", "ok")
    world.doit("g:zones", code=0)
    world.doit()
    world.accept("a")
    world.rules(zone=[{"color": "red", "paths": ["auth/keys/**"]}])
    world.go()
    assert (world.landed(), world.states()["a"]) == ([], "zones")


@pytest.mark.slow
def test_a_red_node_needs_its_plan_approved_and_gets_mutation_and_a_deep_review(world):
    world.rules(
        g3={"mutation": world.logged("mutation")},
        builder={"model": "small", "red": {"model": "large"}},
    )
    world.node("a")
    world.node("r", min_color="red")
    assert "needs a `plan`" in world.go()
    assert "no `plan`" in world.gddc("gate", "plan", "ok", "r", code=1)
    world.node("r", min_color="red", plan="Carefully")
    world.gddc("gate", "plan", "ko", "r", "--note", "How?")
    assert "asked for changes" in world.doit()
    world.gddc("gate", "plan", "ok", "r")
    world.doit()
    assert {check for check in world.checks() if "mutation" in check} == {"r mutation"}
    assert [world.packet(name)["model"] for name in "ar"] == ["small", "large"]
    assert [world.packet(name, "reviewer")["review"] for name in "ar"] == ["quick", "deep"]
    assert "security" in world.brief("r", "reviewer")
    assert "Carefully" in world.brief("r")
    world.node("r", min_color="red", plan="Quickly")
    assert world.states()["r"] == "plan"
    assert "has no plan gate" in world.gddc("gate", "plan", "ok", "a", code=1)


def test_the_fast_lane_of_a_green_node_has_one_call(world):
    world.rules(zone=[{"color": "green", "paths": ["src/"]}], review={"always": False})
    world.node("a", paths=["src/a.txt"], resumable=True)
    world.go(code=0)
    assert (world.code, world.calls(), world.landed()) == (0, ["a builder-build"], ["a"])


class TestScenarios:
    @pytest.fixture
    def planned(self, world):
        world.quick()
        world.node("a", paths=["src/", SCENARIO])
        return world

    def test_there_must_be_one_to_approve(self, planned):
        assert "gddc gate G1 accept g/a" in planned.go()
        assert "git switch -c change/a" in planned.gddc("gate", "G1", "ok", "a", code=1)

    def test_approval_holds_for_their_content(self, planned):
        planned.commit({SCENARIO: "one", TWIN: "two"}, branch="change/a")
        planned.gddc("gate", "g1", "ok", "a")
        planned.commit({TWIN: "three"}, branch="change/a")
        planned.doit()
        assert (planned.calls(), planned.states()) == ([], {"a": "g1"})
        planned.gddc("gate", "G1", "ok", "a")
        planned.commit({"features/other.feature": "on main"})
        planned.doit()
        planned.accept("a")
        planned.doit(code=0)
        assert {SCENARIO, TWIN, "src/a.txt"} <= planned.files()

    def test_a_builder_cannot_change_one(self, planned):
        planned.rules(limits={"builder_retries": 1, "replans": 0})
        planned.commit({SCENARIO: "one"}, branch="change/a")
        planned.gddc("gate", "G1", "ok", "a")
        planned.script("builder-build", f"usual; put {SCENARIO} easier")
        assert "G2 still red" in planned.doit()
        assert "only a person writes" in planned.gddc("inbox", "a")

    def test_one_that_the_plan_lacks_stops_the_node_and_is_named(self, planned):
        planned.node("a", paths=["**"])
        planned.commit({SCENARIO: "one"}, branch="change/a")
        assert f"Add {SCENARIO} to `paths`" in planned.go()
        assert planned.calls() == []
