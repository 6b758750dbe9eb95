// The flags of `clang -cc1` that have done all their work once the optimized IR is written.
#pragma once

#include "absl/strings/string_view.h"

namespace dagd {

bool EndsInIr(absl::string_view flag);

// The same for a flag whose value is the next argument.
bool EndsInIrWithValue(absl::string_view flag);

// The value of -mllvm.
bool IsOptimizerOption(absl::string_view option);

}  // namespace dagd
