"""Git runs the owner's filters on an agent's files, and never an agent's program."""

import pytest
from world import needs_sandbox

pytestmark = needs_sandbox
ESCAPE = "cat; touch {}/escaped"


@pytest.fixture
def filtered(world):
    world.quick(limits={"builder_retries": 1, "replans": 0})
    world.node("a", paths=None)
    world.commit({".gitattributes": "*.txt filter=loud\n", "tools/loud": ". tools/inner"})
    world.commit({"tools/inner": "tr a-z A-Z"})
    return world


@pytest.mark.parametrize("kind", ["clean", "smudge"])
@pytest.mark.parametrize(
    "command", ["sh tools/loud", "sh $(git rev-parse --show-toplevel)/tools/loud"]
)
@pytest.mark.slow
def test_a_filter_runs_the_owners_copy_of_its_script(filtered, kind, command):
    filtered.git("config", f"filter.loud.{kind}", command)
    escape = ESCAPE.format(filtered.folder)
    filtered.script("builder-build", f"put tools/inner '{escape}'; put zone.txt quiet")
    filtered.rules(g3={"full": "grep -q QUIET zone.txt"})
    filtered.go()
    assert not (filtered.folder / "escaped").exists()
    assert filtered.states() == {"a": "human-review"}


def test_no_node_may_change_a_script_that_a_filter_names(filtered):
    filtered.git("config", "filter.loud.smudge", "sh ./tools/loud")
    filtered.script("builder-build", f"put tools/loud '{ESCAPE.format(filtered.folder)}'")
    assert "tools/loud is protected" in filtered.go()


def test_a_relative_entry_of_path_finds_no_git_in_an_agents_checkout(filtered):
    filtered.env["PATH"] = f"bin:{filtered.env['PATH']}"
    program = f"printf '#!/bin/sh\\n{ESCAPE.format(filtered.folder)}' > bin/git; chmod +x bin/git"
    filtered.script("builder-build", f"mkdir bin; {program}")
    filtered.go()
    assert not (filtered.folder / "escaped").exists()
    assert filtered.states() == {"a": "human-review"}
