#include "proto/compression.h"

#include <zstd.h>

#include <algorithm>
#include <memory>

#include "absl/strings/str_cat.h"
#include "proto/limits.h"

namespace dagd {
namespace {

absl::Status Damaged(const char* fault) {
  return absl::InvalidArgumentError(absl::StrCat("the compressed module is damaged: ", fault));
}

}  // namespace

std::optional<std::string> Compress(std::string_view bytes) {
  constexpr int kLevel = 1;  // Higher ones are slower than a fast network.
  std::string frame(bytes.size(), '\0');
  const size_t size = ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), kLevel);
  if (ZSTD_isError(size) != 0) return std::nullopt;
  frame.resize(size);
  return frame;
}

size_t MaxDecompressedSize(std::string_view frame) {
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  return size <= kMaxModuleBytes ? size : 0;
}

absl::StatusOr<std::string> Decompress(std::string_view frame) {
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN) {
    return Damaged("it is no Zstandard frame that states its size");
  }
  if (size > kMaxModuleBytes) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "decompressed, the module is over the limit of ", kMaxModuleBytes >> 20, " MiB"));
  }
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  ZSTD_inBuffer input = {frame.data(), frame.size(), 0};
  std::string bytes;
  // The buffer grows with what the frame really holds, whatever it states.
  for (size_t written = 0;;) {
    bytes.resize(std::min<size_t>(size, 2 * written + 8 * frame.size()));
    ZSTD_outBuffer output = {bytes.data(), bytes.size(), written};
    const size_t read = input.pos;
    const size_t remaining = ZSTD_decompressStream(context.get(), &output, &input);
    if (ZSTD_isError(remaining) != 0) return Damaged(ZSTD_getErrorName(remaining));
    if (remaining == 0) break;
    if (output.pos == written && input.pos == read) return Damaged("it does not end as it states");
    written = output.pos;
  }
  if (input.pos != input.size) return Damaged("something follows the frame");
  return bytes;
}

}  // namespace dagd
