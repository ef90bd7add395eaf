"""A tiny Conda channel and Python index, generated on the spot and served on loopback."""

import base64
import hashlib
import io
import json
import os
import platform
import re
import sys
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from envgen.model.platforms import PLATFORMS
from envgen.system.platform import host_platform

PYTHON = platform.python_version()
SERIES = "{}.{}".format(*sys.version_info)
SITE = f"lib/python{SERIES}/site-packages"
# A build backend with no requirements. It builds what `spec.py` describes, by running it.
BACKEND = """
import os, runpy, zipfile
def build_wheel(out, config_settings=None, metadata_directory=None, editable=False):
    spec = runpy.run_path("spec.py")
    module, version = spec["name"].replace("-", "_"), spec["version"]
    info, file = f"{module}-{version}.dist-info", f"{module}-{version}-py3-none-any.whl"
    files = {f"{module}.pth": os.getcwd()} if editable else {f"{module}.py": open(f"{module}.py").read()}
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\\nName: {spec['name']}\\nVersion: {version}\\n" + "".join(
        f"Requires-Dist: {each}\\n" for each in spec["requires"])
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n"
    files[f"{info}/RECORD"] = "".join(f"{name},,\\n" for name in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(os.path.join(out, file), "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return file
def build_editable(out, config_settings=None, metadata_directory=None):
    return build_wheel(out, editable=True)
"""


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def metadata(name, version, requires=(), python=""):
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [f"Requires-Python: {python}"] * bool(python) + [f"Requires-Dist: {each}" for each in requires]
    return "\n".join(lines) + "\n"


def source_files(name, version, requires=(), code="", build_requires=()):
    """`code` runs at build time, and may change `requires`."""
    system = f'[build-system]\nrequires = {json.dumps(list(build_requires))}\nbuild-backend = "backend"\n'
    return {
        "pyproject.toml": f'{system}backend-path = ["."]\n',
        "backend.py": BACKEND,
        "spec.py": f"name, version, requires = {name!r}, {version!r}, {list(requires)!r}\n{code}\n",
        f"{name.replace('-', '_')}.py": f"version = {version!r}\n",
    }


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def tarred(files, mode):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in files.items():
            data = content if isinstance(content, bytes) else content.encode()
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(data), 0o755 if name.startswith("bin/") else 0o644
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def wheel_bytes(name, version, requires=(), python="", tag="py3-none-any", files=None):
    module = name.replace("-", "_")
    info = f"{module}-{version}.dist-info"
    files = dict(files or {f"{module}.py": f"version = {version!r}\n"})
    files[f"{info}/METADATA"] = metadata(name, version, requires, python)
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n"
    files = {path: data if isinstance(data, bytes) else data.encode() for path, data in files.items()}
    digests = {path: base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode() for path, data in files.items()}
    rows = "".join(f"{path},sha256={digests[path].rstrip('=')},{len(data)}\n" for path, data in files.items())
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as wheel:
        for path, data in {**files, f"{info}/RECORD": f"{rows}{info}/RECORD,,\n"}.items():
            wheel.writestr(zipfile.ZipInfo(path), data)
    return f"{module}-{version}-{tag}.whl", buffer.getvalue()


