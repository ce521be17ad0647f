"""A deep graph is built in one run, and lands after one sitting."""

import pytest
from world import wait_until


@pytest.fixture
def world(world):
    world.quick(review={"build_ahead": 5})
    world.script("builder-build", 'usual; ls src | tr "\\n" " " > $LOG/$GDDC_NODE.saw')
    return world


def chain(world, names):
    for before, name in zip(["", *names], names, strict=False):
        world.node(name, depends_on=list(before))
    return world.go()


def built(*names):
    return [f"{name} builder-build" for name in names]


def saw(world, name):
    return (world.log / f"{name}.saw").read_text().replace(".txt", "").split()


@pytest.mark.slow
def test_a_chain_of_five_takes_one_run_one_sitting_and_five_rounds(world):
    chain(world, "edcba")
    assert world.states() == dict.fromkeys("abcde", "human-review")
    assert (saw(world, "a"), world.landed()) == (list("abcde"), [])
    shown = world.gddc("review", "c")
    assert ("src/c.txt" in shown, "src/d.txt" in shown) == (True, False)
    world.accept(*"abcde")
    world.run("doit")
    assert (world.landed(), world.calls()) == (list("edcba"), built(*"edcba"))
    assert world.git("diff", "--name-only", "main^", "main") == "src/a.txt"


@pytest.mark.slow
def test_it_goes_no_deeper_than_the_setting_and_goes_on_as_nodes_land(world):
    world.rules(review={"build_ahead": 1})
    chain(world, "abc")
    assert world.states() == {"a": "human-review", "b": "human-review", "c": "pending"}
    world.accept("a")
    world.doit()
    assert world.states() == {"a": "closed", "b": "human-review", "c": "human-review"}


@pytest.mark.slow
def test_a_diamond_sees_both_sides_and_lands_after_them(world):
    for name, needs in {"a": "", "b": "a", "c": "a", "d": "bc"}.items():
        world.node(name, depends_on=list(needs))
    world.go()
    assert (saw(world, "b"), saw(world, "d")) == (list("ab"), list("abcd"))
    world.accept(*"abd")
    world.doit()
    assert (world.landed(), world.states()["d"]) == (list("ab"), "pending")
    world.accept("c")
    world.run("doit")
    assert (world.landed(), len(world.calls())) == (list("abcd"), 4)


@pytest.mark.slow
def test_after_a_retry_its_descendants_are_checked_again_and_only_a_red_one_gets_a_round(world):
    agrees = '[ $GDDC_NODE != c ] || [ "$(cat src/a.txt)" = "$(cat src/c.txt)" ]'
    world.rules(g2={"agrees": f"test ! -e src/c.txt || {agrees}"})
    chain(world, "abc")
    world.calls()
    world.gddc("review", "a", "retry")
    world.doit()
    assert (world.calls(), set(world.states().values())) == (built("a", "c"), {"human-review"})
    assert world.git("show", "change/c:src/a.txt") == "work 2"


@pytest.mark.slow
def test_a_block_in_the_middle_holds_all_that_was_built_on_it(world):
    chain(world, "abc")
    world.accept("a", "c")
    world.gddc("review", "b", "block")
    world.doit()
    assert world.states() == {"a": "closed", "b": "rejected", "c": "pending"}


@pytest.mark.slow
def test_none_of_a_dropped_dependency_lands_even_after_a_persons_commit(world):
    world.node("a")
    world.node("b", depends_on=["a"], paths=["src/**"])
    world.go()
    world.commit({"src/mine.txt": "mine\n"}, branch="change/b")
    world.doit()
    world.node("b", paths=["src/**"])
    world.go()
    world.gddc("review", "b", "accept", "--receipt", world.status()["b"]["receipt"])
    world.doit()
    assert world.landed() == ["b"]
    assert {name for name in world.files() if "src" in name} == {"src/b.txt", "src/mine.txt"}


def test_the_days_budget_holds_ahead_too(world):
    world.rules(limits={"day_usd": 1})
    world.script("builder-build", 'usual; result "cost_usd: 0.6"')
    chain(world, "abc")
    assert world.calls() == built("a", "b")


def test_nothing_is_built_on_a_spike_and_dependencies_that_conflict_are_mended_first(world):
    world.node("s", kind="Spike")
    world.node("t", depends_on=["s"])
    for name in "ab":
        world.node(name, paths=["src/same.txt"])
        world.script(f"{name}.builder-build", f"put src/same.txt {name}$N")
    world.node("c", depends_on=["a", "b"])
    world.script("c.builder-build", "cp src/same.txt src/c.txt")
    world.go()
    assert (len(world.calls()), world.states()["t"]) == (5, "pending")
    assert world.git("show", "change/c:src/c.txt") in ("a2", "b2")


def test_an_answer_during_a_run_takes_effect_in_that_run(world):
    world.rules(review={"build_ahead": 0, "always": False})
    world.node("a", human_gate=True)
    world.node("b", depends_on=["a"])
    world.node("slow")
    world.script("slow.builder-build", "pause; usual")
    world.gddc("compile")
    run = world.start("doit")
    wait_until(lambda: world.states()["a"] == "human-review")
    world.accept("a")
    wait_until(lambda: world.landed() == ["a", "b"])
    world.unpause()
    assert run.wait(60) == 0, run.stdout.read()
