"""A Builder may cross a fence by asking, and a person then decides."""

import pytest


@pytest.fixture
def world(world):
    world.quick(g3=None, review={"always": False})
    world.node("a")
    return world


def asking_for(path, named=None):
    return f"usual; put {path} new; result 'asks: [{{path: {named or path}, why: It needs it}}]'"


@pytest.mark.parametrize("after_merge", [False, True])
@pytest.mark.parametrize("named", ["deps/uv.lock", "./deps/"])
@pytest.mark.slow
def test_an_ask_stops_for_a_person_and_the_commit_records_the_grant(world, named, after_merge):
    world.rules(review={"always": after_merge, "after_merge": after_merge})
    world.script("builder-build", asking_for("deps/uv.lock", named))
    assert "it asks to change deps/uv.lock" in world.go()
    assert (world.landed(), len(world.calls())) == ([], 1)
    lead = world.gddc("review", "a").splitlines()[3:6]
    assert lead == ["Asks to change deps/uv.lock: It needs it", "  @@ -0,0 +1 @@", "  +new"]
    world.commit({"other.txt": ""})
    world.gddc("review", "a", "accept", "--by", "Owner")
    world.doit(code=0)
    assert "Granted by Owner: deps/uv.lock (It needs it)" in world.git("log", "-1")


def test_it_is_not_lost_in_a_list_of_receipts(world):
    world.node("b", human_gate=True), world.node("c", human_gate=True)
    world.script("a.builder-build", asking_for("uv.lock"))
    assert "it asks to change uv.lock" in world.go().partition("2 receipts wait")[0]


def test_it_stands_for_as_long_as_the_work_changes_that_path(world):
    rounds = f"1) {asking_for('uv.lock')};; 2) usual;; *) usual; rm uv.lock;;"
    world.script("builder-build", f"case $N in {rounds} esac")
    world.go()
    world.gddc("review", "a", "retry")
    world.doit()
    assert [ask["path"] for ask in world.json("review", "a", "--json")["asks"]] == ["uv.lock"]
    world.gddc("review", "a", "retry")
    world.doit(code=0)
    assert "Granted" not in world.git("log", "-1")


def test_crossing_without_asking_is_red_and_asking_then_mends_it(world):
    world.script("builder-build", "put uv.lock new; [ $N = 1 ] || result 'asks: uv.lock'")
    world.go()
    assert "list the file under `asks`" in world.brief("a")
    assert (len(world.calls()), world.states()) == (2, {"a": "human-review"})


@pytest.mark.parametrize("path", ["rules.toml", "secret/key", "mine/x", "features/a.feature"])
@pytest.mark.slow
def test_a_protected_path_or_a_scenario_cannot_be_asked_for(world, path):
    world.rules(protected={"all": ["secret/**"], "builder_build": ["mine/**"]})
    world.script("builder-build", asking_for(path))
    assert f"scope is red: {path}" in world.go()
    assert world.states() == {"a": "parked"}


def test_a_path_in_a_red_zone_waits_for_its_line_in_paths(world):
    world.rules(zone=[{"color": "red", "paths": ["auth/**"]}])
    world.gddc("gate", "zones", "ok")
    world.script("builder-build", asking_for("auth/keys.py"))
    said = world.go()
    assert ('- "auth/keys.py"' in said, "graphs/g/nodes/a.yaml" in said) == (True, True)
    assert (len(world.calls()), world.states()) == (1, {"a": "g2"})


class TestAFrozenTest:
    @pytest.fixture
    def world(self, world):
        world.rules(color=None)
        return world

    def test_can_be_asked_for_and_the_ask_outlives_the_ledger(self, world):
        world.script("builder-build", asking_for("tests/test_a.txt"))
        world.go()
        assert "tests/test_a.txt" in world.brief("a", "reviewer")
        world.lose_the_ledger(), world.calls(), world.go()
        assert (world.calls(), world.states()) == (["a reviewer"], {"a": "human-review"})

    @pytest.mark.parametrize("by", ["owner", "reviewer"])
    @pytest.mark.slow
    def test_needs_no_ask_in_answer_to_a_note_or_a_finding(self, world, by):
        world.node("a", human_gate=True)
        world.script("builder-build", "usual; [ $N = 1 ] || put tests/test_a.txt better")
        if by == "reviewer":
            world.script("reviewer", '[ $N = 1 ] && result "verdict: ko" || result "verdict: ok"')
        world.go()
        if by == "owner":
            world.gddc("review", "a", "retry", "--note", "A better test")
            world.doit()
        assert world.git("show", "change/a:tests/test_a.txt") == "better"
        assert (world.json("review", "a", "--json")["asks"], world.packet("a")["round"]) == ([], 3)
        assert "You may change the tests" in world.brief("a")
