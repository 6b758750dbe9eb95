// Facts through one lane of a lane-wise operation, forwards and backwards. These read a NodeSpec
// but for its operands.
#pragma once

#include <cstdint>
#include <span>

#include "dagcore/analysis/fact.h"

namespace dagd {

Fact TransferFact(const NodeSpec& spec, std::span<const Fact> operands);

// What remains of `a` where it stands in the relation to `b`. Neither is poison.
Fact Constrain(const Fact& a, IntCond cond, const Fact& b);

// Whether ImplyOperand() can tell anything.
bool ImpliesOperands(Op op);

// What remains of an operand, given a result that is not poison.
Fact ImplyOperand(const NodeSpec& spec, const Fact& result, std::span<const Fact> operands,
                  uint32_t index);

}  // namespace dagd
