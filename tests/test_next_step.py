"""From a node's rows to its next step, as tables over the pure core."""

import tomllib
from functools import cache
from typing import get_args

import pytest
import tomli_w
from msgspec.structs import replace

from gddc.compiler.pipeline import compile_sources
from gddc.model.evidence import Flag
from gddc.model.result import Result
from gddc.model.sources import Sources
from gddc.state.decide import steps
from gddc.state.decide.facts import Facts
from gddc.state.decide.folds import release_log
from gddc.state.decide.history import History
from gddc.state.decide.next_step import next_step
from gddc.state.ledger import events as ev

RULES = """
builder.executor = "maker"
reviewer.executor = "critic"
executors.maker.command = ["maker"]
executors.critic.command = ["critic"]
g2.unit = "unit"
"""
QUICK = "color.yellow = {tests_first = false, reviewer = false}\n"
BY_PULL_REQUEST = f"{QUICK}merge.via = 'pull-request'"
HEAD = ev.Head("main", "main", "tree", "tree", is_empty=True)


@cache
def plan_for(rules, node):
    files = {
        "rules.toml": tomli_w.dumps(tomllib.loads(RULES) | tomllib.loads(rules)).encode(),
        "graphs/g/nodes/a.yaml": f"title: A\npaths: [src/**, tests/**]\n{node}".encode(),
    }
    return compile_sources(Sources(files)).plan


def progress_after(events, rules=QUICK, node="", **more):
    plan, history = plan_for(rules, node), History.of(events)
    tip = history.work.head and history.work.head.commit
    return next_step(Facts(plan, plan.nodes["g/a"], history, **{"tip": tip} | more))


def call_ended(progress, how="exited", code=0, **result):
    step, facts = progress.step, progress.facts
    begun = ("job", step.role, step.gate, "maker", "", facts.node.contract)
    mends = step.evidence.name if step.evidence and step.gate != "build" else ""
    ended = ev.CallEnded(*begun, facts.history.work.rounds, how, code, 1, Result(**result))
    return replace(ended, mends=mends)


def rows_for(word, progress):
    """What the runtime or a person records, when `word` is how the node's next step turns out."""
    step, facts, work = progress.step, progress.facts, progress.history.work
    head = ev.Head(f"commit{work.rounds}", "main", f"tree{work.rounds}", f"tree{work.rounds}")
    match word:
        case "main":
            return [ev.Moved(work.head or HEAD, (work.head or HEAD).commit, took_main=True)]
        case "conflict":
            return [ev.Conflicted("merge", head, ("src/a",))]
        case "round":
            made = ev.Round(head, head.commit, step.role, facts.node.contract)
            return [call_ended(progress, cost_usd=1), made]
        case "green" | "red":
            name = step.check.name if isinstance(step, steps.RunCheck) else "scope"
            command = "" if name == "scope" else name
            row = ev.Checked(step.gate, name, step.key, word == "green", command, "It failed")
            return [replace(row, flaked=step.key in progress.history.checks.reds)]
        case "mine" | "mains" | "new" | "recovered" | "outdated":
            verdict = {"mine": "green", "mains": "red", "new": "never-green"}.get(word, word)
            return [ev.TriedOnBase(step.key, step.check.name, verdict)]
        case "idle":
            made = (
                []
                if step.evidence
                else [ev.Round(work.head, work.head.commit, step.role, facts.node.contract)]
            )
            return [replace(call_ended(progress), changed_nothing=True), *made]
        case "ok" | "ko" | "mumble":
            return [call_ended(progress, verdict=None if word == "mumble" else word)]
        case "replan" | "give-up":
            return [call_ended(progress, next="human" if word == "give-up" else "build")]
        case "crash":
            return [call_ended(progress, code=1)]
        case "timeout" | "unavailable":
            return [call_ended(progress, word, cost_usd=0)]
        case "accept" | "retry" | "block":
            return [ev.Answered("human-review", facts.receipt, word, "owner")]
        case "stack":
            return [ev.Moved(ev.Head("moved", "stack", "new", "new"), "moved", took_main=True)]
        case "cleared":
            return [ev.Cleared(facts.receipt)]
        case "clash" | "red-together":
            return [
                ev.LeftTrain("merge", files=("src/a",)) if word == "clash" else ev.LeftTrain("g2")
            ]
        case "flagged":
            return []
        case "launch":
            return [ev.Relaunched("owner")]
        case "submit":
            return [ev.Round(head, head.commit, "person"), submission(facts)]
        case "inspect":
            return [ev.Inspected(step.key, "", (), ())]
        case "landing":
            return [ev.Landing("landed", work.head, work.rounds, facts.is_accepted)]
        case "landed":
            return [ev.Landed("landed")]
        case "propose":
            intent = ev.Proposing("offer", work.head, "main", facts.receipt)
            return [intent, ev.Proposed(1, "https://example.com/1", "offer")]
        case "red-there":
            return [ev.CheckedOnGitHub("offer", ("ci",))]


