// Integers of several words, in code that grows with the number of words.
#include <algorithm>

#include "dagcore/legalize/steps.h"
#include "llvm/ADT/STLExtras.h"

namespace dagd::legalize {
namespace {

// Longer values are shifted by whole words through the stack, not by a ladder of selects.
constexpr uint32_t kMaxWordsToSelect = 4;

NodeId AddOrSubtract(Lowering& b, Op op, NodeId x, NodeId y) {
  const Op overflow = op == Op::kAdd ? Op::kUAddOverflow : Op::kUSubOverflow;
  Values words = b.PartsOf(x);
  NodeId carry = b.Const(kI1, 0);
  for (uint32_t i = 0; i < words.size(); ++i) {
    const NodeId left = words[i];
    const NodeId right = b.PartOf(y, i);
    const NodeId partial = b.Binary(op, left, right);
    const NodeId carried = b.Resize(Op::kZExt, carry, kWord);
    words[i] = b.Binary(op, partial, carried);
    if (i + 1 == words.size()) break;
    carry = b.Binary(Op::kOr, b.Predicate(overflow, left, right),
                     b.Predicate(overflow, partial, carried));
  }
  return b.Join(b.TypeOf(x), words);
}

NodeId Compare(Lowering& b, IntCond cond, NodeId x, NodeId y) {
  const Values left = b.PartsOf(x);
  const Values right = b.PartsOf(y);
  if (cond == kEq || cond == kNe) {
    NodeId differences = b.Const(kWord, 0);
    for (const auto [l, r] : llvm::zip(left, right)) {
      differences = b.Binary(Op::kOr, differences, b.Binary(Op::kXor, l, r));
    }
    return b.TestImm(cond, differences, 0);
  }
  const auto unsigned_cond = static_cast<IntCond>(IsSigned(cond) ? cond - (kSlt - kUlt) : cond);
  const auto test = [&](uint32_t i) {
    return b.Test(i + 1 == left.size() ? cond : unsigned_cond, left[i], right[i]);
  };
  // No word is below zero or above all ones, so such low words decide nothing.
  const uint64_t neutral = unsigned_cond == kUlt || unsigned_cond == kUge ? 0 : ~0ULL;
  uint32_t first = 0;
  while (first + 1 < left.size() && b.AsConst(right[first]) == neutral) ++first;
  NodeId result = test(first);
  for (uint32_t i = first + 1; i < left.size(); ++i) {
    if (left[i] != right[i]) result = b.Select(b.Test(kEq, left[i], right[i]), result, test(i));
  }
  return result;
}

class Shifter {
 public:
  Shifter(Lowering& b, Op op, NodeId value)
      : b_(b), op_(op), type_(b.TypeOf(value)), words_(b.PartsOf(value)) {
    fill_ = op == Op::kAShr ? b.BinaryImm(op, words_.back(), kWordBits - 1) : b.Const(kWord, 0);
  }

  NodeId Shift(NodeId amount) {
    if (const auto known = b_.AsConst(amount)) {
      if (*known >= type_.bits()) return b_.Undef(type_);
      ShiftBits(b_.Const(kWord, *known % kWordBits));
      return b_.Join(type_, Moved(*known / kWordBits));
    }
    ShiftBits(amount);
    if (words_.size() > kMaxWordsToSelect) return MoveThroughStack(amount);
    for (uint32_t step = 1; step < words_.size(); step *= 2) {
      const NodeId moves = b_.TestImm(kNe, b_.BinaryImm(Op::kAnd, amount, step * kWordBits), 0);
      const Values moved = Moved(step);
      for (auto [word, other] : llvm::zip(words_, moved)) word = b_.Select(moves, other, word);
    }
    return b_.Join(type_, words_);
  }

