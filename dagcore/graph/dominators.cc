#include "dagcore/graph/dominators.h"

namespace dagd {

BlockId Dominators::CommonDominator(BlockId a, BlockId b) const {
  while (!Dominates(a, b)) a = parents_[a];
  return a;
}

void Dominators::Compute(const Graph& graph) {
  const uint32_t count = graph.blocks.size();
  parents_.assign(count, 0);

  // Cooper, Harvey and Kennedy's iteration. Blocks are numbered in reverse postorder, so one round
  // settles a reducible graph. A walk stops where an earlier one for the same block has been, which
  // keeps a join of many predecessors linear.
  auto round = [&](bool forward_edges_only) {
    std::vector<uint32_t>& visited_for = scratch_;
    visited_for.assign(count, kNone);
    bool changed = false;
    for (BlockId block = 1; block < count; ++block) {
      BlockId parent = kNone;
      for (BlockId other : graph.predecessors(block)) {
        if (forward_edges_only && other >= block) break;
        if (parent == kNone) parent = other;
        while (other != parent) {
          if (other < parent) {
            visited_for[parent] = block;
            parent = parents_[parent];
          } else if (visited_for[other] == block) {
            break;
          } else {
            visited_for[other] = block;
            other = parents_[other];
          }
        }
      }
      if (parent == kNone) parent = 0;
      changed |= parents_[block] != parent;
      parents_[block] = parent;
    }
    return changed;
  };

  auto number = [&] {
    scopes_.assign(count, Scope{});
    for (BlockId block = count; block-- > 1;) scopes_[parents_[block]].size += scopes_[block].size;
    std::vector<uint32_t>& next_child = scratch_;
    next_child[0] = 1;
    for (BlockId block = 1; block < count; ++block) {
      scopes_[block].first = next_child[parents_[block]];
      next_child[parents_[block]] += scopes_[block].size;
      next_child[block] = scopes_[block].first + 1;
    }
  };

  round(/*forward_edges_only=*/true);
  number();
  bool reducible = true;
  for (BlockId block = 0; block < count && reducible; ++block) {
    for (const Edge& edge : graph.edges(block)) {
      reducible &= edge.target > block || Dominates(edge.target, block);
    }
  }
  if (reducible) return;
  while (round(/*forward_edges_only=*/false)) {
  }
  number();
}

}  // namespace dagd
