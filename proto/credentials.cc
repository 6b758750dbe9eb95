#include "proto/credentials.h"

#include <cerrno>
#include <fstream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"

namespace dagd {

absl::StatusOr<std::string> ReadCredentials(const std::string& path) {
  const std::ifstream file(path);
  if (!file) return absl::ErrnoToStatus(errno, "cannot read " + path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  std::string text(absl::StripAsciiWhitespace(absl::StripPrefix(bytes.str(), "\xef\xbb\xbf")));
  if (text.empty()) return absl::FailedPreconditionError(path + " is empty");
  return text;
}

}  // namespace dagd