def submission(facts):
    return ev.Submitted(facts.node.contract, "owner", "Done", "job", ())


def played(story, rules, node=""):
    events = []
    for word in story.split():
        progress = progress_after(events, rules, node)
        events += [*progress.unrecorded, *rows_for(word, progress)]
        if isinstance((now := progress_after(events, rules, node)).step, steps.Examine):
            flags = (Flag("judge", "ci", "is part of CI"),) * ("flagged" in story.split())
            events += [*now.unrecorded, ev.Examined(now.step.key, flags)]
    return progress_after(events, rules, node)


def shown(progress):
    step = progress.step
    words = (progress.cause or type(step).__name__, step.gate, getattr(step, "role", None))
    return " ".join(filter(None, words))


BUILT = "main round green green"
CLEARED = f"{BUILT} cleared"
CONFLICT = "clash conflict round green green"
RED = "round green red red mine"
AFTER_MERGE = f"{QUICK}review.after_merge = true"
UNATTENDED = f"{QUICK}review.always = false"
BY_ISSUE = f"{BY_PULL_REQUEST}\nbuilder.executor = 'jules'"
BY_PERSON = f"{QUICK}builder.executor = 'human'"


@pytest.mark.parametrize(
    ("rules", "story", "expected"),
    [
        (QUICK, "", "TakeMain build"),
        (QUICK, "main", "Call build builder-build"),
        (QUICK, "main round", "CheckScope g2"),
        (QUICK, "main round green", "RunCheck g2"),
        (QUICK, BUILT, "Ride human-review"),
        (QUICK, CLEARED, "receipt human-review"),
        (QUICK, f"{CLEARED} clash", "TakeMain build"),
        (QUICK, f"{CLEARED} clash main", "Ride human-review"),
        (QUICK, f"{CLEARED} accept clash main", "Merge merge"),
        (QUICK, f"{BUILT} {CONFLICT} {CONFLICT} clash conflict", "Call merge builder-build"),
        (QUICK, f"{BUILT} {CONFLICT} {CONFLICT} {CONFLICT} clash conflict", "parked merge"),
        (
            QUICK,
            f"main {RED} {RED} round green green red-together stack green red red mine",
            "Call g2 builder-build",
        ),
        (QUICK, f"{BUILT} accept", "Merge merge"),
        (UNATTENDED, BUILT, "Merge merge"),
        (UNATTENDED, f"flagged {CLEARED}", "receipt human-review"),
        (UNATTENDED, f"flagged {CLEARED} accept", "Merge merge"),
        (AFTER_MERGE, f"flagged {CLEARED}", "receipt human-review"),
        (QUICK, f"{BUILT} accept landing", "SettleMove merge"),
        (QUICK, f"{BUILT} accept landing landed", "closed"),
        (QUICK, f"{BUILT} block", "blocked human-review"),
        (QUICK, f"{BUILT} retry main", "Call build builder-build"),
        (QUICK, f"{BUILT} retry {BUILT}", "Ride human-review"),
        (QUICK, f"{BUILT} accept conflict", "Call merge builder-build"),
        (QUICK, f"{BUILT} accept conflict crash", "parked merge"),
        (QUICK, "main round red", "Call g2 builder-build"),
        (QUICK, f"main {RED} {RED}", "Call g2 builder-build"),
        (QUICK, f"main {RED} {RED} {RED}", "Call g2 orchestrator"),
        (QUICK, f"main {RED} {RED} {RED} replan", "Call g2 builder-build"),
        (QUICK, f"main {RED} {RED} {RED} give-up", "parked g2"),
        (QUICK, f"main {RED} {RED} {RED} replan {RED}", "parked g2"),
        (QUICK, f"main {RED} {RED} {RED} replan {RED} launch main", "RunCheck g2"),
        (QUICK, "main round green red", "RunCheck g2"),
        (QUICK, "main round green red green", "Ride human-review"),
        (QUICK, "main round green red red", "TryOnBase g2"),
        (QUICK, "main round green red red mains", "TryOnBase g2"),
        (QUICK, "main round green red red mains recovered", "RunCheck g2"),
        (QUICK, "main round green red red mains outdated", "TakeMain build"),
        (QUICK, "main round green red red mains launch main red red", "Call g2 builder-build"),
        (QUICK, "main round green red red new", "Call g2 builder-build"),
        (QUICK, "main round green red red new round green red red new", "TryOnBase g2"),
        (QUICK, "main idle", "receipt human-review"),
        (QUICK, "main idle accept", "closed"),
        (QUICK, "main idle retry main", "Call build builder-build"),
        (QUICK, f"main {RED} idle", "RunCheck g2"),
        (QUICK, f"main {RED} idle green", "Ride human-review"),
        (QUICK, f"main {RED} idle red mine", "parked g2"),
        ("", "main round idle green green", "Call agent-review reviewer"),
        ("", "main round idle green red red mine", "receipt human-review"),
        ("", "main round round green green ko idle", "parked agent-review"),
        (QUICK, "main crash crash", "Call build builder-build"),
        (QUICK, "main crash crash crash", "parked build"),
        (QUICK, "main timeout", "parked build"),
        (QUICK, "main" + " unavailable" * 9, "Call build builder-build"),
        (f"{QUICK}limits.node_usd = 2", f"main {RED} {RED}", "parked g2"),
        (f"{QUICK}review.always = false", BUILT, "Merge merge"),
        (f"{QUICK}push_main = true", f"{BUILT} accept landing landed", "Push merge"),
        (f"{QUICK}release.simulated = true", CLEARED, "DeployPre pre"),
        (AFTER_MERGE, f"{BUILT} landing landed", "receipt human-review"),
        (AFTER_MERGE, f"{BUILT} landing landed accept", "closed"),
        (AFTER_MERGE, f"{BUILT} landing landed block", "Revert human-review"),
        ("", "main", "Call tests builder-test"),
        ("", "main round", "Call build builder-build"),
        ("", "main round round green green", "Call agent-review reviewer"),
        ("", "main round round green green ok cleared", "receipt human-review"),
        ("", "main round round green green ko", "Call agent-review builder-build"),
        ("", "main round round green green ko round green green ko", "parked agent-review"),
        ("", "main round round green green mumble", "Call agent-review reviewer"),
        ("", "main round round green green mumble mumble", "parked agent-review"),
        (BY_PULL_REQUEST, CLEARED, "Propose human-review"),
        (BY_PULL_REQUEST, f"{CLEARED} propose", "receipt human-review"),
        (BY_PULL_REQUEST, f"{CLEARED} propose red-there", "Call human-review builder-build"),
        (BY_PULL_REQUEST, f"{CLEARED} propose accept red-there", "Call merge builder-build"),
        (BY_ISSUE, "main", "AskByIssue build builder-build"),
        (BY_ISSUE, f"main {RED}", "AskByIssue g2 builder-build"),
        (BY_ISSUE, f"main {RED} {RED} {RED}", "parked g2"),
        (BY_PERSON, "", "persons-work build"),
        (BY_PERSON, "submit main inspect green red red mine", "persons-work g2"),
        (BY_PERSON, "submit main inspect green green cleared", "receipt human-review"),
    ],
    ids=lambda value: value.removeprefix(QUICK).replace("\n", " "),
)
def test_the_next_step(rules, story, expected):
    assert shown(played(story, rules)) == expected


