"""rattler looks into a `.conda` package only where that passes over no login or setting of the user's."""

import threading

import pytest

from envgen.backends.rattler.remote_archives import ReadFailed, RemoteArchives

RECIPE = "conda: [core]\npip: [sheets]\n"


def stock(server):
    """Also returns the list that gets, for each request for the package, whether rattler made it."""
    path, by_rattler = server.conda_python("core", "2021", dist="sheets", dist_version="3.0", format="conda"), []

    class Noting(server.RequestHandlerClass):
        def do_GET(self):
            if self.plain_path.endswith(path):
                by_rattler.append("like pip" not in self.headers["User-Agent"])
            return super().do_GET()

    server.RequestHandlerClass = Noting
    return path, by_rattler


def lock(project, recipe=RECIPE):
    project.lock(recipe)
    assert project.solution().owners["sheets"].provides == {"sheets": "3.0"}


def test_rattler_reads_a_channel_that_needs_nothing(project, registry):
    _, by_rattler = stock(registry)
    lock(project)
    assert set(by_rattler) == {True}


@pytest.mark.parametrize("fault", [403, 503, "drop", "truncate"])
def test_what_rattler_fails_at_is_read_again_without_it(project, registry, fault):
    path, by_rattler = stock(registry)
    registry.faults[path] = [fault]
    lock(project)
    assert (by_rattler[0], by_rattler[-1]) == (True, False)


def test_a_server_without_ranges(project, registry):
    registry.ranges = False
    _, by_rattler = stock(registry)
    lock(project)
    assert by_rattler[-1] is False


def test_a_login_keeps_rattler_away(project, serve, tmp_path, monkeypatch):
    server = serve(login="user:hidden").basics()
    _, by_rattler = stock(server)
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", server.url)
    project.write(tmp_path / "home/.netrc", "machine 127.0.0.1 login user password hidden\n")
    lock(project)
    assert set(by_rattler) == {False}


def test_so_does_a_path_that_may_hold_a_token(project, serve, monkeypatch):
    server = serve(under="/s3cr3t").basics()
    _, by_rattler = stock(server)
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", server.url)
    lock(project)
    assert set(by_rattler) == {False}


def test_so_does_a_token_that_the_recipe_spells_out(project, registry, serve):
    server = serve(under="/AbCd1234EfGh5678")
    _, by_rattler = stock(server)
    lock(project, f"channels: ['{server.url}/conda-forge', conda-forge]\n{RECIPE}")
    assert set(by_rattler) == {False}


def test_a_proxy_that_is_turned_off_is_not_used(project, registry, serve, monkeypatch):
    proxy = serve()
    stock(registry)
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    monkeypatch.setenv("http_proxy", "")
    lock(project)
    assert proxy.requests == []


@pytest.mark.parametrize("place", ["condarc", "variable"])
def test_so_does_a_proxy(project, registry, serve, tmp_path, monkeypatch, place):
    proxy = serve()
    proxy.mirror(registry)
    _, by_rattler = stock(proxy)
    if place == "condarc":
        project.write(tmp_path / "home/.condarc", f"proxy_servers: {{http: '{proxy.url}'}}\n")
    else:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
    lock(project)
    assert set(by_rattler) == {False}
    assert [path for path in registry.requests if path.startswith("/conda-forge")] == []


@pytest.mark.parametrize("variable", ["CONDA_SSL_VERIFY", "CONDA_CLIENT_SSL_CERT"])
def test_so_does_a_certificate(project, registry, certificates, monkeypatch, variable):
    _, by_rattler = stock(registry)
    monkeypatch.setenv(variable, str(certificates / ("ca.crt" if variable == "CONDA_SSL_VERIFY" else "client.pem")))
    lock(project)
    assert set(by_rattler) == {False}


def test_a_stalled_read_ends_when_its_client_is_closed(registry):
    path, _ = stock(registry)
    archives, released = RemoteArchives(timeout=600), threading.Event()

    def close_and_stall():
        archives.close()
        released.wait(60)

    registry.faults[path] = [close_and_stall]
    with pytest.raises(ReadFailed):
        archives.first_of(registry.url + path, ["info/paths.json"])
    assert registry.answers == []
    released.set()
