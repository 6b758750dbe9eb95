// The toolkit's half, bfloat, wmma, asynchronous-copy and math headers.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

namespace wmma = nvcuda::wmma;

extern "C" __global__ void half_gelu(int n, const __half2* in, __half2* out, __half* total) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const __half2 x = in[i];
  const __half2 sigmoid = h2rcp(__float2half2_rn(1) + h2exp(__float2half2_rn(-1.702F) * x));
  out[i] = __hfma2(x, sigmoid, __shfl_xor_sync(~0U, x, 1));
  atomicAdd(total, __hmax(__low2half(x), __high2half(x)));
}

extern "C" __global__ void bfloat_scale(const __nv_bfloat162* in, float scale, float2* out) {
  out[threadIdx.x] = __bfloat1622float2(in[threadIdx.x] * __float2bfloat162_rn(scale));
}

template <typename Input, typename Output>
__device__ void Gemm(int n, const Input* a, const Input* b, Output* c) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, Input, wmma::row_major> a_part;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, Input, wmma::col_major> b_part;
  wmma::fragment<wmma::accumulator, 16, 16, 16, Output> sum;
  wmma::fill_fragment(sum, 0);
  for (int k = 0; k < n; k += 16) {
    wmma::load_matrix_sync(a_part, a + 16 * blockIdx.y * n + k, n);
    wmma::load_matrix_sync(b_part, b + 16 * blockIdx.x * n + k, n);
    wmma::mma_sync(sum, a_part, b_part, sum);
  }
  wmma::store_matrix_sync(c + 16 * (blockIdx.y * n + blockIdx.x), sum, n, wmma::mem_row_major);
}

extern "C" __global__ void wmma_half(int n, const half* a, const half* b, half* c) {
  Gemm(n, a, b, c);
}

extern "C" __global__ void wmma_mixed(int n, const half* a, const half* b, float* c) {
  Gemm(n, a, b, c);
}

extern "C" __global__ void wmma_bfloat(int n, const nv_bfloat16* a, const nv_bfloat16* b,
                                       float* c) {
  Gemm(n, a, b, c);
}

extern "C" __global__ void wmma_int8(int n, const signed char* a, const signed char* b, int* c) {
  Gemm(n, a, b, c);
}

extern "C" __global__ void __launch_bounds__(256, 2)
    black_scholes(const float* __restrict__ prices, const float* __restrict__ years, float* calls) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float spread = 0.3F * sqrtf(years[i]);
  const float d = (logf(__ldg(prices + i) / 100) + 0.065F * years[i]) / spread;
  calls[i] = prices[i] * normcdff(d) - 100 * expf(-0.02F * years[i]) * normcdff(d - spread);
}

extern "C" __global__ void trigonometry(double* data) {
  const double x = data[threadIdx.x];
  data[threadIdx.x] = sin(x) + pow(x, 1.5) + atan2(x, 2.0);
}
