"""Joins the root's rules, a graph's rules and its project.yaml into that graph's settings."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import asdict, replace

from gddc.compiler.read_project import ProjectFile, read_project
from gddc.compiler.read_rules import RulesFile, read_rules
from gddc.compiler.risk import RED_ROW
from gddc.compiler.toml_places import KeyPath
from gddc.model.base import Frozen
from gddc.model.diagnostics import Report, Span
from gddc.model.node import COLORS
from gddc.model.patterns import pattern, with_folders
from gddc.model.plan import PlannedGraph, own_files
from gddc.model.rules import (
    BUILT_IN_FAMILIES,
    EXECUTOR_KINDS,
    PROGRAMS,
    Agent,
    Colors,
    PathPattern,
    Rules,
)
from gddc.model.sources import Sources, settings_of
from gddc.model.text import nearest

_GRAPH_NAME = re.compile(r"\w[\w.-]*")
_OWNER_AND_NAME = re.compile(r"[\w-][\w.-]*/([\w.-]+)")


class Settings(Frozen):
    graph: PlannedGraph
    project: ProjectFile
    files: tuple[RulesFile, ...]

    def span(self, *keys: str | int) -> Span:
        """Where a key of the rules is set."""
        spans = [file.places.span(keys) for file in self.files if keys[0] in file.values]
        return spans[-1] if spans else Span(self.graph.settings[0])


def read_settings(name: str, sources: Sources, root: RulesFile | None, report: Report) -> Settings:
    _, rules_path, *project_paths = paths = settings_of(name)
    files = [root] if root else []
    if rules_path in sources.files:
        files.append(read_rules(rules_path, sources.files[rules_path], report))
    present = [path for path in project_paths if path in sources.files]
    project = ProjectFile()
    if present:
        project = read_project(present[0], sources.files[present[0]], report)
    if len(present) > 1:
        message = f"`{name}` has both project.yaml and project.yml"
        report.error("duplicate-key", Span(present[1]), message, "keep one")
    if not _GRAPH_NAME.fullmatch(name):
        first = next(path for path in sources.files if path.startswith(f"graphs/{name}/"))
        message = f"the graph's name `{name}` is not letters, digits, `.`, `_` and `-`"
        report.error("bad-id", Span(first), message, "rename its folder")
    rules = joined(files, project)
    repo = _repo_path(project.repo, rules, sources)
    own = () if repo else own_files(sources.prefix)
    red = with_folders([path for zone in rules.red_zones for path in zone.paths])
    protected = (*own, *with_folders(rules.protected.all))
    graph = PlannedGraph(name, rules, repo, project.repo, paths, project.max_jobs, protected, red)
    settings = Settings(graph, project, tuple(files))
    _validate(settings, report)
    return settings


def joined(files: list[RulesFile], project: ProjectFile) -> Rules:
    values: dict[str, Any] = {}
    for file in files:
        for key, value in file.values.items():
            # Under these keys each name is a table of its own.
            if key in ("executors", "prices"):
                value = values.get(key, {}) | value
            elif key == "color" and key in values:
                given = {c: row for c, row in asdict(value).items() if row != getattr(Colors(), c)}
                value = replace(values[key], **given)
            values[key] = value
    rules = Rules(**values)
    folder = PathPattern(rules.acceptance.dir.removesuffix("/**"))
    rules = replace(rules, acceptance=replace(rules.acceptance, dir=folder))
    if project.retry_budget is not None:
        rounds = max(project.retry_budget, 1)
        rules = replace(rules, limits=replace(rules.limits, builder_retries=rounds))
    default = project.default_executor
    if default and not rules.builder.executor and rules.defines(default.text):
        rules = replace(rules, builder=replace(rules.builder, executor=default.text))
    return rules


def _repo_path(repo: str, rules: Rules, sources: Sources) -> str:
    if repo in rules.repos:
        return rules.repos[repo]
    if (found := _OWNER_AND_NAME.fullmatch(repo)) and repo.split("/")[0] not in sources.folders:
        return f"../{found[1]}"
    return repo


def _validate(settings: Settings, report: Report) -> None:
    rules = settings.graph.rules
    for keys, agent in _agents(rules):
        span = settings.span(*keys, "executor")
        if agent.executor and not rules.defines(agent.executor):
            guess = nearest(agent.executor, [*rules.executors, *BUILT_IN_FAMILIES])
            remedy = f'add [executors.{agent.executor}] with command = ["./agent.sh"]'
            remedy = f"did you mean `{guess}`?" if guess else remedy
            message = f"no executor is called `{agent.executor}`"
            report.error("unknown-executor", span, message, remedy)
        elif agent.executor == "human" and keys[0] != "builder":
            message = f"`human` cannot be the {keys[0]}"
            report.error("bad-value", span, message, "name an agent; people answer at human-review")
        elif rules.label(agent.executor) and keys[0] != "builder":
            message = f"`{agent.executor}` works from issues, so it cannot be the {keys[0]}"
            report.error("bad-value", span, message, "name an agent that runs on this machine")
    for name in rules.executors:
        _validate_executor(settings, name, report)
    if rules.review.after_merge and rules.merge.via == "pull-request":
        message = "a pull request is reviewed before it merges, so `after_merge` cannot hold"
        report.error("bad-value", settings.span("review", "after_merge"), message, "delete it")
    if (repairer := rules.builder.repair.executor) == "human" or rules.label(repairer):
        message = f"`{repairer}` cannot take over a round in a Builder's checkout"
        remedy = "name an agent program, or an executor with `command` or `acp`"
        report.error("bad-value", settings.span("builder", "repair", "executor"), message, remedy)
    if "human" in rules.executors:
        message = "`human` is the executor that waits for `gddc submit`"
        report.error("bad-value", settings.span("executors", "human"), message, "use another name")
    red = rules.color.red
    for lane, cells in (((), red), (("fast",), red.fast), (("full",), red.full)):
        for cell, fixed in asdict(RED_ROW).items():
            if getattr(cells, cell) not in (None, fixed):
                span = settings.span("color", "red", *lane, cell)
                message = f"red's `{cell}` cannot be changed"
                report.error("red-is-fixed", span, message, "delete the line")
    for table, key in (("acceptance", "dir"), ("versions", "changelog")):
        path = getattr(getattr(rules, table), key)
        if path and not pattern(path).is_literal:
            message = f"{table}.{key} must be one path, not a pattern"
            report.error("bad-value", settings.span(table, key), message, "write it out")
    if rules.review.after_merge and rules.review.build_ahead:
        message = "`build_ahead` and `after_merge` do not go together"
        report.error("bad-value", settings.span("review", "build_ahead"), message, "keep one")


def _validate_executor(settings: Settings, name: str, report: Report) -> None:
    executor = settings.graph.rules.executors[name]
    # A graph's rules may define other executors than this one.
    file = [each for each in settings.files if name in each.values.get("executors", ())][-1]
    given = [key for key in EXECUTOR_KINDS if getattr(executor, key)]
    span = file.places.span(("executors", name, *given[1:2]))
    if len(given) > 1:
        message = f"`executors.{name}` has both `{given[0]}` and `{given[1]}`"
        report.error("bad-value", span, message, "keep one")
    elif (
        not given
        and (name not in PROGRAMS or executor.family)
        and span.file not in report.files_with_errors()
    ):
        message = f"`executors.{name}` needs one of `command`, `acp` and `label`"
        remedy = 'write command = ["./agent.sh"], or acp = ["copilot", "--acp"]'
        report.error("missing-key", span, message, remedy)


def _agents(rules: Rules) -> Iterator[tuple[KeyPath, Agent]]:
    yield ("reviewer",), rules.reviewer
    yield ("orchestrator",), rules.orchestrator
    yield ("builder", "repair"), rules.builder.repair
    for name, builder in (("builder", rules.builder), ("builder_test", rules.builder_test)):
        yield (name,), builder
        yield from (((name, color), getattr(builder, color)) for color in COLORS)
