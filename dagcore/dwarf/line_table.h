// A unit's files and lines, as a section's bytes or as directives for an assembler.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "dagcore/dwarf/code_sources.h"
#include "dagcore/dwarf/die_tree.h"
#include "dagcore/dwarf/module_debug_info.h"

namespace dagd::dwarf {

class LineTable {
 public:
  LineTable(const llvm::DICompileUnit& unit, uint32_t version, DebugStyle style);

  // Null stands for the unit's own file.
  uint32_t FileNumber(const llvm::Metadata* file);

  void AddFunction(CodeUnit code, std::span<const LineRow> rows, CodePoint end);
  void Write(DebugBytes& section) const;

  std::vector<LineDirective> DirectivesFor(std::span<const LineRow> rows);
  std::string FileDirectives() const;

 private:
  struct File {
    const llvm::DIFile* node;
    uint32_t directory;  // 0 is the unit's.
  };

  void SetAddress(CodeUnit code, CodePoint point);
  void Advance(uint32_t bytes, int64_t lines);
  void WriteFiles(std::string& out) const;
  bool HasChecksums() const;

  uint32_t version_;
  DebugStyle style_;
  uint32_t first_number_;
  std::vector<llvm::StringRef> directories_;
  llvm::DenseMap<llvm::StringRef, uint32_t> directory_numbers_;
  std::vector<File> files_;
  llvm::StringMap<uint32_t> numbers_by_path_;
  llvm::DenseMap<const llvm::Metadata*, uint32_t> numbers_;
  DebugBytes program_;
};

}  // namespace dagd::dwarf
