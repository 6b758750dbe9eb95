// Gets a module to the server in as few bytes as pays.
#pragma once

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "clients/command_line.h"

namespace dagd {

// Puts a form of `ir` into `module` and makes the `call`, once or twice: a large module goes by
// its digest first, and then, unless the server is on this machine's socket, compressed.
void Upload(const CommandLine& line, std::string ir, v1::Module& module,
            const std::function<absl::Status()>& call);

}  // namespace dagd
