"""Tries a framework in the Python that runs this file: probe.py QUESTION.json ANSWER.json

The answer is rewritten after every step, so that a crash still leaves what was found before it.
"""

import ctypes
import glob
import importlib.util
import json
import os
import re
import sys
import sysconfig
import tempfile
import traceback

MYPY = False
if MYPY:
    from typing import Any, Dict, List

RTLD_DI_LINKMAP, RTLD_DI_SERINFO, RTLD_DI_SERINFOSIZE = 2, 4, 5


class SearchEntry(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char_p), ("flags", ctypes.c_uint)]


class SearchInfo(ctypes.Structure):
    _fields_ = [("size", ctypes.c_size_t), ("count", ctypes.c_uint), ("first", SearchEntry)]


class LinkMap(ctypes.Structure):
    _fields_ = [("address", ctypes.c_void_p), ("name", ctypes.c_char_p)]


def dlinfo(library: "Any", request: int, into: "Any") -> None:
    if ctypes.CDLL("libdl.so.2").dlinfo(ctypes.c_void_p(library._handle), request, ctypes.byref(into)):
        raise OSError("dlinfo failed")


def search_path(library: "Any") -> "List[str]":
    """The folders in which the dynamic loader looks when this library opens another, from the loader itself."""
    sizes = SearchInfo()
    dlinfo(library, RTLD_DI_SERINFOSIZE, sizes)
    space = ctypes.create_string_buffer(max(sizes.size, ctypes.sizeof(SearchInfo)))
    info = SearchInfo.from_buffer(space)
    info.size, info.count = sizes.size, sizes.count
    dlinfo(library, RTLD_DI_SERINFO, info)
    entries = (SearchEntry * info.count).from_buffer(space, SearchInfo.first.offset)
    return [os.fsdecode(entry.name) for entry in entries]


def loaded_from(soname: str) -> str:
    try:
        library = ctypes.CDLL(soname, os.RTLD_NOLOAD)
    except OSError:
        return ""
    link_map = ctypes.POINTER(LinkMap)()
    dlinfo(library, RTLD_DI_LINKMAP, link_map)
    return os.fsdecode(link_map.contents.name)


def resolve(soname: str, opener: "Any", cache: "Dict[str, str]") -> str:
    candidates = [loaded_from(soname)] + [os.path.join(folder, soname) for folder in search_path(opener)]
    return next((path for path in candidates + [cache.get(soname, "")] if os.path.isfile(path)), "")


def libraries(request: "Any") -> "Any":
    found = [
        path
        for folder in sys.path
        for each in request["loaders"]
        for path in glob.glob(os.path.join(glob.escape(folder), each))
    ]
    # A monolithic or Conda build keeps its CUDA code elsewhere, and then searches as Python does.
    opener = ctypes.CDLL(sorted(found)[0] if found else None, os.RTLD_LAZY)
    answer = {}  # type: Dict[str, Any]
    for soname in request["libraries"]:
        path = resolve(soname, opener, request["cache"])
        answer[soname] = {"path": path and os.path.realpath(path)}
        try:
            library = ctypes.CDLL(path) if path else None
        except OSError as error:
            answer[soname]["error"] = str(error)
            continue
        for part in request["parts"].get(soname, []) if library else []:
            path = resolve(part, library, request["cache"])
            answer[part] = {"path": path and os.path.realpath(path)}
    return answer


def arrays(*shapes: "Any") -> "Any":
    import numpy

    random = numpy.random.RandomState(0)
    return [random.standard_normal(shape).astype("float32") for shape in shapes]


def relative_error(found: "Any", expected: "Any") -> float:
    return float(abs(found - expected).max() / abs(expected).max())


