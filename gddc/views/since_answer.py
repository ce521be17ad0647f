"""What has changed in a node's work since its owner last answered, and not merely on main."""

from functools import lru_cache

import msgspec

from gddc.host import diffs, trees
from gddc.host.both_added.applying import apply_work
from gddc.host.repo import Repo
from gddc.model.text import plural, printable
from gddc.state.decide.facts import Facts
from gddc.state.ledger import events as ev
from gddc.state.query.project import Project
from gddc.views.work import Sides, heads_of, secrets_for

_NEARBY, _MOST_LINES = 3, 60


class CommentLine(msgspec.Struct, frozen=True):
    place: str
    quote: str
    text: str
    change: str
    """The diff of the lines around it. Empty if they are as they were."""
    is_file_changed: bool


def since_answer(project: Project, facts: Facts) -> Sides:
    """The work that was answered, moved onto today's base, and today's work."""
    heads, reviews = heads_of(project, facts), facts.history.answers.reviews
    if not (heads and reviews and (then := reviews[-1][1])):
        return []
    now, repo = heads[-1], project.work_repo(facts.node.graph).repo
    if then.commit != now.commit and any(each.commit == then.commit for each in heads):
        return [(now.base, now.commit)]  # it has landed
    if not (repo.has(then.commit) and repo.has(then.base)):
        return []
    return [(_moved(repo, then.base, then.commit, now.base), now.commit)]


@lru_cache(maxsize=16)
def _moved(repo: Repo, base: str, commit: str, onto: str) -> str:
    return apply_work(repo, base, commit, onto=onto).tree


def comments_of(project: Project, facts: Facts) -> list[CommentLine]:
    """Those of the last answer, each beside what has become of its lines."""
    comments = [
        each for answer, _ in facts.history.answers.reviews[-1:] for each in answer.comments
    ]
    if not (comments and (sides := since_answer(project, facts))):
        return [CommentLine(each.place, each.quote, each.text, "", False) for each in comments]
    repo, secrets = project.work_repo(facts.node.graph).repo, secrets_for(project, facts.node)
    changed = {file.old_path: file for file in diffs.summary(repo, *sides[0]).files}
    found = []
    for each in comments:
        file = changed.get(each.path)
        change = _change_near(repo, file, each) if file and file.is_text else b""
        shown = printable(secrets.masked(change).decode(errors="replace"))
        found.append(CommentLine(each.place, each.quote, each.text, shown, file is not None))
    return found


def _change_near(repo: Repo, file: diffs.ChangedFile, comment: ev.Comment) -> bytes:
    old, new = (trees.read(repo, side).split(b"\n") for side in (file.old, file.new))
    first = _where_now(old, comment) - _NEARBY
    last = first + comment.last - comment.first + 2 * _NEARBY + 1
    lines = []
    for edit in diffs.edits_of(repo, file):
        if edit.old.start <= last and edit.old.stop >= first:
            lines += [b"-" + old[at] for at in edit.old] + [b"+" + new[at] for at in edit.new]
    more = [f"... and {plural(len(lines) - _MOST_LINES, 'more line')}".encode()]
    return b"\n".join(
        line[:300] for line in lines[:_MOST_LINES] + more * (len(lines) > _MOST_LINES)
    )


def _where_now(lines: list[bytes], comment: ev.Comment) -> int:
    """Main may have moved the lines. Of those that read as quoted, the nearest is meant."""
    start, was = comment.quote.partition("\n")[0].strip().encode(), comment.first - 1
    alike = (at for at, line in enumerate(lines) if start and line.strip() == start)
    return min(alike, key=lambda at: abs(at - was), default=was)
