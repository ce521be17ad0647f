"""Fills a checkout with a tree, and with what `[worktree]` copies and sets up."""

import shutil

from msgspec.structs import replace

from gddc.host import trees
from gddc.host.checkout import Checkout, Mark
from gddc.host.files import remove
from gddc.host.jobs import Exit
from gddc.host.secrets import copied_files
from gddc.model.base import digest
from gddc.model.errors import GddcError
from gddc.runtime.jobs.site import Site
from gddc.runtime.sandbox.confinement import Purpose, run_shell
from gddc.state.decide.blame import SETUP


def is_prepared(site: Site, mark: Mark | None) -> bool:
    return mark is not None and mark.prepared == _settings_key(site)


def _settings_key(site: Site) -> str:
    settings = site.terms.worktree
    return digest(settings.setup, settings.copy) if settings.setup or settings.copy else ""


def must_reset(site: Site, place: Checkout, tree: str) -> bool:
    mark = place.mark
    return not (mark and place.holds(tree) and mark.prepared in ("", _settings_key(site)))


def prepare(
    site: Site, place: Checkout, tree: str, commit: str, base: str, purpose: Purpose
) -> Exit | None:
    """Fills the checkout with the tree, the copies and what `setup` makes. Gives a failed setup."""
    setup, is_a_builders = site.terms.worktree.setup, purpose == "agent"
    if must_reset(site, place, tree):
        place.reset(tree)
    mark = place.mark
    assert mark
    if is_prepared(site, mark):
        return None
    copied, ended = _copy_in(site, place, tree), None
    before = place.loose(tree) if setup and is_a_builders else set()
    if setup:
        place.link(commit, site.terms.main_names, base)
        remove(job := site.folder(SETUP))
        ended = run_shell(site, job, setup, place, purpose)
        place.restore(tree)
    made = place.loose(tree) - before if setup and is_a_builders else set()
    repos = {name for name in made if name.endswith("/")}
    if is_a_builders:
        place.note_supplies(made - repos, copied)
    failed = ended if ended and not ended.ok else None
    prepared, supplied = "" if failed else _settings_key(site), sorted({*mark.supplied, *repos})
    place.set_mark(replace(mark, prepared=prepared, supplied=tuple(supplied), checks=()))
    return failed


def _copy_in(site: Site, place: Checkout, tree: str) -> list[str]:
    copied = []
    for text in site.terms.worktree.copy:
        sources = copied_files(site.repo.top, [text])
        if not sources:
            raise GddcError(f"[worktree] copy names {text}, which is not in {site.repo.top}")
        for source in sources:
            name = str(source.relative_to(site.repo.top))
            target = place.path / name
            if trees.entry(site.repo, tree, name):
                continue
            if not target.parent.resolve().is_relative_to(place.path.resolve()):
                raise GddcError(
                    f"[worktree] copy: a link in the work takes {name} out of the checkout"
                )
            target.parent.mkdir(parents=True, exist_ok=True)
            remove(target)
            if source.is_dir():
                shutil.copytree(source, target, symlinks=True)
            else:
                shutil.copy2(source, target)
            copied.append(name)
    return copied
