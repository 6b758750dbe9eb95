// Division by constants, after Granlund and Montgomery. A vector with several divisors is unrolled
// by the legalizer, and its lanes come here then.
#include <algorithm>
#include <bit>

#include "dagcore/combine/combiner.h"
#include "llvm/ADT/APInt.h"
#include "llvm/Support/DivisionByConstantInfo.h"

namespace dagd {
namespace {

using llvm::APInt;

// Above this a multiplication is no shorter than a division.
constexpr uint32_t kMaxMagicBits = 128;

// Adds what makes a shift to the right round towards zero.
NodeId BiasIfNegative(DagBuilder& builder, NodeId x, uint32_t shift) {
  const Type type = builder.TypeOf(x);
  const uint32_t bits = type.lane_bits();
  if ((type == kI32 || type == kI64) && shift > 1 && shift < 32) {
    const NodeId biased = builder.BinaryImm(Op::kAdd, x, LowMask(shift));
    return builder.Select(builder.Compare(kSlt, x, builder.Const(type, 0)), biased, x);
  }
  const NodeId sign = builder.BinaryImm(Op::kAShr, x, bits - 1);
  return builder.Binary(Op::kAdd, x, builder.BinaryImm(Op::kLShr, sign, bits - shift));
}

}  // namespace

NodeId Combiner::DivideByConstant(const NodeSpec& spec) {
  const NodeId x = spec.operands[0];
  const NodeId divisor_node = spec.operands[1];
  const APInt divisor = ConstValue(function(), node(divisor_node));
  const bool is_signed = spec.op == Op::kSDiv || spec.op == Op::kSRem;
  const bool is_remainder = spec.op == Op::kURem || spec.op == Op::kSRem;
  if (divisor.isZero()) return kNone;
  const APInt magnitude = is_signed ? divisor.abs() : divisor;
  if (magnitude.isOne() && is_remainder) return Const(spec.type, 0);
  if (magnitude.isPowerOf2()) {
    if (spec.op == Op::kURem) return Binary(Op::kAnd, x, Const(spec.type, divisor - 1));
  } else if (divisor.getBitWidth() > kMaxMagicBits ||
             (subtarget_->optimize_for_size && Has(spec.op, spec.type))) {
    return kNone;
  }

  NodeId quotient = kNone;
  if ((spec.flags & kExact) != 0 && !is_remainder) {
    quotient = ExactQuotient(x, divisor, is_signed);
  } else {
    quotient = is_signed ? SignedQuotient(x, divisor) : UnsignedQuotient(x, divisor);
  }
  if (!is_remainder) return quotient;
  return Binary(Op::kSub, x, Binary(Op::kMul, quotient, divisor_node));
}

NodeId Combiner::ExactQuotient(NodeId x, const APInt& divisor, bool is_signed) {
  const Type type = TypeOf(x);
  const uint32_t shift = divisor.countr_zero();
  const APInt odd = is_signed ? divisor.ashr(shift) : divisor.lshr(shift);
  const NodeId shifted =
      Make(is_signed ? Op::kAShr : Op::kLShr, type, {x, Const(type, shift)}, kExact);
  return Binary(Op::kMul, shifted, Const(type, odd.multiplicativeInverse()));
}

// The high half of the product, shifted right.
NodeId Combiner::MultiplyHigh(NodeId x, const APInt& factor, bool is_signed, uint32_t shift) {
  const Type type = TypeOf(x);
  const uint32_t bits = type.lane_bits();
  const Op shift_op = is_signed ? Op::kAShr : Op::kLShr;
  const uint32_t wide_bits = std::max(32U, std::bit_ceil(2 * bits));
  const Type wide = Type::Int(wide_bits);
  if (type.is_vector() || !Has(Op::kMul, wide)) {
    const NodeId high = Binary(is_signed ? Op::kMulHighS : Op::kMulHighU, x, Const(type, factor));
    return BinaryImm(shift_op, high, shift);
  }
  const NodeId extended = Resize(is_signed ? Op::kSExt : Op::kZExt, x, wide);
  const APInt wide_factor = is_signed ? factor.sext(wide_bits) : factor.zext(wide_bits);
  const NodeId product = Binary(Op::kMul, extended, Const(wide, wide_factor));
  return Make(Op::kTrunc, type, {BinaryImm(shift_op, product, bits + shift)});
}

NodeId Combiner::UnsignedQuotient(NodeId x, const APInt& divisor) {
  const Type type = TypeOf(x);
  const uint32_t bits = type.lane_bits();
  if (divisor.isPowerOf2()) return BinaryImm(Op::kLShr, x, divisor.logBase2());
  if (divisor.isNegative() && !type.is_vector()) {
    return Make(Op::kZExt, type, {Compare(kUge, x, Const(type, divisor))});
  }
  const uint32_t leading_zeros =
      bits > 64 ? 0 : std::countl_one(quick_bits_.Of(x).zero << (64 - bits));
  const auto magic = llvm::UnsignedDivisionByConstantInfo::get(
      divisor, std::min(leading_zeros, divisor.countl_zero()));
  if (!magic.IsAdd) {
    return MultiplyHigh(BinaryImm(Op::kLShr, x, magic.PreShift), magic.Magic, false,
                        magic.PostShift);
  }
  // The factor has one bit more than the type. Where no product holds that, averaging adds it.
  if (const Type wide = 2 * bits < 32 ? kI32 : kI64;
      !type.is_vector() && bits < 32 && Has(Op::kMul, wide)) {
    const uint64_t factor = magic.Magic.getZExtValue() | 1ULL << bits;
    const NodeId product = BinaryImm(Op::kMul, Resize(Op::kZExt, x, wide), factor);
    return Make(Op::kTrunc, type, {BinaryImm(Op::kLShr, product, bits + magic.PostShift + 1)});
  }
  const NodeId high = MultiplyHigh(x, magic.Magic, false, 0);
  const NodeId half_gap = BinaryImm(Op::kLShr, Binary(Op::kSub, x, high), 1);
  return BinaryImm(Op::kLShr, Binary(Op::kAdd, half_gap, high), magic.PostShift);
}

NodeId Combiner::SignedQuotient(NodeId x, const APInt& divisor) {
  const Type type = TypeOf(x);
  const uint32_t bits = type.lane_bits();
  if (const APInt magnitude = divisor.abs(); magnitude.isPowerOf2()) {
    NodeId quotient = x;
    if (const uint32_t shift = magnitude.logBase2(); shift != 0) {
      quotient = BinaryImm(Op::kAShr, BiasIfNegative(*this, x, shift), shift);
    }
    return divisor.isNegative() ? Binary(Op::kSub, Const(type, 0), quotient) : quotient;
  }
  const auto magic = llvm::SignedDivisionByConstantInfo::get(divisor);
  const bool wrapped = magic.Magic.isNegative() != divisor.isNegative();
  NodeId floor = MultiplyHigh(x, magic.Magic, true, wrapped ? 0 : magic.ShiftAmount);
  if (wrapped) {
    floor = Binary(divisor.isNegative() ? Op::kSub : Op::kAdd, floor, x);
    floor = BinaryImm(Op::kAShr, floor, magic.ShiftAmount);
  }
  // For a positive divisor the dividend has the same sign, and is ready sooner.
  return Binary(Op::kAdd, floor, BinaryImm(Op::kLShr, divisor.isNegative() ? floor : x, bits - 1));
}

// `x % d == 0` needs no quotient: multiplying by the inverse of d's odd part and rotating its
// zeros away maps the multiples of d onto the lowest numbers. This reads the old graph, since in
// the new one the remainder is already expanded.
NodeId Combiner::TestDivisibility(NodeId old_compare) {
  const Node& compare = old()[old_compare];
  const Node& remainder = old()[compare.slots[0]];
  if (remainder.op != Op::kURem && remainder.op != Op::kSRem) return kNone;
  const Node& zero = old()[compare.slots[1]];
  const Node& divisor_node = old()[remainder.slots[1]];
  const Type type = remainder.type;
  if (legal_only_ || compare.imm > kNe || zero.op != Op::kConst || zero.imm != 0 ||
      divisor_node.op != Op::kConst || divisor_node.imm == 0 || old_uses(compare.slots[0]) != 1) {
    return kNone;
  }
  const bool is_signed = remainder.op == Op::kSRem;
  APInt divisor = ConstValue(function(), divisor_node);
  if (is_signed) divisor = divisor.abs();
  const NodeId x = Map(remainder.slots[0]);
  if (divisor.isPowerOf2()) {
    return Compare(static_cast<IntCond>(compare.imm), Binary(Op::kAnd, x, Const(type, divisor - 1)),
                   Const(type, 0));
  }
  const uint32_t shift = divisor.countr_zero();
  const uint32_t bits = type.lane_bits();
  NodeId scaled = Binary(Op::kMul, x, Const(type, divisor.lshr(shift).multiplicativeInverse()));
  APInt last = APInt::getAllOnes(bits).udiv(divisor);
  if (is_signed) {
    const APInt each_side = APInt::getSignedMaxValue(bits).udiv(divisor);
    scaled = Binary(Op::kAdd, scaled, Const(type, each_side.shl(shift)));
    last = each_side.shl(1);
  }
  return Compare(compare.imm == kEq ? kUle : kUgt, BinaryImm(Op::kRotr, scaled, shift),
                 Const(type, last));
}

}  // namespace dagd
