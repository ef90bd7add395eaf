"""Builds and installs a lock's pip packages in a prefix whose Conda half is in place."""

from __future__ import annotations

import dataclasses
import functools
import graphlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from envgen.context import Context
from envgen.errors import EnvgenError
from envgen.files import digest
from envgen.install import (
    built_wheels,
    checkout_places,
    cuda_tree,
    fetching,
    leftovers,
    overlay,
    prefix_files,
    shared_files,
)
from envgen.install.contents import Contents, Distribution
from envgen.install.outdated_builds import built_under
from envgen.install.restore_plan import RestoreRequest
from envgen.install.store import Store
from envgen.install.wheels import Wheel
from envgen.model.interpreter import Interpreter
from envgen.model.packages import PipPackage
from envgen.reporting import count


def _needed_first(packages: Sequence[PipPackage]) -> list[PipPackage]:
    named = {package.name: package for package in packages}
    needs = {p.name: {spec.name for spec in p.requires} & named.keys() for p in packages}
    try:
        return [named[name] for name in graphlib.TopologicalSorter(needs).static_order()]
    except graphlib.CycleError:
        return list(packages)


class PipHalf:
    """`as_shipped` is what is left of `Stamp.as_shipped`. Only older releases add to that: RECORD is now corrected."""

    def __init__(
        self,
        context: Context,
        store: Store,
        request: RestoreRequest,
        contents: Contents,
        interpreter: Callable[..., Interpreter],
        as_shipped: dict[str, str],
    ) -> None:
        self.context, self.request, self.contents, self.as_shipped = context, request, contents, as_shipped
        self.locked = {package.name: package for package in request.as_installed(request.solution.pip)}
        # Those that go have been taken out, perhaps since `contents` was read.
        self.present = {each.name: each for each in contents.overlay if os.path.lexists(each.path)}
        self.store, self._target = store, interpreter(activated=False)
        self._activated = functools.cache(interpreter)
        self._wheels: dict[str, Wheel] = {}

    def _builder(self, package: PipPackage, base: Interpreter) -> Interpreter:
        if package.isolated:
            return base
        whole = digest(base.identity, *(each.identity for each in self.request.solution.pip))
        return dataclasses.replace(base, identity=whole)

    def _at_hand(self, package: PipPackage) -> Wheel | None:
        """The package's wheel, unless that has yet to be built."""
        if package.name not in self._wheels:
            if package.is_wheel:
                self._wheels[package.name] = Wheel(self.store[package.sha256], self._target)
            elif built := built_wheels.find(self.context, package, self._builder(package, self._target)):
                self._wheels[package.name] = Wheel(self.store.of_built(built), self._target)
        return self._wheels.get(package.name)

    def _wheel(self, package: PipPackage) -> Wheel:
        if not self._at_hand(package):
            from envgen.install import building  # noqa: PLC0415 - a restore from the cache builds nothing

            built = building.wheel_of(self.context, package, self._builder(package, self._activated()))
            self._wheels[package.name] = Wheel(self.store.of_built(built), self._target)
        return self._wheels[package.name]

    def _source_folder(self, package: PipPackage) -> Path:
        from envgen.formats.requirements import fragment  # noqa: PLC0415 - slow to load, and rarely needed

        top = (
            checkout_places.folder_of(self.request.prefix, package)
            if package.commit
            else self.context.project.root / package.location
        )
        return (top / fragment(package.location, "subdirectory")).resolve()

    def _add(self, packages: Sequence[PipPackage]) -> None:
        wheels = [self._wheel(package) for package in packages]
        paths = [path for wheel in wheels for path in (*wheel.paths, *wheel.own_paths)]
        prefix_files.protect(self.context, self.request.prefix, paths)
        leftovers.announce(self.request.prefix, paths)
        installed = overlay.install(self.context, self._target, wheels)
        added = {each.name: each for each in installed}
        for package in packages:
            if not (present := added.get(package.name)):
                raise EnvgenError(f"the source of {package.name} built a package of another name", "run `envgen lock`")
            if not package.sha256:
                overlay.note_origin(present, package, self._source_folder(package))
            self.as_shipped = {path: each for path, each in self.as_shipped.items() if path not in present.recorded}
        self.present |= added

    def _overwritten(self) -> list[Distribution]:
        locked = [each for each in self.present.values() if each.name in self.locked]
        return shared_files.overwritten(locked, self.contents.conda_files, self.as_shipped)

    def _put_in_order(self) -> None:
        """Install again, first to last, each wheel that should have a shared path and has lost it.

        A package that is added later overwrites those that are there.
        """
        tried: set[str] = set()
        while present := next((each for each in self._overwritten() if each.name not in tried), None):
            package = self.locked[present.name]
            self.context.log.info(f"installing {package.name} again, for a file that it shares")
            if not (package.is_wheel or self.request.run_code):
                raise EnvgenError(
                    f"{package.name} has to be built again, since another package overwrites a file of it",
                    "restore without --no-scripts",
                )
            fetching.fetch(self.context, self.store, [package])
            self._wheel(package)  # Its build may need it to be there.
            prefix_files.protect(self.context, self.request.prefix, present.recorded)
            overlay.uninstall(present)
            self._add([package])
            tried.add(package.name)

    def install(self, incoming: Sequence[PipPackage]) -> None:
        context, request = self.context, self.request
        packages = request.as_installed(incoming)
        first = [package for package in packages if package.isolated]
        if unbuilt := [package for package in first if not self._at_hand(package)]:
            self._activated()
            context.sources.workers.map(self._wheel, unbuilt, workers=2)
        if packages:
            context.report.step(f"Installing {count(len(packages), 'pip package')}")
        if first:
            self._add(first)
        self._put_in_order()
        for package in _needed_first([package for package in packages if not package.isolated]):
            cuda_tree.make(context, request.prefix, request.solution)
            self._add([package])
            self._put_in_order()
        for clash in shared_files.clashes(list(self.present.values()), self.contents.conda_files):
            context.report.warn(f"{clash}\n  hint: {shared_files.CLASH_HINT}")

    def for_stamp(self) -> dict[str, list[str]]:
        """What `Stamp.overlay` holds. A source also gets digests of the variables and tools that it was built with."""
        return {
            each.name: [
                each.identity,
                self.present[each.name].record_sha256,
                *([] if each.is_wheel else built_under(each, self.request.variables)),
            ]
            for each in self.request.solution.pip
        }
