"""ONNX Runtime, CuPy, older JAX, and TensorFlow's add-ons, locked from generated packages."""

import pytest
from planned import spec_of

GPU = ("--driver=580.1", "--compute-capability=8.0", "--platform=linux-64", "--json")


@pytest.fixture(autouse=True)
def python(registry):
    for platform in ("linux-64", "osx-arm64"):
        registry.conda("python", "3.10.0", subdir=platform)


def publish(registry, **versions):
    for name, listed in versions.items():
        for version in listed.split():
            registry.wheel(name.replace("_", "-"), version)


def locked(project, text, platform="linux-64"):
    said = project.lock(f"platforms: [{platform}]\npython: '3.10'\n{text}\n").err
    return {name: version.split()[1] for name, version in project.versions(platform).items()}, said


@pytest.mark.parametrize("version", ["1.0.0", "1.16.3", "9.0.0"])
@pytest.mark.parametrize("pip", ["wrapper", "onnxruntime"])
def test_plain_onnxruntime_is_an_ordinary_package(project, registry, pip, version):
    publish(registry, onnxruntime=version, onnxruntime_gpu=version)
    registry.wheel("wrapper", "1.0", ["onnxruntime"])
    versions, said = locked(project, f"pip: [{pip}]")
    assert (versions.keys() - {"wrapper"}, "warning" in said) == ({"onnxruntime"}, False)
    assert project("doctor", *GPU).json["verdict"] == "ok"


def test_plain_onnxruntime_leaves_the_recipes_cuda_to_others(project):
    spec = spec_of(project, "cuda: 12.1\npip: [torch, onnxruntime]")
    assert ([(stack.package, stack.cuda) for stack in spec.stacks], spec.warnings) == (
        [("onnxruntime", ""), ("torch", "12.1")],
        (),
    )
    assert "cudatoolkit=11.8" in {str(each.spec) for each in spec_of(project, "cuda: 11.8\npip: [onnxruntime]").conda}


def test_condas_onnxruntime_has_cuda_only_where_its_build_has(project, registry):
    registry.conda("cudatoolkit", "11.8.0", subdir="linux-64")
    registry.conda_python("onnxruntime", "1.21.1", build="0_cpu")
    registry.conda_python("onnxruntime", "1.21.0", ["__cuda", "cudatoolkit"], build="200_cuda")
    for text, cuda in (("[onnxruntime]", ""), ("[onnxruntime, cudatoolkit]", ""), ("[onnxruntime=*=*cuda]", "11.8")):
        _, said = locked(project, f"conda: {text}")
        assert ([stack.cuda for stack in project.solution("linux-64").stacks], "warning" in said) == ([cuda], False)


def test_a_companions_bound_gives_way_with_a_warning(project, registry):
    publish(registry, onnxruntime="1.16.3", onnx="1.15.0 1.20.0", numpy="1.26.0 2.0.0")
    registry.wheel("exporter", "1.0", ["onnx>=1.17"])
    assert locked(project, "pip: [onnxruntime, onnx]")[0]["onnx"] == "1.15.0"
    versions, said = locked(project, "pip: [onnxruntime, exporter, numpy]")
    assert (versions["onnx"], versions["numpy"]) == ("1.20.0", "1.26.0")
    assert "onnx 1.20.0 is locked, since other requirements rule out `onnx<1.16`" in said
    assert "onnx<" not in (project.root / "locks/app/requirements.in").read_text()


def test_the_gpu_distribution_gets_cuda_beside_the_plain_one(project, registry):
    publish(registry, onnxruntime="1.16.3", onnxruntime_gpu="1.16.3")
    registry.wheel("wrapper", "1.0", ["onnxruntime-gpu"])
    registry.conda("cudatoolkit", "11.8.0", subdir="linux-64")
    registry.conda("cudnn", "8.9.7", subdir="linux-64")
    versions, said = locked(project, "pip: [wrapper, onnxruntime]")
    assert ({"cudatoolkit", "cudnn"} <= versions.keys(), "overwrite each other's files" in said) == (True, True)
    assert project.solution("linux-64").activation.preload == ("onnxruntime",)
    assert "overwrite each other's files" in project("doctor", *GPU).out


def test_another_index_may_have_onnxruntime_for_another_cuda(project):
    spec = spec_of(project, "cuda: 12.1\nindexes: [https://example.org/simple]\npip: [onnxruntime-gpu==1.17.1]")
    assert [(stack.cuda, stack.custom) for stack in spec.stacks] == [("12.1", True)]


def test_cupy_gets_headers_where_it_does_not_have_or_find_them(project):
    from_conda = spec_of(project, "cuda-from: conda\npip: [cupy-cuda12x==13.6.0]")
    assert {"cuda-nvrtc", "cuda-cudart-dev"} <= {request.spec.name for request in from_conda.conda}
    for activation in (from_conda.activation, spec_of(project, "pip: [cupy-cuda12x==12.3.0]").activation):
        assert (list(activation.locations), "cuda/include" in activation.links) == (["CUDA_PATH"], True)
    bounds = {str(bound.spec) for bound in spec_of(project, "cuda: 12.8\npip: [cupy-cuda12x]").bounds}
    assert {"nvidia-cuda-runtime-cu12==12.8.*", "nvidia-cuda-nvrtc-cu12==12.8.*"} <= bounds
    for package in ("cupy-cuda12x==13.6.0", "cupy-cuda11x"):
        assert spec_of(project, f"pip: [{package}]").activation.locations == {}