 private:
  // By the amount modulo a word.
  void ShiftBits(NodeId amount) {
    const NodeId within = b_.BinaryImm(Op::kAnd, amount, kWordBits - 1);
    if (op_ == Op::kShl) {
      for (uint32_t i = words_.size() - 1; i > 0; --i) {
        words_[i] = b_.Make(Op::kFshl, kWord, {words_[i], words_[i - 1], amount});
      }
      words_.front() = b_.Binary(op_, words_.front(), within);
    } else {
      for (uint32_t i = 0; i + 1 < words_.size(); ++i) {
        words_[i] = b_.Make(Op::kFshr, kWord, {words_[i + 1], words_[i], amount});
      }
      words_.back() = b_.Binary(op_, words_.back(), within);
    }
  }

  Values Moved(uint32_t distance) const {
    Values moved(words_.size(), fill_);
    if (op_ == Op::kShl) {
      std::copy(words_.begin(), words_.end() - distance, moved.begin() + distance);
    } else {
      std::copy(words_.begin() + distance, words_.end(), moved.begin());
    }
    return moved;
  }

  NodeId MoveThroughStack(NodeId amount) {
    const uint32_t bytes = type_.bytes();
    const Lowering::Scratch scratch(b_, 2ULL * bytes);
    const Place low = Place::Of(scratch);
    const bool left = op_ == Op::kShl;
    low.At(b_, left ? bytes : 0).Store(b_, b_.Join(type_, words_));
    low.At(b_, left ? 0 : bytes).Store(b_, b_.Join(type_, Values(words_.size(), fill_)));
    // Too large an amount gives poison, but must not reach outside the slot.
    NodeId offset = b_.BinaryImm(Op::kLShr, b_.Unary(Op::kFreeze, amount), 3);
    offset = b_.BinaryImm(Op::kUMin, b_.BinaryImm(Op::kAnd, offset, -uint64_t{kWordBytes}), bytes);
    if (left) offset = b_.Binary(Op::kSub, b_.Const(kWord, bytes), offset);
    return low.At(b_, offset, kWordBytes).Load(b_, type_);
  }

  Lowering& b_;
  Op op_;
  Type type_;
  Values words_;
  NodeId fill_;
};

NodeId CountBits(Lowering& b, const NodeSpec& spec) {
  Values words = b.PartsOf(spec.operands[0]);
  // The word that is looked at first comes last, and overrides the others.
  if (spec.op == Op::kCttz) std::ranges::reverse(words);
  NodeId count = b.Make(spec.op, kWord, {words[0]}, spec.flags);
  for (const NodeId word : llvm::drop_begin(words)) {
    count = spec.op == Op::kCtpop
                ? b.Binary(Op::kAdd, count, b.Unary(spec.op, word))
                : b.Select(b.TestImm(kNe, word, 0), b.Make(spec.op, kWord, {word}, kZeroIsPoison),
                           b.BinaryImm(Op::kAdd, count, kWordBits));
  }
  return b.Resize(Op::kZExt, count, spec.type);
}

}  // namespace

NodeId TryExpandWide(Lowering& b, const NodeSpec& spec) {
  const NodeId x = spec.operands.front();
  const NodeId y = spec.operands.back();
  switch (spec.op) {
    case Op::kAnd:
    case Op::kOr:
    case Op::kXor: {
      Values words = b.PartsOf(x);
      for (uint32_t i = 0; i < words.size(); ++i) {
        words[i] = b.Binary(spec.op, words[i], b.PartOf(y, i));
      }
      return b.Join(spec.type, words);
    }
    case Op::kBswap:
    case Op::kBitReverse: {
      Values words = b.PartsOf(x);
      std::ranges::reverse(words);
      for (NodeId& word : words) word = b.Unary(spec.op, word);
      return b.Join(spec.type, words);
    }
    case Op::kAdd:
    case Op::kSub:
      return AddOrSubtract(b, spec.op, x, y);
    case Op::kMul:
      return MultiplyWide(b, x, y);
    case Op::kICmp:
      return Compare(b, static_cast<IntCond>(spec.imm), x, y);
    case Op::kShl:
    case Op::kLShr:
    case Op::kAShr:
      return Shifter(b, spec.op, x).Shift(b.PartOf(y));
    case Op::kCtpop:
    case Op::kCtlz:
    case Op::kCttz:
      return CountBits(b, spec);
    default:
      return kNone;
  }
}

}  // namespace dagd::legalize
