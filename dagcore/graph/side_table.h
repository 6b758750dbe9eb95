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

// What the IR promises of a stack object. Sharing a slot may give it more.
struct FrameAlignment {
  NodeId node = 0;
  uint32_t align_log2 = 0;
};

struct BlockPlace {
  uint32_t function = kNone;  // Among the module's symbols.
  uint32_t block = 0;         // Its position in the IR's function.
};

struct SideTable {
  static constexpr uint32_t kUnresolvedBlock = kNone - 1;

  // For each of Function::symbols as built: its place among the module's symbols, or kNone for a
  // runtime routine.
  std::vector<uint32_t> symbols;
  // For each block-address symbol, in order. Their `symbols` are filled in before assembly.
  std::vector<BlockPlace> block_addresses;
  std::vector<ValueName> values;                 // In the IR's order; only on request.
  std::vector<Range> symbol_names;               // For each of `symbols`; only on request.
  std::vector<FrameAlignment> frame_alignments;  // Only on request.
  // For each built node: the position in its function of the IR instruction that it was made for,
  // or kNone. A merged node has that of the first. Only on request.
  std::vector<uint32_t> instructions;
  // The module symbols that it calls although they are marked "dontcall-warn", once for each call.
  std::vector<uint32_t> warned_calls;
  std::string characters;

  std::string_view text(Range range) const {
    return std::string_view(characters).substr(range.begin, range.size);
  }
  Range AddText(std::string_view text);

  std::string Serialize() const;
  void Deserialize(std::string_view bytes);
};

}  // namespace dagd
