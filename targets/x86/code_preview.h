// Previews allocated code.
#pragma once

#include <cstdint>

#include "dagcore/preview/preview_writer.h"
#include "targets/x86/function_writer.h"
#include "targets/x86/output/output.h"

namespace dagd::x86 {

// The frame objects from `first_spill_slot` on are the allocator's.
void PreviewCode(const FinalCode& final_code, uint32_t first_spill_slot, Output& output,
                 PreviewWriter& out);

}  // namespace dagd::x86
