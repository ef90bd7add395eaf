"""A framework that only some groups have."""

import sys

import pytest
from registry import HOST

from envgen.lock.graph import select_groups


def checks(project):
    return {check["name"]: check["status"] for check in project("verify", "--json", code=None).json["checks"]}


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="PyTorch 2.9 has no wheels for this Python")
@pytest.mark.parametrize("half", ["pip: [torch]", "conda: [pytorch]"])
def test_a_framework_is_checked_only_once_its_group_is_installed(project, registry, half):
    registry.wheel("torch", "2.9.1")
    registry.conda_python("pytorch", "2.9.1", dist="torch", build="cpu_0")
    project.recipe(f"cuda: none\ngroups: {{train: {{{half}}}}}")
    assert "(with --group train)" in project("create", "app").out
    assert checks(project)["framework"] == "skipped"
    assert "the environment has no" in project("flags", "app", code=2).err
    project("restore", "--group", "train")
    assert "torch import" in checks(project)


@pytest.mark.skipif(HOST != "linux-64", reason="TensorFlow 2.8 has GPU wheels for linux-64 alone")
@pytest.mark.parametrize(
    ("main", "groups"),
    [
        ("[]", "{a: {pip: [tensorflow==2.8.0]}, b: {pip: [tensorflow==2.8.0]}}"),
        ("[]", "{a: {pip: [wrapper]}, b: {pip: [tensorflow==2.8.0]}}"),
        ("[tensorflow==2.8.0]", "{a: {}, b: {pip: [tensorflow==2.8.0]}}"),
        ("[wrapper]", "{a: {}, b: {pip: [tensorflow==2.8.0]}}"),
    ],
)
def test_cuda_goes_wherever_the_framework_does(project, registry, main, groups):
    for name, version in (("python", "3.8.10"), ("cudatoolkit", "11.2.2"), ("cudnn", "8.1.0")):
        registry.conda(name, version)
    registry.wheel("tensorflow", "2.8.0")
    registry.wheel("wrapper", "1.0", ["tensorflow"])
    project.lock(f"pip: {main}\ngroups: {groups}")
    for group in "ab":
        names = {package.name for package in select_groups(project.solution(), [group], "ab").packages}
        assert {"tensorflow", "cudatoolkit", "cudnn"} <= names
    project("lock", "--check")


@pytest.mark.skipif(HOST != "linux-64", reason="TensorFlow 1.14 has GPU wheels for linux-64 alone")
def test_every_group_gets_the_gpu_distribution(project, registry):
    for name, version in (("python", "3.7.10"), ("cudatoolkit", "10.0.130"), ("cudnn", "7.6.5")):
        registry.conda(name, version)
    for name in ("tensorflow", "tensorflow-gpu"):
        registry.wheel(name, "1.14.0")
    project.lock("groups: {a: {pip: [tensorflow==1.14.0]}, b: {pip: [tensorflow==1.14.0]}}")
    assert [(package.name, package.groups) for package in project.solution().pip] == [("tensorflow-gpu", ("a", "b"))]
