#pragma once

#include <string>

#include "proto/digest.h"  // IWYU pragma: export

namespace dagd {

// The linker's digest of the running executable, in hexadecimal.
std::string BuildId();

}  // namespace dagd
