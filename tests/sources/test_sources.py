"""Private channels and indexes, the machine's settings, and packages by address."""

import os
import ssl
import subprocess

import certifi
import pytest
import requests
from gated import PASSWORD, TOKEN, assert_no_secret
from registry import Registry, source_files, wheel_bytes, write_files

from envgen.context import operation
from envgen.project import Project as Home
from envgen.reporting import Reporter
from envgen.sources.relay import Relay, placeholder_url


def stock(server):
    server.conda_python("lib", "1.0", channel="team")
    server.wheel("tool", "1.0", ["lib"])
    server.sdist("built", "1.0", build_requires=["tool-helper"])
    server.wheel("tool-helper", "1.0")
    return server


@pytest.mark.parametrize("engine", ["rattler", pytest.param("conda-lock", marks=pytest.mark.registry)])
def test_logins_and_tokens_from_variables_reach_no_file_or_message(
    project, serve, tmp_path, monkeypatch, request, engine
):
    if engine == "conda-lock":
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{request.getfixturevalue('tools')}")
    private = stock(serve(login=f"me:{PASSWORD}", under=f"/{TOKEN}"))
    base = f"http://me:${{PASSWORD}}@{private.host}/${{TOKEN}}"
    recipe = f"channels:\n- {base}/team\n- conda-forge\nindexes:\n- {base}/simple\nconda: [lib]\npip: [tool, built]\n"
    recipe += f"engine: {engine}\n"
    assert "PASSWORD is not set" in project.lock(recipe, code=2).err
    monkeypatch.setenv("PASSWORD", PASSWORD)
    monkeypatch.setenv("TOKEN", TOKEN)
    project.recipe(recipe)
    assert "repodata.json: 200" in project("create", "-vv").err
    assert project.python("import lib, tool, built; print(lib.owner)") == "conda"
    assert_no_secret(project, tmp_path)

    assert "lib=9  recipes/app.yml:6" in project.lock(recipe.replace("[lib]", "[lib=9]"), code=1).err
    said = project.lock(recipe.replace("/team", "/absent"), code=1).err
    assert "/absent" in said.partition("error:")[2]
    private.login = "me:changed"
    assert "401" in project.lock(recipe, code=1).err
    project("cache", "clean")
    assert "401" in project("restore", "--prefix", "second", code=1).err
    assert_no_secret(project, tmp_path)


def test_netrc_and_mirror_settings_carry_logins(project, registry, serve, tmp_path, monkeypatch):
    mirror = serve(login=f"me:{PASSWORD}", under=f"/t/{TOKEN}")
    mirror.mirror(stock(registry))
    project.lock("channels: [team, conda-forge]\npip: [tool]\nconda: [lib]\n")
    before = project.files()
    for name in ("CONDA_CHANNEL_ALIAS", "PIP_INDEX_URL"):
        monkeypatch.delenv(name)
    project.write(tmp_path / "home/.netrc", f"machine 127.0.0.1 login me password {PASSWORD}\n").chmod(0o600)
    project.write(tmp_path / "home/.condarc", f"channel_alias: {mirror.url}\nchannels: [ambient]\n")
    project.write(tmp_path / "home/.config/pip/pip.conf", f"[global]\nindex-url = {mirror.url}/simple\n")
    project("cache", "clean")
    registry.requests.clear()
    project("restore", "-vv")
    project("lock", "--update-all", "-vv")
    assert (project.files(), registry.requests) == (before, [])
    mirror.faults["repodata.json"] = [404] * 9
    assert "404" in project("lock", code=1).err.partition("cannot read a Conda channel")[2]
    assert_no_secret(project, tmp_path, ".netrc", ".condarc", "pip.conf")


@pytest.mark.parametrize(
    ("line", "refusal"),
    [
        (f"channels: ['https://me:{TOKEN}@example.org/c']", "spells out a password or token"),
        (f"channels: ['https://example.org/t/{TOKEN}/c']", "spells out a password or token"),
        (f"pip: ['git+https://{TOKEN}@example.org/r.git']", "spells out a password or token"),
        (f"pip: ['-f https://example.org/?token={TOKEN}']", "spells out a password or token"),
        (f"indexes: [https://me:{TOKEN}@example.org/s", "not valid YAML"),
    ],
)
def test_a_secret_spelled_out_in_a_recipe_is_refused_unrepeated(project, line, refusal):
    said = project.lock(line, code=2).err
    assert refusal in said
    assert TOKEN not in said


def test_ambient_indexes_links_and_constraints_choose_nothing(project, registry, serve, monkeypatch):
    ambient = serve()
    ambient.wheel("tool", "9.0")
    for version in ("1.0", "2.0"):
        registry.wheel("tool", version)
    limit = project.write("limit.txt", "tool<2\n")
    for prefix in ("PIP", "UV"):
        monkeypatch.setenv(f"{prefix}_EXTRA_INDEX_URL", f"{ambient.url}/simple")
        monkeypatch.setenv(f"{prefix}_FIND_LINKS", f"{ambient.url}/simple/tool/")
        monkeypatch.setenv(f"{prefix}_CONSTRAINT", str(limit))
    project.create("pip: [tool]\n")
    assert (project.versions(), ambient.requests) == ({"tool": "pip 2.0"}, [])


