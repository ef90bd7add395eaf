name: jax
title: JAX
source: >-
  Pythons, dates and cuDNN: the files and requirements of the CUDA plugins on PyPI. Architectures: the device
  code in the plugins of 0.12.1, with the floor from JAX's installation guide; older plugins were not read.

distributions:
- {name: jax, gpu: [">=0"]}
conda: [jax, jaxlib]
conda-build-of: jaxlib
gpu-platforms: {linux-64: ">=0", linux-aarch64: ">=0"}
loaders: ["jax_plugins/xla_cuda*/xla_cuda_plugin.so"]
needs-avx: ">=0"
needs-search-path: ">=0"
needs-xla-tools: ">=0"
probe-variables: {XLA_PYTHON_CLIENT_PREALLOCATE: "false"}
cpu-variables: {JAX_PLATFORMS: cpu}

builds:
  cuda12: &cuda12
    cuda: "12.9"
    accepts: ">=12.1,<13"
    cudnn: "9.8"
    conda-cudnn: ">=9.8,<10"
    sass: [5.2, 6.0, 7.0, 8.0, 9.0, 10.0, 12.0]
    ptx: [12.0]
    libraries: [cudart, cublas, cublasLt, cufft, cusolver, cusparse, cudnn]
    sources: [pip, conda, system]
    extra: cuda12
    extra-aliases: [cuda, cuda12-pip]
    local-extra: cuda12-local
  cuda12-cudnn9.10: {<<: *cuda12, cudnn: "9.10", conda-cudnn: ">=9.10,<10"}
  cuda13:
    <<: *cuda12
    cuda: "13.0"
    accepts: ">=13,<14"
    cudnn: "9.12"
    conda-cudnn: ">=9.12,<10"
    sass: [7.5, 8.0, 9.0, 10.0, 11.0, 12.0]
    extra: cuda13
    extra-aliases: []
    local-extra: cuda13-local

releases:
- {version: 0.6.0, python: 3.10-3.13, date: 2025-04-17, builds: [cuda12]}
- {version: 0.6.1, python: 3.10-3.13, date: 2025-05-21, builds: [cuda12]}
- {version: 0.6.2, python: 3.10-3.13, date: 2025-06-17, builds: [cuda12]}
- {version: 0.7.0, python: 3.11-3.13, date: 2025-07-22, builds: [cuda12]}
- {version: 0.7.1, python: 3.11-3.14, date: 2025-08-20, builds: [cuda12]}
- {version: 0.7.2, python: 3.11-3.14, date: 2025-09-16, builds: [cuda12, cuda13]}
- {version: 0.8.0, python: 3.11-3.14, date: 2025-10-15, builds: [cuda12, cuda13]}
- {version: 0.8.1, python: 3.11-3.14, date: 2025-11-18, builds: [cuda12, cuda13]}
- {version: 0.8.2, python: 3.11-3.14, date: 2025-12-18, builds: [cuda12, cuda13]}
- {version: 0.8.3, python: 3.11-3.14, date: 2026-01-29, builds: [cuda12, cuda13]}
- {version: 0.9.0, python: 3.11-3.14, date: 2026-01-20, builds: [cuda12, cuda13]}
- {version: 0.9.0.1, python: 3.11-3.14, date: 2026-02-05, builds: [cuda12, cuda13]}
- {version: 0.9.1, python: 3.11-3.14, date: 2026-03-02, builds: [cuda12, cuda13]}
- {version: 0.9.2, python: 3.11-3.14, date: 2026-03-18, builds: [cuda12, cuda13]}
- {version: 0.10.0, python: 3.11-3.14, date: 2026-04-16, builds: [cuda12, cuda13]}
- {version: 0.10.1, python: 3.11-3.14, date: 2026-05-20, builds: [cuda12, cuda13]}
- {version: 0.10.2, python: 3.11-3.14, date: 2026-06-17, builds: [cuda12, cuda13]}
- {version: 0.11.0, python: 3.12-3.14, date: 2026-07-16, builds: [cuda12, cuda13]}
- {version: 0.11.1, python: 3.12-3.15, date: 2026-08-17, builds: [cuda12, cuda13]}
- {version: 0.11.2, python: 3.12-3.15, date: 2026-09-17, builds: [cuda12-cudnn9.10, cuda13]}
- {version: 0.12.0, python: 3.12-3.15, date: 2026-10-19, builds: [cuda12-cudnn9.10, cuda13]}
- {version: 0.12.0.1, python: 3.12-3.15, date: 2026-10-21, builds: [cuda12-cudnn9.10, cuda13]}
- {version: 0.12.1, python: 3.12-3.15, date: 2026-11-18, builds: [cuda12-cudnn9.10, cuda13]}