class Registry(ThreadingHTTPServer):
    """Channels at `/NAME`, and an index at `/simple`. `faults` maps part of a path to what its next requests get."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, login=None, under="", html=False, ranges=True):
        super().__init__(("127.0.0.1", 0), Handler)
        self.login, self.under, self.html, self.ranges = login, under, html, ranges
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"http://{self.host}{under}"
        self.files, self.repodata, self.projects = {}, {}, {}
        self.requests, self.faults = [], {}
        self.closing = threading.Event()

    def start(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def stop(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass

    def mirror(self, other):
        self.files, self.repodata, self.projects = other.files, other.repodata, other.projects

    def conda(self, name, version, depends=(), files=None, channel="conda-forge", subdir=None, build="0", **more):
        subdir = subdir or ("noarch" if more.get("noarch") else host_platform())
        index = {"name": name, "version": version, "build": build, "build_number": 0, "subdir": subdir}
        index |= {"depends": list(depends), **more}
        files = {f"share/{name}.txt": version} if files is None else files
        files = {path: data if isinstance(data, bytes) else data.encode() for path, data in files.items()}
        paths = [
            {"_path": path, "path_type": "hardlink", "sha256": sha256(data), "size_in_bytes": len(data)}
            | ({"prefix_placeholder": "/opt/placeholder", "file_mode": "text"} if b"/opt/placeholder" in data else {})
            for path, data in files.items()
        ]
        info = {
            "info/index.json": json.dumps(index),
            "info/paths.json": json.dumps({"paths_version": 1, "paths": paths}),
        }
        if more.get("noarch"):
            info["info/link.json"] = json.dumps({"noarch": {"type": more["noarch"]}, "package_metadata_version": 1})
        data, file = (
            tarred({**info, "info/files": "\n".join(files), **files}, "w:bz2"),
            f"{name}-{version}-{build}.tar.bz2",
        )
        self.files[f"/{channel}/{subdir}/{file}"] = data
        record = {**index, "sha256": sha256(data), "md5": hashlib.md5(data).hexdigest(), "size": len(data)}
        self.repodata.setdefault(channel, {}).setdefault(subdir, {})[file] = record
        return f"/{channel}/{subdir}/{file}"

    def conda_python(self, name, version, depends=(), dist=None, dist_version=None, requires=(), **more):
        """A Conda package that provides a Python distribution."""
        module, held = (dist or name).replace("-", "_"), dist_version or version
        files = {
            f"site-packages/{module}.py": f"version = {held!r}\nowner = 'conda'\n",
            f"site-packages/{module}-{held}.dist-info/METADATA": metadata(dist or name, held, requires),
        }
        record = f"site-packages/{module}-{held}.dist-info/RECORD"
        files[record] = "".join(f"{path.removeprefix('site-packages/')},,\n" for path in [*files, record])
        return self.conda(name, version, ["python", *depends], files, noarch="python", **more)

    def basics(self):
        """This Python under the prefix's name, a pip that is only a name, and bare Pythons for other platforms."""
        real = os.path.realpath(sys._base_executable)
        files = {
            "bin/python": f'#!/bin/bash\nexec -a "$0" "{real}" "$@"\n',
            "pyvenv.cfg": f"home = {os.path.dirname(real)}\ninclude-system-site-packages = false\n",
            f"{SITE}/README.txt": "",
        }
        self.conda("python", PYTHON, files=files)
        for subdir in set(PLATFORMS) - {host_platform()}:
            self.conda("python", PYTHON, subdir=subdir)
        self.conda_python("pip", "24.0")
        return self

    def publish(self, name, file, data, **facts):
        self.files[f"/files/{file}"] = data
        entry = {"filename": file, "url": f"../../files/{file}", "hashes": {"sha256": sha256(data)}, "size": len(data)}
        self.projects.setdefault(name, {})[file] = entry | {key.replace("_", "-"): v for key, v in facts.items()}
        return f"/files/{file}"

    def wheel(self, name, version, requires=(), python="", tag="py3-none-any", files=None, **facts):
        return self.publish(name, *wheel_bytes(name, version, requires, python, tag, files), **facts)

    def sdist(self, name, version, requires=(), code="", build_requires=(), extra_files=None, **facts):
        files = source_files(name, version, requires, code, build_requires) | (extra_files or {})
        data = tarred({f"{name}-{version}/{path}": text for path, text in files.items()}, "w:gz")
        return self.publish(name, f"{name}-{version}.tar.gz", data, **facts)

    def content(self, path):
        if (found := re.fullmatch(r"/([\w-]+)/([\w-]+)/repodata.json", path)) and found[1] in self.repodata:
            page = {"info": {"subdir": found[2]}, "packages": self.repodata[found[1]].get(found[2], {})}
            return "application/json", json.dumps(page).encode()
        if (found := re.fullmatch(r"/simple/([\w-]+)/", path)) and found[1] in self.projects:
            files = list(self.projects[found[1]].values())
            if not self.html:
                page = {"meta": {"api-version": "1.1"}, "name": found[1], "files": files}
                return "application/vnd.pypi.simple.v1+json", json.dumps(page).encode()
            links = (f'<a href="{f["url"]}#sha256={f["hashes"]["sha256"]}">{f["filename"]}</a>' for f in files)
            return "text/html", "".join(links).encode()
        kind = "text/html" if path.endswith("/") else "application/octet-stream"
        return (kind, self.files[path]) if path in self.files else None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def answer(self, status, body=b"", headers=(), sent=None):
        self.send_response(status)
        for name, value in (*headers, ("Content-Length", str(len(body)))):
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:sent])

    def do_GET(self):
        server, path = self.server, unquote(urlsplit(self.path).path)
        server.requests.append(path)
        if (
            server.login
            and self.headers["Authorization"] != f"Basic {base64.b64encode(server.login.encode()).decode()}"
        ):
            return self.answer(401, headers=[("WWW-Authenticate", "Basic")])
        if not path.startswith(server.under):
            return self.answer(403)
        found = server.content(path.removeprefix(server.under))
        fault = next((queue.pop(0) for part, queue in server.faults.items() if path.endswith(part) and queue), None)
        fault = fault() if callable(fault) else fault
        if isinstance(fault, int) or not found:
            return self.answer(fault if isinstance(fault, int) else 404)
        kind, body = found
        if fault:
            self.close_connection = True
            if fault != "drop":
                self.answer(200, body, [("Content-Type", kind)], sent=len(body) // 2)
            return server.closing.wait(5 if fault == "stall" else 0)
        if server.ranges and (span := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")):
            part = body[int(span[1]) : int(span[2]) + 1]
            return self.answer(
                206, part, [("Content-Range", f"bytes {span[1]}-{int(span[1]) + len(part) - 1}/{len(body)}")]
            )
        return self.answer(200, body, [("Content-Type", kind)])

    do_HEAD = do_GET
