// Proves with Z3 that one straight-line integer function may replace another.
#pragma once

#include <cstdint>

#include "dagcore/graph/function.h"

namespace dagd {

enum class Verdict : uint8_t { kProved, kRefuted, kUndecided };

// Both return one value, of which `defined_bits` of each lane count. Loads have constant addresses.
Verdict ProveRefinement(const Function& before, const Function& after, uint32_t defined_bits);

}  // namespace dagd
