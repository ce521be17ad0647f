"""Tells a repo's source, tests, documentation and risky folders by the paths of its files."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from gddc.model.patterns import matches
from gddc.model.rules import USUAL_TESTS

_CODE = re.compile(
    r".*\.(pyi?|[cm]?[jt]sx?|vue|svelte|rs|go|rb|php|java|kt|scala|swift|cs|c|cc|cpp|h|hpp|exs?)"
    r"|(src|lib)/.*"
)
_ASIDE = re.compile(
    r"(?i)(^|/)(\.|(docs?|documentation|website|examples?|samples?|demos?|playground|bench(es|marks?)?"
    r"|scripts?|tools|templates?|fixtures?|fuzz|vendor|third.party|node_modules|dist|build|graphs)/)"
)
_HELPERS = re.compile(
    r"(setup|noxfile|conftest|dodo|tasks|manage)\.py|.*\.conf(ig)?\.\w+"
    r"|(build|bench(mark)?s?|examples?|[Gg](ulp|runt)file)\.\w+"
)
"""Code at the top that builds, configures or times the product."""
_TEST_FOLDER = re.compile(r"((?:[^/]+/)*?(?:(?:\w+[_-])?tests?|testing|__tests__|specs?|e2e))/")
_TEST_FILE = re.compile(r"tests?\.\w+")
_PLAIN = re.compile(r"[\w@+.][\w@+./ -]*(?<! )")
"""A path that a pattern can name as it is."""
_RISKY = {
    "Sign-in and secrets": r"auth(?:n|z|entication|orization)?|login|security|crypto|secrets?",
    "Money": r"billing|payments?|checkout",
    "Stored data": r"migrations?",
    "What builds and deploys it": r"\.github|deploy|infra|terraform",
}
_MOST = 3


def is_aside(path: str) -> bool:
    """Whether it is in a folder such as `docs/` or `examples/`, which is not the product."""
    return bool(_ASIDE.search(path))


def is_test(path: str) -> bool:
    is_named_so = _TEST_FOLDER.match(path) or _TEST_FILE.fullmatch(path.rpartition("/")[2])
    return bool(is_named_so) or matches(USUAL_TESTS, path)


def source_paths(paths: Iterable[str]) -> list[str]:
    """Patterns for where most of the code is. A small project may have it at the top."""
    code = (path for path in paths if _CODE.fullmatch(path) and not _HELPERS.fullmatch(path))
    own = [path for path in code if not (is_aside(path) or is_test(path))]
    has_a_home = any(path.startswith(("src/", "packages/")) for path in own)
    return _commonest(path for path in own if "/" in path or not has_a_home)


def test_paths(paths: Collection[str]) -> list[str]:
    """Patterns for the tests that do not lie among the source."""
    sources = tuple(source_paths(paths))
    tests = (path for path in paths if is_test(path) and not is_aside(path))
    apart = (path for path in tests if not (matches(sources, path) or _HELPERS.fullmatch(path)))
    return _commonest(path for path in apart if "/" in path or _CODE.fullmatch(path))


def _commonest(paths: Iterable[str]) -> list[str]:
    """The entries at the top that hold most of these. Many loose files become one pattern."""
    counts = Counter("".join(path.partition("/")[:2]) for path in sorted(paths))
    loose = [name for name in counts if not name.endswith("/")]
    for ending, count in Counter(name.rpartition(".")[2] for name in loose).items():
        if len(loose) > _MOST and ending.isalnum():
            counts -= Counter(name for name in loose if name.endswith(f".{ending}"))
            counts[f"*.{ending}"] = count
    names = [name for name, _ in counts.most_common() if _PLAIN.fullmatch(name.removeprefix("*"))]
    return [name + "**" * name.endswith("/") for name in names[:_MOST]]


def documentation(paths: Iterable[str]) -> list[str]:
    folders = {path.partition("/")[0] for path in paths if "/" in path}
    found = sorted(name for name in folders if name.lower() in ("doc", "docs", "documentation"))
    return [*(f"{name}/**" for name in found or ["docs"]), "README*", "CHANGELOG*"]


def risky_folders(paths: Iterable[str]) -> dict[str, list[str]]:
    """Patterns by the reason for them. With none, an example."""
    folders = {path.rpartition("/")[0] for path in paths}
    zones: dict[str, list[str]] = {}
    for reason, names in _RISKY.items():
        risky = re.compile(rf"(?:[\w.-]+/)*?(?:{names})(?=/|$)", re.IGNORECASE)
        if found := sorted({f"{each[0]}/**" for each in map(risky.match, folders) if each}):
            zones[reason] = found[:10]
    return zones or {"Sign-in and secrets": ["**/auth/**"]}
