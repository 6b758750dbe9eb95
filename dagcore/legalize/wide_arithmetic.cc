// Products and quotients that no instruction gives. Long ones are loops.
#include <array>

#include "dagcore/legalize/steps.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/STLExtras.h"

namespace dagd::legalize {
namespace {

constexpr uint32_t kMaxWordsToUnroll = 8;

// Adds x * y and `carry` to `sum`, and leaves the high word in `carry`.
void MultiplyAdd(Lowering& b, NodeId x, NodeId y, NodeId& sum, NodeId& carry) {
  NodeId low = b.Binary(Op::kMul, x, y);
  NodeId high = b.Binary(Op::kMulHighU, x, y);
  for (const NodeId addend : {sum, carry}) {
    const NodeId overflow = b.Predicate(Op::kUAddOverflow, low, addend);
    high = b.Binary(Op::kAdd, high, b.Resize(Op::kZExt, overflow, kWord));
    low = b.Binary(Op::kAdd, low, addend);
  }
  sum = low;
  carry = high;
}

bool IsSignExtendedWord(Lowering& b, NodeId value) {
  const NodeId low = b.PartOf(value, 0);
  const NodeId high = b.PartOf(value, 1);
  if (const auto constant = b.AsConst(low)) {
    return b.AsConst(high) == -(*constant >> (kWordBits - 1));
  }
  const Node& sign = b.node(high);
  return sign.op == Op::kAShr && sign.slots[0] == low && b.AsConst(sign.slots[1]) == kWordBits - 1;
}

bool IsZeroExtendedWord(Lowering& b, NodeId value) {
  const Values words = b.PartsOf(value);
  return llvm::all_of(llvm::drop_begin(words), [&](NodeId word) { return b.AsConst(word) == 0; });
}

NodeId MultiplyInLoops(Lowering& b, NodeId x, NodeId y) {
  const Type type = b.TypeOf(x);
  const uint64_t bytes = type.bytes();
  const Lowering::Scratch scratch(b, 3 * bytes);
  const Place left = Place::Of(scratch);
  const Place right = left.At(b, bytes);
  const Place product = left.At(b, 2 * bytes);
  left.Store(b, x);
  right.Store(b, y);
  product.Store(b, b.Const(type, 0));
  const auto advance = [&](NodeId& offset) {
    offset = b.BinaryImm(Op::kAdd, offset, kWordBytes);
    return b.TestImm(kUlt, offset, bytes);
  };
  const NodeId zero = b.Const(kWord, 0);
  b.DoWhile({zero}, [&](Values& outer) {
    const NodeId row = outer[0];
    const NodeId factor = left.At(b, row, kWordBytes).Load(b, kWord);
    b.DoWhile({row, zero}, [&](Values& inner) {
      NodeId& column = inner[0];
      const Place target = product.At(b, column, kWordBytes);
      const NodeId other = right.At(b, b.Binary(Op::kSub, column, row), kWordBytes).Load(b, kWord);
      NodeId sum = target.Load(b, kWord);
      MultiplyAdd(b, factor, other, sum, inner[1]);
      target.Store(b, sum);
      return advance(column);
    });
    return advance(outer[0]);
  });
  return product.Load(b, type);
}

// One bit a round, from the dividend's highest. The quotient moves in as the dividend moves out.
NodeId DivideInLoop(Lowering& b, NodeId x, NodeId y, bool want_remainder) {
  const Type type = b.TypeOf(x);
  const NodeId skipped = b.Make(Op::kCtlz, type, {b.BinaryImm(Op::kOr, x, 1)}, kZeroIsPoison);
  const Values start = {b.Binary(Op::kShl, x, skipped), b.Const(type, 0),
                        b.Resize(Op::kZExt, skipped, kI32)};
  const Values end = b.DoWhile(start, [&](Values& state) {
    NodeId& quotient = state[0];
    NodeId& remainder = state[1];
    NodeId& round = state[2];
    remainder = b.Binary(Op::kOr, b.BinaryImm(Op::kShl, remainder, 1),
                         b.BinaryImm(Op::kLShr, quotient, type.bits() - 1));
    const NodeId fits = b.Test(kUge, remainder, y);
    remainder = b.Select(fits, b.Binary(Op::kSub, remainder, y), remainder);
    quotient =
        b.Binary(Op::kOr, b.BinaryImm(Op::kShl, quotient, 1), b.Resize(Op::kZExt, fits, type));
    round = b.BinaryImm(Op::kAdd, round, 1);
    return b.TestImm(kUlt, round, type.bits());
  });
  return end[want_remainder ? 1 : 0];
}

NodeId TryDivideCheaply(Lowering& b, Op op, NodeId x, NodeId y) {
  const Type type = b.TypeOf(x);
  if (b.node(y).op == Op::kWideConst) {
    if (const llvm::APInt divisor = ConstValue(b.function(), b.node(y)); divisor.isPowerOf2()) {
      return op == Op::kUDiv ? b.BinaryImm(Op::kLShr, x, divisor.logBase2())
                             : b.Binary(Op::kAnd, x, b.Const(type, divisor - 1));
    }
  }
  if (type.bits() <= kWordBits || !IsZeroExtendedWord(b, x) || !IsZeroExtendedWord(b, y)) {
    return kNone;
  }
  return b.Resize(Op::kZExt, b.Binary(op, b.PartOf(x), b.PartOf(y)), type);
}

}  // namespace

NodeId MultiplyWide(Lowering& b, NodeId x, NodeId y) {
  const Type type = b.TypeOf(x);
  const Values left = b.PartsOf(x);
  const Values right = b.PartsOf(y);
  const uint32_t count = left.size();
  if (count == 2 && IsSignExtendedWord(b, x) && IsSignExtendedWord(b, y)) {
    return b.Join(type, std::array{b.Binary(Op::kMul, left[0], right[0]),
                                   b.Binary(Op::kMulHighS, left[0], right[0])});
  }
  const bool by_word = IsZeroExtendedWord(b, y);
  if (count > kMaxWordsToUnroll && !by_word) return MultiplyInLoops(b, x, y);
  const NodeId zero = b.Const(kWord, 0);
  Values product(count, zero);
  for (uint32_t i = 0; i < (by_word ? 1 : count); ++i) {
    NodeId carry = zero;
    for (uint32_t j = 0; i + j + 1 < count; ++j) {
      MultiplyAdd(b, left[j], right[i], product[i + j], carry);
    }
    const NodeId top = b.Binary(Op::kMul, left[count - 1 - i], right[i]);
    product.back() = b.Binary(Op::kAdd, b.Binary(Op::kAdd, product.back(), carry), top);
  }
  return b.Join(type, product);
}

NodeId ExpandDivision(Lowering& b, const NodeSpec& spec) {
  const NodeId x = spec.operands[0];
  const NodeId y = spec.operands[1];
  const bool is_signed = spec.op == Op::kSDiv || spec.op == Op::kSRem;
  const bool is_remainder = spec.op == Op::kURem || spec.op == Op::kSRem;
  NodeId result = is_signed ? kNone : TryDivideCheaply(b, spec.op, x, y);
  if (result == kNone && b.legality().has_runtime_library) result = TryLibcall(b, spec);
  if (result != kNone) return result;
  if (!is_signed) return DivideInLoop(b, b.Unary(Op::kFreeze, x), y, is_remainder);

  const NodeId size =
      b.Binary(is_remainder ? Op::kURem : Op::kUDiv, b.Unary(Op::kAbs, x), b.Unary(Op::kAbs, y));
  const NodeId sign =
      b.BinaryImm(Op::kAShr, is_remainder ? x : b.Binary(Op::kXor, x, y), spec.type.bits() - 1);
  return b.Binary(Op::kSub, b.Binary(Op::kXor, size, sign), sign);
}

}  // namespace dagd::legalize
