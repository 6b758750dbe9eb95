// A module's debug info, ready for the output file: bytes, and fields for addresses.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dagcore/debug/code_notes.h"

namespace dagd {

enum class DebugSection : uint8_t {
  kInfo,
  kAbbreviations,
  kLines,
  kStrings,
  kStringOffsets,
  kAddresses,
  kLocations,
  kRanges,
};
inline constexpr size_t kNumDebugSections = 8;

// A place in a section that the assembler or the linker fills in.
struct DebugField {
  enum class Kind : uint8_t {
    kSectionOffset,  // `value` bytes into the section `target`.
    kCode,           // The point `value` of the function `target`, among those being written.
    kCodeSize,       // The distance to that point from the point `base`.
    kSymbol,         // The address of the module's symbol `target`.
    kThreadLocal,    // Its offset in the module's block of thread-local storage.
  };

  Kind kind = Kind::kSectionOffset;
  uint32_t target = 0;
  uint32_t value = 0;
  CodePoint base = 0;
  uint32_t offset = 0;

  uint32_t size() const { return kind == Kind::kSectionOffset || kind == Kind::kCodeSize ? 4 : 8; }

  static DebugField Into(DebugSection section, size_t offset) {
    return {Kind::kSectionOffset, static_cast<uint32_t>(section), static_cast<uint32_t>(offset)};
  }
  static DebugField Code(uint32_t function, CodePoint point) {
    return {Kind::kCode, function, point};
  }
};

struct DebugBytes {
  std::string bytes;
  std::vector<DebugField> fields;  // Ascending. Their bytes are zero.

  void Add(DebugField field);
  void Add(const DebugBytes& other);
};

// A `.loc` for the assembler, before the code at a point.
struct LineDirective {
  CodePoint point = 0;
  std::string text;
};

struct DebugOutput {
  uint32_t version = 0;
  std::array<DebugBytes, kNumDebugSections> sections;
  // Where the assembler is to make the line table.
  std::string file_directives;
  std::vector<std::vector<LineDirective>> line_directives;  // For each function, if any.

  DebugBytes& operator[](DebugSection section) { return sections[static_cast<size_t>(section)]; }
  std::string_view NameOf(DebugSection section) const;
};

}  // namespace dagd
