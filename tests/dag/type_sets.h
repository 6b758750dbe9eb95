// Mixes of types for random DAGs.
#pragma once

#include <vector>

#include "tests/dag/random_dag.h"

namespace dagd {

// Goes round the mixes as the seed grows.
inline RandomDagOptions OptionsForSeed(uint64_t seed) {
  const auto vector = Type::Vector;
  static const std::vector<std::vector<Type>> kSets = {
      {kI1, kI8, kI16, kI32, kI64},
      {kI32, kI64},
      {kI1, Type::Int(3), kI8, Type::Int(24), Type::Int(33), kI64, kI128},
      {kI1, kI32, kI64, kF32, kF64},
      {kI32, kI64, kF32, vector(kI1, 4), vector(kI8, 4), vector(kI32, 4), vector(kF32, 4),
       vector(kI32, 2), vector(kI64, 2)},
      {kI8, kI16, vector(kI8, 8), vector(kI16, 8), vector(kI8, 16), vector(kI32, 8),
       vector(kI16, 3)},
  };
  return {.types = kSets[seed % kSets.size()]};
}

}  // namespace dagd
