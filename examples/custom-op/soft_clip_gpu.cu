#include <cuda_runtime.h>

#include "soft_clip.h"

__global__ void SoftClipKernel(const float* in, float* out, long size, float limit) {
  for (long i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x) {
    out[i] = SoftClip(in[i], limit);
  }
}

const char* LaunchSoftClip(void* stream, const float* in, float* out, long size, float limit) {
  SoftClipKernel<<<128, 256, 0, static_cast<cudaStream_t>(stream)>>>(in, out, size, limit);
  const cudaError_t error = cudaGetLastError();
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
