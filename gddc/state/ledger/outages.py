"""Backs off an executor, or GitHub, that refuses to serve."""

import time
from datetime import date, datetime

from gddc.state.ledger.events import Outage, Recovered
from gddc.state.ledger.storage import Ledger

_FIRST_SECONDS, _GROWTH, _MOST_SECONDS = 5, 4, 1800


def _subject(service: str) -> str:
    return f"service:{service}"


def _latest(ledger: Ledger, service: str) -> Outage | None:
    latest = ledger.latest(_subject(service), Outage, Recovered)
    return latest if isinstance(latest, Outage) else None


def back_off(
    ledger: Ledger, service: str, why: str, seconds: float | None, least: float = 0
) -> None:
    """Rests it for `seconds`, or else for longer each time. Refusals at one time count as one."""
    last, now = _latest(ledger, service), time.time()
    grown = min(last.seconds * _GROWTH, _MOST_SECONDS) if last else _FIRST_SECONDS
    pause = max(grown, least) if seconds is None else seconds
    is_known = last and last.until > now + (seconds or least * (last.seconds < least))
    if not is_known:
        ledger.append(_subject(service), Outage(why, pause, now + pause))


def recover(ledger: Ledger, service: str) -> None:
    if _latest(ledger, service):
        ledger.append(_subject(service), Recovered())


def outage(ledger: Ledger, service: str) -> str | None:
    """Why the service must not be called now."""
    last = _latest(ledger, service)
    if last is None or last.until <= time.time():
        return None
    until = datetime.fromtimestamp(last.until)
    when = until.strftime("%H:%M:%S" if until.date() == date.today() else "%Y-%m-%d %H:%M")
    return (
        f"`{service}` is not available: {last.reason}\nNo try was spent. A run after {when} "
        "tries again, and `gddc launch` does at once."
    )
