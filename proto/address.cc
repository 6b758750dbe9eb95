#include "proto/address.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace dagd {
namespace {

std::string SocketFolder() {
  // After su, the variable may still name the other user's folder.
  const char* runtime = std::getenv("XDG_RUNTIME_DIR");
  struct stat info{};
  if (runtime != nullptr && runtime[0] == '/' && stat(runtime, &info) == 0 &&
      info.st_uid == geteuid()) {
    return absl::StrCat(runtime, "/dagd");
  }
  return absl::StrCat("/tmp/dagd-", geteuid());
}

absl::Status MakePrivateFolder(const std::string& path) {
  struct stat info{};
  if ((mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) || lstat(path.c_str(), &info) != 0) {
    return absl::ErrnoToStatus(errno, absl::StrCat("cannot create ", path));
  }
  if (!S_ISDIR(info.st_mode) || info.st_uid != geteuid() ||
      (info.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return absl::PermissionDeniedError(
        absl::StrCat(path, " must be a folder that only you can open"));
  }
  return absl::OkStatus();
}

}  // namespace

std::optional<std::string> UnixSocketPath(std::string_view address) {
  for (const std::string_view scheme : {"unix://", "unix:"}) {
    if (address.starts_with(scheme)) return std::string(address.substr(scheme.size()));
  }
  return std::nullopt;
}

absl::StatusOr<std::string> DefaultSocketPath(int executable) {
  struct stat info{};
  if (fstat(executable, &info) != 0) return absl::ErrnoToStatus(errno, "cannot examine dagd");
  const std::string folder = SocketFolder();
  if (absl::Status status = MakePrivateFolder(folder); !status.ok()) return status;
  // A running daemon pins its executable's inode, so no other build can have this name.
  return absl::StrFormat("%s/%x-%x-%x.sock", folder, info.st_dev, info.st_ino, info.st_mtime);
}

absl::StatusOr<UniqueFd> ConnectToSocket(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) {
    return absl::InvalidArgumentError(absl::StrCat("a socket's path must have 1 to ",
                                                   sizeof address.sun_path - 1, " bytes: ", path));
  }
  path.copy(address.sun_path, path.size());
  UniqueFd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!fd.valid() ||
      connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return absl::ErrnoToStatus(errno, absl::StrCat("cannot connect to ", path));
  }
  return fd;
}

}  // namespace dagd
