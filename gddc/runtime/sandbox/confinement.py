"""Runs agents, and the commands that run their code, under the one sandbox policy."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from gddc.host.checkout import Checkout
from gddc.host.files import remove
from gddc.host.git import own_environment
from gddc.host.jobs import Exit, Label, Launch, write_label
from gddc.host.locks import InterruptedRunError
from gddc.host.sandbox.policy import Access, Fence, Policy
from gddc.host.temp import private_temp
from gddc.model.errors import GddcError
from gddc.model.text import one_line, printable
from gddc.runtime.jobs.site import Site
from gddc.runtime.sandbox.credentials import secrets_of
from gddc.runtime.sandbox.environment import minimal_environment
from gddc.runtime.sandbox.file_access import policy_for
from gddc.runtime.sandbox.network import made_private
from gddc.runtime.sandbox.search_path import search_path
lazy from gddc.host.sandbox import choice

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
    programs: Sequence[Path] = (),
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
    launch = replace(launch, env=env, secrets=tuple(secrets_of(site).values))
    own = {**own, temp: "write"}
    confined: AbstractContextManager[Launch]
    policy = Policy({})
    if fence.is_on:
        # Agents and checks share no cache, so an agent cannot plant a package for a check to use.
        # What has seen the hidden examples leaves nothing behind.
        cache = temp if purpose == "hidden-check" else site.worktrees / ".cache" / purpose
        cache.mkdir(parents=True, exist_ok=True)
        usual = minimal_environment(fence, cache, temp)
        usual["PATH"] = search_path(site.repo.top, launch.cwd)
        policy = policy_for(site, {**own, cache: "write"}, programs)
        # A deployment into a home that vanishes would seem to have succeeded.
        policy = replace(policy, has_scratch_home=purpose != "release")
        confined = _fenced(replace(launch, env=usual | env), fence, policy)
    else:
        confined = nullcontext(replace(launch, env=own_environment() | env))
    role = launch.env.get("GDDC_ROLE", "")
    command, cwd = "" if role else one_line(launch.argv[-1]), printable(str(launch.cwd.resolve()))
    secret = purpose == "hidden-check"
    files = tuple((printable(str(path)), level) for path, level in policy.access.items())
    title = title or role or job.name
    write_label(job, Label(title, command, cwd, time.time(), secret, fence.hosts, files))
    site.jobs.running[node.subject] = (role or command, time.monotonic())
    try:
        with confined as ready:
            return site.jobs.run(site.subject, job, ready, stdin, seconds, site.held)
    finally:
        del site.jobs.running[node.subject]
        remove(temp)


def _fenced(launch: Launch, fence: Fence, policy: Policy) -> AbstractContextManager[Launch]:
    if (why := choice.obstacle(fence)) or (enforcer := choice.available()) is None:
        raise GddcError(why)  # g0 has not looked at a worker's machine
    return enforcer.confine(
        made_private(launch, fence) if fence.has_own_network else launch, policy
    )
