"""Channels as they are really published: `.conda` archives, compressed repodata, and shards."""

import os
import shutil

import pytest
from archives import sha256
from repodata import FORMS, PLAIN, SHARD_INDEX, ZST

RECIPE = "conda: [frames, data]\npip: [tool]\n"
LOCKED = {"frames": "conda 1.0", "py-array": "conda 1.5", "data": "conda 1", "tool": "pip 1.0", "tables": "pip 1.0"}
INDEX_OF = {"json": PLAIN, "zst": ZST, "shards": SHARD_INDEX}
LAYOUTS = ["json", "zst", "shards-relative", "shards-absolute", "shards-outside", "shards-elsewhere"]
LARGE = 4_000_000


def stock(server):
    """Both archive formats, a distribution under another name, an extra, and a package that nothing needs."""
    server.basics(format="conda")
    extras = ['tables<2 ; extra == "io"', 'never ; extra == "other"']
    server.conda_python("frames", "1.0", ["py-array"], requires=extras, format="conda")
    server.conda_python("py-array", "1.0", dist="array2")
    for version in ("1.5", "2.0"):
        server.conda_python("py-array", version, dist="array2", format="conda")
    server.conda("data", "1")
    server.conda_python("bystander", "1.0", format="conda")
    return server


@pytest.fixture(autouse=True)
def wheels(registry):
    registry.wheel("tool", "1.0", ["frames[io]", "array2<2"])
    registry.wheel("array2", "1.9")
    for version in ("1.0", "2.0"):
        registry.wheel("tables", version)


@pytest.fixture
def channel(registry, serve, monkeypatch):
    """Starts a server with one of LAYOUTS, to stand in for conda-forge."""

    def start(layout, **options):
        form, _, place = layout.partition("-")
        shards_at = serve() if place == "elsewhere" else place or "relative"
        server = stock(serve(repodata=form, shards_at=shards_at, **options))
        monkeypatch.setenv("CONDA_CHANNEL_ALIAS", server.url)
        return server

    return start


def shard_holder(server):
    return server if isinstance(server.shards_at, str) else server.shards_at


def got(server, ending):
    """What each GET for such a path was answered with."""
    return [each.status for each in server.answers if each.method == "GET" and each.path.endswith(ending)]


def assert_only_its_form_was_read(server):
    assert {file for file in INDEX_OF.values() if 200 in got(server, file)} == {INDEX_OF[server.form]}
    if server.form == "shards":
        assert 200 in got(shard_holder(server), server.shard_of("frames"))
        assert got(shard_holder(server), server.shard_of("bystander")) == []


def assert_it_works(project):
    assert project.versions() == LOCKED
    project("restore")
    project("verify")
    shown = project.python("import array2, frames, tables; print(array2.version, array2.owner, tables.version)")
    assert shown == "1.5 conda 1.0"
    assert (project.prefix / "share/data.txt").read_text() == "1"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_lock_restore_and_verify(project, channel, layout):
    server = channel(layout)
    project.lock(RECIPE)
    assert_only_its_form_was_read(server)
    assert_it_works(project)
    assert "file: py-array-1.5-0.conda\n" in project.lock_file.read_text()
    assert "file: data-1-0.tar.bz2\n" in project.lock_file.read_text()


def test_the_lock_is_the_same_whichever_form_is_served(project, channel):
    locks = {}
    for layout in LAYOUTS:
        server = channel(layout)
        project.lock(RECIPE)
        assert_only_its_form_was_read(server)
        assert project.versions() == LOCKED
        locks[layout] = project.files()
        shutil.rmtree(project.root / "locks")
        project("cache", "clean")
    assert locks == dict.fromkeys(LAYOUTS, locks["json"])


@pytest.mark.parametrize("form", FORMS)
def test_a_build_in_both_formats_is_locked_as_conda(project, channel, form):
    channel(form).conda("data", "1", format="conda")
    project.lock("conda: [data]\n")
    assert "file: data-1-0.conda\n" in project.lock_file.read_text()


@pytest.mark.parametrize("form", FORMS)
def test_a_misspelled_name_gets_a_suggestion(project, channel, form):
    channel(form)
    assert "did you mean `frames`" in project.lock("conda: [framse]\n", code=1).err


@pytest.mark.parametrize("ranges", [True, False], ids=["ranges", "no-ranges"])
@pytest.mark.parametrize("format", ["conda", "tar.bz2"])
def test_what_a_package_provides_and_its_extras_are_read(project, channel, format, ranges):
    server = channel("shards", ranges=ranges)
    extras = ['tables<2 ; extra == "io"', 'never ; extra == "other"']
    path = server.conda_python(
        "core", "2021", dist="sheets", dist_version="3.0", requires=extras, data=os.urandom(300_000), format=format
    )
    project.lock("conda: [core]\npip: ['sheets[io]==3.0']\n")
    assert project.versions() == {"core": "conda 2021", "tables": "pip 1.0"}
    assert "core 2021 needs tables<2" in project("why", "tables").out
    assert ranges or set(got(server, path)) == {200}
    project("restore")
    assert project.python("import sheets, tables; print(sheets.owner, tables.version)") == "conda 1.0"


