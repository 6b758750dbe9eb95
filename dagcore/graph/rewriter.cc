#include "dagcore/graph/rewriter.h"

namespace dagd {

void Rewriter::Sweep(Function& function) {
  const Graph& source = function.graph;
  Begin(function, source.blocks.size(), source.size());
  dominators_.Compute(source);
  source.CountUses(uses_);
  map_.assign(source.size(), kNone);
  first_phis_.assign(source.size(), kNone);
  first_blocks_.clear();
  phi_inputs_.clear();

  for (old_block_ = 0; old_block_ < source.blocks.size(); ++old_block_) {
    first_blocks_.push_back(graph().blocks.size());
    RewriteBlock();
  }
  first_blocks_.push_back(graph().blocks.size());

  for (const PhiInput& input : phi_inputs_) {
    if (first_phis_[input.old_phi] == kNone) continue;
    AddIncoming(first_phis_[input.old_phi] + input.part, first_blocks_[input.old_predecessor],
                first_blocks_[input.old_predecessor + 1], input.value);
  }
  if (function.header.has_debug_info != 0) {
    FollowValues(function, source, graph(), map_);
    FollowBlocks(function, first_blocks_);
  }
  Finish();
}

void Rewriter::RewriteBlock() {
  const Graph& source = old();
  const Block& block = source.blocks[old_block_];
  StartBlock(old_block_, dominators_.scope(old_block_));
  source.ForEachPhi(old_block_, [&](NodeId phi) {
    if (uses_[phi] == 0) return;
    set_origin(source.origins[phi]);
    map_[phi] = RewritePhi(phi);
  });
  EnterBlock();

  for (NodeId id = block.begin; id < block.terminator(); ++id) {
    const Op op = source[id].op;
    if (uses_[id] == 0 || op == Op::kPhi || Is(op, kFloating)) continue;
    set_origin(source.origins[id]);
    map_[id] = RewriteNode(id);
  }

  set_origin(source.origins[block.terminator()]);
  for (const Edge& edge : source.edges(old_block_)) {
    uint32_t index = kNone;
    source.ForEachPhi(edge.target, [&](NodeId phi) {
      if (uses_[phi] == 0) return;
      if (index == kNone) index = source.PredecessorIndex(edge.target, old_block_);
      RewritePhiInput(phi, source.operand(phi, index));
    });
  }
  map_[block.terminator()] = RewriteTerminator(block.terminator());
}

NodeSpec Rewriter::MapSpec(NodeId old_id) {
  NodeSpec spec = old().spec(old_id);
  const size_t count = spec.operands.size();
  if (operands_.size() < count) operands_.resize(count);
  for (size_t i = 0; i < count; ++i) operands_[i] = Map(spec.operands[i]);
  spec.operands = {operands_.data(), count};
  return spec;
}

NodeId Rewriter::RewriteLeaf(NodeId old_id) {
  const Node& leaf = old()[old_id];
  return Leaf(leaf.op, leaf.type, leaf.imm);
}

NodeId Rewriter::RewriteTerminator(NodeId old_id) {
  return Terminate(MapSpec(old_id), old().edges(old_block_));
}

NodeId Rewriter::NewPhi(NodeId old_phi, Type type) {
  const NodeId phi = Phi(type);
  if (first_phis_[old_phi] == kNone) first_phis_[old_phi] = phi;
  return phi;
}

}  // namespace dagd
