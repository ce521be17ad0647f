"""Tells the files that a task's text says to change from those that it only mentions."""

import re
from collections.abc import Iterator

from gddc.model.base import Frozen

_LONGEST_TEXT = 10_000
_CODE = re.compile(
    r"\.(py|[cm]?[jt]sx?|go|rs|rb|java|kts?|swift|cs|c|cc|cpp|h|hpp|php|sh|ps1|sql|s?css|vue"
    r"|svelte|astro|dart|exs?|scala|lua|zig|el|tf|prisma|proto|razor)$"
)
_DATA = re.compile(r"\.(mdx?|rst|txt|html|json|ya?ml|toml|xml|csv|cfg|ini|lock|mod|feature)$")
_WORD = re.compile(r"[\w.*/\\~@$:{<\[-](?:[\w.*/\\~@$:{}<>\[\]-]|(?<=/)\+|(?<=/)\(\w+\))*")
_CODE_FOLDER = re.compile(r"(?:src|lib|app|tests?|scripts|packages|backend|frontend)/")

# Each of these is matched against the words before a name.
_VERB = r"(?:^|\b(?:and|then) |[:;] )(?:create|add|write|update|extend|modify|edit|implement|fix)"
_OBJECT = re.compile(rf"{_VERB}(?: (?:an?|the|new|file|migration|test|module|script))* $")
_PLACE = re.compile(r"\b(?:in|at|to|into|under)(?: both| the)? $")
_READ = re.compile(
    r"\b(?:per|see|scan|like|follow(?:s|ing)?|mirror(?:s|ing)?|against|using|uses|reads?|loads?"
    r"|(?:according|similar|compared?|refer|link) to|based on"
    r"|(?:as|defined|described|documented|specified|listed|shown|found|stored|given) (?:in|at))"
    r"(?: the)? $"
)
# "Like the one in", "using the helpers in": the file is a model, or else the place of the work.
_MODEL = re.compile(
    r"\b(?:(?:re)?us(?:e|es|ing)|like|as|from|(?:call|follow|mirror|match)\w*|similar to|based on)"
    r" (?:the|those|that|existing|what)(?: \S+){0,4} (?:in|at|under) $"
)
_AND = re.compile(r"[ ,+&]*(?:and )?")

# Such work reaches past the files that it names: to callers, generated code or a lockfile.
_SPREADS = re.compile(
    r"^(?:change|move|rename|extract|split|refactor|replace|remove|delete|migrate|integrate|wire|install"
    r"|initiali[sz]e|run|verify|validate|ensure|confirm|check|review|audit)\b"
    r"|\b(?:regenerate|codegen|dependenc(?:y|ies) (?:to|on))\b"
    r"|\b(?:across|throughout|everywhere|all (?:callers|usages|imports|references))\b"
    r"|\b(?:package\.json|pyproject\.toml|cargo\.toml|go\.mod|gemfile|composer\.json|pubspec\.yaml)"
)
# A document or a data file may be what some code reads or writes, and not where the work goes.
_CODING = re.compile(
    r"^(?:implement|generate|render|export|parse|save|store|persist|log)\b|\b(?:that|which|logic"
    r"|support|function|method|class|service|handler|endpoint|validation|ability|code"
    r"|(?:load|pars|read|writ|render)(?:er|ing)|to (?:load|read|write|save)|export|output)\b"
    r"|\bin [a-z]+(?:er|or)\W*$"
)
_IN_A_CLASS = re.compile(r" in [A-Z][a-z]+[A-Z]\w*\W*$")
_OF_DOCUMENTS = re.compile(
    r"^(?:describe|explain)\b"
    r"|^(?:create|add|write|update|extend|configure)\b.*\b(?:doc(?:s|umentation)|section|examples?"
    r"|usage|notes|guide|keys|translations?|config\w*|templates?|references|structure|workflow)\b"
)
_MAKES_THE_FILE = re.compile(
    r"^(?:create|add|write|update|extend|edit) (?:the |a |new )*@"
    r"(?:$|[^\w ]| (?:with|and|for|to|in|at|per|file|folder|directory)\b| \W)"
)


class NamedFiles(Frozen):
    changed: tuple[str, ...] = ()
    """Where the work goes, as typed. It is empty if the text leaves that in doubt."""
    perhaps_changed: tuple[str, ...] = ()
    """Code that is named with no word on whether it is changed or only read."""


def named_files(text: str) -> NamedFiles:
    plain = _plain(text)
    changed, others, prose = list[str](), list[str](), ""
    among, end = None, 0
    for name, start in _names(plain):
        before = plain[max(start - 80, 0) : start].lower()
        is_aside = before.endswith("(") and plain[start + len(name) :] in (")", ").")
        if not (end and _AND.fullmatch(plain, end, start)):  # else it is in a list, like the last
            is_place = (is_aside or _PLACE.search(before)) and not _MODEL.search(before)
            is_changed = is_place or _OBJECT.search(before)
            among = None if _READ.search(before) else changed if is_changed else others
        if among is not None:
            among.append(name)
        prose, end = f"{prose}{plain[end:start]}@", start + len(name)
    has_code = any(
        is_code(name) or (_CODE_FOLDER.match(name) and not _DATA.search(name)) for name in changed
    )
    is_sure = has_code or (changed and _is_about_the_file((prose + plain[end:]).lower()))
    goes_elsewhere = _SPREADS.search(plain.lower()) or _IN_A_CLASS.search(plain)
    if not is_sure or goes_elsewhere or len(text) > _LONGEST_TEXT:
        return NamedFiles()
    return NamedFiles(tuple(changed), tuple(filter(is_code, others)))


def _is_about_the_file(prose: str) -> bool:
    """Whether a task that names no code changes what it names. `@` stands for each name."""
    is_said = _MAKES_THE_FILE.match(prose) or _OF_DOCUMENTS.match(prose)
    return prose.startswith("document ") or bool(is_said and not _CODING.search(prose))


def paths_in(text: str) -> list[str]:
    return [name for name, _ in _names(_plain(text))]


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def _plain(text: str) -> str:
    """The text without Markdown's marks for code, bold and links, and without quotes."""
    unlinked = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", text[:_LONGEST_TEXT])
    return " ".join(re.sub(r"""[`"'“”]|(?<![/*])\*\*(?![/*])""", "", unlinked).split())


def _names(text: str) -> Iterator[tuple[str, int]]:
    for found in _WORD.finditer(text):
        word = found[0].rstrip(".:")
        is_folder = re.search(r"\w/\**$", word) or _CODE_FOLDER.match(word)
        if is_folder or is_code(word) or _DATA.search(word):
            yield word, found.start()
