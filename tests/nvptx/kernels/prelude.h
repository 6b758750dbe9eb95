// The little of CUDA that the kernels need, so that they build without the toolkit.
#pragma once

#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define KERNEL extern "C" __attribute__((global)) void
#define OUT_OF_LINE __device__ __attribute__((noinline))

#include <__clang_cuda_builtin_vars.h>

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using i64 = long;
using u64 = unsigned long;

constexpr u32 kWholeWarp = ~0U;

template <typename T, int kLanes>
using Vector = T __attribute__((ext_vector_type(kLanes)));

__device__ inline int GlobalIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int GridSize() { return gridDim.x * blockDim.x; }

template <typename T>
__device__ inline T AtomicAdd(T* address, T value) {
  return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
}
