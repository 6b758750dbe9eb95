// Picks the shortest form of each allocated instruction, and drops those that do nothing.
#pragma once

#include "dagcore/machine/machine_function.h"

namespace dagd::x86 {

void Polish(AllocatedCode& code);

}  // namespace dagd::x86
