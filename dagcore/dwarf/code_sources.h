// Joins a function's notes and sources: the line of each piece of code, and the code of each scope.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/debug/code_notes.h"
#include "dagcore/dwarf/die_tree.h"
#include "dagcore/dwarf/function_sources.h"

namespace dagd::dwarf {

struct LineRow {
  CodePoint point = 0;
  const llvm::Metadata* file = nullptr;
  uint32_t line = 0;  // 0 for code that belongs to no one line.
  uint32_t column = 0;
  uint32_t discriminator = 0;
  bool is_statement = false;
  bool ends_prologue = false;
  bool starts_epilogue = false;
};

class CodeSources {
 public:
  void Compute(const FunctionSources& sources, const CodeNotes& notes);

  // There is at least one.
  std::span<const LineRow> rows() const { return rows_; }
  // Ascending, with gaps between them. They include those of the scopes within.
  std::span<const CodeRange> ranges(uint32_t scope) const { return ranges_[scope]; }

 private:
  struct Attribution {
    const llvm::DILocation* location = nullptr;  // Null for no line.
    uint32_t scope = kNone;                      // kNone to stay in the one before.
  };

  Attribution Attribute(const CodeRow& row) const;
  uint32_t CommonScope(uint32_t a, uint32_t b) const;
  void AddRow(const CodeRow& row, const llvm::DILocation* location);
  void SwitchScope(uint32_t scope, CodePoint point);

  const FunctionSources* sources_ = nullptr;
  const CodeNotes* notes_ = nullptr;
  std::vector<LineRow> rows_;
  std::vector<std::vector<CodeRange>> ranges_;
  uint32_t scope_ = 0;
  LineRow statement_;  // The last one of this block.
  bool is_past_prologue_ = false;
};

}  // namespace dagd::dwarf
