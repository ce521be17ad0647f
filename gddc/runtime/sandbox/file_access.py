"""The files that a confined command may read and write. It sees nothing else."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from gddc.host.sandbox import toolchains
from gddc.host.sandbox.policy import Access, Policy, access_around, lies_in
from gddc.host.temp import temp_parent
from gddc.model.base import Frozen
from gddc.model.plan import own_files
from gddc.runtime.jobs.site import Site
from gddc.runtime.sandbox.credentials import env_files, usual_secrets


def policy_for(site: Site, own: dict[Path, Access], programs: Sequence[Path] = ()) -> Policy:
    """The job's files, with those of its executor's `programs`. Each step overrides the last."""
    root, checkouts = site.layout.root, frozenset((site.layout.root, site.repo.top))
    files = _of_the_machine(toolchains.toolchain_paths(checkouts)).copy()
    files.set("hide", [*checkouts, *[Path.home()] * files.shows(os.path.expanduser("~"))])
    secrets = files.set("hide", usual_secrets())
    for program in programs:
        _show_program(site, files, program)
    granted = [(root / Path(name).expanduser(), level) for name, level in site.terms.fence.files]
    shown = [path for path, level in files.access.items() if level != "hide"]
    shown += (os.path.realpath(path) for path, level in granted if level != "hide")
    for checkout in checkouts:
        if any(lies_in(path, str(checkout)) for path in shown):
            files.set("hide", env_files(checkout))
    for path, level in granted:
        files.set(level, [path])
    for secret in secrets:  # most lie where nothing is shown, and need no cover
        if files.access.get(secret) == "hide" and not files.shows(os.path.dirname(secret)):
            del files.access[secret]
    sealed = _guard(site, files)
    for path, level in own.items():
        files.set(level, [path])
    return Policy({Path(path): level for path, level in files.access.items()}, sealed, files.links)


class _Files(Frozen):
    """A policy in the making. Paths are text, since it is made anew for every job."""

    access: dict[str, Access]
    links: dict[Path, str]

    def copy(self) -> _Files:
        return _Files(dict(self.access), dict(self.links))

    def set(self, level: Access, paths: Iterable[Path | str]) -> list[str]:
        """Gives their real paths."""
        real = {path: os.path.realpath(path) for path in map(os.path.abspath, paths)}
        self.access.update(dict.fromkeys(real.values(), level))
        for path in (path for path in real if level != "hide" and real[path] != path):
            self.links.update(toolchains.links_to(path))
        return list(real.values())

    def level(self, real: str) -> Access:
        return access_around(real, self.access) or "hide"

    def shows(self, path: str) -> bool:
        return self.level(os.path.realpath(path)) != "hide"


@cache
def _of_the_machine(toolchain_paths: tuple[Path, ...]) -> _Files:
    files, certificates = _Files({}, {}), map(os.environ.get, toolchains.CERTIFICATES)
    files.set("read", filter(os.path.exists, (*toolchains.SYSTEM, *filter(None, certificates))))
    files.set("read", toolchain_paths)
    return files


def _show_program(site: Site, files: _Files, program: Path) -> None:
    """Shows its folder, unless that holds far more. Of the owner's checkout, what git tracks."""
    root, top = site.layout.root, site.repo.top
    folder = program if program.is_dir() else program.parent
    wanted = {
        folder,
        *[program.resolve().parent] * program.is_file(),
        *toolchains.needed_by(program),
    }
    wanted = {path for path in wanted if not toolchains.is_too_wide(path, [root.parent])}
    if top in wanted:
        untracked = site.repo.git.fields("ls-files", "-z", "--others", "--directory")
        files.set("hide", (top / name for name in untracked if not (top / name).is_symlink()))
    stores = {path for path in wanted if files.access.get(os.path.realpath(path)) == "hide"}
    stores = {path for path in stores if not path.is_relative_to(root) and path != top}
    files.set("read", wanted - stores)


def _guard(site: Site, files: _Files) -> tuple[Path, ...]:
    """Applies what no rule changes. Gives the folders in which hidden examples may yet appear."""
    own = [os.path.realpath(path) for path in own_paths(site)]
    for path in (*own, *[path for path in files.access if lies_in(path, *own)]):
        if files.level(path) == "write":
            files.access[path] = "read"
    closed, sealed = closed_to_jobs(site)
    real = files.set("hide", closed)
    for path in [path for path in files.access if lies_in(path, *real) and path not in real]:
        del files.access[path]
    files.set("read", () if site.terms.hidden else site.repo.object_folders())
    return sealed


def own_paths(site: Site) -> list[Path]:
    """gddc's own files and folders in the root, which no job may write."""
    return [site.layout.root / name.removesuffix("/**") for name in own_files("")]


def closed_to_jobs(site: Site) -> tuple[list[Path], tuple[Path, ...]]:
    """What no rule opens, and the owner's checkouts if the repo has hidden examples."""
    repo, hidden = site.repo, site.terms.hidden
    closed = [site.layout.state, site.layout.store, site.worktrees, temp_parent(), repo.git_dir]
    sealed = tuple(each.resolve() for each in repo.checkouts() if each.is_dir()) if hidden else ()
    closed += (folder / hidden.split("/")[0] for folder in sealed)
    closed += (*repo.local_remotes(), *repo.object_folders()) if hidden else ()
    return closed, sealed
