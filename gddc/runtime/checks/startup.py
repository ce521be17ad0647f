"""Why a command cannot start in a job as it would for its owner. g0 and init's trial both ask."""

import re
import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path

from gddc.host.jobs import Exit
from gddc.host.sandbox.toolchains import is_too_wide, needed_by
from gddc.model.node import Check
from gddc.model.text import quoted
from gddc.runtime.jobs.site import Site
from gddc.runtime.sandbox.file_access import policy_for
from gddc.runtime.sandbox.hindrances import heading_for
from gddc.runtime.sandbox.search_path import in_the_checkout, setup_for

ON_PATH = "what PATH needs"
"""The name of each of the `path_checks`."""

_CANNOT_START = (126, 127)
_PROGRAM = re.compile(r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*(/[\w./+-]+|\w[\w.+-]*)(?=\s|$)")
"""The first word of each command in a shell line."""


def could_not_start(ended: Exit) -> bool:
    return ended.how == "exited" and ended.code in _CANNOT_START


def programs_in(commands: Iterable[str]) -> set[str]:
    return set(_PROGRAM.findall("\n".join(commands)))


def hidden_program(site: Site, names: Iterable[str]) -> str | None:
    """A check must find the program that its owner would, and not a namesake, or none."""
    policy, own_entries = policy_for(site, {}), in_the_checkout(site.repo.top)
    for name in sorted(names):
        path = Path(shutil.which(name) or "")
        if not path.is_absolute() or str(path.parent) in own_entries:
            continue
        if "hide" in (policy.of(path.resolve()), policy.of(path.parent.resolve() / path.name)):
            needed = [each for each in needed_by(path) if not is_too_wide(each, ())]
            widest = [str(p) for p in needed if not any(other in p.parents for other in needed)]
            return (
                f"a check runs `{name}`, which is {path.resolve()}, and the sandbox hides that. "
                f"Add to {heading_for(site, 'sandbox')}\n"
                f"read = {quoted(list(dict.fromkeys(widest)))}"
            )
    return None


def path_checks(top: Path) -> list[Check]:
    """One for each folder of the owner's checkout that is on PATH. `setup` must make its like."""
    folders = dict.fromkeys(in_the_checkout(top).values())
    return [Check(ON_PATH, f"test -d {shlex.quote(folder)}") for folder in folders]


def missing_folder(site: Site, failed: Check) -> str:
    """What to do about one of the `path_checks` that is red."""
    folder = shlex.split(failed.command)[-1]
    line = quoted(" && ".join(filter(None, (site.terms.worktree.setup, setup_for(folder)))))
    return (
        f"your PATH leads into {site.repo.top}, so a check could judge your own code. A job "
        f"gets {folder} of its own checkout instead, and that has none. "
        f"Add to {heading_for(site, 'worktree')}\nsetup = {line}"
    )
