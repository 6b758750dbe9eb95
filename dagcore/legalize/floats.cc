// Floating-point operations that take more than a rule.
#include <array>
#include <cmath>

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

// An f80 stores its leading bit. Where that is wrongly clear, the x87 sees no number at all; where
// it is wrongly set, a normal one.
NodeId CanonicalF80Bits(Lowering& b, NodeId bits) {
  const Type ints = b.TypeOf(bits);
  const auto has_any = [&](const APInt& mask) {
    return b.TestImm(kNe, b.Binary(Op::kAnd, bits, b.Const(ints, mask)), 0);
  };
  const NodeId has_exponent = has_any(APInt::getBitsSet(80, 64, 79));
  const NodeId quiet_nan = b.Const(ints, APInt::getBitsSet(80, 62, 79));
  const NodeId normal = b.Binary(Op::kOr, bits, b.Const(ints, APInt::getOneBitSet(80, 64)));
  return b.Select(has_any(APInt::getOneBitSet(80, 63)), b.Select(has_exponent, bits, normal),
                  b.Select(has_exponent, quiet_nan, bits));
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
  NodeId bits = b.AsInt(value);
  if (type.element() == kF80) bits = CanonicalF80Bits(b, bits);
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

// Long division by multiples of the divisor, in which every step is exact.
NodeId RemainderInLoops(Lowering& b, NodeId x, NodeId y) {
  const Type type = b.TypeOf(x);
  const auto constant = [&](double value) { return FloatConst(b, type, value); };
  const NodeId dividend = b.Unary(Op::kFAbs, x);
  const NodeId divisor = b.Unary(Op::kFAbs, y);
  const NodeId is_finite = b.Test(kFOlt, dividend, constant(INFINITY));
  const NodeId is_valid = b.Binary(Op::kAnd, is_finite, b.Test(kFOgt, divisor, constant(0)));
  const NodeId has_work = b.Binary(Op::kAnd, is_valid, b.Test(kFOge, dividend, divisor));
  const NodeId size = b.If(has_work, {dividend}, [&](Values& result) {
    const NodeId largest = b.DoWhile({divisor}, [&](Values& multiple) {
      const NodeId doubled = b.Binary(Op::kFAdd, multiple[0], multiple[0]);
      const NodeId fits = b.Test(kFOle, doubled, dividend);
      multiple[0] = b.Select(fits, doubled, multiple[0]);
      return fits;
    })[0];
    result[0] = b.DoWhile({dividend, largest}, [&](Values& state) {
      NodeId& rest = state[0];
      NodeId& multiple = state[1];
      const NodeId less = b.Binary(Op::kFSub, rest, multiple);
      rest = b.Select(b.Test(kFOge, rest, multiple), less, rest);
      multiple = b.Binary(Op::kFMul, multiple, constant(0.5));
      return b.Test(kFOge, multiple, divisor);
    })[0];
  })[0];
  return b.Select(is_valid, b.Binary(Op::kCopySign, size, x), constant(NAN));
}

// Up to three factors reach any exponent that matters. A step down stops short of the subnormals
// unless the result is zero anyway, so that only the last rounds.
NodeId ScaleByPower(Lowering& b, NodeId x, NodeId exponent) {
  const Type type = b.TypeOf(x);
  const llvm::fltSemantics& semantics = SemanticsOf(type);
  const int64_t highest = APFloat::semanticsMaxExponent(semantics);
  const int64_t lowest = APFloat::semanticsMinExponent(semantics);
  const int64_t down = lowest + APFloat::semanticsPrecision(semantics);
  exponent = AsExponent(b, exponent);
  for (int i = 0; i < 2; ++i) {
    NodeId step =
        b.Select(b.TestImm(kSlt, exponent, lowest), b.Const(kI32, down), b.Const(kI32, 0));
    step = b.Select(b.TestImm(kSgt, exponent, highest), b.Const(kI32, highest), step);
    x = b.Binary(Op::kFMul, x, PowerOfTwo(b, step, type));
    exponent = b.Binary(Op::kSub, exponent, step);
  }
  exponent = b.BinaryImm(Op::kSMax, b.BinaryImm(Op::kSMin, exponent, highest), lowest);
  return b.Binary(Op::kFMul, x, PowerOfTwo(b, exponent, type));
}

// The exponent that leaves a fraction from a half up to one; 0 for zeros, infinities and NaNs.
NodeId FractionExponent(Lowering& b, NodeId x) {
  const Type type = b.TypeOf(x);
  const int64_t digits = APFloat::semanticsPrecision(SemanticsOf(type));
  const int64_t bias = APFloat::semanticsMaxExponent(SemanticsOf(type));
  const NodeId bits = b.AsInt(b.Unary(Op::kFAbs, x));
  const NodeId field = b.Resize(Op::kZExt, b.BinaryImm(Op::kLShr, bits, digits - 1), kI32);
  const NodeId zeros = b.Resize(Op::kZExt, b.Unary(Op::kCtlz, bits), kI32);
  const NodeId subnormal = b.Binary(Op::kSub, b.Const(kI32, type.bits() - digits + 1), zeros);
  const NodeId biased = b.Select(b.TestImm(kEq, field, 0), subnormal, field);
  const NodeId is_plain = IsInClasses(b, x, llvm::fcNormal | llvm::fcSubnormal);
  return b.Select(is_plain, b.BinaryImm(Op::kSub, biased, bias - 1), b.Const(kI32, 0));
}

NodeId TryExpandMath(Lowering& b, const NodeSpec& spec) {
  const NodeId x = spec.operands[0];
  if (spec.type.is_vector() || b.legality().has_runtime_library || b.TypeOf(x).bits() > 64) {
    return kNone;
  }
  if (spec.op == Op::kFRem) return RemainderInLoops(b, x, spec.operands[1]);
  switch (static_cast<MathFunction>(spec.imm)) {
    case MathFunction::kPowi:
      return PowerInLoop(b, x, spec.operands[1]);
    case MathFunction::kLdexp:
      return ScaleByPower(b, x, spec.operands[1]);
    case MathFunction::kFrexpFraction:
      return ScaleByPower(b, x, b.Negate(FractionExponent(b, x)));
    case MathFunction::kFrexpExponent:
      return b.Resize(Op::kSExt, FractionExponent(b, x), spec.type);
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

// Any exponent outside an int's range has the effect of the nearest one inside.
NodeId AsExponent(Lowering& b, NodeId value) {
  if (b.TypeOf(value).bits() > 32) {
    value = b.BinaryImm(Op::kSMax, b.BinaryImm(Op::kSMin, value, INT32_MAX), int64_t{INT32_MIN});
  }
  return b.Resize(Op::kSExt, value, kI32);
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
    case Op::kFRem:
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
