"""Recipe to lock."""

from __future__ import annotations

from envgen.context import Context
from envgen.errors import InputError
from envgen.lock import shadowing
from envgen.lock.graph import Graph
from envgen.model.lock import Lock
from envgen.plan import planning
from envgen.plan.overrides import entries_without_effect
from envgen.recipe.pypi_names import did_you_mean_package
from envgen.solve.installer import Installer
from envgen.solve.lock_request import LockRequest
from envgen.sources.channels import Channels


def make_lock(context: Context, installer: Installer, request: LockRequest) -> Lock:
    recipe, previous, update = request.recipe, request.previous, request.update
    for name in update if previous else ():
        if not any(Graph(solution).find(name) for solution in previous.values()):
            known = {package.name for solution in previous.values() for package in solution.packages}
            hint = did_you_mean_package(name, known, "`envgen list` shows what is")
            raise InputError(f"`{name}` is not in the lock", hint)
    # Planning refuses what cannot work, before anything is fetched.
    for platform in request.platforms:
        if not request.keeps(platform):
            planning.plan(recipe, platform)
    sources = ", ".join(recipe.channel_order + recipe.index_order)
    context.log.info(f"locking with the {request.engine_name} engine, from {sources}")
    channels = Channels(context.sources, recipe)
    channels.start_reading(request.platforms)
    from envgen.solve import platforms  # noqa: PLC0415 - the solver loads while the repodata arrives

    lock = Lock(recipe, platforms.solve_each(context, installer, channels, request))
    for warning in (*entries_without_effect(lock), *shadowing.of_generated_files(lock)):
        context.report.warn(warning)
    return lock
