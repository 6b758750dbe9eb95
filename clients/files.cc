#include "clients/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "proto/limits.h"
#include "proto/unique_fd.h"

namespace dagd {
namespace {

absl::Status FileError(const char* action, const std::string& path) {
  return absl::FailedPreconditionError(
      absl::StrCat("cannot ", action, " ", path, ": ", std::strerror(errno)));
}

absl::Status TooLarge(const std::string& path) {
  return absl::ResourceExhaustedError(
      absl::StrCat(path, " is over the limit of ", kMaxModuleBytes >> 20, " MiB"));
}

// Once, since reading the mask changes it for all threads.
mode_t NewFileMode() {
  static const mode_t mode = [] {
    const mode_t mask = umask(S_IRWXG | S_IRWXO);
    umask(mask);
    return DEFFILEMODE & ~mask;
  }();
  return mode;
}

// Where a symbolic link leads, whether or not the file is there yet.
std::filesystem::path FollowLinks(std::filesystem::path path) {
  constexpr int kMaxLinks = 40;
  for (int i = 0; i < kMaxLinks; ++i) {
    std::error_code not_a_link;
    const std::filesystem::path target = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

bool Replace(const std::filesystem::path& path, mode_t mode, std::string_view bytes) {
  std::string temporary = path.parent_path() / ".dagc-XXXXXX";
  UniqueFd fd(mkostemp(temporary.data(), O_CLOEXEC));
  if (!fd.valid()) return false;
  if (fchmod(fd.get(), mode) == 0 && WriteAll(fd.get(), bytes) && close(fd.Release()) == 0 &&
      rename(temporary.c_str(), path.c_str()) == 0) {
    return true;
  }
  const int error = errno;
  unlink(temporary.c_str());
  errno = error;
  return false;
}

bool Write(const std::string& path, std::string_view bytes) {
  if (path == "-" || path == "/dev/stdout") return WriteAll(STDOUT_FILENO, bytes);
  struct stat info{};
  if (stat(path.c_str(), &info) != 0) {
    return errno == ENOENT && Replace(FollowLinks(path), NewFileMode(), bytes);
  }
  if (S_ISREG(info.st_mode)) return Replace(FollowLinks(path), info.st_mode & ACCESSPERMS, bytes);
  const UniqueFd device(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  return device.valid() && WriteAll(device.get(), bytes);
}

}  // namespace

absl::StatusOr<std::string> ReadInput(const std::string& path) {
  constexpr size_t kPipeBytes = size_t{64} << 10;
  const UniqueFd fd(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat info{};
  if (!fd.valid() || fstat(fd.get(), &info) != 0) return FileError("read", path);
  if (static_cast<size_t>(info.st_size) > kMaxModuleBytes) return TooLarge(path);
  // The spare byte lets the read that finds the end happen without growing the buffer.
  std::string bytes(S_ISREG(info.st_mode) ? info.st_size + 1 : kPipeBytes, '\0');
  size_t size = 0;
  while (const ssize_t count = read(fd.get(), bytes.data() + size, bytes.size() - size)) {
    if (count < 0 && errno != EINTR) return FileError("read", path);
    if (count > 0) size += count;
    if (size > kMaxModuleBytes) return TooLarge(path);
    if (size == bytes.size()) bytes.resize(std::min(2 * size, kMaxModuleBytes + 1));
  }
  bytes.resize(size);
  return bytes;
}

absl::Status WriteOutput(const std::string& path, std::string_view bytes) {
  return Write(path, bytes) ? absl::OkStatus() : FileError("write", path);
}

bool WriteAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

bool StderrIsTerminal() {
  const absl::string_view kind = absl::NullSafeStringView(std::getenv("TERM"));
  return isatty(STDERR_FILENO) != 0 && !kind.empty() && kind != "dumb";
}

}  // namespace dagd
