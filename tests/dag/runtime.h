// The routines of libgcc, libm and libc that legalization calls, for the interpreter.
#pragma once

#include <span>
#include <string_view>

#include "tests/dag/memory.h"

namespace dagd {

// Each argument, and the result, is its bits in an integer that is wide enough.
Lane CallRuntime(std::string_view name, std::span<const Lane> arguments, Memory& memory);

}  // namespace dagd
