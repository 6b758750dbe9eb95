#include "server/text.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "llvm/Support/JSON.h"

namespace dagd {
namespace {

constexpr size_t kMaxMessageBytes = 700;
constexpr size_t kMaxFunctionBytes = 300;
constexpr size_t kMaxCharacterBytes = 4;

bool IsContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }

std::string Shorten(std::string text, size_t limit) {
  text = ToUtf8(std::move(text));
  return text.size() <= limit ? text : std::string(Utf8Prefix(text, limit)) + "...";
}

}  // namespace

bool IsUtf8(std::string_view text) { return llvm::json::isUTF8(text); }

std::string ToUtf8(std::string text) {
  if (IsUtf8(text)) return text;
  std::string escaped;
  for (size_t i = 0; i < text.size();) {
    size_t size = 1;
    while (size <= kMaxCharacterBytes && !IsUtf8(std::string_view(text).substr(i, size))) ++size;
    if (size > kMaxCharacterBytes) {
      absl::StrAppendFormat(&escaped, "\\%02X", static_cast<unsigned char>(text[i++]));
    } else {
      escaped.append(text, i, size);
      i += size;
    }
  }
  return escaped;
}

std::string_view Utf8Prefix(std::string_view text, size_t limit) {
  if (text.size() <= limit) return text;
  size_t size = limit;
  while (size > 0 && limit - size + 1 < kMaxCharacterBytes && IsContinuationByte(text[size])) {
    --size;
  }
  return text.substr(0, size);
}

v1::Diagnostic MakeDiagnostic(std::string message, std::string function) {
  v1::Diagnostic diagnostic;
  diagnostic.set_message(Shorten(std::move(message), kMaxMessageBytes));
  diagnostic.set_function(Shorten(std::move(function), kMaxFunctionBytes));
  return diagnostic;
}

}  // namespace dagd
