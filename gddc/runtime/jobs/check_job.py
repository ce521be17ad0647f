"""The part of a check that happens where it runs: a clean checkout in which no agent writes."""

from collections.abc import Iterator

from msgspec.structs import replace

from gddc.host.files import remove
from gddc.host.jobs import Exit, exit_of
from gddc.runtime.jobs import workspace
from gddc.runtime.jobs.job import CheckOrder, CheckOutcome, Job
from gddc.runtime.jobs.site import Site
from gddc.runtime.sandbox.confinement import Purpose, run_shell
from gddc.runtime.sandbox.hindrances import fence_log
from gddc.state.decide.blame import SETUP
from gddc.state.ledger.events import Head


def still_to_run(site: Site, orders: list[CheckOrder], head: Head) -> list[CheckOrder]:
    """The last of these checks, after the others whose output its checkout lacks."""
    *earlier, last = orders

    def missing(are_secret: bool, with_hidden: bool) -> list[CheckOrder]:
        place = site.for_checks(with_hidden=with_hidden)
        mark = place.mark if place.holds(head.landing) else None
        passed = mark.checks if mark and workspace.is_prepared(site, mark) else ()
        return [each for each in earlier if each.is_secret == are_secret and each.key not in passed]

    # A checkout that has seen the hidden examples is reset before any plain check.
    if last.is_secret and not missing(False, with_hidden=True):
        return [*missing(True, with_hidden=True), last]
    secret = [each for each in earlier if each.is_secret and last.is_secret]
    return [*missing(False, with_hidden=False), *secret, last]


def run(site: Site, job: Job) -> Iterator[CheckOutcome]:
    for order in job.checks:
        yield (outcome := _execute(site, order, job.head))
        if not outcome.exit.ok and (job.stops_at_red or outcome.folder == SETUP):
            return


def _execute(site: Site, order: CheckOrder, head: Head) -> CheckOutcome:
    folder, place = site.folder(order.folder), site.for_checks(with_hidden=order.is_secret)
    if not (ended := exit_of(folder)).ran_its_course:
        remove(folder)
        if failed := _prepare(site, head, order.is_secret):
            log = fence_log(site, site.folder(SETUP), failed)
            return CheckOutcome(order, failed, SETUP, log)
        purpose: Purpose = "hidden-check" if order.is_secret else "check"
        title = f"{order.gate} {order.check.name}"
        ended = run_shell(site, folder, order.check.command, place, purpose, title=title)
    if ended.ok and place.holds(head.landing) and (mark := place.mark):
        place.set_mark(replace(mark, checks=(*mark.checks, order.key)))
    return CheckOutcome(order, ended, order.folder, fence_log(site, folder, ended))


def _prepare(site: Site, head: Head, secret: bool) -> Exit | None:
    """What one check builds stays for the next. What it does to tracked files does not."""
    tree, commit = head.landing, head.commit
    if tree != head.tree:
        commit = site.repo.commit(tree, [commit], "Add the changelog line")
    place = site.for_checks(with_hidden=secret)
    is_used = place.holds(tree) and workspace.is_prepared(site, place.mark)
    if not (secret and is_used):
        # Setup shares a package cache, so it runs before the hidden examples are put in.
        plain = site.for_checks()
        if failed := workspace.prepare(site, plain, tree, commit, head.base, "check"):
            return failed
        if secret and (mark := plain.mark):
            place.set_mark(replace(mark, hidden=""))
    if is_used or secret:
        place.restore(tree)
    place.link(commit, site.terms.main_names, head.base)
    return None
