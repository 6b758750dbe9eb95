// The frame of an analysis of what holds on every path to each block.
#pragma once

#include <cstdint>
#include <vector>

#include "dagcore/graph/graph.h"

namespace dagd {

// Keeps a list of facts for each block. Once set, a list only shrinks.
template <typename Fact>
class BlockFacts {
 public:
  void Reset(uint32_t blocks) {
    pool_.clear();
    ranges_.assign(blocks, {.begin = kNone});
  }

  bool is_set(BlockId block) const { return ranges_[block].begin != kNone; }
  std::span<const Fact> operator[](BlockId block) const {
    return is_set(block) ? Slice(pool_, ranges_[block]) : std::span<const Fact>();
  }

  // `Add` is for the block that was last started.
  void Start(BlockId block) { ranges_[block] = {static_cast<uint32_t>(pool_.size()), 0}; }
  void Add(BlockId block, const Fact& fact) {
    pool_.push_back(fact);
    ++ranges_[block].size;
  }

  // Drops the facts for which `keep`, which may weaken them, is false. Returns whether it did.
  template <typename Keep>
  bool Filter(BlockId block, Keep keep) {
    Range& range = ranges_[block];
    uint32_t kept = range.begin;
    for (uint32_t i = range.begin; i < range.end(); ++i) {
      if (keep(pool_[i])) pool_[kept++] = pool_[i];
    }
    const bool dropped = kept != range.end();
    range.size = kept - range.begin;
    return dropped;
  }

  // Sweeps over blocks in a reverse postorder. `run` passes a block's facts on, and calls its
  // second argument with each successor whose facts it has set or weakened.
  template <typename Run>
  void Solve(Run run) {
    constexpr int kMaxSweeps = 24;
    is_stale_.assign(ranges_.size(), false);
    is_stale_[0] = true;
    bool again = true;
    for (int sweep = 0; again; ++sweep) {
      again = false;
      for (BlockId block = 0; block < ranges_.size(); ++block) {
        // Where it does not settle soon, nothing is known on entry to any block.
        if (sweep == kMaxSweeps) {
          ranges_[block].size = 0;
        } else if (is_stale_[block]) {
          is_stale_[block] = false;
          run(block, [&](BlockId successor) {
            is_stale_[successor] = true;
            again |= successor <= block;
          });
        }
      }
    }
  }

 private:
  std::vector<Fact> pool_;
  std::vector<Range> ranges_;
  std::vector<uint8_t> is_stale_;
};

}  // namespace dagd
