// The long mode: DAGD_EFFORT=N in the environment makes these tests do N times the work.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

namespace dagd {

inline uint32_t Effort() {
  const char* text = std::getenv("DAGD_EFFORT");
  return text == nullptr ? 1 : std::max(1UL, std::strtoul(text, nullptr, 10));
}

}  // namespace dagd
