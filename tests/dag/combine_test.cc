#include <gtest/gtest.h>

#include "dagcore/combine/combiner.h"
#include "dagcore/graph/view.h"
#include "tests/dag/effort.h"
#include "tests/dag/operations.h"
#include "tests/dag/random_dag.h"
#include "tests/dag/random_values.h"
#include "tests/dag/test_subtarget.h"
#include "tests/dag/type_sets.h"

namespace dagd {
namespace {

TEST(CombineTest, RandomDagsKeepTheirResults) {
  Combiner combiner;
  for (uint64_t seed = 0; seed < 3000 * Effort(); ++seed) {
    const Function built = MakeRandomDag(seed, OptionsForSeed(seed));
    Function combined = built;
    combiner.Run(combined, seed % 7 < 4 ? RichSubtarget() : SparseSubtarget());
    EXPECT_EQ(FindDifference(built, combined), "") << "seed " << seed;
  }
}

// Each divisor of 8 bits, and samples of wider ones, with the dividends around its multiples.
TEST(CombineTest, DivisionByConstants) {
  Combiner combiner;
  Random random(1);
  for (const uint32_t bits : {8, 13, 16, 24, 32, 64, 128}) {
    for (uint32_t i = 1; i < 256 * Effort(); ++i) {
      const llvm::APInt divisor =
          i < 256 && (bits == 8 || i % 2 == 0) ? llvm::APInt(bits, i) : random.EdgyBits(bits);
      for (const Op op : OpsBetween(Op::kUDiv, Op::kSRem)) {
        Function built;
        DagBuilder builder;
        const Type type = Type::Int(bits);
        const NodeId x = BeginFunction(builder, built, {&type, 1})[0];
        NodeId result = builder.Binary(op, x, builder.Const(type, divisor));
        if (op >= Op::kURem && random.OneIn(2)) {
          result = builder.Compare(random.Pick({kEq, kNe}), result, builder.Const(type, 0));
        }
        builder.Terminate({Op::kReturn, kNoType, {&result, 1}}, {});
        builder.Finish();
        Function combined = built;
        combiner.Run(combined, RichSubtarget());
        for (uint32_t run = 0; run < 32 && !divisor.isZero(); ++run) {
          llvm::APInt value = random.EdgyBits(bits);
          if (run % 4 != 0)
            value -= (run % 8 < 4 ? value.urem(divisor) : value.srem(divisor)) + run % 2;
          const Invocation invocation{.arguments = {{type, {Lane{value}}}}};
          ASSERT_EQ(Mismatch(Interpret(built, invocation), Interpret(combined, invocation)), "")
              << ViewDag(built, {}).text;
        }
      }
    }
  }
}

// A run with undefined behaviour, or a result that is poison, allows anything.
TEST(CombineTest, RandomDagsAreMostlyDefined) {
  uint32_t faults = 0;
  uint32_t poison_bytes = 0;
  uint32_t changed_bytes = 0;
  constexpr uint32_t kRuns = 300;
  for (uint64_t seed = 0; seed < kRuns; ++seed) {
    const Invocation input = MakeRandomInput(seed);
    const Outcome outcome = Interpret(MakeRandomDag(seed, OptionsForSeed(seed)), input);
    faults += outcome.fault.empty() ? 0 : 1;
    for (size_t i = 0; i < input.memory.size(); ++i) {
      const Lane& byte = outcome.memory[i];
      poison_bytes += byte.poison ? 1 : 0;
      changed_bytes += !byte.poison && byte.bits != input.memory[i] ? 1 : 0;
    }
  }
  EXPECT_LT(faults, kRuns / 8);
  EXPECT_LT(poison_bytes, changed_bytes / 4);
}

}  // namespace
}  // namespace dagd
