#include "server/sandbox.h"

#include <seccomp.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "absl/cleanup/cleanup.h"

namespace dagd {
namespace {

// clang-format off
constexpr auto kAllowed = std::to_array<int>({
    SCMP_SYS(recvfrom), SCMP_SYS(sendto), SCMP_SYS(pread64), SCMP_SYS(write),
    SCMP_SYS(brk), SCMP_SYS(madvise), SCMP_SYS(mremap), SCMP_SYS(munmap),
    SCMP_SYS(clock_gettime), SCMP_SYS(getrusage), SCMP_SYS(getcpu), SCMP_SYS(getrandom),
    SCMP_SYS(futex), SCMP_SYS(sched_yield),
    SCMP_SYS(getpid), SCMP_SYS(getppid), SCMP_SYS(gettid),
    SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn),
    SCMP_SYS(sigaltstack), SCMP_SYS(restart_syscall), SCMP_SYS(exit), SCMP_SYS(exit_group),
});
// clang-format on

}  // namespace

bool EnterSandbox() {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
  if (filter == nullptr) return false;
  const absl::Cleanup release = [&] { seccomp_release(filter); };
  bool ok = true;
  const auto allow = [&](int call, std::initializer_list<scmp_arg_cmp> conditions) {
    ok &= seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, call, conditions.size(),
                                 conditions.begin()) == 0;
  };
  for (const int call : kAllowed) allow(call, {});
  const scmp_arg_cmp not_executable{.arg = 2, .op = SCMP_CMP_MASKED_EQ, .datum_a = PROT_EXEC};
  allow(SCMP_SYS(mmap), {not_executable});
  allow(SCMP_SYS(mprotect), {not_executable});
  // For abort().
  allow(SCMP_SYS(tgkill), {{.op = SCMP_CMP_EQ, .datum_a = static_cast<scmp_datum_t>(getpid())}});
  return ok && seccomp_load(filter) == 0;
}

}  // namespace dagd
