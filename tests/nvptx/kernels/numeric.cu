// Floating-point kernels whose threads do not cooperate.
#include "prelude.h"

KERNEL saxpy(int n, float a, const float* __restrict__ x, float* __restrict__ y) {
  for (int i = GlobalIndex(); i < n; i += GridSize()) y[i] = a * x[i] + y[i];
}

KERNEL add_float4(const Vector<float, 4>* a, const Vector<float, 4>* b, Vector<float, 4>* out) {
  out[GlobalIndex()] = a[GlobalIndex()] + b[GlobalIndex()];
}

KERNEL matmul_naive(int n, const float* a, const float* b, float* c) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int column = GlobalIndex();
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

KERNEL jacobi_2d(int width, int height, const double* __restrict__ in, double* __restrict__ out) {
  const int x = GlobalIndex();
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  const int i = y * width + x;
  out[i] = 0.25 * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
}

__constant__ float kTaps[5] = {1, 4, 6, 4, 1};

KERNEL convolve(int n, const float* in, float* out) {
  const int i = GlobalIndex();
  float sum = 0;
  for (int k = 0; k < 5; ++k) {
    if (i + k - 2 >= 0 && i + k - 2 < n) sum += kTaps[k] * in[i + k - 2];
  }
  out[i] = sum / 16;
}

KERNEL spmv(const int* __restrict__ starts, const int* __restrict__ columns,
            const float* __restrict__ values, const float* __restrict__ x, float* __restrict__ y) {
  const int row = GlobalIndex();
  float sum = 0;
  for (int i = starts[row]; i < starts[row + 1]; ++i) sum += values[i] * x[columns[i]];
  y[row] = sum;
}

KERNEL nbody(int n, const Vector<float, 4>* bodies, float* pull) {
  const Vector<float, 4> self = bodies[GlobalIndex()];
  float sum = 0;
  for (int i = 0; i < n; ++i) {
    const Vector<float, 4> d = bodies[i] - self;
    const float square = d.x * d.x + d.y * d.y + d.z * d.z + 1;
    sum += bodies[i].w * d.x / (square * __builtin_sqrtf(square));
  }
  pull[GlobalIndex()] = sum;
}

KERNEL mandelbrot(int* counts) {
  const double cx = threadIdx.x / 4.0 - 2;
  const double cy = threadIdx.y / 4.0 - 1;
  double x = 0;
  double y = 0;
  int count = 0;
  for (; count < 4 && x * x + y * y <= 4; ++count) {
    const double next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  counts[threadIdx.y * blockDim.x + threadIdx.x] = count;
}

KERNEL nearest_centre(int centre_count, const float* centres, const float* points, int* nearest) {
  const float x = points[2 * GlobalIndex()];
  const float y = points[2 * GlobalIndex() + 1];
  float best = __builtin_inff();
  int choice = -1;
  for (int i = 0; i < centre_count; ++i) {
    const float distance =
        __builtin_fabsf(centres[2 * i] - x) + __builtin_fabsf(centres[2 * i + 1] - y);
    if (distance < best) {
      best = distance;
      choice = i;
    }
  }
  nearest[GlobalIndex()] = choice;
}

KERNEL half_axpy(const float* x, const float* y, Vector<_Float16, 2>* scratch, float* out) {
  const int i = GlobalIndex();
  const Vector<_Float16, 2> a = {_Float16(x[2 * i]), _Float16(x[2 * i + 1])};
  const Vector<_Float16, 2> b = {_Float16(y[2 * i]), _Float16(y[2 * i + 1])};
  scratch[i] = a * _Float16(2) + b;
  out[i] = float(scratch[i].x) - float(scratch[i].y);
}

KERNEL bfloat_relu(const float* x, __bf16* scratch, float* out) {
  const int i = GlobalIndex();
  const __bf16 value = __bf16(x[i]);
  scratch[i] = value > __bf16(0) ? value + value : __bf16(0);
  out[i] = scratch[i];
}

KERNEL quantize(const float* x, float scale, signed char* out) {
  const float rounded = __builtin_rintf(x[GlobalIndex()] * scale);
  out[GlobalIndex()] = int(__builtin_fminf(__builtin_fmaxf(rounded, -128), 127));
}

KERNEL integer_to_bfloat(const i64* in, __bf16* out) {
  const i64 x = in[threadIdx.x];
  out[3 * threadIdx.x] = __bf16(x);
  out[3 * threadIdx.x + 1] = __bf16(int(x));
  out[3 * threadIdx.x + 2] = __bf16(u32(x));
}
