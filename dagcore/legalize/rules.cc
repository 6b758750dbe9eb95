// The words that this folder's .rules files use.
#include <bit>

#include "dagcore/legalize/steps.h"
#include "llvm/ADT/APInt.h"

namespace dagd::legalize {
namespace {

class Rules {
 public:
  Rules(Lowering& b, const NodeSpec& root, Type wide = kNoType) : b_(b), root_(root), wide_(wide) {}

  uint32_t Simplify(const NodeSpec& root);
  uint32_t Promote(const NodeSpec& root);
  uint32_t Expand(const NodeSpec& root);

 private:
  // What generated code calls.
  const Node& node(NodeId id) const { return b_.node(id); }
  Type TypeOf(NodeId id) const { return b_.TypeOf(id); }
  NodeId Const(Type type, uint64_t value) { return b_.Const(type, value); }
  NodeId Undef(Type type) { return b_.Undef(type); }
  NodeId Make(Op op, Type type, std::initializer_list<NodeId> operands, NodeFlags flags,
              uint64_t imm) {
    return b_.Make(op, type, operands, flags, imm);
  }

  // Types.
  Type Same() const { return root_.type; }
  Type Wide() const { return wide_; }
  Type Ints() const { return Same().AsInt(); }
  Type Bool() const { return Same().WithElement(kI1); }
  Type Doubled() const { return Same().WithElement(Type::Int(2 * Bits())); }
  uint32_t Bits() const { return Same().lane_bits(); }
  uint32_t Extra() const { return wide_.lane_bits() - Bits(); }

  // Questions.
  static bool IsPow2(uint32_t bits) { return std::has_single_bit(bits); }
  static bool IsWordPart(uint32_t bits) { return IsPow2(bits) && bits >= 8 && bits <= kWordBits; }
  bool Strict() const { return (root_.flags & kStrict) != 0; }
  bool Has(Op op, Type type) const { return b_.Has(op, type); }
  bool Legal(Op op, Type type) const { return b_.ActionOn(op, type) == Action::kLegal; }
  bool Converts(Op op, Type to, Type from) const { return b_.Converts(op, to, from); }
  bool IsRegister(Type type) const { return type.is_vector() && b_.legality().IsLegal(type); }
  bool HasByteVectors() const { return HasMasks(b_.legality()); }
  static Type Pairs(Type bytes) { return Type::Vector(kI16, bytes.lanes() / 2); }
  bool HasPairs(Op op, Type bytes) const { return bytes.lanes() % 2 == 0 && Has(op, Pairs(bytes)); }

  // Values.
  static NodeId Either(uint64_t which, NodeId x, NodeId y) { return which != 0 ? x : y; }
  NodeId Any(NodeId x) { return b_.Resize(Op::kAnyExt, x, wide_); }
  NodeId Unsigned(NodeId x) { return b_.Resize(Op::kZExt, x, wide_); }
  NodeId Signed(NodeId x) { return b_.Resize(Op::kSExt, x, wide_); }
  NodeId Not(NodeId x) { return b_.Not(x); }
  NodeId AsInt(NodeId x) { return b_.AsInt(x); }
  NodeId IsNegative(NodeId x) { return b_.TestImm(kSlt, x, 0); }
  NodeId Sign(NodeId x) { return b_.BinaryImm(Op::kAShr, x, TypeOf(x).lane_bits() - 1); }
  template <typename Cond>
  NodeId Test(Cond cond, NodeId x, NodeId y) {
    return b_.Test(cond, x, y);
  }
  NodeId Bit(Type type, uint32_t index) {
    return b_.Const(type, llvm::APInt::getOneBitSet(type.lane_bits(), index));
  }

  // A select's condition with i1 lanes.
  NodeId Narrow(NodeId cond) {
    const Type type = TypeOf(cond);
    return type.element() == kI1 ? cond : b_.Join(type.WithElement(kI1), cond);
  }

  NodeId BuiltLane(NodeId vector, uint64_t index) {
    if (index >= TypeOf(vector).lanes()) return kNone;
    return b_.Resize(Op::kAnyExt, b_.graph().operand(vector, index), Same());
  }

