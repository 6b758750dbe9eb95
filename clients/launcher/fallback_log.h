// The files that clang compiled in the daemon's place, a line each. The count cannot be the
// daemon's, since its absence is one reason for a fallback.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace dagd {

class FallbackLog {
 public:
  // With no path, it is dagd/fallbacks in this user's state folder.
  explicit FallbackLog(std::string path);

  // Any number of processes may do this at once.
  absl::Status Add(const std::string& line) const;
  absl::StatusOr<std::vector<std::string>> Read() const;
  absl::Status Clear() const;

 private:
  std::string path_;
};

}  // namespace dagd
