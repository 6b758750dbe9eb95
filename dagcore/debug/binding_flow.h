// Which description each variable has on entry to each built block.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/debug/forward_flow.h"
#include "dagcore/graph/tracking.h"

namespace dagd {

class BindingFlow {
 public:
  struct Bound {
    uint32_t variable;
    uint32_t description;
  };

  void Compute(const Tracking& tracking);

  // More variables at once are not followed, which bounds the work for each block and in all.
  uint32_t max_bound() const { return max_bound_; }
  std::span<const Bound> on_entry(BlockId block) const { return entries_[block]; }
  std::span<const Binding> bindings(BlockId block) const {
    return Slice(tracking_->bindings,
                 {first_bindings_[block], first_bindings_[block + 1] - first_bindings_[block]});
  }

 private:
  void FindLoops();
  void ExtendScopes();
  void Bind(uint32_t variable, uint32_t description);
  bool PassOn(BlockId successor);

  const Tracking* tracking_ = nullptr;
  uint32_t max_bound_ = 0;
  BlockFacts<Bound> entries_;
  std::vector<uint32_t> first_bindings_;  // For each block, and one more.
  std::vector<BlockId> loop_ends_;        // For each block: the last that leads back to it.
  std::vector<BlockId> headers_;          // For each block: the nearest earlier one that spans it.
  std::vector<BlockId> last_blocks_;      // For each variable.
  std::vector<uint32_t> descriptions_;    // For each variable, in the block being run.
  std::vector<uint32_t> bound_;
};

}  // namespace dagd
