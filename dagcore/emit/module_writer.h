// Joins a module's data and its functions' artifacts into an ELF object or assembly.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "dagcore/emit/flat_module.h"
#include "dagcore/emit/mc_target.h"
#include "dagcore/support/options.h"
#include "dagcore/support/warning.h"

namespace dagd {

// Unless `whole_module`, the output defines only `functions` and refers to the rest. The asm's
// warnings are added to `warnings`.
std::string WriteModule(const McTarget& target, const Options& options, Syntax syntax,
                        const FlatModule& module, std::span<const FunctionArtifact> functions,
                        bool whole_module, std::vector<Warning>* warnings = nullptr);

}  // namespace dagd
