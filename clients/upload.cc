#include "clients/upload.h"

#include <utility>

#include "proto/address.h"
#include "proto/compression.h"
#include "proto/digest.h"

namespace dagd {

void Upload(const CommandLine& line, std::string ir, v1::Module& module,
            const std::function<absl::Status()>& call) {
  // Less takes about as long to send as a second round trip does.
  constexpr size_t kLargeBytes = size_t{64} << 10;
  const bool is_large = ir.size() >= kLargeBytes;
  if (is_large && !line.execution.no_cache()) {
    module.set_digest(ToHex(DigestOfModule(ir)));
    if (!absl::IsNotFound(call())) return;
  }
  const bool is_remote = !line.server.empty() && !UnixSocketPath(line.server);
  if (auto frame = is_large && is_remote ? Compress(ir) : std::nullopt) {
    module.set_zstd_data(*std::move(frame));
  } else {
    module.set_data(std::move(ir));
  }
  call().IgnoreError();
}

}  // namespace dagd
