#include "clients/watch.h"

#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstring>
#include <filesystem>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "clients/run.h"
#include "proto/unique_fd.h"

namespace dagd {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t kFolderIsGone = IN_DELETE_SELF | IN_MOVE_SELF;
constexpr uint32_t kEvents = IN_CLOSE_WRITE | IN_MOVED_TO | kFolderIsGone | IN_ONLYDIR;

absl::Status WatchError(const std::string& what) {
  return absl::FailedPreconditionError(
      absl::StrCat("cannot watch ", what, ": ", std::strerror(errno)));
}

// Notices when files are saved, whether in place or by renaming another file over them.
class FileWatcher {
 public:
  explicit FileWatcher(std::vector<std::string> paths) : paths_(std::move(paths)) {}

  // Call it before each reading of the files, so that no save goes unnoticed.
  absl::Status Arm();
  // Returns once a file has been saved since Arm.
  absl::Status Wait();

 private:
  std::vector<std::string> paths_;
  UniqueFd inotify_;
  std::set<std::pair<int, std::string>> entries_;  // A folder's watch, and a name in it.
};

absl::Status FileWatcher::Arm() {
  if (!inotify_.valid()) inotify_ = UniqueFd(inotify_init1(IN_CLOEXEC));
  if (!inotify_.valid()) return WatchError("files");
  entries_.clear();
  for (const std::string& given : paths_) {
    std::error_code ignored;
    // A link may be saved through, or replaced.
    for (const fs::path& path : {fs::absolute(given, ignored), fs::canonical(given, ignored)}) {
      if (path.empty()) continue;
      const int watch = inotify_add_watch(inotify_.get(), path.parent_path().c_str(), kEvents);
      if (watch < 0) return WatchError(given);
      entries_.emplace(watch, path.filename());
    }
  }
  return absl::OkStatus();
}

absl::Status FileWatcher::Wait() {
  alignas(inotify_event) std::array<char, 16 * (sizeof(inotify_event) + NAME_MAX + 1)> buffer;
  pollfd more = {.fd = inotify_.get(), .events = POLLIN};
  // Saves that have piled up count as one.
  for (bool saved = false; !saved || poll(&more, 1, 0) > 0;) {
    const ssize_t size = read(inotify_.get(), buffer.data(), buffer.size());
    if (size < 0 && errno != EINTR) return WatchError("files");
    for (ssize_t at = 0; at < size;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(buffer.data() + at);
      saved |= (event.mask & (kFolderIsGone | IN_Q_OVERFLOW)) != 0 ||
               (event.len != 0 && entries_.contains({event.wd, event.name}));
      at += sizeof event + event.len;
    }
  }
  return absl::OkStatus();
}

}  // namespace

int Watch(const CommandLine& line, const std::vector<std::string>& inputs,
          absl::FunctionRef<int()> run) {
  if (line.input == "-") return ReportWrongUsage("--watch cannot watch standard input");
  for (const std::string& input : inputs) {
    if (std::error_code ignored; fs::equivalent(input, line.output, ignored)) {
      return ReportWrongUsage("--watch cannot watch its own output");
    }
  }
  FileWatcher watcher(inputs);
  absl::Status status;
  while (status.ok() && (status = watcher.Arm()).ok()) {
    const absl::Time start = absl::Now();
    int exit_status = run();
    // The connection may have been to a daemon that has restarted since the last save.
    if (exit_status == kServerFault) exit_status = run();
    if (exit_status == kWrongUsage) return exit_status;
    if (exit_status == kDone) {
      const int64_t milliseconds = absl::ToInt64Milliseconds(absl::Now() - start);
      PrintToStderr(absl::StrCat("dagc: compiled in ", milliseconds, " ms\n"));
    }
    status = watcher.Wait();
  }
  return Report(line, status);
}

}  // namespace dagd
