"""Reads a model API's refusal: whether it is an outage, and when that ends."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

BAD_REQUESTS = (400, 413, 422)

# These come with the status of a bad request, and no other request would fare better.
_ABOUT_THE_ACCOUNT = re.compile(
    r"credit balance|usage limit|spend(ing)? (limit|cap)|billing|quota|insufficient.(credit|fund)"
    r"|api.key.(expired|not valid|invalid)|organization has been disabled"
    r"|location is not supported",
    re.IGNORECASE,
)
_UNITS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_PART = r"(\d{1,6}(?:\.\d+)?) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)"
_AFTER = re.compile(
    rf"(?:resets?|retry|try again) (?:in|after) ((?:{_PART}(?![a-z])(?:,? (?:and )?)?)+)",
    re.IGNORECASE,
)
_ON = re.compile(r"regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC")
_AT = re.compile(r"[Tt]ry again at (?:(\w{3} \d\d?)\w\w(, \d{4}) )?(\d\d?:\d\d [AP]M)")


def is_outage(status: int, text: str) -> bool:
    """Whether an API failure is the service's or the account's, and not a bad request."""
    return status not in BAD_REQUESTS or bool(_ABOUT_THE_ACCOUNT.search(text))


def reset_time(text: str, said_at: float) -> float | None:
    with suppress(ValueError):
        if found := _ON.search(text):
            moment = datetime.fromisoformat(f"{found[1]} {found[2]}")
            return moment.replace(tzinfo=UTC).timestamp()
        if found := _AT.search(text):
            day = datetime.fromtimestamp(said_at)
            day = datetime.strptime(found[1] + found[2], "%b %d, %Y") if found[1] else day
            moment = datetime.combine(day, datetime.strptime(found[3], "%I:%M %p").time())
            return (moment + timedelta(minutes=1)).timestamp()  # it leaves the seconds out
    if found := _AFTER.search(text):
        parts = re.findall(_PART, found[1].lower())
        return said_at + sum(float(number) * _UNITS[unit[0]] for number, unit in parts)
    return None
