// This user's own daemon, which dagc starts when it is first needed.
#pragma once

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "proto/unique_fd.h"

namespace dagd {

class LocalDaemon {
 public:
  // The daemon of the dagd that lies beside this program, or in Bazel's ../server.
  static absl::StatusOr<LocalDaemon> Locate();

  // However many clients do this at once, one daemon starts.
  absl::StatusOr<UniqueFd> ConnectOrStart() const;

  const std::string& socket_path() const { return socket_path_; }

 private:
  LocalDaemon(UniqueFd executable, std::string socket_path)
      : executable_(std::move(executable)), socket_path_(std::move(socket_path)) {}

  absl::StatusOr<UniqueFd> Start(const std::string& log_path) const;

  UniqueFd executable_;  // Held open, so that a rebuild cannot put another under its socket's name.
  std::string socket_path_;
};

}  // namespace dagd
