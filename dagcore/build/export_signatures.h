// For targets whose output declares each function that it refers to.
#pragma once

#include <span>

#include "dagcore/build/module_reader.h"
#include "dagcore/emit/flat_module.h"

namespace dagd {

// Fills in ModuleSymbol::signature for the functions that `functions` or initializers refer to, and
// for aliases of functions.
void ExportSignatures(const ModuleReader& reader, std::span<const FunctionArtifact> functions,
                      FlatModule& module);

}  // namespace dagd
