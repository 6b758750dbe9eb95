// The shapes of the lane-wise integer operations, for tests that go through all of them.
#pragma once

#include <cstdint>
#include <vector>

#include "dagcore/graph/op.h"

namespace dagd {

inline std::vector<Op> OpsBetween(Op first, Op last) {
  std::vector<Op> ops;
  for (int i = static_cast<int>(first); i <= static_cast<int>(last); ++i) {
    ops.push_back(static_cast<Op>(i));
  }
  return ops;
}

constexpr bool IsIntegerOperation(Op op) {
  return (op >= Op::kAdd && op <= Op::kFreeze && op != Op::kFCmp && op != Op::kIsFpClass) ||
         (op >= Op::kTrunc && op <= Op::kAnyExt);
}

constexpr uint32_t Arity(Op op) {
  if (op == Op::kFshl || op == Op::kFshr || op == Op::kSelect) return 3;
  return (op >= Op::kAbs && op <= Op::kBitReverse) || op >= Op::kFreeze ? 1 : 2;
}

// Each combination of the flags that mean something on `op`.
inline std::vector<NodeFlags> FlagSets(Op op) {
  // clang-format off
  switch (op) {
    case Op::kAdd: case Op::kSub: case Op::kMul: case Op::kShl: case Op::kTrunc:
      return {0, kNoUnsignedWrap, kNoSignedWrap, kNoUnsignedWrap | kNoSignedWrap};
    case Op::kUDiv: case Op::kSDiv: case Op::kLShr: case Op::kAShr: return {0, kExact};
    case Op::kOr: return {0, kDisjoint};
    case Op::kAbs: return {0, kNoSignedWrap};
    case Op::kCtlz: case Op::kCttz: return {0, kZeroIsPoison};
    case Op::kICmp: case Op::kZExt: return {0, kNonNegative};
    default: return {0};
  }
  // clang-format on
}

}  // namespace dagd
