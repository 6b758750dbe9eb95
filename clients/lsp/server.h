// dagc lsp: the Language Server Protocol on the standard streams. See docs/editors.md.
#pragma once

#include <string>

namespace dagd::lsp {

// Returns the exit status. Threads are still running then, so the process must end with _exit.
int Serve(const std::string& server, const std::string& clang);

}  // namespace dagd::lsp
