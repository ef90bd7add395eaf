"""In a prefix, the user's files and commits outlive a rollback, a restore and `remove`."""

import os
import signal

import pytest
from registry import SITE, source_files, write_files

OLD, NEW = "conda: [lib=1]\npip: [tool==1.0]\n", "conda: [lib=2]\npip: [tool==2.0]\n"
VERSIONS = "import lib, tool; print(lib.version, tool.version)"


@pytest.fixture
def app(project, registry):
    for version in ("1.0", "2.0"):
        registry.conda_python("lib", version)
        registry.wheel("tool", version)
    return project


@pytest.fixture
def checkout(app):
    """An editable package from a repository that can be pushed to. Its build leaves a file behind."""
    code = "open('built.so', 'w').close()"
    app.commit(write_files(app.root / "ext", source_files("ext", "1.0", code=code) | {".gitignore": "*.ckpt\n"}))
    app.git("clone", "-q", "--bare", "ext", "ext.git")
    app.create(OLD.replace("1.0]", f"1.0, '-e git+{(app.root / 'ext.git').as_uri()}#egg=ext']"))
    return next(app.prefix.glob("src/ext-*"))


def backups(project):
    return sorted(path.read_text() for path in project.root.glob(".envgen/.backups/[!.]*"))


def save_as_an_editor_does(path, text):
    path.with_name("swap").write_text(text)
    path.with_name("swap").replace(path)


def names_in(prefix):
    found = (str(path.relative_to(prefix)) for path in prefix.rglob("*"))
    return {name for name in found if "__pycache__" not in name and ".envgen-state" not in name}


def test_work_done_after_a_killed_restore_is_kept(app, registry, checkout):
    registry.conda("killer", "1", files={"bin/.killer-post-link.sh": 'kill -9 "$PPID"'})
    notes, old = app.write(app.prefix / "notes.txt", "before"), app.lock_file.read_text()
    app.lock((app.root / "recipes/app.yml").read_text().replace("lib=1", "lib=2, killer"))
    app.spawn("restore", code=-signal.SIGKILL)

    save_as_an_editor_does(notes, "after")
    added = [app.write(app.prefix / name, "mine") for name in ("runs/1/loss.csv", f"{SITE}/mine.py", "bin/mine")]
    save_as_an_editor_does(app.prefix / SITE / "lib.py", "patched")
    app.write(checkout / "new.py", "")
    commit = app.commit(checkout)

    app.lock_file.write_text(old)
    app("restore")
    assert [path.read_text() for path in (notes, *added)] == ["after", "mine", "mine", "mine"]
    assert app.git("rev-parse", "HEAD", cwd=checkout) == commit
    assert backups(app) == ["patched"]
    assert app.python(VERSIONS) == "1.0 1.0"
    app("verify")


def test_work_done_during_a_failed_build_is_kept(app, registry, monkeypatch):
    code = "import os\nif path := os.environ.get('MINE'):\n    open(path, 'w').close()\n    raise SystemExit(1)"
    registry.sdist("fragile", "1.0", code=code)
    registry.wheel("extra", "1.0", files={"extra/deep/module.py": ""})
    app.create(OLD)
    before = names_in(app.prefix)
    app.lock(NEW.replace("2.0]", "2.0, extra, fragile]"))
    monkeypatch.setenv("MINE", str(app.prefix / "mine.txt"))
    app("restore", code=1)
    assert names_in(app.prefix) == before | {"mine.txt"}
    assert app.python(VERSIONS) == "1.0 1.0"


def test_a_package_that_was_cut_short_is_taken_out(app, registry):
    registry.conda("killer", "1", files={"bin/.killer-post-link.sh": 'kill -9 "$PPID"', "share/killer/data": ""})
    app.create(OLD)
    before = names_in(app.prefix)
    app.lock(OLD.replace("lib=1", "lib=1, killer"))
    app.spawn("restore", code=-signal.SIGKILL)
    next(app.prefix.glob("conda-meta/killer-*.json")).unlink()  # As if the kill had come a moment sooner.
    app.lock(OLD)
    app("restore")
    assert names_in(app.prefix) == before


def test_a_restore_keeps_a_copy_of_what_it_replaces(app, registry):
    registry.conda("data", "1")
    app.create(OLD)
    app.write(app.prefix / "share/data.txt", "my data")
    for name in ("lib", "tool"):
        save_as_an_editor_does(app.prefix / SITE / f"{name}.py", f"my {name}")
    app.lock(NEW.replace("lib=2", "lib=2, data"))
    assert "share/data.txt" in app("restore").err
    assert backups(app) == ["my data", "my lib", "my tool"]
    app("verify")


