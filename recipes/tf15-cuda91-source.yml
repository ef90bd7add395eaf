description: TensorFlow 1.5.0-rc1 from source, for CUDA 9.1. This build has not been compiled
python: "3.5"
cuda: "9.1"
cudnn: "7.0.5"
cuda-from: system
glibc: "2.17"  # Ubuntu 16.04 has 2.23
conda: [numpy<1.17, six]
build:
  source: https://github.com/tensorflow/tensorflow.git
  revision: v1.5.0-rc1
  inputs:
    CUDNN_ARCHIVE: inputs/cudnn-9.1-linux-x64-v7.tgz
  tensorflow:
    bazel: 0.9.0
    image: nvidia/cuda:9.1-devel-ubuntu16.04
    capabilities: [6.1]
    options: [--incompatible_load_argument_is_label=false]
