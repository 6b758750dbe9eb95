#pragma once

namespace dagd {

// Serves the daemon's requests on the socket that is standard input, until the daemon closes it.
[[noreturn]] void RunWorker();

}  // namespace dagd
