"""Finds a repo's git hooks, none of which gddc runs."""

import os
from pathlib import Path

from gddc.authoring.toolchains.files import Files
from gddc.host.repo import Repo

_MANAGED = (
    r"\.(husky|githooks)/[a-z-]+|\.pre-commit-config\.yaml|\.?lefthook\.(ya?ml|toml|json)"
    r"|\.overcommit\.yml|\.huskyrc.*|\.?simple-git-hooks\..*"
)
_IN_PACKAGE_JSON = ('"simple-git-hooks": {', '"husky": {', '"gitHooks": {')


def hooks_of(repo: Repo, files: Files) -> list[str]:
    """Those that are installed here, and the files from which a tool installs them."""
    found = files.matching(_MANAGED)
    if any(key in files.text("package.json") for key in _IN_PACKAGE_JSON):
        found.append("those in package.json")
    # The last value is gddc's own, which turns them off.
    *named, _ = repo.git.fields("config", "-z", "--type=path", "--get-all", "core.hooksPath")
    folder = repo.top / named[-1] if named else repo.git_dir / "hooks"
    if folder.parts[-2:] != (".husky", "_"):  # husky has a stub there for every hook
        found += (_shown(path, repo.top) for path in sorted(folder.glob("*")) if _is_hook(path))
    return list(dict.fromkeys(found))


def _is_hook(path: Path) -> bool:
    return "." not in path.name and path.is_file() and os.access(path, os.X_OK)


def _shown(path: Path, top: Path) -> str:
    return str(path.relative_to(top) if path.is_relative_to(top) else path)
