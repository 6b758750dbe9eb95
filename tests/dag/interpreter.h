// Runs a DAG of any stage, on the folder's definition of each operation.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "dagcore/graph/fold_lanes.h"
#include "dagcore/graph/function.h"

namespace dagd {

enum class PoisonMode : uint8_t {
  kReference,  // Undefined values and frozen poison count as poison: any result will do for them.
  kStrict,     // Poison spreads, and freeze stops it.
  kMachine,    // Poison is arbitrary bits.
};

// Where Invocation::memory lies. It is aligned to anything.
inline constexpr uint64_t kMemoryAddress = 1ULL << 20;

struct Invocation {
  std::vector<Constant> arguments;  // One for each part of the signature.
  std::vector<uint8_t> memory;
  PoisonMode mode = PoisonMode::kReference;
  uint64_t seed = 0;  // For arbitrary bits.
  // Sees each value as it is computed.
  std::function<void(NodeId, const Constant&)> observer;
};

struct Outcome {
  std::string fault;  // The undefined behaviour that ended the run, if any.
  std::vector<Constant> results;
  std::vector<Lane> memory;  // A lane for each byte.
};

// Throws std::runtime_error on a node or call that it does not know.
Outcome Interpret(const Function& function, const Invocation& invocation);

// Empty if `actual` is one of the outcomes that `reference` allows; else the first difference.
std::string Mismatch(const Outcome& reference, const Outcome& actual);

}  // namespace dagd
