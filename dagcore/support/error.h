// How the compiler says no. Errors unwind to the request's boundary in the worker.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace dagd {

enum class ErrorKind : uint8_t {
  kInvalid,      // The input or the options are malformed.
  kUnsupported,  // Well formed, but dagd cannot compile it.
  kNotFound,     // The request names a function or value that is not there.
  kLimit,        // Over a stated limit.
  kInternal,     // A fault in dagd.
};

class CompileError : public std::runtime_error {
 public:
  CompileError(ErrorKind kind, const std::string& message)
      : std::runtime_error(message), kind(kind) {}

  ErrorKind kind;
  std::string function;  // Empty outside functions.
  uint32_t line = 0;     // From 1; 0 where unknown.
  uint32_t column = 0;
  bool has_leaked = false;  // A process that is to live long should start afresh.
};

// For a call into LLVM that calls back, or for the callback. LLVM has no clean-ups, so an error
// that passes through it leaks.
template <typename Call>
auto CallThroughLlvm(Call call) {
  try {
    return call();
  } catch (CompileError& error) {
    error.has_leaked = true;
    throw;
  }
}

[[noreturn]] void Fail(ErrorKind kind, const std::string& message);

// Refuses a construct by name. The pipeline adds the function.
[[noreturn]] void Unsupported(const std::string& construct);

[[noreturn]] void InternalError(const std::string& message);

}  // namespace dagd