@pytest.mark.parametrize(
    ("node", "facts", "expected"),
    [
        ("status: deferred", {}, "deferred"),
        ("", {"open_dependencies": ("g/b",)}, "dependencies"),
        ("", {"tip": "a person's commit"}, "Sync build"),
        ("min_color: red", {}, "persons-work plan"),
        ("min_color: red\nplan: Carefully", {}, "approval plan"),
    ],
)
def test_what_comes_before_the_first_round(node, facts, expected):
    assert shown(progress_after([], QUICK, node, **facts)) == expected


@pytest.mark.parametrize(
    ("rules", "story", "command", "is_failure"),
    [
        (QUICK, CLEARED, "gddc review g/a accept", False),
        (QUICK, f"{BUILT} block", 'gddc review g/a retry --note "..."', False),
        (QUICK, "main timeout", "gddc launch g/a", True),
        (BY_PERSON, "", 'gddc submit g/a --note "..."', False),
    ],
)
def test_a_stop_names_its_remedy(rules, story, command, is_failure):
    stop = played(story, rules).stop
    assert (stop.command, stop.is_failure) == (command, is_failure)


def test_deciding_changes_nothing_that_it_is_given():
    plan = plan_for(QUICK, "")
    facts = Facts(plan, plan.nodes["g/a"], History())
    assert next_step(facts).history.length == 1
    assert (facts.history, next_step(facts)) == (History(), next_step(facts))


def test_each_kind_of_row_is_a_nodes_or_is_refused_by_its_history():
    others = {*get_args(release_log.Events), ev.Probed, ev.Outage, ev.Recovered, ev.Notified}
    others |= {ev.Swept, ev.PassedOnBase}
    refused = set()
    for kind in get_args(ev.Event):
        try:
            History().after(kind(*[HEAD] * len(kind.__struct_fields__)))
        except ValueError:
            refused.add(kind)
        except TypeError:  # a fold took it, and stumbled over its made-up fields
            pass
    assert refused == others
