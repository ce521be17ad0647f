"""The files of the root that an executor needs on a worker."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from gddc.host.programs import resolve_command
from gddc.host.sandbox.policy import Policy
from gddc.model.errors import GddcError
from gddc.model.rules import Executor
from gddc.model.sources import OWN_TEMPLATES
from gddc.runtime.jobs.site import Site
from gddc.runtime.sandbox.file_access import policy_for
from gddc.runtime.workers.parcel import Files, read_files

_MOST_BYTES = 20_000_000


def executor_files(site: Site, executor: str, defined: Executor) -> Files:
    """What its command names, and the project's own briefs. What the sandbox hides stays here."""
    root = site.layout.root
    words = resolve_command(root, defined.argv) if defined.argv else []
    named = [path for path in map(Path, words) if path.is_relative_to(root)]
    fence = site.terms.fence.granting(defined)
    with_the_root = replace(fence, files=((".", "read"), *fence.files))
    policy = policy_for(site.within(with_the_root), {})
    size, paths = 0, []
    for start in (*named, root / OWN_TEMPLATES):
        for path in _files_under(start, policy):
            if (size := size + path.stat().st_size) > _MOST_BYTES:
                raise GddcError(
                    f"with {start}, the files of `{executor}` are past the limit of "
                    f"{_MOST_BYTES:,} bytes for a job. Install it on the workers, or name less."
                )
            paths.append(path)
    return read_files(root, paths)


def _files_under(path: Path, policy: Policy) -> Iterator[Path]:
    if path.is_symlink() or path.name == ".git" or policy.of(path.resolve()) == "hide":
        return
    if path.is_dir():
        for child in path.iterdir():
            yield from _files_under(child, policy)
    elif path.is_file():
        yield path
