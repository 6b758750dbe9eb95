// Moves pure nodes to where they run least often: out of loops, and down into the branch that uses
// them. Everything else keeps its source order.
#pragma once

#include <cstdint>
#include <vector>

#include "dagcore/flow/control_flow.h"
#include "dagcore/graph/function.h"

namespace dagd {

class CodeMotion {
 public:
  // Blocks and edges stay as they are, so `flow` stays valid.
  void Run(Function& function, const ControlFlow& flow);

 private:
  bool IsMovable(NodeId id) const;
  bool IsLoopStep(NodeId id) const;
  void Hoist();
  void Sink();
  BlockId SinkTarget(NodeId id, BlockId users) const;
  void NoteUse(NodeId id, BlockId block);
  void Reorder(Function& function);
  void Put(NodeId id, BlockId block, int depth = 0);

  Graph* graph_ = nullptr;
  const ControlFlow* flow_ = nullptr;
  std::vector<uint32_t> uses_;
  std::vector<BlockId> targets_;
  std::vector<BlockId> users_;    // For each node: the common dominator of its uses.
  std::vector<NodeId> arrivals_;  // For each block: the first node that moves into it.
  std::vector<NodeId> next_arrivals_;
  std::vector<NodeId> new_ids_;
  std::vector<NodeId> delayed_;
  Graph moved_;
  bool changed_ = false;
};

}  // namespace dagd
