// What is known of one lane of a result, from what is known of the operands' lanes. Like all
// facts, it holds unless the value is poison.
#pragma once

#include <cstdint>
#include <span>

#include "dagcore/graph/function.h"
#include "llvm/Support/KnownBits.h"

namespace dagd {

struct BitFacts {
  llvm::KnownBits known;
  uint32_t sign_bits = 1;  // So many of the top bits are equal.

  static BitFacts Unknown(uint32_t width) { return {llvm::KnownBits(width)}; }
};

// Whether TransferBits() reads the operands of this operation.
constexpr bool HasBitTransfer(Op op) {
  return (op >= Op::kAdd && op <= Op::kSelect && op != Op::kFCmp && op != Op::kIsFpClass) ||
         (op >= Op::kTrunc && op <= Op::kAnyExt) || op == Op::kFNeg || op == Op::kFAbs ||
         op == Op::kCopySign;
}

// Reads `spec` but for its operands.
BitFacts TransferBits(const NodeSpec& spec, std::span<const BitFacts> operands);

// What a node shows by itself: a constant's bits, an address's alignment, a load's extension.
BitFacts OwnBits(const Function& function, const Graph& graph, const Node& node);

// The bits that all values from `low` up to `high` share, both included, wrapping around.
BitFacts BitsOfRange(const llvm::APInt& low, const llvm::APInt& high);

}  // namespace dagd
