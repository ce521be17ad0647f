"""With `[merge] via = "pull-request"`: proposes a commit, and reads what became of it."""

from msgspec.structs import replace

from gddc.host import trees
from gddc.model.text import one_line
from gddc.runtime.branch import changelog, keeping
from gddc.runtime.branch.node_branch import persons_round
from gddc.runtime.branch.rescue import set_aside
from gddc.runtime.github import hosting
from gddc.runtime.github.merged_work import merged_work
from gddc.runtime.merge import remotes
from gddc.runtime.merge.drafts import Draft
from gddc.runtime.turn import Turn
from gddc.state.answers import record_reply
from gddc.state.decide.facts import Facts
from gddc.state.decide.replies import Reply
from gddc.state.ledger import events as ev
from gddc.state.query.progress import history_of
lazy from gddc.host.github.repo import GitHub, PullRequest, Review

_VERDICTS = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")


def propose(turn: Turn, facts: Facts, draft: Draft, body: str, *, reverts: bool = False) -> None:
    """Puts the draft, as one commit, in the node's pull request."""
    key, history, head, base = facts.node.key, facts.history, draft.head, draft.base
    proposal, message = history.proposal.intent, draft.message
    known = proposal and (proposal.head.landing, proposal.base, proposal.receipt, proposal.reverts)
    if not proposal or known != (head.landing, base, facts.receipt, reverts):
        commit = turn.repo.commit(head.landing, [base], message, for_main=True)
        proposal = ev.Proposing(commit, head, base, facts.receipt, reverts)
        keeping.secure(turn.project, facts.node, [proposal])
        turn.ledger.append(key, proposal, after=history.length)
    elif history.proposal.pull and history.proposal.pull.commit == proposal.commit:
        return
    branch, title = f"gddc/{facts.node.slug}{'-revert' * reverts}", message.partition("\n")[0]
    with hosting.github(turn) as github:
        # The lease keeps a person's push from being overwritten before a tick has taken it in.
        lease = history.proposal.pull and history.proposal.pull.commit
        force = f"--force-with-lease=refs/heads/{branch}:{lease}" if lease else "--force"
        remotes.push(turn.run, turn.work, proposal.commit, f"refs/heads/{branch}", force)
        if existing := github.open_pull_from(branch):
            pull = github.edit_pull(existing.number, title=title[:250], body=body)
        else:
            pull = github.open_pull(branch, turn.work.main, title, body)
    turn.ledger.append(key, ev.Proposed(pull.number, pull.url, proposal.commit, github.now()))
    gate = "merge" if facts.answer else "human-review"
    turn.run.say(f"{key}:{gate}", f"{proposal.commit[:10]} is in {pull.url}")


def record_own_merge(turn: Turn, facts: Facts, merged: str) -> None:
    repo, landing = turn.repo, _landing(turn, facts, merged)
    notes = []
    if repo.commit_of(merged) and (tree := repo.tree_of(merged)) != landing.head.landing:
        instead = ev.Head(merged, repo.commit_of(f"{merged}^") or merged, tree, tree)
        landing = _unchecked(landing, instead, f"{turn.work.main} moved as GitHub merged")
        notes.append(ev.Noted("needs", landing.doubt, "gddc"))
    _record_landing(turn, landing, *notes)


def _take_merge(turn: Turn, facts: Facts, pull: PullRequest) -> None:
    remotes.fetch_main(turn.run, turn.work)
    hosting.fetch_head(turn, pull)
    work, landing = merged_work(turn.repo, pull), _landing(turn, facts, pull.merged_as)
    proposal, rows = facts.history.proposal.offered[1], list[ev.Event]()
    if facts.history.proposal.queued:  # nobody chose to merge it now, so a block takes it back
        if facts.answer and facts.answer.answer == "retry":
            late = f"the merge queue merged {pull.url} before the retry. Write a node for that"
            rows.append(ev.Noted("needs", late, "gddc"))
    elif not facts.is_accepted:
        by, note = pull.merged_by, f"Merged {pull.url}"
        rows.append(ev.Answered("human-review", facts.receipt, "accept", by, note))
    if (pull.head, proposal.receipt) == (proposal.commit, facts.receipt):
        if work.tree != proposal.head.landing:
            cause = f"{turn.work.main} had moved when {pull.url} was merged"
            landing = _unchecked(landing, work, cause)
    elif work.tree != (facts.history.work.head or proposal.head).landing:
        cause = f"{pull.merged_by} merged {pull.url} with other work in it than the receipt's"
        landing = _unchecked(landing, work, cause)
        rows.append(ev.Noted("needs", landing.doubt, "gddc"))
    _record_landing(turn, landing, *rows)


