// Made-up targets for the generic stages' tests.
#pragma once

#include <span>

#include "dagcore/legalize/subtarget.h"

namespace dagd {

class TestSubtarget : public Subtarget {
 public:
  // Every operation and conversion is legal on `types`.
  explicit TestSubtarget(std::span<const Type> types);

  NodeId Lower(DagBuilder& /*builder*/, const NodeSpec& /*spec*/) const override { return kNone; }
};

// Integers from i8, floats, and 128-bit vectors; any alignment.
const Subtarget& RichSubtarget();
// Scalars from i16, with extending loads and aligned accesses; no rotates, extremes or byte swaps.
const Subtarget& SparseSubtarget();

}  // namespace dagd
