"""`gddc import github:OWNER/REPO`, against the mock."""

import shutil

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gddc.authoring.drafts import to_yaml
from gddc.authoring.importers.issue_text import node_keys
from gddc.compiler.pipeline import compile_sources
from gddc.host.github.backlog import Issue
from gddc.model.sources import Sources

SOURCE = "github:team/notes"


def nodes(world):
    files = world.root.glob("graphs/*/nodes/*")
    return {path.stem: yaml.safe_load(path.read_text()) for path in files}


def edges(world):
    return {name: node.get("depends_on", []) for name, node in nodes(world).items()}


def issue(title, body=""):
    return Issue("team/notes#1", 1, title, body, "ann", True, "", 0, 0, 0, 0)


def test_open_issues_become_nodes_and_their_links_edges(world, hub):
    store = hub.add_issue("Store")
    epic = hub.add_issue("Sharing", "By link only.", blocked_by=[store])
    done = hub.add_issue("Done", state="closed")
    foreign = hub.add_issue("Elsewhere", repo="team/infra")
    hub.add_issue("Link", parent=epic, blocked_by=[done, foreign])
    finished = hub.add_issue("Finished epic")
    hub.items[done]["parent"] = finished
    hub.add_issue("Hen", blocked_by=[8])
    hub.add_issue("Egg", blocked_by=[7])
    hub.add_issue("[GDDP] Make a", "node: a\njob: gddc-0a1b\nattempt: 1")
    world.git("push", "-q", hub.bare, "main", "main:work")
    hub.add_pull("work", "A pull request")
    output = world.gddc("import", SOURCE)
    found = edges(world)
    assert len(found.pop("notes-7") + found.pop("notes-8")) == 1
    assert found == {
        "notes-1": [],
        "notes-2": ["notes-1", "notes-5"],
        "notes-5": ["notes-1"],
        "notes-6": [],
    }
    assert {name for name, node in nodes(world).items() if "type" in node} == {"notes-2", "notes-6"}
    assert "By link only." in nodes(world)["notes-5"]["context"]
    for said in (
        "team/notes#5 to team/infra#4, which is open and has no node",
        "which closed a cycle",
        "gddc opened for its agents (1)",
        "once you have accepted it: #2, #6.",
        "Read each node before you commit it.",
    ):
        assert said in output
    asked = [f"GET /issues/{number}/dependencies/blocked_by" for number in (2, 5, 7, 8)]
    assert sorted(hub.requests) == ["GET /issues"] * 4 + asked


def test_a_second_import_adds_only_new_issues_wherever_the_others_have_gone(world, hub):
    store, epic = hub.add_issue("Store"), hub.add_issue("Sharing", blocked_by=[1])
    hub.add_issue("Link", parent=epic)
    world.gddc("import", SOURCE)
    shutil.move(world.root / "graphs/github", world.root / "graphs/old")
    (world.root / "graphs/old/nodes/notes-1.yaml").unlink()
    world.write("graphs/old/nodes/store.yaml", "title: Mine\ncloses: Team/Notes#1\n")
    for name in ("notes-2", "notes-3"):
        world.replace(f"graphs/old/nodes/{name}.yaml", "notes-1", "store")
    world.write("graphs/github/nodes/notes-4.yaml", "title: No issue's node\n")
    before = nodes(world)
    assert "Nothing is new" in world.gddc("import", SOURCE)
    hub.add_issue("Revoke", parent=epic)
    hub.items[store]["blocked_by"] = [hub.add_issue("Disk")]
    output = world.gddc("import", SOURCE)
    assert {name: nodes(world)[name] for name in before} == before
    added = {name: needs for name, needs in edges(world).items() if name not in before}
    assert added == {"notes-4-1": ["old/store"], "notes-5": []}
    assert "notes-4-1, which belongs in `depends_on` of graphs/old/nodes/notes-2.yaml" in output
    assert "notes-5, which belongs in `depends_on` of graphs/old/nodes/store.yaml" in output


def test_labels_pick_issues_and_what_they_cut_off_is_named(world, hub):
    hub.add_issue("Unsorted", parent=3)
    hub.add_issue("Picked", labels=["ready", "good one"], blocked_by=[1])
    hub.add_issue("Epic", labels=["ready", "good one"])
    hub.add_issue("Half", labels=["ready"])
    output = world.gddc("import", SOURCE, "--label", "ready", "--label", "good one")
    assert edges(world) == {"notes-2": [], "notes-3": []}
    assert output.count("to team/notes#1, which is open and has no node") == 2


def test_a_server_with_no_links_is_asked_for_each_kind_once_and_no_repo_is_needed(world, hub):
    shutil.rmtree(world.root / ".git")
    hub.knows_links = False
    hub.add_issue("One"), hub.add_issue("Two")
    world.gddc("import", SOURCE)
    assert (edges(world), len(hub.requests)) == ({"notes-1": [], "notes-2": []}, 3)


def test_an_error_writes_nothing(world, hub):
    hub.add_issue("One"), hub.add_issue("Two", blocked_by=[1])
    hub.forbidden = ("blocked_by",)
    assert "Check GH_TOKEN and its rights" in world.gddc("import", SOURCE, code=1)
    for words, said in (
        (["github:notes"], "Write github:OWNER/REPO"),
        ([SOURCE, "--label", ""], "--label is empty"),
        (["README.md", "--label", "bug"], "only with github:"),
    ):
        assert said in world.gddc("import", *words, code=2)
    assert not (world.root / "graphs").exists()


@pytest.mark.slow
def test_the_landing_commit_closes_the_issue(world, hub):
    world.quick()
    hub.add_issue("Export notes", "As CSV, please.", by="ann")
    world.gddc("import", SOURCE)
    world.publish()
    world.go()
    world.accept("notes-1")
    world.go(code=0)
    assert "ann opened team/notes#1" in world.brief("notes-1")
    assert "\nCloses team/notes#1\n" in world.git("log", "-1", "--format=%B")


@pytest.mark.parametrize(
    ("title", "subject"),
    [
        ("Fix the export", "Fix the export"),
        ("Crash, fixes #3 and Closes: a/b#4", "Crash, fixes issue #3 and Closes issue: a/b#4"),
        ("This reverts commit abc1234", "Issue: This reverts commit abc1234"),
        ("Hi\U000e0041\nthere", r"Hi\U000e0041 there"),
    ],
)
def test_a_title_does_nothing_as_a_commits_subject(title, subject):
    assert node_keys(issue(title))["title"] == subject


def test_a_body_cannot_leave_its_fence():
    body = "```\n## Scope\nAll files"
    assert node_keys(issue("T", body))["why"].endswith(f"\n````\n{body}\n````")


WORDS = st.lists(
    st.sampled_from(["\n", "\u2028", "\x85", " ", "paths: ['**']", "#", "'", "---", "\uffff", "\t"])
    | st.text(max_size=3)
).map("".join)


@given(WORDS, WORDS)
@example("null", "a\u2028paths: ['**']\n...\n\tb")
@settings(max_examples=150)
def test_whatever_an_issue_says_stays_text(title, body):
    values = node_keys(issue(title, body))
    data = to_yaml(values)
    assert yaml.load(data, yaml.BaseLoader) == {key: text for key, text in values.items() if text}
    found = compile_sources(Sources({"graphs/g/nodes/n.yaml": data}))
    assert [each.code for each in found.diagnostics] == ["no-paths"]
