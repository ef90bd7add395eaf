description: tf23-cuda10 with a compiler for custom ops; GPU kernels also need the host's nvcc 10.1
extends: tf23-cuda10
toolchain: true
