// dagc emit --watch
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "clients/command_line.h"

namespace dagd {

// Calls `run`, which gives an exit status, now and after each save of an input. Returns only if it
// cannot go on.
int Watch(const CommandLine& line, const std::vector<std::string>& inputs,
          absl::FunctionRef<int()> run);

}  // namespace dagd
