"""The activation scripts and CUDA links that a restore leaves in a prefix. conda and envgen both run them."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from envgen.errors import EnvgenError
from envgen.files import write_text
from envgen.lock.model import CUDA_TREE, LINKS_DIR, Activation, Solution, Stack
from envgen.prefix.shells import DIALECTS, Dialect, Variable

PREFIX_MARK = "{prefix}"
_SAVED = "_ENVGEN_WAS_"


def make_links(prefix: Path, solution: Solution) -> None:
    """Gather CUDA's files in folders of their own, so that no search path has to name all of `lib/`."""
    home = prefix / LINKS_DIR
    if not home.resolve().is_relative_to(prefix):
        raise EnvgenError(f"a package made {LINKS_DIR} a link out of the environment", "remove that package")
    shutil.rmtree(home, ignore_errors=True)
    for name, patterns in solution.activation.links.items():
        folder = home / name
        if not folder.resolve().is_relative_to(home.resolve()):
            continue
        folder.mkdir(parents=True, exist_ok=True)
        for source in (path for pattern in patterns for path in sorted(prefix.glob(pattern))):
            if not os.path.lexists(folder / source.name):
                (folder / source.name).symlink_to(os.path.relpath(source, folder))
    for stack in (stack for stack in solution.stacks if stack.cuda_from == "system"):
        _link_host_cuda(prefix / CUDA_TREE / "lib64", stack)


def _link_host_cuda(folder: Path, stack: Stack) -> None:
    """A host's toolkit is often in a folder that the loader does not search."""
    from envgen.stack import host

    folder.mkdir(parents=True, exist_ok=True)
    for found in filter(None, (host.find_library(name, stack.cuda) for name in stack.libraries)):
        # With each library go those that it opens beside itself, such as libcublasLt.
        for source in (found, *found.parent.glob(f"{found.name.partition('.')[0]}?*.so.*")):
            if not os.path.lexists(folder / source.name):
                (folder / source.name).symlink_to(source.absolute())


def _scripts(dialect: Dialect, variables: Mapping[str, str], activation: Activation) -> tuple[str, str]:
    names = sorted({*variables, *activation.search_paths, *activation.flags})
    prefix = Variable("CONDA_PREFIX")
    lines = [dialect.save(name, _SAVED + name) for name in names]
    lines += [dialect.export(name, value) for name, value in variables.items()]
    for name, folder in activation.search_paths.items():
        lines.append(dialect.prepend(name, ":", prefix, f"/{folder}"))
    for name, flag in activation.flags.items():
        before, mark, after = flag.partition(PREFIX_MARK)
        lines.append(dialect.prepend(name, " ", before, *([prefix] if mark else []), after))
    undo = [dialect.put_back(name, _SAVED + name) for name in names]
    return "\n".join(lines) + "\n", "\n".join(undo) + "\n"


def write_scripts(prefix: Path, variables: Mapping[str, str], activation: Activation) -> None:
    # Packages in ~/.local would otherwise shadow the locked ones.
    variables = {"PYTHONNOUSERSITE": "1", **variables}
    for suffix, dialect in (("sh", DIALECTS["bash"]), ("fish", DIALECTS["fish"])):
        for folder, text in zip(("activate.d", "deactivate.d"), _scripts(dialect, variables, activation), strict=True):
            # Last in order, so that the recipe's variables win over a package's.
            write_text(prefix / "etc/conda" / folder / f"~envgen.{suffix}", f"# Written by envgen.\n{text}")
