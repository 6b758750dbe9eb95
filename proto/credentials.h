// How a client on TCP says who it is.
#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace dagd {

// A token travels as this metadata entry, after this prefix.
inline constexpr char kAuthorizationKey[] = "authorization";
inline constexpr char kBearerPrefix[] = "Bearer ";

// A certificate, key, token or password, without a byte-order mark or white space around it.
absl::StatusOr<std::string> ReadCredentials(const std::string& path);

}  // namespace dagd
