#include "dagcore/build/block_order.h"

#include <algorithm>
#include <functional>

namespace dagd {

void BlockOrder::Search(const Graph& graph) {
  states_.assign(graph.blocks.size(), State{});
  preorder_.assign(1, 0);
  stack_.assign(1, 0);
  states_[0].enter = 0;
  while (!stack_.empty()) {
    State& state = states_[stack_.back()];
    const auto edges = graph.edges(stack_.back());
    if (state.next_edge == edges.size()) {
      state.leave = preorder_.size();
      stack_.pop_back();
      continue;
    }
    const BlockId next = edges[state.next_edge++].target;
    State& target = states_[next];
    if (target.enter == kNone) {
      target.enter = preorder_.size();
      preorder_.push_back(next);
      stack_.push_back(next);
    } else if (target.leave == 0) {
      target.is_header = true;
      continue;
    }
    ++target.waiting;
  }
}

BlockId BlockOrder::Outermost(BlockId block) {
  BlockId root = block;
  while (states_[root].outer != kNone) root = states_[root].outer;
  while (block != root) block = std::exchange(states_[block].outer, root);
  return root;
}

// Inner loops come first and are then passed over as one block. An entry into the side of a loop
// is ignored, which costs only the quality of the order.
void BlockOrder::FindLoops(const Graph& graph) {
  for (uint32_t i = preorder_.size(); i-- > 0;) {
    const BlockId header = preorder_[i];
    if (!states_[header].is_header) continue;
    for (stack_.assign(1, header); !stack_.empty();) {
      const BlockId block = stack_.back();
      stack_.pop_back();
      for (const BlockId predecessor : graph.predecessors(block)) {
        if (!IsAncestor(header, predecessor)) continue;
        const BlockId member = Outermost(predecessor);
        if (member == header) continue;
        states_[member].loop = states_[member].outer = header;
        stack_.push_back(member);
      }
    }
  }
  for (const BlockId block : preorder_) {
    State& state = states_[block];
    if (state.loop != kNone) state.depth = states_[state.loop].depth + 1;
  }
}

// A topological sort of the forward edges. The deepest ready block belongs to the innermost loop
// that has been started, so taking it first finishes that loop before anything else.
void BlockOrder::Sort(const Graph& graph, const std::vector<uint32_t>& ranks) {
  order_.clear();
  for (ready_.assign(1, {0, 0}); !ready_.empty();) {
    std::ranges::pop_heap(ready_, std::greater());
    const BlockId block = ready_.back().second;
    ready_.pop_back();
    order_.push_back(block);
    for (const Edge& edge : graph.edges(block)) {
      State& target = states_[edge.target];
      if (IsAncestor(edge.target, block) || --target.waiting != 0) continue;
      ready_.emplace_back(uint64_t{~target.depth} << 32 | ranks[edge.target], edge.target);
      std::ranges::push_heap(ready_, std::greater());
    }
  }
}

void BlockOrder::FindDominators(const Graph& graph) {
  positions_.assign(graph.blocks.size(), kNone);
  for (uint32_t i = 0; i < order_.size(); ++i) positions_[order_[i]] = i;
  ordered_.Clear();
  std::vector<Edge>& pool = ordered_.edge_pool;
  for (const BlockId block : order_) {
    ordered_.blocks.push_back(
        {.edges = {static_cast<uint32_t>(pool.size()), graph.blocks[block].edges.size}});
    for (const Edge& edge : graph.edges(block)) pool.push_back({positions_[edge.target]});
  }
  ordered_.ComputePredecessors();
  dominators_.Compute(ordered_);
}

void BlockOrder::Compute(const Graph& graph, const std::vector<uint32_t>& ranks) {
  Search(graph);
  FindLoops(graph);
  Sort(graph, ranks);
  FindDominators(graph);
}

}  // namespace dagd
