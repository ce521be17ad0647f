"""Judges which files a node's work touches, and which a round may touch in its role."""

import os
import posixpath
from collections.abc import Sequence

from msgspec.structs import replace

from gddc.host import trees
from gddc.host.programs import resolve_command
from gddc.host.sources import prefix_in
from gddc.model.patterns import matches, with_folders
from gddc.model.plan import PROTECTED, Role, Scope, own_files
from gddc.model.result import Ask
from gddc.model.text import one_line
from gddc.runtime.checks.contents import objections_to_contents
from gddc.runtime.doit import hijack
from gddc.runtime.turn import Turn
from gddc.state.decide.builders.choice import builder_of, freezes_tests
from gddc.state.decide.facts import Facts
from gddc.state.ledger.events import Breach, Head
from gddc.state.query.decisions import decision_records
from gddc.state.query.round_commits import Leave


def scope_of(turn: Turn) -> Scope:
    """The plan's scope, less the repo's files that run unconfined, or that judge the work."""
    scope, root, top = turn.plan.scope(turn.node), turn.layout.root, turn.repo.top
    own = list(own_files(prefix_in(top, root)))
    for executor in (each for each in turn.rules.executors.values() if each.argv):
        paths = filter(os.path.isfile, resolve_command(root, executor.argv))
        own += [os.path.relpath(path, top) for path in paths if path.startswith(f"{top}/")]
    own += turn.work.filter_files
    return replace(scope, protected=tuple(dict.fromkeys((*scope.protected, *own))))


def objections(turn: Turn, facts: Facts) -> list[str]:
    """Why the work is not in scope, or not whole. Each line says what to do."""
    head, node, scope = facts.head, facts.node, scope_of(turn)
    work = trees.changes(turn.repo, head.base, head.commit)
    asked = {ask.path for ask in head.asks}
    found = [*head.faults, *(b.objection for b in head.breaches if b.path not in asked)]
    prefix = prefix_in(turn.repo.top, turn.layout.root)
    for change in work:
        why = scope.objection(change.path)
        why = (None if change.path in asked and why != PROTECTED else why) or _foreign(turn, change)
        if why := why or hijack.objection(turn.repo, change, prefix):
            remedy = f"restore it from {turn.work.main}" if change.old else "delete it"
            found.append(f"{change.path} {why}: {remedy}")
    found += objections_to_contents(turn, head.base, work)
    if not facts.history.main.landings:
        if not any(not facts.rules.acceptance.is_scenario(change.path) for change in work):
            found.append("the work is empty: no file has changed")
        delivered = [change.path for change in work if change.new]
        for artifact in node.repo_artifacts:
            if not any(matches([artifact], path) for path in delivered):
                found.append(f"{artifact} is a required artifact: add or change it")
    if node.kind == "Spike" and not decision_records(turn.repo, head):
        found.append(
            "a Spike leaves its decision in a new file under docs/adr/ with a ## Decision section"
        )
    for name in node.receipt_artifacts:
        if name not in facts.history.calls.artifacts:
            how = builder_of(facts).how_to_give_an_artifact
            found.append(f"{name} is required for the receipt: {how}")
    return [one_line(line) for line in found]


def _foreign(turn: Turn, change: trees.Change) -> str | None:
    mode = change.new.mode if change.new else None
    if mode == trees.SUBMODULE and not (change.old and change.old.mode == mode):
        return "is a git repo inside the repo"
    if mode == trees.SYMLINK:
        target = os.fsdecode(trees.read(turn.repo, change.new))
        parts = [part for part in target.split("/") if part not in ("", ".")]
        # After a name that may itself be a link, `..` could lead anywhere.
        turns_back = ".." in parts[parts.count("..") :]
        reached = posixpath.normpath(posixpath.join(posixpath.dirname(change.path), target))
        if turns_back or reached.split("/")[0].lower() in ("", "..", ".git"):
            return "is a link that leaves the repo"
    return None


def judged(turn: Turn, facts: Facts, start: Head, head: Head, role: Role, leave: Leave) -> Head:
    """The round's head, with what it did that its role forbids."""
    rules, scope = facts.rules, scope_of(turn)
    in_test_mode = role == "builder-test"
    freezes = role == "builder-build" and freezes_tests(facts)
    by_role = with_folders(
        rules.protected.builder_test if in_test_mode else rules.protected.builder_build
    )
    breaches = {b.path: b for b in start.breaches if not (in_test_mode and b.is_test)}
    own_tests = set() if in_test_mode else set(start.own_tests)
    for change in trees.changes(turn.repo, start.tree, head.tree):
        path = change.path
        if path in breaches:
            was = breaches[path].was
            if (change.new and change.new.oid) == (was and was.oid):
                del breaches[path]
        elif path in leave.conflicts or role == "builder-spike":
            continue
        elif rules.acceptance.is_scenario(path):
            why = "is a scenario, which only a person writes"
            breaches[path] = Breach(path, change.old, why, role)
        elif matches(by_role, path) and scope.objection(path) != PROTECTED:
            breaches[path] = Breach(path, change.old, f"is protected from {role}", role)
        elif scope.objection(path):
            continue
        elif freezes and path not in own_tests and matches(rules.acceptance.test_patterns, path):
            if not change.old:
                own_tests.add(path)
            elif not leave.tests:
                why = "is a test, which build mode may not change or delete"
                breaches[path] = Breach(path, change.old, why, role, is_test=True)
    head = replace(head, breaches=tuple(breaches.values()), own_tests=tuple(sorted(own_tests)))
    return with_asks(turn, head, (*start.asks, *leave.asks))


def with_asks(turn: Turn, head: Head, asks: Sequence[Ask]) -> Head:
    """Keeps an ask for each file that needs one and may have one. It may have named the folder."""
    if not asks:
        return replace(head, asks=())
    scope, kept = scope_of(turn), []
    is_a_test = {breach.path: breach.is_test for breach in head.breaches}
    changed = trees.changes(turn.repo, head.base, head.commit)
    for path in sorted({change.path for change in changed} | is_a_test.keys()):
        is_scenario = turn.rules.acceptance.is_scenario(path)
        is_fenced = is_a_test.get(path, scope.objection(path) not in (None, PROTECTED))
        fitting = [ask for ask in asks if f"{path}/".startswith(f"{ask.path}/")]
        if fitting and is_fenced and not is_scenario:
            kept.append(Ask(path, fitting[-1].why))
    return replace(head, asks=tuple(kept))
