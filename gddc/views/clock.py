"""How long something has taken."""


def clock(seconds: float) -> str:
    """Writes a length of time as `0:07`, `12:30` or `1:02:03`."""
    minutes, rest = divmod(max(int(seconds), 0), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"
