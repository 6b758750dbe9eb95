// Kernels with shared memory, barriers, warp operations and atomics.
#include "prelude.h"

KERNEL __attribute__((launch_bounds(64))) reduce_shared(const int* in, int* out) {
  __shared__ int partial[64];
  partial[threadIdx.x] = in[GlobalIndex()];
  for (int stride = blockDim.x / 2; stride > 0; stride /= 2) {
    __syncthreads();
    if (threadIdx.x < stride) partial[threadIdx.x] += partial[threadIdx.x + stride];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

__device__ inline float WarpSum(float value) {
  for (int step = 16; step > 0; step /= 2) {
    value += __nvvm_shfl_sync_bfly_f32(kWholeWarp, value, step, 31);
  }
  return value;
}

KERNEL dot_product(int n, const float* a, const float* b, float* out) {
  float sum = 0;
  for (int i = GlobalIndex(); i < n; i += GridSize()) sum += a[i] * b[i];
  sum = WarpSum(sum);
  if (threadIdx.x % 32 == 0) __nvvm_atom_add_gen_f(out, sum);
}

KERNEL scan_block(int* data) {
  extern __shared__ int buffers[];
  int* from = buffers;
  int* to = buffers + blockDim.x;
  const int t = threadIdx.x;
  from[t] = data[t];
  for (int step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    to[t] = t >= step ? from[t] + from[t - step] : from[t];
    int* const written = to;
    to = from;
    from = written;
  }
  data[t] = from[t];
}

KERNEL scan_warp(int* data) {
  int value = data[threadIdx.x];
  for (int step = 1; step < 32; step *= 2) {
    const int below = __nvvm_shfl_sync_up_i32(kWholeWarp, value, step, 0);
    if (__nvvm_read_ptx_sreg_laneid() >= step) value += below;
  }
  data[threadIdx.x] = value;
}

KERNEL matmul_tiled(int n, const float* a, const float* b, float* c) {
  constexpr int kTile = 8;
  __shared__ float a_tile[kTile][kTile];
  __shared__ float b_tile[kTile][kTile];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = blockIdx.y * kTile + y;
  const int column = blockIdx.x * kTile + x;
  float sum = 0;
  for (int base = 0; base < n; base += kTile) {
    a_tile[y][x] = a[row * n + base + x];
    b_tile[y][x] = b[(base + y) * n + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

KERNEL transpose(int n, const float* in, float* out) {
  __shared__ float tile[8][9];
  tile[threadIdx.y][threadIdx.x] =
      in[(blockIdx.y * 8 + threadIdx.y) * n + blockIdx.x * 8 + threadIdx.x];
  __syncthreads();
  out[(blockIdx.x * 8 + threadIdx.y) * n + blockIdx.y * 8 + threadIdx.x] =
      tile[threadIdx.x][threadIdx.y];
}

KERNEL histogram(int n, const u8* data, u32* bins) {
  __shared__ u32 counts[16];
  if (threadIdx.x < 16) counts[threadIdx.x] = 0;
  __syncthreads();
  for (int i = GlobalIndex(); i < n; i += GridSize()) AtomicAdd(&counts[data[i] >> 4], 1U);
  __syncthreads();
  if (threadIdx.x < 16) AtomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}

// `in` has three more elements than `out` at each end.
KERNEL stencil_halo(const int* in, int* out) {
  __shared__ int window[32 + 6];
  window[threadIdx.x] = in[GlobalIndex()];
  if (threadIdx.x < 6) window[threadIdx.x + 32] = in[GlobalIndex() + 32];
  __syncthreads();
  int sum = 0;
  for (int i = 0; i < 7; ++i) sum += window[threadIdx.x + i];
  out[GlobalIndex()] = sum;
}

KERNEL bitonic_sort(int* data) {
  __shared__ int keys[64];
  const u32 t = threadIdx.x;
  keys[t] = data[t];
  for (u32 size = 2; size <= blockDim.x; size *= 2) {
    for (u32 step = size / 2; step > 0; step /= 2) {
      __syncthreads();
      const u32 other = t ^ step;
      if (other > t && (keys[t] > keys[other]) == ((t & size) == 0)) {
        const int key = keys[t];
        keys[t] = keys[other];
        keys[other] = key;
      }
    }
  }
  __syncthreads();
  data[t] = keys[t];
}

KERNEL softmax(float* rows) {
  const float value = rows[GlobalIndex()];
  float largest = value;
  for (int step = 16; step > 0; step /= 2) {
    largest = __builtin_fmaxf(largest, __nvvm_shfl_sync_bfly_f32(kWholeWarp, largest, step, 31));
  }
  const float weight = __nvvm_ex2_approx_f((value - largest) * 1.44269504F);
  rows[GlobalIndex()] = weight / WarpSum(weight);
}

KERNEL layer_norm(float* rows) {
  const float centred = rows[GlobalIndex()] - WarpSum(rows[GlobalIndex()]) / 32;
  rows[GlobalIndex()] = centred * __nvvm_rsqrt_approx_f(WarpSum(centred * centred) / 32);
}

KERNEL compact_positive(const int* in, int* out) {
  const int value = in[threadIdx.x];
  const u32 kept = __nvvm_vote_ballot_sync(kWholeWarp, value > 0);
  if (value > 0) out[__builtin_popcount(kept & __nvvm_read_ptx_sreg_lanemask_lt())] = value;
}

KERNEL warp_statistics(const int* in, int* out) {
  const int value = in[threadIdx.x];
  int* const own = out + 5 * threadIdx.x;
  own[0] = __builtin_popcount(__nvvm_match_any_sync_i32(kWholeWarp, value));
  own[1] = __nvvm_redux_sync_min(value, kWholeWarp);
  own[2] = __nvvm_vote_any_sync(kWholeWarp, value == 3);
  own[3] = __nvvm_bar0_popc(value < 0);
  own[4] = __nvvm_shfl_sync_idx_i32(kWholeWarp, value, 7, 31);
}

// Each load must stay before the next barrier, and each store after the last.
KERNEL rotate_through_barriers(int* data) {
  __shared__ int ring[64];
  const u32 t = threadIdx.x;
  ring[t] = data[t];
  __syncthreads();
  const int first = ring[(t + 1) % 64];
  __syncthreads();
  ring[t] = first;
  __syncthreads();
  const int second = ring[(t + 1) % 64];
  __syncthreads();
  ring[t] = 0;
  data[t] = 1000 * first + second;
}

struct Totals {
  i64 largest;
  u32 bits;
  u32 locked_sum;
  u32 lock;
  u16 halves[2];
  u8 bytes[4];
  int smallest;
};

KERNEL atomics(const int* in, Totals* totals) {
  const int value = in[GlobalIndex()];
  __atomic_fetch_max(&totals->largest, i64{value} << 33, __ATOMIC_RELAXED);
  __atomic_fetch_min(&totals->smallest, value, __ATOMIC_ACQ_REL);
  __atomic_fetch_xor(&totals->bits, value, __ATOMIC_SEQ_CST);
  AtomicAdd<u16>(&totals->halves[threadIdx.x % 2], value);
  AtomicAdd<u8>(&totals->bytes[threadIdx.x % 4], value);
  for (u32 free = 0; !__atomic_compare_exchange_n(&totals->lock, &free, 1, false, __ATOMIC_ACQUIRE,
                                                  __ATOMIC_RELAXED);) {
    free = 0;
  }
  *static_cast<volatile u32*>(&totals->locked_sum) += value;
  __atomic_store_n(&totals->lock, 0, __ATOMIC_RELEASE);
}
