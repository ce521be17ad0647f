"""Puts a Spec Kit list in an order in which each task can land with the checks green.

Such lists have tasks that write failing tests, ahead of the tasks that make them pass. Only green
work lands, so those tests go after the code. Test mode still gives each node its tests first.
"""

import re

from gddc.authoring.importers.task_list import Item, Phase

_WRITES_TESTS = re.compile(
    r"\W*(?:(?!with |and |for |in |to )[\w/-]+ ){0,4}"
    r"(?:tests?(?![/.\w-])|`?[\w./-]*(?:/test_\w+|[._](?:test|spec))\.\w+)",
    re.IGNORECASE,
)
_PREPARES_TESTS = re.compile(
    r"\W*(?:install|configure|set ?up|extract)\b|(?:\S+ ){0,4}test\S* (?:fixture|helper|harness"
    r"|utilit|runner|config|director|folder|infra|framework|data|environment|script|target|job)",
    re.IGNORECASE,
)
_ONLY_CHECKS = re.compile(
    r"\W*(?:run|verify|confirm|manual(?:ly)?|validate quickstart)\b", re.IGNORECASE
)
_OF_TESTS = re.compile(r"\W*(?:\w+ )?tests?\b", re.IGNORECASE)
_TESTS_FIRST = re.compile(r"\btests? first\b|\bTDD\b|\bmust fail\b", re.IGNORECASE)
_POLISH = re.compile(r"\bpolish", re.IGNORECASE)


def is_a_check(item: Item) -> bool:
    """Whether it writes tests or checks other tasks' work, and so adds no behaviour."""
    return _is_about_tests(item) or bool(_ONLY_CHECKS.match(item.text))


def _is_about_tests(item: Item) -> bool:
    is_among_tests = _OF_TESTS.match(item.section) or _ONLY_CHECKS.match(item.text)
    is_a_test = _WRITES_TESTS.match(item.text) or (is_among_tests and "test" in item.text.lower())
    return bool(is_a_test) and not _PREPARES_TESTS.match(item.text)


def in_landing_order(phases: list[Phase]) -> tuple[list[list[Item]], set[int]]:
    """Runs of items, each of which follows the one before, and the lines of those that moved."""
    runs, moved, held = list[list[Item]](), set[int](), list[Item]()
    for phase in phases:
        items = phase.items
        if _POLISH.search(phase.title):  # its tests are of the code of earlier phases
            runs, held = [*runs, held, items], []
            continue
        code = [n for n, item in enumerate(items) if not (item.is_done or is_a_check(item))]
        is_all_tests = not code and bool(_TESTS_FIRST.search(phase.title))
        end = len(items) if is_all_tests else max(code, default=0)
        early = [item for item in items[:end] if not item.is_done and _is_about_tests(item)]
        moved.update(item.line for item in early)
        staying = [item for item in items[: end + 1] if item.line not in moved]
        if is_all_tests:
            held += early
            runs.append(staying)
        else:
            runs += [staying, early, items[end + 1 :]] if early else [items]
    return [*runs, held], moved
