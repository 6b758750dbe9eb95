// Floating-point operations that take more than a rule.
#include <array>

#include "dagcore/graph/fold_lanes.h"
#include "dagcore/legalize/steps.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/FloatingPointMode.h"

namespace dagd::legalize {
namespace {

using llvm::APFloat;
using llvm::APInt;

// In a double the product of two halves is exact, and a sum rounded to odd can be rounded again.
NodeId FusedHalf(Lowering& b, const NodeSpec& spec) {
  const Type wide = spec.type.WithElement(kF64);
  const auto operand = [&](uint32_t i) { return b.Make(Op::kFpExt, wide, {spec.operands[i]}); };
  const auto minus = [&](NodeId x, NodeId y) { return b.Binary(Op::kFSub, x, y); };
  const NodeId first = operand(0);
  const NodeId product = b.Binary(Op::kFMul, first, operand(1));
  const NodeId addend = operand(2);
  const NodeId sum = b.Binary(Op::kFAdd, product, addend);
  // Knuth's two-sum.
  const NodeId addend_share = minus(sum, product);
  const NodeId product_error = minus(product, minus(sum, addend_share));
  const NodeId error = b.Binary(Op::kFAdd, product_error, minus(addend, addend_share));
  const NodeId inexact = b.Test(kFOne, error, FloatConst(b, wide, 0));
  const NodeId opposed = b.TestImm(kSlt, b.Binary(Op::kXor, b.AsInt(sum), b.AsInt(error)), 0);
  const NodeId odd = MakeOdd(b, sum, inexact, b.Binary(Op::kAnd, inexact, opposed));
  return b.Make(Op::kFpTrunc, spec.type, {odd});
}

// Each class is a range of the bits without the sign.
NodeId IsInClasses(Lowering& b, NodeId value, uint64_t classes) {
  const Type type = b.TypeOf(value);
  const llvm::fltSemantics& semantics = SemanticsOf(type.element());
  const APInt infinity = APFloat::getInf(semantics).bitcastToAPInt();
  const APInt sign = APInt::getSignMask(type.lane_bits());
  const std::array starts = {APInt(type.lane_bits(), 0),
                             APInt(type.lane_bits(), 1),
                             APFloat::getSmallestNormalized(semantics).bitcastToAPInt(),
                             infinity,
                             infinity + 1,
                             APFloat::getQNaN(semantics).bitcastToAPInt(),
                             sign};
  using Classes = std::array<llvm::FPClassTest, 6>;
  constexpr Classes kPositive = {llvm::fcPosZero, llvm::fcPosSubnormal, llvm::fcPosNormal,
                                 llvm::fcPosInf,  llvm::fcSNan,         llvm::fcQNan};
  constexpr Classes kNegative = {llvm::fcNegZero, llvm::fcNegSubnormal, llvm::fcNegNormal,
                                 llvm::fcNegInf,  llvm::fcSNan,         llvm::fcQNan};
  const Type ints = type.AsInt();
  NodeId result = b.Const(type.WithElement(kI1), 0);
  const auto add_ranges = [&](NodeId bits, bool positive, bool negative, const APInt& base) {
    const auto wanted = [&](uint32_t i) {
      return i < kPositive.size() && ((classes & kPositive[i]) != 0) == positive &&
             ((classes & kNegative[i]) != 0) == negative;
    };
    for (uint32_t i = 0; i < kPositive.size(); ++i) {
      if (!wanted(i)) continue;
      const APInt& low = starts[i];
      while (wanted(i + 1)) ++i;
      const NodeId place = b.Binary(Op::kAdd, bits, b.Const(ints, -(base + low)));
      const NodeId inside = b.Test(kUlt, place, b.Const(ints, starts[i + 1] - low));
      result = b.Binary(Op::kOr, result, inside);
    }
  };
  const NodeId bits = b.AsInt(value);
  add_ranges(b.Binary(Op::kAnd, bits, b.Const(ints, ~sign)), true, true, starts[0]);
  add_ranges(bits, true, false, starts[0]);
  add_ranges(bits, false, true, sign);
  return result;
}

NodeId PowerInLoop(Lowering& b, NodeId base, NodeId exponent) {
  const NodeId one = FloatConst(b, b.TypeOf(base), 1);
  const NodeId power = b.DoWhile({one, base, b.Unary(Op::kAbs, exponent)}, [&](Values& state) {
    NodeId& product = state[0];
    NodeId& square = state[1];
    NodeId& rest = state[2];
    const NodeId odd = b.Make(Op::kTrunc, kI1, {rest});
    product = b.Select(odd, b.Binary(Op::kFMul, product, square), product);
    square = b.Binary(Op::kFMul, square, square);
    rest = b.BinaryImm(Op::kLShr, rest, 1);
    return b.TestImm(kNe, rest, 0);
  })[0];
  return b.Select(b.TestImm(kSlt, exponent, 0), b.Binary(Op::kFDiv, one, power), power);
}

NodeId TryExpandMath(Lowering& b, const NodeSpec& spec) {
  if (spec.type.is_vector() || b.legality().has_runtime_library) return kNone;
  const NodeId x = spec.operands[0];
  switch (static_cast<MathFunction>(spec.imm)) {
    case MathFunction::kPowi:
      return PowerInLoop(b, x, spec.operands[1]);
    case MathFunction::kLround:
      return b.Make(Op::kFpToS, spec.type, {b.Unary(Op::kRound, x)});
    case MathFunction::kLrint:
      return b.Make(Op::kFpToS, spec.type, {b.Unary(Op::kRint, x)});
    default:
      return kNone;
  }
}

}  // namespace

NodeId FloatConst(Lowering& b, Type type, double value) {
  APFloat constant(value);
  bool inexact = false;
  constant.convert(SemanticsOf(type.element()), APFloat::rmNearestTiesToEven, &inexact);
  return b.Const(type, constant.bitcastToAPInt());
}

NodeId MakeOdd(Lowering& b, NodeId rounded, NodeId inexact, NodeId too_large) {
  const Type ints = b.TypeOf(rounded).AsInt();
  const NodeId cut = b.Binary(Op::kAdd, b.AsInt(rounded), b.Resize(Op::kSExt, too_large, ints));
  return b.Bitcast(b.Binary(Op::kOr, cut, b.Resize(Op::kZExt, inexact, ints)), b.TypeOf(rounded));
}

NodeId TryExpandFloat(Lowering& b, const NodeSpec& spec) {
  switch (spec.op) {
    case Op::kIsFpClass:
      return IsInClasses(b, spec.operands[0], spec.imm);
    case Op::kCanonicalize:
      // Strict, so that nothing takes the product for its operand.
      return b.Make(Op::kFMul, spec.type, {spec.operands[0], FloatConst(b, spec.type, 1)}, kStrict);
    case Op::kMath:
      return TryExpandMath(b, spec);
    default:
      return kNone;
  }
}

// A float has more than twice the digits of a half, so rounding twice does no harm to one sum,
// product, quotient or root.
NodeId TryPromoteFloat(Lowering& b, const NodeSpec& spec) {
  switch (spec.op) {
    case Op::kFNeg:
    case Op::kFAbs:
    case Op::kCopySign:
    case Op::kSelect:
    case Op::kIsFpClass:
    case Op::kFMulAdd:
      return kNone;
    default:
      break;
  }
  const Type narrow = b.TypeOf(spec.operands[0]);
  if (!IsHalf(narrow)) return kNone;
  if (spec.op == Op::kFma) return FusedHalf(b, spec);
  const Type wide = narrow.WithElement(kF32);
  Values operands;
  for (const NodeId operand : spec.operands) {
    operands.push_back(b.TypeOf(operand) == narrow ? b.Make(Op::kFpExt, wide, {operand}) : operand);
  }
  if (spec.type != narrow) return b.Make({spec.op, spec.type, operands, spec.flags, spec.imm});
  return b.Make(Op::kFpTrunc, narrow, {b.Make({spec.op, wide, operands, spec.flags, spec.imm})});
}

}  // namespace dagd::legalize
