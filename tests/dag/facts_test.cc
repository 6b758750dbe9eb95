// Each transfer of bits and ranges against the folder, exhaustively at small widths, and the whole
// analysis against the interpreter.
#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "dagcore/analysis/fact_transfer.h"
#include "dagcore/analysis/value_analysis.h"
#include "dagcore/combine/combiner.h"
#include "dagcore/graph/fold_lanes.h"
#include "dagcore/graph/view.h"
#include "llvm/ADT/APFloat.h"
#include "tests/dag/effort.h"
#include "tests/dag/operations.h"
#include "tests/dag/random_dag.h"
#include "tests/dag/rule_instance.h"
#include "tests/dag/test_subtarget.h"
#include "tests/dag/type_sets.h"

namespace dagd {
namespace {

using llvm::APInt;

// A fact and all of its values.
struct Sample {
  Fact fact;
  std::vector<APInt> values;
};

Sample WithValues(const Fact& fact) {
  Sample sample{fact, {}};
  for (uint32_t value = 0; value < 1U << fact.width(); ++value) {
    if (fact.Contains(APInt(fact.width(), value))) sample.values.emplace_back(fact.width(), value);
  }
  return sample;
}

// Every pattern of known bits, and every count of sign bits.
std::vector<Sample> AllBits(uint32_t width) {
  std::vector<Sample> samples;
  for (uint32_t both = 0; both < 1U << (2 * width); ++both) {
    BitFacts bits;
    bits.known.Zero = APInt(width, both >> width);
    bits.known.One = APInt(width, both & LowMask(width));
    if (!bits.known.hasConflict()) samples.push_back(WithValues(Fact(bits)));
  }
  for (uint32_t count = 2; count <= width; ++count) {
    samples.push_back(WithValues(Fact({llvm::KnownBits(width), count})));
  }
  return samples;
}

// Every range, those that wrap too, and the powers of two.
std::vector<Sample> AllRanges(uint32_t width) {
  std::vector<Sample> samples = {WithValues(Fact::Unknown(width).AddAtMostOneBit(true))};
  for (Exact low = 0; low < 1 << width; ++low) {
    for (Exact high = low; high < low + (1 << width) - 1; ++high) {
      samples.push_back(WithValues(Fact::Within(width, {low, high})));
    }
  }
  return samples;
}

class TransferChecker {
 public:
  TransferChecker(const NodeSpec& spec, std::vector<std::vector<Sample>> domains)
      : spec_(spec), domains_(std::move(domains)) {}

  // The first wrong fact, or "".
  std::string Run() {
    Choices choices;
    do {
      std::vector<const Sample*> samples;
      for (const auto& domain : domains_) samples.push_back(&domain[choices.Below(domain.size())]);
      if (std::string error = Check(samples); !error.empty()) return error;
    } while (choices.Advance());
    return "";
  }

 private:
  const std::optional<Lane>& Result(std::span<const APInt* const> values) {
    uint32_t key = 0;
    for (const APInt* value : values) key = key << 4 | value->getZExtValue();
    if (!results_[key]) {
      std::vector<Lane> lanes;
      for (const APInt* value : values) lanes.push_back({*value});
      results_[key] = EvaluateLane(spec_, Type::Int(values[0]->getBitWidth()), lanes);
    }
    return *results_[key];
  }

  std::string Check(const std::vector<const Sample*>& samples) {
    llvm::SmallVector<Fact, 3> facts;
    llvm::SmallVector<BitFacts, 3> bits;
    size_t combinations = 1;
    for (const Sample* sample : samples) {
      facts.push_back(sample->fact);
      bits.push_back(sample->fact.bits());
      combinations *= sample->values.size();
    }
    const Fact forward = TransferFact(spec_, facts);
    const Fact by_bits = HasBitTransfer(spec_.op) ? Fact(TransferBits(spec_, bits)) : forward;
    llvm::SmallVector<const APInt*, 3> values(samples.size());
    for (size_t n = 0; n < combinations; ++n) {
      for (size_t i = 0, rest = n; i < samples.size(); rest /= samples[i++]->values.size()) {
        values[i] = &samples[i]->values[rest % samples[i]->values.size()];
      }
      const std::optional<Lane>& result = Result(values);
      if (!result || result->poison) continue;
      if (!forward.Contains(result->bits)) return Describe(facts, forward);
      if (!by_bits.Contains(result->bits)) return Describe(facts, by_bits);
    }
    return "";
  }

  static std::string Describe(std::span<const Fact> operands, const Fact& result) {
    std::string text;
    for (const Fact& operand : operands) text += "(" + operand.Text() + ") ";
    return text + "gives " + result.Text();
  }

