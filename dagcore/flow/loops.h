// The nest of natural loops.
#pragma once

#include <cstdint>
#include <vector>

#include "dagcore/graph/dominators.h"
#include "dagcore/graph/graph.h"

namespace dagd {

using LoopId = uint32_t;

// Loop 0 is the whole function. A loop's id is above its parent's.
struct Loop {
  BlockId header = 0;
  BlockId last = 0;  // Its blocks lie between the header and this one.
  LoopId parent = 0;
  uint32_t depth = 0;
  uint32_t height = 0;  // 0 for an innermost loop.
  uint32_t num_blocks = 0;
  Scope scope;

  bool is_contiguous() const { return last - header + 1 == num_blocks; }
};

class Loops {
 public:
  void Compute(const Graph& graph, const Dominators& dominators);

  uint32_t size() const { return loops_.size(); }
  const Loop& operator[](LoopId loop) const { return loops_[loop]; }
  // The innermost loop around a block.
  LoopId of(BlockId block) const { return innermost_[block]; }
  bool IsHeader(BlockId block) const { return of(block) != 0 && loops_[of(block)].header == block; }
  bool Encloses(LoopId outer, LoopId inner) const {
    return loops_[outer].scope.Contains(loops_[inner].scope);
  }
  bool Contains(LoopId loop, BlockId block) const { return Encloses(loop, of(block)); }
  LoopId Common(LoopId a, LoopId b) const {
    while (!Encloses(a, b)) a = loops_[a].parent;
    return a;
  }

 private:
  void CollectBlocks(const Graph& graph, const Dominators& dominators, LoopId loop);
  LoopId Outermost(LoopId loop);

  std::vector<Loop> loops_;
  std::vector<LoopId> innermost_;
  std::vector<LoopId> enclosing_;  // Union-find toward the outermost loop found so far.
  std::vector<BlockId> stack_;
};

}  // namespace dagd
