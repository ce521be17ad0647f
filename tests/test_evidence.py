"""What a receipt proves, what it flags, and what it says of the rounds."""

import pytest

RUNS_TESTS = "for t in tests/*.sh; do grep -qs $t tests/ignore || sh $t || exit 1; done"
TEST = "put tests/test_a.sh 'echo wanted src/a.txt; test -e src/a.txt'"


@pytest.fixture
def world(world):
    world.commit({"tests/test_old.sh": "true\n", "src/lib.sh": "helper() { true; }\n"})
    world.rules(g2={"unit": world.logged("unit", RUNS_TESTS)}, review={"always": False})
    world.node("a", paths=["src/**", "tests/**"])
    world.script("builder-test", TEST)
    return world


def receipt(world):
    world.go(code=None)
    return world.json("review", "a", "--json")


def test_tests_that_fail_without_the_work_are_its_proof_and_cost_one_run(world):
    found = receipt(world)
    assert (found["flags"], world.landed()) == ([], ["a"])
    assert found["proof"] == {
        "outcome": "fails",
        "says": "its tests fail without the work",
        "check": "unit",
        "output": "wanted src/a.txt",
        "is_expected": True,
    }
    assert world.checks().count("a unit") == 3  # on main for g0, with the work, and without it
    assert "its tests fail without the work" in world.brief("a", "reviewer")
    assert "| wanted src/a.txt" in world.gddc("review", "a")


@pytest.mark.parametrize(
    ("test_mode", "kind", "says", "is_expected"),
    [
        ("put tests/test_a.sh true", "Feature", "its tests pass without the work", False),
        ("put tests/test_a.sh true", "Refactor", "its tests pass without the work", True),
        ("true", "Feature", "no proof: no test has changed", False),
    ],
)
@pytest.mark.slow
def test_other_tests_prove_nothing(world, test_mode, kind, says, is_expected):
    world.node("a", paths=["src/**", "tests/**"], kind=kind)
    world.script("builder-test", test_mode)
    proof = receipt(world)["proof"]
    assert (proof["says"], proof["is_expected"], world.landed()) == (says, is_expected, ["a"])


def test_a_red_base_gives_no_proof(world):
    world.commit({"tests/test_old.sh": "test -e src/a.txt\n"})
    assert receipt(world)["proof"]["outcome"] == "red-base"


def test_a_test_inside_the_source_is_on_the_test_side_and_its_stub_may_go(world):
    world.rules(g2={"unit": "sh src/lib.sh"})
    world.script(
        "builder-test",
        "(echo 'false # todo!'; echo 'test -e src/a.txt') >> src/lib.sh",
    )
    world.script("builder-build", "usual; sed -i /todo/d src/lib.sh")
    world.node("a", paths=["src/lib.sh", "src/a.txt", "tests/**"])
    found = receipt(world)
    assert (found["proof"]["outcome"], found["flags"]) == ("fails", [])


@pytest.mark.parametrize(
    ("test_mode", "build", "flag"),
    [
        (TEST, "put tests/ignore tests/test_a.sh", "failed without the work after test mode"),
        ("echo 'helper x' >> src/lib.sh", "sed -i /x/d src/lib.sh", "has lost 1 line that test"),
        (TEST, "put src/a.orig old", "src/a.orig looks like a leftover"),
    ],
)
@pytest.mark.parametrize("after_merge", [False, True])
@pytest.mark.slow
def test_a_flag_stops_for_a_person_whatever_the_rules_say(
    world, test_mode, build, flag, after_merge
):
    world.rules(review={"always": after_merge, "after_merge": after_merge})
    world.script("builder-test", test_mode)
    world.script("builder-build", f"usual; {build}")
    assert flag in world.go()
    assert (world.landed(), world.states()) == ([], {"a": "human-review"})
    assert flag in world.gddc("review", "a") and flag in world.brief("a", "reviewer")
    world.commit({"README.md": "Main has moved\n"})
    world.accept("a")
    world.checks()
    world.doit(code=0)
    assert (world.landed(), world.checks()) == (["a"], ["a unit", "a full"])


def test_a_flag_goes_with_its_cause(world):
    world.script("builder-build", "usual; [ $N = 1 ] && put src/a.orig old || rm src/a.orig")
    world.go()
    world.gddc("review", "a", "retry", "--note", "Tidy up")
    world.doit(code=0)
    assert world.landed() == ["a"]


def test_no_attribute_hides_a_line_and_what_is_not_shown_is_listed(world):
    world.commit({".gitattributes": "* -diff\n"})
    world.script(
        "builder-build", "usual; printf 'a\\0b' > src/b; yes x | head -c 6000000 > src/big"
    )
    world.script("reviewer", "usual; cp $(dirname $GDDC_PACKET)/patch.diff $LOG/patch")
    found = receipt(world)
    assert found["work"][0]["unseen"] == ["src/b", "src/big"]
    assert found["flags"] == [{"kind": "large", "path": "src/big", "why": "is 6.0 MB"}]
    assert "+work 1" in (world.log / "patch").read_text()
    assert "+work 1" in world.gddc("review", "a", "--diff")
    assert "src/b, src/big" in world.brief("a", "reviewer")
    [kept] = world.root.glob(".gddc/nodes/**/patch.diff")
    assert kept.stat().st_size < 10_000


@pytest.mark.parametrize(
    ("more", "claim"), [("", "Adds the feature"), ("'claim: All of it'", "All of it")]
)
@pytest.mark.slow
def test_the_claim_is_of_the_whole_work_and_each_round_has_a_line(world, more, claim):
    first = "put src/a.txt UGLY; result 'summary: Adds the feature'"
    repair = f"put src/a.txt good; result 'summary: Tidied' {more}"
    world.script("builder-build", f"if [ $N = 1 ]; then {first}; else {repair}; fi")
    found = receipt(world)
    assert (found["claim"], claim in world.git("log", "-1")) == (claim, True)
    assert [(each["number"], each["task"], each["summary"]) for each in found["rounds"]] == [
        (1, "wrote tests", ""),
        (2, "built", "Adds the feature"),
        (3, "repaired `full`", "Tidied"),
    ]


def test_a_receipt_names_a_check_that_the_colour_asks_for_and_the_rules_lack(world):
    world.rules(color={"yellow": {"mutation": True}}, review={"always": True})
    world.go()
    assert "asks for mutation testing, and [g3] has no check" in world.gddc("review", "a")
    world.rules(g3={"mutation": "true"})
    assert receipt(world)["missing_checks"] == []


def test_conflict_markers_are_red(world):
    world.script("builder-build", "usual; [ $N != 1 ] || echo '>>>>>>> other' >> src/a.txt")
    world.go(code=0)
    assert "src/a.txt has conflict markers" in world.packet("a")["evidence"]["output"]


def test_the_diff_since_an_answer_has_nothing_that_only_came_from_main(world):
    world.rules(review={"always": True})
    world.script("builder-build", "usual; [ $N != 1 ] || echo 'first() { true; }' >> src/lib.sh")
    world.go()
    assert "not answered" in world.gddc("review", "a", "--diff", "--since-answer", code=1)
    world.gddc("review", "a", "retry", "--note", "Again")
    world.commit({"src/lib.sh": "# From main\n\nhelper() { true; }\n", "src/new": "From main\n"})
    world.doit()
    since = world.gddc("review", "a", "--diff", "--since-answer").splitlines()
    changed = [line for line in since if line[0] in "+-" and line[1] != line[0]]
    assert changed == ["-work 1", "+work 2"]
    assert "+first()" in world.gddc("review", "a", "--diff")
