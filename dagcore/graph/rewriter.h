// The frame of a DAG-to-DAG stage: one sweep that writes a new graph from the live nodes of the
// old.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/graph/builder.h"
#include "dagcore/graph/dominators.h"

namespace dagd {

// An old block's id is the label of the first block made from it. A stage may split a block, but
// keeps a path along each of its edges.
class Rewriter : public DagBuilder {
 protected:
  void Sweep(Function& function);

  // The graph being read. Its references stay valid throughout.
  const Graph& old() const { return function().graph; }
  const Dominators& old_dominators() const { return dominators_; }
  uint32_t old_uses(NodeId id) const { return uses_[id]; }
  BlockId old_block() const { return old_block_; }

  // The new node for an old one. Floating nodes are rewritten at their first use.
  NodeId Map(NodeId old_id) {
    if (map_[old_id] == kNone) map_[old_id] = RewriteLeaf(old_id);
    return map_[old_id];
  }
  void SetMap(NodeId old_id, NodeId id) { map_[old_id] = id; }
  // The old node with mapped operands, which last until the next call.
  NodeSpec MapSpec(NodeId old_id);

  // What the following return is kept for Map(), and means what the stage wants it to.
  virtual NodeId RewriteLeaf(NodeId old_id);
  virtual NodeId RewriteNode(NodeId old_id) { return Make(MapSpec(old_id)); }
  // Makes the phis that stand for an old one, and nothing else, with NewPhi().
  virtual NodeId RewritePhi(NodeId old_id) { return NewPhi(old_id, old()[old_id].type); }
  virtual NodeId RewriteTerminator(NodeId old_id);
  // Runs before a predecessor's terminator, and calls AddPhiInput() for each of the new phis. The
  // phi itself may not have been rewritten yet.
  virtual void RewritePhiInput(NodeId old_phi, NodeId old_value) {
    AddPhiInput(old_phi, 0, Map(old_value));
  }
  // Runs after a block's phis.
  virtual void EnterBlock() {}

  NodeId NewPhi(NodeId old_phi, Type type);
  void AddPhiInput(NodeId old_phi, uint32_t part, NodeId value) {
    phi_inputs_.push_back({old_phi, part, old_block_, value});
  }

 private:
  struct PhiInput {
    NodeId old_phi;
    uint32_t part;
    BlockId old_predecessor;
    NodeId value;
  };

  void RewriteBlock();

  Dominators dominators_;
  std::vector<uint32_t> uses_;
  std::vector<NodeId> map_;
  std::vector<NodeId> first_phis_;     // For each old phi; its other parts follow.
  std::vector<BlockId> first_blocks_;  // For each old block, and one more.
  std::vector<PhiInput> phi_inputs_;
  std::vector<NodeId> operands_;
  BlockId old_block_ = 0;
};

}  // namespace dagd
