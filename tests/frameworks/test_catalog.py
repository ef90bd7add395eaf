"""A framework is one folder, found by looking."""

import pytest
from registry import SERIES

from envgen.errors import EnvgenError
from envgen.frameworks import catalog

CATALOG = f"""\
name: zebra
title: Zebra
source: Made up.
distributions:
- {{name: zebra-gpu, gpu: [">=0"]}}
gpu-platforms: {{linux-64: ">=0", linux-aarch64: ">=0"}}
probe-variables: {{ZEBRA_QUIET: "yes"}}
builds:
  eleven: {{cuda: "11.2", sass: [7.0, 8.0]}}
releases:
- {{version: "1.0", python: {SERIES}-{SERIES}, date: 2021-01-01, builds: [eleven]}}
bounds:
- {{versions: "<2", package: stripes<2, reason: it calls what stripes 2 removed, source: made up}}
"""
PROBE = """\
import os
import zebra_gpu

def describe():
    assert os.environ["ZEBRA_QUIET"] == "yes"
    return {"gpu_build": zebra_gpu.version == "1.0"}
"""


@pytest.fixture
def zebra(project, registry, extended):
    extended("frameworks/zebra/catalog.yml", CATALOG)
    for version in ("11.2.2", "11.8.0"):
        registry.conda("cudatoolkit", version)
    for version in ("1.0", "2.0"):
        registry.wheel("stripes", version)
    registry.wheel("zebra-gpu", "1.0", ["stripes"])
    project.recipe("pip: [zebra-gpu]\n")
    return project


def statuses(project, code=0):
    return {check["name"]: check["status"] for check in project.spawn("verify", "--json", code=code).json["checks"]}


def test_a_new_framework_is_planned_for_checked_and_probed(zebra, extended):
    probe = extended("frameworks/zebra/probe.py", PROBE)
    assert "Zebra 1.0 on CUDA 11.2" in zebra.spawn("create").out
    assert zebra.versions() == {"cudatoolkit": "conda 11.2.2", "stripes": "pip 1.0", "zebra-gpu": "pip 1.0"}
    assert (statuses(zebra)["zebra import"], statuses(zebra)["zebra training"]) == ("ok", "skipped")
    assert "Zebra 1.0 has no code for" in zebra.spawn("doctor", "--compute-capability=6.1", code=1).out
    probe.write_text(f"{PROBE}\ndef train(folder, arrays):\n    return dict(first=1, last=2, drift=0)\n")
    assert statuses(zebra, code=1)["zebra training"] == "fail"
    zebra.recipe("cuda: 11.8\npip: [zebra-gpu]\n")
    assert "Zebra 1.0 cannot run on CUDA 11.8" in zebra.spawn("lock", code=2).err


def test_doctor_does_not_guess_where_a_build_lists_no_gpus(project, extended):
    extended("frameworks/zebra/catalog.yml", CATALOG.replace(", sass: [7.0, 8.0]", ""))
    extended("frameworks/zebra/probe.py", PROBE)
    project.recipe("pip: [zebra-gpu]\n")
    assert "has code for is not known" in project.spawn("doctor", "--compute-capability=7.0").out


def test_a_framework_with_no_probe_is_a_clear_error(zebra):
    assert "zebra/catalog.yml: there is no probe.py" in zebra.spawn("lock", code=1).err


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("title:", "titel:", r"catalog.yml:2: unknown key `titel`"),
        ("source: Made up.\n", "", "`source` is missing"),
        ("name: zebra\n", "name: horse\n", "in a folder named zebra"),
        ("zebra-gpu", "Zebra_GPU", ":5: `Zebra_GPU` is not a normalized name"),
        ('gpu: [">=0"]', "gpu: [all]", ":5: `all` is not a version specifier"),
        (', gpu: [">=0"]', "", "needs a `gpu`"),
        ("linux-64", "linux", ":6: `linux` is not a platform"),
        ('cuda: "11.2"', "cuda: eleven", ":9: `eleven` is not a major and minor version"),
        ("sass:", "libraries: [cudaart], sass:", "`cudaart` is not a CUDA library"),
        ('cuda: "11.2"', 'cuda: "11.9"', "cuda.yml has no CUDA 11.9"),
        ("sass:", "sources: [], sass:", "`sources` needs an entry"),
        ("builds: [eleven]", "builds: [twelve]", "must name builds among eleven"),
        (f"{SERIES}-{SERIES}", "3.9", ":11: `3.9` is not a range of Pythons"),
        ("2021-01-01", "January", ":11: `January` is not a date"),
        ("package: stripes<2, ", "", ":13: a bound needs either"),
        ("stripes<2", "stripes=2", ":13: `stripes=2` is not a pip requirement"),
        ("title:", "conda: [zebra]\ntitle:", "`conda-build-of` must be"),
    ],
)
def test_a_catalog_is_checked_against_the_schema(tmp_path, old, new, said):
    folder = tmp_path / "zebra"
    folder.mkdir()
    (folder / "probe.py").write_text(PROBE)
    (folder / "catalog.yml").write_text(CATALOG)
    assert catalog.load_framework(folder).title == "Zebra"
    (folder / "catalog.yml").write_text(CATALOG.replace(old, new))
    with pytest.raises(EnvgenError, match=said):
        catalog.load_framework(folder)
