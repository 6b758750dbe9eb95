// Facts about a whole value, lane by lane.
#pragma once

#include <cstdint>
#include <span>

#include "dagcore/analysis/fact.h"
#include "llvm/ADT/SmallVector.h"

namespace dagd {

struct LaneFacts {
  static constexpr uint32_t kMaxLanes = 256;  // Longer vectors get one fact for all lanes.

  llvm::SmallVector<Fact, 1> lanes;  // If there is just one, it holds for every lane.
  bool is_splat = false;             // The lanes that are not poison are equal.

  const Fact& lane(uint32_t index) const { return lanes[lanes.size() == 1 ? 0 : index]; }
  Fact Common() const;

  // Applies `combine` to the two facts of each lane.
  template <typename Combine>
  LaneFacts With(const LaneFacts& other, Combine combine) const {
    LaneFacts result;
    for (uint32_t i = 0; i < std::max(lanes.size(), other.lanes.size()); ++i) {
      result.lanes.push_back(combine(lane(i), other.lane(i)));
    }
    return result;
  }

  friend bool operator==(const LaneFacts&, const LaneFacts&) = default;
};

// A node other than a phi. `operands` is empty for one that is no function of its operands.
LaneFacts TransferLanes(const Function& function, NodeId id,
                        std::span<const LaneFacts* const> operands);

}  // namespace dagd
