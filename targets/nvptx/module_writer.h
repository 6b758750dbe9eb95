#pragma once

#include <span>
#include <string>
#include <string_view>

#include "dagcore/emit/flat_module.h"
#include "targets/nvptx/gpu.h"

namespace dagd::nvptx {

// A symbol's name as PTX can spell it.
std::string SpellName(std::string_view name);

// The PTX file. It is for the newest GPU among the functions', or `gpu` if there are none.
std::string WriteModule(const FlatModule& module, std::span<const FunctionArtifact> functions,
                        bool whole_module, Gpu gpu);

}  // namespace dagd::nvptx
