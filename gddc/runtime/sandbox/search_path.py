"""A job's PATH. What leads into the owner's checkout would judge the owner's code, not the work."""

import os
import re
import shlex
from functools import cache
from pathlib import Path

from gddc.host.files import read_if_there
from gddc.host.sandbox.toolchains import as_they_are

_VENV = ".venv/bin"
_POINTERS = ("*.pth", "*.egg-link", "__editable__*.py")
_ABSOLUTE = re.compile(rb"""(?m)(?:^|['"])(/[^'"\r\n]+)""")


def in_the_checkout(top: Path) -> dict[str, str]:
    """For each entry that leads into the owner's checkout, what stands for it in a job's."""
    found = {}
    for entry, _, changed in as_they_are(os.get_exec_path()):
        if (real := _real_place(entry, changed)).startswith(f"{top}/") or real == str(top):
            found[entry] = os.path.relpath(real, top)
        elif any(path.is_relative_to(top) for path in borrowed_by(entry)):
            found[entry] = _VENV
    return found


@cache
def _real_place(entry: str, _changed: int) -> str:
    return str(Path(entry).parent.resolve() / Path(entry).name)


def search_path(top: Path, checkout: Path) -> str:
    own = in_the_checkout(top)
    entries = (str(checkout / own[each]) if each in own else each for each in os.get_exec_path())
    return os.pathsep.join(entries)


def borrowed_by(entry: str) -> list[Path]:
    """The folders from which this entry's Python imports, as after `pip install -e`."""
    folder = os.path.dirname(entry.rstrip("/"))
    if not any(os.path.exists(f"{folder}/{name}") for name in ("pyvenv.cfg", "conda-meta")):
        return []
    sites = Path(folder).glob("lib/python*/site-packages")
    return [path for site in sites for path in _pointed_to_from(site, site.stat().st_mtime_ns)]


@cache
def _pointed_to_from(site: Path, _changed: int) -> list[Path]:
    files = (path for pattern in _POINTERS for path in site.glob(pattern))
    found = (name for path in files for name in _ABSOLUTE.findall(read_if_there(path) or b""))
    return [Path(os.fsdecode(name)).resolve() for name in found]


def setup_for(missing: str) -> str:
    """A command that is likely to make this folder of programs."""
    if missing.endswith("node_modules/.bin"):
        return "npm ci"
    venv = shlex.quote(missing.removesuffix("/bin"))
    if "env" in venv:
        return f"python3 -m venv {venv} && {venv}/bin/pip install -e ."
    return f"mkdir -p {shlex.quote(missing)}"
