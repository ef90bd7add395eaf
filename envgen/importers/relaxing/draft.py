"""A recipe's lines while they are being changed. Notes are made at the end, so an undone change leaves none."""

from __future__ import annotations

import dataclasses
import itertools
from dataclasses import dataclass, field
from typing import Literal

from packaging.utils import canonicalize_name

from envgen.formats.requirements import Option
from envgen.importers.imported_recipe import ImportedRecipe
from envgen.importers.relaxing.priorities import Priorities, distribution_of
from envgen.importers.relaxing.versions import exact_version
from envgen.model.requirements import AnyRequest, CondaSpec, PipSpec, Request, Requirement
from envgen.results import Action
from envgen.system.platform import host_platform

# A blocked line stays in the recipe, and is left out of the trials so that the rest can be settled.
State = Literal["active", "dropped", "blocked"]


@dataclass(frozen=True)
class Change:
    spec: Requirement
    why: str
    state: State = "active"
    # Its place among all changes.
    number: int = 0
    # The lines of the conflict that it was made for. With `is_proven`, they cannot hold together whatever the rest is.
    conflict: frozenset[Line] = frozenset()
    is_proven: bool = False


@dataclass(eq=False)
class Line:
    original: AnyRequest
    # `added`: the source does not have it. `required`: a package of the project requires it; see `own_packages.py`.
    kind: Literal["given", "added", "required"] = "given"
    changes: list[Change] = field(default_factory=list)
    # For one whose source did not build: the other release to try. From then on it takes wheels only.
    fallbacks: list[Requirement] = field(default_factory=list)
    wheels_only: bool = False

    @property
    def spec(self) -> Requirement:
        return self.changes[-1].spec if self.changes else self.original.spec

    @property
    def state(self) -> State:
        return self.changes[-1].state if self.changes else "active"

    @property
    def name(self) -> str:
        return distribution_of(self.spec)

    @property
    def location(self) -> str:
        return self.spec.location if isinstance(self.spec, PipSpec) else ""

    @property
    def history(self) -> list[Requirement]:
        return list(dict.fromkeys([self.original.spec, *(change.spec for change in self.changes)]))


def limit_of(spec: Requirement) -> str:
    return spec.specifier if isinstance(spec, PipSpec) else spec.constraint


def python_spec(key: str) -> CondaSpec:
    return CondaSpec("python", f"={key}" if key[:1].isdigit() else key)


