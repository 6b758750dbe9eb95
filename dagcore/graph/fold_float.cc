#include <cmath>

#include "dagcore/graph/fold_lanes.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"

namespace dagd {
namespace {

using llvm::APFloat;
using llvm::APInt;
using llvm::RoundingMode;

constexpr RoundingMode kNearest = RoundingMode::NearestTiesToEven;

APFloat Converted(APFloat value, Type type) {
  bool loses_info = false;
  value.convert(SemanticsOf(type), kNearest, &loses_info);
  return value;
}

APFloat Rounded(APFloat value, RoundingMode mode) {
  value.roundToIntegral(mode);
  return value;
}

// Out of range it is poison, or with `saturate` the nearest integer and zero for a NaN.
Lane ToInteger(const APFloat& value, uint32_t width, bool is_signed, bool saturate,
               RoundingMode mode = RoundingMode::TowardZero) {
  llvm::APSInt result(width, !is_signed);
  bool exact = false;
  const bool invalid = (value.convertToInteger(result, mode, &exact) & APFloat::opInvalidOp) != 0;
  return {result, invalid && !saturate};
}

bool Compare(FloatCond cond, const APFloat& a, const APFloat& b) {
  // clang-format off
  switch (a.compare(b)) {
    case APFloat::cmpEqual: return (cond & kFOeq) != 0;
    case APFloat::cmpGreaterThan: return (cond & kFOgt) != 0;
    case APFloat::cmpLessThan: return (cond & kFOlt) != 0;
    default: return (cond & kFUno) != 0;
  }
  // clang-format on
}

std::optional<Lane> IntegerResult(const NodeSpec& spec, std::span<const APFloat> values) {
  const APFloat& a = values[0];
  const uint32_t width = spec.type.lane_bits();
  switch (spec.op) {
    case Op::kFCmp:
      return Truth(Compare(static_cast<FloatCond>(spec.imm), a, values[1]), width);
    case Op::kIsFpClass: {
      const APInt bits = a.bitcastToAPInt();
      const bool is_malformed_f80 = a.isNaN() && bits.getBitWidth() == 80 && !bits[63];
      return Truth(((is_malformed_f80 ? llvm::fcQNan : a.classify()) & spec.imm) != 0, width);
    }
    case Op::kFpToU:
    case Op::kFpToS:
      return ToInteger(a, width, spec.op == Op::kFpToS, /*saturate=*/false);
    case Op::kFpToUSat:
    case Op::kFpToSSat:
      return ToInteger(a, width, spec.op == Op::kFpToSSat, /*saturate=*/true);
    default:
      return std::nullopt;
  }
}

std::optional<APFloat> FloatResult(const NodeSpec& spec, std::span<const APFloat> values) {
  APFloat a = values[0];
  const APFloat& b = values[values.size() > 1 ? 1 : 0];
  // clang-format off
  switch (spec.op) {
    case Op::kFAdd: return a + b;
    case Op::kFSub: return a - b;
    case Op::kFMul: return a * b;
    case Op::kFDiv: return a / b;
    case Op::kFRem: a.mod(b); return a;
    case Op::kFma: a.fusedMultiplyAdd(b, values[2], kNearest); return a;
    case Op::kFMulAdd: return a * b + values[2];
    case Op::kMinNum: case Op::kMinimumNum: return llvm::minimumnum(a, b);
    case Op::kMaxNum: case Op::kMaximumNum: return llvm::maximumnum(a, b);
    case Op::kMinimum: return llvm::minimum(a, b);
    case Op::kMaximum: return llvm::maximum(a, b);
    case Op::kFloor: return Rounded(a, RoundingMode::TowardNegative);
    case Op::kCeil: return Rounded(a, RoundingMode::TowardPositive);
    case Op::kFTrunc: return Rounded(a, RoundingMode::TowardZero);
    case Op::kRound: return Rounded(a, RoundingMode::NearestTiesToAway);
    case Op::kRint: case Op::kNearbyInt: case Op::kRoundEven: return Rounded(a, kNearest);
    case Op::kFpTrunc: case Op::kFpExt: return Converted(a, spec.type);
    // clang-format on
    case Op::kSqrt:
      // A double has digits enough for rounding twice to do no harm.
      if (spec.type.lane_bits() > 64) return std::nullopt;
      if (a.isNaN() || (a.isNegative() && !a.isZero())) return APFloat::getQNaN(a.getSemantics());
      return Converted(APFloat(std::sqrt(Converted(a, kF64).convertToDouble())), spec.type);
    case Op::kCanonicalize:
      if (a.isDenormal()) return std::nullopt;
      return a.isNaN() ? a.makeQuiet() : a;
    default:
      return std::nullopt;
  }
}

// These change the sign bit and nothing else, not even of a NaN.
std::optional<APInt> SignResult(Op op, std::span<const Lane> operands) {
  if (op != Op::kFNeg && op != Op::kFAbs && op != Op::kCopySign) return std::nullopt;
  APInt bits = operands[0].bits;
  const bool last_is_negative = operands.back().bits.isNegative();
  bits.setBitVal(bits.getBitWidth() - 1,
                 op == Op::kFNeg ? !last_is_negative : op == Op::kCopySign && last_is_negative);
  return bits;
}

bool BreaksPromise(NodeFlags flags, const APFloat& value) {
  return ((flags & kNoNaNs) != 0 && value.isNaN()) ||
         ((flags & kNoInfs) != 0 && value.isInfinity());
}

}  // namespace

const llvm::fltSemantics& SemanticsOf(Type type) {
  // clang-format off
  switch (type.kind()) {
    case Type::Kind::kHalf: return APFloat::IEEEhalf();
    case Type::Kind::kBFloat: return APFloat::BFloat();
    case Type::Kind::kFloat: return APFloat::IEEEsingle();
    case Type::Kind::kDouble: return APFloat::IEEEdouble();
    case Type::Kind::kExtended: return APFloat::x87DoubleExtended();
    default: return APFloat::IEEEquad();
  }
  // clang-format on
}

std::optional<Lane> EvaluateFloatLane(const NodeSpec& spec, Type operand_type,
                                      std::span<const Lane> operands) {
  if (spec.op == Op::kMath) return std::nullopt;
  const uint32_t width = spec.type.lane_bits();
  if (operand_type.is_int()) {
    const APInt& value = operands[0].bits;
    if ((spec.flags & kNonNegative) != 0 && value.isNegative()) return Lane::Poison(width);
    APFloat result(SemanticsOf(spec.type));
    result.convertFromAPInt(value, spec.op == Op::kSToFp, kNearest);
    return Lane{result.bitcastToAPInt()};
  }

  llvm::SmallVector<APFloat, 3> values;
  for (const Lane& lane : operands) {
    values.emplace_back(SemanticsOf(operand_type), lane.bits);
    if (BreaksPromise(spec.flags, values.back())) return Lane::Poison(width);
  }
  if (spec.type.is_int()) return IntegerResult(spec, values);
  if (const auto bits = SignResult(spec.op, operands)) return Lane{*bits};
  const std::optional<APFloat> result = FloatResult(spec, values);
  if (!result) return std::nullopt;
  return Lane{result->bitcastToAPInt(), BreaksPromise(spec.flags, *result)};
}

}  // namespace dagd
