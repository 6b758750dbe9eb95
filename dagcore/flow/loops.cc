#include "dagcore/flow/loops.h"

#include <algorithm>
#include <numeric>

namespace dagd {

void Loops::Compute(const Graph& graph, const Dominators& dominators) {
  const uint32_t count = graph.blocks.size();
  innermost_.assign(count, 0);
  loops_.assign(1, Loop{});
  loops_[0].last = count - 1;
  for (BlockId block = 1; block < count; ++block) {
    const auto predecessors = graph.predecessors(block);
    if (predecessors.empty() || predecessors.back() < block) continue;
    if (std::ranges::any_of(predecessors,
                            [&](BlockId from) { return dominators.Dominates(block, from); })) {
      Loop& loop = loops_.emplace_back();
      loop.header = loop.last = block;
    }
  }

  enclosing_.resize(size());
  std::ranges::iota(enclosing_, 0);
  for (LoopId loop = size(); loop-- > 1;) CollectBlocks(graph, dominators, loop);

  for (const LoopId loop : innermost_) ++loops_[loop].num_blocks;
  for (LoopId loop = size(); loop-- > 1;) {
    Loop& parent = loops_[loops_[loop].parent];
    parent.num_blocks += loops_[loop].num_blocks;
    parent.scope.size += loops_[loop].scope.size;
    parent.height = std::max(parent.height, loops_[loop].height + 1);
    parent.last = std::max(parent.last, loops_[loop].last);
  }
  std::vector<uint32_t>& next_child = enclosing_;
  next_child[0] = 1;
  for (LoopId id = 1; id < size(); ++id) {
    Loop& loop = loops_[id];
    loop.depth = loops_[loop.parent].depth + 1;
    loop.scope.first = next_child[loop.parent];
    next_child[loop.parent] += loop.scope.size;
    next_child[id] = loop.scope.first + 1;
  }
}

LoopId Loops::Outermost(LoopId loop) {
  while (enclosing_[loop] != loop) loop = enclosing_[loop] = enclosing_[enclosing_[loop]];
  return loop;
}

// Walks back from the latches. Inner loops are done, and are stepped over.
void Loops::CollectBlocks(const Graph& graph, const Dominators& dominators, LoopId loop) {
  const BlockId header = loops_[loop].header;
  innermost_[header] = loop;
  for (const BlockId from : graph.predecessors(header)) {
    if (dominators.Dominates(header, from)) stack_.push_back(from);
  }
  while (!stack_.empty()) {
    BlockId block = stack_.back();
    stack_.pop_back();
    if (innermost_[block] == 0) {
      innermost_[block] = loop;
      loops_[loop].last = std::max(loops_[loop].last, block);
    } else {
      const LoopId inner = Outermost(innermost_[block]);
      if (inner == loop) continue;
      loops_[inner].parent = enclosing_[inner] = loop;
      block = loops_[inner].header;
    }
    const auto predecessors = graph.predecessors(block);
    stack_.insert(stack_.end(), predecessors.begin(), predecessors.end());
  }
}

}  // namespace dagd
