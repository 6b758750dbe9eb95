// Lets blocks that end with the same instructions, and go to the same places, share that ending.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "dagcore/machine/machine_function.h"
#include "llvm/ADT/DenseMap.h"

namespace dagd {

// The `source` of an instruction that was kept, and of one that it stands for.
using MergedSources = std::pair<uint32_t, uint32_t>;

// Works from the last block to the first, so whole regions that are alike fold up in one sweep.
// The blocks stay in an order in which only a loop's edges go backwards.
class TailMerger {
 public:
  void Run(AllocatedCode& code, std::vector<MergedSources>* merges = nullptr);

 private:
  uint64_t EndingKey(BlockId block) const;
  uint32_t CommonLength(BlockId a, BlockId b) const;
  bool MergeEnding(BlockId block);
  BlockId SplitOff(BlockId block, uint32_t length);
  void EndWithJump(BlockId block, uint32_t dropped, BlockId target);
  void Renumber();

  AllocatedCode* code_ = nullptr;
  std::vector<MergedSources>* merges_ = nullptr;
  llvm::DenseMap<uint64_t, BlockId> endings_;
  std::vector<BlockId> forwards_;          // Where a jump to the block comes to.
  std::vector<BlockId> successors_;        // The block that is to follow it in the new order.
  std::vector<float> header_frequencies_;  // For each loop.
  std::vector<MachineBlock> old_blocks_;
};

}  // namespace dagd