def test_remove_stops_for_files_of_the_users_alone(app, registry):
    registry.conda("scripted", "1", files={"bin/.scripted-post-link.sh": 'mkdir "$PREFIX/made"; : > "$PREFIX/made/it"'})
    app.create(OLD.replace("lib=1", "lib=1, scripted"))
    assert app.python(VERSIONS) == "1.0 1.0"
    app.write(app.prefix / "runs/1/loss.csv", "mine")
    app.write(app.prefix / SITE / "mine.py", "mine")
    said = app("remove", code=2).err
    assert said.count("did not write") == 2
    assert f"app/{SITE}/mine.py holds" in said
    assert "app/runs holds" in said
    app("verify")

    (app.prefix / "runs").rename(app.root / "runs")
    (app.prefix / SITE / "mine.py").unlink()
    save_as_an_editor_does(app.prefix / SITE / "tool.py", "patched")
    app("remove")
    assert not app.prefix.exists()
    assert backups(app) == ["patched"]


def test_remove_stops_until_the_work_in_a_checkout_is_pushed(app, checkout):
    app.git("switch", "-qc", "idea", cwd=checkout)
    for name in ("new.py", "model.ckpt"):
        path = app.write(checkout / name, "mine")
        assert f"{name} has uncommitted changes" in app("remove", code=2).err
        path.unlink()
    app.write(checkout / "ext.py", "version = 'mine'")
    assert "ext.py has uncommitted changes" in app("remove", code=2).err
    app.git("stash", cwd=checkout)
    assert "not pushed" in app("remove", code=2).err
    app.git("stash", "pop", cwd=checkout)
    app.git("commit", "-qam", "mine", cwd=checkout)
    assert "not pushed" in app("remove", code=2).err

    app.git("push", "-q", "origin", "idea", cwd=checkout)
    assert app.git("rev-parse", "idea", cwd="ext.git") == app.git("rev-parse", "HEAD", cwd=checkout)
    app("remove")
    assert not app.prefix.exists()


def test_remove_can_be_forced(app, checkout):
    app.write(checkout / "new.py", "mine")
    app("remove", "--force")
    assert not app.prefix.exists()


def test_a_push_to_the_cache_does_not_count(app, checkout, tmp_path):
    """Older releases made the cache a checkout's origin."""
    app.git("remote", "set-url", "origin", str(next(tmp_path.glob("cache/*/git/*"))), cwd=checkout)
    app.git("commit", "-q", "--allow-empty", "-m", "mine", cwd=checkout)
    app.git("push", "-q", "origin", "HEAD:refs/heads/idea", cwd=checkout)
    assert "not pushed" in app("remove", code=2).err
    app("restore", "--repair")
    assert app.git("remote", "get-url", "origin", cwd=checkout) == (app.root / "ext.git").as_uri()
    assert "not pushed" in app("remove", code=2).err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_repeated_signals_wait_for_the_linker(app, registry, number):
    """The script's last write comes after the signals. A rollback that has not waited for it cannot undo it."""
    script = f"""for _ in 1 2 3 4; do kill -{int(number)} "$PPID" 2>&- || true; sleep 0.2; done
    mkdir -p "$PREFIX/conda-meta"; echo late > "$PREFIX/conda-meta/late.json"
    """
    registry.conda("slow", "1", files={"bin/.slow-post-link.sh": script})
    app.create(OLD)
    before, old = names_in(app.prefix), app.lock_file.read_text()
    app.lock(NEW.replace("lib=2", "lib=2, slow"))
    # The script inherits this pipe, so the end of the pipe says that the script is over too.
    reader, writer = os.pipe()
    app.spawn("restore", code=130, pass_fds=[writer])
    os.close(writer)
    with open(reader) as pipe:
        pipe.read()
    assert names_in(app.prefix) == before
    app.lock_file.write_text(old)
    app("verify")


@pytest.mark.parametrize("half", ["conda", "pip"])
def test_no_package_is_written_through_a_link_of_the_users(project, registry, half):
    for version in ("1", "2"):
        registry.conda("pkg", version, files={f"{SITE}/pkg/core.py": version})
        registry.wheel("pkg", version, files={"pkg/core.py": version})
    project.create(f"{half}: [pkg==1]\n")
    fork = (project.prefix / SITE / "pkg").rename(project.root / "fork")
    save_as_an_editor_does(fork / "core.py", "mine")
    (project.prefix / SITE / "pkg").symlink_to(fork)
    project.lock(f"{half}: [pkg==2]\n")
    assert "pkg is a link of yours" in project("restore", code=2).err
    assert (fork / "core.py").read_text() == "mine"
    assert (project.prefix / SITE / "pkg").is_symlink()
    project("remove")
    assert (fork / "core.py").read_text() == "mine"


