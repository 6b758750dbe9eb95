// Seeded random functions, and the check that a stage keeps their results.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dagcore/graph/function.h"
#include "tests/dag/interpreter.h"

namespace dagd {

struct RandomDagOptions {
  // Values have these types, and those that their predicates and lanes need.
  std::vector<Type> types = {kI1, kI8, kI16, kI32, kI64};
  uint32_t statements = 12;
};

// The function takes one pointer and returns nothing. It reads its inputs and writes its results
// there, so that legalization leaves its signature alone. Every loop ends.
Function MakeRandomDag(uint64_t seed, const RandomDagOptions& options);

// An invocation of such a function.
Invocation MakeRandomInput(uint64_t seed);

// Runs both on `runs` inputs. Empty if `after` always does what `before` allows.
std::string FindDifference(const Function& before, const Function& after, uint32_t runs = 4);

}  // namespace dagd
