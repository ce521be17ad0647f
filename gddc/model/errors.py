"""The errors that a person can act on."""


class GddcError(Exception):
    """A stop with a known cause. The message names the place and the remedy."""


class UsageError(GddcError):
    """The command line itself is wrong."""


class StalePlanError(GddcError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}. Run `gddc compile`.")
