"""Work that a person hands in."""

import pytest


@pytest.fixture
def person(world):
    world.node("a", allowed_execution_modes=["human"], required_artifacts=["decision.md"])
    world.write("decision.md", "We chose blue.")
    return world


def test_a_note_or_an_artifact_goes_straight_to_review(person):
    assert "gddc submit g/a" in person.go()
    person.gddc("submit", "a", code=2)
    person.gddc("submit", "a", "--note", "Painted")
    assert "MISSING: decision.md" in person.gddc("review", "a")
    person.gddc("review", "a", "retry", "--note", "Say why")
    assert "hand it in again (Say why)" in person.doit()
    person.gddc("submit", "a", "--artifact", "decision.md")
    kept = person.json("review", "a", "--json")["artifacts"]["decision.md"]
    assert (person.root / kept).read_text() == "We chose blue."
    person.accept("a")
    person.doit(code=0)
    assert (person.code, person.calls(), person.landed()) == (0, [], [])


def test_a_commit_passes_the_same_gates_and_a_red_one_waits_for_the_person(person):
    person.commit({"src/a.txt": "BAD\n"}, branch="mine")
    person.gddc("submit", "a", "--ref", "mine", "--artifact", "decision.md")
    assert "`unit` is red" in person.doit()
    assert (person.calls(), person.states()) == ([], {"a": "g2"})
    person.commit({"src/a.txt": "good\n"}, branch="mine")
    person.gddc("submit", "a", "--ref", "mine")
    person.doit()
    assert person.calls() == ["a reviewer"]
    person.accept("a")
    person.doit(code=0)
    assert person.git("show", "main:src/a.txt") == "good"


def test_work_handed_in_for_an_agents_node_skips_the_builder(world):
    world.node("a")
    assert "--ref" in world.gddc("submit", "a", "--note", "Trust me", code=2)
    world.commit({"src/a.txt": "good\n"}, branch="change/a")
    world.gddc("submit", "a")
    world.doit()
    assert (world.calls(), world.states()) == (["a reviewer"], {"a": "human-review"})


def test_what_cannot_be_handed_in(person):
    person.node("b", allowed_execution_modes=["human"], depends_on=["a"])
    assert "waits for g/a" in person.gddc("submit", "b", "--note", "Early", code=1)
    assert "no commit `nope`" in person.gddc("submit", "a", "--ref", "nope", code=2)
    assert "nothing that is not on main" in person.gddc("submit", "a", "--ref", "main", code=1)