class Tensorflow:
    def describe(self) -> "Any":
        import tensorflow as tf

        info = tf.sysconfig.get_build_info() if hasattr(tf.sysconfig, "get_build_info") else {}
        return {
            "gpu_build": tf.test.is_built_with_cuda(),
            "cuda": info.get("cuda_version"),
            "cudnn": info.get("cudnn_version"),
        }

    def flags(self) -> "Any":
        import tensorflow as tf

        return {
            "root": tf.sysconfig.get_lib(),
            "compile": tf.sysconfig.get_compile_flags(),
            "link": tf.sysconfig.get_link_flags(),
        }

    def train(self, folder: str) -> "Any":
        import tensorflow as tf

        keras = tf.keras
        (inputs,) = arrays((64, 5, 3))
        targets = inputs.sum(axis=(1, 2)).reshape(-1, 1) / 4
        start = keras.layers.Input(shape=(5, 3))
        model = keras.models.Model(start, keras.layers.Dense(1)(keras.layers.LSTM(8)(start)))
        model.compile(optimizer=keras.optimizers.Adam(0.02), loss="mse")
        losses = model.fit(inputs, targets, epochs=8, batch_size=16, verbose=0).history["loss"]
        expected = model.predict(inputs, verbose=0)
        native = tuple(int(part) for part in tf.__version__.split(".")[:2]) >= (2, 16)
        path = os.path.join(folder, "model.keras" if native else "model.h5")
        model.save(path)
        drift = relative_error(keras.models.load_model(path).predict(inputs, verbose=0), expected)
        return {"first": float(losses[0]), "last": float(losses[-1]), "drift": drift}

    def compute(self, gpu: bool) -> "Any":
        import tensorflow as tf

        v1 = getattr(getattr(tf, "compat", None), "v1", tf)
        a, b, image, kernel = arrays((256, 256), (256, 256), (4, 32, 32, 16), (3, 3, 16, 32))
        with v1.Graph().as_default():
            # Fed, not constant, or the graph optimizer would work the results out on the CPU.
            fed = [v1.placeholder("float32", each.shape) for each in (a, b, image, kernel)]
            with v1.device("/gpu:0" if gpu else "/cpu:0"):
                results = [v1.matmul(fed[0], fed[1]), v1.nn.conv2d(fed[2], fed[3], [1, 1, 1, 1], "SAME")]
            with v1.Session() as running:
                return running.run(results, dict(zip(fed, (a, b, image, kernel))))


class Torch:
    def describe(self) -> "Any":
        import torch

        if importlib.util.find_spec("torchvision"):
            import torchvision

            torchvision.ops.nms(torch.tensor([[0.0, 0.0, 1.0, 1.0]]), torch.ones(1), 0.5)
        return {"gpu_build": bool(torch.version.cuda), "cuda": torch.version.cuda}

    def flags(self) -> "Any":
        import torch

        root = os.path.dirname(torch.__file__)
        includes = [root + "/include", root + "/include/torch/csrc/api/include", sysconfig.get_paths()["include"]]
        abi = "-D_GLIBCXX_USE_CXX11_ABI={:d}".format(torch.compiled_with_cxx11_abi())
        names = ["c10", "torch", "torch_cpu", "torch_python"] + ["c10_cuda", "torch_cuda"] * bool(torch.version.cuda)
        link = ["-L" + root + "/lib"] + ["-l" + name for name in names]
        # Read, not imported: importing it needs a setuptools that suits it.
        with open(root + "/utils/cpp_extension.py", "rb") as file:
            standard = sorted(re.findall(r"-std=c\+\+\d\d", file.read().decode("utf-8")))[-1:]
        return {"root": root, "compile": ["-I" + each for each in includes] + [abi] + standard, "link": link}

    def train(self, folder: str) -> "Any":
        import torch

        torch.manual_seed(0)
        inputs = torch.randn(64, 5, 3)
        targets = inputs.sum(dim=(1, 2)).reshape(-1, 1) / 4
        if importlib.util.find_spec("numpy"):
            inputs = torch.from_numpy(inputs.numpy())

        def make() -> "Any":
            return torch.nn.ModuleList([torch.nn.LSTM(3, 8, batch_first=True), torch.nn.Linear(8, 1)])

        def predict(model: "Any") -> "Any":
            return model[1](model[0](inputs)[0][:, -1])

        model, losses = make(), []
        optimizer = torch.optim.Adam(model.parameters(), 0.02)
        for _ in range(30):
            optimizer.zero_grad()
            loss = ((predict(model) - targets) ** 2).mean()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        torch.save(model.state_dict(), os.path.join(folder, "model.pt"))
        reloaded = make()
        reloaded.load_state_dict(torch.load(os.path.join(folder, "model.pt")))
        drift = (predict(reloaded) - predict(model)).abs().max().item()
        return {"first": losses[0], "last": losses[-1], "drift": drift}

    def compute(self, gpu: bool) -> "Any":
        import torch

        torch.manual_seed(0)
        shapes = ((256, 256), (256, 256), (4, 16, 32, 32), (32, 16, 3, 3))
        a, b, image, kernel = [torch.randn(shape).to("cuda" if gpu else "cpu") for shape in shapes]
        return [(a @ b).cpu(), torch.nn.functional.conv2d(image, kernel).cpu()]


