"""The actions in one call's transcript, as they come."""

import importlib
import importlib.util
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from gddc.executors.program import login_files
from gddc.host.job_output import EventReader, LogReader
from gddc.host.secrets import Secrets
from gddc.model.rules import PROGRAMS
from gddc.model.text import printable
from gddc.views.transcripts import acp
from gddc.views.transcripts.action import Action

# gemini tells of a retry only on standard error.
_RETRY = re.compile(r"Attempt \d+ failed.{0,300}?(?=\W+Retrying)")


class ActionReader:
    def __init__(self, job: Path, executor: str, cwd: str) -> None:
        """Follows the transcript in `job`. Paths inside `cwd` are shown relative to it."""
        self.events, self._log = EventReader(job / "transcript.jsonl"), LogReader(job)
        self._cwd, self._secrets = cwd, Secrets(files=login_files())
        self._from_program, self._session = _actions_of(executor), acp.Session()
        self._pieces: list[str] = []
        self._last: Action | None = None

    def new_actions(self, is_over: bool) -> Iterator[Action]:
        """The actions since the last read. A message in pieces is held until it is whole."""
        for event in self.events.new_events(is_over):
            for action in self._actions_in(event):
                if action.is_piece:
                    self._pieces.append(action.text)
                else:
                    yield from self._message()
                    yield from self._tidied(action)
        if is_over:
            yield from self._message()

    def with_retries(self, is_over: bool) -> Iterator[Action]:
        """`new_actions`, then the retries that only the log has. A final error stays last."""
        error = None
        for action in self.new_actions(is_over):
            yield from [error] if error else []
            error = action if action.verb == "error" else None
            yield from [] if error else [action]
        found = map(_RETRY.match, self._log.new_lines(is_over))
        yield from (Action("retry", retry[0]) for retry in found if retry)
        yield from [error] if error else []

    def _actions_in(self, event: object) -> Iterable[Action]:
        match event:
            case {"type": "acp", "update": update}:
                return self._session.actions(update)
        return self._from_program(event)

    def _message(self) -> Iterator[Action]:
        text, self._pieces = "".join(self._pieces), []
        return self._tidied(Action("said", text))

    def _tidied(self, action: Action) -> Iterator[Action]:
        text = action.text.replace(f"{self._cwd}/", "") if self._cwd else action.text
        text = self._secrets.masked(printable(text).encode()).decode()  # the file is, at its end
        is_repeat = action.verb == "error" and action == self._last
        if text.strip() and not is_repeat:
            self._last = action
            yield Action(action.verb, text.strip())


def _actions_of(executor: str) -> Callable[[object], Iterable[Action]]:
    module = f"{__package__}.{executor}"
    if executor not in PROGRAMS or importlib.util.find_spec(module) is None:
        return lambda event: ()
    actions: Callable[[object], Iterable[Action]] = importlib.import_module(module).actions
    return actions
