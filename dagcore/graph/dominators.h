// The dominator tree of a graph's blocks.
#pragma once

#include <cstdint>
#include <vector>

#include "dagcore/graph/graph.h"

namespace dagd {

// A subtree of the dominator tree, as an interval of its preorder.
struct Scope {
  uint32_t first = 0;
  uint32_t size = 1;

  bool Contains(Scope other) const { return other.first - first < size; }
};

class Dominators {
 public:
  // Reads only the blocks' edges and predecessors.
  void Compute(const Graph& graph);

  BlockId parent(BlockId block) const { return parents_[block]; }
  Scope scope(BlockId block) const { return scopes_[block]; }
  bool Dominates(BlockId a, BlockId b) const { return scopes_[a].Contains(scopes_[b]); }
  BlockId CommonDominator(BlockId a, BlockId b) const;

 private:
  std::vector<BlockId> parents_;
  std::vector<Scope> scopes_;
  std::vector<uint32_t> scratch_;
};

}  // namespace dagd