class Jax:
    def describe(self) -> "Any":
        import jax

        plugins = [
            each
            for folder in sys.path
            for each in glob.glob(os.path.join(glob.escape(folder), "jax_plugins/xla_cuda*"))
        ]
        in_jaxlib = os.path.isdir(os.path.join(os.path.dirname(os.path.dirname(jax.__file__)), "jaxlib", "cuda"))
        return {"gpu_build": bool(plugins) or in_jaxlib, "cuda": plugins[0][-2:] if plugins else None}

    def train(self, folder: str) -> "Any":
        import jax
        import numpy

        inputs, first, second = arrays((64, 15), (15, 8), (8, 1))
        targets = inputs.sum(axis=1, keepdims=True) / 4

        def loss(weights: "Any") -> "Any":
            return ((jax.numpy.tanh(inputs @ weights[0]) @ weights[1] - targets) ** 2).mean()

        weights, losses, step = [first / 4, second / 4], [], jax.jit(jax.value_and_grad(loss))
        for _ in range(30):
            value, slopes = step(weights)
            weights = [weight - 0.05 * slope for weight, slope in zip(weights, slopes)]
            losses.append(float(value))
        numpy.savez(os.path.join(folder, "model.npz"), *weights)
        saved = numpy.load(os.path.join(folder, "model.npz"))
        drift = abs(float(loss([saved["arr_0"], saved["arr_1"]])) - float(loss(weights)))
        return {"first": losses[0], "last": losses[-1], "drift": drift}

    def compute(self, gpu: bool) -> "Any":
        import jax

        device = jax.devices("gpu" if gpu else "cpu")[0]
        placed = jax.device_put(arrays((256, 256), (256, 256), (4, 16, 32, 32), (32, 16, 3, 3)), device)
        return jax.device_get([placed[0] @ placed[1], jax.lax.conv(placed[2], placed[3], (1, 1), "SAME")])


def compare(framework: "Any") -> "Any":
    errors = map(relative_error, framework.compute(True), framework.compute(False))
    return dict(zip(("matmul", "convolution"), errors))


def installed() -> "List[str]":
    folders = [folder for folder in sys.path if os.path.isdir(folder)]
    return [name for folder in folders for name in os.listdir(folder) if name.endswith((".dist-info", ".egg-info"))]


def main() -> None:
    del sys.path[0]
    with open(sys.argv[1]) as file:
        request = json.load(file)
    framework = {"tensorflow": Tensorflow(), "torch": Torch(), "jax": Jax()}.get(request.get("framework"))  # type: Any
    answer = {}  # type: Dict[str, Any]
    with tempfile.TemporaryDirectory() as folder:
        steps = {
            "installed": installed,
            "describe": lambda: framework.describe(),
            "libraries": lambda: libraries(request),
            "flags": lambda: framework.flags(),
            "train": lambda: framework.train(folder),
            "compare": lambda: compare(framework),
        }  # type: Dict[str, Any]
        for step in request["steps"]:
            try:
                answer[step] = {"result": steps[step]()}
            except Exception:
                answer[step] = {"error": traceback.format_exc()}
            with open(sys.argv[2], "w") as file:
                json.dump(answer, file)


if __name__ == "__main__":
    main()
