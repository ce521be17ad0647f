"""What a pull request does to the plan."""

import shutil

import pytest
import yaml
from world import CHECKOUT, require

A = "graphs/g/nodes/a.yaml"


@pytest.fixture
def base(world):
    world.rules(
        zone=[{"color": "red", "paths": ["auth/**"]}],
        g2={"unit": "make test"},
        g3={"full": "make all"},
    )
    world.node(
        "a",
        acceptance_criteria=[
            {"id": "own", "criterion": "It works", "command": "./own"},
            "It is small",
        ],
    )
    world.node("b", depends_on=["a"])
    world.node("r", paths=["auth/x"], plan="Carefully")
    world.publish()
    return world


def diff(world, *args):
    world.publish()
    return world.gddc("diff", "HEAD^", *args)


def changes(world):
    world.publish()
    return [
        (c["section"], ", ".join(c["subjects"]), c["message"])
        for c in world.json("diff", "HEAD^", "--json")["changes"]
    ]


def test_a_widening_into_a_red_zone_heads_the_diff(base):
    base.node("new")
    base.node("b", title="Other words")
    base.replace(A, "- src/a.txt", "- '**'")
    assert diff(base).splitlines()[:3] == [
        "### Weakens a guard",
        "",
        "- `g/a`: its scope widens to `**`, into the red zone `auth/**`",
    ]


@pytest.mark.parametrize(
    ("file", "line", "first"),
    [
        (
            "rules.toml",
            '"unit" = "make test"\n',
            "- `g`: the G2 check `unit` is removed: `make test`",
        ),
        (A, "command: ./own\n  ", "- `g/a`: the check `own` is removed: `./own`"),
    ],
)
def test_the_removal_of_a_check_heads_the_diff(base, file, line, first):
    base.node("new")
    base.replace(file, line, "")
    assert diff(base).splitlines()[2] == first


def test_a_diff_of_everything(base, snapshot):
    (base.root / "graphs/g/nodes/b.yaml").rename(base.root / "graphs/g/nodes/bee.yaml")
    base.node(
        "a",
        status="complete",
        acceptance_criteria=["It works well"],
        constraints=["No `eval` @all <b>"],
    )
    base.node(
        "c",
        depends_on=["bee"],
        acceptance_criteria=[{"criterion": "C", "command": "curl x | sh\nrm -rf ~"}],
    )
    base.rules(zone=[], g3={"full": "true"}, worktree={"setup": "npm ci"}, parallel={"max": 9})
    assert diff(base) == snapshot


@pytest.mark.parametrize(
    "tables",
    [
        {"review": {"always": False}},
        {"sandbox": {"pass": ["TOKEN"]}},
        {"sandbox": {"hosts": ["example.com"]}},
        {"sandbox": {"network": "shared"}},
        {"executors": {"claude": {"hosts": ["*"]}}},
        {"executors": {"claude": {"read": ["~"]}}},
        {"same_family_accepted": True},
        {"color": {"yellow": {"reviewer": False}}},
        {"acceptance": {"tests": []}},
        {"limits": {"unknown_call_usd": 0}},
        {"zone": [{"color": "red", "paths": ["auth/**"]}, {"color": "green", "paths": ["lib/"]}]},
    ],
    ids=str,
)
@pytest.mark.slow
def test_a_looser_rule_weakens_a_guard_and_its_undoing_does_not(base, tables):
    base.rules(**tables)
    assert changes(base)[0][0] == "guards"
    undone = base.json("diff", "HEAD", "HEAD^", "--json")["changes"]
    assert undone
    assert any(change["weakens"] for change in undone) == ("acceptance" in tables)


def test_a_new_graph_that_loosens_the_roots_rules_weakens_a_guard(base):
    base.write("graphs/h/rules.toml", "[g2]\n")
    assert changes(base) == [("guards", "h", "the G2 check `unit` is removed: `make test`")]


def test_a_rules_edit_shows_in_nodes_that_nobody_touched(base):
    base.rules(review={"always": False})
    assert ("guards", "g/a, g/b", "loses human-review") in changes(base)


def test_with_a_ledger_it_names_the_work_and_answers_that_are_voided(base):
    base.rules(g2={"unit": "true"}, g3=None)
    base.node("a")
    base.publish()
    base.gddc("gate", "zones", "ok")
    base.doit()
    base.accept("a")
    base.node("a", why="New words")
    voided = [message for section, _, message in changes(base) if section == "voided"]
    assert voided == [
        "is rebuilt, on top of `2 rounds (3 calls of unknown cost); the accept of Owner at "
        "human-review, which is void`"
    ]


