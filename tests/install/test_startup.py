"""What `bin/python` does by itself: the order of imports, CUDA, and the recipe's variables."""

import ast
import functools
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest
import yaml
from registry import PYTHON, SERIES, SITE

from envgen.files import digest
from envgen.version import __version__

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the libraries are built for Linux's loader")
AWKWARD = "é 'a' \"$(b)\" \\\r\nc\r"
# An extension module that exports `value`, written without Python's headers.
MODULE = """
void *PyImport_AddModule(const char *), *PyModule_Create2(void *, int), *dlopen(const char *, int), *dlsym(void *, const char *);
int PyModule_AddIntConstant(void *, const char *, long), answer(void), newer(void);
static struct { long head[5]; const char *name, *doc; long size; void *rest[5]; } definition = {{1L << 20}, "NAME", 0, -1};
static int opened(const char *name) { void *found = dlopen(name, 2); return found ? ((int (*)(void))dlsym(found, "answer"))() : 0; }
void *PyInit_NAME(void) { void *module = PyModule_Create2(&definition, 3); PyModule_AddIntConstant(module, "value", VALUE); return module; }
"""  # noqa: E501


@functools.cache
def compiled(source, *options, against=None, versions=""):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.c").write_text(source)
        Path(folder, "versions").write_text(versions)
        Path(folder, "other.so").write_bytes(against or b"")
        more = ["-Wl,--version-script=versions"] * bool(versions) + ["-Wl,--no-as-needed", "other.so"] * bool(against)
        subprocess.run(["cc", "-shared", "-fPIC", "a.c", "-o", "a.so", *options, *more], cwd=folder, check=True)
        return Path(folder, "a.so").read_bytes()


def runtime(soname, new):
    """Its `answer` is the variable THREADS as it was on loading. Only a new one has `newer`."""
    source = """
    char *getenv(const char *); int atoi(const char *); static int threads;
    __attribute__((constructor)) static void start(void) { threads = getenv("THREADS") ? atoi(getenv("THREADS")) : 1; }
    int answer(void) { return threads; } int newer(void) { return 2; }
    """
    versions = "V1 { global: answer; local: *; };" + " V2 { global: newer; } V1;" * new
    return compiled(source, f"-Wl,-soname,{soname}", versions=versions)


def module(name, value, against=None, runpath="$ORIGIN"):
    source = MODULE.replace("NAME", name).replace("VALUE", value)
    return compiled(source, f"-Wl,--enable-new-dtags,-rpath,{runpath}", against=against)


def direct(project, code, *options, python=None, **env):
    command = [python or project.prefix / "bin/python", *options, "-c", code]
    done = subprocess.run(command, env=env, capture_output=True, text=True, cwd=project.root)
    return done.stdout.strip() if done.returncode == 0 else done.stderr


def checks(project, code=0):
    return {check["name"]: check for check in project("verify", "--json", code=code).json["checks"]}


def two_halves(project, registry, soname, newer):
    """Conda and the wheel each have the library. The half that `newer` names has the new copy, and needs it."""
    theirs = runtime(soname, newer == "pip")
    ours = runtime(soname, newer == "conda")
    value = {half: "newer()" if half == newer else "answer()" for half in ("conda", "pip")}
    files = {f"lib/{soname}": ours, f"{SITE}/science.so": module("science", value["conda"], ours, "$ORIGIN/../..")}
    registry.conda("science", "1", ["python"], files)
    # As in real wheels, it is a library beside the module that links it.
    core = compiled(
        f"int {value['pip'][:-2]}(void); int core(void) {{ return {value['pip']}; }}",
        "-Wl,-soname,libcore.so",
        "-Wl,--enable-new-dtags,-rpath,$ORIGIN",
        against=theirs,
    )
    wheel = compiled(
        "int core(void);" + MODULE.replace("NAME", "learn").replace("VALUE", "core()"),
        "-Wl,--enable-new-dtags,-rpath,$ORIGIN/learn.libs",
        against=core,
    )
    registry.wheel(
        "learn", "1", files={"learn.so": wheel, "learn.libs/libcore.so": core, f"learn.libs/{soname}": theirs}
    )
    project.create("conda: [science]\npip: [learn]\n")


@pytest.mark.parametrize(
    ("soname", "newer"), [("libgomp.so.1", "conda"), ("libgomp.so.1", "pip"), ("libSM.so.6", "conda")]
)
def test_either_half_may_be_imported_first(project, registry, soname, newer):
    two_halves(project, registry, soname, newer)
    for order in ("learn, science", "science, learn"):
        assert direct(project, f"import {order}; print(science.value + learn.value)") == "3"
    assert project.python("import learn, science, os; print(os.getenv('LD_LIBRARY_PATH'))") == str(
        os.getenv("LD_LIBRARY_PATH")
    )
    by_ctypes = f"import ctypes; ctypes.CDLL('{project.prefix / SITE}/learn.libs/libcore.so'); import science; print(1)"
    assert direct(project, by_ctypes) == "1"
    assert checks(project)["load order"]["status"] == "ok"

    (project.prefix / SITE / "00-envgen.pth").unlink()
    assert "V2" in direct(project, "import learn, science" if newer == "conda" else "import science, learn")
    found = checks(project, code=1)
    assert (found["load order"]["status"], found["direct start"]["status"]) == ("fail", "fail")
    assert f"{soname} is " in found["load order"]["detail"]
    assert "lacks the V2" in found["load order"]["detail"]
    project("restore", "--repair")
    project("verify")


