// The stated limits of the input. docs/unsupported.md lists them.
#pragma once

#include <cstdint>
#include <string>

#include "dagcore/support/error.h"

namespace dagd {

inline constexpr uint32_t kMaxIntegerBits = 1U << 17;
inline constexpr uint32_t kMaxNesting = 256;               // Of types and of constant expressions.
inline constexpr uint32_t kMaxBrackets = 2 * kMaxNesting;  // Open at once in the text form.
inline constexpr uint32_t kMaxAggregateLeaves = 1U << 16;
inline constexpr uint32_t kMaxFunctionNodes = 1U << 24;
inline constexpr uint64_t kMaxFrameObjectBytes = 1ULL << 40;

inline void CheckLimit(uint64_t value, uint64_t limit, const char* what) {
  if (value > limit) [[unlikely]] {
    Fail(ErrorKind::kLimit, std::string(what) + " is over the limit of " + std::to_string(limit));
  }
}

}  // namespace dagd
