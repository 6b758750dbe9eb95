// What clang's driver would run for a command line. Asking it, with -###, leaves response files,
// configuration files, aliases and defaults to the one program that knows them all.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace dagd {

using Arguments = std::vector<std::string>;

struct Plan {
  std::vector<Arguments> jobs;
  std::string diagnostics;  // The driver's own.
  std::string transcript;   // All that it printed, which is what -v shows.
  bool failed = false;
};

bool IsSourceFile(const std::string& argument);

// As clang is, or cc.
bool IsNamedCompiler(const std::string& program);

// False for a command that is neither clang nor compiles a source file, such as ar.
bool MayBeCompiler(const Arguments& command);

// For a driver whose standard error is a file that will be copied to ours.
Arguments WithColors(Arguments command);

// From what the driver prints or logs of its jobs.
Plan ReadPlan(std::string transcript);

// Has no jobs if the driver rejects the command. UNIMPLEMENTED if the compiler is not clang. The
// jobs' intermediate files are in `temporary_folder`, unless that is empty.
absl::StatusOr<Plan> AskForPlan(const Arguments& command, const std::string& temporary_folder);

}  // namespace dagd
