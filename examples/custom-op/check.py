"""Loads the op and holds each of its kernels that can run here against numpy."""

import numpy
import tensorflow as tf
from tensorflow.python.framework import kernels

soft_clip = tf.load_op_library("./soft_clip.so").soft_clip
x = numpy.linspace(-50, 50, 1001, dtype="float32")
for kernel in kernels.get_registered_kernels_for_op("SoftClip").kernel:
    if not tf.config.list_physical_devices(kernel.device_type):
        print(kernel.device_type, "kernel: linked, but there is no such device here")
        continue
    with tf.device(kernel.device_type):
        numpy.testing.assert_allclose(soft_clip(x, limit=3.0), 3 * x / (3 + abs(x)), rtol=1e-5)
    print(kernel.device_type, "kernel: right values")
