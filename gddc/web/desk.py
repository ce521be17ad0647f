"""What the desk does for each request."""

import os
import time
from pathlib import Path

from msgspec.structs import asdict, replace

from gddc.app.app import App
from gddc.app.ticker import Ticker
from gddc.host import diffs
from gddc.host.files import is_plain_file
from gddc.model.base import digest
from gddc.model.errors import GddcError, UsageError, explained
from gddc.model.text import one_line, printable
from gddc.state.decide.replies import Reply
from gddc.state.ledger import events as ev
from gddc.views.diff import files as diff_files
from gddc.views.diff.rows import FileRows
from gddc.views.work import secrets_for
from gddc.web import forms, pages
from gddc.web.overview import Overview, link_to

_ROWS_AT_ONCE = 1_500
_SAID = {"accept": "Accepted", "retry": "Sent back", "block": "Blocked"}


class Desk:
    def __init__(self, app: App, who: str, ticker: Ticker | None) -> None:
        self._app, self._who, self._ticker = app, who, ticker
        self._overview: Overview | None = None
        self._version, self._minute = "", 0

    def news(self) -> dict[str, str]:
        """A page asks for its content again when the version has changed."""
        if (minute := int(time.monotonic() / 60)) != self._minute:  # a wait may have run out
            self._minute, self._overview = minute, None
            self._app.close()
        try:
            version = self._app.version()
        except (GddcError, OSError) as error:
            version = digest(getattr(error, "report", ""), explained(error))
        is_moving = bool(self._overview and self._overview.building)
        if version != self._version or is_moving:
            self._version, self._overview = version, None
        ticked = self._ticker.last_output if self._ticker else ""
        return {"version": digest(version, minute, ticked, is_moving and time.time())}

    def page(self, address: forms.Address) -> dict[str, object]:
        news, root = self.news(), self._app.layout.root
        try:
            overview = self._now()
            page = pages.page_at(self._app, overview, address, self._ticker)
            counts = {"inbox": len(overview.items), "live": len(overview.building)}
        except (GddcError, OSError) as error:
            page, counts = pages.trouble(error), {}
        error_of_tick = printable(self._ticker.error) if self._ticker else ""
        about = {"name": one_line(root.name), "project": digest(os.fsencode(root))}
        return news | about | asdict(page) | {"counts": counts, "trouble": error_of_tick}

    def files(self, place: forms.InDiff) -> dict[str, str]:
        node = self._app.node(place.node)
        listed = diff_files.by_risk(
            self._app.project, self._app.progress(node).facts, place.old, place.new
        )
        return {"html": pages.html("files", files=listed, start=place.start)}

    def file(self, place: forms.InDiff) -> dict[str, str]:
        rows, end = self._rows_of(place), place.start + _ROWS_AT_ONCE
        shown, left = rows.between(place.start, end)
        return {"html": pages.html("rows", rows=shown, left=left, end=end)}

    def context(self, place: forms.InDiff) -> dict[str, str]:
        shown = self._rows_of(place).context(place.old_start, place.start, place.count)
        return {"html": pages.html("rows", rows=shown, left=0, end=0)}

    def artifact(self, wanted: forms.Artifact) -> Path:
        node = self._app.node(wanted.node)
        job = self._app.progress(node).history.calls.artifacts.get(wanted.name)
        if job and is_plain_file(path := self._app.layout.artifact(node.key, job, wanted.name)):
            return path
        raise GddcError(f"{node.key} has no artifact {wanted.name}. Reload the page.")

    def answer(self, given: forms.Answer) -> dict[str, object]:
        self.news()
        node, before = self._app.node(given.node), self._now().links
        comments = tuple(map(_as_stored, given.comments if given.answer == "retry" else ()))
        note = printable(given.note).strip()
        reply = Reply(given.gate, given.answer, self._who, note, given.seen, given.variant)
        warnings = self._app.answer(node, replace(reply, comments=comments))
        if self._ticker:
            self._ticker.wanted.set()
        self.news()
        own, still_open = link_to(node.key, given.gate), set(self._now().links)
        at = before.index(own) if own in before else 0
        onward = (
            each for each in (*before[at:], *before[:at]) if each != own and each in still_open
        )
        what = "the red zones" if given.gate == "zones" else node.key
        then = "" if self._ticker else " The next `doit` acts on it."
        return {
            "said": " ".join([f"{_SAID[given.answer]} {what}.{then}", *warnings]),
            "next": next(onward, "/"),
        }

    def park(self, given: forms.Park) -> dict[str, str]:
        self.news()
        node = self._app.node(given.node)
        self._app.park(node, f"{self._who} parked it at the desk")
        return {"said": f"Parked {node.key}. Its edits are kept."}

    def _now(self) -> Overview:
        self._overview = self._overview or Overview(self._app.project)
        return self._overview

    def _rows_of(self, place: forms.InDiff) -> FileRows:
        project, node = self._app.project, self._app.node(place.node)
        repo = project.work_repo(node.graph).repo
        files = diffs.summary(repo, place.old, place.new).files[place.file :]
        if not (files and files[0].is_text):
            raise UsageError("that diff has no such text file. Reload the page.")
        return FileRows(repo, files[0], secrets_for(project, node))


def _as_stored(comment: ev.Comment) -> ev.Comment:
    words = {"text": printable(comment.text).strip(), "quote": printable(comment.quote)}
    return replace(comment, path=printable(comment.path), **words)
