// Every integer rule: with all constants and all inputs at small widths; where it applies at none
// of them, with Z3 on some constants; and in any case with samples at real widths.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <sstream>
#include <unordered_set>

#include "dagcore/combine/combiner.h"
#include "dagcore/graph/view.h"
#include "dagcore/legalize/legalizer.h"
#include "dagcore/support/error.h"
#include "tests/dag/effort.h"
#include "tests/dag/interpreter.h"
#include "tests/dag/operations.h"
#include "tests/dag/prover.h"
#include "tests/dag/rule_instance.h"
#include "tests/dag/test_subtarget.h"

namespace dagd {
namespace {

using testing::IsEmpty;

// Rewrites the function, and says whether the rule on this line took part.
using Rewrite = std::function<bool(RuleInstance&, Function&, int line, Choices&)>;

std::vector<Type> SmallTypes(bool vectors) {
  std::vector<Type> types;
  for (uint32_t width = 1; width <= (Effort() > 1 ? 4 : 3); ++width) {
    types.push_back(vectors ? Type::Vector(Type::Int(width), 2) : Type::Int(width));
  }
  return types;
}

std::vector<Type> RealTypes() {
  const auto vector = Type::Vector;
  return {kI1,
          kI8,
          kI16,
          kI32,
          kI64,
          kI128,
          vector(kI1, 2),
          vector(kI64, 2),
          vector(kI1, 8),
          vector(kI8, 8),
          vector(kI16, 8),
          vector(kI16, 4),
          vector(kI8, 16)};
}

// All but i128 are legal.
std::unique_ptr<TestSubtarget> MakeSubtarget() {
  std::vector<Type> types = RealTypes();
  std::erase(types, kI128);
  for (uint32_t width = 2; width <= 4; ++width) {
    types.insert(types.end(), {Type::Int(width), Type::Vector(Type::Int(width), 2)});
  }
  return std::make_unique<TestSubtarget>(types);
}

class RuleChecker {
 public:
  enum Proof : uint8_t { kNeverApplied, kSampled, kByZ3, kExhaustive };

  RuleChecker(const rules::Rule& rule, Rewrite stage) : rule_(rule), stage_(std::move(stage)) {}

  Proof Check() {
    for (const bool vectors : {false, true}) {
      if (proof_ != kExhaustive) Enumerate(SmallTypes(vectors));
    }
    Sample();
    return proof_;
  }

  const std::string& counterexample() const { return counterexample_; }

 private:
  // Makes an instance that the rule applies to and that has not been seen.
  bool Next(std::span<const Type> types, Choices& choices) {
    instance_ = Instantiate(rule_, types, choices);
    if (!instance_) return false;
    after_ = instance_->function;
    // A signature that is split up needs other arguments.
    return stage_(*instance_, after_, rule_.line, choices) &&
           after_.parts.size() == instance_->function.parts.size() &&
           seen_.insert(instance_->function.Serialize() + after_.Serialize()).second;
  }

  void Enumerate(const std::vector<Type>& types) {
    Choices choices;
    do {
      if (!Next(types, choices)) continue;
      proof_ = kExhaustive;
      Choices inputs;
      do {
        Compare(inputs);
      } while (inputs.Advance());
    } while (choices.Advance() && counterexample_.empty());
  }

  void Sample() {
    const std::vector<Type> types = RealTypes();
    Choices choices(rule_.line);
    const uint32_t wanted = 12 * Effort();
    const uint32_t attempts = proof_ == kExhaustive ? 400 * Effort() : 200'000;
    for (uint32_t attempt = 0, found = 0; attempt < attempts && found < wanted; ++attempt) {
      if (!Next(types, choices)) continue;
      for (uint32_t i = 0; i < 24; ++i) Compare(choices);
      if (++found > 2 * Effort() || proof_ == kExhaustive) continue;
      const Verdict verdict = ProveRefinement(instance_->function, after_, instance_->defined_bits);
      if (verdict == Verdict::kRefuted) Refute("Z3 finds a difference");
      proof_ = std::max(proof_, verdict == Verdict::kProved ? kByZ3 : kSampled);
    }
  }

