"""schema and sync."""

import difflib
import json
import tomllib

import jsonschema
import pytest
import yaml
from world import CHECKOUT

from gddc.compiler.read_node import KEYS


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
