// Writes a new graph for a function, folding constants and merging equal nodes on the way.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "dagcore/graph/dominators.h"
#include "dagcore/graph/function.h"
#include "dagcore/graph/graph.h"

namespace llvm {
class APInt;
}

namespace dagd {

// Names a block before it is started.
using Label = uint32_t;

// An object is reused from function to function, and keeps its buffers.
class DagBuilder {
 public:
  DagBuilder() = default;
  DagBuilder(const DagBuilder&) = delete;
  DagBuilder& operator=(const DagBuilder&) = delete;
  virtual ~DagBuilder() = default;

  // Labels from 0 to `labels` exist from the start.
  void Begin(Function& function, uint32_t labels, uint32_t expected_nodes);
  // Puts the new graph in the place of the function's.
  void Finish();

  Function& function() const { return *function_; }
  // The graph being written. References into it last until the next node is made.
  const Graph& graph() const { return graph_; }
  const Node& node(NodeId id) const { return graph_.nodes[id]; }
  Type TypeOf(NodeId id) const { return node(id).type; }

  // Every node but leaves, phis and terminators is made through this; a stage overrides it to see
  // what its own rewrites produce. `spec.operands` must not point into graph().
  virtual NodeId Make(const NodeSpec& spec) { return Intern(spec); }
  // Folds, moves a commutative operation's constant to the right, then finds or adds the node.
  NodeId Intern(const NodeSpec& spec);

  NodeId Make(Op op, Type type, std::initializer_list<NodeId> operands, NodeFlags flags = 0,
              uint64_t imm = 0) {
    return Make(NodeSpec{op, type, {operands.begin(), operands.size()}, flags, imm});
  }
  NodeId Unary(Op op, NodeId a) { return Make(op, TypeOf(a), {a}); }
  NodeId Binary(Op op, NodeId a, NodeId b) { return Make(op, TypeOf(a), {a, b}); }
  NodeId BinaryImm(Op op, NodeId a, uint64_t b) { return Binary(op, a, Const(TypeOf(a), b)); }
  NodeId Select(NodeId cond, NodeId a, NodeId b) {
    return Make(Op::kSelect, TypeOf(a), {cond, a, b});
  }
  NodeId Compare(IntCond cond, NodeId a, NodeId b) {
    return Make(Op::kICmp, PredicateType(TypeOf(a)), {a, b}, 0, cond);
  }
  NodeId Compare(FloatCond cond, NodeId a, NodeId b) {
    return Make(Op::kFCmp, PredicateType(TypeOf(a)), {a, b}, 0, cond);
  }
  // These two return `value` if it has the type. Resize truncates, or extends with `extend`.
  NodeId Resize(Op extend, NodeId value, Type type);
  NodeId Bitcast(NodeId value, Type type);
  NodeId Offset(NodeId address, int64_t bytes);
  NodeId Load(Type type, NodeId address, MemoryAccess access, NodeFlags flags = 0) {
    return Make(Op::kLoad, type, {address}, flags, access.ToImm());
  }
  NodeId Store(NodeId address, NodeId value, MemoryAccess access, NodeFlags flags = 0) {
    return Make(Op::kStore, kNoType, {address, value}, flags, access.ToImm());
  }
  // `mask` must not point into the function's masks.
  NodeId Shuffle(NodeId a, NodeId b, std::span<const int32_t> mask);

  // What comparing values of `operand_type` gives at this stage.
  virtual Type PredicateType(Type operand_type) const { return operand_type.WithElement(kI1); }

  // Leaves. `value` is cut to a lane, or sign-extended to one of over 64 bits.
  NodeId Const(Type type, uint64_t value);
  NodeId Const(Type type, const llvm::APInt& lane);
  NodeId Undef(Type type) { return Leaf(Op::kUndef, type, 0); }
  NodeId Leaf(Op op, Type type, uint64_t imm);

  std::optional<uint64_t> AsConst(NodeId id) const {
    return node(id).op == Op::kConst ? std::optional(node(id).imm) : std::nullopt;
  }

  // Control flow. Start blocks in a reverse postorder; each needs an edge from an earlier one.
  Label NewLabel();
  // Its nodes may be reused in the blocks whose scopes `scope` contains.
  void StartBlock(Label label, Scope scope);
  // A part of the current scope that not every path runs through: its nodes are not reused outside.
  void StartSideBlock(Label label);
  // A part of the current scope that every path runs through.
  void StartJoinBlock(Label label) { StartBlock(label, scope_); }
  BlockId current_block() const { return graph_.blocks.size() - 1; }

  // The targets of `edges` are labels.
  NodeId Terminate(const NodeSpec& spec, std::span<const Edge> edges);
  void Jump(Label target);
  void Branch(NodeId cond, Edge if_true, Edge if_false, NodeFlags flags = 0);

  NodeId Phi(Type type);
  // The phi's value on the edges from the blocks in [from, to).
  void AddIncoming(NodeId phi, BlockId from, BlockId to, NodeId value) {
    incoming_.push_back({phi, from, to, value});
  }
  void AddIncoming(NodeId phi, BlockId from, NodeId value) {
    AddIncoming(phi, from, from + 1, value);
  }

  // New nodes are marked as coming from this built node; with kNone each is its own origin.
  void set_origin(NodeId origin) { origin_ = origin; }

 private:
  struct Incoming {
    NodeId phi;
    BlockId from;
    BlockId to;
    NodeId value;
  };

  NodeId Append(const NodeSpec& spec, BlockId home);
  NodeId FindOrAppend(const NodeSpec& spec);
  void GrowTable();
  void WirePhis();

  Function* function_ = nullptr;
  Graph graph_;
  std::vector<NodeId> table_;  // Open addressing over pure nodes.
  uint32_t table_entries_ = 0;
  std::vector<BlockId> label_blocks_;
  std::vector<Scope> reuse_scopes_;  // For each block: where its nodes are valid.
  std::vector<Incoming> incoming_;
  Scope scope_;
  NodeId origin_ = kNone;
};

// A lane of a kConst or kWideConst node.
llvm::APInt ConstValue(const Function& function, const Node& node);

}  // namespace dagd
