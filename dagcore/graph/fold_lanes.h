// What each pure operation means, lane by lane. The folder and the tests' interpreter share it.
//
// Poison spreads from any operand lane to the result's, with these exceptions: a select ignores the
// arm that it does not pick, false in an i1 `and` and true in an i1 `or` hide the other operand,
// and freeze stops it. Bits that an operation leaves arbitrary are zero here.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "dagcore/graph/function.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/SmallVector.h"

namespace llvm {
struct fltSemantics;
}

namespace dagd {

struct Lane {
  llvm::APInt bits;
  bool poison = false;

  static Lane Poison(uint32_t width) { return {llvm::APInt(width, 0), true}; }
};

// A scalar has one lane, and so may a vector whose lanes are all alike.
struct Constant {
  Type type;
  llvm::SmallVector<Lane, 1> lanes;

  const Lane& lane(uint32_t index) const { return lanes[lanes.size() == 1 ? 0 : index]; }
};

// Whether each lane of the result depends only on the same lane of each operand.
constexpr bool IsLaneWise(Op op) { return op >= Op::kAdd && op <= Op::kSToFp; }

// The functions below read `spec` but for its operands. They give nothing where the operation
// traps, or where the result is the target's or the C library's to decide.
std::optional<Constant> Evaluate(const Function& function, const NodeSpec& spec,
                                 std::span<const Constant> operands);

// One lane of a lane-wise operation. `operand_type` is the first operand's.
std::optional<Lane> EvaluateLane(const NodeSpec& spec, Type operand_type,
                                 std::span<const Lane> operands);

// The part of EvaluateLane() that takes or gives floating point. No operand is poison.
std::optional<Lane> EvaluateFloatLane(const NodeSpec& spec, Type operand_type,
                                      std::span<const Lane> operands);

bool EvaluateCondition(IntCond cond, const llvm::APInt& a, const llvm::APInt& b);

const llvm::fltSemantics& SemanticsOf(Type type);

// A predicate's answer in a lane of `width` bits.
inline Lane Truth(bool value, uint32_t width) {
  return {value ? llvm::APInt::getAllOnes(width) : llvm::APInt(width, 0)};
}

}  // namespace dagd
