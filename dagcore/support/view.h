// What the compiler shows of a function, as plain data.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace dagd {

struct NodeView {
  uint32_t id = 0;
  std::string op;
  std::string type;  // Empty for a node without a value.
  std::vector<uint32_t> operands;
  int64_t chain = -1;            // The side effect that this one follows in its block, if any.
  std::string detail;            // Constant, symbol, condition, alignment, flags.
  std::string name;              // The IR value that it came from.
  std::string text;              // As one line; empty for a leaf, which its users' lines show.
  uint32_t origin = UINT32_MAX;  // The built node that it came from.
};

struct BlockView {
  uint32_t id = 0;
  std::vector<uint32_t> predecessors;  // In the order of each phi's operands.
  std::vector<uint32_t> successors;
  std::vector<NodeView> nodes;
};

// From Stage::kSelect on, nodes are machine instructions.
struct DagView {
  std::vector<BlockView> blocks;
  std::string text;
};

struct KnownBitsQuery {
  std::vector<std::string> values;  // IR names without '%'.
  std::vector<uint32_t> nodes;      // With no values either: every scalar integer IR value.
  bool explain = false;
};

struct KnownBitsFact {
  std::string name;  // "%x" for an IR value, "t7" for a node.
  uint32_t node = 0;
  std::string type;
  std::string bits;                // '0', '1' or '?', high bit first; common to all lanes.
  std::vector<std::string> lanes;  // The same for each lane of a vector.
  uint32_t sign_bits = 1;
  bool never_zero = false;
  bool power_of_two = false;
  bool never_nan = false;
  bool splat = false;
  bool never_wraps_unsigned = false;  // Of an add, sub or mul.
  bool never_wraps_signed = false;
  std::vector<std::string> reasons;  // With `explain`: the nodes that the fact rests on.
};

}  // namespace dagd
