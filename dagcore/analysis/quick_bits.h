// Known bits for the combiner: on demand, for a graph that is still growing. It looks a few nodes
// deep, not through phis, and at lanes of up to 64 bits; a vector's answer is common to its lanes.
#pragma once

#include <cstdint>
#include <vector>

#include "dagcore/graph/builder.h"

namespace dagd {

struct BitFacts;

class QuickBits {
 public:
  struct Bits {
    uint64_t zero = 0;
    uint64_t one = 0;
    uint32_t sign_bits = 1;
  };

  explicit QuickBits(const DagBuilder& builder) : builder_(builder) {}

  // Without `trust_flags`, facts also hold for the bits that a machine computes for poison.
  void Reset(bool trust_flags);

  Bits Of(NodeId id) { return Lookup(id, 0); }
  // The same for a node that need not exist.
  Bits Of(const NodeSpec& spec) { return Transfer(spec, 0); }

 private:
  Bits Lookup(NodeId id, uint32_t depth);
  Bits Transfer(const NodeSpec& spec, uint32_t depth);

  const DagBuilder& builder_;
  bool trust_flags_ = true;
  std::vector<uint32_t> places_;  // For each node up to the last one asked for: where in `bits_`.
  std::vector<Bits> bits_;
};

}  // namespace dagd
