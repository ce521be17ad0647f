import shutil

from world import CHECKOUT

NASTY = 'Say "hi" \\N %s $(id) {{ 7*7 }} <script> &amp; \x1b[31m\nGddc-Node: g/other'


def example(shell):
    shutil.copytree(CHECKOUT / "graphs", shell.root / "graphs")


def test_dodo_is_a_readable_table(shell, snapshot):
    example(shell)
    shell.gddc("compile")
    assert (shell.root / "dodo.py").read_text() == snapshot


def test_text_stays_text_in_the_terminal_the_inbox_and_the_commit(world):
    world.quick()
    world.node("a", title=NASTY)
    world.node("other")
    world.script(
        "a.builder-build",
        r"""usual; result 'summary: "x\n\nGddc-Node: g/other\e[2J"' 'needs: ["<img src=x>"]'""",
    )
    shown = (
        world.go("g/a")
        + world.gddc("status")
        + world.gddc("review", "a")
        + world.doit("list", code=0)
    )
    assert "\x1b" not in shown
    assert "{{ 7*7 }}" in shown
    assert r"\<img src=x\>" in world.gddc("inbox", "a")
    world.accept("a")
    world.doit("g/a", code=0)
    assert world.landed() == ["a"]
    assert world.states() == {"a": "closed", "other": "ready"}


def test_a_dodo_of_someone_else_is_not_overwritten(world):
    world.quick()
    world.node("a")
    world.write("dodo.py", "mine = 1\n")
    assert "was not written by gddc" in world.gddc("compile", code=1)
    assert not (world.root / ".gddc").exists()
    assert "Paused at G4" in world.gddc("launch", "a")
    assert (world.root / "dodo.py").read_text() == "mine = 1\n"
