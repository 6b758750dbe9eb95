// The clients that may call with a token.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "server/digest.h"

namespace dagd {

class Tokens {
 public:
  // Each line of the file is a client's name and its token, a comment after '#', or blank.
  static absl::StatusOr<Tokens> Read(const std::string& path);

  std::optional<std::string> OwnerOf(std::string_view token) const;

 private:
  // By digest, so that a look-up's time tells nothing about the tokens.
  absl::flat_hash_map<Digest, std::string> owners_;
};

}  // namespace dagd
