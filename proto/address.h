// Where a daemon listens: the part of the protocol that comes before gRPC.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "proto/unique_fd.h"

namespace dagd {

// The socket's path, if `address` is "unix:PATH" or "unix://PATH".
std::optional<std::string> UnixSocketPath(std::string_view address);

// The socket of this user's daemon for the dagd executable that is open as `executable`. Each
// build has its own. Creates the folder, and refuses one that another user could enter.
absl::StatusOr<std::string> DefaultSocketPath(int executable);

absl::StatusOr<UniqueFd> ConnectToSocket(const std::string& path);

}  // namespace dagd
