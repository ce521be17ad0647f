"""A node's way from ready to closed, and the three answers."""

import pytest

FIRST_RUN = ["a builder-test", "a builder-build", "a reviewer"]


@pytest.fixture
def chain(world):
    world.node("a", resolution="Use src/a.txt")
    world.node("b", depends_on=["a"])
    assert "gddc review g/a accept" in world.go()
    assert world.calls() == FIRST_RUN
    return world


def test_a_run_stops_at_review_and_a_second_run_does_nothing(chain):
    assert chain.code != 0
    # The first is g0's, on main, and the last has only the tests.
    assert chain.checks() == ["a unit", "a unit", "a full", "a unit"]
    assert "gddc review g/a accept" in chain.doit()
    assert (chain.calls(), chain.checks(), chain.landed()) == ([], [], [])
    a, b = chain.status().values()
    assert (a["state"], a["waiting_on"], b["state"]) == ("waiting", "human-review", "pending")
    assert list(a["gates"].values()) == [*["passed"] * 5, "waiting", "pending"]


@pytest.mark.slow
def test_accept_lands_one_commit_and_builds_the_dependents(chain):
    chain.checks()
    before = chain.git("rev-parse", "main")
    chain.gddc("review", "a", "accept", "--by", "the owner")
    chain.doit()
    assert chain.landed() == ["a"]
    assert chain.git("rev-parse", "main^") == before
    assert "Accepted by the owner" in chain.git("log", "-1")
    assert (chain.root / "src/a.txt").read_text() == "work 1\n"
    assert chain.checks() == ["b unit", "b full", "b unit"]
    assert chain.packet("b")["dependencies"] == [
        {"node": "g/a", "title": "Make a", "summary": "built a", "resolution": "Use src/a.txt"}
    ]
    chain.accept("b")
    chain.doit(code=0)
    assert (chain.code, chain.landed()) == (0, ["a", "b"])
    assert not list(chain.folder.glob("project.worktrees/[!.]*"))
    assert "is closed" in chain.gddc("review", "a", "retry", code=1)
    assert "built a" in chain.gddc("review", "a")


def test_retry_gives_one_more_round_with_the_note(chain):
    chain.gddc("review", "a", "retry", "--note", "Use tabs")
    chain.doit()
    assert chain.calls() == ["a builder-build", "a reviewer"]
    assert chain.packet("a")["notes"] == ["Use tabs"]
    assert "Use tabs" in chain.brief("a")
    assert chain.states() == {"a": "human-review", "b": "pending"}
    chain.accept("a")


def test_block_holds_the_dependents_until_a_retry(chain):
    chain.gddc("review", "a", "block", "--note", "Not now")
    assert "blocked by Owner: Not now" in chain.doit()
    assert (chain.code != 0, chain.calls(), chain.landed()) == (True, [], [])
    assert chain.states() == {"a": "rejected", "b": "pending"}
    chain.gddc("review", "a", "retry")
    chain.doit()
    assert chain.states()["a"] == "human-review"


def test_there_is_no_answer_without_a_receipt(world):
    world.node("a")
    world.node("b", depends_on=["a"])
    assert "Run `doit` first" in world.gddc("review", "a", "accept", code=1)
    assert "waits for g/a" in world.gddc("review", "b", "accept", code=1)


def test_a_persons_commit_after_accept_needs_a_new_answer(chain):
    chain.accept("a")
    chain.commit({"src/a.txt": "by hand\n"}, branch="change/a")
    chain.doit()
    assert (chain.calls(), chain.landed()) == (["a reviewer"], [])
    chain.accept("a")
    chain.doit("g/a", code=0)
    assert chain.git("show", "main:src/a.txt") == "by hand"


def test_a_receipt_replaced_before_its_answer_must_be_named(chain):
    old = chain.status()["a"]["receipt"]
    chain.commit({"src/a.txt": "by hand\n"}, branch="change/a")
    chain.gddc("review", "a", "accept", code=1)
    chain.doit()
    new = chain.json("review", "a", "--json")["receipt"]
    assert f"--receipt {new}" in chain.gddc("review", "a", "accept", code=1)
    assert "not the current one" in chain.gddc("review", "a", "accept", "--receipt", old, code=1)
    chain.gddc("review", "a", "accept", "--receipt", new)


def test_without_always_only_risk_or_human_gate_stops_a_node(world):
    world.quick(review={"always": False})
    world.node("a")
    world.node("b", depends_on=["a"])
    world.node("c", depends_on=["b"], human_gate=True)
    world.go()
    assert world.states() == {"a": "closed", "b": "closed", "c": "human-review"}


def test_milestones_constraints_and_statuses(world):
    world.quick()
    world.node("done", status="Complete")
    world.node(
        "rule", type="constraint", constraints=["No globals"], paths=None, depends_on=["done"]
    )
    world.node("gate", type="milestone", paths=None, depends_on=["rule"])
    world.node("work", depends_on=["gate"])
    world.node("later", status="deferred")
    world.node("after", depends_on=["later"])
    assert "g/later is deferred" in world.go()
    assert world.states() == {
        "done": "closed",
        "rule": "closed",
        "gate": "human-review",
        "work": "pending",
        "later": "deferred",
        "after": "pending",
    }
    world.accept("gate")
    world.doit()
    assert world.calls() == ["work builder-build"]
    assert "No globals" in world.brief("work")


def test_a_provisional_node_is_only_reviewed_unless_it_is_retried(world):
    world.node("a", status="provisional")
    world.node("b", status="provisional")
    world.go()
    assert "saw no commit" in world.gddc("review", "a")
    world.gddc("review", "a", "retry")
    world.accept("b")
    world.doit()
    assert world.calls() == FIRST_RUN
    world.accept("a")
    world.doit(code=0)
    assert (world.code, world.landed()) == (0, ["a"])


def test_a_blocked_node_can_be_retried_after_a_commit_on_its_branch(world):
    world.quick()
    world.node("a", paths=["src/**"])
    world.go()
    world.gddc("review", "a", "block")
    world.commit({"src/mine.txt": "mine\n"}, branch="change/a")
    world.gddc("review", "a", "retry")
    world.doit()
    assert (world.states(), "src/mine.txt" in world.files("change/a")) == (
        {"a": "human-review"},
        True,
    )


def test_a_reviewer_gets_mains_instructions_and_the_rest_of_the_work(world):
    world.rules(color={"yellow": {"tests_first": False}})
    steering = ["docs/style.md", "docs/linked.md", "docs/rules/x.md", "deep/er/AGENTS.md"]
    world.commit(dict.fromkeys([*steering, "docs/plain.md"], "main\n"))
    world.commit({"CLAUDE.md": "See @docs/style.md."})
    world.commit({"opencode.json": '{"instructions": ["docs/rules/*.md"]}'})
    (world.root / "GEMINI.md").symlink_to("docs/linked.md")
    world.git("add", "GEMINI.md")
    world.git("commit", "-qm", "One file for two programs")
    added = ["src/agents.MD", "src/.claude/skills/x/SKILL.md", "docs/rules/new.md"]
    world.node("a", paths=None)
    edits = (f"put {name} work" for name in (*steering, *added, "docs/plain.md"))
    world.script("builder-build", "; ".join(edits))
    world.script("reviewer", "grep -rl --exclude-dir=.git '^work' . > $LOG/seen; usual")
    world.go()
    assert (world.log / "seen").read_text().split() == ["./docs/plain.md"]
    assert world.states() == {"a": "human-review"}
