"""Source trees from git repositories, by commit."""

from __future__ import annotations

import base64
import os
import re
from pathlib import Path

from envgen import process
from envgen.errors import EnvgenError, InputError
from envgen.files import digest
from envgen.formats.requirements import split_git
from envgen.sources.fetcher import Fetcher


def _environment() -> dict[str, str]:
    inherited = process.environment_without("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    return {**inherited, "GIT_TERMINAL_PROMPT": "0"}


class Repository:
    """A bare copy in the cache. Neither it nor a checkout stores the address, which may hold a secret."""

    def __init__(self, fetcher: Fetcher, location: str) -> None:
        self.fetcher = fetcher
        self.label, self.ref = split_git(location)
        self.folder = fetcher.cache.root / "git" / digest(self.label)

    def _commit(self, ref: str) -> str:
        command = ["git", f"--git-dir={self.folder}", "rev-parse", "--verify", "-q", "--end-of-options"]
        return process.attempt([*command, f"{ref}^{{commit}}"], env=_environment()).stdout.strip()

    def has(self, commit: str) -> bool:
        return self.folder.is_dir() and self._commit(commit) == commit

    def _fetch(self, *refs: str) -> None:
        if self.fetcher.offline:
            raise EnvgenError(f"{self.label} is not in the cache", "run once without --offline")
        self.fetcher.report.step(f"Fetching {self.label}")
        address = self.fetcher.addresses.index(self.label)
        settings = {"http.proxy": address.route.proxies.get("https", "")}
        if address.login:
            header = base64.b64encode(":".join(address.login).encode()).decode()
            settings[f"http.{address.url}.extraHeader"] = f"Authorization: Basic {header}"
        env = _environment()
        for name, value in filter(lambda setting: setting[1], settings.items()):
            number = int(env.get("GIT_CONFIG_COUNT") or 0)
            env |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
            env["GIT_CONFIG_COUNT"] = str(number + 1)
        process.run(["git", "init", "--bare", "-q", self.folder], "cannot write to the cache", env=env)
        command = ["git", f"--git-dir={self.folder}", "fetch", "-q", "--force", "--no-write-fetch-head"]
        hint = "check the address, the ref and the login"
        process.run([*command, "--", address.url, *refs], f"cannot fetch {self.label}", hint=hint, env=env)

    def resolve(self, ref: str = "") -> str:
        """The full commit that a ref, by default the location's own, names now."""
        ref = ref or self.ref or "refs/default"
        with self.fetcher.cache.lock("git", self.label):
            if self.has(ref):
                return ref
            self._fetch("refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")
            if ref == "refs/default":
                self._fetch(f"HEAD:{ref}")
            elif ref.startswith("refs/") or (re.fullmatch("[0-9a-f]{40}", ref) and not self._commit(ref)):
                self._fetch(f"{ref}:{ref if ref.startswith('refs/') else f'refs/kept/{ref}'}")
            if not (commit := self._commit(ref)):
                raise EnvgenError(f"{self.label} has no branch, tag or commit `{ref}`", "check what follows the `@`")
            return commit

    def check_out(self, commit: str, into: Path) -> None:
        env, failure = _environment(), f"cannot check out {self.label} at {commit[:12]}"
        self.resolve(commit)
        process.run(["git", "clone", "-q", "--no-checkout", self.folder, into], failure, env=env)
        process.run(["git", "checkout", "-q", commit], failure, env=env, cwd=into)
        if os.path.exists(into / ".gitmodules"):
            if self.fetcher.offline:
                raise EnvgenError(f"the submodules of {self.label} need the network", "run without --offline")
            origin = f"remote.origin.url={self.fetcher.addresses.index(self.label).url}"
            process.run(["git", "remote", "remove", "origin"], failure, env=env, cwd=into)
            update = ["submodule", "update", "-q", "--init", "--recursive"]
            process.run(["git", "-c", origin, *update], failure, env=env, cwd=into)


def file_at(revision: str, path: Path) -> str | None:
    """A file as the project's own repository has it at a revision; None if it is not in that revision."""
    verify = ["git", "rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}"]
    if not (commit := process.attempt(verify, cwd=path.parent).stdout.strip()):
        raise InputError(f"git knows no revision `{revision}` here", "give a commit, branch or tag of this project")
    done = process.attempt(["git", "show", f"{commit}:./{path.name}"], cwd=path.parent)
    return None if done.returncode else done.stdout
