// What stays outside a function's cache key, and is applied at assembly and in views.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dagcore/graph/graph.h"

namespace dagd {

struct ValueName {
  NodeId node = 0;
  Range name;         // In `characters`, without the '%'.
  BlockId block = 0;  // Where the IR defines it; the node may be an earlier, equal one.
  uint32_t is_pointer = 0;
};

struct SideTable {
  // For each of Function::symbols as built: its place among the module's symbols, or kNone for a
  // runtime routine.
  std::vector<uint32_t> symbols;
  std::vector<ValueName> values;  // In the IR's order; only on request.
  std::string characters;

  std::string Serialize() const;
  void Deserialize(std::string_view bytes);
};

}  // namespace dagd
