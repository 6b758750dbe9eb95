// A variable's location list, from the ranges of its pieces.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dagcore/debug/code_notes.h"
#include "dagcore/dwarf/die_tree.h"
#include "dagcore/dwarf/function_sources.h"

namespace dagd::dwarf {

class VariableLocation {
 public:
  struct Entry {
    CodeRange range;
    Range code;
  };

  // `first_ranges` has the first of the notes' ranges for each piece, and one more. Only `extent`,
  // the code of the variable's scope, counts: entries are cut to it, and joined across its gaps.
  void Compute(const FunctionSources& sources, const CodeNotes& notes,
               const SourceVariable& variable, std::span<const uint32_t> first_ranges,
               std::span<const CodeRange> extent);

  std::span<const Entry> entries() const { return entries_; }
  std::string_view code(const Entry& entry) const {
    return std::string_view(code_).substr(entry.code.begin, entry.code.size);
  }

 private:
  void Add(CodeRange range, CodePoint following);
  bool AppendPieces();

  const FunctionSources* sources_ = nullptr;
  const CodeNotes* notes_ = nullptr;
  std::span<const VariablePiece> pieces_;
  std::span<const CodeRange> extent_;  // What is left of it.
  CodePoint resumes_ = 0;              // The first point in scope after the last entry.
  std::vector<uint32_t> next_ranges_;  // For each piece.
  std::vector<const LocatedRange*> current_;
  std::vector<Entry> entries_;
  std::string code_;
};

}  // namespace dagd::dwarf
