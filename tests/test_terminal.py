"""The sitting, live progress and colour, through a pty."""

import pexpect
import pytest


def terminal(world, *argv, **env):
    settings = world.env | {"TERM": "xterm", "PAGER": "cat"} | env
    return pexpect.spawn(
        argv[0],
        list(argv[1:]),
        cwd=world.root,
        env=settings,
        encoding="utf-8",
        timeout=60,
        dimensions=(50, 120),
    )


def press(screen, prompt, keys):
    """Gives what was shown before the prompt."""
    screen.expect_exact(prompt)
    shown = screen.before
    if keys.isalpha():  # one key, and not a line
        screen.waitnoecho()
    screen.send(keys)
    return shown


def ended(screen):
    screen.expect(pexpect.EOF)
    screen.close()
    return screen.before


@pytest.fixture
def sit(world):
    return lambda *args: terminal(world, "gddc", "sitting", *args, NO_COLOR="1")


def test_approvals_come_by_what_they_unblock_and_each_is_confirmed(world, sit):
    world.quick(zone=[{"color": "red", "paths": ["auth/**"], "reason": "Sign-in"}])
    world.node("r", min_color="red", plan="Go slowly")
    world.node("s", paths=["src/s.txt", "features/s.feature"])
    world.node("t", depends_on=["s"])
    world.commit(
        {"features/s.feature": "Shown steps", "features/hidden/s.feature": "Unseen steps"},
        branch="change/s",
    )
    screen = sit()
    assert "auth/**: Sign-in" in press(screen, "[q]uit", "a")
    press(screen, "[y/n]", "n")
    press(screen, "[q]uit", "a")
    press(screen, "[y/n]", "y")
    shown = press(screen, "[q]uit", "a")
    assert shown.index("Scenario: features/s.feature") < shown.index("Shown steps")
    assert shown.index("Hidden example") < shown.index("Unseen steps")
    press(screen, "[y/n]", "y")
    assert "Go slowly" in press(screen, "[q]uit", "c")
    press(screen, "Note: ", "Say how\n")
    press(screen, "[y/n]", "y")
    assert "3 answers recorded" in ended(screen)
    assert world.states() == {"s": "ready", "r": "plan", "t": "pending"}
    assert "Say how" in world.status()["r"]["reason"]


@pytest.mark.slow
def test_receipts_with_their_diffs_and_variants(world, sit):
    world.quick()
    for name in "abc":
        world.node(name, acceptance_criteria=[{"criterion": "It works", "command": "true"}])
    world.node("m", type="milestone", depends_on=["b"])
    world.node("s", kind="Spike", paths=["src/s-*"], variants=2)
    claim = "criteria: [{number: 1, met: true, evidence: '[bold]See the test'}]"
    world.script(
        "builder-build",
        f"usual; yes line | head -100 >> src/$name.txt; result 'summary: Did it' \"{claim}\"",
    )
    world.rules(parallel={"max": 1})  # so they join the train in the order of the plan
    world.go()
    screen = sit()
    shown = press(screen, "[q]uit", "d")
    for expected in (
        "g/b · Make b",
        "unblocks 1 node",
        "claim:    met. [bold]See the test",
        "command:  passed",
        "press d",
    ):
        assert expected in shown
    assert "+line" not in shown  # it would push the receipt off the screen
    paged = press(screen, "[q]uit", "a")
    assert (paged.count("+line"), "g/b · Make b" in paged.rpartition("+line")[2]) == (100, True)
    press(screen, "[y/n]", "y")
    press(screen, "[q]uit", "r")
    press(screen, "Note: ", "Shorter\n")
    press(screen, "[y/n]", "y")
    press(screen, "[q]uit", "s")
    assert "+Use s-v2." in press(screen, "[q]uit", "o")
    press(screen, "Its number: ", "2\n")
    press(screen, "Note: ", "\n")
    press(screen, "[y/n]", "y")
    ended(screen)
    world.doit()
    assert (sorted(world.landed()), world.packet("a")["notes"]) == (["b", "s"], ["Shorter"])
    assert world.states()["c"] == "human-review"


def test_an_answer_is_not_recorded_for_text_that_changed_while_it_was_read(world, sit):
    world.node("r", min_color="red", plan="Go slowly")
    screen = sit("r")
    press(screen, "[q]uit", "a")
    world.node("r", min_color="red", plan="Drop the tables")
    press(screen, "[y/n]", "y")
    shown = press(screen, "[q]uit", "q")
    assert shown.index("Not recorded") < shown.index("Drop the tables")
    ended(screen)
    assert world.states() == {"r": "plan"}


def test_without_a_terminal_it_names_the_other_commands(world):
    assert "gddc gate" in world.gddc("sitting", code=1)


def test_a_long_run_shows_what_is_running_in_a_terminal(world):
    world.quick()
    world.node("a")
    world.script("builder-build", "usual; pause")
    world.gddc("compile")
    screen = terminal(world, "doit")
    screen.expect_exact("▶ g/a  builder-build  0:01")
    world.unpause()
    assert "gddc review g/a accept" in ended(screen)


@pytest.mark.parametrize("command", ["check", "board"])
def test_colour_is_for_terminals_that_want_it(world, command):
    world.node("a", paths=None)
    coloured = ("\x1b[33m", "\x1b[32m")
    assert any(code in ended(terminal(world, "gddc", command)) for code in coloured)
    assert not any(
        code in ended(terminal(world, "gddc", command, NO_COLOR="1")) for code in coloured
    )
    assert "\x1b" not in world.gddc(command)


@pytest.mark.slow
def test_one_sitting_lands_a_chain_that_was_built_ahead_and_shows_each_own_diff(world, sit):
    world.quick(review={"build_ahead": 5})
    for before, name in zip(["", *"edcb"], "edcba", strict=True):
        world.node(name, depends_on=list(before))
    world.go()
    screen = sit()
    for name in "edcba":
        shown = press(screen, "[q]uit", "a")
        assert [each for each in "abcde" if f"b/src/{each}.txt" in shown] == [name]
        press(screen, "[y/n]", "y")
    assert "5 answers recorded" in ended(screen)
    world.run("doit")
    assert (world.landed(), len(world.calls())) == (list("edcba"), 5)


def test_a_sitting_has_the_question_of_a_parked_node_and_takes_a_note_for_it(world, sit):
    world.quick()
    world.node("a")
    world.script("builder-build", "usual; [ $N != 1 ] || result 'blocked: Stuck' 'needs: Why?'")
    world.go()
    screen = sit()
    shown = press(screen, "[r]etry  [d]iff", "r")
    assert ("Question" in shown, shown.count("Why?"), "[a]ccept" in shown) == (True, 1, False)
    press(screen, "Note", "Because\n")
    press(screen, "[y/n]", "y")
    ended(screen)
    world.doit()
    assert (world.packet("a")["notes"], world.states()) == (["Because"], {"a": "human-review"})


def test_a_sitting_goes_in_the_order_of_the_train(world, sit):
    world.quick()
    for name, needs in {"a": [], "b": [], "c": ["a"]}.items():
        world.node(name, depends_on=needs)
    world.go("g/b"), world.doit()
    screen = sit()
    assert "g/b" in press(screen, "[q]uit", "s")
    assert "g/a" in press(screen, "[q]uit", "q")
    ended(screen)


def test_new_change_speaks_in_words_to_a_person(world):
    argv = ("new-change", "g/a", "--title", "A", "--paths", "src/**")
    shown = ended(terminal(world, "gddc", *argv))
    assert ("g/a is a yellow Feature." in shown, "gddc launch g/a" in shown) == (True, True)
    assert "{" not in shown
