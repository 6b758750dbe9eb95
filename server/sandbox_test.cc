#include "server/sandbox.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <fstream>
#include <functional>
#include <string>

namespace dagd {
namespace {

// `call` returns whether it worked, as it must outside the sandbox.
void ExpectRefused(const std::function<bool()>& call) {
  EXPECT_EXIT(_exit(EnterSandbox() && !call() && errno == EPERM ? 0 : 1),
              testing::ExitedWithCode(0), "");
  EXPECT_TRUE(call());
}

TEST(SandboxDeathTest, HasNoFiles) {
  const std::string path = testing::TempDir() + "/sandbox_test_file";
  std::ofstream(path) << "private";
  struct stat info{};
  ExpectRefused([&] { return open(path.c_str(), O_RDONLY) >= 0; });
  ExpectRefused([&] { return stat(path.c_str(), &info) == 0; });
  ExpectRefused([&] { return unlink(path.c_str()) == 0; });
  ExpectRefused([&] { return creat(path.c_str(), S_IRUSR | S_IWUSR) >= 0; });
}

TEST(SandboxDeathTest, HasNoSockets) {
  for (const int family : {AF_UNIX, AF_INET}) {
    ExpectRefused([&] { return socket(family, SOCK_STREAM, 0) >= 0; });
  }
}

TEST(SandboxDeathTest, ReachesNoOtherProcess) {
  const pid_t test = getpid();
  ExpectRefused([&] { return kill(test, 0) == 0; });
  ExpectRefused([&] { return syscall(SYS_tgkill, test, test, 0) == 0; });
  ExpectRefused([] {
    const pid_t child = fork();
    if (child == 0) _exit(0);
    return child > 0;
  });
}

TEST(SandboxDeathTest, HasMemoryButNoNewCode) {
  const auto map = [](int access) {
    return mmap(nullptr, 1, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
  };
  ExpectRefused([&] { return map(PROT_READ | PROT_EXEC); });
  EXPECT_EXIT(_exit(EnterSandbox() && map(PROT_WRITE) ? 0 : 1), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace dagd