def test_the_first_index_that_has_a_name_wins(project, registry, serve):
    private = serve()
    private.wheel("ours", "1.0", ["public"])
    registry.wheel("ours", "99.0")
    registry.wheel("public", "1.0")
    recipe = f"pip: [--extra-index-url {private.url}/simple, ours]\n"
    project.lock(recipe)
    assert project.versions() == {"ours": "pip 1.0", "public": "pip 1.0"}
    assert "the first source that has it" in project.lock(recipe.replace("ours", "ours>1"), code=1).err
    private.faults["/ours/"] = [403]
    assert f"ours from {private.url}/simple: HTTP 4" in project.lock(recipe, "--update-all", code=1).err
    private.faults["/public/"], private.files["/simple/"] = [403], b'<a href="ours/">ours</a>'
    project.lock(recipe, "--update-all")
    assert (project.versions(), private.faults["/public/"]) == ({"ours": "pip 1.0", "public": "pip 1.0"}, [])


def test_an_index_that_forbids_a_name_is_said_to(project, serve):
    private = serve()
    private.wheel("ours", "1.0")
    private.faults["/ours/"] = [403] * 9
    assert "HTTP 403" in project.lock(f"indexes: [{private.url}/simple]\npip: [ours]\n", code=1).err


def test_proxy_from_condarc_and_pip_conf(project, registry, serve, tmp_path, monkeypatch):
    proxy = serve()
    proxy.mirror(stock(registry))
    project.write(tmp_path / "home/.condarc", f"proxy_servers: {{http: '{proxy.url}'}}\n")
    monkeypatch.setenv("PIP_PROXY", proxy.url)
    project.create("channels: [team, conda-forge]\nconda: [lib]\npip: [tool]\n")
    assert {"/team/noarch/lib-1.0-0.tar.bz2", "/files/tool-1.0-py3-none-any.whl"} <= set(proxy.requests)
    assert registry.requests == []


