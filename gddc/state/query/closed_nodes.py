"""Which nodes have closed, for commands that need no work repo and may read a stranger's graph."""

from contextlib import closing, suppress

from gddc.host.layout import Layout
from gddc.host.repo import Repo
from gddc.host.sources import top_of
from gddc.model.errors import GddcError
from gddc.state.ledger.storage import Ledger
from gddc.state.query.main_log import MainLog, read_log


def closed_by(ledger: Ledger, log: MainLog) -> set[str]:
    return {key for key in (*ledger.closed(), *log.landings) if not log.revert_of(key)}


def closed_here(layout: Layout) -> set[str]:
    """By the ledger and the root's HEAD. No repo that a graph names is opened."""
    with suppress(GddcError), closing(Ledger(layout)) as ledger:
        log = _log_of_head(layout)
        return closed_by(ledger, log) if log else ledger.closed()
    return set()


def _log_of_head(layout: Layout) -> MainLog | None:
    if top := top_of(layout.root):
        with suppress(GddcError), closing(Repo(top, must_be_top=True)) as repo:
            if head := repo.commit_of("HEAD"):
                return read_log(repo, head)
    return None
