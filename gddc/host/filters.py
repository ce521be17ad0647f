"""Git's filters and merge drivers: the owner's commands, which must not run an agent's files."""

import os
import re
import shlex

from gddc.host.git import split_fields
from gddc.host.repo import Repo

_SETTINGS = r"^(filter\..*\.(clean|smudge|process)|merge\..*\.driver)$"
_LEAVE = "unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; cd {} || exit 1\n"
_LFS = re.compile(r"git[- ]lfs [\w %-]+")


def commands_of(repo: Repo) -> dict[str, str]:
    """By their keys in git's settings."""
    found = split_fields(repo.git.attempt("config", "-z", "--get-regexp", _SETTINGS).stdout)
    return {key: command for key, _, command in (each.partition("\n") for each in found)}


def files_named_by(repo: Repo) -> list[str]:
    """The repo's own files that they name. Work that changed one would be run as it landed."""
    words = (word for line in commands_of(repo).values() for word in re.findall(r"[\w./+-]+", line))
    names = {os.path.normpath(word.removeprefix(f"{repo.top}/").lstrip("/")) for word in words}
    return sorted(name for name in names if os.path.isfile(repo.top / name) and name[:2] != "..")


def run_at_home(repo: Repo, commands: dict[str, str], *, but_lfs: bool) -> dict[str, str]:
    """Variables with which git starts each filter in the owner's checkout, and not an agent's.

    When LFS stores a file it goes by the size of the one at that path, so it must then stay. It
    runs nothing from there, and only its downloads obey a `.lfsconfig`.
    """
    leave, count = (
        _LEAVE.format(shlex.quote(str(repo.top))),
        int(os.environ.get("GIT_CONFIG_COUNT") or 0),
    )
    env: dict[str, str] = {}
    for key, command in commands.items():
        if command and key.startswith("filter.") and not (but_lfs and _LFS.fullmatch(command)):
            env |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": leave + command}
            env["GIT_CONFIG_COUNT"] = str(count := count + 1)
    return env
