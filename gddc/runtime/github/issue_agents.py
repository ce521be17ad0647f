"""Agents that work from GitHub, such as Jules: a labelled issue out, a pull request back."""

import re
import secrets
import time

from msgspec.structs import replace

from gddc.executors.packet import CallFolder, brief_for
from gddc.executors.reply import read_reply
from gddc.host import trees
from gddc.host.files import write_atomically
from gddc.model.errors import NotYetError
from gddc.model.node import RECEIPT_ARTIFACTS
from gddc.model.plan import is_builder
from gddc.model.result import Result
from gddc.model.text import decode, markdown, one_line, printable, some, unmentioning
from gddc.runtime.agents import budget
from gddc.runtime.agents.briefing import packet_for
from gddc.runtime.agents.calls import intent_for
from gddc.runtime.agents.rounds import rows_for_its_owner
from gddc.runtime.branch.node_branch import head_at
from gddc.runtime.checks.scope import judged
from gddc.runtime.github import hosting
from gddc.runtime.github.merged_work import merged_work
from gddc.runtime.merge import queue, remotes
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import Call
from gddc.state.ledger import events as ev
from gddc.state.query.round_commits import Leave
lazy from gddc.host.github.repo import LONGEST_BODY, GitHub, PullRequest

_ROUTING_LINE = re.compile(r"^[ \t`]*(node|job|attempt): *([\w/.-]+)[ \t`\r]*$", re.MULTILINE)
_MENTIONS = {"jules": "@jules\n\n"}
"""By label. In its reactive mode, Jules acts only on comments that mention it."""


def begin(turn: Turn, facts: Facts, step: Call) -> None:
    """Records the intent, with the text to post. Posting is the next step, and can be repeated."""
    history = facts.history
    token = history.issue.ticket.token if history.issue.ticket else f"gddc-{secrets.token_hex(8)}"
    started = replace(intent_for(turn, facts, step), via="issue", token=token)
    folder, packet = CallFolder(turn.folder(started.job)), packet_for(turn, facts, step)
    as_text = (replace(d, summary=unmentioning(markdown(d.summary))) for d in packet.dependencies)
    packet = replace(packet, dependencies=tuple(as_text))
    files = {path: trees.read_path(turn.repo, facts.head.tree, path) for path in packet.scenarios}
    texts = {path: decode(data, "replace") for path, data in files.items()}
    routing = f"node: {facts.node.id}\njob: {token}\nattempt: {_attempt(facts)}"
    brief = brief_for(turn.layout.root, packet, folder, "issue", scenarios=texts, routing=routing)
    folder.fill(packet, b"", {}, brief)
    with budget.room_for_a_call(turn):
        _refuse_beyond_the_cap(turn)
        turn.record(started, after=history.length)


def _attempt(facts: Facts) -> int:
    return 1 + sum(is_builder(call.role) for call in facts.history.calls.ended)


def _refuse_beyond_the_cap(turn: Turn) -> None:
    """Holds such jobs to `[parallel] max`. They take no slot, so the open ones are counted."""
    graph, nodes = turn.plan.graphs[turn.node.graph], turn.plan.nodes
    ended = {(name, call.job) for name, call in turn.ledger.of_kind(ev.CallEnded)}
    started = turn.ledger.of_kind(ev.CallStarted)
    out = [key for key, call in started if call.via == "issue" and (key, call.job) not in ended]
    out = [key for key in out if key in nodes and nodes[key].status != "complete"]
    own = [key for key in out if key.startswith(f"{graph.name}/")]
    if len(out) >= turn.rules.parallel.max or (graph.max_jobs and len(own) >= graph.max_jobs):
        raise NotYetError(f"as many jobs are out as the graph allows: {some(out)}")


def post(turn: Turn, facts: Facts) -> None:
    """Posts the call's text, unless a killed run has. Only that post has the job's random token."""
    started = facts.history.calls.running
    assert started
    body = CallFolder(turn.folder(started.job)).brief.read_text(encoding="utf-8")
    if len(body) > LONGEST_BODY:
        reason = f"its brief is past GitHub's limit of {LONGEST_BODY:,} characters"
        ended = _ended(started, "unstarted", code=-1, seconds=0)
        turn.record(*ended, ev.Parked(started.gate, reason))
        return
    ticket, delivery = facts.history.issue.ticket, facts.history.issue.delivery
    label, title = facts.rules.label(started.executor), f"[GDDP] {one_line(facts.node.title)}"
    with hosting.github(turn) as github:
        earlier = github.comments(delivery.number) if delivery else github.issues_since(started.at)
        wanted = {"job": started.token, "attempt": str(_attempt(facts))}
        made = next((p for p in earlier if wanted.items() <= _routing(p.body).items()), None)
        if delivery and ticket:
            mention = _MENTIONS.get(label, "")
            made, issue = made or github.comment(delivery.number, mention + body), ticket.issue
        else:
            if ticket:
                github.close_issue(ticket.issue)
            made = made or github.open_issue(title, body, label)
            issue = made.number
    turn.record(ev.Asked(started.job, started.token, issue, made.url, (ticket or started).at))
    turn.say(started.gate, f"asked {started.executor} in {made.url}")


def _routing(body: str) -> dict[str, str]:
    return dict(_ROUTING_LINE.findall(body))


