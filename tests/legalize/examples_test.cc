// What random functions do not show: signatures, sizes, refusals, and math without a library.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>

#include "dagcore/legalize/legalizer.h"
#include "dagcore/support/error.h"
#include "tests/dag/random_dag.h"
#include "tests/dag/random_values.h"
#include "tests/dag/test_subtarget.h"
#include "tests/legalize/made_up_target.h"

namespace dagd {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Family = MadeUpTarget::Family;
using Body = std::function<NodeId(DagBuilder&, std::span<const NodeId>)>;

// A function that returns what `body` makes of its arguments.
Function Returning(const std::vector<Type>& parameters, const Body& body) {
  Function function;
  DagBuilder b;
  const NodeId result = body(b, BeginFunction(b, function, parameters));
  function.signatures[0].result_parts = {static_cast<uint32_t>(function.parts.size()), 1};
  function.parts.push_back({.type = b.TypeOf(result), .leaf = b.TypeOf(result)});
  b.Terminate({Op::kReturn, kNoType, {&result, 1}}, {});
  b.Finish();
  return function;
}

Function Legalized(Function function, const Subtarget& subtarget) {
  Legalizer().Run(function, subtarget);
  return function;
}

Function Identity(Type type) {
  return Returning({type}, [](DagBuilder& /*b*/, auto arguments) { return arguments[0]; });
}

// "TYPE@OFFSET" for each part of a parameter.
std::vector<std::string> PartsOf(Type type, const Subtarget& subtarget) {
  const Function function = Legalized(Identity(type), subtarget);
  std::vector<std::string> parts;
  for (const Part& part : Slice(function.parts, function.signature().parts)) {
    EXPECT_EQ(part.leaf, type);
    EXPECT_EQ(part.piece, parts.size());
    EXPECT_EQ(part.pieces, function.signature().parts.size);
    parts.push_back(part.type.ToString() + "@" + std::to_string(part.offset));
  }
  return parts;
}

TEST(SignatureTest, ValuesTravelInLegalParts) {
  const Subtarget& rich = RichSubtarget();
  EXPECT_THAT(PartsOf(Type::Int(24), rich), ElementsAre("i32@0"));
  EXPECT_THAT(PartsOf(Type::Int(129), rich), ElementsAre("i64@0", "i64@8", "i64@16"));
  EXPECT_THAT(PartsOf(Type::Vector(kF32, 3), rich), ElementsAre("v4f32@0"));
  EXPECT_THAT(PartsOf(Type::Vector(kF32, 8), rich), ElementsAre("v4f32@0", "v4f32@16"));
  EXPECT_THAT(PartsOf(Type::Vector(kI64, 3), rich), ElementsAre("i64@0", "i64@8", "i64@16"));
  EXPECT_THAT(PartsOf(Type::Vector(kI16, 3), rich), ElementsAre("i16@0", "i16@2", "i16@4"));
  EXPECT_THAT(PartsOf(Type::Vector(kF16, 4), rich), ElementsAre("v8i16@0"));
  EXPECT_THAT(PartsOf(Type::Vector(kI1, 4), rich), ElementsAre("v4i32@0"));
  EXPECT_THAT(PartsOf(Type::Vector(kI8, 2), SparseSubtarget()), ElementsAre("i16@0", "i16@1"));
}

Constant Number(Type type, uint64_t bits) { return {type, {Lane{llvm::APInt(type.bits(), bits)}}}; }

uint64_t ResultOf(const Function& function, std::vector<Constant> arguments) {
  const Outcome outcome =
      Interpret(function, {.arguments = std::move(arguments), .mode = PoisonMode::kMachine});
  EXPECT_EQ(outcome.fault, "");
  return outcome.results.at(0).lane(0).bits.getZExtValue();
}

TEST(SignatureTest, ResultsAreExtendedAsAsked) {
  for (const auto& [flag, expected] :
       {std::pair(kZeroExtend, 0x00800001U), std::pair(kSignExtend, 0xff800001U)}) {
    Function function = Identity(Type::Int(24));
    function.signatures[0].result.flags = flag;
    EXPECT_EQ(ResultOf(Legalized(function, RichSubtarget()), {Number(kI32, 0x55800001)}), expected);
  }
}

TEST(GrowthTest, WideArithmeticIsLinear) {
  const MadeUpTarget target(Family::kProcessor, 1);
  for (const Op op : {Op::kAdd, Op::kMul, Op::kSDiv, Op::kShl, Op::kRotl, Op::kSShlSat}) {
    const auto nodes = [&](uint32_t bits) {
      const Type type = Type::Int(bits);
      const Body body = [&](DagBuilder& b, auto args) { return b.Binary(op, args[0], args[1]); };
      return Legalized(Returning({type, type}, body), target).graph.size();
    };
    EXPECT_LT(nodes(65536), 18 * nodes(4096)) << OpName(op);
  }
}

Function FillLaneByLane(uint32_t lanes) {
  return Returning({kI32}, [&](DagBuilder& b, auto arguments) {
    const Type type = Type::Vector(kI32, lanes);
    NodeId vector = b.Const(type, 0);
    for (uint32_t i = 0; i < lanes + 2; ++i) {
      const NodeId scalar = b.BinaryImm(Op::kAdd, arguments[0], i);
      vector = b.Make(Op::kInsertLane, type, {vector, scalar, b.Const(kI64, i % lanes)});
    }
    return b.Make(Op::kReduce, kI32, {vector}, 0, static_cast<uint64_t>(Op::kAdd));
  });
}

TEST(GrowthTest, AChainOfInsertsIsLinear) {
  constexpr uint32_t kLanes = 4000;
  const Function function = Legalized(FillLaneByLane(kLanes), RichSubtarget());
  EXPECT_LT(function.graph.operand_pool.size(), 4 * kLanes);
  // The last two overwrite the first two.
  EXPECT_EQ(ResultOf(function, {Number(kI32, 0)}), (kLanes + 1) * (kLanes + 2) / 2 - 1);
}

class NoLibrary : public TestSubtarget {
 public:
  NoLibrary() : TestSubtarget(std::array{kI1, kI32, kI64, kF64}) {
    legality.has_runtime_library = false;
    legality.Set(Action::kExpand, {Op::kMath}, {kI32, kF64});
  }
};

Function Math(MathFunction function, Type result, const std::vector<Type>& parameters) {
  const Body body = [&](DagBuilder& b, auto arguments) {
    return b.Make({Op::kMath, result, arguments, 0, static_cast<uint64_t>(function)});
  };
  return Legalized(Returning(parameters, body), NoLibrary());
}

TEST(MathTest, ExponentsWithoutALibrary) {
  const Function ldexp = Math(MathFunction::kLdexp, kF64, {kF64, kI32});
  const Function fraction = Math(MathFunction::kFrexpFraction, kF64, {kF64});
  const Function exponent = Math(MathFunction::kFrexpExponent, kI32, {kF64});
  const auto bits = [](double value) { return std::bit_cast<uint64_t>(value); };
  Random random(1);
  for (int i = 0; i < 3000; ++i) {
    const auto x = std::bit_cast<double>(random.EdgyBits(64).getZExtValue());
    if (!std::isfinite(x)) continue;
    const auto by =
        static_cast<int32_t>(random.OneIn(9) ? random.Next() : random.Below(4400) - 2200);
    const Constant argument = Number(kF64, bits(x));
    EXPECT_EQ(ResultOf(ldexp, {argument, Number(kI32, static_cast<uint32_t>(by))}),
              bits(std::ldexp(x, by)));
    int power = 0;
    EXPECT_EQ(ResultOf(fraction, {argument}), bits(std::frexp(x, &power)));
    EXPECT_EQ(ResultOf(exponent, {argument}), static_cast<uint32_t>(power));
  }
}

TEST(MathTest, PowersWithoutALibrary) {
  const Function powi = Math(MathFunction::kPowi, kF64, {kF64, kI32});
  const Constant base = Number(kF64, std::bit_cast<uint64_t>(-2.0));
  for (const int32_t exponent : {0, 1, 5, -3, 1000}) {
    const uint64_t result = ResultOf(powi, {base, Number(kI32, static_cast<uint32_t>(exponent))});
    EXPECT_EQ(std::bit_cast<double>(result), std::pow(-2.0, exponent));
  }
}

TEST(MathTest, TheRestIsRefusedByName) {
  EXPECT_THAT([] { Math(MathFunction::kAtan2, kF64, {kF64, kF64}); },
              ThrowsMessage<CompileError>(HasSubstr("atan2")));
}

}  // namespace
}  // namespace dagd
