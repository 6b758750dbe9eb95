#include <algorithm>

#include "dagcore/graph/fold_lanes.h"

namespace dagd {
namespace {

using llvm::APInt;
using Checked = APInt (APInt::*)(const APInt&, bool&) const;

bool Overflows(Checked operation, const APInt& a, const APInt& b) {
  bool overflow = false;
  (void)(a.*operation)(b, overflow);
  return overflow;
}

// Whether the operands break a promise of the node's flags, or are out of the operation's range.
bool GivesPoison(const NodeSpec& spec, const APInt& a, const APInt& b) {
  const auto has = [&](NodeFlag flag) { return (spec.flags & flag) != 0; };
  const auto wraps = [&](Checked as_unsigned, Checked as_signed) {
    return (has(kNoUnsignedWrap) && Overflows(as_unsigned, a, b)) ||
           (has(kNoSignedWrap) && Overflows(as_signed, a, b));
  };
  const uint32_t width = spec.type.lane_bits();
  switch (spec.op) {
    case Op::kAdd:
      return wraps(&APInt::uadd_ov, &APInt::sadd_ov);
    case Op::kSub:
      return wraps(&APInt::usub_ov, &APInt::ssub_ov);
    case Op::kMul:
      return wraps(&APInt::umul_ov, &APInt::smul_ov);
    case Op::kShl:
      return b.uge(width) || wraps(&APInt::ushl_ov, &APInt::sshl_ov);
    case Op::kLShr:
    case Op::kAShr:
      return b.uge(width) || (has(kExact) && b.ugt(a.countr_zero()));
    case Op::kUShlSat:
    case Op::kSShlSat:
      return b.uge(width);
    case Op::kUDiv:
      return has(kExact) && !a.urem(b).isZero();
    case Op::kSDiv:
      return has(kExact) && !a.srem(b).isZero();
    case Op::kOr:
      return has(kDisjoint) && a.intersects(b);
    case Op::kAbs:
      return has(kNoSignedWrap) && a.isMinSignedValue();
    case Op::kCtlz:
    case Op::kCttz:
      return has(kZeroIsPoison) && a.isZero();
    case Op::kICmp:
      return has(kNonNegative) && a.isNegative() != b.isNegative();
    case Op::kTrunc:
      return (has(kNoUnsignedWrap) && !a.isIntN(width)) ||
             (has(kNoSignedWrap) && !a.isSignedIntN(width));
    case Op::kZExt:
      return has(kNonNegative) && a.isNegative();
    default:
      return false;
  }
}

// The high half of `high:low` rotated left, or the low half of it rotated right.
APInt FunnelShift(const APInt& high, const APInt& low, const APInt& amount, bool left) {
  const uint32_t width = high.getBitWidth();
  const uint32_t shift = amount.urem(width);
  const uint32_t up = left ? shift : width - shift;
  return high.shl(up) | low.lshr(width - up);
}

// `b` is the second operand and `c` the third, where there are that many.
APInt IntegerResult(const NodeSpec& spec, const APInt& a, const APInt& b, const APInt& c) {
  const uint32_t width = spec.type.lane_bits();
  const auto overflows = [&](Checked operation) {
    return Truth(Overflows(operation, a, b), width).bits;
  };
  // clang-format off
  switch (spec.op) {
    case Op::kAdd: return a + b;
    case Op::kSub: return a - b;
    case Op::kMul: return a * b;
    case Op::kMulHighU: return llvm::APIntOps::mulhu(a, b);
    case Op::kMulHighS: return llvm::APIntOps::mulhs(a, b);
    case Op::kUDiv: return a.udiv(b);
    case Op::kSDiv: return a.sdiv(b);
    case Op::kURem: return a.urem(b);
    case Op::kSRem: return a.srem(b);
    case Op::kAnd: return a & b;
    case Op::kOr: return a | b;
    case Op::kXor: return a ^ b;
    case Op::kShl: return a.shl(b);
    case Op::kLShr: return a.lshr(b);
    case Op::kAShr: return a.ashr(b);
    case Op::kRotl: return FunnelShift(a, a, b, /*left=*/true);
    case Op::kRotr: return FunnelShift(a, a, b, /*left=*/false);
    case Op::kFshl: return FunnelShift(a, b, c, /*left=*/true);
    case Op::kFshr: return FunnelShift(a, b, c, /*left=*/false);
    case Op::kUMin: return llvm::APIntOps::umin(a, b);
    case Op::kUMax: return llvm::APIntOps::umax(a, b);
    case Op::kSMin: return llvm::APIntOps::smin(a, b);
    case Op::kSMax: return llvm::APIntOps::smax(a, b);
    case Op::kAbs: return a.abs();
    case Op::kCtpop: return {width, a.popcount()};
    case Op::kCtlz: return {width, a.countl_zero()};
    case Op::kCttz: return {width, a.countr_zero()};
    case Op::kBswap: return width <= 8 ? a : a.byteSwap();
    case Op::kBitReverse: return a.reverseBits();
    case Op::kUAddSat: return a.uadd_sat(b);
    case Op::kSAddSat: return a.sadd_sat(b);
    case Op::kUSubSat: return a.usub_sat(b);
    case Op::kSSubSat: return a.ssub_sat(b);
    case Op::kUShlSat: return a.ushl_sat(b);
    case Op::kSShlSat: return a.sshl_sat(b);
    case Op::kICmp: return Truth(EvaluateCondition(static_cast<IntCond>(spec.imm), a, b), width).bits;
    case Op::kUAddOverflow: return overflows(&APInt::uadd_ov);
    case Op::kSAddOverflow: return overflows(&APInt::sadd_ov);
    case Op::kUSubOverflow: return overflows(&APInt::usub_ov);
    case Op::kSSubOverflow: return overflows(&APInt::ssub_ov);
    case Op::kUMulOverflow: return overflows(&APInt::umul_ov);
    case Op::kSMulOverflow: return overflows(&APInt::smul_ov);
    case Op::kSExt: return a.sext(width);
    default: return a.zextOrTrunc(width);  // trunc, zext and anyext.
  }
  // clang-format on
}

bool Traps(Op op, const Lane& dividend, const Lane& divisor) {
  if (divisor.poison || divisor.bits.isZero()) return true;
  return (op == Op::kSDiv || op == Op::kSRem) && divisor.bits.isAllOnes() &&
         (dividend.poison || dividend.bits.isMinSignedValue());
}

Lane ResultWithPoison(const NodeSpec& spec, std::span<const Lane> operands) {
  for (const Lane& lane : operands) {
    if (lane.poison || spec.type.lane_bits() != 1) continue;
    if (spec.op == Op::kAnd && lane.bits.isZero()) return lane;
    if (spec.op == Op::kOr && lane.bits.isAllOnes() && (spec.flags & kDisjoint) == 0) return lane;
  }
  return Lane::Poison(spec.type.lane_bits());
}

}  // namespace

bool EvaluateCondition(IntCond cond, const APInt& a, const APInt& b) {
  // clang-format off
  switch (cond) {
    case kEq: return a == b;
    case kUlt: return a.ult(b);
    case kUgt: return a.ugt(b);
    case kSlt: return a.slt(b);
    case kSgt: return a.sgt(b);
    default: return !EvaluateCondition(Invert(cond), a, b);
  }
  // clang-format on
}

std::optional<Lane> EvaluateLane(const NodeSpec& spec, Type operand_type,
                                 std::span<const Lane> operands) {
  const uint32_t width = spec.type.lane_bits();
  const Lane& first = operands[0];
  if (spec.op == Op::kFreeze) return Lane{first.bits};
  if (spec.op == Op::kSelect) {
    return first.poison ? Lane::Poison(width) : operands[first.bits.isNegative() ? 1 : 2];
  }
  if (Is(spec.op, kMayTrap) && Traps(spec.op, first, operands[1])) return std::nullopt;
  if (std::ranges::any_of(operands, &Lane::poison)) return ResultWithPoison(spec, operands);
  if (operand_type.is_float() || spec.type.is_float()) {
    return EvaluateFloatLane(spec, operand_type, operands);
  }
  const APInt& second = operands[operands.size() > 1 ? 1 : 0].bits;
  if (GivesPoison(spec, first.bits, second)) return Lane::Poison(width);
  return Lane{IntegerResult(spec, first.bits, second, operands.back().bits)};
}

}  // namespace dagd
