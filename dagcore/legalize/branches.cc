#include "dagcore/legalize/branches.h"

#include <optional>

#include "llvm/Support/MathExtras.h"

namespace dagd::legalize {
namespace {

constexpr uint32_t kMaxConditionDepth = 8;
constexpr uint32_t kLoadCost = 4;
// A second condition that costs no more than this is cheaper than a branch that may mispredict.
constexpr uint32_t kBranchCost = 2;

struct Compound {
  bool is_and;
  NodeId first;
  NodeId second;
};

std::optional<Compound> AsCompound(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  const auto is = [&](uint32_t slot, uint64_t value) {
    return graph[node.slots[slot]].op == Op::kConst && graph[node.slots[slot]].imm == value;
  };
  if (node.op == Op::kAnd || node.op == Op::kOr) {
    return Compound{node.op == Op::kAnd, node.slots[0], node.slots[1]};
  }
  if (node.op != Op::kSelect) return std::nullopt;
  if (is(2, 0)) return Compound{true, node.slots[0], node.slots[1]};
  if (is(1, 1)) return Compound{false, node.slots[0], node.slots[2]};
  return std::nullopt;
}

}  // namespace

bool BranchSplitter::IsCompound(const Graph& graph, NodeId cond) {
  return AsCompound(graph, cond).has_value();
}

bool BranchSplitter::IsMovable(NodeId id) const {
  const Node& node = b_.old()[id];
  if (b_.old_uses(id) != 1 || Is(node.op, kFloating) || b_.old().homes[id] != b_.old_block()) {
    return false;
  }
  if (node.type.is_vector() || !b_.legality().IsLegal(node.type)) return false;
  return node.op == Op::kLoad ? id >= first_after_effects_ : node.is_pure();
}

// Of the work that only this value needs.
uint32_t BranchSplitter::Cost(NodeId id, uint32_t depth) const {
  if (depth == 0 || !IsMovable(id)) return 0;
  uint32_t cost = b_.old()[id].op == Op::kLoad ? kLoadCost : 1;
  for (const NodeId operand : b_.old().operands(id)) cost += Cost(operand, depth - 1);
  return cost;
}

void BranchSplitter::Defer(NodeId id, uint32_t depth) {
  if (depth == 0 || !IsMovable(id)) return;
  deferred_[id] = true;
  for (const NodeId operand : b_.old().operands(id)) Defer(operand, depth - 1);
}

void BranchSplitter::Plan() {
  const Graph& graph = b_.old();
  const Block& block = graph.blocks[b_.old_block()];
  const Node& branch = graph[block.terminator()];
  if (branch.op != Op::kBranch || (branch.flags & kUnpredictable) != 0) return;
  const auto compound = AsCompound(graph, branch.slots[0]);
  if (!compound || !IsMovable(branch.slots[0])) return;
  first_after_effects_ = block.terminator();
  while (first_after_effects_ > block.begin && !graph[first_after_effects_ - 1].has_effect()) {
    --first_after_effects_;
  }
  if (Cost(compound->second, kMaxConditionDepth) <= kBranchCost) return;
  deferred_.resize(graph.size());
  root_ = branch.slots[0];
  Defer(root_, kMaxConditionDepth);
}

NodeId BranchSplitter::Rewrite(NodeId id) {
  if (!deferred_[id]) return b_.Map(id);
  NodeSpec spec = b_.old().spec(id);
  Values operands;
  for (const NodeId operand : spec.operands) operands.push_back(Rewrite(operand));
  spec.operands = operands;
  b_.set_origin(b_.old().origins[id]);
  return b_.Make(spec);
}

void BranchSplitter::Emit(NodeId cond, Edge if_true, Edge if_false) {
  const auto compound = deferred_[cond] ? AsCompound(b_.old(), cond) : std::nullopt;
  if (!compound) {
    b_.Branch(Rewrite(cond), if_true, if_false);
    return;
  }
  // Each half is taken to settle the matter equally often.
  Edge& early = compound->is_and ? if_false : if_true;
  const Edge& late = compound->is_and ? if_true : if_false;
  early.weight -= early.weight / 2;
  const Edge onward{b_.NewLabel(), llvm::SaturatingAdd(late.weight, early.weight)};
  if (compound->is_and) {
    Emit(compound->first, onward, if_false);
  } else {
    Emit(compound->first, if_true, onward);
  }
  b_.StartSideBlock(onward.target);
  Emit(compound->second, if_true, if_false);
}

bool BranchSplitter::Finish() {
  if (root_ == kNone) return false;
  const auto edges = b_.old().edges(b_.old_block());
  b_.Conditionally([&] { Emit(root_, edges[0], edges[1]); });
  root_ = kNone;
  return true;
}

}  // namespace dagd::legalize
