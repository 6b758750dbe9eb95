// The top-level items of a .ll file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dagd {

// A function, a global, a type, an attribute group, a metadata node or the like, with the blanks
// and comments that follow it.
struct IrItem {
  enum Kind : uint8_t {
    kLoose,    // What precedes the first item, or follows a function and starts no item.
    kSetting,  // The target, the source file's name or module asm.
    kDefinition,
    kDeclaration,
    kGlobal,
    kType,
    kOther,
  };

  std::string_view code() const { return std::string_view(text).substr(0, code_size); }

  // All that matters to other items.
  std::string_view interface() const {
    return code().substr(0, kind == kDefinition ? header_size : code_size);
  }

  std::string text;
  std::string name;  // Canonical; empty if it has none.
  uint32_t name_offset = 0;
  uint32_t name_size = 0;
  uint32_t code_size = 0;  // To the end of its last token.
  // Of a definition: up to its body or, before that, its personality, data or metadata.
  uint32_t header_size = 0;
  Kind kind = kLoose;
  bool is_available_externally = false;
};

inline constexpr size_t kMaxItems = 2'000'000;

// The items' texts add up to `text`. The first is always loose, and may be empty. Whatever follows
// the first kMaxItems items is one more.
std::vector<IrItem> SplitIntoItems(std::string_view text);

}  // namespace dagd
