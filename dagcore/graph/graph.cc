#include "dagcore/graph/graph.h"

#include <algorithm>

namespace dagd {

uint32_t Graph::PredecessorIndex(BlockId block, BlockId from) const {
  const auto list = predecessors(block);
  return std::ranges::lower_bound(list, from) - list.begin();
}

void Graph::ComputePredecessors() {
  for (Block& block : blocks) block.predecessors = {};
  for (const Edge& edge : edge_pool) ++blocks[edge.target].predecessors.size;
  uint32_t next = 0;
  for (Block& block : blocks) {
    const uint32_t count = block.predecessors.size;
    block.predecessors = {next, 0};
    next += count;
  }
  predecessor_pool.resize(next);
  for (BlockId from = 0; from < blocks.size(); ++from) {
    for (const Edge& edge : edges(from)) {
      Range& range = blocks[edge.target].predecessors;
      predecessor_pool[range.begin + range.size++] = from;
    }
  }
}

void Graph::CountUses(std::vector<uint32_t>& uses) const {
  uses.assign(size(), 0);
  std::vector<NodeId> revived;  // Found live through a phi after the sweep had passed them.
  for (NodeId id = size(); id-- > 0;) {
    if (nodes[id].has_effect()) ++uses[id];
    if (uses[id] == 0) continue;
    for (NodeId user = id;;) {
      for (const NodeId used : operands(user)) {
        if (uses[used]++ == 0 && used > id) revived.push_back(used);
      }
      if (revived.empty()) break;
      user = revived.back();
      revived.pop_back();
    }
  }
}

void Graph::Clear() {
  nodes.clear();
  homes.clear();
  origins.clear();
  operand_pool.clear();
  blocks.clear();
  edge_pool.clear();
  predecessor_pool.clear();
}

}  // namespace dagd
