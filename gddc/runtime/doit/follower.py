"""Moves the nodes that doit has given up on, when news during the run lets them go on.

doit tries a task once, and skips all that depends on one that failed. News is an answer, or a
dependency that has moved, in this process or in another.
"""

import os
import threading
from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from gddc.model.errors import GddcError, explained
from gddc.model.plan import dependents_among
from gddc.runtime.advance import advance
from gddc.runtime.run import Run
from gddc.state.ledger import events as ev
from gddc.state.query.progress import ProgressReader

_POLL_SECONDS = 0.1
_FOR_THE_NODE = (ev.Answered, ev.Relaunched, ev.Submitted, ev.LeftMain)
_FOR_ITS_DEPENDENTS = (ev.Closed, ev.ReceiptIssued)


class Follower:
    def __init__(
        self, run: Run, wanted: Sequence[str], with_tasks: Collection[str], since: int, size: int
    ) -> None:
        """It may move `wanted`, which is in plan order. Rows after the id `since` are news."""
        self._run, self._nodes, self._since = run, run.project.plan.nodes, since
        self._place = {key: place for place, key in enumerate(wanted)}
        self._dependents = dependents_among(self._nodes[key] for key in wanted)
        self._with_doit = set(with_tasks)
        self._due: set[str] = set()
        self._moving: dict[str, Future[bool]] = {}
        self._pool = ThreadPoolExecutor(size)
        self._turn, self._last_call = threading.Lock(), threading.Event()
        self.has_acted = False
        self._process = os.getpid()
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def start(self) -> None:
        """`doit -P process` runs its tasks in copies of this process, which follow nothing."""
        with self._turn:
            if os.getpid() == self._process and self._thread.ident is None:
                self._thread.start()

    def take_over(self, key: str) -> None:
        """A task of this node has failed."""
        with self._turn:
            self._due.update(self._dependents[key])
            todo = [key]
            while todo:
                if (each := todo.pop()) in self._with_doit:
                    self._with_doit.remove(each)
                    todo += self._dependents[each]

    def finish(self) -> None:
        """doit calls it in each worker that it lets go, and last in the main thread."""
        if threading.current_thread() is threading.main_thread() and self._thread.is_alive():
            self._last_call.set()
            self._thread.join()

    def _follow(self) -> None:
        with self._pool:
            while not self._run.jobs.stop.is_set():
                is_last = self._last_call.is_set()
                try:
                    self._take_in_news()
                    self._begin_what_can_move()
                except (GddcError, OSError) as error:
                    self._run.say("doit", f"news will wait for the next run: {explained(error)}")
                    return
                if is_last and not self._moving and self._due <= self._with_doit:
                    return
                (self._run.jobs.stop if is_last else self._last_call).wait(_POLL_SECONDS)

    def _take_in_news(self) -> None:
        ended = [key for key, future in self._moving.items() if future.done()]
        for key in ended:
            if error := self._moving.pop(key).exception():
                self._run.troubles[key] = repr(error)
        ledger, since = self._run.project.ledger, self._since
        self._since = ledger.last_id()
        news = ledger.between(since, self._since)
        own = {subject for subject, kind in news if kind in _FOR_THE_NODE}
        moved = {subject for subject, kind in news if kind in _FOR_ITS_DEPENDENTS}
        with self._turn:
            self._due.update(self._place if ev.ROOT in own else own & self._place.keys())
            self._due.update(each for key in (*ended, *moved) for each in self._dependents[key])

    def _begin_what_can_move(self) -> None:
        with self._turn:
            due = self._due - self._with_doit - self._moving.keys()
            self._due -= due
        reader = ProgressReader(self._run.project)
        for key in sorted(due, key=self._place.__getitem__):
            node = self._nodes[key]
            progress = reader.of(node)
            if progress.can_move and node.type != "constraint":
                self._run.troubles.pop(key, None)
                self.has_acted = True
                last = self._run.project.plan.recipe(node).gates[-1]
                self._moving[key] = self._pool.submit(advance, self._run, node, last)
            elif node.type == "constraint" or progress.facts.ahead_of:
                with self._turn:  # the news passes through it, and leaves no row
                    self._due.update(self._dependents[key])
