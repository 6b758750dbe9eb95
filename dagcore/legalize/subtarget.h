// A target as one function's attributes configure it: all that the DAG stages know of it.
#pragma once

#include "dagcore/graph/builder.h"
#include "dagcore/legalize/legality.h"

namespace dagd {

class Subtarget {
 public:
  Subtarget() = default;
  Subtarget(const Subtarget&) = delete;
  Subtarget& operator=(const Subtarget&) = delete;
  virtual ~Subtarget() = default;

  // For Action::kCustom. Returns builder.Intern(spec) to keep the node, other nodes to replace it
  // (what Make() is given is legalized in turn), or kNone to have it expanded. The type legalizer
  // leaves kVaArg and atomics of up to max_atomic_bits to this too, whatever their type.
  virtual NodeId Lower(DagBuilder& builder, const NodeSpec& spec) const = 0;

  Legality legality;
  bool optimize_for_size = false;
};

}  // namespace dagd
