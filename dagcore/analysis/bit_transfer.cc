#include "dagcore/analysis/bit_transfer.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "dagcore/graph/builder.h"

namespace dagd {
namespace {

using llvm::APInt;
using llvm::KnownBits;

// Multiplying, dividing and trying each shift amount take time in the square of the width.
constexpr uint32_t kMaxQuadraticWidth = 1024;

KnownBits FromAnswer(std::optional<bool> answer, uint32_t width) {
  if (!answer) return {width};
  return KnownBits::makeConstant(*answer ? APInt::getAllOnes(width) : APInt(width, 0));
}

std::optional<bool> Decide(IntCond cond, const KnownBits& a, const KnownBits& b) {
  // clang-format off
  switch (cond) {
    case kEq: return KnownBits::eq(a, b);
    case kUlt: return KnownBits::ult(a, b);
    case kUgt: return KnownBits::ugt(a, b);
    case kSlt: return KnownBits::slt(a, b);
    case kSgt: return KnownBits::sgt(a, b);
    default: break;
  }
  // clang-format on
  const std::optional<bool> opposite = Decide(Invert(cond), a, b);
  return opposite ? std::optional(!*opposite) : std::nullopt;
}

KnownBits Count(uint32_t least, uint32_t most, uint32_t width) {
  return BitsOfRange(APInt(width, std::min(least, most)), APInt(width, most)).known;
}

KnownBits FunnelShift(const KnownBits& high, const KnownBits& low, const KnownBits& amount,
                      bool left) {
  const uint32_t width = high.getBitWidth();
  if (!amount.isConstant()) return {width};
  const uint32_t shift = amount.getConstant().urem(width);
  return high.concat(low).extractBits(width, left ? width - shift : shift);
}

KnownBits WithSign(KnownBits value, bool positive, bool negative) {
  value.Zero.setBitVal(value.getBitWidth() - 1, positive);
  value.One.setBitVal(value.getBitWidth() - 1, negative);
  return value;
}

KnownBits Known(const NodeSpec& spec, std::span<const BitFacts> operands) {
  const uint32_t width = spec.type.lane_bits();
  const KnownBits& a = operands[0].known;
  const KnownBits& b = operands[operands.size() > 1 ? 1 : 0].known;
  const KnownBits& c = operands.back().known;
  const bool nuw = (spec.flags & kNoUnsignedWrap) != 0;
  const bool nsw = (spec.flags & kNoSignedWrap) != 0;
  const bool exact = (spec.flags & kExact) != 0;
  const uint32_t most_zeros = width - ((spec.flags & kZeroIsPoison) != 0 ? 1 : 0);
  if (width > kMaxQuadraticWidth && spec.op >= Op::kMul && spec.op <= Op::kAShr &&
      (spec.op < Op::kAnd || (spec.op >= Op::kShl && !b.isConstant()))) {
    return {width};
  }
  // clang-format off
  switch (spec.op) {
    case Op::kAdd: return KnownBits::add(a, b, nsw, nuw);
    case Op::kSub: return KnownBits::sub(a, b, nsw, nuw);
    case Op::kMul: return KnownBits::mul(a, b);
    case Op::kMulHighU: return KnownBits::mulhu(a, b);
    case Op::kMulHighS: return KnownBits::mulhs(a, b);
    case Op::kUDiv: return KnownBits::udiv(a, b, exact);
    case Op::kSDiv: return KnownBits::sdiv(a, b, exact);
    case Op::kURem: return KnownBits::urem(a, b);
    case Op::kSRem: return KnownBits::srem(a, b);
    case Op::kAnd: return a & b;
    case Op::kOr: return a | b;
    case Op::kXor: return a ^ b;
    case Op::kShl: return KnownBits::shl(a, b, nuw, nsw);
    case Op::kLShr: return KnownBits::lshr(a, b, /*ShAmtNonZero=*/false, exact);
    case Op::kAShr: return KnownBits::ashr(a, b, /*ShAmtNonZero=*/false, exact);
    case Op::kRotl: case Op::kRotr: return FunnelShift(a, a, b, spec.op == Op::kRotl);
    case Op::kFshl: case Op::kFshr: return FunnelShift(a, b, c, spec.op == Op::kFshl);
    case Op::kUMin: return KnownBits::umin(a, b);
    case Op::kUMax: return KnownBits::umax(a, b);
    case Op::kSMin: return KnownBits::smin(a, b);
    case Op::kSMax: return KnownBits::smax(a, b);
    case Op::kAbs: return a.abs(nsw);
    case Op::kCtpop: return Count(a.countMinPopulation(), a.countMaxPopulation(), width);
    case Op::kCtlz:
      return Count(a.countMinLeadingZeros(), std::min(a.countMaxLeadingZeros(), most_zeros), width);
    case Op::kCttz:
      return Count(a.countMinTrailingZeros(), std::min(a.countMaxTrailingZeros(), most_zeros), width);
    case Op::kBswap: return width <= 8 ? a : a.byteSwap();
    case Op::kBitReverse: return a.reverseBits();
    case Op::kUAddSat: return KnownBits::uadd_sat(a, b);
    case Op::kSAddSat: return KnownBits::sadd_sat(a, b);
    case Op::kUSubSat: return KnownBits::usub_sat(a, b);
    case Op::kSSubSat: return KnownBits::ssub_sat(a, b);
    case Op::kICmp: return FromAnswer(Decide(static_cast<IntCond>(spec.imm), a, b), width);
    case Op::kUAddOverflow: return FromAnswer(KnownBits::ugt(a, b ^ FromAnswer(true, b.getBitWidth())), width);
    case Op::kUSubOverflow: return FromAnswer(KnownBits::ult(a, b), width);
    case Op::kSelect: return a.isNegative() ? b : a.isNonNegative() ? c : b.intersectWith(c);
    case Op::kFNeg: return WithSign(a, a.isNegative(), a.isNonNegative());
    case Op::kFAbs: return WithSign(a, /*positive=*/true, /*negative=*/false);
    case Op::kCopySign: return WithSign(a, b.isNonNegative(), b.isNegative());
    case Op::kTrunc: return a.trunc(width);
    case Op::kZExt:
      return ((spec.flags & kNonNegative) != 0 ? WithSign(a, true, false) : a).zext(width);
    case Op::kSExt: return a.sext(width);
    case Op::kAnyExt: return a.anyext(width);
    default: return {width};
  }
  // clang-format on
}

// May be below 1, or above the width.
int64_t SignBits(const NodeSpec& spec, std::span<const BitFacts> operands) {
  const int64_t width = spec.type.lane_bits();
  const int64_t source_width = operands[0].known.getBitWidth();
  const BitFacts& second = operands[operands.size() > 1 ? 1 : 0];
  const int64_t a = operands[0].sign_bits;
  const int64_t b = second.sign_bits;
  const auto limited = [&](const APInt& amount) -> int64_t {
    return amount.getLimitedValue(width);
  };
  if (Is(spec.op, kPredicate)) return width;
  // clang-format off
  switch (spec.op) {
    case Op::kAnd: case Op::kOr: case Op::kXor:
    case Op::kUMin: case Op::kUMax: case Op::kSMin: case Op::kSMax: return std::min(a, b);
    case Op::kAdd: case Op::kSub: return std::min(a, b) - 1;
    case Op::kMul: return a + b - width - 1;
    case Op::kSDiv: case Op::kAbs: return a - 1;
    case Op::kSRem: return std::max(a, b);
    case Op::kShl: return a - limited(second.known.getMaxValue());
    case Op::kAShr: return a + limited(second.known.getMinValue());
    case Op::kSelect: return std::min<int64_t>(b, operands[2].sign_bits);
    case Op::kTrunc: case Op::kSExt: return a + width - source_width;
    default: return 1;
  }
  // clang-format on
}

BitFacts Aligned(uint32_t align_log2, uint32_t width) {
  BitFacts facts = BitFacts::Unknown(width);
  facts.known.Zero.setLowBits(std::min(align_log2, width));
  return facts;
}

BitFacts Extended(Extension extension, uint32_t from, uint32_t width) {
  BitFacts facts = BitFacts::Unknown(width);
  if (from >= width || extension == Extension::kAny) return facts;
  if (extension == Extension::kZero) facts.known.Zero.setBitsFrom(from);
  facts.sign_bits = width - from + (extension == Extension::kSign ? 1 : 0);
  return facts;
}

}  // namespace

BitFacts TransferBits(const NodeSpec& spec, std::span<const BitFacts> operands) {
  const uint32_t width = spec.type.lane_bits();
  BitFacts facts{Known(spec, operands)};
  if (facts.known.hasConflict()) return BitFacts::Unknown(width);
  facts.sign_bits =
      std::clamp<int64_t>(SignBits(spec, operands), facts.known.countMinSignBits(), width);
  return facts;
}

BitFacts OwnBits(const Function& function, const Graph& graph, const Node& node) {
  const uint32_t width = node.type.lane_bits();
  switch (node.op) {
    case Op::kConst:
    case Op::kWideConst: {
      const APInt value = ConstValue(function, node);
      return {KnownBits::makeConstant(value), value.getNumSignBits()};
    }
    case Op::kSymbol:
    case Op::kThreadLocal: {
      // A function's stated alignment says nothing of its address, which may be a stub's.
      const Symbol& symbol = function.symbols[node.imm];
      return Aligned(symbol.kind == SymbolKind::kData ? symbol.align_log2 : 0, width);
    }
    case Op::kFrameAddress:
      return Aligned(function.frame_objects[node.imm].align_log2, width);
    case Op::kAlloca:
      return Aligned(node.imm, width);
    case Op::kLoad:
      return Extended(node.type.is_scalar_int() ? node.access().extension : Extension::kAny,
                      node.access().type.bits(), width);
    case Op::kMaskBits:
      return Extended(Extension::kZero, graph[node.slots[0]].type.lanes(), width);
    default:
      return {KnownBits(width), Is(node.op, kPredicate) ? width : 1};
  }
}

BitFacts BitsOfRange(const APInt& low, const APInt& high) {
  const uint32_t width = low.getBitWidth();
  BitFacts facts = BitFacts::Unknown(width);
  if (low.ule(high)) {
    const APInt shared = APInt::getHighBitsSet(width, (low ^ high).countl_zero());
    facts.known.One = low & shared;
    facts.known.Zero = ~low & shared;
  }
  if (low.sle(high)) facts.sign_bits = std::min(low.getNumSignBits(), high.getNumSignBits());
  return facts;
}

}  // namespace dagd
