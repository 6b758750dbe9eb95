// What debug info asks of the stages: the values that variables are bound to, followed from graph
// to graph. Nothing here is a use, so it has no bearing on the code.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/graph/graph.h"

namespace dagd {

// In place of a kIntrinsic's name: the node only holds the parts of a value of an illegal type.
inline constexpr uint64_t kBundle = kNone;

struct TrackedValue {
  enum class Kind : uint8_t {
    kLost,
    kNode,       // The node `a`.
    kOperation,  // `op` with `imm` on the tracked values `a` and `b`, where it has operands.
    kParts,      // The low `imm` bits are the tracked value `a`; those above are `b`, if any.
    kArgument,   // What arrived for the parameter `a`, at the byte offset `b` within it.
  };

  Kind kind = Kind::kLost;
  Op op = Op::kUndef;
  uint16_t unused = 0;
  Type type;
  uint32_t a = kNone;
  uint32_t b = kNone;
  uint64_t imm = 0;
};

// From a place in the built graph on, a variable has a description, or kNone for no known value.
struct Binding {
  NodeId before = 0;
  uint32_t variable = 0;
  uint32_t description = kNone;
};

// Variables and descriptions are mere numbers here. What they mean stays outside the cache key.
struct Tracking {
  std::vector<TrackedValue> values;
  std::vector<Range> descriptions;   // The values that each is made from, in `operands`.
  std::vector<uint32_t> operands;    // In `values`.
  std::vector<Binding> bindings;     // In the order of the built graph.
  std::vector<BlockId> last_blocks;  // For each variable: the last built block in its scope.
  std::vector<Binding> homes;        // These hold throughout the function.

  // The rest is derived, and not part of the key.
  Graph built;                        // Its blocks and edges only.
  std::vector<BlockId> first_blocks;  // For each built block and one more: the first made from it.
};

struct Function;

void StartTracking(Function& function);

// For a stage that has made the graph `to` from `from`. `map` has the new node for each old one,
// or kNone for one that is gone; such a value is described by its operands where that is simple.
void FollowValues(Function& function, const Graph& from, const Graph& to,
                  std::span<const NodeId> map);

// The same for blocks: `first_blocks` has the first new block for each old one, and one more.
void FollowBlocks(Function& function, std::span<const BlockId> first_blocks);

}  // namespace dagd
