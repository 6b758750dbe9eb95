#include <algorithm>
#include <numeric>

#include "gmock/gmock.h"
#include "tests/nvptx/interpreter/interpreter.h"
#include "tests/nvptx/kernel_cases.h"
#include "tests/nvptx/requirements.h"
#include "tests/nvptx/tools.h"
#include "tests/nvptx/trial.h"

namespace dagd::ptx {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

using Compiler = std::string (*)(const std::string&, const Options&);

void RunModule(Compiler compile, const std::string& module, const Options& options) {
  Interpreter interpreter;
  interpreter.Load(compile(KernelIr(module), options));
  int count = 0;
  for (const KernelCase& each : KernelCases(kKernelDirectory)) {
    // llc rounds twice there.
    if (compile == CompileWithLlc && each.kernel == "integer_to_bfloat") continue;
    if (each.module != module) continue;
    EXPECT_NO_THROW(each.check(interpreter)) << each.kernel;
    ++count;
  }
  EXPECT_GT(count, 0);
}

// The interpreter is trusted as far as this goes.
TEST(Interpreter, RunsLlcsPtxToTheHostsResults) {
  for (const char* module : {"numeric", "cooperative", "integer", "kinds", "operations"}) {
    RunModule(CompileWithLlc, module, GpuOptions("sm_80"));
  }
  RunModule(CompileWithLlc, "operations", GpuOptions("sm_90"));
}

TEST(Interpreter, FaultsOnWhatAGpuMightLetPass) {
  const auto run = [](const std::string& body) {
    return [=] {
      Interpreter interpreter;
      interpreter.Load(".shared .align 4 .b8 s[8]; .entry k() { .reg .b32 %r; .reg .pred %p; " +
                       body + " ret; }");
      interpreter.Launch("k", {{1}, {2}}, {});
    };
  };
  const auto faults = [](const char* why) { return ThrowsMessage<std::exception>(HasSubstr(why)); };
  EXPECT_THAT(run("ld.shared.b32 %r, [s+8];"), faults("out of bounds"));
  EXPECT_THAT(run("ld.shared.b32 %r, [s+2];"), faults("misaligned"));
  EXPECT_THAT(run("ld.b32 %r, [s];"), faults("space"));
  EXPECT_THAT(run("setp.eq.s32 %p, %tid.x, 0; @%p bar.sync 0; @!%p bar.sync 0;"),
              faults("deadlock"));
}

struct Configuration {
  const char* module;
  const char* cpu;
  int opt_level = 2;
};

class Kernels : public testing::TestWithParam<Configuration> {
 protected:
  static Options options() {
    Options options = GpuOptions(GetParam().cpu);
    options.opt_level = GetParam().opt_level;
    return options;
  }
};

TEST_P(Kernels, ComputeTheHostsResults) {
  RunModule(CompileWithDagd, GetParam().module, options());
}

TEST_P(Kernels, AreAcceptedByPtxas) {
  DAGD_REQUIRE_PTXAS();
  EXPECT_FALSE(
      Assemble(CompileWithDagd(KernelIr(GetParam().module), options()), GetParam().cpu).empty());
}

constexpr Configuration kConfigurations[] = {
    {"numeric", "sm_75"},        {"numeric", "sm_80"},     {"numeric", "sm_90"},
    {"numeric", "sm_80", 0},     {"cooperative", "sm_80"}, {"cooperative", "sm_120"},
    {"cooperative", "sm_80", 0}, {"integer", "sm_80"},     {"integer", "sm_90", 0},
    {"kinds", "sm_75"},          {"kinds", "sm_90"},       {"kinds", "sm_80", 0},
    {"beyond_llc", "sm_80"},     {"operations", "sm_75"},  {"operations", "sm_80"},
    {"operations", "sm_90", 0},
};

INSTANTIATE_TEST_SUITE_P(All, Kernels, testing::ValuesIn(kConfigurations), [](const auto& each) {
  return std::string(each.param.module) + "_" + each.param.cpu + "_O" +
         std::to_string(each.param.opt_level);
});

TEST(ShortPointers, GiveTheSameResults) {
  const Compiler compile = [](const std::string& ir, const Options& options) {
    return CompileWithDagd(WithShortPointers(ir), options);
  };
  RunModule(compile, "cooperative", GpuOptions("sm_80"));
  RunModule(compile, "numeric", GpuOptions("sm_80"));
  DAGD_REQUIRE_PTXAS();
  EXPECT_NO_THROW(Assemble(compile(KernelIr("cooperative"), GpuOptions("sm_80")), "sm_80"));
}

TEST(Printf, PassesItsArguments) {
  for (const Compiler compile : {CompileWithLlc, CompileWithDagd}) {
    Interpreter interpreter;
    interpreter.Load(compile(KernelIr("integer"), GpuOptions("sm_80")));
    interpreter.Launch("print", {}, {-3});
    EXPECT_EQ(interpreter.printed(), "-3 -1.500000 -3298534883328\n");
  }
}

TEST(InlineAsm, TakesShortVectorsPacked) {
  constexpr char kIr[] = R"(
    define ptx_kernel void @f(ptr %data) {
      %bytes = load <4 x i8>, ptr %data
      %doubled = add <4 x i8> %bytes, %bytes
      %both = call {<2 x i16>, <2 x i32>} asm "add.u32 $0, $2, $3; mov.b64 $1, $4;", "=r,=l,r,0,l"(
          <4 x i8> %doubled, <2 x i16> <i16 1, i16 256>, <4 x i16> <i16 1, i16 2, i16 3, i16 4>)
      %halves = extractvalue {<2 x i16>, <2 x i32>} %both, 0
      %words = extractvalue {<2 x i16>, <2 x i32>} %both, 1
      %widened = zext <2 x i16> %halves to <2 x i32>
      %all = shufflevector <2 x i32> %widened, <2 x i32> %words, <4 x i32> <i32 0, i32 1, i32 3, i32 2>
      store <4 x i32> %all, ptr %data
      ret void
    })";
  Interpreter interpreter;
  interpreter.Load(CompileWithDagd(kIr, GpuOptions("sm_80")));
  std::vector<uint32_t> data = {0x0403'0281, 0, 0, 0};
  interpreter.Launch("f", {}, {data});
  EXPECT_EQ(data, (std::vector<uint32_t>{0x0403, 0x0906, 0x4'0003, 0x2'0001}));
}

void CheckCub(Device& device) {
  constexpr LaunchShape kShape = {{1}, {128}};
  Trial sort(device, "block_sort");
  std::vector<int> keys = sort.RandomBits<int>(512);
  std::vector<int> expected = keys;
  std::ranges::sort(expected);
  sort.Launch(kShape, {keys});
  EXPECT_EQ(keys, expected);

  Trial pairs(device, "block_sort_pairs");
  std::vector<float> weights = pairs.Random<float>(512, -999, 999);
  std::vector<int64_t> values(weights.begin(), weights.end());
  std::vector<int64_t> descending = values;
  std::ranges::sort(descending, std::greater());
  pairs.Launch(kShape, {weights, values});
  EXPECT_EQ(values, descending);

  keys = sort.Random<int>(512);
  std::partial_sum(keys.begin(), keys.end(), expected.begin());
  device.Launch("block_scan", kShape, {keys});
  EXPECT_EQ(keys, expected);

  std::vector<double> terms = sort.Random<double>(512);
  const double sum = std::reduce(terms.begin(), terms.end());
  device.Launch("block_reduce", kShape, {terms});
  EXPECT_EQ(terms[0], sum);
}

TEST(Toolkit, CubSortsScansAndReduces) {
  DAGD_REQUIRE_PTXAS();
  DAGD_SKIP_WITHOUT(HasToolkitHeaders(), "CUB");
  const std::string ir = ToolkitIr("cub");
  const std::string ptx = CompileWithDagd(ir, GpuOptions(""));
  EXPECT_EQ(Assemble(ptx, "sm_80").size(), 4);
  for (const std::string& each : {CompileWithLlc(ir, GpuOptions("sm_80")), ptx}) {
    Interpreter interpreter;
    interpreter.Load(each);
    CheckCub(interpreter);
  }
}

TEST(Toolkit, HalfAndWmmaKernelsAreAcceptedByPtxas) {
  DAGD_REQUIRE_PTXAS();
  DAGD_SKIP_WITHOUT(HasToolkitHeaders(), "the headers");
  EXPECT_EQ(Assemble(CompileWithDagd(ToolkitIr("tensor"), GpuOptions("")), "sm_80").size(), 8);
}

TEST(Libdevice, IsAcceptedByPtxas) {
  DAGD_REQUIRE_PTXAS();
  DAGD_SKIP_WITHOUT(!LibdevicePath().empty(), "libdevice");
  const std::string ptx = CompileWithDagd(ReadFile(LibdevicePath()), GpuOptions("sm_80"));
  EXPECT_GT(Assemble(ptx, "sm_80", /*relocatable=*/true).size(), 300);
}

// A float's or a double's bits, of any magnitude in some rounds and of a usual one in others.
std::string RandomOperand(std::mt19937_64& random, uint32_t size, int round) {
  const double scale = std::array{1.0, 8.0, 300.0, 1e12}[round % 4];
  const double usual = std::uniform_real_distribution(-scale, scale)(random);
  const uint64_t bits = random();
  if (round % 5 == 4) return Argument(bits).value.substr(0, size);
  return size == 4 ? Argument(static_cast<float>(usual)).value : Argument(usual).value;
}

TEST(Libdevice, ComputesWhatLlcsPtxComputes) {
  DAGD_SKIP_WITHOUT(!LibdevicePath().empty(), "libdevice");
  const std::string ir = ReadFile(LibdevicePath());
  Interpreter ours;
  Interpreter reference;
  ours.Load(CompileWithDagd(ir, GpuOptions("sm_80")));
  reference.Load(CompileWithLlc(ir, GpuOptions("sm_80")));
  int compared = 0;
  for (const Function& function : reference.program().functions) {
    // These loop as often as a random argument says.
    const std::string& name = function.name;
    if (!name.starts_with("__nv_") || name.starts_with("__nv_jn") || name.starts_with("__nv_yn")) {
      continue;
    }
    std::mt19937_64 random(compared);
    try {
      for (int round = 0; round < 100; ++round) {
        std::vector<Argument> arguments(function.parameters.size(), 0);
        for (size_t i = 0; i < arguments.size(); ++i) {
          arguments[i].value = RandomOperand(random, function.parameters[i].size, round);
        }
        reference.Launch(name, {}, arguments);
        ASSERT_NO_THROW(ours.Launch(name, {}, arguments)) << name;
        ASSERT_EQ(ours.result(), reference.result()) << name << " in round " << round;
      }
      ++compared;
    } catch (const std::runtime_error& error) {
      EXPECT_THAT(error.what(), testing::ContainsRegex("space|misaligned|bounds"));  // A pointer.
    }
  }
  EXPECT_GT(compared, 320);
}

}  // namespace
}  // namespace dagd::ptx