def test_cupy_without_cuda_is_never_ok(project, registry):
    publish(registry, cupy_cuda11x="13.6.0")
    assert (
        "cupy-cuda11x 13.6.0 needs CUDA, and the lock has none" in locked(project, "cuda: none\npip: [cupy-cuda11x]")[1]
    )
    assert project("doctor", *GPU).json["verdict"] == "warn"


def test_condas_cupy_is_judged_by_its_own_cuda(project, registry):
    registry.conda("cudatoolkit", "10.2.89", subdir="linux-64")
    registry.conda_python("cupy", "10.6.0", ["cudatoolkit"])
    assert "warning" not in locked(project, "conda: [cupy]")[1]
    (stack,) = project.solution("linux-64").stacks
    assert "libnvrtc.so.10.2" in stack.libraries
    assert "newer than CUDA 10.2" in project("doctor", *GPU, code=1).out


@pytest.mark.parametrize("pip", ["jax==0.4.20", "jax, jaxlib==0.4.20", "wrapper, jaxlib==0.4.20"])
def test_jax_and_jaxlib_are_paired(project, registry, pip):
    publish(registry, jax="0.4.20 0.4.28", jaxlib="0.4.20 0.4.28")
    registry.wheel("wrapper", "1.0", ["jax"])
    versions, _ = locked(project, f"cuda: none\npip: [{pip}]")
    assert (versions["jax"], versions["jaxlib"]) == ("0.4.20", "0.4.20")


def test_an_old_jax_is_on_the_cpu_unless_its_jaxlib_has_cuda(project, registry):
    publish(registry, jax="0.4.13", jaxlib="0.4.13", nvidia_cuda_nvcc_cu11="11.8.89")
    assert "JAX 0.4.13 has no GPU build on PyPI" in locked(project, "pip: [jax==0.4.13]")[1]
    publish(registry, jaxlib="0.4.13+cuda11.cudnn86")
    registry.conda("cudatoolkit", "11.8.0", subdir="linux-64")
    registry.conda("cudnn", "8.9.7", subdir="linux-64")
    versions, said = locked(project, "pip: [jax==0.4.13, jaxlib==0.4.13+cuda11.cudnn86]")
    assert (versions["cudatoolkit"], "warning" in said) == ("11.8.0", False)


def test_the_jax_that_tensorflow_requires_and_does_not_run_gets_nothing(project, registry):
    publish(registry, jax="0.4.25")
    registry.wheel("tensorflow-cpu", "2.12.0", ["jax"])
    versions, said = locked(project, "pip: [tensorflow-cpu==2.12.0]")
    assert (sorted(versions), "warning" in said) == (["jax", "tensorflow-cpu"], False)
    assert project("doctor", *GPU).json["verdict"] == "ok"


@pytest.mark.parametrize(
    ("pip", "expected"),
    [
        ("tensorflow==2.10.*, tensorflow-addons", ("2.10.1", "0.18.0")),
        ("tensorflow, tensorflow-addons==0.18.0", ("2.10.1", "0.18.0")),
        ("tensorflow, tensorflow-addons", ("2.15.1", "0.23.0")),
    ],
)
def test_tensorflow_and_its_add_on_are_of_one_series(project, registry, pip, expected):
    publish(registry, tensorflow="2.10.1 2.15.1 2.18.0", tensorflow_addons="0.18.0 0.23.0")
    versions, said = locked(project, f"cuda: none\npip: [{pip}]")
    assert ((versions["tensorflow"], versions["tensorflow-addons"]), "warning" in said) == (expected, False)


def test_an_add_on_that_has_ended_is_a_warning(project):
    (warning,) = spec_of(project, "pip: [tensorflow==2.18.0, tensorflow-addons]").warnings
    assert "no tensorflow-addons was built for TensorFlow 2.18" in warning


@pytest.mark.parametrize(
    ("pip", "expected"),
    [
        ("tensorflow-macos==2.10.0", ("2.10.0", "0.6.0")),
        ("tensorflow==2.10.*", ("2.10.0", "0.6.0")),
        ("tensorflow==2.14.0", ("2.14.0", "1.2.0")),
    ],
)
def test_apples_tensorflow(project, registry, pip, expected):
    publish(registry, tensorflow_metal="0.6.0 1.2.0", numpy="1.26.0 2.0.0")
    for version in ("2.10.0", "2.14.0"):
        registry.wheel("tensorflow-macos", version, ["numpy"], tag="cp310-cp310-macosx_12_0_arm64")
    registry.wheel("tensorflow", "2.14.0", ["tensorflow-macos==2.14.0"])
    versions, said = locked(project, f"pip: [{pip}, tensorflow-metal]", "osx-arm64")
    assert (versions["tensorflow-macos"], versions["tensorflow-metal"]) == expected
    assert (versions["numpy"], "warning" in said) == ("1.26.0", False)


