// Previews a listing, for targets that go through LLVM's MC layer.
#pragma once

#include <cstdint>
#include <span>

#include "dagcore/emit/function_encoder.h"
#include "dagcore/preview/preview_writer.h"

namespace dagd {

// What the target knows of a listing's item.
struct ItemNote {
  NodeId origin = kNone;  // For a label: a node of the block that it starts.
  bool is_edge = false;   // The label starts the moves on an edge into that block.
  Preview::Line::Role role = Preview::Line::Role::kPlain;
  uint8_t float_bytes = 0;  // The size of the floating-point numbers that it reads, if any.
};

// `encoder` is one for object files.
void PreviewListing(const McTarget& target, Syntax syntax, FunctionEncoder& encoder,
                    const Function& function, const Listing& listing,
                    std::span<const ItemNote> notes, PreviewWriter& out);

}  // namespace dagd