def _landing(turn: Turn, facts: Facts, merged: str) -> ev.Landing:
    _, proposal = history_of(turn.project, facts.node.key).proposal.offered
    variant = facts.answer.variant if facts.answer else 0
    return ev.Landing(merged, proposal.head, facts.history.work.rounds, True, variant)


def _unchecked(landing: ev.Landing, instead: ev.Head, cause: str) -> ev.Landing:
    doubt = f"{cause}, so what landed as {landing.commit[:10]} was not checked by gddc"
    return replace(landing, instead=instead, doubt=doubt)


def _record_landing(turn: Turn, landing: ev.Landing, *before: ev.Event) -> None:
    turn.record(*before, landing, ev.Landed(landing.commit))
    turn.say("merge", f"landed on {turn.work.main} as {landing.commit[:10]}")
    if landing.doubt:
        turn.say("merge", landing.doubt)


def poll(turn: Turn, facts: Facts, github: GitHub) -> None:
    known, intent = facts.history.proposal.offered
    pull = github.pull(known.number)
    if pull.is_merged:
        _take_merge(turn, facts, pull)
    elif not pull.is_open:
        note = f"{pull.url} was closed"
        block = ev.Answered("human-review", facts.receipt, "block", "GitHub", note)
        turn.record(ev.ProposalEnded(), block)
        turn.say("human-review", note)
    elif pull.head not in (known.commit, intent.commit):
        _take_push(turn, facts, pull, known)
    elif facts.history.proposal.shows(facts.receipt):
        _take_reviews(turn, facts, github, known)


def _take_push(turn: Turn, facts: Facts, pull: PullRequest, known: ev.Proposed) -> None:
    """A person's push to the pull request is a round, like a commit on the node's branch."""
    repo, head, main = turn.repo, facts.history.work.head, turn.work.main_tip()
    if not head or facts.history.work.unpublished or facts.tip != head.commit:
        return
    if not hosting.fetch_head(turn, pull) or repo.is_ancestor(pull.head, known.commit):
        return  # GitHub's answer is out of date
    pushed = changelog.without_edits(repo, pull.head, known.commit, facts.changelog)
    tree, conflicts = trees.apply(repo, known.commit, pushed, onto=head.commit)
    seen = ev.Proposed(known.number, known.url, pull.head)
    if conflicts:
        aside = set_aside(turn.repo, turn.node.slug, pull.head)
        reason = f"a push to {known.url} conflicts with the node's work"
        turn.record(seen, ev.Parked("human-review", reason, f"It is on {aside}."))
        return
    parents = [head.commit, repo.merge_base(main, pull.head) or head.base]
    message = f"{facts.node.id}: take {pull.head[:10]} from {known.url}"
    commit = repo.commit(tree, parents, message)
    turn.record(seen, persons_round(turn, facts, commit, head.commit))
    turn.say("human-review", f"took in the push {pull.head[:10]}")


def _take_reviews(turn: Turn, facts: Facts, github: GitHub, pull: ev.Proposed) -> None:
    latest = {each.by: each for each in github.reviews(pull.number) if each.state in _VERDICTS}
    fresh = [
        review
        for review in latest.values()
        if review.commit == pull.commit
        and review.id not in facts.history.answers.reviews_taken
        and review.state != "DISMISSED"
        and github.may_write(review.by)
    ]
    if any(review.state == "APPROVED" for review in fresh):
        pushed = github.last_force_push(pull.number)
        fresh = [review for review in fresh if review.state != "APPROVED" or review.at > pushed]
    if not fresh or facts.history.attempt.parked:
        return
    objecting = [review for review in fresh if review.state == "CHANGES_REQUESTED"]
    if not objecting and facts.answer and facts.answer.answer != "accept":
        return  # one approval does not overrule a request for changes, or a block
    note = "\n".join(line for review in objecting for line in _said(github, pull, review))
    by = ", ".join(review.by for review in objecting or fresh)
    answer: ev.Answer = "retry" if objecting else "accept"
    reply = Reply("human-review", answer, by, note, facts.receipt, 0, tuple(r.id for r in fresh))
    record_reply(turn.project, facts.node, reply)
    turn.say("human-review", f"{one_line(by)} {'asked for changes' if objecting else 'approved'}")


def _said(github: GitHub, pull: ev.Proposed, review: Review) -> list[str]:
    return [*filter(None, [review.body]), *github.remarks(pull.number, review.id)]
