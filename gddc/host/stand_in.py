"""The throwaway git directory that an agent or a check finds in its checkout."""

import os
import shutil
from pathlib import Path

from gddc.host.packs import pack
from gddc.host.repo import Repo


def write(
    repo: Repo, git_dir: Path, head: str, refs: dict[str, str], sealed: list[str] | None
) -> None:
    """Makes the directory. It copies just the objects in `sealed`, or else borrows the repo's."""
    for folder in ("objects/info", "objects/pack", "refs", "info"):
        (git_dir / folder).mkdir(parents=True)
    config = (
        f"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {repo.object_format}\n"
    )
    (git_dir / "config").write_text(config if repo.object_format != "sha1" else "")
    (git_dir / "HEAD").write_text(f"{head}\n")
    borrowed = ["info/exclude"]
    if sealed is None:
        (git_dir / "objects/info/alternates").write_bytes(os.fsencode(repo.git_dir / "objects"))
        refs = repo.refs("refs/tags/") | refs
        borrowed.append("shallow")
    else:
        data = pack(repo, sealed, [], "--window=0")
        repo.git.raw(f"--git-dir={git_dir}", "index-pack", "--stdin", stdin=data)
    lines = "".join(f"{oid} {name}\n" for name, oid in refs.items())
    (git_dir / "packed-refs").write_bytes(os.fsencode(lines))
    for name in borrowed:
        if (repo.git_dir / name).is_file():
            shutil.copyfile(repo.git_dir / name, git_dir / name)
