# What building each TensorFlow release takes. The tagged configure.py files could not be read, so the answers
# come from copies of the neighbouring releases' and from users' transcripts. configure ignores a variable
# that it does not know, and takes its default for any question left, since the script gives it no input.

answers:
  USE_DEFAULT_PYTHON_LIB_PATH: "1"
  CC_OPT_FLAGS: -mavx
  TF_NEED_CUDA: "1"
  TF_CUDA_CLANG: "0"
  TF_DOWNLOAD_CLANG: "0"
  TF_NEED_OPENCL_SYCL: "0"
  TF_NEED_MPI: "0"
  TF_SET_ANDROID_WORKSPACE: "0"

# The first entry whose `versions` fit applies. Bazel must be from `oldest` to `newest`: configure's own
# limits, and where it has no upper one, the last Bazel that still reads the release's tools/bazel.rc.
# `nccl` is the answer when the recipe names none.
releases:
- versions: ">=1.5,<1.12"
  bazel: {default: 0.9.0, oldest: 0.5.4, newest: 0.18.1}
  nccl: "1.3"
  answers: {TF_NEED_JEMALLOC: "1", TF_NEED_GCP: "0", TF_NEED_HDFS: "0", TF_NEED_S3: "0", TF_NEED_AWS: "0",
            TF_NEED_KAFKA: "0", TF_NEED_GDR: "0", TF_NEED_VERBS: "0", TF_NEED_OPENCL: "0", TF_NEED_NGRAPH: "0"}
- versions: "==1.12.*"
  bazel: {default: 0.15.0, oldest: 0.15.0, newest: 0.18.1}
  nccl: "1.3"
  answers: {TF_NEED_IGNITE: "0", TF_NEED_ROCM: "0"}
- versions: "==1.13.*"
  bazel: {default: 0.19.2, oldest: 0.19.0, newest: 0.21.0}
  answers: &rocm {TF_NEED_ROCM: "0"}
- {versions: "==1.14.*", bazel: {default: 0.24.1, oldest: 0.24.1, newest: 0.25.2}, answers: *rocm}
- {versions: ">=1.15,<2.1", bazel: {default: 0.26.1, oldest: 0.24.1, newest: 0.26.1}, answers: *rocm}
- {versions: "==2.1.*", bazel: {default: 0.27.1, oldest: 0.27.1, newest: 0.29.1}, answers: *rocm}
- {versions: "==2.2.*", bazel: {default: 2.0.0, oldest: 2.0.0, newest: 2.0.0}, answers: *rocm}
- {versions: ">=2.3,<2.5", bazel: {default: 3.1.0, oldest: 3.1.0, newest: 3.99.0}, answers: *rocm}
