#include "tests/nvptx/kernel_cases.h"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <complex>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "tests/nvptx/trial.h"

namespace dagd::ptx {
namespace {

using Floats = std::vector<float>;
using Ints = std::vector<int>;
using Words = std::vector<uint64_t>;

constexpr LaunchShape kOneWarp = {{1}, {32}};
constexpr LaunchShape kTwoWarpBlocks = {{2}, {32}};
constexpr LaunchShape kOneBlock = {{1}, {64}};
constexpr LaunchShape kSquare = {{2, 2}, {8, 8}};

// The sum of term(i) for i in [begin, end).
template <typename Function>
double Sum(int begin, int end, Function term) {
  double sum = 0;
  for (int i = begin; i < end; ++i) sum += term(i);
  return sum;
}

void Saxpy(Trial& t) {
  Floats x = t.Random<float>(150), y = t.Random<float>(150), old = y;
  t.Launch(kTwoWarpBlocks, {150, 3.0F, x, y});
  t.Expect(y, [&](int i) { return 3 * x[i] + old[i]; });
}

void AddFloat4(Trial& t) {
  Floats a = t.Random<float>(256), b = t.Random<float>(256), out(256);
  t.Launch(kTwoWarpBlocks, {a, b, out});
  t.Expect(out, [&](int i) { return a[i] + b[i]; });
}

void Matmul(Trial& t) {
  Floats a = t.Random<float>(256), b = t.Random<float>(256), c(256);
  t.Launch(kSquare, {16, a, b, c});
  t.Expect(c, [&](int i) {
    return Sum(0, 16, [&](int k) { return a[i / 16 * 16 + k] * b[k * 16 + i % 16]; });
  });
}

void Jacobi(Trial& t) {
  std::vector<double> in = t.Random<double>(15 * 13), out(in.size());
  t.Launch(kSquare, {15, 13, in, out});
  t.Expect(out, [&](int i) {
    const bool edge = i % 15 == 0 || i % 15 == 14 || i / 15 == 0 || i / 15 == 12;
    return edge ? 0 : (in[i - 1] + in[i + 1] + in[i - 15] + in[i + 15]) / 4;
  });
}

void Convolve(Trial& t) {
  Floats in = t.Random<float>(64), out(64);
  t.Launch(kTwoWarpBlocks, {64, in, out});
  const auto at = [&](int i) { return i < 0 || i >= 64 ? 0 : in[i]; };
  t.Expect(out, [&](int i) {
    return (at(i - 2) + 4 * at(i - 1) + 6 * at(i) + 4 * at(i + 1) + at(i + 2)) / 16;
  });
}

void Spmv(Trial& t) {
  Ints starts = t.Random<int>(65, 0, 300), columns = t.Random<int>(300, 0, 39);
  std::ranges::sort(starts);
  Floats values = t.Random<float>(300), x = t.Random<float>(40), y(64);
  t.Launch(kTwoWarpBlocks, {starts, columns, values, x, y});
  t.Expect(y, [&](int row) {
    return Sum(starts[row], starts[row + 1], [&](int i) { return values[i] * x[columns[i]]; });
  });
}

void Nbody(Trial& t) {
  Floats bodies = t.Random<float>(128), pull(32);
  t.Launch(kOneWarp, {31, bodies, pull});
  const auto force = [&](int self, int other) {
    const auto d = [&](int axis) { return bodies[4 * other + axis] - bodies[4 * self + axis]; };
    return bodies[4 * other + 3] * d(0) /
           std::pow(d(0) * d(0) + d(1) * d(1) + d(2) * d(2) + 1, 1.5);
  };
  t.Expect(pull, [&](int i) { return Sum(0, 31, [&](int j) { return force(i, j); }); }, 1e-5);
}

void Mandelbrot(Trial& t) {
  Ints counts(12 * 8);
  t.Launch({{1}, {12, 8}}, {counts});
  t.Expect(counts, [&](int i) {
    const int row = i / 12;
    const std::complex<double> c(i % 12 / 4.0 - 2, row / 4.0 - 1);
    int count = 0;
    for (std::complex<double> z; count < 4 && std::norm(z) <= 4; z = z * z + c) ++count;
    return count;
  });
}

void NearestCentre(Trial& t) {
  Floats centres = t.Random<float>(14), points = t.Random<float>(128);
  Ints nearest(64);
  t.Launch(kTwoWarpBlocks, {7, centres, points, nearest});
  t.Expect(nearest, [&](int i) {
    return std::ranges::min({0, 1, 2, 3, 4, 5, 6}, {}, [&](int c) {
      return std::abs(centres[2 * c] - points[2 * i]) +
             std::abs(centres[2 * c + 1] - points[2 * i + 1]);
    });
  });
}

void HalfAxpy(Trial& t) {
  Floats x = t.Random<float>(64), y = t.Random<float>(64), scratch(32), out(32);
  t.Launch(kOneWarp, {x, y, scratch, out});
  t.Expect(out, [&](int i) { return 2 * (x[2 * i] - x[2 * i + 1]) + y[2 * i] - y[2 * i + 1]; });
}

void BfloatRelu(Trial& t) {
  Floats x = t.Random<float>(32), scratch(16), out(32);
  t.Launch(kOneWarp, {x, scratch, out});
  t.Expect(out, [&](int i) { return std::max(2 * x[i], 0.0F); });
}

void IntegerToBfloat(Trial& t) {
  std::vector<int64_t> in = t.RandomBits<int64_t>(32);
  in[0] = 0x0101'0001;  // Just over a tie, which a detour through float would lose.
  in[1] = -0x0101'0000'0000'0001;
  in[2] = 0;
  std::vector<uint16_t> out(96);
  t.Launch(kOneWarp, {in, out});
  t.Expect(out, [&](int i) {
    const int64_t x = in[i / 3];
    const int64_t sources[] = {x, static_cast<int32_t>(x), static_cast<uint32_t>(x)};
    int exponent = 0;
    const long double fraction = std::frexp(static_cast<long double>(sources[i % 3]), &exponent);
    const auto rounded = static_cast<float>(std::ldexp(std::rint(fraction * 256), exponent - 8));
    return std::bit_cast<uint32_t>(rounded) >> 16;
  });
}

void Quantize(Trial& t) {
  Floats x = t.Random<float>(64);
  std::vector<int8_t> out(64);
  t.Launch(kOneBlock, {x, 8.5F, out});
  t.Expect(out, [&](int i) { return std::clamp(std::rint(x[i] * 8.5), -128.0, 127.0); });
}

void ReduceShared(Trial& t) {
  Ints in = t.Random<int>(192), out(3);
  t.Launch({{3}, {64}}, {in, out});
  t.Expect(out, [&](int b) { return Sum(64 * b, 64 * b + 64, [&](int i) { return in[i]; }); });
}

void DotProduct(Trial& t) {
  Floats a = t.Random<float>(200), b = t.Random<float>(200), out(1);
  t.Launch(kTwoWarpBlocks, {200, a, b, out});
  t.ExpectEqual(out, {std::inner_product(a.begin(), a.end(), b.begin(), 0.0F)});
}

template <uint32_t kThreads>
void Scan(Trial& t) {
  Ints data = t.Random<int>(kThreads), expected = data;
  std::partial_sum(data.begin(), data.end(), expected.begin());
  t.Launch({{1}, {kThreads}, 2 * kThreads * sizeof(int)}, {data});
  t.ExpectEqual(data, expected);
}

void Transpose(Trial& t) {
  Floats in = t.Random<float>(256), out(256);
  t.Launch(kSquare, {16, in, out});
  t.Expect(out, [&](int i) { return in[i % 16 * 16 + i / 16]; });
}

void Histogram(Trial& t) {
  std::vector<uint8_t> data = t.RandomBits<uint8_t>(500);
  Ints bins(16);
  t.Launch(kTwoWarpBlocks, {500, data, bins});
  t.Expect(bins, [&](int bin) { return Sum(0, 500, [&](int i) { return data[i] / 16 == bin; }); });
}

void StencilHalo(Trial& t) {
  Ints in = t.Random<int>(70), out(64);
  t.Launch(kTwoWarpBlocks, {in, out});
  t.Expect(out, [&](int i) { return Sum(i, i + 7, [&](int k) { return in[k]; }); });
}

void BitonicSort(Trial& t) {
  Ints data = t.RandomBits<int>(64), expected = data;
  std::ranges::sort(expected);
  t.Launch(kOneBlock, {data});
  t.ExpectEqual(data, expected);
}

// The sum of term(x) over the row of 32 that holds element i.
template <typename Function>
double RowSum(const Floats& rows, int i, Function term) {
  return Sum(i / 32 * 32, i / 32 * 32 + 32, [&](int k) { return term(rows[k]); });
}

void Softmax(Trial& t) {
  Floats in = t.Random<float>(64, -4, 4), rows = in;
  t.Launch(kTwoWarpBlocks, {rows});
  const auto weight = [](double x) { return std::exp(x); };
  t.Expect(rows, [&](int i) { return weight(in[i]) / RowSum(in, i, weight); }, 1e-5);
}

void LayerNorm(Trial& t) {
  Floats in = t.Random<float>(64), rows = in;
  t.Launch(kTwoWarpBlocks, {rows});
  const auto normalized = [&](int i) {
    const double mean = RowSum(in, i, std::identity()) / 32;
    const double squares = RowSum(in, i, [&](double x) { return (x - mean) * (x - mean); });
    return (in[i] - mean) / std::sqrt(squares / 32);
  };
  t.Expect(rows, normalized, 1e-5);
}

void CompactPositive(Trial& t) {
  Ints in = t.Random<int>(32), out(32), expected(32);
  std::ranges::copy_if(in, expected.begin(), [](int x) { return x > 0; });
  t.Launch(kOneWarp, {in, out});
  t.ExpectEqual(out, expected);
}

void WarpStatistics(Trial& t) {
  Ints in = t.Random<int>(32, -4, 4), out(160);
  t.Launch(kOneWarp, {in, out});
  t.Expect(out, [&](int i) {
    const int64_t own[] = {std::ranges::count(in, in[i / 5]), std::ranges::min(in),
                           std::ranges::contains(in, 3),
                           std::ranges::count_if(in, [](int x) { return x < 0; }), in[7]};
    return own[i % 5];
  });
}

void RotateThroughBarriers(Trial& t) {
  Ints in = t.Random<int>(64), data = in;
  t.Launch(kOneBlock, {data});
  t.Expect(data, [&](int i) { return 1000 * in[(i + 1) % 64] + in[(i + 2) % 64]; });
}

void Atomics(Trial& t) {
  Ints in = t.Random<int>(16, -1000, 1000), totals(8);
  t.Launch({{2}, {8}}, {in, totals});
  int bits = 0;
  std::array<uint16_t, 2> halves{};
  std::array<uint8_t, 4> bytes{};
  for (int i = 0; i < 16; ++i) {
    bits ^= in[i];
    halves[i % 2] += in[i];
    bytes[i % 4] += in[i];
  }
  t.ExpectEqual(totals,
                {0, 2 * std::ranges::max(in), bits, std::reduce(in.begin(), in.end()), 0,
                 std::bit_cast<int>(halves), std::bit_cast<int>(bytes), std::ranges::min(in)});
}

void Grayscale(Trial& t) {
  std::vector<uint8_t> pixels = t.RandomBits<uint8_t>(256), out(64);
  t.Launch(kOneBlock, {pixels, out});
  t.Expect(out, [&](int i) {
    return (77 * pixels[4 * i] + 150 * pixels[4 * i + 1] + 29 * pixels[4 * i + 2]) / 256;
  });
}

void BinarySearch(Trial& t) {
  Ints sorted = t.Random<int>(50), keys = t.Random<int>(64, -25, 25), positions(64);
  std::ranges::sort(sorted);
  t.Launch(kOneBlock, {50, sorted, keys, positions});
  t.Expect(positions,
           [&](int i) { return std::ranges::lower_bound(sorted, keys[i]) - sorted.begin(); });
}

void Hash64(Trial& t) {
  Words in = t.RandomBits<uint64_t>(64), data = in;
  t.Launch(kOneBlock, {data});
  t.Expect(data, [&](int i) {
    uint64_t x = (in[i] ^ in[i] >> 30) * 0xbf58476d1ce4e5b9;
    x = std::rotl(x, 27) + x % 1000003;
    return __builtin_bswap64(x) ^ std::countl_zero(x | 1);
  });
}

void Gcd(Trial& t) {
  Words a = t.RandomBits<uint64_t>(32), b = t.Random<uint64_t>(32, 0, 1000), out(32);
  t.Launch(kOneWarp, {a, b, out});
  t.Expect(out, [&](int i) { return std::gcd(a[i], b[i]); });
}

void ModularProduct(Trial& t) {
  constexpr uint64_t kModulus = 0xffffffff00000001;
  Words a = t.RandomBits<uint64_t>(32), b = t.RandomBits<uint64_t>(32), out(32);
  t.Launch(kOneWarp, {a, b, kModulus, out});
  t.Expect(out, [&](int i) { return static_cast<unsigned __int128>(a[i]) * b[i] % kModulus; });
}

void InsertionSort(Trial& t) {
  Ints rows = t.Random<int>(32 * 11), expected = rows;
  for (auto row = expected.begin(); row != expected.end(); row += 11) std::sort(row, row + 11);
  t.Launch(kOneWarp, {11, rows});
  t.ExpectEqual(rows, expected);
}

void Bytecode(Trial& t) {
  std::vector<uint8_t> code = t.RandomBits<uint8_t>(41);
  std::vector<uint32_t> in = t.RandomBits<uint32_t>(32), data = in;
  t.Launch(kOneWarp, {41, code, data});
  t.Expect(data, [&](int thread) {
    uint32_t x = in[thread];
    for (uint32_t i = 0; i < 41; ++i) {
      uint32_t reversed = 0;
      for (int bit = 0; bit < 32; ++bit) reversed = reversed << 1 | (x >> bit & 1);
      x = std::array{x + 7, x * 3, x ^ x >> 3, ~x, x / 5, reversed, x - i, x}[code[i] % 8];
    }
    return x;
  });
}

void StructCalls(Trial& t) {
  const struct {
    double mass = 1.5;
    float position[3] = {1, 2, 3};
    int16_t charge = -2;
    bool fixed = false;
  } start;
  Floats out(32);
  t.Launch(kOneWarp, {start, out});
  t.Expect(out, [](int i) { return 12 - std::array{2 * i, 4 * i, 0}[i % 3]; });
}

template <bool kModified>
void TableParameter(Trial& t) {
  const std::array<int, 8> table = {3, 1, 4, 15, 9, 2, 6, 5};
  Ints out(32);
  t.Launch(kOneWarp, {table, out});
  t.Expect(out, [&](int i) {
    if (kModified) return i / 4 == i % 8 ? -1 : table[i / 4];
    return table[i % 8];
  });
}

void IndirectCalls(Trial& t) {
  Ints out(32);
  t.Launch(kOneWarp, {out});
  t.Expect(out, [](int i) {
    const int x = i % 8;
    return std::array{2 * x, x * x, std::array{0, 1, 1, 2, 3, 5, 8, 13}[x]}[i % 3];
  });
}

void GenericPointers(Trial& t) {
  Ints in = t.Random<int>(32), out = in;
  t.Launch(kOneWarp, {out});
  t.Expect(out, [&](int i) { return in[i] + 100 + 200 + 6 + 1; });
}

void Varargs(Trial& t) {
  std::vector<double> out(32);
  t.Launch(kOneWarp, {out});
  t.Expect(out, [](int i) { return i + 10.75; });
}

void InlineAsm(Trial& t) {
  Words a = t.RandomBits<uint64_t>(32), b = t.RandomBits<uint64_t>(32), out(32);
  t.Launch(kOneWarp, {a, b, out});
  t.Expect(out, [&](int i) { return ~(a[i] + b[i]); });
}

struct Entry {
  const char* module;
  const char* kernel;
  void (*check)(Trial&);
};

constexpr Entry kEntries[] = {
    {"numeric", "saxpy", Saxpy},
    {"numeric", "add_float4", AddFloat4},
    {"numeric", "matmul_naive", Matmul},
    {"numeric", "jacobi_2d", Jacobi},
    {"numeric", "convolve", Convolve},
    {"numeric", "spmv", Spmv},
    {"numeric", "nbody", Nbody},
    {"numeric", "mandelbrot", Mandelbrot},
    {"numeric", "nearest_centre", NearestCentre},
    {"numeric", "half_axpy", HalfAxpy},
    {"numeric", "bfloat_relu", BfloatRelu},
    {"numeric", "integer_to_bfloat", IntegerToBfloat},
    {"numeric", "quantize", Quantize},
    {"cooperative", "reduce_shared", ReduceShared},
    {"cooperative", "dot_product", DotProduct},
    {"cooperative", "scan_block", Scan<64>},
    {"cooperative", "scan_warp", Scan<32>},
    {"cooperative", "matmul_tiled", Matmul},
    {"cooperative", "transpose", Transpose},
    {"cooperative", "histogram", Histogram},
    {"cooperative", "stencil_halo", StencilHalo},
    {"cooperative", "bitonic_sort", BitonicSort},
    {"cooperative", "softmax", Softmax},
    {"cooperative", "layer_norm", LayerNorm},
    {"cooperative", "compact_positive", CompactPositive},
    {"cooperative", "warp_statistics", WarpStatistics},
    {"cooperative", "rotate_through_barriers", RotateThroughBarriers},
    {"cooperative", "atomics", Atomics},
    {"integer", "grayscale", Grayscale},
    {"integer", "binary_search", BinarySearch},
    {"integer", "hash64", Hash64},
    {"integer", "gcd", Gcd},
    {"integer", "modular_product", ModularProduct},
    {"integer", "insertion_sort", InsertionSort},
    {"integer", "bytecode", Bytecode},
    {"integer", "struct_calls", StructCalls},
    {"integer", "table_parameter", TableParameter<false>},
    {"integer", "modified_parameter", TableParameter<true>},
    {"integer", "indirect_calls", IndirectCalls},
    {"integer", "generic_pointers", GenericPointers},
    {"integer", "varargs", Varargs},
    {"integer", "inline_asm", InlineAsm},
};

// A kernel of kinds.ll maps 128 bytes to 256. The same IR, compiled for the host, says to which.
void CompareWithHost(Trial& t, const std::string& library, const std::string& kernel) {
  void* const handle = dlopen(library.c_str(), RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error("cannot load " + library);
  auto* const host = reinterpret_cast<void (*)(void*, void*)>(dlsym(handle, kernel.c_str()));
  for (int round = 0; round < 32; ++round) {
    std::vector<uint8_t> in = t.RandomBits<uint8_t>(128), out(256);
    if (round % 2 == 1) {  // Runs of equal bytes reach carries, ties and equal operands.
      for (uint8_t& byte : in) byte = std::array{0, 0, 0, 0, 0xff, 0xff, 0x80, 1}[byte % 8];
    }
    alignas(64) std::array<uint8_t, 128> host_in{};
    alignas(64) std::array<uint8_t, 256> host_out{};
    std::ranges::copy(in, host_in.begin());
    host(host_in.data(), host_out.data());
    t.Launch({}, {in, out});
    t.Expect(out, [&](int i) { return host_out[i]; });
  }
}

}  // namespace

std::vector<KernelCase> KernelCases(const std::string& kernel_directory) {
  std::vector<KernelCase> cases;
  const auto add = [&](const std::string& module, const std::string& kernel,
                       const std::function<void(Trial&)>& check) {
    cases.push_back({module, kernel, [=](Device& device) {
                       Trial trial(device, kernel);
                       check(trial);
                     }});
  };
  for (const Entry& entry : kEntries) add(entry.module, entry.kernel, entry.check);

  constexpr std::string_view kDefinition = "define ptx_kernel void @";
  for (const std::string module : {"kinds", "beyond_llc", "operations"}) {
    const std::string stem = std::filesystem::path(kernel_directory) / module;
    std::ifstream text(stem + ".ll");
    if (!text) throw std::runtime_error("cannot read " + stem + ".ll");
    for (std::string line; std::getline(text, line);) {
      if (!line.starts_with(kDefinition)) continue;
      const std::string name = line.substr(kDefinition.size(), line.find('(') - kDefinition.size());
      add(module, name, [=](Trial& trial) { CompareWithHost(trial, stem + "_host.so", name); });
    }
  }
  return cases;
}

}  // namespace dagd::ptx
