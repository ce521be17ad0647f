"""What each language's module is given, and what it finds."""

from collections.abc import Mapping

from gddc.model.base import Frozen


class Machine(Frozen):
    programs: frozenset[str] = frozenset()
    """The package managers that a job would find on PATH."""
    majors: Mapping[str, int] = {}
    """The major versions of those whose lock files change with it."""
    venv: str = ".venv"
    """The folder of the owner's own venv. A job's PATH leads to the same place."""


class Candidate(Frozen):
    """A check that the rules could have."""

    name: str
    command: str
    is_optional: bool = False
    """It goes into the rules only once it has passed on main, as a linter does."""


class Toolchain(Frozen):
    setup: str
    checks: tuple[Candidate, ...]

    @property
    def has_tests(self) -> bool:
        return not all(check.is_optional for check in self.checks)


def in_turn(*commands: str) -> str:
    return " && ".join(filter(None, commands))
