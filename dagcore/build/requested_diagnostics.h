// What attributes ask to have reported: calls of functions with __attribute__((error)) or
// __attribute__((warning)), and large frames.
#pragma once

#include <span>
#include <vector>

#include "dagcore/build/module_reader.h"
#include "dagcore/emit/flat_module.h"
#include "dagcore/support/warning.h"

namespace dagd {

// Throws the error, or notes the call in `side_table`.
void CheckCallOf(const llvm::Function& callee, const ModuleReader& reader, SideTable& side_table);

std::vector<Warning> WarnOfCalls(const ModuleReader& reader,
                                 std::span<const FunctionArtifact> functions);

// For the definition at `index`, if its frame of `bytes` is over its "warn-stack-size".
void WarnOfFrame(const ModuleReader& reader, uint32_t index, uint32_t bytes,
                 std::vector<Warning>& warnings);

}  // namespace dagd
