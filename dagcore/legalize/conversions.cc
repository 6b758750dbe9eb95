// Conversions to, from and between floats. Each rounds exactly once.
#include <algorithm>
#include <bit>
#include <cmath>

#include "dagcore/graph/fold_lanes.h"
#include "dagcore/legalize/steps.h"
#include "llvm/ADT/APFloat.h"

namespace dagd::legalize {
namespace {

using llvm::APFloat;
using llvm::APInt;

constexpr uint32_t kLibraryBits = 128;  // The widest integer that the runtime library converts.

struct Format {
  explicit Format(Type type)
      : digits(APFloat::semanticsPrecision(SemanticsOf(type.element()))),
        bias(APFloat::semanticsMaxExponent(SemanticsOf(type.element()))),
        // Only the 80-bit format stores its leading digit.
        exponent_shift(type.element() == kF80 ? digits : digits - 1) {}

  uint32_t digits;
  uint32_t bias;
  uint32_t exponent_shift;
};

NodeId Convert(Lowering& b, Op op, NodeId value, Type lane) {
  const Type type = b.TypeOf(value).WithElement(lane);
  return type == b.TypeOf(value) ? value : b.Make(op, type, {value});
}

NodeId Magnitude(Lowering& b, NodeId value) { return b.Unary(Op::kFAbs, value); }

// Between floats.

NodeId TryExtend(Lowering& b, NodeId value, Type type) {
  const Type from = b.TypeOf(value).element();
  if (!IsHalf(from)) return kNone;
  if (type.element() != kF32) {
    return Convert(b, Op::kFpExt, Convert(b, Op::kFpExt, value, kF32), type.element());
  }
  if (from != kBF16) return kNone;
  return b.Bitcast(b.BinaryImm(Op::kShl, Convert(b, Op::kAnyExt, b.AsInt(value), kI32), 16), type);
}

NodeId FloatToBFloat(Lowering& b, NodeId value, Type type) {
  constexpr uint32_t kQuietBit = 1 << 22;
  const NodeId bits = b.AsInt(value);
  const NodeId is_odd = b.BinaryImm(Op::kAnd, b.BinaryImm(Op::kLShr, bits, 16), 1);
  const NodeId rounded = b.Binary(Op::kAdd, b.BinaryImm(Op::kAdd, bits, 0x7fff), is_odd);
  const NodeId quiet = b.BinaryImm(Op::kOr, bits, kQuietBit);
  const NodeId chosen = b.Select(b.Test(kFUno, value, value), quiet, rounded);
  return b.Bitcast(Convert(b, Op::kTrunc, b.BinaryImm(Op::kLShr, chosen, 16), kI16), type);
}

NodeId TryRound(Lowering& b, NodeId value, Type type) {
  const Type from = b.TypeOf(value).element();
  if (from == kF32) return type.element() == kBF16 ? FloatToBFloat(b, value, type) : kNone;
  if (!IsHalf(type) || (type.element() == kF16 && b.legality().has_runtime_library)) return kNone;
  const NodeId nearest = Convert(b, Op::kFpTrunc, value, kF32);
  const NodeId back = Convert(b, Op::kFpExt, nearest, from);
  const NodeId inexact = b.Test(kFOne, back, value);
  const NodeId size = Magnitude(b, back);
  const NodeId odd = MakeOdd(b, nearest, inexact, b.Test(kFOgt, size, Magnitude(b, value)));
  return b.Make(Op::kFpTrunc, type, {odd});
}

// From integers.

// Converts the leading `kept` bits, the last of them standing for all the rest, and scales them.
NodeId ConvertLeadingBits(Lowering& b, NodeId value, bool is_signed, uint32_t kept, Type type) {
  const Type from = b.TypeOf(value);
  const NodeId size = is_signed ? b.Unary(Op::kAbs, value) : value;
  const auto count = [&](Op op) { return b.Resize(Op::kZExt, b.Unary(op, size), kI32); };
  const NodeId excess = b.Binary(Op::kUSubSat, b.Const(kI32, from.bits() - kept), count(Op::kCtlz));
  const Type top_type = Type::Int(std::bit_ceil(kept));
  const NodeId top =
      b.Resize(Op::kZExt, b.Binary(Op::kLShr, size, b.Resize(Op::kZExt, excess, from)), top_type);
  const NodeId sticky = b.Resize(Op::kZExt, b.Test(kUlt, count(Op::kCttz), excess), top_type);
  NodeId leading = b.Binary(Op::kOr, top, sticky);
  if (is_signed) leading = b.Select(b.TestImm(kSlt, value, 0), b.Negate(leading), leading);
  const NodeId scale = PowerOfTwo(b, b.BinaryImm(Op::kUMin, excess, Format(type).bias), type);
  return b.Binary(Op::kFMul, b.Make(Op::kSToFp, type, {leading}), scale);
}

// A double from 2^52 to 2^53 has its integer part as its low bits.
NodeId UnsignedToDouble(Lowering& b, NodeId value, Type type, NodeFlags flags) {
  const auto planted = [&](NodeId half, double base) {
    return b.Bitcast(b.Binary(Op::kOr, half, b.AsInt(FloatConst(b, type, base))), type);
  };
  NodeId result = kNone;
  if (b.TypeOf(value).lane_bits() == 32) {
    const NodeId low = planted(Convert(b, Op::kZExt, value, kI64), 0x1p52);
    result = b.Binary(Op::kFSub, low, FloatConst(b, type, 0x1p52));
  } else {
    const NodeId low = planted(b.BinaryImm(Op::kAnd, value, LowMask(32)), 0x1p52);
    const NodeId high = planted(b.BinaryImm(Op::kLShr, value, 32), 0x1p84);
    result =
        b.Binary(Op::kFAdd, b.Binary(Op::kFSub, high, FloatConst(b, type, 0x1p84 + 0x1p52)), low);
  }
  // When rounding down, equal numbers differ by minus zero.
  return (flags & kStrict) != 0 ? Magnitude(b, result) : result;
}

NodeId TryFromUnsigned(Lowering& b, NodeId value, Type type, NodeFlags flags) {
  const Type from = b.TypeOf(value);
  const auto as_signed = [&](NodeId x) { return b.Make(Op::kSToFp, type, {x}); };
  if (type.element() == kF64) return UnsignedToDouble(b, value, type, flags);
  if (!b.Converts(Op::kSToFp, type, from)) return kNone;
  if (from.lane_bits() == 32) {
    const NodeId high = b.Binary(Op::kFMul, as_signed(b.BinaryImm(Op::kLShr, value, 16)),
                                 FloatConst(b, type, 0x1p16));
    return b.Binary(Op::kFAdd, high, as_signed(b.BinaryImm(Op::kAnd, value, 0xffff)));
  }
  const NodeId is_large = b.TestImm(kSlt, value, 0);
  if (Format(type).digits >= kWordBits) {
    const NodeId wrapped = b.Select(is_large, FloatConst(b, type, 0x1p64), FloatConst(b, type, 0));
    return b.Binary(Op::kFAdd, as_signed(value), wrapped);
  }
  const NodeId lowest = b.BinaryImm(Op::kAnd, value, 1);
  const NodeId halved = b.Binary(Op::kOr, b.BinaryImm(Op::kLShr, value, 1), lowest);
  const NodeId converted = as_signed(b.Select(is_large, halved, value));
  return b.Select(is_large, b.Binary(Op::kFAdd, converted, converted), converted);
}

NodeId TryFromInteger(Lowering& b, const NodeSpec& spec) {
  const NodeId value = spec.operands[0];
  const Type type = spec.type;
  const uint32_t bits = b.TypeOf(value).lane_bits();
  const bool is_signed = spec.op == Op::kSToFp;
  const auto from_wider = [&](Type lane) {
    return b.Make(Op::kSToFp, type, {Convert(b, is_signed ? Op::kSExt : Op::kZExt, value, lane)});
  };
  if (bits < 32 && (!IsHalf(type) || b.Converts(Op::kSToFp, type, type.WithElement(kI32)))) {
    return from_wider(kI32);
  }
  if (IsHalf(type)) {
    // An integer that a float must round is past the largest f16, but not the largest bf16.
    const uint32_t digits = Format(kF32).digits;
    if (type.element() == kF16 || bits <= digits) {
      return b.Make(Op::kFpTrunc, type, {Convert(b, spec.op, value, kF32)});
    }
    if (type.is_vector()) return kNone;
    return b.Make(Op::kFpTrunc, type, {ConvertLeadingBits(b, value, is_signed, digits, kF32)});
  }
  if (type.is_vector()) {
    if (is_signed || (bits != 32 && bits != kWordBits)) return kNone;
    return TryFromUnsigned(b, value, type, spec.flags);
  }
  if (!is_signed && (spec.flags & kNonNegative) != 0) return b.Make(Op::kSToFp, type, {value});
  if (bits < kWordBits) return from_wider(kWord);
  if (bits == kWordBits) return is_signed ? kNone : TryFromUnsigned(b, value, type, spec.flags);
  if (bits < kLibraryBits) return from_wider(Type::Int(kLibraryBits));
  const bool word_suffices = Format(type).digits + 3 <= kWordBits;
  if (bits == kLibraryBits && (b.legality().has_runtime_library || !word_suffices)) return kNone;
  return ConvertLeadingBits(b, value, is_signed, (word_suffices ? kWordBits : kLibraryBits) - 1,
                            type);
}

// To integers.

NodeId UnsignedBySigned(Lowering& b, NodeId value, Type type) {
  const Type from = b.TypeOf(value);
  const uint32_t top = type.lane_bits() - 1;
  const NodeId half = FloatConst(b, from, std::ldexp(1.0, top));
  const NodeId is_large = b.Test(kFOge, value, half);
  const NodeId rest = b.Binary(Op::kFSub, value, b.Select(is_large, half, FloatConst(b, from, 0)));
  const NodeId top_bit = b.BinaryImm(Op::kShl, b.Resize(Op::kZExt, is_large, type), top);
  return b.Binary(Op::kXor, b.Make(Op::kFpToS, type, {rest}), top_bit);
}

NodeId ShiftDigits(Lowering& b, NodeId value, Type type) {
  const Format format(b.TypeOf(value));
  const NodeId bits = b.AsInt(value);
  const Type ints = b.TypeOf(bits);
  const NodeId field =
      b.Resize(Op::kZExt, b.BinaryImm(Op::kLShr, bits, format.exponent_shift), kI32);
  const NodeId biased = b.BinaryImm(Op::kAnd, field, 2 * format.bias + 1);
  const APInt leading = APInt::getOneBitSet(ints.bits(), format.digits - 1);
  const NodeId fraction = b.Binary(Op::kAnd, bits, b.Const(ints, leading - 1));
  const NodeId digits = b.Binary(Op::kOr, fraction, b.Const(ints, leading));

  // One of the two shifts is by zero.
  const NodeId point = b.Const(kI32, format.bias + format.digits - 1);
  const NodeId down = b.BinaryImm(Op::kUMin, b.Binary(Op::kUSubSat, point, biased), format.digits);
  const NodeId up = b.Binary(Op::kUSubSat, biased, point);
  const NodeId whole = b.Binary(Op::kLShr, digits, b.Resize(Op::kZExt, down, ints));
  const NodeId widened = b.Resize(Op::kZExt, whole, type);
  const NodeId size = b.Binary(Op::kShl, widened, b.Resize(Op::kZExt, up, type));
  return b.Select(b.TestImm(kSlt, bits, 0), b.Negate(size), size);
}

// For lanes that fit or do not matter. Vector units narrow more cheaply if they may saturate.
NodeId NarrowByClamping(Lowering& b, NodeId value, bool is_signed, Type type) {
  const uint64_t most = LowMask(type.lane_bits() - (is_signed ? 1 : 0));
  const NodeId above = b.BinaryImm(Op::kSMax, value, is_signed ? ~most : 0);
  return b.Make(Op::kTrunc, type, {b.BinaryImm(Op::kSMin, above, most)});
}

NodeId TryToInteger(Lowering& b, const NodeSpec& spec) {
  const NodeId value = spec.operands[0];
  const Type type = spec.type;
  const Type from = b.TypeOf(value);
  const uint32_t bits = type.lane_bits();
  const auto by_wider = [&](Type lane) {
    return b.Make(Op::kTrunc, type, {Convert(b, Op::kFpToS, value, lane)});
  };
  if (bits < 32 && bits >= 8 && b.Has(Op::kSMin, type.WithElement(kI32)) && type.is_vector() &&
      (bits == 8 || spec.op == Op::kFpToS)) {
    return NarrowByClamping(b, Convert(b, Op::kFpToS, value, kI32), spec.op == Op::kFpToS, type);
  }
  if (bits < 32) return by_wider(kI32);
  if (IsHalf(from)) return b.Make(spec.op, type, {Convert(b, Op::kFpExt, value, kF32)});
  if (!type.is_vector() && bits < kWordBits) return by_wider(kWord);
  if (bits <= kWordBits) {
    const bool has_signed = spec.op == Op::kFpToU && b.Converts(Op::kFpToS, type, from);
    return has_signed ? UnsignedBySigned(b, value, type) : kNone;
  }
  if (type.is_vector()) return kNone;
  if (bits > kLibraryBits || !b.legality().has_runtime_library) return ShiftDigits(b, value, type);
  return bits < kLibraryBits ? by_wider(Type::Int(kLibraryBits)) : kNone;
}

NodeId Saturate(Lowering& b, NodeId value, bool is_signed, Type type) {
  if (IsHalf(b.TypeOf(value))) value = Convert(b, Op::kFpExt, value, kF32);
  const Type from = b.TypeOf(value);
  const uint32_t bits = type.lane_bits();
  NodeId result = b.Make(is_signed ? Op::kFpToS : Op::kFpToU, type, {value});
  const auto clamp = [&](FloatCond beyond, const APInt& limit) {
    APFloat bound(SemanticsOf(from.element()));
    bound.convertFromAPInt(limit, is_signed, APFloat::rmTowardZero);
    const NodeId outside = b.Test(beyond, value, b.Const(from, bound.bitcastToAPInt()));
    result = b.Select(outside, b.Const(type, limit), result);
  };
  clamp(kFUlt, is_signed ? APInt::getSignedMinValue(bits) : APInt::getZero(bits));
  clamp(kFOgt, is_signed ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits));
  return is_signed ? b.Select(b.Test(kFUno, value, value), b.Const(type, 0), result) : result;
}

}  // namespace

NodeId PowerOfTwo(Lowering& b, NodeId exponent, Type type) {
  const Format format(type);
  const Type ints = type.AsInt();
  const NodeId biased = b.Resize(Op::kZExt, b.BinaryImm(Op::kAdd, exponent, format.bias), ints);
  NodeId bits = b.BinaryImm(Op::kShl, biased, format.exponent_shift);
  if (format.exponent_shift == format.digits) {
    bits =
        b.Binary(Op::kOr, bits, b.Const(ints, APInt::getOneBitSet(ints.bits(), format.digits - 1)));
  }
  return b.Bitcast(bits, type);
}

NodeId TryExpandConversion(Lowering& b, const NodeSpec& spec) {
  switch (spec.op) {
    case Op::kFpExt:
      return TryExtend(b, spec.operands[0], spec.type);
    case Op::kFpTrunc:
      return TryRound(b, spec.operands[0], spec.type);
    case Op::kUToFp:
    case Op::kSToFp:
      return TryFromInteger(b, spec);
    case Op::kFpToU:
    case Op::kFpToS:
      return TryToInteger(b, spec);
    default:
      return Saturate(b, spec.operands[0], spec.op == Op::kFpToSSat, spec.type);
  }
}

}  // namespace dagd::legalize