def poll(turn: Turn, facts: Facts, github: GitHub, recent: list[PullRequest]) -> None:
    """Takes in the agent's pull request. Anyone can type the lines that route it, so no fork's."""
    job, call, ticket = facts.history.issue, facts.history.calls.running, facts.history.issue.ticket
    assert ticket
    ours = (p for p in recent if not p.from_fork and p.base == turn.work.main)
    mine = [p for p in ours if _routing(p.body).get("job") == ticket.token]
    known, taken = (job.delivery.number, job.delivery.commit) if job.delivery else (0, "")
    live = [p for p in mine if p.is_open or p.is_merged or p.number == known]
    pull = max(live, key=lambda p: (p.is_merged, p.is_open, p.number), default=None)
    if pull and pull.is_merged:
        _take_merge(turn, facts, github.pull(pull.number))
    elif pull and not pull.is_open:
        parked = ev.Parked("build", f"{pull.url} was closed")
        turn.record(*_ended(call, "interrupted"), ev.Delivered(0, ""), parked)
    elif pull and not pull.is_draft and pull.head != taken:
        if hosting.fetch_head(turn, pull):
            _take_head(turn, facts, pull)
    elif call and time.time() > call.at + facts.rules.limits.agent_timeout_s:
        turn.record(*_ended(call, "timeout", tail=f"No new commit came back for {ticket.url}"))


def _ended(call: ev.CallStarted | None, how: str, **more: object) -> list[ev.Event]:
    if call is None:
        return []
    usual = {"code": 0, "seconds": round(time.time() - call.at, 1), "result": Result()}
    return [ev.CallEnded.of(call, how=how, **usual | more)]


def _summary(pull: PullRequest) -> str:
    return printable(_ROUTING_LINE.sub("", pull.body)).strip()[:4_000]


def _take_head(turn: Turn, facts: Facts, pull: PullRequest) -> None:
    """The head replaces the work, on today's main. The scenarios on the branch stay."""
    repo, call, old = turn.repo, facts.history.calls.running, facts.head
    if turn.work.main_is_remote:
        remotes.fetch_main(turn.run, turn.work)
    main = turn.work.main_tip()
    base = repo.merge_base(main, pull.head) or main
    tree, conflicts = trees.apply(repo, base, pull.head, onto=main)
    if conflicts:
        tree, main = repo.tree_of(pull.head), base
    job = call.job if call else f"delivery-{facts.history.length:04}"
    tree, artifacts = _take_artifacts(turn, tree, main, job)
    seed, breached = repo.tree_of(main), {breach.path for breach in old.breaches}
    for change in trees.changes(repo, old.base, old.commit):
        if facts.rules.acceptance.is_scenario(change.path) and change.path not in breached:
            tree = trees.with_entry(repo, tree, change.path, change.new)
            seed = trees.with_entry(repo, seed, change.path, change.new)
    parents = [pull.head] if conflicts else [facts.tip or old.commit, main, pull.head]
    message = f"{facts.node.id}: round {facts.history.work.rounds + 1}, from {pull.url}"
    head = head_at(turn, facts, repo.commit(tree, parents, message), main)
    fault = f"conflicts with {turn.work.main}: merge that into your branch"
    head = replace(head, faults=tuple(f"{path} {fault}" for path in conflicts))
    role = call.role if call else "builder-build"
    said = read_reply(_summary(pull))
    said = replace(said, summary=said.summary or _summary(pull))
    start = ev.Head(main, main, seed, seed, asks=old.asks)
    head = judged(turn, facts, start, head, role, Leave(asks=said.asks))
    contract = call.contract if call else facts.history.calls.ended[-1].contract
    delivered = ev.Delivered(pull.number, pull.head, _summary(pull), job, artifacts)
    made = ev.Round(head, facts.tip, role, contract, took_main=True)
    is_idle = call is not None and tree == seed and not call.mends and not conflicts
    ended = _ended(call, "exited", result=said, changed_nothing=is_idle)
    turn.record(*ended, delivered, made, *(rows_for_its_owner(call, said) if call else ()))
    turn.say("build", f"{pull.head[:10]} came back in {pull.url}")


def _take_artifacts(turn: Turn, tree: str, main: str, job: str) -> tuple[str, tuple[str, ...]]:
    """Moves receipt artifacts out of the tree, since such an agent can only commit them."""
    names = (*RECEIPT_ARTIFACTS, "patch.diff")
    there, before = (trees.listing(turn.repo, each, *names) for each in (tree, main))
    added = tuple(name for name in there if name not in before)
    for name in added:
        write_atomically(turn.folder(job) / "out" / name, trees.read(turn.repo, there[name]))
        tree = trees.with_entry(turn.repo, tree, name, None)
    return tree, added


def _take_merge(turn: Turn, facts: Facts, pull: PullRequest) -> None:
    work, repo = turn.work, turn.repo
    remotes.fetch_main(turn.run, work)
    if not work.main_is_remote:  # its dependents are built on this machine's main
        queue.enter(turn)
        queue.follow_remote(turn.run, work)
    hosting.fetch_head(turn, pull)
    head, job = merged_work(repo, pull), f"delivery-{facts.history.length:04}"
    artifacts = _take_artifacts(turn, head.tree, head.base, job)[1]
    delivered = ev.Delivered(pull.number, pull.head, _summary(pull), job, artifacts)
    outside = ev.MergedOutside(pull.merged_by, pull.url, head)
    turn.record(*_ended(facts.history.calls.running, "exited"), delivered, outside)
    turn.say("build", f"{pull.merged_by} merged {pull.url}")


def close(turn: Turn, facts: Facts) -> None:
    """Closes the issue, and the agent's own pull request, once the work has landed."""
    ticket, delivery = facts.history.issue.ticket, facts.history.issue.delivery
    assert ticket
    with hosting.github(turn) as github:
        if delivery and github.pull(delivery.number).is_open:
            github.edit_pull(delivery.number, state="closed")
        github.close_issue(ticket.issue)
    turn.record(ev.TicketClosed())
