#include "proto/digest.h"

#include <algorithm>

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

namespace dagd {

Digest DigestOf(std::initializer_list<std::string_view> parts) {
  llvm::BLAKE3 hasher;
  for (const std::string_view part : parts) {
    const uint64_t size = part.size();
    hasher.update(llvm::StringRef(reinterpret_cast<const char*>(&size), sizeof size));
    hasher.update(llvm::StringRef(part));
  }
  return hasher.final();
}

std::string ToHex(const Digest& digest) { return llvm::toHex(digest, /*LowerCase=*/true); }

std::optional<Digest> DigestFromHex(std::string_view hex) {
  Digest digest;
  std::string bytes;
  if (hex.size() != 2 * digest.size() || !llvm::tryGetFromHex(hex, bytes)) return std::nullopt;
  std::ranges::copy(bytes, digest.begin());
  return digest;
}

}  // namespace dagd
