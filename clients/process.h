// Running other programs, such as clang.
#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/unique_fd.h"

namespace dagd {

// A file in memory, which can take any amount of a child's output while nobody reads it.
class MemoryFile {
 public:
  MemoryFile();

  int fd() const { return fd_.get(); }
  // Opens the file anew, for this process and for its children.
  std::string path() const;
  absl::StatusOr<std::string> Read() const;

 private:
  UniqueFd fd_;
};

struct Process {
  std::vector<std::string> arguments;      // The first is looked up in PATH. No shell sees them.
  std::string folder;                      // Empty: this process's.
  std::array<int, 3> streams = {0, 1, 2};  // What become its standard input, output and error.
  std::vector<std::string> variables;      // As "NAME=VALUE".
  bool inherits_variables = true;          // It also gets this process's others.
};

absl::StatusOr<pid_t> StartProcess(const Process& process);

// The exit status as a shell gives it: 128 + N after signal N.
int WaitForProcess(pid_t pid);

absl::StatusOr<int> RunProcess(const Process& process);

// Replaces each @FILE by the arguments in that file, as clang does. Relative paths start at
// `folder`, or at the current folder if that is empty.
absl::StatusOr<std::vector<std::string>> ExpandResponseFiles(
    const std::vector<std::string>& arguments, const std::string& folder = "");

}  // namespace dagd
