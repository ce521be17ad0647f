"""A Python project's setup and checks."""

import shlex

from gddc.authoring.toolchains.files import Files, value_at
from gddc.authoring.toolchains.python_installers import installer_for
from gddc.authoring.toolchains.python_linters import linters, pinned_by_pre_commit
from gddc.authoring.toolchains.python_needs import Needs, all_needs, for_tests
from gddc.authoring.toolchains.toolchain import Candidate, Machine, Toolchain, in_turn

MANIFESTS = r"pyproject\.toml|setup\.py|requirements\.txt"

_FOUND_BY_PYTEST = r"(.*/)?(test_[^/]*|[^/]*_test)\.py"
_OTHER_TESTS = r"(\w+/)?tests?\.py|tests?/(?!__init__|conftest)\w+\.py"


def toolchain(files: Files, machine: Machine) -> Toolchain | None:
    project = files.table("pyproject.toml")
    listed = all_needs(files, project)
    needs = for_tests(listed)
    is_declared = {"project", "build-system"} & set(project) or "setup.py" in files
    has_code = (needs or "poetry.lock" in files) and files.matching(r".*\.py")
    if not (is_declared or has_code or files.matching(r"(tests?/)?test_\w*\.py")):
        return None
    installer = installer_for(files, project, machine)
    in_the_venv = f". {installer.venv}/bin/activate"  # a test may start the project's own programs
    checks = []
    for linter in linters(files, project):
        # It installs itself, so one that is left out costs nothing and cannot break `setup`.
        having = [each for each in listed if each.has(linter.package)]
        if any(each in needs for each in having):
            install = ""
        elif having:
            install = installer.adding([min(having, key=lambda each: len(each.requirements))])
        else:
            install = installer.adding([], [pinned_by_pre_commit(files, linter.package)])
        command = in_turn(install, in_the_venv, linter.command)
        checks.append(Candidate(linter.name, command, is_optional=True))
    has_pytest = any(each.has("pytest") for each in needs)
    if "manage.py" in files and not (has_pytest or _configures_pytest(files)):
        checks.append(Candidate("django", in_turn(in_the_venv, "python manage.py test")))
    else:
        needs += [Needs("list", "pytest", ("pytest",))] * (not has_pytest)
        pytest = shlex.join(["python", "-m", "pytest", "-q", *_tests_to_name(files)])
        checks.append(Candidate("pytest", in_turn(in_the_venv, pytest)))
    return Toolchain(installer.setup(needs), tuple(checks))


def _configures_pytest(files: Files) -> bool:
    in_sections = any("pytest]" in files.text(name) for name in ("setup.cfg", "tox.ini"))
    in_the_project = value_at(files.table("pyproject.toml"), "tool", "pytest")
    return in_sections or bool(in_the_project or files.matching(r"\.?pytest\.(ini|toml)"))


def _tests_to_name(files: Files) -> list[str]:
    """pytest passes over a suite such as `tests.py`, unless it is told of it."""
    if files.matching(_FOUND_BY_PYTEST) or not files.matching(_OTHER_TESTS):
        return []
    return ["-o", "python_files=test*.py *_test.py test/*.py tests/*.py"]
