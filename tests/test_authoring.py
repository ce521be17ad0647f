"""init, schema and sync."""

import difflib
import json
import tomllib

import jsonschema
import pytest
import yaml
from world import CHECKOUT

from gddc.compiler.read_node import KEYS


def started(shell, files, *programs):
    shell.git("init", "-q", "-b", "trunk")
    for path, text in files.items():
        shell.write(path, text)
    shell.git("add", "-A")
    shell.git("commit", "-qm", "Start")
    for name in programs:
        (shell.tools / name).symlink_to(shell.tools / "true")
    output = shell.gddc("init")
    assert shell.diagnostics() == []
    return output, tomllib.loads((shell.root / "rules.toml").read_text())


def test_init_in_a_python_repo_with_two_families(shell):
    project = '[project]\nname = "x"\n[project.optional-dependencies]\ntests = ["pytest"]\n'
    _, rules = started(
        shell,
        {"pyproject.toml": project, "app/auth/keys.py": "", "app/author/x.py": ""},
        "codex",
        "gemini",
    )
    assert "-e '.[tests]'" in rules["worktree"]["setup"]
    assert (rules["main_branch"], list(rules["g2"]), rules["limits"]) == (
        "trunk",
        ["pytest"],
        {"day_usd": 20},
    )
    assert (rules["builder"], rules["reviewer"]) == ({"executor": "codex"}, {"executor": "gemini"})
    assert [zone["color"] for zone in rules["zone"]] == ["green"]
    assert '# paths = ["app/auth/**"]' in (shell.root / "rules.toml").read_text()
    shell.gddc("compile")
    assert shell.git("status", "--porcelain").split() == ["??", "graphs/", "??", "rules.toml"]


def test_init_in_a_node_repo_with_one_family_says_so_and_overwrites_nothing(shell):
    files = {"package.json": '{"scripts": {"test": "node --test"}}', "package-lock.json": "{}"}
    output, rules = started(shell, files, "claude")
    assert "same_family_accepted" in output
    assert (rules["same_family_accepted"], rules["worktree"], rules["g2"]) == (
        True,
        {"setup": "npm ci"},
        {"test": "npm run test"},
    )
    shell.write("rules.toml", "# mine\n")
    assert "Kept rules.toml" in shell.gddc("init")
    assert (shell.root / "rules.toml").read_text() == "# mine\n"


def test_init_says_what_it_could_not_find(shell):
    assert "git init" in shell.gddc("init", code=1)
    output, _ = started(shell, {"README.md": ""})
    assert ("no test command" in output, "no agent program" in output) == (True, True)


@pytest.mark.slow
def test_the_schemas_accept_the_samples_and_refuse_a_slip(shell):
    node, rules = shell.json("schema"), shell.json("schema", "rules")
    assert set(node["properties"]) == KEYS
    for path in (
        *CHECKOUT.glob("graphs/*/nodes/*"),
        *CHECKOUT.glob("tests/samples/gddp/graphs/[!_]*/nodes/*.yaml"),
    ):
        jsonschema.validate(yaml.safe_load(path.read_text()), node)
    jsonschema.validate(tomllib.loads((CHECKOUT / "graphs/notes/rules.toml").read_text()), rules)
    for wrong, schema in (
        ({"title": "T", "depend_on": []}, node),
        ({"sandbox": {"mode": "of"}}, rules),
        ({"limit": {}}, rules),
    ):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, schema)


LAYOUTS = {
    "title: A\nrequired_artifacts: [a.md]\n": (
        "title: A\nrequired_artifacts: [a.md]\nstatus: complete\n"
    ),
    "title: A  # kept\nstatus: ready # why\nunlocks:\n  - gone\n  - b  # kept\n": (
        "title: A  # kept\nstatus: complete # why\nunlocks:\n  - b  # kept\n  - c\n"
    ),
    "title: A\r\nwhy: |\r\n  Text\r\nunlocks: [ 'c' ]": (
        "title: A\r\nwhy: |\r\n  Text\r\nunlocks: ['c', b]\r\nstatus: complete\r\n"
    ),
    "\ufefftitle: A\nstatus:\nunlocks:\n": "\ufefftitle: A\nstatus: complete\nunlocks: [b, c]\n",
    "title: A\nunlocks:\n- b\n# last\n": "title: A\nunlocks:\n- b\n- c\nstatus: complete\n# last\n",
    "{title: A}\n": "{title: A, status: complete}\n",
}


def test_sync_changes_only_the_lines_that_it_must(world):
    world.git("commit", "-q", "--allow-empty", "-m", "Landed\n\nGddc-Node: g/a")
    for name in "bc":
        world.node(name, depends_on=["a"])
    index = (
        "# kept\nnodes:\n- id: a\n  status: pending\n- id: gone\n  title: x\n- {id: b, status: "
        "ready}\nrepo:\n"
    )
    world.write("graphs/g/project.yaml", index)
    for before, after in LAYOUTS.items():
        world.write("graphs/g/nodes/a.yaml", before)
        world.gddc("sync")
        assert (world.root / "graphs/g/nodes/a.yaml").read_bytes().decode() == after
    assert (world.root / "graphs/g/project.yaml").read_text() == (
        "# kept\nnodes:\n- id: a\n  status: complete\n- {id: b, status: ready}\n"
        '- id: c\n  title: "Make c"\n  status: pending\n  type: capability\nrepo:\n'
    )
    assert world.gddc("sync") == "The graph is up to date.\n"


def test_sync_refuses_an_edit_that_an_anchor_would_spread(world):
    world.git("commit", "-q", "--allow-empty", "-m", "Landed\n\nGddc-Node: g/a")
    world.write("graphs/g/nodes/a.yaml", "title: &word ready\nstatus: *word\n")
    assert "cannot edit safely" in world.gddc("sync", code=1)


def test_sync_mends_a_gddp_index_in_one_line(gddp):
    path = gddp.root / "graphs/tides/project.yaml"
    before = path.read_text().splitlines()
    gddp.gddc("sync")
    changed = [
        line for line in difflib.ndiff(before, path.read_text().splitlines()) if line[0] in "+-"
    ]
    assert changed == ["-   status: complete", "+   status: pending"]
    assert "stale" not in json.dumps(gddp.diagnostics())
