"""Tries TensorFlow on an environment's own Python, back to 3.5. `verify/inside/probe.py` calls these."""

import os

import tensorflow as tf

MYPY = False
if MYPY:
    from typing import Any


def describe() -> "Any":

    info = tf.sysconfig.get_build_info() if hasattr(tf.sysconfig, "get_build_info") else {}
    return {
        "gpu_build": tf.test.is_built_with_cuda(),
        "cuda": info.get("cuda_version"),
        "cudnn": info.get("cudnn_version"),
    }


def flags() -> "Any":

    return {
        "root": tf.sysconfig.get_lib(),
        "compile": tf.sysconfig.get_compile_flags(),
        "link": tf.sysconfig.get_link_flags(),
    }


def train(folder: str, arrays: "Any") -> "Any":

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
    reloaded = keras.models.load_model(path).predict(inputs, verbose=0)
    drift = float(abs(reloaded - expected).max() / abs(expected).max())
    return {"first": float(losses[0]), "last": float(losses[-1]), "drift": drift}


def compute(gpu: bool, arrays: "Any") -> "Any":

    v1 = getattr(getattr(tf, "compat", None), "v1", tf)
    a, b, image, kernel = arrays((256, 256), (256, 256), (4, 32, 32, 16), (3, 3, 16, 32))
    with v1.Graph().as_default():
        # Fed, not constant, or the graph optimizer would work the results out on the CPU.
        fed = [v1.placeholder("float32", each.shape) for each in (a, b, image, kernel)]
        with v1.device("/gpu:0" if gpu else "/cpu:0"):
            results = {
                "matmul": v1.matmul(fed[0], fed[1]),
                "convolution": v1.nn.conv2d(fed[2], fed[3], [1, 1, 1, 1], "SAME"),
            }
        with v1.Session() as running:
            return running.run(results, dict(zip(fed, (a, b, image, kernel))))
