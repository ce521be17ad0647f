"""The errors that a person can act on."""

from gddc.model.text import indented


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


class RedBaseError(GddcError):
    """A check or `setup` fails with none of a node's work, so no Builder can be to blame."""

    def __init__(self, what: str, where: str, output: str) -> None:
        said = f"{indented(output, '  ')}\n" if output else ""
        super().__init__(
            f"{what} on {where} too, so no Builder is paid for it.\n{said}"
            "The node goes on by itself once that is mended. If it is to mend it, launch it."
        )
