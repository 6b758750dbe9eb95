#include "server/worker_main.h"

#include <fcntl.h>
#include <mimalloc.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <memory>
#include <new>
#include <string>
#include <utility>

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/ErrorHandling.h"
#include "server/channel.h"
#include "server/convert.h"
#include "server/sandbox.h"
#include "server/text.h"
#include "server/worker_session.h"

// A sanitizer brings its own allocator.
#pragma weak mi_collect
#pragma weak mi_register_error

namespace dagd {
namespace {

// Signal and error handlers take no argument that could carry these.
std::unique_ptr<WorkerSession> session;
Channel* channel = nullptr;
pid_t daemon_pid = 0;
int memory_statistics = -1;  // /proc/self/statm, opened before the sandbox closes.
std::unique_ptr<char[]> memory_for_last_reply;

void SetError(worker::Reply& reply, absl::StatusCode code, v1::Diagnostic diagnostic) {
  reply.Clear();
  reply.set_code(static_cast<int>(code));
  *reply.mutable_diagnostic() = std::move(diagnostic);
  reply.set_exiting(code == absl::StatusCode::kInternal);
}

[[noreturn]] void ReplyAndExit(absl::StatusCode code, const char* message) {
  if (memory_for_last_reply == nullptr) _exit(EXIT_FAILURE);  // The reply itself has failed.
  memory_for_last_reply.reset();
  worker::Reply reply;
  SetError(reply, code, MakeDiagnostic(message));
  reply.set_exiting(true);
  channel->Send(reply, "");
  _exit(EXIT_FAILURE);
}

[[noreturn]] void OnOutOfMemory() {
  ReplyAndExit(absl::StatusCode::kResourceExhausted,
               "compiling needs more memory than dagd's --worker-memory allows");
}

// The memory next to the stack pointer faults only where the stack has ended.
bool IsStackOverflow(const siginfo_t& fault, const ucontext_t& state) {
  constexpr uintptr_t kLargestFrame = 1 << 16;
  const auto distance = reinterpret_cast<uintptr_t>(fault.si_addr) -
                        static_cast<uintptr_t>(state.uc_mcontext.gregs[REG_RSP]);
  return fault.si_signo == SIGSEGV && distance + kLargestFrame < 2 * kLargestFrame;
}

void OnCrash(int signal, siginfo_t* fault, void* state) {
  CrashNote note = session ? session->DescribeCrash() : CrashNote();
  note.out_of_stack = IsStackOverflow(*fault, *static_cast<const ucontext_t*>(state));
  Channel::SendCrashNote(STDIN_FILENO, note);
  raise(signal);
}

void ExitIfOrphaned(int /*signal*/, siginfo_t* /*details*/, void* /*state*/) {
  if (getppid() != daemon_pid) _exit(EXIT_FAILURE);
}

void Handle(int signal, void (*handler)(int, siginfo_t*, void*), int flags) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  action.sa_flags = flags | SA_SIGINFO;
  sigaction(signal, &action, nullptr);
}

void InstallHandlers() {
  constexpr size_t kReserveBytes = size_t{1} << 20;
  memory_for_last_reply = std::make_unique_for_overwrite<char[]>(kReserveBytes);
  if (mi_register_error != nullptr) {  // Its operator new aborts rather than throw.
    mi_register_error(
        [](int error, void*) {
          if (error == ENOMEM) OnOutOfMemory();
        },
        nullptr);
  }
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { OnOutOfMemory(); });
  // LLVM's reader and assembler give up this way on input that they cannot take.
  llvm::install_fatal_error_handler([](void*, const char* reason, bool) {
    ReplyAndExit(absl::StatusCode::kInvalidArgument, reason);
  });

  static std::array<char, size_t{1} << 16> signal_stack;
  const stack_t stack{.ss_sp = signal_stack.data(), .ss_size = signal_stack.size()};
  sigaltstack(&stack, nullptr);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    Handle(signal, OnCrash, static_cast<int>(SA_ONSTACK | SA_RESETHAND));
  }

  // An idle worker sees its socket close. A busy one looks once for each second of its CPU time.
  daemon_pid = getppid();
  Handle(SIGVTALRM, ExitIfOrphaned, SA_RESTART);
  const itimerval each_second{.it_interval = {.tv_sec = 1}, .it_value = {.tv_sec = 1}};
  setitimer(ITIMER_VIRTUAL, &each_second, nullptr);
}

// Returns the reply's attachment.
std::string DoStep(const worker::Request& request, std::string attachment, worker::Reply& reply) {
  std::string output;
  if (request.step() == worker::Request::OPEN) {
    session = std::make_unique<WorkerSession>(request, std::move(attachment));
    session->ListFunctions(reply);
  } else if (request.step() == worker::Request::BUILD) {
    session->Build(request, reply);
  } else if (request.step() == worker::Request::RUN) {
    session->Run(request, reply);
  } else {
    output = session->Assemble(request, reply);
  }
  session->ReportTimes(reply);
  return output;
}

size_t ResidentBytes() {
  std::array<char, 64> text{};
  size_t pages = 0;
  if (pread(memory_statistics, text.data(), text.size() - 1, 0) > 0) {
    llvm::StringRef(text.data()).split(' ').second.consumeInteger(10, pages);
  }
  return pages * getpagesize();
}

// Memory that stays mapped spares the next job its page faults, but a huge job's must go back.
void CloseSession() {
  constexpr size_t kMaxKeptBytes = size_t{128} << 20;
  session.reset();
  if (ResidentBytes() > kMaxKeptBytes && mi_collect != nullptr) mi_collect(/*force=*/true);
}

// Returns whether the worker can go on.
bool ServeRequest() {
  worker::Request request;
  std::string attachment;
  if (!channel->Receive(request, attachment)) return false;
  if (request.step() == worker::Request::CLOSE) {
    CloseSession();
    return true;
  }
  worker::Reply reply;
  std::string output;
  try {
    output = DoStep(request, std::move(attachment), reply);
  } catch (const CompileError& error) {
    SetError(reply, StatusCodeOf(error.kind), ToProto(error));
    reply.set_exiting(error.has_leaked);
  } catch (const std::bad_alloc&) {
    OnOutOfMemory();
  } catch (const std::exception& error) {
    SetError(reply, absl::StatusCode::kInternal, MakeDiagnostic(error.what()));
  }
  return channel->Send(reply, output) && !reply.exiting();
}

}  // namespace

void RunWorker() {
  Channel to_daemon{UniqueFd(STDIN_FILENO)};
  channel = &to_daemon;
  InstallHandlers();
  memory_statistics = open("/proc/self/statm", O_RDONLY);
  if (!EnterSandbox()) {
    ReplyAndExit(absl::StatusCode::kInternal, "workers need a kernel with seccomp filters");
  }
  while (ServeRequest()) {
  }
  _exit(EXIT_SUCCESS);
}

}  // namespace dagd