def test_a_library_is_loaded_no_sooner_than_it_is_needed(project, registry):
    two_halves(project, registry, "libgomp.so.1", "conda")
    (project.root / "other.so").write_bytes(module("other", "0"))
    code = "import other, os; os.environ['THREADS'] = '7'; import learn, science; print(learn.value)"
    assert direct(project, code) == "7"


def test_the_hosts_libstdcxx_is_used_where_condas_is_older(project, registry):
    old = compiled(
        "int answer(void) { return 1; }", "-Wl,-soname,libstdc++.so.6", versions="GLIBCXX_3.4 { global: answer; };"
    )
    host = Path(subprocess.check_output(["cc", "-print-file-name=libstdc++.so.6"], text=True).strip())
    files = {"lib/libstdc++.so.6": old, f"{SITE}/science.so": module("science", "1", old, "$ORIGIN/../..")}
    registry.conda("science", "1", ["python"], files)
    project.create("conda: [science]\n")
    assert host.resolve().name in direct(project, "import science; print(open('/proc/self/maps').read())")


@pytest.fixture
def cuda(project, registry):
    """TensorFlow's stand-in opens CUDA by name, and another package links it."""
    helper = compiled("int newer(void) { return 11; }", "-Wl,-soname,libcublasLt.so.11")
    cudart = compiled(
        "int newer(void); int answer(void) { return newer(); }", "-Wl,-soname,libcudart.so.11.0", against=helper
    )
    files = {"lib/libcudart.so.11.0": cudart, "lib/libcublasLt.so.11": helper, "bin/ptxas": "#!/bin/sh\necho ours"}
    registry.conda("cudatoolkit", "11.2.2", files=files)
    modules = {
        "tensorflow_core/opener.so": module("opener", 'opened("libcudart.so.11.0")'),
        "linker.so": module("linker", "answer()", cudart),
        "tool.py": "def main():\n    import linker, os; print(linker.value, os.environ['MODE'])",
        "tool-1.dist-info/entry_points.txt": "[console_scripts]\ntool = tool:main\n",
    }
    registry.wheel("tool", "1", files=modules)
    project.create(yaml.dump({"cuda": "11.2", "pip": ["tool"], "variables": {"MODE": "fast"}}))
    return project


def test_cuda_is_found_without_activation(cuda):
    assert direct(cuda, "from tensorflow_core import opener; print(opener.value)") == "11"
    assert direct(cuda, "import linker; print(linker.value)", LD_LIBRARY_PATH="/mine") == "11"
    assert direct(cuda, "import ctypes; print(ctypes.CDLL('libcudart.so.11.0').answer())") == "11"
    assert direct(cuda, "print('libcudart' in open('/proc/self/maps').read())") == "False"
    assert subprocess.check_output([cuda.prefix / "bin/tool"], env={}) == b"11 fast\n"
    show = "import os; print(os.environ['LD_LIBRARY_PATH'], os.environ['PATH'], os.popen('ptxas').read())"
    folder = cuda.prefix / "share/envgen/cuda/lib64"
    assert direct(cuda, show, LD_LIBRARY_PATH="/mine", PATH="/bin") == f"{folder}:/mine /bin:{cuda.prefix}/bin ours"
    assert cuda.python("import os; print(os.environ['LD_LIBRARY_PATH'])").count(str(folder)) == 1


def test_an_unpacked_archive_finds_its_own_cuda(cuda, tmp_path):
    cuda("export", "--format", "archive", "-o", tmp_path / "env.tar")
    cuda("remove")
    with tarfile.open(tmp_path / "env.tar") as archive:
        archive.extractall(moved := tmp_path / "moved here", filter="tar")
    code = "import os, linker; print(linker.value, *map(os.getenv, ('MODE', 'LD_LIBRARY_PATH')))"
    assert direct(cuda, code, python=moved / "bin/python") == f"11 fast {moved}/share/envgen/cuda/lib64"


def test_flags_and_locations_are_as_under_run(cuda):
    lock = yaml.safe_load(cuda.lock_file.read_text())
    for solution in lock["platforms"].values():
        solution["activation"] |= {
            "flags": {"XLA_FLAGS": '--dir="{prefix}/x"'},
            "locations": {"CUDA_HOME": "share/envgen/cuda"},
        }
    cuda.lock_file.write_text(yaml.dump(lock, sort_keys=False))
    cuda("restore")
    show = "import os; print(os.environ['XLA_FLAGS'], os.environ['CUDA_HOME'])"
    assert direct(cuda, show) == cuda.python(show) == f'--dir="{cuda.prefix}/x" {cuda.prefix}/share/envgen/cuda'
    assert direct(cuda, show, XLA_FLAGS="--mine", CUDA_HOME="/mine") == f'--dir="{cuda.prefix}/x" --mine /mine'


