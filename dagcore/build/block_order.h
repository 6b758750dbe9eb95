// Orders a control-flow graph's blocks, and finds their dominators.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "dagcore/graph/dominators.h"
#include "dagcore/graph/graph.h"

namespace dagd {

// An object keeps its buffers from graph to graph.
class BlockOrder {
 public:
  // Reads only edges and predecessors.
  void Compute(const Graph& graph, const std::vector<uint32_t>& ranks);

  // The blocks that block 0 reaches, in a reverse postorder that keeps each loop together and
  // otherwise prefers low ranks.
  const std::vector<BlockId>& blocks() const { return order_; }
  bool IsReachable(BlockId block) const { return positions_[block] != kNone; }
  Scope scope(BlockId block) const { return dominators_.scope(positions_[block]); }
  // Every block dominates an unreachable one.
  bool Dominates(BlockId a, BlockId b) const {
    return !IsReachable(b) || (IsReachable(a) && scope(a).Contains(scope(b)));
  }

 private:
  struct State {
    uint32_t enter = kNone;  // The depth-first search's numbers: its subtree is [enter, leave).
    uint32_t leave = 0;
    uint32_t next_edge = 0;
    uint32_t waiting = 0;   // Forward edges from blocks that have no place yet.
    BlockId loop = kNone;   // The header of the innermost loop around it, other than its own.
    BlockId outer = kNone;  // Union-find: a link towards the outermost header found so far.
    uint32_t depth = 0;
    bool is_header = false;
  };

  bool IsAncestor(BlockId a, BlockId b) const {
    return states_[a].enter <= states_[b].enter && states_[b].enter < states_[a].leave;
  }
  void Search(const Graph& graph);
  void FindLoops(const Graph& graph);
  BlockId Outermost(BlockId block);
  void Sort(const Graph& graph, const std::vector<uint32_t>& ranks);
  void FindDominators(const Graph& graph);

  std::vector<State> states_;
  std::vector<BlockId> preorder_;
  std::vector<BlockId> stack_;
  std::vector<std::pair<uint64_t, BlockId>> ready_;
  std::vector<BlockId> order_;
  std::vector<uint32_t> positions_;
  Graph ordered_;
  Dominators dominators_;
};

}  // namespace dagd
