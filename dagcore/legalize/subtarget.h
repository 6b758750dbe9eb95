// A target as one function's attributes configure it: all that the DAG stages know of it.
#pragma once

#include <string_view>

#include "dagcore/graph/builder.h"
#include "dagcore/legalize/legality.h"

namespace dagd {

// With max_atomic_bits of 128, atomics on i128 come down to an effect_intrinsic of this name. It is
// sequentially consistent: (address, expected low, high, new low, high), with the old halves as
// its two results.
inline constexpr std::string_view kCmpXchgPair = "dagd.cmpxchg.pair";

class Subtarget {
 public:
  Subtarget() = default;
  Subtarget(const Subtarget&) = delete;
  Subtarget& operator=(const Subtarget&) = delete;
  virtual ~Subtarget() = default;

  // For Action::kCustom. Returns builder.Intern(spec) to keep the node, other nodes to replace it
  // (what Make() is given is legalized in turn), or kNone to have it expanded. Make() takes any
  // type, but `spec` has legal ones, unless it is a kVaArg or an intrinsic.
  virtual NodeId Lower(DagBuilder& builder, const NodeSpec& spec) const = 0;

  Legality legality;
  bool optimize_for_size = false;
};

}  // namespace dagd
