#include "dagcore/analysis/fact_transfer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "llvm/ADT/SmallVector.h"

namespace dagd {
namespace {

using llvm::APInt;

// Values of one sign, so that they are an interval both as unsigned and as signed numbers.
struct Span {
  Interval u;
  Interval s;
};

llvm::SmallVector<Span, 2> SpansOf(const Fact& fact) {
  llvm::SmallVector<Span, 2> spans;
  for (uint32_t sign = 0; sign < 2; ++sign) {
    const Interval half = fact.halves()[sign];
    if (!half.is_empty()) spans.push_back({half, half + -(Exact{sign} << fact.width())});
  }
  return spans;
}

// For an operation that is monotonic in each operand.
template <typename Operation>
Interval Corners(Interval a, Interval b, Operation operation) {
  if (a.is_empty() || b.is_empty()) return {};
  const auto [low, high] = std::minmax({operation(a.low, b.low), operation(a.low, b.high),
                                        operation(a.high, b.low), operation(a.high, b.high)});
  return {low, high};
}

Exact Least(Exact a, Exact b) { return std::min(a, b); }
Exact Greatest(Exact a, Exact b) { return std::max(a, b); }
Exact ShiftedRight(Exact a, Exact b) { return a >> b; }
Exact Digits(Exact value) { return std::bit_width(static_cast<uint64_t>(value)); }
Interval Magnitude(Interval a) { return a.low < 0 ? Interval{-a.high, -a.low} : a; }
Interval NonZero(Interval a) { return {a.low == 0 ? 1 : a.low, a.high}; }

Interval Saturated(Interval a, Interval limits) {
  return {std::clamp(a.low, limits.low, limits.high), std::clamp(a.high, limits.low, limits.high)};
}

// Results that are equal modulo the width, less those that the flags rule out.
Interval WithoutWraps(Span result, NodeFlags flags, uint32_t width) {
  const Exact gap = result.u.low - result.s.low;
  if ((flags & kNoUnsignedWrap) != 0) result.u = result.u & UnsignedLimits(width);
  if ((flags & kNoSignedWrap) != 0) result.s = result.s & SignedLimits(width);
  return result.u & (result.s + gap);
}

Span Sum(Span a, Span b) {
  return {Corners(a.u, b.u, std::plus()), Corners(a.s, b.s, std::plus())};
}

Span Difference(Span a, Span b) {
  return {Corners(a.u, b.u, std::minus()), Corners(a.s, b.s, std::minus())};
}

Interval Product(Interval a, Interval b, NodeFlags flags, uint32_t width) {
  const Interval product = Corners(a, b, std::multiplies());
  const bool is_unsigned = a.low >= 0 && b.low >= 0;
  return WithoutWraps({product, product}, is_unsigned ? flags : flags & kNoSignedWrap, width);
}

// Beyond 2 to the 64 it does not matter by how much.
Interval UnsignedProduct(Interval a, Interval b) {
  return Corners(
      a, b, [](Exact x, Exact y) { return Digits(x) + Digits(y) > 126 ? Exact{1} << 126 : x * y; });
}

Interval Masked(Interval a, Interval b) {
  // A mask that only rounds down keeps the order.
  const Exact dropped = ~b.low & ((Exact{1} << Digits(a.high)) - 1);
  if (b.low == b.high && (dropped & (dropped + 1)) == 0) return {a.low & b.low, a.high & b.low};
  return {0, std::min(a.high, b.high)};
}

// True is -1.
Interval Overflows(Interval exact, Interval limits) {
  const Interval inside = exact & limits;
  return {inside == exact ? 0 : -1, inside.is_empty() ? -1 : 0};
}

// Nothing if there is no rule. `width` is the result's and `from` the operands'.
std::optional<Interval> RangeOf(const NodeSpec& spec, Span a, Span b, uint32_t from) {
  const uint32_t width = spec.type.lane_bits();
  const Interval amount = b.u & Interval{0, width - 1};
  const Interval all = UnsignedLimits(from);
  // clang-format off
  switch (spec.op) {
    case Op::kAdd: return WithoutWraps(Sum(a, b), spec.flags, width);
    case Op::kSub: return WithoutWraps(Difference(a, b), spec.flags, width);
    case Op::kMul: return Product(a.s, b.s, spec.flags, width);
    case Op::kUDiv: return Corners(a.u, NonZero(b.u), std::divides());
    case Op::kSDiv: return Corners(a.s, NonZero(b.s), std::divides());
    case Op::kURem: return a.u.high < b.u.low ? a.u : Interval{0, std::min(a.u.high, b.u.high - 1)};
    case Op::kSRem: {
      const Exact most = std::min(Magnitude(a.s).high, Magnitude(b.s).high - 1);
      return a.s.low < 0 ? Interval{-most, 0} : Interval{0, most};
    }
    case Op::kAnd: return Masked(a.u, b.u);
    case Op::kOr:
      if ((spec.flags & kDisjoint) != 0) return WithoutWraps(Sum(a, b), kNoUnsignedWrap | kNoSignedWrap, width);
      return Interval{std::max(a.u.low, b.u.low), a.u.high + b.u.high} & all;
    case Op::kXor:
      if (b.s == Interval{-1, -1}) return Difference(b, a).s;
      return Interval{0, a.u.high + b.u.high} & all;
    case Op::kShl:
      if (amount.is_empty()) return amount;
      return Product(a.s, {Exact{1} << amount.low, Exact{1} << amount.high}, spec.flags, width);
    case Op::kLShr: return Corners(a.u, amount, ShiftedRight);
    case Op::kAShr: return Corners(a.s, amount, ShiftedRight);
    case Op::kUMin: return Corners(a.u, b.u, Least);
    case Op::kUMax: return Corners(a.u, b.u, Greatest);
    case Op::kSMin: return Corners(a.s, b.s, Least);
    case Op::kSMax: return Corners(a.s, b.s, Greatest);
    case Op::kAbs: return Magnitude(a.s) & ((spec.flags & kNoSignedWrap) != 0 ? SignedLimits(width) : all);
    case Op::kCtpop: return Interval{Least(a.u.low, 1), Digits(a.u.high)};
    case Op::kCtlz: return Interval{width - Digits(a.u.high), width - Digits(a.u.low)};
    case Op::kCttz:
      return Interval{0, a.u.low == 0 && (spec.flags & kZeroIsPoison) == 0 ? width : Digits(a.u.high) - 1};
    case Op::kRotl: case Op::kRotr: case Op::kBswap: case Op::kBitReverse:
      return Interval{Least(a.u.low, 1), all.high};
    case Op::kUAddSat: return Saturated(Sum(a, b).u, all);
    case Op::kSAddSat: return Saturated(Sum(a, b).s, SignedLimits(width));
    case Op::kUSubSat: return Saturated(Difference(a, b).u, all);
    case Op::kSSubSat: return Saturated(Difference(a, b).s, SignedLimits(width));
    case Op::kUAddOverflow: return Overflows(Sum(a, b).u, all);
    case Op::kSAddOverflow: return Overflows(Sum(a, b).s, SignedLimits(from));
    case Op::kUSubOverflow: return Overflows(Difference(a, b).u, all);
    case Op::kSSubOverflow: return Overflows(Difference(a, b).s, SignedLimits(from));
    case Op::kUMulOverflow: return Overflows(UnsignedProduct(a.u, b.u), all);
    case Op::kSMulOverflow: return Overflows(Product(a.s, b.s, 0, from), SignedLimits(from));
    case Op::kTrunc: return WithoutWraps(a, spec.flags, width);
    case Op::kZExt: return (spec.flags & kNonNegative) != 0 ? a.u & a.s : a.u;
    case Op::kSExt: return a.s;
    default: return std::nullopt;
  }
  // clang-format on
}

Fact ByRanges(const NodeSpec& spec, const Fact& a, const Fact& b) {
  const uint32_t width = spec.type.lane_bits();
  if (!a.has_ranges() || width > Fact::kMaxRangeBits) return Fact::Unknown(width);
  llvm::SmallVector<Interval, 4> results;
  for (const Span first : SpansOf(a)) {
    for (const Span second : SpansOf(b)) {
      const std::optional<Interval> result = RangeOf(spec, first, second, a.width());
      if (!result) return Fact::Unknown(width);
      results.push_back(*result);
    }
  }
  return Fact::Within(width, results);
}

Fact Answers(bool may_hold, bool may_fail, uint32_t width) {
  return (may_hold ? Fact::Exactly(APInt::getAllOnes(width)) : Fact::Empty(width)) |
         (may_fail ? Fact::Exactly(APInt(width, 0)) : Fact::Empty(width));
}

bool HasAtMostOneBit(Op op, const Fact& a, const Fact& b) {
  // clang-format off
  switch (op) {
    case Op::kShl: case Op::kLShr: case Op::kRotl: case Op::kRotr: case Op::kBswap:
    case Op::kBitReverse: case Op::kTrunc: case Op::kZExt:
      return a.at_most_one_bit();
    case Op::kMul: case Op::kUMin: case Op::kUMax: case Op::kSMin: case Op::kSMax:
      return a.at_most_one_bit() && b.at_most_one_bit();
    case Op::kAnd: return a.at_most_one_bit() || b.at_most_one_bit();
    default: return false;
  }
  // clang-format on
}

bool IsNeverNan(const NodeSpec& spec, const Fact& a, const Fact& b) {
  const Op op = spec.op;
  if ((spec.flags & kNoNaNs) != 0 || op == Op::kUToFp || op == Op::kSToFp) return true;
  if (op == Op::kMinimumNum || op == Op::kMaximumNum) return a.never_nan() || b.never_nan();
  if (op >= Op::kMinNum && op <= Op::kCanonicalize) return a.never_nan() && b.never_nan();
  if (op == Op::kSqrt) return a.never_nan() && a.known().isNonNegative();
  return a.never_nan() && (op == Op::kFNeg || op == Op::kFAbs || op == Op::kCopySign ||
                           op == Op::kFpTrunc || op == Op::kFpExt);
}

Fact Forward(Op op, uint32_t width, std::initializer_list<Fact> operands, NodeFlags flags = 0) {
  return TransferFact({op, Type::Int(width), {}, flags}, {operands.begin(), operands.size()});
}

// An operand of `and`, or with the roles of 0 and 1 exchanged, of `or`.
Fact BitsOfOperand(const Fact& result, const Fact& other, bool is_and) {
  BitFacts bits{result.known()};
  if (is_and) {
    bits.known.Zero &= other.known().One;
  } else {
    bits.known.One &= other.known().Zero;
  }
  return Fact(bits);
}

Fact BeforeShift(const NodeSpec& spec, const Fact& result, const Fact& amount) {
  const uint32_t width = result.width();
  if (spec.op == Op::kShl && (spec.flags & (kNoUnsignedWrap | kNoSignedWrap)) != 0) {
    const Op back = (spec.flags & kNoUnsignedWrap) != 0 ? Op::kLShr : Op::kAShr;
    return Forward(back, width, {result, amount});
  }
  if (!amount.known().isConstant()) return Fact::Unknown(width);
  const uint32_t shift = amount.known().getConstant().getLimitedValue(width);
  BitFacts bits{result.known()};
  if (spec.op == Op::kShl) {
    bits.known >>= shift;
    return Fact(bits);
  }
  BitFacts lost = BitFacts::Unknown(width);
  lost.known.Zero.setBitsFrom((spec.flags & kExact) != 0 ? 0 : shift);
  const NodeFlags exact = spec.op == Op::kLShr ? kNoUnsignedWrap : kNoSignedWrap;
  return Forward(Op::kOr, width, {Forward(Op::kShl, width, {result, amount}, exact), Fact(lost)},
                 kDisjoint);
}

}  // namespace

Fact TransferFact(const NodeSpec& spec, std::span<const Fact> operands) {
  const uint32_t width = spec.type.lane_bits();
  const Fact& a = operands[0];
  const Fact& b = operands[operands.size() > 1 ? 1 : 0];
  if (spec.op == Op::kFreeze) return Fact::Unknown(width);
  if (spec.op == Op::kSelect && !a.is_empty()) {
    return a.known().isNegative() ? b : a.known().isNonNegative() ? operands[2] : b | operands[2];
  }
  if (std::ranges::any_of(operands, &Fact::is_empty)) {
    // The other operand may hide the poison: in an i1 by definition, and in a machine anyway.
    if (spec.op != Op::kAnd && spec.op != Op::kOr) return Fact::Empty(width);
    const Fact& other = a.is_empty() ? b : a;
    return other & Answers(spec.op == Op::kOr, spec.op == Op::kAnd, width);
  }
  if (spec.op == Op::kICmp) {
    const auto cond = static_cast<IntCond>(spec.imm);
    return Answers(!Constrain(a, cond, b).is_empty(), !Constrain(a, Invert(cond), b).is_empty(),
                   width);
  }
  if (spec.op == Op::kFCmp && a.never_nan() && b.never_nan()) {
    return Answers((spec.imm & kFOrd) != 0, (spec.imm & kFOrd) != kFOrd, width);
  }

  BitFacts bits{llvm::KnownBits(width), Is(spec.op, kPredicate) ? width : 1};
  if (HasBitTransfer(spec.op)) {
    llvm::SmallVector<BitFacts, 3> operand_bits;
    for (const Fact& operand : operands) operand_bits.push_back(operand.bits());
    bits = TransferBits(spec, operand_bits);
  }
  Fact result(bits);
  if (spec.type.is_float()) return result.AddNeverNan(IsNeverNan(spec, a, b));
  if (!HasBitTransfer(spec.op)) return result;
  return (result & ByRanges(spec, a, b)).AddAtMostOneBit(HasAtMostOneBit(spec.op, a, b));
}

Fact Constrain(const Fact& a, IntCond cond, const Fact& b) {
  const uint32_t width = a.width();
  if (cond == kEq || b.is_empty()) return a & b;
  if (!a.has_ranges()) return a;
  const Interval other = IsSigned(cond) ? b.signed_range() : b.unsigned_range();
  Interval allowed = IsSigned(cond) ? SignedLimits(width) : UnsignedLimits(width);
  // clang-format off
  switch (cond) {
    case kUlt: case kSlt: allowed.high = other.high - 1; break;
    case kUle: case kSle: allowed.high = other.high; break;
    case kUgt: case kSgt: allowed.low = other.low + 1; break;
    case kUge: case kSge: allowed.low = other.low; break;
    // clang-format on
    default: {
      if (other.low != other.high) return a;
      std::array halves = a.halves();
      for (Interval& half : halves) {
        if (half.low == other.low) ++half.low;
        if (half.high == other.low) --half.high;
      }
      return a & Fact::Within(width, halves);
    }
  }
  return a & Fact::Within(width, allowed);
}

bool ImpliesOperands(Op op) {
  return op == Op::kAdd || op == Op::kSub || (op >= Op::kAnd && op <= Op::kAShr) ||
         (op >= Op::kUMin && op <= Op::kSMax) || op == Op::kCtpop || op == Op::kICmp ||
         op == Op::kFCmp || (op >= Op::kTrunc && op <= Op::kSExt);
}

Fact ImplyOperand(const NodeSpec& spec, const Fact& result, std::span<const Fact> operands,
                  uint32_t index) {
  Fact self = operands[index];
  const Fact& other = operands[operands.size() - 1 - index];
  const uint32_t width = self.width();
  if (result.is_empty()) return Fact::Empty(width);
  if (Is(spec.op, kPredicate) && !result.known().isConstant()) return self;
  const bool holds = result.known().isNegative();
  // clang-format off
  switch (spec.op) {
    case Op::kAdd: return self & Forward(Op::kSub, width, {result, other}, spec.flags);
    case Op::kSub:
      return self & (index == 0 ? Forward(Op::kAdd, width, {result, other}, spec.flags)
                                : Forward(Op::kSub, width, {other, result}, spec.flags));
    case Op::kAnd: return Constrain(self & BitsOfOperand(result, other, true), kUge, result);
    case Op::kOr: return Constrain(self & BitsOfOperand(result, other, false), kUle, result);
    case Op::kXor: return self & Forward(Op::kXor, width, {result, other});
    case Op::kShl: case Op::kLShr: case Op::kAShr:
      return self & (index == 0 ? BeforeShift(spec, result, other) : Fact::Within(width, {0, width - 1}));
    case Op::kUMin: return Constrain(self, kUge, result);
    case Op::kUMax: return Constrain(self, kUle, result);
    case Op::kSMin: return Constrain(self, kSge, result);
    case Op::kSMax: return Constrain(self, kSle, result);
    case Op::kZExt: return self & Forward(Op::kTrunc, width, {result}, kNoUnsignedWrap);
    case Op::kSExt: return self & Forward(Op::kTrunc, width, {result}, kNoSignedWrap);
    // clang-format on
    case Op::kTrunc:
      if ((spec.flags & kNoUnsignedWrap) != 0) return self & Forward(Op::kZExt, width, {result});
      return self &
             Forward((spec.flags & kNoSignedWrap) != 0 ? Op::kSExt : Op::kAnyExt, width, {result});
    case Op::kCtpop:
      if (result.never_zero()) self = Constrain(self, kNe, Fact::Exactly(APInt(width, 0)));
      return self.AddAtMostOneBit(result.known().getMaxValue().ule(1));
    case Op::kFCmp:
      return self.AddNeverNan(holds == ((spec.imm & kFUno) == 0));
    case Op::kICmp: {
      auto cond = static_cast<IntCond>(spec.imm);
      if (!holds) cond = Invert(cond);
      if ((spec.flags & kNonNegative) != 0) {
        BitFacts sign{other.known()};
        sign.known.Zero.clearLowBits(width - 1);
        sign.known.One.clearLowBits(width - 1);
        self = self & Fact(sign);
      }
      return Constrain(self, index == 0 ? cond : Swap(cond), other);
    }
    default:
      return self;
  }
}

}  // namespace dagd
