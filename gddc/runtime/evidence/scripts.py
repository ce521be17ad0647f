"""Follows shell commands into the scripts of the repo that they run."""

import json
import posixpath
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from itertools import dropwhile, pairwise
from typing import Any

from gddc.host.repo import Repo
from gddc.model.text import decode

_BETWEEN_COMMANDS = re.compile(r"[;&|()`\n]")
_RUNS_A_FILE = re.compile(
    r"(ba|da|z)?sh|source|\.|python[\d.]*|node|tsx|ts-node|deno|bun|ruby|perl|php|pwsh|Rscript"
)
_GOES_BEFORE = re.compile(
    r"\w+=.*|-.*|[\d.]+[smh]?|[!{]|if|then|else|do|while|until|exec|time|env|timeout|nice|xvfb-run"
    r"|uv|poetry|pdm|pipenv|hatch|bundle|npx|run"
)
_OWN_FILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "rake": ("Rakefile",),
    "tox": ("tox.ini", "tox.toml"),
    "nox": ("noxfile.py",),
    "pre-commit": (".pre-commit-config.yaml",),
}
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all")
_SHELL_SCRIPT = re.compile(rb"#!.*sh\b")


class Scripts:
    """What some commands run, as far as their text shows. Only what the base has is counted."""

    def __init__(self, repo: Repo, base: str, commands: Iterable[str]) -> None:
        self._repo, self._base = repo, base
        self.files: set[str] = set()
        self._names: dict[str, set[str]] = defaultdict(set)
        for command in commands:
            self._follow(command, "")

    def named_in(self, path: str) -> set[str]:
        """The scripts of this package.json that are run, or would be if it had them."""
        return self._names.get(path, set())

    def _follow(self, text: str, folder: str) -> None:
        for command in _BETWEEN_COMMANDS.split(text):
            spaced = (word.strip("\"'@") for word in command.split())
            if not (words := list(dropwhile(_GOES_BEFORE.fullmatch, spaced))):
                continue
            program, arguments = words[0].rpartition("/")[2], words[1:]
            if program == "cd" and arguments:
                folder = posixpath.join(folder, arguments[0]) if "$" not in arguments[0] else folder
            if "/" in words[0]:
                self._add(words[0], folder)
            if _RUNS_A_FILE.fullmatch(program):
                self._follow_interpreter(arguments, folder)
            self._follow_runner(program, posixpath.join(folder, _value_of("-C", arguments)))
            if program in _PACKAGE_MANAGERS:
                inside = _value_of("--prefix", arguments) or _value_of("-C", arguments)
                self._follow_package(arguments, posixpath.join(folder, inside))

    def _follow_runner(self, program: str, folder: str) -> None:
        """If it has a file already, a new one under another of its names could take over."""
        paths = [posixpath.normpath(posixpath.join(folder, n)) for n in _OWN_FILES.get(program, ())]
        for name in _OWN_FILES.get(program, ()):
            self._add(name, folder)
        if not self.files.isdisjoint(paths):
            self.files.update(paths)

    def _follow_interpreter(self, arguments: list[str], folder: str) -> None:
        first = next((word for word in arguments if not word.startswith("-")), "")
        if "-c" in arguments[:2] or "-m" in arguments[:2]:
            self._follow(" ".join(arguments), folder)
        if arguments[:1] == ["-m"]:
            self._add(f"{first.replace('.', '/')}.py", folder)
        elif first and "--test" not in arguments:
            self._add(first, folder)

    def _add(self, word: str, folder: str) -> None:
        path = posixpath.normpath(posixpath.join(folder, word))
        if path in self.files or (data := self._read(path)) is None:
            return
        self.files.add(path)
        if _SHELL_SCRIPT.match(data) or path.lower().endswith((".sh", "makefile", "justfile")):
            self._follow(decode(data, "replace"), folder)

    def _follow_package(self, arguments: list[str], folder: str) -> None:
        path = posixpath.normpath(posixpath.join(folder, "package.json"))
        scripts = table_in(path, self._read(path) or b"").get("scripts")
        for name in (f"{hook}{word}" for word in arguments for hook in ("", "pre", "post")):
            if isinstance(scripts, dict) and name not in self._names[path]:
                self._names[path].add(name)
                self._follow(str(scripts.get(name, "")), folder)

    def _read(self, path: str) -> bytes | None:
        blob = f"{self._base}:{path}"
        is_inside = not path.startswith(("/", ".."))
        return self._repo.content_of(blob) if is_inside and self._repo.is_file(blob) else None


def _value_of(option: str, arguments: list[str]) -> str:
    return next((value for word, value in pairwise(arguments) if word == option), "")


def table_in(name: str, data: bytes) -> dict[str, Any]:
    """A TOML or JSON file's keys. It has none if it cannot be read."""
    try:
        values = (tomllib.loads if name.endswith(".toml") else json.loads)(decode(data))
    except ValueError, RecursionError:
        return {}
    return values if isinstance(values, dict) else {}
