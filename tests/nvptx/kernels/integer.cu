// Integer kernels, control flow, local memory and calls.
#include "prelude.h"

KERNEL grayscale(const Vector<u8, 4>* pixels, u8* out) {
  const Vector<u8, 4> pixel = pixels[GlobalIndex()];
  out[GlobalIndex()] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8;
}

KERNEL binary_search(int n, const int* sorted, const int* keys, int* positions) {
  int low = 0;
  int high = n;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (sorted[middle] < keys[GlobalIndex()]) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  positions[GlobalIndex()] = low;
}

KERNEL hash64(u64* data) {
  u64 x = data[GlobalIndex()];
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = __builtin_rotateleft64(x, 27) + x % 1000003;
  data[GlobalIndex()] = __builtin_bswap64(x) ^ __builtin_clzl(x | 1);
}

KERNEL gcd(const u64* a, const u64* b, u64* out) {
  u64 x = a[GlobalIndex()];
  u64 y = b[GlobalIndex()];
  while (y != 0) {
    const u64 rest = x % y;
    x = y;
    y = rest;
  }
  out[GlobalIndex()] = x;
}

KERNEL modular_product(const u64* a, const u64* b, u64 modulus, u64* out) {
  const int i = GlobalIndex();
  out[i] = static_cast<unsigned __int128>(a[i]) * b[i] % modulus;
}

KERNEL insertion_sort(int n, int* rows) {
  int items[16];
  int* const row = rows + n * GlobalIndex();
  for (int i = 0; i < n; ++i) {
    int j = i;
    for (; j > 0 && items[j - 1] > row[i]; --j) items[j] = items[j - 1];
    items[j] = row[i];
  }
  for (int i = 0; i < n; ++i) row[i] = items[i];
}

KERNEL bytecode(int n, const u8* code, u32* data) {
  u32 x = data[GlobalIndex()];
  for (int i = 0; i < n; ++i) {
    switch (code[i] % 8) {
      case 0:
        x += 7;
        break;
      case 1:
        x *= 3;
        break;
      case 2:
        x ^= x >> 3;
        break;
      case 3:
        x = ~x;
        break;
      case 4:
        x /= 5;
        break;
      case 5:
        x = __builtin_bitreverse32(x);
        break;
      case 6:
        x -= i;
        break;
      default:
        break;
    }
  }
  data[GlobalIndex()] = x;
}

struct Particle {
  double mass;
  float position[3];
  short charge;
  bool fixed;
};

OUT_OF_LINE Particle Advance(Particle particle, int axis, float step) {
  if (!particle.fixed) particle.position[axis] += step * particle.charge;
  particle.mass *= 2;
  return particle;
}

KERNEL struct_calls(Particle start, float* out) {
  const Particle end = Advance(Advance(start, threadIdx.x % 3, threadIdx.x), 0, 1);
  out[threadIdx.x] = end.mass + end.position[0] + 2 * end.position[1] + start.position[2];
}

struct Table {
  int entries[8];
};

KERNEL table_parameter(Table table, int* out) { out[threadIdx.x] = table.entries[threadIdx.x % 8]; }

KERNEL modified_parameter(Table table, int* out) {
  table.entries[threadIdx.x % 8] = -1;
  out[threadIdx.x] = table.entries[threadIdx.x / 4];
}

OUT_OF_LINE int Twice(int x) { return 2 * x; }
OUT_OF_LINE int Square(int x) { return x * x; }
OUT_OF_LINE int Fibonacci(int n) { return n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2); }
__device__ int (*operations[])(int) = {Twice, Square, Fibonacci};

KERNEL indirect_calls(int* out) { out[threadIdx.x] = operations[threadIdx.x % 3](threadIdx.x % 8); }

OUT_OF_LINE void Increment(int* anywhere) { ++*anywhere; }

__device__ int counters[32] = {5, 6};
__device__ int* second_counter = &counters[1];

KERNEL generic_pointers(int* out) {
  __shared__ int shared[32];
  const int t = threadIdx.x;
  int local = 100;
  shared[t] = 200;
  Increment(t % 3 == 0 ? &local : t % 3 == 1 ? &shared[t] : &out[t]);
  out[t] += local + shared[t] + *second_counter;
}

OUT_OF_LINE double SumPairs(int count, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, count);
  double sum = 0;
  for (int i = 0; i < count; ++i) {
    sum += __builtin_va_arg(list, int);
    sum += __builtin_va_arg(list, double);
  }
  __builtin_va_end(list);
  return sum;
}

KERNEL varargs(double* out) { out[threadIdx.x] = SumPairs(2, int(threadIdx.x), 0.5, 10, 0.25); }

KERNEL inline_asm(const u64* a, const u64* b, u64* out) {
  const int i = GlobalIndex();
  u32 low;
  u32 high;
  asm("{ .reg .b32 t; add.cc.u32 t, %2, %4; addc.u32 %1, %3, %5; add.u32 %0, t, %6; }"
      : "=r"(low), "=r"(high)
      : "r"(u32(a[i])), "r"(u32(a[i] >> 32)), "r"(u32(b[i])), "r"(u32(b[i] >> 32)), "n"(0));
  u64 sum = u64{high} << 32 | low;
  asm volatile("not.b64 %0, %0;" : "+l"(sum));
  out[i] = sum;
}

extern "C" __device__ int printf(const char*, ...);

KERNEL print(int value) { printf("%d %f %ld\n", value, value / 2.0, i64{value} << 40); }
