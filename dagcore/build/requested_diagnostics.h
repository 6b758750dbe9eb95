// Calls of functions with __attribute__((error)) or __attribute__((warning)).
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

}  // namespace dagd