@pytest.mark.parametrize("form", ["json", "shards"])
def test_a_large_conda_archive_is_not_downloaded_to_lock_it(project, registry, channel, form):
    server = channel(form)
    path = server.conda_python("py-big", "1.0", dist="big", data=os.urandom(LARGE), format="conda")
    registry.wheel("user", "1.0", ["big"])
    project.lock("conda: [py-big]\npip: [user]\n")
    assert project.versions() == {"py-big": "conda 1.0", "user": "pip 1.0"}
    assert set(got(server, path)) == {206}
    assert sum(each.size for each in server.answers if each.path == path) < LARGE / 10


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_second_lock_revalidates_and_still_sees_a_new_release(project, channel, layout):
    server = channel(layout, etags=True)
    index = f"noarch/{INDEX_OF[server.form]}"
    project.lock(RECIPE)
    before = project.files()
    for each in (server, shard_holder(server)):
        each.answers.clear()
    project("lock", "--update-all")
    assert set(got(server, index)) == {304}
    assert [each for each in server.answers + shard_holder(server).answers if each.size] == []
    assert project.files() == before

    server.conda_python("py-array", "1.6", dist="array2", format="conda")
    project("lock", "--update-all")
    assert 200 in got(server, index)
    assert project.versions() == LOCKED | {"py-array": "conda 1.6"}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_channel_behind_a_login(project, channel, monkeypatch, layout):
    server = channel(layout, login="me:hunter2hunter2")
    recipe = f"channels:\n- http://me:${{PASSWORD}}@{server.host}/conda-forge\n{RECIPE}"
    monkeypatch.setenv("PASSWORD", "not-the-password")
    assert "401" in project.lock(recipe, code=1).err
    monkeypatch.setenv("PASSWORD", "hunter2hunter2")
    project.lock(recipe)
    assert_only_its_form_was_read(server)
    assert_it_works(project)
    assert "hunter2" not in "".join(project.said) + project.lock_file.read_text()


def test_a_channels_login_is_not_sent_to_another_server_for_its_shards(project, channel, monkeypatch):
    server = channel("shards-elsewhere", login="me:hunter2hunter2")
    monkeypatch.setenv("PASSWORD", "hunter2hunter2")
    project.lock(f"channels:\n- http://me:${{PASSWORD}}@{server.host}/conda-forge\n{RECIPE}")
    assert {each.had_login for each in shard_holder(server).answers} == {False}


@pytest.mark.parametrize("fault", ["drop", "truncate", 503])
@pytest.mark.parametrize(
    ("layout", "part"), [("zst", "index"), ("shards", "index"), ("shards", "shard"), ("shards-elsewhere", "shard")]
)
def test_a_passing_fault_is_survived(project, channel, layout, part, fault):
    server = channel(layout)
    holder, ending = server, f"noarch/{INDEX_OF[server.form]}"
    if part == "shard":
        holder, ending = shard_holder(server), server.shard_of("py-array")
    holder.faults[ending] = [fault]
    project.lock(RECIPE)
    assert got(holder, ending)[:2] == [fault, 200]
    assert_only_its_form_was_read(server)
    assert project.versions() == LOCKED


@pytest.mark.parametrize("fault", ["drop", "truncate", 503])
def test_a_passing_fault_in_a_conda_archive_is_survived(project, channel, fault):
    server = channel("shards")
    ending = "frames-1.0-0.conda"
    for command in ("lock", "restore"):
        project.recipe(RECIPE)
        project("cache", "clean")
        server.faults[ending], server.answers[:] = [fault], []
        project(command)
        assert got(server, ending)[0] == fault
    assert_it_works(project)


@pytest.mark.parametrize(("format", "magic"), [("conda", b"\x28\xb5\x2f\xfd"), ("tar.bz2", b"1AY&SY")])
def test_damaged_compression_is_a_clear_error(project, registry, format, magic):
    path = registry.conda_python("lib", "1.0", format=format)
    assert magic in registry.files[path]
    registry.files[path] = registry.files[path].replace(magic, b"x" * len(magic))
    registry.repodata["conda-forge"]["noarch"][path.rpartition("/")[2]]["sha256"] = sha256(registry.files[path])
    registry.wheel("tool", "1.0", ["lib"])
    assert "is not a valid Conda package" in project.lock("conda: [lib]\npip: [tool]\n", code=1).err
