#include <gtest/gtest.h>

#include "dagcore/combine/combiner.h"
#include "tests/dag/effort.h"
#include "tests/dag/random_dag.h"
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
