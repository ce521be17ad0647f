"""The pre-commit hook: `gddc check` for the roots that it is given, or for all in the repo."""

import subprocess
import sys
from pathlib import Path

from gddc.cli.output import echo
from gddc.host.git import Git
from gddc.model.sources import is_source


def _roots_in(repo: Path) -> list[str]:
    """Finds the repo's roots: the folders with a `graphs/` in which git knows a source."""
    roots = set()
    for path in Git(repo).fields("ls-files", "-z"):
        folder, found, rest = f"./{path}".partition("/graphs/")
        if found and is_source(f"graphs/{rest}") and (repo / path).exists():
            roots.add(str(Path(folder)))
    return sorted(roots)


def _passes(root: str) -> bool:
    echo(f"In {root}:")
    return not subprocess.run([sys.executable, "-Pm", "gddc", "-C", root, "check"]).returncode


if __name__ == "__main__":
    verdicts = [_passes(root) for root in sys.argv[1:] or _roots_in(Path())]
    sys.exit(0 if all(verdicts) else 1)
