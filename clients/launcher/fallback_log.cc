#include "clients/launcher/fallback_log.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "clients/files.h"
#include "proto/unique_fd.h"

namespace dagd {

FallbackLog::FallbackLog(std::string path) : path_(std::move(path)) {
  if (!path_.empty()) return;
  const absl::string_view state = absl::NullSafeStringView(std::getenv("XDG_STATE_HOME"));
  const absl::string_view home = absl::NullSafeStringView(std::getenv("HOME"));
  if (!state.empty()) {
    path_ = absl::StrCat(state, "/dagd/fallbacks");
  } else if (!home.empty()) {
    path_ = absl::StrCat(home, "/.local/state/dagd/fallbacks");
  }
}

absl::Status FallbackLog::Add(const std::string& line) const {
  if (path_.empty()) return absl::FailedPreconditionError("there is no $HOME or --fallback-log");
  std::error_code shows_in_open;
  std::filesystem::create_directories(std::filesystem::path(path_).parent_path(), shows_in_open);
  const UniqueFd fd(open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, DEFFILEMODE));
  if (fd.valid() && WriteAll(fd.get(), line + "\n")) return absl::OkStatus();
  return absl::ErrnoToStatus(errno, "cannot write " + path_);
}

absl::StatusOr<std::vector<std::string>> FallbackLog::Read() const {
  if (access(path_.c_str(), F_OK) != 0 && errno == ENOENT) return std::vector<std::string>();
  const auto text = ReadInput(path_);
  if (!text.ok()) return text.status();
  return std::vector<std::string>(absl::StrSplit(*text, '\n', absl::SkipEmpty()));
}

absl::Status FallbackLog::Clear() const {
  if (truncate(path_.c_str(), 0) == 0 || errno == ENOENT) return absl::OkStatus();
  return absl::ErrnoToStatus(errno, "cannot clear " + path_);
}

}  // namespace dagd
