"""What to do about a command that fails on main, as far as its output shows."""

import re
from collections.abc import Sequence

from gddc.host.jobs import Exit
from gddc.model.text import quoted
from gddc.runtime.checks.startup import could_not_start
from gddc.runtime.jobs.site import Site
from gddc.runtime.sandbox.environment import withheld_variables
from gddc.runtime.sandbox.hindrances import heading_for, in_words, lines_that_grant
from gddc.state.ledger.events import Hindrance

_OF_THE_MACHINE = {
    r"python-build-standalone|No interpreter found|[Rr]equires a different Python"
    r"|Python version .* is not supported by the project|pyenv: version .* is not installed": (
        "It needs a Python that this machine lacks, and a job cannot install one. Install it, as "
        "with `uv python install` in the repo."
    ),
    r"playwright install|PlaywrightBrowserProvider\.openBrowser": (
        "It needs one of Playwright's browsers, and a job cannot install one. Run `npx playwright "
        "install` in the repo."
    ),
    r"ensurepip is not": "This Python cannot make a venv. Install uv, or the package python3-venv.",
    r"syncing channel updates|toolchain '.*' is not installed|is not installed for the toolchain": (
        "It needs a part of Rust that this machine lacks, and a job cannot install one. Install "
        "it with rustup."
    ),
}
"""By a sign in the output. To open the sandbox would not mend these."""
_OF_THE_PROJECT = {
    r'The engine "node" is incompatible|UNSUPPORTED_ENGINE|error code EBADENGINE|bad option: --'
    r"|requires at least Node|ERR_UNKNOWN_(BUILTIN_MODULE|FILE_EXTENSION)": (
        "It needs another version of Node. Put that one first on your PATH."
    ),
    r"No module named '(imp|distutils|cgi|pipes|asyncore|lib2to3)'"
    r"|module '(ast|collections|pkgutil|typing)' has no attribute": (
        "It was written for an older Python. Update its dependencies, or name that Python in "
        ".python-version and commit."
    ),
    r"OUTDATED_LOCKFILE|lockfile (needs to be updated|would have been modified)"
    r"|are in sync|changed significantly since poetry\.lock": (
        "The lock file on main is out of date. Update it and commit."
    ),
    r"code E40[134]|ETARGET|server returned HTTP 40[134]|client error \(40[134]"
    r"|No matching (version|distribution) found|not (found|present) in (the package )?registry": (
        "The registry lacks a package that it needs, or refuses it. Check which registry you "
        "use, and grant the login of a private one with [sandbox] read or pass."
    ),
    r"socket hang up|ECONNRESET|ETIMEDOUT|Connection reset by peer|Read timed out": (
        "A connection broke off. Try again: what has been downloaded is kept."
    ),
    r"(?m)^no tests ran|No tests? (files )?found": (
        "It found no test. Commit one, or have the first node write it: no node lands while this "
        "check is red."
    ),
    r"No module named|Cannot find (module|package)|unrecognized arguments: --": (
        "It needs a package or a built file that a fresh checkout lacks. Have [worktree] setup "
        "install or build it."
    ),
}
_VARIABLE = re.compile(r"\b[A-Z][A-Z\d]*_[A-Z\d_]+\b")
_CANNOT_START = "A program is missing. Install it, or have [worktree] setup install it."
_TOO_SLOW = "Narrow the command, or raise [limits] command_seconds. It must end with no input."
_UNKNOWN = (
    "Run it by hand in a fresh clone. If it fails there too, mend main or change the command. If "
    "it needs a file that git ignores, list that in [worktree] copy, and a variable in "
    "[sandbox] pass."
)


def remedy_for(site: Site, ended: Exit, output: str, withheld: Sequence[Hindrance]) -> str:
    grant = [f"The sandbox kept it from {in_words(withheld)}.", *lines_that_grant(site, withheld)]
    return likeliest(ended, output, "\n".join(grant) if withheld else _to_pass(site, output))


def _to_pass(site: Site, output: str) -> str:
    """How to hand a job those of its owner's variables that it has asked for by name."""
    named = withheld_variables(site.terms.fence).intersection(_VARIABLE.findall(output))
    if not (named and site.terms.fence.is_on):
        return ""
    return (
        "It names a variable that you have set, and that jobs do not get. If it needs that, add "
        f"to {heading_for(site, 'sandbox')}\npass = {quoted(sorted(named))}"
    )


def likeliest(ended: Exit, output: str, grant: str) -> str:
    """`grant` tells how to get what the sandbox withheld, if it withheld anything."""

    def shown_by(signs: dict[str, str]) -> str:
        return next((remedy for sign, remedy in signs.items() if re.search(sign, output)), "")

    if ended.how == "timeout":
        return "\n".join(filter(None, (_TOO_SLOW, grant)))
    usual = _CANNOT_START if could_not_start(ended) else _UNKNOWN
    other = shown_by(_OF_THE_PROJECT) or usual
    # A command may go on without what it was refused, and fail for another reason.
    either = f"{grant}\nIf that is not why it failed: {other}" if grant else other
    return shown_by(_OF_THE_MACHINE) or either
