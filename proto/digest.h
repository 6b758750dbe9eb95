#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace dagd {

using Digest = std::array<uint8_t, 32>;

// BLAKE3 of the parts and their lengths.
Digest DigestOf(std::initializer_list<std::string_view> parts);

// What Module.digest holds, in hexadecimal.
inline Digest DigestOfModule(std::string_view ir) { return DigestOf({"module", ir}); }

inline std::string_view BytesOf(const Digest& digest) {
  return {reinterpret_cast<const char*>(digest.data()), digest.size()};
}

std::string ToHex(const Digest& digest);
std::optional<Digest> DigestFromHex(std::string_view hex);

}  // namespace dagd