  // The signed number furthest from zero on the side of `x`.
  NodeId Extreme(NodeId x) { return b_.Binary(Op::kXor, Sign(x), Not(Bit(Same(), Bits() - 1))); }

  NodeId Modulo(NodeId amount) {
    return IsPow2(Bits()) ? b_.BinaryImm(Op::kAnd, amount, Bits() - 1)
                          : b_.BinaryImm(Op::kURem, amount, Bits());
  }

  // The width less one, less `amount`.
  NodeId Complement(NodeId amount) {
    return b_.Binary(IsPow2(Bits()) ? Op::kXor : Op::kSub, Const(Same(), Bits() - 1), amount);
  }

  NodeId ShiftPairs(Op op, NodeId bytes, uint64_t amount) {
    return b_.Bitcast(b_.BinaryImm(op, b_.Bitcast(bytes, Pairs(Same())), amount), Same());
  }

  // Every other group of `width` bits, from the lowest.
  NodeId Stripes(uint32_t width) { return Const(Same(), ~0ULL / ((1ULL << width) + 1)); }

  NodeId SwapGroups(NodeId x, uint32_t width) {
    const NodeId high = b_.Binary(Op::kAnd, b_.BinaryImm(Op::kLShr, x, width), Stripes(width));
    const NodeId low = b_.Binary(Op::kAnd, x, Stripes(width));
    return b_.Binary(Op::kOr, high, b_.BinaryImm(Op::kShl, low, width));
  }

  NodeId SumBytes(NodeId x) {
    if (Same().is_vector()) {
      for (uint32_t shift = 8; shift < Bits(); shift *= 2) {
        x = b_.Binary(Op::kAdd, x, b_.BinaryImm(Op::kShl, x, shift));
      }
    } else {
      x = b_.BinaryImm(Op::kMul, x, ~0ULL / 0xff);
    }
    return b_.BinaryImm(Op::kLShr, x, Bits() - 8);
  }

  // Sets every bit below the highest.
  NodeId Smear(NodeId x) {
    for (uint32_t shift = 1; shift < Bits(); shift *= 2) {
      x = b_.Binary(Op::kOr, x, b_.BinaryImm(Op::kLShr, x, shift));
    }
    return x;
  }

  NodeId ReverseBytes(NodeId x) {
    if (Same().bytes() > Type::kMaxLanes) return kNone;
    const NodeId bytes = b_.Bitcast(x, Type::Vector(kI8, Same().bytes()));
    llvm::SmallVector<int32_t, 64> mask(Same().bytes());
    for (uint32_t i = 0; i < mask.size(); ++i) mask[i] = i ^ (Bits() / 8 - 1);
    return b_.Bitcast(Permute(b_, bytes, bytes, mask), Same());
  }

  // The root operation, for a select to use where neither is a NaN.
  NodeId IgnoringNaNs(NodeId x, NodeId y) {
    return b_.Make(root_.op, Same(), {x, y}, root_.flags | kNoNaNs);
  }

  NodeId AlmostHalf() { return Const(Same(), node(FloatConst(b_, Same(), 0.5)).imm - 1); }

  Lowering& b_;
  const NodeSpec& root_;
  Type wide_;
};

#undef DAGD_RULE_APPLIED
#define DAGD_RULE_APPLIED(line) \
  if (b_.applied_rules != nullptr) b_.applied_rules->emplace_back(__FILE__ ":" #line)
#include "dagcore/legalize/expand.rules.inc"
#include "dagcore/legalize/promote.rules.inc"
#include "dagcore/legalize/simplify.rules.inc"

}  // namespace

NodeId TrySimplify(Lowering& b, const NodeSpec& spec) { return Rules(b, spec).Simplify(spec); }

NodeId TryExpandByRule(Lowering& b, const NodeSpec& spec) { return Rules(b, spec).Expand(spec); }

NodeId TryPromote(Lowering& b, const NodeSpec& spec, Type wide) {
  return Rules(b, spec, wide).Promote(spec);
}

}  // namespace dagd::legalize
