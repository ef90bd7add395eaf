// y = limit * x / (limit + |x|): close to x near zero, and never beyond the limit.
#pragma once

#ifdef __CUDACC__
__host__ __device__
#endif
inline float SoftClip(float x, float limit) { return limit * x / (limit + (x < 0 ? -x : x)); }

// Runs on `stream`, a cudaStream_t. Returns null, or what went wrong.
const char* LaunchSoftClip(void* stream, const float* in, float* out, long size, float limit);