  NodeSpec spec_;
  std::vector<std::vector<Sample>> domains_;
  std::array<std::optional<std::optional<Lane>>, 1 << 12> results_;
};

// Calls `visit` with each integer operation, flag set and condition, on operands of `width` bits.
template <typename Visit>
void ForEachOperation(uint32_t width, Visit visit) {
  for (const Op op : OpsBetween(Op::kAdd, Op::kAnyExt)) {
    if (!IsIntegerOperation(op) || (op == Op::kTrunc && width == 1)) continue;
    Type type = Is(op, kPredicate) ? kI1 : Type::Int(width);
    if (Is(op, kConversion)) type = Type::Int(op == Op::kTrunc ? (width + 1) / 2 : width + 2);
    for (const NodeFlags flags : FlagSets(op)) {
      for (uint64_t imm = 0; imm <= (op == Op::kICmp ? kSle : 0); ++imm) {
        SCOPED_TRACE(testing::Message() << OpName(op) << " flags " << flags << " imm " << imm);
        visit(NodeSpec{op, type, {}, flags, imm});
      }
    }
  }
}

void CheckTransfers(uint32_t width, std::vector<Sample> (*all)(uint32_t)) {
  const std::vector<Sample> domain = all(width);
  ForEachOperation(width, [&](const NodeSpec& spec) {
    std::vector<std::vector<Sample>> domains(Arity(spec.op), domain);
    if (spec.op == Op::kSelect) domains[0] = AllBits(1);
    if (spec.op == Op::kFshl || spec.op == Op::kFshr) {
      // Of an amount, only whether it is a constant matters.
      std::erase_if(domains[2], [&](const Sample& amount) {
        return amount.values.size() != 1 && amount.values.size() != 1U << width;
      });
    }
    EXPECT_EQ(TransferChecker(spec, domains).Run(), "");
  });
}

TEST(FactsTest, KnownBitsHold) {
  for (const uint32_t width : {1, 2, 4}) CheckTransfers(width, AllBits);
}

TEST(FactsTest, RangesHold) {
  for (uint32_t width = 1; width <= (Effort() > 1 ? 4 : 3); ++width)
    CheckTransfers(width, AllRanges);
}

// A fact that holds for `value`, of any kind.
Fact FactAround(const APInt& value, Random& random) {
  const uint32_t width = value.getBitWidth();
  Fact fact = Fact::Exactly(value);
  for (uint32_t others = random.Below(4); others > 0; --others) {
    const APInt other = random.OneIn(2) ? random.EdgyBits(width) : value + random.EdgyBits(width);
    fact = random.OneIn(4) ? fact.Widened(Fact::Exactly(other)) : fact | Fact::Exactly(other);
  }
  return fact;
}

TEST(FactsTest, FactsHoldForwardsAndBackwardsAtAnyWidth) {
  Random random(1);
  for (const uint32_t width : {1, 3, 4, 16, 32, 62, 64, 128}) {
    ForEachOperation(width, [&](const NodeSpec& spec) {
      if (spec.op == Op::kBswap && width % 16 != 0) return;
      for (uint32_t run = 0; run < 400 * Effort(); ++run) {
        std::vector<Lane> lanes;
        std::vector<Fact> facts;
        for (uint32_t i = 0; i < Arity(spec.op); ++i) {
          lanes.push_back({random.EdgyBits(spec.op == Op::kSelect && i == 0 ? 1 : width)});
          facts.push_back(FactAround(lanes.back().bits, random));
        }
        const std::optional<Lane> result = EvaluateLane(spec, Type::Int(width), lanes);
        if (!result || result->poison) continue;
        ASSERT_TRUE(TransferFact(spec, facts).Contains(result->bits)) << width;
        for (uint32_t i = 0; i < lanes.size() && ImpliesOperands(spec.op); ++i) {
          const Fact outcome = FactAround(result->bits, random);
          ASSERT_TRUE(ImplyOperand(spec, outcome, facts, i).Contains(lanes[i].bits))
              << facts[0].Text() << "; " << facts.back().Text() << "; " << outcome.Text();
        }
      }
    });
  }
}

bool Allows(const LaneFacts& facts, const Constant& value) {
  const Lane* first = nullptr;
  for (uint32_t i = 0; i < value.type.lanes(); ++i) {
    const Lane& lane = value.lane(i);
    if (lane.poison) continue;
    if (first == nullptr) first = &lane;
    if (!facts.lane(i).Contains(lane.bits) || (facts.is_splat && lane.bits != first->bits) ||
        (facts.lane(i).never_nan() && llvm::APFloat(SemanticsOf(value.type), lane.bits).isNaN())) {
      return false;
    }
  }
  return true;
}

TEST(FactsTest, FactsHoldInRandomDags) {
  Combiner combiner;
  for (uint64_t seed = 0; seed < 1500 * Effort(); ++seed) {
    Function function = MakeRandomDag(seed, OptionsForSeed(seed));
    if (seed % 5 == 0) combiner.Run(function, RichSubtarget());
    const ValueAnalysis analysis(function);
    for (uint32_t run = 0; run < 4; ++run) {
      std::string first_error;
      Invocation invocation = MakeRandomInput(seed * 4 + run);
      invocation.observer = [&](NodeId id, const Constant& value) {
        const LaneFacts& facts = analysis.facts(analysis.versions().of_nodes[id]);
        if (!first_error.empty() || Allows(facts, value)) return;
        first_error = NodeText(function, {}, id) + " is not " + facts.Common().Text();
      };
      // Facts may rest on there being no undefined behaviour ahead.
      if (!Interpret(function, invocation).fault.empty()) continue;
      EXPECT_EQ(first_error, "") << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace dagd
