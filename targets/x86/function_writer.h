// Writes a function's blocks in their order, with the jumps, labels and tables that join them.
#pragma once

#include <span>
#include <vector>

#include "dagcore/debug/code_mark.h"
#include "dagcore/emit/listing.h"
#include "dagcore/graph/function.h"
#include "dagcore/machine/machine_function.h"
#include "targets/x86/frame.h"

namespace dagd::x86 {

// Everything that is decided about a function's code.
struct FinalCode {
  const Function& function;
  const X86Subtarget& subtarget;
  const FunctionInfo& info;
  const AllocatedCode& code;
  const Frame& frame;
  std::span<const BlockId> order;
};

// A block's label is its id. `marks` gets where each block and instruction begins.
void WriteFunction(const FinalCode& final_code, Listing& listing,
                   std::vector<CodeMark>* marks = nullptr);

}  // namespace dagd::x86
