// The order of blocks in the output: likely successors fall through, loops stay together, and rare
// blocks go last.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/flow/loops.h"
#include "dagcore/machine/machine_function.h"

namespace dagd {

class BlockLayout {
 public:
  // Also sends edges past blocks that hold only a jump, and leaves such blocks out.
  void Compute(AllocatedCode& code, const Loops& loops);
  // For code that is to be stepped through: every block, in the order that it has.
  void KeepOrder(const AllocatedCode& code);

  std::span<const BlockId> order() const { return order_; }

 private:
  struct BlockState {
    uint32_t unplaced_predecessors = 0;  // Forward edges from blocks that are not rare.
    float best_incoming = 0;             // The most that any forward edge brings.
    bool reachable = false;
    bool rare = false;
    bool placed = false;
  };
  struct LoopState {
    BlockId header = 0;
    BlockId cursor = 0;     // No block of it before this one is left to place.
    uint32_t unplaced = 0;  // Its own blocks and inner loops that are not rare.
    uint32_t first = 0;     // In `order_`.
  };

  void SkipEmptyBlocks();
  void Survey();
  void Place(BlockId block);
  BlockId BestSuccessor(BlockId block, LoopId loop) const;
  BlockId NextInLoop(LoopId loop);
  void Rotate(LoopId loop);

  AllocatedCode* code_ = nullptr;
  const Loops* loops_ = nullptr;
  std::vector<BlockState> blocks_;
  std::vector<LoopState> loop_states_;
  std::vector<BlockId> forwards_;
  std::vector<BlockId> order_;
};

}  // namespace dagd
