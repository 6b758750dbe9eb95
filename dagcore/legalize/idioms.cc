// The words that idioms.rules uses.
#include "dagcore/legalize/steps.h"

namespace dagd::legalize {
namespace {

class Idioms {
 public:
  Idioms(Lowering& b, Type type) : b_(b), type_(type) {}

  uint32_t Rewrite(const NodeSpec& root);

 private:
  const Node& node(NodeId id) const { return b_.old()[id]; }
  Type TypeOf(NodeId id) const { return node(id).type; }
  NodeId Const(Type type, uint64_t value) { return b_.Const(type, value); }
  NodeId Make(Op op, Type type, std::initializer_list<NodeId> operands, NodeFlags flags,
              uint64_t imm) {
    return b_.Make(op, type, operands, flags, imm);
  }

  bool IsRootType(NodeId id) const { return TypeOf(id) == type_; }
  bool IsOnlyUse(NodeId id) const { return b_.old_uses(id) == 1; }
  bool IsMask(NodeId id) const { return b_.FormOf(TypeOf(id)) == Form::kMask; }
  bool Has(Op op, Type type) const { return b_.Has(op, type); }
  NodeId New(NodeId id) { return b_.Map(id); }

  NodeId Average(NodeId old_x, NodeId old_y) {
    if (type_.lane_bits() == 1) return kNone;
    const NodeId x = New(old_x);
    const NodeId y = New(old_y);
    const NodeId either = b_.Binary(Op::kOr, x, y);
    return b_.Binary(Op::kSub, either, b_.BinaryImm(Op::kLShr, b_.Binary(Op::kXor, x, y), 1));
  }

  Lowering& b_;
  Type type_;
};

#include "dagcore/legalize/idioms.rules.inc"

}  // namespace

NodeId TryIdiom(Lowering& b, NodeId old_id) {
  const NodeSpec spec = b.old().spec(old_id);
  return Idioms(b, spec.type).Rewrite(spec);
}

}  // namespace dagd::legalize