@pytest.mark.parametrize("cuda", ["", "cuda: none"])
@pytest.mark.parametrize(("plain", "version"), [("onnxruntime", "1.16.3"), ("tensorflow", "2.10.0")])
def test_a_gpu_distribution_becomes_the_one_that_macos_has(project, registry, plain, version, cuda):
    own = {"tensorflow": "tensorflow-macos"}.get(plain, plain)
    registry.wheel(own, version, tag="cp310-cp310-macosx_12_0_arm64")
    registry.wheel(f"{plain}-gpu", version, tag="cp310-cp310-manylinux2014_x86_64")
    assert locked(project, f"{cuda}\npip: [{plain}-gpu=={version}]", "osx-arm64")[0][own] == version


def test_without_cuda_windows_keeps_the_gpu_distribution_that_it_has(project, registry):
    registry.conda("python", "3.10.0", subdir="win-64")
    publish(registry, tensorflow_gpu="2.10.1", tensorflow="2.10.1 2.12.0")
    assert locked(project, "cuda: none\npip: [tensorflow-gpu]", "win-64")[0]["tensorflow-gpu"] == "2.10.1"


def publish_jax(registry, version, of_the_extra):
    extra = [f"{name}=={of_the_extra}; extra == 'cuda12'" for name in ("jaxlib", "jax-cuda12-plugin")]
    registry.wheel("jax", version, ["jaxlib", *extra])


def test_jax_gets_its_plugin_where_its_extra_names_another_jaxlib(project, registry):
    publish_jax(registry, "0.4.35", "0.4.34")
    publish(registry, jaxlib="0.4.34 0.4.35", jax_cuda12_plugin="0.4.34 0.4.35")
    versions, said = locked(project, "pip: [jax==0.4.35, jaxlib==0.4.35]")
    assert (versions["jax-cuda12-plugin"], "warning" in said) == ("0.4.35", False)


@pytest.mark.parametrize("pip", ["jax==0.4.31, jaxlib==0.4.30", "wrapper"])
def test_jax_runs_on_the_cpu_where_its_plugin_conflicts(project, registry, pip):
    publish_jax(registry, "0.4.31", "0.4.31")
    publish(registry, jaxlib="0.4.30 0.4.31", jax_cuda12_plugin="0.4.31")
    registry.wheel("wrapper", "1.0", ["jax==0.4.31", "jaxlib==0.4.30"])
    versions, said = locked(project, f"pip: [{pip}]")
    assert ("jax-cuda12-plugin" in versions, "so it will run on the CPU" in said) == (False, True)
    project.lock(f"platforms: [linux-64]\npython: '3.10'\npip: ['jax[cuda12]', {pip}]\n", code=1)


@pytest.mark.parametrize(("jax", "warnings"), [("jax[cpu]==0.4.30", 0), ("jax[cpu]", 0), ("jax==0.4.30", 1)])
def test_jax_leaves_the_recipes_cuda_to_tensorflow(project, jax, warnings):
    spec = spec_of(project, f"cuda: '11.8'\npip: [tensorflow==2.13.1, '{jax}']")
    assert {stack.framework: stack.cuda for stack in spec.stacks} == {"tensorflow": "11.8", "jax": ""}
    assert len(spec.warnings) == warnings


@pytest.mark.parametrize("pip", ["'jax[cpu]==0.4.26'", "'jax[cpu]', jax==0.4.26", "wrapper"])
def test_the_cpu_extra_means_the_cpu(project, registry, pip):
    publish_jax(registry, "0.4.26", "0.4.26")
    publish(registry, jaxlib="0.4.26", jax_cuda12_plugin="0.4.26")
    registry.wheel("wrapper", "1.0", ["jax[cpu]"])
    versions, said = locked(project, f"pip: [{pip}]")
    assert (versions.keys() - {"wrapper"}, "warning" in said) == ({"jax", "jaxlib"}, False)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("pip: [torch==2.1.2, onnxruntime-gpu]", "may not work in one process"),
        ("pip: [onnxruntime-gpu==1.20.2]\nwithout: [nvidia-cudnn-cu12]", "needs nvidia-cudnn-cu12 for the GPU"),
        ("pip: [onnxruntime-gpu==1.18.1]\nwithout: [cudnn]", "needs cudnn for the GPU"),
        ("pip: [cupy-cuda12x]\nwithout: [nvidia-cudnn-cu12]", ""),
        ("pip: [torch==2.0.1, onnxruntime-gpu]", ""),
    ],
)
def test_doctor_warns_of_what_is_wrong_on_any_host(project, text, warning):
    project.recipe(f"python: '3.10'\n{text}\n")
    result = project("doctor", *GPU)
    assert (result.json["verdict"], warning in result.out) == ("warn" if warning else "ok", True)