class Draft:
    def __init__(self, imported: ImportedRecipe, priorities: Priorities) -> None:
        self.imported, self.priorities = imported, priorities
        self.platforms = imported.platforms or [host_platform()]
        # The one that indexes and channels are asked about before a solve.
        self.platform = host_platform() if host_platform() in self.platforms else self.platforms[0]
        self.lines = [Line(request) for request in imported.requests]
        # The `python` key.
        self.python = Line(Request(python_spec(imported.keys.get("python", ""))))
        # Left out of the trials for now, and no change to the recipe.
        self.suspended: set[Line] = set()
        # Names on the index that the source does not give itself. They may be a stranger's, so no sdist is built.
        self.guessed_names: set[str] = set()
        self._options: list[Option] = []
        self._numbers = itertools.count(1)

    @property
    def as_of(self) -> str:
        return self.imported.keys.get("as-of", "")

    @property
    def wants_cpu(self) -> bool:
        return self.imported.keys.get("cuda") == "none"

    def active(self, platform: str = "") -> list[Line]:
        lines = (line for line in self.lines if line.state == "active" and line not in self.suspended)
        return [line for line in lines if not platform or line.original.on(platform)]

    def named(self, name: str) -> list[Line]:
        return [line for line in self.active() if line.name == name]

    def change(
        self,
        line: Line,
        spec: Requirement,
        why: str,
        state: State = "active",
        *,
        conflict: frozenset[Line] = frozenset(),
        is_proven: bool = False,
    ) -> None:
        if isinstance(spec, PipSpec) and spec.name != line.spec.name and line.spec.name in self._only_binary():
            self.guess(spec.name)
        line.changes.append(Change(spec, why, state, next(self._numbers), conflict, is_proven))

    def _only_binary(self) -> set[str]:
        values = (option.value for option in self.imported.pip_options if option.name == "only-binary")
        return {canonicalize_name(name.strip()) for value in values for name in value.split(",")}

    def guess(self, name: str) -> None:
        """From now on only a wheel will do for this name, unless the source asks the index for it too."""
        given = (line.original.spec for line in self.lines if line.kind != "added")
        if not any(isinstance(spec, PipSpec) and spec.name == name and not spec.location for spec in given):
            self.guessed_names.add(name)

    def drop(self, line: Line, why: str) -> None:
        self.change(line, line.spec, why, "dropped")

    def give_up(self, line: Line, why: str) -> None:
        """Nothing can give it. Unless the code's imports are known, whether to do without is the user's decision."""
        self.change(line, line.spec, why, "blocked" if self.priorities.needed is None else "dropped")

    def add(self, request: AnyRequest) -> Line:
        """A line for a dependency, for the caller to change."""
        self.lines.append(line := Line(request, "added"))
        return line

    def _needs_only_binary(self, line: Line) -> bool:
        if line.spec.manager != "pip" or line.location:
            return False
        return line.name in self.guessed_names or (line.wheels_only and not exact_version(line.spec))

    def write(self, *, with_blocked: bool = False) -> None:
        """Bring `imported` up to date, but for its notes and comments."""
        imported = self.imported
        lines = self.active()
        if with_blocked:
            lines = [line for line in self.lines if line.state != "dropped" and line.kind != "required"]
        imported.conda, imported.pip = [], []
        for line in sorted(lines, key=lambda each: each.spec.manager != each.original.spec.manager):
            rest = line.original.group, line.original.only, line.original.origin
            if isinstance(spec := line.spec, PipSpec):
                imported.pip.append(Request(spec, *rest))
            else:
                imported.conda.append(Request(spec, *rest))
        given = [option for option in imported.pip_options if option not in self._options]
        wanted = (Option("only-binary", line.name) for line in lines if self._needs_only_binary(line))
        self._options = [option for option in wanted if option not in given]
        imported.pip_options = given + self._options
        if limit := limit_of(self.python.spec):
            imported.keys["python"] = limit[1:] if limit[0] == "=" and limit[1].isdigit() else limit
        else:
            imported.keys.pop("python", None)

    def finish(self) -> None:
        """Write the outcome into `imported`, with a note for each line that has changed."""
        self.write(with_blocked=True)
        if limit_of(self.python.spec):  # Withdraws the note that the source names no Python.
            self.imported.notes = [n for n in self.imported.notes if (n.action, n.what) != ("guessed", "python")]
        for line in (self.python, *self.lines):
            if line.state != "active":
                self._note_loss(line)
            elif line.spec != line.original.spec or (line.kind == "added" and line.changes):
                self._note_change(line)

    def _note_loss(self, line: Line) -> None:
        spec, why, origin = line.original.spec, line.changes[-1].why, line.original.origin
        if line.state == "blocked":
            self.imported.note("unavailable", line.spec, why, origin)
            if line.spec != spec:
                self.imported.note("changed", f"{spec} -> {line.spec}", line.changes[-2].why, origin)
        else:
            is_missed = self.priorities.is_needed(line.spec) and not self.named(line.name)
            self.imported.put_aside("unavailable" if is_missed else "dropped", str(spec), why, origin)

    def _note_change(self, line: Line) -> None:
        old, new = line.original.spec, line.spec
        why = "; ".join(dict.fromkeys([line.changes[0].why, line.changes[-1].why]))
        action: Action = "changed" if old.manager == new.manager else "moved"
        if line.kind == "added" or (line is self.python and not limit_of(old)):
            action, what, comment = "guessed", str(new), line.changes[-1].why
        else:
            # By their text, which a move to the other half may leave as it was.
            steps = [text for text in map(str, line.history) if text != str(new)]
            what = " -> ".join([*steps, str(new)])
            is_same = (old.name, old.manager) == (new.name, new.manager) and limit_of(old) not in ("", limit_of(new))
            comment = why if str(old) == str(new) else f"was {limit_of(old) if is_same else old}; {why}"
        self.imported.note(action, what, why, line.original.origin)
        comments = self.imported.comments
        earlier = comments.get(new.name) or comments.get(old.name)
        comments[new.name] = f"{earlier}; {comment}" if earlier and comment not in earlier else earlier or comment


def respecified(spec: PipSpec, specifier: str, name: str = "") -> PipSpec:
    """The same line for other releases, or for another project on the index."""
    extras = spec.extras if name in ("", spec.name) else ()
    return dataclasses.replace(
        spec, name=name or spec.name, extras=extras, specifier=specifier, hashes=(), location="", editable=False
    )
