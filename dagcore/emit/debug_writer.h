// Puts a module's debug info into the output file, and the labels that it needs into the code.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/debug/debug_output.h"
#include "dagcore/emit/section_table.h"
#include "dagcore/emit/symbol_table.h"

namespace dagd {

class DebugWriter {
 public:
  DebugWriter(const McTarget& target, const DebugOutput& debug, size_t num_functions,
              SymbolTable& symbols, SectionTable& sections, OutputFile& file);

  // For each function in turn; then, for a listing, before each item and after the last.
  void BeginFunction(llvm::MCSymbol* begin, bool is_encoded, size_t num_items);
  void BeforeItem(uint32_t item);

  void WriteSections();

 private:
  struct FunctionLabels {
    llvm::MCSymbol* begin = nullptr;
    std::vector<CodePoint> points;       // Those that fields name.
    std::vector<llvm::MCSymbol*> items;  // Empty for encoded code.
  };

  const llvm::MCExpr* Address(uint32_t function, CodePoint point) const;
  const llvm::MCExpr* ValueOf(const DebugField& field);
  void WriteText(const DebugBytes& contents);
  void WriteObject(const DebugBytes& contents);

  const McTarget& target_;
  const DebugOutput& debug_;
  SymbolTable& symbols_;
  SectionTable& sections_;
  OutputFile& file_;
  llvm::MCContext& context_;
  llvm::MCStreamer& out_;
  std::vector<FunctionLabels> functions_;
  uint32_t begun_ = 0;
  bool knows_points_ = false;
  std::span<const LineDirective> directives_;  // What is left of the function's.
  std::array<llvm::MCSymbol*, kNumDebugSections> starts_{};
};

}  // namespace dagd
