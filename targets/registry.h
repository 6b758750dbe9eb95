// Picks the target for a module.
#pragma once

#include <memory>
#include <string>

#include "dagcore/support/options.h"
#include "targets/target.h"

namespace dagd {

// Sets `options.triple` from -mtriple, -march and the module's own triple, and makes that target.
std::unique_ptr<Target> MakeTarget(Options& options, const std::string& module_triple);

}  // namespace dagd
