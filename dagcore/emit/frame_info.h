// A listing's call frame information, as DWARF's bytes or as directives.
#pragma once

#include <cstdint>
#include <string>

#include "dagcore/emit/listing.h"

namespace llvm {
class MCStreamer;
}  // namespace llvm

namespace dagd {

// Appends the item, which takes effect `advance` bytes after the last one. Offsets of saved
// registers count in units of `data_alignment`, as the CIE states it.
void AppendFrameInstruction(const ListingItem& item, uint32_t advance, int data_alignment,
                            std::string& program);

void WriteFrameDirective(const ListingItem& item, llvm::MCStreamer& out);

}  // namespace dagd