def test_ca_bundle_from_condarc_and_pip_conf(project, tmp_path, monkeypatch, request):
    def openssl(arguments):
        subprocess.run(
            ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", *arguments.split()], cwd=tmp_path, check=True
        )

    openssl("-keyout ca.key -out ca.pem -subj /CN=authority -addext keyUsage=keyCertSign")
    openssl(
        "-keyout site.pem -out site.crt -subj /CN=site -CA ca.pem -CAkey ca.key "
        "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "site.crt", tmp_path / "site.pem")
    secure = stock(Registry())
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    request.addfinalizer(secure.start().stop)
    monkeypatch.setenv("ENVGEN_HTTP_RETRIES", "0")
    recipe = f"channels: [https://{secure.host}/team, conda-forge]\nindexes: [https://{secure.host}/simple]\n"
    recipe += "conda: [lib]\npip: [tool]\n"
    assert "certificate" in project.lock(recipe, code=1).err.lower()
    project.write(tmp_path / "home/.condarc", f"ssl_verify: {tmp_path}/ca.pem\n")
    assert "certificate is not trusted" in project.lock(recipe, code=1).err
    project.write(tmp_path / "home/.config/pip/pip.conf", f"[global]\ncert = {tmp_path}/ca.pem\n")
    monkeypatch.setenv("PIP_CERT", certifi.where())
    assert f"in PIP_CERT, which now names {certifi.where()}" in project.lock(recipe, code=1).err
    monkeypatch.setenv("PIP_CERT", str(tmp_path / "ca.pem"))
    project.create(recipe)


def test_a_spec_can_name_its_channel(project, registry):
    registry.conda("lib", "2")
    registry.conda("lib", "1", channel="team")
    project.create("conda: [team::lib]\n")
    assert (project.prefix / "share/lib.txt").read_text() == "1"


def test_find_links_local_versions_extras_and_wheels_by_url(project, registry):
    (project.root / "wheels").mkdir()
    for name, version, requires in (("gpu", "1.0+cu118", ['dep ; extra == "all"']), ("nearby", "1.0", [])):
        file, data = wheel_bytes(name, version, requires)
        (project.root / "wheels" / file).write_bytes(data)
    registry.wheel("gpu", "1.0")
    registry.wheel("dep", "1.0")
    url = registry.url + registry.wheel("remote", "3.0")
    project.create(f"pip:\n- -f wheels\n- gpu[all]==1.0+cu118\n- ./wheels/{file}\n- remote @ {url}\n")
    assert project.versions() == {"gpu": "pip 1.0+cu118", "dep": "pip 1.0", "nearby": "pip 1.0", "remote": "pip 3.0"}
    assert project.python("import gpu, nearby, remote; print(gpu.version)") == "1.0+cu118"
    assert str(project.root) not in project.lock_file.read_text()
    (project.root / "wheels" / file).write_bytes(data + b" ")
    assert "not the file that was locked" in project("lock", "--check", code=1).err
    assert "wrong sha256" in project("restore", "--prefix", "second", code=1).err


def test_git_is_locked_to_a_full_commit(project, registry, tmp_path):
    registry.wheel("dep", "1.0")
    repository = write_files(tmp_path / "repo/sub", source_files("tool", "1.0", ["dep"])).parent
    first = project.commit(repository)
    project.create(f"pip: ['git+file://{repository}@main#egg=tool&subdirectory=sub']\n")
    write_files(repository / "sub", source_files("tool", "2.0"))
    second = project.commit(repository)
    project("lock")
    assert f"@{first}#subdirectory=sub" in (project.root / "locks/app/requirements.txt").read_text()
    project("remove")
    project("cache", "clean")
    project("restore")
    assert project.python("import tool, dep; print(tool.version)") == "1.0"
    project("lock", "--update", "tool")
    assert [(package.version, package.commit) for package in project.solution().pip] == [("2.0", second)]


def test_editable_repository_is_checked_out_in_the_prefix(project, tmp_path):
    project.commit(repository := write_files(tmp_path / "repo", source_files("tool", "1.0")))
    project.create(f"pip: ['-e git+file://{repository}#egg=tool']\n")
    assert project.python("import tool; print(tool.__file__)").startswith(f"{project.prefix}/src/tool-")


def test_editable_path_stays_relative_and_live(project, registry):
    registry.wheel("dep", "1.0")
    write_files(project.root / "my code", source_files("mine", "0.1", ["dep"]))
    project.create("pip: [-e ./my code]\n")
    assert "location: ./my code\n" in project.lock_file.read_text()
    project.write("my code/mine.py", "version = 'edited'")
    assert project.python("import mine, dep; print(mine.version)") == "edited"
    project("lock", "--check")
    project("verify")
    with (project.root / "my code/pyproject.toml").open("a") as file:
        file.write('[project]\ndependencies = ["more"]\n')
    assert "may have changed" in project("lock", "--check", code=1).err


def test_the_machines_proxy_variable_serves_both_halves(project, registry, serve, monkeypatch):
    proxy = serve()
    proxy.mirror(stock(registry))
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    recipe = "channels: [team, conda-forge]\nconda: [lib]\npip: [tool]\n"
    project.lock(recipe)
    assert (registry.requests, "/team/noarch/repodata.json" in proxy.requests) == ([], True)
    proxy.requests.clear()
    monkeypatch.setenv("NO_PROXY", "*")
    project.lock(recipe)
    assert (proxy.requests, "/team/noarch/repodata.json" in registry.requests) == ([], True)


@pytest.mark.parametrize("fault", ["drop", "truncate", 503])
@pytest.mark.parametrize(
    "path",
    [
        "/conda-forge/noarch/repodata.json",
        "/conda-forge/noarch/lib-1.0-0.tar.bz2",
        "/simple/tool/",
        "/files/tool-1.0-py3-none-any.whl",
    ],
)
def test_a_lasting_fault_is_tried_only_as_often_as_the_setting_says(project, registry, monkeypatch, path, fault):
    registry.ranges = False
    registry.conda_python("lib", "1.0")
    registry.wheel("tool", "1.0")
    monkeypatch.setenv("ENVGEN_HTTP_RETRIES", "1")
    registry.faults[path] = [fault] * 99
    assert "tried 2 times" in project.lock("conda: [lib]\npip: [tool]\n", code=1).err
    # A wheel is first asked for in part. A server that answers with the whole of it has not failed.
    assert registry.requests.count(path) == 2 + (path.endswith(".whl") and fault == "truncate")


def test_a_server_that_does_not_implement_shards(project, registry):
    registry.faults["repodata_shards.msgpack.zst"] = [501] * 9
    project.lock("")
    assert registry.requests.count("/conda-forge/noarch/repodata_shards.msgpack.zst") == 1


def test_the_relay_serves_no_one_without_its_key(project, registry):
    with operation(Home(project.root), Reporter()) as context:
        channel = context.sources.urls.channel("conda-forge")
        relay = Relay(context, context.sources.http, context.sources.ahead, [channel])
        url = f"{placeholder_url(channel)}noarch/repodata.json"
        with relay.running():
            assert requests.get(url, proxies={"http": f"http://{relay.host}"}).status_code == 407
            assert registry.requests == []
            assert "packages" in requests.get(url, proxies={"http": relay.proxy_url}).json()


@pytest.mark.parametrize("password", ["hunter/2two", "hunter#2two"])
def test_a_malformed_https_proxy_is_no_obstacle_to_http_and_stays_secret(project, registry, monkeypatch, password):
    proxy = f"http://me:{password}@127.0.0.1:9"
    monkeypatch.setenv("HTTPS_PROXY", proxy)
    registry.sdist("noisy", "1.0", code=f"raise SystemExit('cannot use {proxy}')")
    project.lock("conda: [pip]\n", "-vv")
    assert "cannot use http://***@127.0.0.1:9" in project.lock("pip: [noisy]\n", code=1).err
    assert "2two" not in "".join(project.said)
