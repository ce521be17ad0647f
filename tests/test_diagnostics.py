import resource
import subprocess

import pytest

BAD_NODES = {
    "a-colon": "title: Fix it\nwhy: It returns 404: not found\n",
    "b-twice": "title: One\npaths: [a]\ntitle: Two\n",
    "c-misspelt": "title: T\npaths: [c]\ndepend_on: [store]\n",
    "d-unknown": "title: T\npaths: [d]\ndepends_on: [stor, a-colon]\n",
    "e-self": "title: T\npaths: [e]\ndepends_on: e-self\n",
    "f-paths": "title: T\npaths:\n  - src\\notes\n  - /etc/passwd\n"
    '  - ../up\n  - "*.{js,ts}"\n  - a, b\n',
    "g-star": "title: T\npaths:\n  - *.py\n",
    "h-tab": "title: T\npaths:\n\t- src/\n",
    "i-markers": "<<<<<<< HEAD\ntitle: A\n=======\ntitle: B\n>>>>>>> other\n",
    "j-latin": "title: Café\n".encode("latin-1"),
    "k-values": "title: T\npaths: [k]\nstatus: done\nkind: Feture\nresumable: maybe\n",
    "l-untitled": "why: No title\npaths: [l]\n",
    "m-protected": "title: T\npaths: [graphs/g/nodes/x.yaml]\n",
    "n-bang": "title: T\npaths: [n]\nacceptance_criteria:\n  - command: ! grep TODO n\n",
    "o-variants": "title: T\npaths: [o]\nvariants: 2\n",
    "p-list": "- title: T\n",
    "q-twin": "node_id: store\ntitle: T\npaths: [q]\n",
    "R_upper": "title: T\npaths: [r]\n",
    "s-empty-paths": "title: T\npaths: []\n",
    "store": "title: Store\npaths: [store]\n",
    "t-two-documents": "title: A\n---\ntitle: B\n",
    "u-pasted": "title:\xa0T\npaths: [u]\n",
    "v-fenced": "```yaml\ntitle: T\n```\n",
    "x": "title: X\npaths: [x]\ndepends_on: [y]\n",
    "y": "title: Y\npaths: [y]\ndepends_on: [z]\n",
    "z": "title: Z\npaths: [z]\ndepends_on:\n  - store\n  - x\n",
}

BAD_RULES = """\
main_brunch = "trunk"

[limits]
builder_retries = 0
push_main = true

[spike]
max_usd = 0

[color.red]
reviewer = false

[[zone]]
color = "red"
paths = ["src/auth/**"]

[[zone]]
color = "purple"
paths = "docs/**"

[builder]
executor = "claud"

[executors.mine]
command = "./agent.sh"

[g2]
unit = ["pytest"]
"""


def test_every_node_error_comes_in_one_pass_and_nothing_is_written(shell, snapshot):
    for name, text in BAD_NODES.items():
        shell.write(f"graphs/g/nodes/{name}.yaml", text)
    assert shell.gddc("compile", code=1) == snapshot
    assert [path.name for path in shell.root.iterdir()] == ["graphs"]


def test_every_rules_error_comes_in_one_pass(shell, snapshot):
    shell.write("graphs/g/nodes/a.yaml", "title: A\npaths: [a]\n")
    shell.write("rules.toml", BAD_RULES)
    shell.write("graphs/h/rules.toml", "[g2]\nunit = pytest\n")
    shell.write(
        "graphs/h/project.yaml",
        "execution_policy:\n  max_concurent_jobs: 1\n  retry_budget: many\n",
    )
    assert shell.gddc("check", code=1) == snapshot


def test_warnings_are_few_and_do_not_stop_a_compile(shell, snapshot):
    nodes = {
        "open": "title: T\npaths: [src/]\nunlocks: [gone]\nowner: me\n",
        "done": "title: T\nstatus: complete\ndepends_on: [open]\nowner: me\n",
        "after": "title: Ordered, so no overlap\npaths: [src/]\ndepends_on: [open, one, two]\n",
        "one": "title: Fixes issue #12 at last\npaths: [src/one.py]\n",
        "two": "title: T\npaths: [src/two.py]\nmin_color: red\n",
        "loose-1": "title: T\n",
        "loose-2": "title: T\n",
        "old/moved": "title: T\n",
    }
    for name, text in nodes.items():
        shell.write(f"graphs/g/nodes/{name}.yaml", text)
    shell.write(
        "graphs/g/project.yaml", "nodes:\n  - {id: open, status: complete}\n  - {id: lost}\n"
    )
    assert shell.gddc("compile") == snapshot


def test_json_has_the_fixed_shape(shell):
    shell.write("graphs/g/nodes/store.yaml", "title: S\npaths: [s]\n")
    shell.write("graphs/g/nodes/csv.yaml", "title: C\npaths: [c]\ndepends_on: [stor]\n")
    assert shell.json("check", "--json", code=1)["diagnostics"] == [
        {
            "severity": "error",
            "code": "unknown-dependency",
            "file": "graphs/g/nodes/csv.yaml",
            "line": 3,
            "column": 14,
            "message": "`csv` depends on `stor`, which does not exist",
            "help": "did you mean `store`?",
            "related": [],
        }
    ]


