// LLVM reads old bitcode, but of old text only what its syntax still has.
#pragma once

#include <optional>
#include <string>

#include "llvm/ADT/StringRef.h"

namespace dagd {

// Rewrites what LLVM 14 to 21 print and LLVM 22 rejects, and keeps every line's number. Nothing
// if there is nothing of that kind.
std::optional<std::string> UpgradeOldText(llvm::StringRef text);

}  // namespace dagd