  void Compare(Choices& inputs) {
    const Function& before = instance_->function;
    Invocation invocation{.seed = ++runs_};
    for (const Part& part : Slice(before.parts, before.signature().parts)) {
      const uint32_t width = part.type.lane_bits();
      const bool poison = inputs.Below(inputs.is_random() ? 16 : 2) == 0;
      Constant& argument = invocation.arguments.emplace_back(part.type);
      for (uint32_t i = 0; i < (inputs.is_random() ? part.type.lanes() : 1); ++i) {
        argument.lanes.push_back(poison ? Lane::Poison(width) : Lane{inputs.Bits(width)});
      }
    }
    for (uint32_t i = 0; inputs.is_random() && i < 16; ++i) {
      invocation.memory.push_back(inputs.Below(256));
    }
    const Outcome reference = DefinedPart(Interpret(before, invocation));
    // Only an i1 hides poison by definition. In the wider type that takes its place, the machine
    // does.
    const bool hides = (instance_->op == Op::kAnd || instance_->op == Op::kOr) &&
                       instance_->defined_bits == 1 && rule_.result.head == "trunc";
    invocation.mode = hides ? PoisonMode::kMachine : PoisonMode::kStrict;
    const std::string mismatch = Mismatch(reference, DefinedPart(Interpret(after_, invocation)));
    if (!mismatch.empty()) Refute(mismatch);
  }

  Outcome DefinedPart(Outcome outcome) const {
    for (Constant& result : outcome.results) {
      for (Lane& lane : result.lanes) lane.bits = lane.bits.trunc(instance_->defined_bits);
    }
    return outcome;
  }

  void Refute(const std::string& why) {
    if (!counterexample_.empty()) return;
    counterexample_ = why + "\n" + ViewDag(instance_->function, {}).text + ViewDag(after_, {}).text;
  }