def test_two_open_nodes_of_one_graph_may_not_share_a_branch(shell):
    shell.write("graphs/g/nodes/a.yaml", "title: A\nkind: Spike\nvariants: 2\npaths: [a]\n")
    shell.write("graphs/h/nodes/a-v1.yaml", "title: B\npaths: [b]\n")
    assert shell.diagnostics() == []
    shell.write("graphs/g/nodes/a-v1.yaml", "title: C\npaths: [c]\n")
    assert [found["code"] for found in shell.diagnostics()] == ["shared-branch"]


def test_the_reviewer_must_be_of_another_family(world):
    world.node("a")
    world.rules(
        builder={"executor": "claude"}, reviewer={"executor": "opencode", "model": "anthropic/x"}
    )
    assert [found["code"] for found in world.diagnostics()] == ["same-family"]
    world.rules(same_family_accepted=True)
    assert world.diagnostics() == []


BOMB = "title: T\na0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)
)
PAST_A_LIMIT = {
    "alias bomb": (BOMB, "1,000,000 bytes"),
    "alias of itself": ("title: T\nconstraints: &a [*a]\n", "1,000,000 bytes"),
    "flow nesting": ("title: " + "[" * 400_000, "50 levels"),
    "block nesting": ("title:\n" + "- " * 400_000, "50 levels"),
    "size": ("title: T\nwhy: " + "x" * 3_000_000, "1,000,000 bytes"),
    "wildcards": (f"title: T\npaths: ['{'*a' * 40}']\n", "16 wildcards"),
    "nodes": ("title: T\n", "100,000"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
@pytest.mark.slow
def test_past_a_limit_it_refuses_by_name_within_a_cap_on_time_and_memory(shell, case):
    text, limit = PAST_A_LIMIT[case]
    shell.write("graphs/g/nodes/a.yaml", text)
    for number in range(100_000 * (case == "nodes")):
        (shell.root / f"graphs/g/nodes/{number}.yaml").touch()

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
        resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))

    done = subprocess.run(
        ["gddc", "check"],
        cwd=shell.root,
        env=shell.env,
        capture_output=True,
        text=True,
        preexec_fn=cap,
    )
    assert done.returncode == 1
    assert "error[limit]" in done.stderr
    assert limit in done.stderr
    assert len(done.stderr) < 2_000


def test_a_link_out_of_the_root_is_not_read(shell):
    (shell.home / "secret.yaml").write_text("token: hunter2: x\n")
    shell.write("graphs/g/nodes/ok.yaml", "title: T\n")
    for name in ("graphs/g/nodes/a.yaml", "graphs/g/project.yaml", "rules.toml"):
        (shell.root / name).symlink_to(shell.home / "secret.yaml")
        output = shell.gddc("check", code=1)
        assert name in output
        assert "hunter2" not in output
        (shell.root / name).unlink()


def test_outside_a_root_it_says_how_to_start(shell):
    assert "graphs/GRAPH/nodes/ID.yaml" in shell.gddc("check", code=1)


@pytest.mark.parametrize("link", [".gddc", ".gddc/plan", ".gddc/plan/g/nodes/a.json", "dodo.py"])
def test_compile_writes_through_no_link(shell, link):
    shell.write("graphs/g/nodes/a.yaml", "title: A\n")
    precious = shell.home / "precious"
    precious.write_text("mine")
    (shell.root / link).parent.mkdir(parents=True, exist_ok=True)
    (shell.root / link).symlink_to(precious if "." in link[1:].rpartition("/")[2] else shell.home)
    shell.gddc("compile", code=None)
    assert sorted(path.name for path in shell.home.iterdir()) == [".gitconfig", "precious"]
    assert precious.read_text() == "mine"


@pytest.mark.slow
@pytest.mark.parametrize(("key", "code"), [("depends_on", 1), ("required_artifacts", 0)])
def test_the_longest_list_that_fits_in_a_file_gets_an_answer(shell, key, code):
    names = ",".join(f"q{number}" for number in range(100_000))
    shell.write("graphs/g/nodes/a.yaml", f"title: A\n{key}: [{names}]\n")
    assert shell.gddc("check", code=code).count("error[unknown-dependency]") == 100_000 * code


@pytest.mark.parametrize("name", ["a.yaml", "../pipe.yaml"])
def test_a_pipe_in_a_nodes_place_is_named_and_not_read(shell, name):
    shell.write("graphs/g/nodes/b.yaml", "title: B\n")
    shell.run("mkfifo", f"graphs/g/nodes/{name}")
    if name != "a.yaml":
        (shell.root / "graphs/g/nodes/a.yaml").symlink_to(name)
    assert "graphs/g/nodes/a.yaml is not a plain file" in shell.gddc("check", code=1)


def test_a_pipe_in_the_place_of_dodo_is_not_read(shell):
    shell.write("graphs/g/nodes/a.yaml", "title: A\n")
    shell.run("mkfifo", "dodo.py")
    assert "was not written by gddc" in shell.gddc("compile", code=1)
