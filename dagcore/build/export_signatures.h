// What only some targets need to know of a module's symbols; BuildOptions says which.
#pragma once

#include <span>

#include "dagcore/build/module_reader.h"
#include "dagcore/emit/flat_module.h"

namespace dagd {

// Fills in ModuleSymbol::signature for the functions that `functions` or initializers refer to, and
// for aliases of functions.
void ExportSignatures(const ModuleReader& reader, std::span<const FunctionArtifact> functions,
                      FlatModule& module);

// Fills in ModuleSymbol::annotations from the named metadata `list`.
void ExportAnnotations(const ModuleReader& reader, std::string_view list, FlatModule& module);

}  // namespace dagd
