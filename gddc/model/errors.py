"""The errors that a person can act on."""


class GddcError(Exception):
    """A stop with a known cause. The message names the place and the remedy."""


class UsageError(GddcError):
    """The command line itself is wrong."""


class NotYetError(GddcError):
    """Nothing has gone wrong: the step waits its turn, and a later run takes it."""


class BrokenGraphError(GddcError):
    def __init__(self, message: str, report: str) -> None:
        super().__init__(message)
        self.report = report
        """The diagnostics, as text."""


class StalePlanError(GddcError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}. Run `gddc compile`.")


def explained(error: GddcError | OSError) -> str:
    """The message for a person. That of the system gets its place and a remedy."""
    if isinstance(error, GddcError):
        return str(error)
    cause = error.strerror or str(error)
    place = f"cannot use {error.filename}" if error.filename else "the system refused"
    return f"{place}: {cause[:1].lower()}{cause[1:]}. Mend that, then run again."