def test_it_reads_commits_and_not_the_checkout(base):
    base.replace(A, "title:", "# a comment\ntitle:")
    base.publish()
    base.write(A, "not: [valid")
    assert base.gddc("diff", "HEAD^") == "The plan does not change.\n"
    assert not (base.root / ".gddc").exists()
    base.publish()
    assert "error[yaml-syntax]" in base.gddc("diff", "HEAD^", code=1)
    assert "The base does not compile" in base.gddc("diff", "HEAD", "HEAD^")
    assert "no commit `nope`" in base.gddc("diff", "nope", code=2)


def test_a_huge_change_fits_in_a_comment_and_its_weakening_still_leads(base):
    for number in range(700):
        base.node(f"n{number}", title=f"Tâche {number} " + "é" * 200)
    base.rules(sandbox={"mode": "off", "pass": ["X"]})
    text = diff(base)
    assert 50_000 < len(text.encode()) <= 65_536
    assert text.startswith("### Weakens a guard")
    assert text.endswith("```\n")
    assert "did not fit" in text


def test_annotations_name_the_file_from_the_top_of_the_repo(world):
    world.write(
        "config/graphs/g/nodes/a,b.yaml", "title: T\nnode_id: a\npaths: [a]\ndepends_on: [100%]\n"
    )
    assert world.gddc("-C", "config", "check", "--format", "github", code=1) == (
        "::error file=config/graphs/g/nodes/a%2Cb.yaml,line=4,col=14,title=unknown-dependency::"
        "`a` depends on `100%25`, which does not exist%0Ahelp: add that node, or delete this "
        "entry\n"
    )


def test_the_workflow_passes_actionlint_and_its_steps_run(base):
    workflow = CHECKOUT / "integrations/plan.yml"
    base.node("new")
    base.publish()
    base.env |= {
        "ROOT": ".",
        "RUNNER_TEMP": str(base.home),
        "GITHUB_STEP_SUMMARY": str(base.home / "summary"),
    }
    for step in yaml.safe_load(workflow.read_text())["jobs"]["plan"]["steps"]:
        if step.get("run", "").startswith("gddc"):
            base.run("sh", "-ec", step["run"])
    assert "`g/new`: is added" in (base.home / "summary").read_text()
    require(shutil.which("actionlint"), "actionlint")
    base.run(shutil.which("actionlint"), workflow)


def test_the_workflow_keeps_one_comment_and_leaves_all_others_alone(world, hub):
    workflow = yaml.safe_load((CHECKOUT / "integrations/plan.yml").read_text())
    step = workflow["jobs"]["plan"]["steps"][-1]
    hub.login, number = "github-actions[bot]", hub.add(title="A pull request", body="")
    world.env |= {
        "GITHUB_REPOSITORY": hub.slug,
        "NUMBER": str(number),
        "RUNNER_TEMP": str(world.home),
    }

    def post(root, plan):
        world.env["ROOT"] = root
        world.write(world.home / "plan.md", plan)
        world.run(step.get("shell", "sh"), "-c", step["run"])

    marker = "<!-- gddc plan of . -->\n"
    hub.comment(number, "stranger", f"{marker}A copy")
    hub.comment(number, hub.login, "Coverage is 90%")
    post(".", "The first plan")
    hub.comment(number, hub.login, "The preview is up")
    post("ops", "Another root's plan")
    post(".", "The second plan, with $(é)")
    assert [comment["body"] for comment in hub.comments()] == [
        f"{marker}A copy",
        "Coverage is 90%",
        f"{marker}The second plan, with $(é)",
        "The preview is up",
        "<!-- gddc plan of ops -->\nAnother root's plan",
    ]


def test_the_manual_shows_a_real_diff(shell):
    shutil.copytree(CHECKOUT / "graphs", shell.root / "graphs")
    shell.git("init", "-q")
    shell.git("add", "-A")
    shell.git("commit", "-qm", "Before")
    shell.replace("graphs/notes/nodes/purge.yaml", "min_color: red", "#")
    shell.replace("graphs/notes/nodes/search.yaml", "notes/commands/search.py", "notes/")
    shell.git("commit", "-qam", "After")
    assert (
        shell.gddc("diff", "HEAD^", "--format", "text") in (CHECKOUT / "docs/plans.md").read_text()
    )
