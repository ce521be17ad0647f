"""Git objects as bytes, for another repo."""

from gddc.host.repo import Repo


def pack(repo: Repo, wanted: list[str], known: list[str], *options: str) -> bytes:
    lines = "".join(f"{line}\n" for line in (*wanted, *(f"^{oid}" for oid in known))).encode()
    return repo.git.raw("pack-objects", "--revs", "--quiet", "--stdout", *options, stdin=lines)


def unpack(repo: Repo, data: bytes) -> None:
    repo.git.raw("unpack-objects", "-q", stdin=data)
