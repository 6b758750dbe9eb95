// Sizes that both ends of a connection agree on.
#pragma once

#include <cstddef>

namespace dagd {

inline constexpr size_t kMaxModuleBytes = size_t{1} << 30;
inline constexpr int kMaxRequestBytes = kMaxModuleBytes + (size_t{1} << 20);

}  // namespace dagd
