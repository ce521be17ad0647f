"""`doit clean`. doit's own would make every task, only to find that none has a clean action."""

from collections.abc import Sequence
from fnmatch import fnmatch
from typing import Any

from doit.cmd_clean import Clean
from doit.exceptions import InvalidCommand

from gddc.model.errors import GddcError, explained
from gddc.runtime.cleaning import Cleaner
from gddc.state.query.leftovers import formers
from gddc.state.query.project import Project


def install(project: Project) -> None:
    def execute(_command: Any, dryrun: bool, pos_args: Sequence[str] = ()) -> None:
        try:
            print(_clean(project, pos_args, is_dry=dryrun))
        except (GddcError, OSError) as error:
            raise InvalidCommand(explained(error)) from None

    Clean._execute = execute


def _clean(project: Project, names: Sequence[str], *, is_dry: bool) -> str:
    if objection := project.objection_to_sources():
        raise GddcError(objection)
    found = {work: formers(project, work) for work in project.work_repos()}
    keys = {*project.plan.nodes, *(each.key for some in found.values() for each in some)}
    wanted = set[str]() if names else keys
    for name in names:
        if not (named := {key for key in keys if fnmatch(key, name) or key.startswith(f"{name}/")}):
            raise GddcError(f"there is no graph or node `{name}`. Name a node as GRAPH/ID.")
        wanted |= named
    cleaner = Cleaner(project, lambda key, text: print(f"{key}: {text}"), is_dry=is_dry)
    for work, all_there in found.items():
        chosen = [former for former in all_there if former.key in wanted]
        cleaner.remove_all(work, chosen)
    return cleaner.summary()
