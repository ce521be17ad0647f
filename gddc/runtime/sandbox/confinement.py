"""Runs agents, and the commands that run their code, under the one sandbox policy."""

import os
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from gddc.host.checkout import Checkout
from gddc.host.files import remove
from gddc.host.git import own_environment
from gddc.host.jobs import Exit, Label, Launch, write_label
from gddc.host.locks import InterruptedRunError
from gddc.host.sandbox.policy import Access
from gddc.host.temp import private_temp
from gddc.model.errors import GddcError
from gddc.model.text import one_line, printable
from gddc.runtime.jobs.site import Site
from gddc.runtime.sandbox.environment import minimal_environment
from gddc.runtime.sandbox.file_access import policy_for

Purpose = Literal["agent", "check", "hidden-check", "release"]


def run_shell(
    site: Site,
    job: Path,
    command: str,
    place: Checkout,
    purpose: Purpose,
    variables: Mapping[str, str] | None = None,
    title: str = "",
) -> Exit:
    launch = Launch(["/bin/sh", "-c", command], place.path, dict(variables or {}))
    seconds = site.terms.limits.command_seconds
    ended = run_confined(
        site, job, launch, purpose, {place.path: "write"}, Path(os.devnull), seconds, title
    )
    if not ended.ran_its_course and purpose != "release":
        raise cut_short(job, ended)
    return ended


def cut_short(job: Path, ended: Exit) -> Exception:
    if ended.how == "interrupted":
        return InterruptedRunError()
    return GddcError(f"the supervisor of a job died. See {job / 'supervisor.log'}.")


def run_confined(
    site: Site,
    job: Path,
    launch: Launch,
    purpose: Purpose,
    own: dict[Path, Access],
    stdin: Path,
    seconds: float,
    title: str = "",
) -> Exit:
    """Runs a job in its fence, with `launch.env` beside the usual variables and `own` paths shown.

    `title` names the job for those who watch it, where the name of its folder would not do.
    """
    node, fence = site.terms.node, site.terms.fence
    temp = private_temp(job)
    remove(temp)
    temp.mkdir(mode=0o700)  # as XDG_RUNTIME_DIR must be
    env = {"GDDC_GRAPH": node.graph, "GDDC_NODE": node.id, "GDDC_VARIANT": str(node.variant or "")}
    env |= {"TMPDIR": str(temp), "PWD": str(launch.cwd), **launch.env}
    confined: AbstractContextManager[Launch]
    if not fence.is_on:
        confined = nullcontext(replace(launch, env=own_environment() | env))
    else:
        from gddc.host.sandbox import choice

        if (enforcer := choice.available()) is None:
            raise GddcError(choice.NO_SANDBOX)
        # Agents and checks share no cache, so an agent cannot plant a package for a check to use.
        # What has seen the hidden examples leaves nothing behind.
        cache = temp if purpose == "hidden-check" else site.worktrees / ".cache" / purpose
        cache.mkdir(parents=True, exist_ok=True)
        env = minimal_environment(fence, cache, temp) | env
        policy = policy_for(site, {**own, temp: "write", cache: "write"})
        confined = enforcer.confine(replace(launch, env=env), policy)
    role = launch.env.get("GDDC_ROLE", "")
    command, cwd = "" if role else one_line(launch.argv[-1]), printable(str(launch.cwd.resolve()))
    secret = purpose == "hidden-check"
    write_label(job, Label(title or role or job.name, command, cwd, time.time(), secret))
    site.jobs.running[node.subject] = (role or command, time.monotonic())
    try:
        with confined as ready:
            return site.jobs.run(site.subject, job, ready, stdin, seconds, site.held)
    finally:
        del site.jobs.running[node.subject]
        remove(temp)