  const rules::Rule& rule_;
  Rewrite stage_;
  Proof proof_ = kNeverApplied;
  std::optional<RuleInstance> instance_;
  Function after_;
  std::unordered_set<std::string> seen_;
  uint64_t runs_ = 0;
  std::string counterexample_;
};

// Returns the rules that could only be sampled. Those that contain a word of `skipped` are left to
// the random DAGs.
std::vector<std::string> CheckFile(const std::string& path, const Rewrite& stage,
                                   std::initializer_list<std::string_view> skipped = {}) {
  std::stringstream text;
  text << std::ifstream(path).rdbuf();
  std::array<uint32_t, 4> counts{};
  std::vector<std::string> only_sampled;
  for (const rules::Rule& rule : rules::Parse(text.str()).rules) {
    const auto mentions = [&](std::string_view word) { return rule.text.contains(word); };
    if (!IsIntegerRule(rule) || std::ranges::any_of(skipped, mentions)) continue;
    SCOPED_TRACE(path + ":" + std::to_string(rule.line) + ": " + rule.text);
    RuleChecker checker(rule, stage);
    const RuleChecker::Proof proof = checker.Check();
    ++counts[proof];
    EXPECT_TRUE(checker.counterexample().empty()) << checker.counterexample();
    EXPECT_NE(proof, RuleChecker::kNeverApplied) << "no instance of the rule reaches it";
    if (proof == RuleChecker::kSampled) only_sampled.push_back(rule.text);
  }
  EXPECT_GT(counts[RuleChecker::kExhaustive], 0U) << path;
  std::cout << path << ": " << counts[RuleChecker::kExhaustive] << " rules exhaustively, "
            << counts[RuleChecker::kByZ3] << " with Z3, " << counts[RuleChecker::kSampled]
            << " by samples alone\n";
  return only_sampled;
}

bool Combine(RuleInstance& /*instance*/, Function& function, int line, Choices& /*choices*/) {
  static const auto kSubtarget = [] {
    auto subtarget = MakeSubtarget();
    subtarget->legality.Set(Action::kExpand, {Op::kCtpop}, subtarget->legality.types());
    return subtarget;
  }();
  static Combiner combiner;
  std::vector<uint32_t> lines;
  combiner.TraceRules(&lines);
  combiner.Run(function, *kSubtarget);
  return std::ranges::contains(lines, line);
}

// Guards ask which other operations are legal, so there are several tables for each operation.
constexpr uint32_t kTables = 8;

const Subtarget& SubtargetWithout(Op root, Action action, Type type, uint32_t variant) {
  static std::map<std::tuple<Op, Action, uint32_t, uint32_t>, std::unique_ptr<TestSubtarget>> cache;
  auto& subtarget = cache[{root, action, type.raw(), variant}];
  if (subtarget != nullptr) return *subtarget;
  subtarget = MakeSubtarget();
  Legality& legality = subtarget->legality;
  Random random(variant);
  for (const Op op : OpsBetween(Op::kRotl, Op::kSMulOverflow)) {
    const bool lacks = variant == 1 || (variant > 1 && random.OneIn(2));
    if (lacks && op != Op::kICmp) legality.Set(Action::kExpand, {op}, legality.types());
  }
  if (variant == 1) legality.Set(Action::kExpand, {Op::kMulHighU}, legality.types());
  legality.Set(action, {root}, {type});
  for (const Type to : Is(root, kConversion) ? legality.types() : std::span<const Type>()) {
    legality.SetConversion(action, root, to, type);
    if (variant == 1 && type == kI1) legality.SetConversion(action, Op::kZExt, to, type);
  }
  return *subtarget;
}

Rewrite Legalize(const std::string& file, Action action) {
  return [=](RuleInstance& instance, Function& function, int line, Choices& choices) {
    const Graph& graph = function.graph;
    const Node& root = graph[graph.operand(graph.blocks[0].terminator(), 0)];
    if (root.op != instance.op) return false;
    const Type type = Is(root.op, kPredicate | kConversion) ? graph[root.slots[0]].type : root.type;
    if (Is(root.op, kPredicate) && root.type.lane_bits() != 1) return false;
    const Subtarget& subtarget = SubtargetWithout(
        root.op, action, type, action == Action::kLegal ? 0 : choices.Below(kTables));
    // With an illegal type anywhere, legal nodes go through the rules too.
    function.graph.nodes.push_back({.type = kI128});
    function.graph.homes.push_back(0);
    function.graph.origins.push_back(0);
    static Legalizer legalizer;
    std::vector<std::string> applied;
    legalizer.TraceRules(&applied);
    try {
      legalizer.Run(function, subtarget);
    } catch (const CompileError&) {
      return false;  // The table lacks something that every target has.
    }
    return std::ranges::any_of(applied, [&](const std::string& place) {
      return place.ends_with(file + ":" + std::to_string(line));
    });
  };
}

TEST(RulesTest, Combines) {
  // That helper looks deeper than its pattern.
  EXPECT_THAT(CheckFile("dagcore/combine/combine.rules", Combine, {"GatherBytes"}), IsEmpty());
}

TEST(RulesTest, Expansions) {
  // Z3 cannot see through a 128-bit product.
  EXPECT_THAT(CheckFile("dagcore/legalize/expand.rules", Legalize("expand.rules", Action::kExpand)),
              testing::Each(testing::HasSubstr("mul_high:i64")));
}

TEST(RulesTest, Promotions) {
  EXPECT_THAT(
      CheckFile("dagcore/legalize/promote.rules", Legalize("promote.rules", Action::kPromote)),
      IsEmpty());
}

TEST(RulesTest, SimplificationsWhileLegalizing) {
  // No built graph has a conversion of undef, or to the operand's own type.
  EXPECT_THAT(
      CheckFile("dagcore/legalize/simplify.rules", Legalize("simplify.rules", Action::kLegal),
                {"(undef))", "ext x) if", "(trunc x) if"}),
      IsEmpty());
}

TEST(RulesTest, AWrongRuleIsCaught) {
  const Rewrite drop_the_operation = [](RuleInstance&, Function& function, int, Choices&) {
    Node& exit = function.graph.nodes[function.graph.blocks[0].terminator()];
    exit.slots[0] = function.graph[exit.slots[0]].slots[0];
    return true;
  };
  for (const char* text : {"(add x 1) => x", "(rotl:i64 x 63) => x"}) {
    const rules::Rule rule = rules::Parse(text).rules[0];
    RuleChecker checker(rule, drop_the_operation);
    checker.Check();
    EXPECT_NE(checker.counterexample(), "") << text;
  }
}

}  // namespace
}  // namespace dagd
