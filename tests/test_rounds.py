"""What a round holds of a Builder's edits, and what a check finds in its checkout."""

import os
import shutil

import pytest
from world import require


@pytest.fixture
def wide(world):
    world.quick(limits={"builder_retries": 1, "replans": 0}, review={"always": False})
    world.node("a", paths=None)
    world.worktrees = world.folder / "project.worktrees"
    return world


def test_only_what_setup_made_and_the_builder_left_alone_stays_out(wide):
    setup = "mkdir data; echo 1 > data/kept; echo 1 > data/edited; echo 1 > again; git init -q dep"
    wide.rules(worktree={"setup": setup})
    wide.script("builder-build", "put data/new 1; put data/edited 2; rm again; put again 1")
    wide.go(code=0)
    assert wide.files() - {".gitignore", "README.md"} == {"data/new", "data/edited"}


def with_submodule(world, filled=True):
    library = world.folder / "library"
    world.git("clone", "-q", ".", library)
    world.offer("basename", "uname", "expr")
    world.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
    world.git("commit", "-qm", "Add a library")
    if not filled:
        world.git("submodule", "deinit", "-q", "lib")


def with_a_copy(world):
    world.write("local.ignored", "KEY=1")
    world.rules(worktree={"copy": ["local.ignored"]})


UNCOMMITTABLE = {
    "lib/README.md is in the submodule": (with_submodule, "put lib/README.md mended"),
    "lib/new is in the submodule": (lambda w: with_submodule(w, filled=False), "put lib/new x"),
    "locked cannot be read": (None, "put locked x; chmod 0 locked"),
    "dir/ is a folder that cannot be read": (None, "put dir/x x; chmod 0 dir"),
    "pipe is a pipe": (None, "mkfifo pipe"),
    "src/.gitignore.pipe is a pipe": (None, "mkfifo src/.gitignore"),
    "README.md is no longer a plain file": (None, "rm README.md; mkfifo README.md"),
    "git~1/x has a name that git refuses": (None, "put git~1/x x"),
    "src/.GIT has a name that git refuses": (None, "put src/.GIT x"),
    "dir/ is a git repo inside": (None, "put dir/.git/notes x"),
    "local.ignored is a copy": (with_a_copy, "echo dodo.py > .gitignore; put local.ignored KEY=2"),
}


@pytest.mark.parametrize("said", UNCOMMITTABLE)
@pytest.mark.slow
def test_an_edit_that_cannot_be_committed_is_red_named_and_kept(wide, said):
    arrange, edit = UNCOMMITTABLE[said]
    if arrange:
        arrange(wide)
    doit = ["doit"]
    if "cannot be read" in said and os.getuid() == 0:
        require(shutil.which("setpriv"), "setpriv")
        wide.offer("setpriv")
        doit = [
            "setpriv",
            "--bounding-set=-dac_override,-dac_read_search",
            "--inh-caps=-all",
            *doit,
        ]
    wide.script("builder-build", f"usual; {edit}")
    wide.gddc("compile")
    assert f"scope is red: {said}" in wide.run(*doit, code=None)
    assert (wide.states(), wide.landed()) == ({"a": "parked"}, [])
    assert "src/a.txt" in wide.files("change/a")
    assert os.path.lexists(wide.worktrees / "a" / said.split()[0])


def test_such_an_edit_outlives_its_worktree(wide):
    with_submodule(wide)
    wide.script("builder-build", "usual; put lib/README.md mended")
    wide.go()
    wide.commit({"src/a.txt": "does without it\n"}, branch="change/a")
    wide.gddc("launch", "a")
    [kept] = wide.worktrees.glob(".kept/a-*/lib/README.md")
    assert (kept.read_text(), wide.landed()) == ("mended\n", ["a"])
    assert ".kept/a-" in wide.gddc("inbox", "a")


def test_a_person_who_deletes_it_needs_no_round(wide):
    wide.script("builder-build", "usual; mkfifo pipe")
    wide.go()
    (wide.worktrees / "a/pipe").unlink()
    wide.gddc("launch", "a")
    assert (wide.landed(), wide.calls()) == (["a"], ["a builder-build"])


def test_what_is_ignored_or_only_touched_is_no_fault(wide):
    with_submodule(wide)
    wide.rules(worktree={"setup": "touch lib/built"}, g2={"unit": "mkfifo src/.gitattributes || :"})
    wide.script("builder-build", "usual; mkfifo x.ignored; touch lib/README.md lib/x.ignored")
    wide.go(code=0)
    assert wide.landed() == ["a"]


def test_a_check_finds_the_works_base_under_each_name_of_main(wide):
    wide.git("config", "branch.main.remote", "upstream")
    names = ("main", "origin/main", "origin/HEAD", "upstream/main")
    wide.rules(g3={name: f"git diff --name-only {name}...HEAD | grep a.txt" for name in names})
    wide.go(code=0)
    assert (wide.landed(), wide.calls()) == (["a"], ["a builder-build"])


@pytest.mark.parametrize("event", ["nothing", "deleted", "new setup"])
@pytest.mark.slow
def test_a_check_finds_what_earlier_ones_built_whatever_became_of_the_checkout(wide, event):
    wide.rules(
        g2={"unit": wide.logged("unit", "touch out.ignored")},
        g3={"full": wide.logged("full", "test -e out.ignored")},
    )
    wide.go("g/a:g2", code=0)
    wide.checks()
    if event == "deleted":
        shutil.rmtree(wide.worktrees)
    if event == "new setup":
        wide.rules(worktree={"setup": "rm -f out.ignored"})
    wide.go(code=0)
    assert wide.checks() == ["a unit"] * (event != "nothing") + ["a full"]
    assert (wide.landed(), wide.calls()) == (["a"], ["a builder-build"])


def test_a_check_after_one_with_hidden_examples_finds_it_too(wide):
    wide.commit({"features/hidden/x.feature": "secret"})
    wide.rules(
        g2={"unit": "touch out.ignored"},
        g3={
            "acceptance": "test -e out.ignored && touch seen.ignored",
            "after": "test -e out.ignored -a ! -e seen.ignored",
            "acceptance-again": "test -e out.ignored -a -e seen.ignored",
        },
    )
    wide.go(code=0)
    assert (wide.landed(), wide.calls()) == (["a"], ["a builder-build"])
