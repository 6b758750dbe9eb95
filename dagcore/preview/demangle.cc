#include "dagcore/preview/demangle.h"

#include <algorithm>
#include <array>
#include <utility>

#include "dagcore/preview/preview.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

namespace dagd {
namespace {

// The demanglers recurse as deep as a name is long.
constexpr size_t kMaxMangledSize = 8192;

// Rust's older scheme is C++'s, with a hash as the path's last part.
bool DropRustHash(llvm::StringRef& path) {
  constexpr size_t kHashDigits = 16;
  auto [start, hash] = path.rsplit("::");
  if (!hash.consume_front("h") || hash.size() != kHashDigits ||
      !std::ranges::all_of(hash, llvm::isHexDigit)) {
    return false;
  }
  path = start;
  return true;
}

std::string UnescapeRust(llvm::StringRef path) {
  constexpr auto kEscapes =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"..", "::"},
                                                                    {"$LT$", "<"},
                                                                    {"$GT$", ">"},
                                                                    {"$LP$", "("},
                                                                    {"$RP$", ")"},
                                                                    {"$RF$", "&"},
                                                                    {"$BP$", "*"},
                                                                    {"$SP$", "@"},
                                                                    {"$C$", ","}});
  std::string text;
  while (!path.empty()) {
    if (path.starts_with("_$") && (text.empty() || text.back() == ':')) path = path.drop_front();
    const auto escape = std::ranges::find_if(
        kEscapes, [&](const auto& each) { return path.starts_with(each.first); });
    uint8_t code = 0;
    if (escape != kEscapes.end()) {
      text += escape->second;
      path = path.drop_front(escape->first.size());
    } else if (path.starts_with("$u") && path.substr(4, 1) == "$" &&
               !path.substr(2, 2).getAsInteger(16, code)) {
      text += static_cast<char>(code);
      path = path.drop_front(5);
    } else {
      text += path.front();
      path = path.drop_front();
    }
  }
  return text;
}

}  // namespace

std::string Demangle(std::string_view name) {
  std::string text;
  if (name.size() > kMaxMangledSize ||
      !llvm::nonMicrosoftDemangle(name, text, /*CanHaveLeadingDot=*/false)) {
    return "";
  }
  if (llvm::StringRef path = text; DropRustHash(path)) text = UnescapeRust(path);
  CutShort(text);
  return text;
}

}  // namespace dagd
