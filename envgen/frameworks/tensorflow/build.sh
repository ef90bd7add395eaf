#!/usr/bin/env bash
# Builds a TensorFlow wheel with no questions asked. Run it in the locked build environment.
#
#   WHEEL_DIR    where the wheel goes (default: ./wheels)
#   SOURCE_DIR   a checkout to use (default: clone one)
#   CUDA_HOME    the toolkit (default: /usr/local/cuda-VERSION, or /usr/local/cuda)
#   JOBS         parallel jobs (default: one for each 2 GB of memory, at most one a core)
set -euo pipefail

# envgen: settings

fail() {
  echo "error: $*" >&2
  exit 1
}

# Unpacks one of NVIDIA's archives into lib, lib64 and include, since releases differ in which they look in.
unpack() {
  local archive=$1 library=$2 home=$3 found
  mkdir -p "$home/archive"
  tar -xf "$archive" -C "$home/archive"
  found=$(find "$home/archive" -name "$library.so*" -print -quit)
  [ -n "$found" ] || fail "$archive holds no $library"
  ln -s "$(dirname "$found")" "$home/lib"
  ln -s "$(dirname "$found")" "$home/lib64"
  ln -s "$(find "$home/archive" -type d -name include -print -quit)" "$home/include"
  find "$home/archive" \( -name 'NCCL-SLA.txt' -o -name 'LICENSE.txt' \) -exec cp {} "$home/NCCL-SLA.txt" \;
  export LD_LIBRARY_PATH="$home/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
}

for input in ${inputs[@]+"${inputs[@]}"}; do
  [ -f "${!input:-}" ] || fail "$input must name a file that exists; it is '${!input:-}'"
done
cuda=
for candidate in "${CUDA_HOME:-}" "/usr/local/cuda-$TF_CUDA_VERSION" /usr/local/cuda; do
  if [ -z "$cuda" ] && "$candidate/bin/nvcc" --version 2>/dev/null | grep -F "release $TF_CUDA_VERSION," >/dev/null; then
    cuda=$candidate
  fi
done
[ -n "$cuda" ] || fail "there is no nvcc $TF_CUDA_VERSION; install that toolkit and set CUDA_HOME, or use the Dockerfile"
[ -d "$cuda/extras/CUPTI" ] || fail "$cuda lacks extras/CUPTI, which the build needs"
gcc=$(command -v "gcc-$newest_gcc" || command -v gcc) || fail "there is no gcc"
gcc_version=$("$gcc" -dumpversion)
[ "${gcc_version%%.*}" -le "$newest_gcc" ] || fail "nvcc $TF_CUDA_VERSION accepts GCC up to $newest_gcc, not $gcc_version"

mkdir -p "${WHEEL_DIR:=wheels}"
WHEEL_DIR=$(cd "$WHEEL_DIR" && pwd)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT

export LD_LIBRARY_PATH="$cuda/lib64:$cuda/extras/CUPTI/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export CUDA_TOOLKIT_PATH=$cuda GCC_HOST_COMPILER_PATH=$gcc TF_CUDA_PATHS="$cuda,/usr"
export CUDNN_INSTALL_PATH=$cuda NCCL_INSTALL_PATH=$cuda TENSORRT_INSTALL_PATH=/usr
if [ -n "${CUDNN_ARCHIVE:-}" ]; then
  CUDNN_INSTALL_PATH=$work/cudnn
  unpack "$CUDNN_ARCHIVE" libcudnn "$CUDNN_INSTALL_PATH"
fi
if [ -n "${NCCL_ARCHIVE:-}" ]; then
  NCCL_INSTALL_PATH=$work/nccl
  unpack "$NCCL_ARCHIVE" libnccl "$NCCL_INSTALL_PATH"
fi
if [ -n "${TENSORRT_ARCHIVE:-}" ]; then
  TENSORRT_INSTALL_PATH=$work/tensorrt
  unpack "$TENSORRT_ARCHIVE" libnvinfer "$TENSORRT_INSTALL_PATH"
fi
PYTHON_BIN_PATH=$(command -v python)
export PYTHON_BIN_PATH

if ! bazel --batch version 2>/dev/null | grep -xF "Build label: $bazel_version" >/dev/null; then
  installer="bazel-$bazel_version-installer-linux-x86_64.sh"
  for file in "$installer" "$installer.sha256"; do
    curl -fsSL -o "$work/$file" "https://github.com/bazelbuild/bazel/releases/download/$bazel_version/$file"
  done
  (cd "$work" && sha256sum -c "$installer.sha256")
  HOME=$work bash "$work/$installer" --prefix="$work/bazel"
  export PATH="$work/bazel/bin:$PATH"
fi

if [ -z "${SOURCE_DIR:-}" ]; then
  SOURCE_DIR=$work/tensorflow
  git clone --depth 1 --branch "$revision" -- "$repository" "$SOURCE_DIR"
fi
cd "$SOURCE_DIR"

if [ -z "${JOBS:-}" ]; then
  megabytes=$(awk '/^MemAvailable/ { print int($2 / 1024) }' /proc/meminfo)
  limit=$(cat /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes 2>/dev/null | grep -m1 -x '[0-9]*' || true)
  if [ -n "$limit" ] && [ $((limit / 1048576)) -lt "$megabytes" ]; then megabytes=$((limit / 1048576)); fi
  JOBS=$((megabytes / 2048))
  if [ "$JOBS" -gt "$(nproc)" ]; then JOBS=$(nproc); fi
  if [ "$JOBS" -lt 1 ]; then JOBS=1; fi
fi

./configure </dev/null
bazel --batch --output_user_root="$work/output" build --jobs="$JOBS" --config=opt --config=cuda \
  --action_env=LD_LIBRARY_PATH ${bazel_options[@]+"${bazel_options[@]}"} //tensorflow/tools/pip_package:build_pip_package
bazel-bin/tensorflow/tools/pip_package/build_pip_package "$WHEEL_DIR"
echo "The wheel is in $WHEEL_DIR"
