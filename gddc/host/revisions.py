"""Reads the graph and the rules of a commit, from git's objects."""

from gddc.host import trees
from gddc.host.repo import Repo
from gddc.model import limits
from gddc.model.errors import GddcError
from gddc.model.sources import RULES, Sources, is_source


def read_revisions(repo: Repo, commits: list[str], like: Sources) -> list[Sources]:
    """The sources of each commit. A file that several of them have is read once."""
    prefix, listings = like.prefix, []
    for commit in commits:
        entries = trees.listing(repo, commit, f"{prefix}graphs", f"{prefix}{RULES}", recursive=True)
        found = {path.removeprefix(prefix): entry for path, entry in entries.items()}
        listings.append({path: entry for path, entry in found.items() if is_source(path)})
        for path, entry in listings[-1].items():
            if entry.mode == trees.SYMLINK:
                raise GddcError(
                    f"{path} is a link in {commit[:10]}, and a diff follows none. Commit a copy."
                )
    blobs = _blobs(repo, {entry.oid for listing in listings for entry in listing.values()})
    return [
        Sources({path: blobs[e.oid] for path, e in each.items()}, prefix, like.folders)
        for each in listings
    ]


def _blobs(repo: Repo, oids: set[str]) -> dict[str, bytes]:
    asked = "".join(f"{oid}\n" for oid in oids).encode()
    output = repo.git.raw("cat-file", "--batch", "--buffer", stdin=asked)
    blobs, at = {}, 0
    while at < len(output):
        start = output.index(b"\n", at) + 1
        oid, _, size = output[at:start].split()
        blobs[oid.decode()] = output[start : start + min(int(size), limits.FILE_BYTES + 1)]
        at = start + int(size) + 1
    return blobs
