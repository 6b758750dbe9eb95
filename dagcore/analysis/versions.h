// Gives a value a new name, a version, wherever a branch, an assume or a hint tells more about it.
// A fact about a node at a position is then a fact about a version, and needs no search.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/analysis/fact.h"
#include "dagcore/graph/function.h"

namespace dagd {

using VersionId = uint32_t;

struct Version {
  // Except for kDefined, the first input is the node's previous version.
  enum class Kind : uint8_t {
    kDefined,     // From the operands.
    kRecomputed,  // From newer versions of the operands.
    kGiven,       // givens[detail] holds, because of the terminator or hint `cause`.
    kImplied,     // It is operand `detail` of `cause`. Then come cause's version and its operands'.
    kCounted,     // It steps by `detail` and has not met a limit. Then come the limit's version
                  // and that of the counter's first value.
  };

  Kind kind = Kind::kDefined;
  NodeId node = 0;
  NodeId cause = kNone;
  int32_t detail = 0;
  Range inputs = {};
};

struct Position {
  NodeId node = 0;
  BlockId block = 0;
};

// Inputs come before their users, except along the back edges of phis.
struct Versions {
  std::vector<Version> list;
  std::vector<VersionId> input_pool;
  std::vector<Fact> givens;
  // For each node: its version where it is defined. That includes the hints that are sure to
  // follow.
  std::vector<VersionId> of_nodes;
  std::vector<VersionId> of_positions;

  std::span<const VersionId> inputs(VersionId id) const {
    return Slice(input_pool, list[id].inputs);
  }
};

struct AnalysisScope {
  // The places, other than their definitions, where nodes will be asked about.
  std::span<const Position> positions;
  bool dead_nodes = false;  // Only in a graph as built are they sure to be well formed.
};

// Nodes without a value get no version.
Versions MakeVersions(const Function& function, const AnalysisScope& scope);

}  // namespace dagd
