"""The files that a confined command may read and write."""

import os
from collections.abc import Iterator
from pathlib import Path

from gddc.host.sandbox.policy import Access, Policy
from gddc.host.temp import temp_parent
from gddc.model.plan import own_files
from gddc.runtime.jobs.site import Site
from gddc.runtime.sandbox.credentials import usual_secrets


def policy_for(site: Site, own: dict[Path, Access]) -> Policy:
    """The job's files. Later lines win, so that the rules cannot open what gddc must guard."""
    root, repo = site.layout.root, site.repo
    access: dict[Path, Access] = {root: "read", repo.top: "read"}
    access |= dict.fromkeys(usual_secrets({root, repo.top}), "hide")
    access |= dict.fromkeys(_programs_in([p for p in access if access[p] == "hide"]), "read")
    access |= {root / Path(name).expanduser(): level for name, level in site.terms.fence.files}
    access = {path.resolve(): level for path, level in access.items()}
    guards = guards_of(site)
    guarded = guards.access
    access = {p: level for p, level in access.items() if not any(map(p.is_relative_to, guarded))}
    own = {path.resolve(): level for path, level in own.items()}
    return Policy(access | guarded | own, guards.sealed)


def _programs_in(hidden: list[Path]) -> Iterator[Path]:
    """What `PATH` needs of these folders. fnm, for one, keeps its links beside the sockets."""
    for entry in map(Path, os.get_exec_path()):
        for folder in (each for each in hidden if each in entry.parents):
            way = [part for part in (entry, *entry.parents) if folder in part.parents]
            link = next((part for part in reversed(way) if part.is_symlink()), None)
            if (shown := link.parent if link else entry) != folder:
                yield shown


def guards_of(site: Site) -> Policy:
    """The part of the policy that no rule changes."""
    root, repo = site.layout.root, site.repo
    guarded: dict[Path, Access] = {
        root / name.removesuffix("/**"): "read" for name in own_files("")
    }
    guarded |= dict.fromkeys(
        (site.layout.state, site.worktrees, temp_parent(), repo.git_dir), "hide"
    )
    if not site.layout.store.is_relative_to(repo.git_dir):
        guarded[site.layout.store] = "hide"
    sealed: tuple[Path, ...] = ()
    if hidden := site.terms.hidden:
        sealed = tuple(folder.resolve() for folder in repo.checkouts() if folder.is_dir())
        guarded |= {folder / hidden.split("/")[0]: "hide" for folder in sealed}
        guarded |= dict.fromkeys(repo.local_remotes(), "hide")
    else:
        guarded[repo.git_dir / "objects"] = "read"
    return Policy({path.resolve(): level for path, level in guarded.items()}, sealed)