def test_variables_are_defaults_and_follow_the_recipe(project):
    show = "import os; print([os.environb.get(name) for name in (b'NOTE', b'GONE')])"
    project.create(yaml.dump({"variables": {"NOTE": AWKWARD, "GONE": "1"}}))
    for options in ((), ("-I",)):
        assert ast.literal_eval(direct(project, show, *options, LC_ALL="C", PYTHONUTF8="0")) == [AWKWARD.encode(), b"1"]
    assert direct(project, show, NOTE="mine", GONE="") == "[b'mine', b'']"
    assert checks(project)["direct start"]["status"] == "ok"
    project.create("variables: {NOTE: new, CUDA_VISIBLE_DEVICES: '0'}")
    assert direct(project, show) == "[b'new', None]"
    assert checks(project)["direct start"]["status"] == "ok"
    project.write(project.prefix / SITE / "unset.pth", "import os; os.environ.pop('NOTE', None)\n")
    assert "NOTE is not as in the recipe" in checks(project, code=1)["direct start"]["detail"]


def test_variables_that_are_read_at_the_start_take_effect(project):
    project.create(yaml.dump({"variables": {"PYTHONHASHSEED": "0", "PYTHONPATH": "/mine"}}))
    (project.prefix / "bin/python").unlink()
    (project.prefix / "bin/python").symlink_to(os.path.realpath(sys._base_executable))
    code = "import os, sys; print(sys.flags.hash_randomization, '/mine' in sys.path, sys.argv[1:], input(), end=' ')"
    code += "; print([name for name in os.environ if 'RESTARTED' in name])"
    said = subprocess.check_output([project.prefix / "bin/python", "-c", code, "", "a b", ""], env={}, input=b"text")
    assert said == b"0 True ['', 'a b', ''] text []\n"


def test_the_users_own_site_packages_are_left_out(project, tmp_path):
    project.create("")
    # Conda's Python, unlike the one that stands in for it, has them by default.
    config = project.prefix / "pyvenv.cfg"
    text = config.read_text().replace("false", "true")
    config.unlink()
    config.write_text(text)
    project.write(tmp_path / "home/.local" / SITE / "stray.py", "")
    code, home = "import importlib.util as u; print(bool(u.find_spec('stray')))", str(tmp_path / "home")
    assert direct(project, code, HOME=home) == "False"
    assert direct(project, code, HOME=home, PYTHONNOUSERSITE="") == "True"


def test_an_environment_of_an_earlier_release_gains_it_at_the_next_restore(project):
    project.create("variables: {NOTE: set}")
    shutil.rmtree(project.prefix / SITE / "_envgen_startup")
    (project.prefix / SITE / "00-envgen.pth").unlink()
    stamp = json.loads((path := project.prefix / ".envgen-state/stamp").read_text())
    path.write_text(json.dumps(stamp | {"wanted": digest(__version__, stamp["lock_sha256"], "True")}))
    assert checks(project)["direct start"]["status"] == "warn"
    project("restore")
    assert direct(project, "import os; print(os.environ['NOTE'])") == "set"
    assert "already up to date" in project("restore").out


def test_the_files_follow_a_change_of_python(project, registry):
    registry.conda("python", "3.6.15", files={"bin/python": "", "lib/python3.6/site-packages/README.txt": ""})
    project.recipe('python: "3.6"')
    project("create", "--no-verify", "--no-scripts")
    assert (project.prefix / "lib/python3.6/site-packages/00-envgen.pth").exists()
    project.create(f'python: "{PYTHON}"\nvariables: {{NOTE: set}}')
    assert direct(project, "import os; print(os.environ['NOTE'])") == "set"
    assert os.listdir(project.prefix / "lib") == [f"python{SERIES}"]


def test_a_running_program_is_never_started_again(project):
    project.create("variables: {PYTHONUNBUFFERED: '1'}\n")
    code = f"print('once', flush=True); import site; site.addsitedir({str(project.prefix / SITE)!r})"
    assert direct(project, code, python=sys.executable) == "once"
    assert direct(project, "print('once', flush=True); import site; site.main()", "-S") == "once"


def test_one_environments_variables_are_not_the_callers_for_another(project):
    project.create("variables: {NOTE: one, ONLY: one, KEPT: one}\n")
    project.recipe("variables: {NOTE: two, KEPT: two}\n", "two")
    project("create", "two")
    show = "import os; print(*map(os.environ.get, ['NOTE', 'ONLY', 'KEPT']))"
    start = f"import subprocess; subprocess.run([{str(project.root / '.envgen/two/bin/python')!r}, '-c', {show!r}])"
    assert direct(project, start, KEPT="caller") == "two None caller"


def test_the_locale_that_python_chooses_is_not_the_callers(project):
    project.create("variables: {LC_CTYPE: en_US.UTF-8}\n")
    show = "import os; print(os.environ['LC_CTYPE'])"
    assert direct(project, show) == "en_US.UTF-8"
    assert direct(project, show, LC_CTYPE="C.UTF-8") == "C.UTF-8"