def test_an_edit_with_an_old_date_after_a_failed_first_restore_is_copied(app, registry, monkeypatch):
    registry.sdist("fragile", "1.0", code="import os\nassert not os.environ.get('BREAK')")
    app.lock("conda: [lib]\npip: [fragile]\n")
    monkeypatch.setenv("BREAK", "1")
    app("restore", code=1)
    monkeypatch.delenv("BREAK")
    save_as_an_editor_does(app.prefix / SITE / "lib.py", "patched")
    os.utime(app.prefix / SITE / "lib.py", (0, 0))
    app("restore")
    assert backups(app) == ["patched"]


def test_a_plain_push_works_and_a_tag_or_worktree_counts_as_work(app, checkout):
    app.git("commit", "-q", "--allow-empty", "-m", "pushed", cwd=checkout)
    app.git("push", "-q", cwd=checkout)
    assert app.git("log", "-1", "--format=%s", "main", cwd="ext.git") == "pushed"
    app.git("commit", "-q", "--allow-empty", "-m", "tagged", cwd=checkout)
    app.git("tag", "my-fix", cwd=checkout)
    app.git("reset", "-q", "--hard", "origin/main", cwd=checkout)
    assert "not pushed" in app("remove", code=2).err
    app.git("tag", "-d", "my-fix", cwd=checkout)
    app.git("worktree", "add", "-q", "--detach", str(app.root / "second"), cwd=checkout)
    assert "other worktrees" in app("remove", code=2).err
    app.git("worktree", "remove", str(app.root / "second"), cwd=checkout)
    app("remove")


@pytest.mark.parametrize("half", ["conda", "pip"])
def test_an_entry_point_replaces_no_file_of_the_users(project, registry, half):
    commands = ["linked = cli:main", "Plain = cli:main"]
    registry.conda("cli", "1", ["python"], {"site-packages/cli.py": ""}, noarch="python", entry_points=commands)
    registry.wheel("cli", "1", files={"cli-1.dist-info/entry_points.txt": "\n".join(["[console_scripts]", *commands])})
    project.create("")
    (project.prefix / "bin/linked").symlink_to(script := project.write("script", "my script"))
    project.write(project.prefix / "bin/Plain", "my file")
    project.create(f"{half}: [cli]\n")
    assert "import main" in (project.prefix / "bin/linked").read_text()
    assert script.read_text() == "my script"
    assert backups(project) == ["my file", "my script"]


def test_an_edit_is_copied_when_its_wheel_goes_in_again_for_a_shared_file(project, registry):
    for name in ("abe", "zed"):
        registry.wheel(name, "1", files={"tests/__init__.py": name, f"{name}.py": ""})
    project.create("pip: [zed]\n")
    save_as_an_editor_does(project.prefix / SITE / "zed.py", "mine")
    project.create("pip: [abe, zed]\n")
    assert backups(project) == ["mine"]


def test_remove_looks_into_submodules(project, monkeypatch):
    for name, value in (("COUNT", "1"), ("KEY_0", "protocol.file.allow"), ("VALUE_0", "always")):
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    project.commit(write_files(project.root / "sub", {".gitignore": "*.ckpt\n"}))
    project.commit(write_files(project.root / "ext", source_files("ext", "1", code="open('sub/gen.h', 'w').close()")))
    project.git("submodule", "add", "-q", (project.root / "sub").as_uri(), "sub", cwd="ext")
    project.commit("ext")
    project.create(f"pip: ['-e git+{(project.root / 'ext').as_uri()}#egg=ext']\n")
    sub = next(project.prefix.glob("src/*/sub"))
    assert (sub / "gen.h").exists()
    project.write(sub / "model.ckpt", "mine")
    assert "sub/model.ckpt has uncommitted changes" in project("remove", code=2).err
    (sub / "model.ckpt").unlink()
    project.git("commit", "-q", "--allow-empty", "-m", "mine", cwd=sub)
    project.git("submodule", "update", "-q", cwd=sub.parent)
    assert "sub has commits that are not pushed" in project("remove", code=2).err
    project.git("push", "-q", "origin", "HEAD@{1}:refs/heads/idea", cwd=sub)
    project("remove")
