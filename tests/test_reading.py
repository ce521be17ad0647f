"""Files as people save and type them."""

import json

import pytest

from gddc.executors.result_file import read_result

NODE = """\
title: Café ☕
depends_on: [store]
paths: [src/x, "docs/**"]
acceptance_criteria:
  - "returns keys: a, b"
  - {id: "010", criterion: "no", command: make test}
constraints: [Small]
"""
RULES = (
    '[g2]\nunit = "make test"\n[[zone]]\ncolor = "green"\npaths = ["docs/**"]\nreason = "Café"\n'
)

SAVED_AS = {
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "comments": lambda text: "# a comment\n" + text.replace("\n", "  # why\n"),
}
TYPED_AS = [
    f"---\n{NODE}...\n",
    f"{NODE}---\n",
    NODE.replace("[store]", "store").replace("[Small]", "Small"),
    NODE.replace("[store]", "[g/store, store]"),
    NODE.replace('[src/x, "docs/**"]', "[docs/, ./src/x]"),
    NODE.replace('"returns keys: a, b"', "returns keys: a, b")
    .replace('"010"', "010")
    .replace('"no"', "no"),
    NODE.replace("acceptance_criteria", "acceptance"),
    NODE.replace("constraints: [Small]", "x-usual: &usual {constraints: [Small]}\n<<: *usual"),
    NODE
    + "status: Ready\ntype: Capability\nkind: feature\nunlocks:\nwhy: ~\nschema_version: 1.0\n",
]


def compiled(shell, node=NODE, rules=RULES, name="a.yaml"):
    for old in shell.root.glob("graphs/g/nodes/a.*"):
        old.unlink()
    shell.write("graphs/g/nodes/store.yaml", "title: Store\npaths: [store]\n")
    shell.write(f"graphs/g/nodes/{name}", node)
    shell.write("rules.toml", rules)
    shell.gddc("compile")
    files = {path.name: path.read_text() for path in shell.root.glob(".gddc/plan/g/*/*.json")}
    return files | {"dodo.py": (shell.root / "dodo.py").read_text()}


def test_scalars_are_text_as_typed(shell):
    contract = json.loads(compiled(shell)["a.json"])
    assert contract["criteria"] == [
        {"id": "", "text": "returns keys: a, b"},
        {"id": "010", "text": "no"},
    ]
    assert contract["title"] == "Café ☕"


@pytest.mark.parametrize("how", SAVED_AS)
def test_how_a_file_is_saved_does_not_change_the_plan(shell, how):
    save = SAVED_AS[how]
    assert compiled(shell) == compiled(shell, save(NODE), save(RULES), "a.yml")


def test_how_a_node_is_typed_does_not_change_the_plan(shell):
    clean = compiled(shell)
    for text in TYPED_AS:
        assert compiled(shell, text) == clean, text


def test_backups_dotfiles_and_templates_are_not_read(shell):
    shell.write("graphs/g/nodes/a.yaml", "title: A\npaths: [a]\n")
    for path in (
        "g/nodes/a.yaml.bak",
        "g/nodes/.a.yaml",
        "g/nodes.bak/a.yaml",
        "_t/nodes/a.yaml",
        "g.bak/nodes/a.yaml",
    ):
        shell.write(f"graphs/{path}", "not: [valid")
    assert shell.json("check", "--json") == {"diagnostics": [], "graphs": 1, "nodes": 1, "edges": 0}


def test_the_root_is_found_upward_or_by_option(shell):
    shell.write("graphs/g/nodes/a.yaml", "title: A\npaths: [a]\n")
    assert "1 node" in shell.run("gddc", "check", cwd=shell.root / "graphs/g/nodes")
    assert "1 node" in shell.run("gddc", "-C", shell.root, "check", cwd=shell.home)


@pytest.mark.slow
def test_a_chain_of_ten_thousand_compiles_and_runs(shell):
    for number in range(10_000):
        edge = f"depends_on: [n{number - 1}]\n" if number else ""
        shell.write(f"graphs/g/nodes/n{number}.yaml", f"title: T\ntype: milestone\n{edge}")
    assert "10,000 nodes, 9,999 edges" in shell.gddc("compile")
    assert "gddc review g/n0 accept" in shell.doit("g/n9999")


@pytest.mark.parametrize("how", SAVED_AS)
def test_how_a_project_or_a_result_is_saved_does_not_change_it(world, how):
    def saved(text):
        data = SAVED_AS[how](text)
        return data if isinstance(data, bytes) else data.encode()

    world.write("graphs/g/project.yaml", saved("repo: Нет/計画\n"))
    world.write("graphs/g/nodes/a.yaml", "title: A\npaths: [a]\n")
    assert "計画 does not exist" in world.gddc("status")
    (world.log / "result.yaml").write_bytes(saved("Verdict:  OK\nsummary: Größe 計画\n"))
    result = read_result(world.log)
    assert (result.verdict, result.summary) == ("ok", "Größe 計画")


def test_the_cache_of_read_nodes_never_changes_the_plan(shell):
    def plan():
        shell.gddc("compile")
        return {path: path.read_bytes() for path in shell.root.glob(".gddc/plan/**/*.json")}

    shell.write("graphs/g/nodes/a.yaml", NODE)
    shell.write("graphs/g/nodes/store.yaml", "title: First\npaths: [a]\n")
    plan()
    shell.replace("graphs/g/nodes/store.yaml", "First", "Other")
    warm, cache = plan(), shell.root / ".gddc/cache/nodes.msgpack"
    assert b"Other" in cache.read_bytes()
    cache.write_bytes(cache.read_bytes().replace(b"Other", b"Wrong"))
    assert plan() == warm
    cache.unlink()
    assert plan() == warm


def test_nodes_from_the_cache_are_judged_by_todays_rules(shell):
    shell.write("graphs/g/nodes/a.yaml", "title: A\npaths: [src/**]\n")
    shell.gddc("compile")
    shell.write("rules.toml", '[[zone]]\ncolor = "red"\npaths = ["src/auth/**"]\n')
    for _ in range(2):
        assert [each["code"] for each in shell.diagnostics()] == ["missing-plan"]
        assert "1 warning" in shell.gddc("compile")
    assert shell.json("classify", "a")["color"] == "red"
