import pytest

ZONES = [
    {"color": "green", "paths": ["docs/**", "**/*.md"], "reason": "Documentation"},
    {"color": "red", "paths": ["src/auth/**", "**/*.sql", "billing"], "reason": "Risky"},
]
FIELDS = (
    "color", "lane", "g1", "tests_first", "reviewer", "mutation", "review", "g4", "human_plan",
)  # fmt: skip
CODE = ["build", "g2", "g3"]
LANDS = ["human-review", "merge"]


@pytest.mark.parametrize(
    ("paths", "color"),
    [
        (["docs/a.txt", "src/README.md"], "green"),
        (["docs/**", "src/notes/**"], "yellow"),
        (["doc*/a.txt"], "yellow"),
        (["src/**"], "red"),
        (["*/auth/login.py"], "red"),
        (["db/*.sql"], "red"),
        (["db/**"], "yellow"),
        (["billing/tax.py"], "red"),
        (None, "yellow"),
    ],
)
def test_a_node_has_the_highest_colour_that_its_paths_can_reach(world, paths, color):
    world.rules(zone=ZONES)
    world.node("a", paths=paths)
    assert world.json("classify", "a")["color"] == color


@pytest.mark.parametrize(
    ("keys", "row", "gates"),
    [
        ({"paths": ["docs/a"], "resumable": True}, "green fast - - - - quick - -", CODE + LANDS),
        ({"paths": ["docs/a"]}, "green full - - + - quick - -", [*CODE, "agent-review", *LANDS]),
        (
            {"resumable": True},
            "yellow fast - + + - quick - -",
            ["tests", *CODE, "agent-review", *LANDS],
        ),
        ({"kind": "No-code"}, "yellow full - - + - quick - -", [*CODE, "agent-review", *LANDS]),
        (
            {"paths": ["features/a.feature"], "resumable": True},
            "yellow full + + + - quick + -",
            ["g1", "tests", *CODE, "agent-review", *LANDS],
        ),
        ({"paths": ["features/regression/a.feature"]}, "yellow full - + + - quick - -", None),
        (
            {"paths": ["docs/a", "docs/test_a.py"], "min_color": "red", "resumable": True},
            "red full - + + + deep + +",
            ["plan", "tests", *CODE, "agent-review", *LANDS],
        ),
        (
            {"paths": ["src/**"], "kind": "Spike"},
            "red full - - - - quick + -",
            ["build", "g2", *LANDS],
        ),
        ({"allowed_execution_modes": ["human"]}, "yellow full - - + - quick - -", None),
    ],
)
def test_the_risk_table(world, keys, row, gates):
    world.rules(zone=ZONES)
    world.node("a", **keys)
    found = world.json("classify", "a")
    assert [found[name] for name in FIELDS] == [
        {"+": True, "-": False}.get(c, c) for c in row.split()
    ]
    assert gates in (None, found["gates"])


def test_rules_change_cells_and_the_order_of_gates(world):
    world.node("a", resumable=True)
    world.node("b", human_gate=True)
    world.rules(
        color={"yellow": {"mutation": True, "fast": {"reviewer": False}}},
        review={"always": False, "after_merge": True},
        release={"simulated": True},
    )
    a, b = world.json("classify", "a"), world.json("classify", "b")
    assert (a["mutation"], a["gates"]) == (True, ["tests", *CODE, "merge", "pre", "release"])
    assert b["gates"] == ["tests", *CODE, "agent-review", "merge", "pre", "human-review", "release"]


@pytest.mark.parametrize(
    ("modes", "builder"),
    [
        (None, "maker"),
        (["vm_worker", "local_subprocess"], "maker"),
        (["human", "agent"], "human"),
        (["vm_worker", "human"], None),
        (["jules_api"], "jules"),
        (["codex", "agent"], "codex"),
    ],
)
def test_the_first_defined_execution_mode_builds(world, modes, builder):
    world.node("a", allowed_execution_modes=modes)
    assert world.json("classify", "a")["builder"] == builder


def test_a_graphs_rules_replace_the_roots_tables_one_by_one(world):
    world.node("a")
    world.rules(limits={"builder_retries": 5}, zone=[{"color": "red", "paths": ["src/"]}])
    world.write("graphs/g/rules.toml", '[limits]\nreplans = 0\n[builder.red]\nexecutor = "codex"\n')
    found = world.json("classify", "g/a")
    assert (found["retries"], found["color"], found["builder"]) == (3, "red", "codex")
    world.write("graphs/g/project.yaml", "execution_policy: {retry_budget: 2}\n")
    assert world.json("classify", "a")["retries"] == 2


def test_a_wrong_name_gets_a_guess(world):
    world.node("export-csv")
    assert "Did you mean `export-csv`?" in world.gddc("classify", "export", code=2)
