// Writes functions from their artifacts, with their tables and the data that they share.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dagcore/emit/artifact.h"
#include "dagcore/emit/debug_writer.h"
#include "dagcore/emit/section_table.h"
#include "dagcore/emit/symbol_table.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/MC/MCFixup.h"

namespace dagd {

class FunctionWriter {
 public:
  FunctionWriter(const McTarget& target, const FlatModule& module, SymbolTable& symbols,
                 SectionTable& sections, OutputFile& file);

  // Before the first function of a module with debug info.
  void BeginDebugInfo(std::span<const FunctionArtifact> functions);
  void Write(const FunctionArtifact& function);
  // After the last function: constants, the pointers that exception tables go through, and
  // debug info.
  void WriteSharedData();

 private:
  struct SharedConstant {
    llvm::MCSymbol* label = nullptr;
    uint32_t align_log2 = 0;
  };

  void NameLocalThings();
  bool NeedsPersonality() const;
  // A debugger needs the frame described also where no unwinder does.
  bool DescribesFrame() const { return artifact_.listing.has_unwind_info || debug_.has_value(); }
  void WriteBody();
  void DefineUnplacedBlockAddresses();
  void WriteEncodedCode();
  void WriteListing();
  void WriteJumpTables();
  void WriteExceptions(llvm::MCSymbol* label);
  void WritePointer(uint32_t symbol, llvm::MCSymbol* label, const SectionSpec& section);

  const llvm::MCExpr* Expression(const ListingOperand& operand, bool avoid_keywords = false);
  llvm::MCSymbol* SymbolFor(const ListingOperand& operand, bool avoid_keywords);
  llvm::MCSymbol* Label(uint32_t label);
  const llvm::MCExpr* Distance(uint32_t from, uint32_t to);
  llvm::MCSymbol* PersonalityPointer(uint32_t symbol);
  uint32_t ModuleSymbolOf(uint32_t local) const;
  const ModuleSymbol& self() const { return module_.symbols[function_->symbol]; }

  const McTarget& target_;
  const FlatModule& module_;
  SymbolTable& symbols_;
  SectionTable& sections_;
  OutputFile& file_;
  llvm::MCContext& context_;
  llvm::MCStreamer& out_;

  llvm::StringMap<SharedConstant> shared_constants_;
  std::vector<const llvm::StringMapEntry<SharedConstant>*> constant_order_;
  llvm::MapVector<uint32_t, llvm::MCSymbol*> personality_pointers_;
  llvm::MapVector<uint32_t, llvm::MCSymbol*> type_pointers_;
  llvm::DenseMap<uint32_t, std::vector<uint32_t>> block_addresses_;  // By function.
  std::vector<bool> is_placed_;  // For each module symbol: a listing defines it.
  std::optional<DebugWriter> debug_;

  // Of the function being written.
  const FunctionArtifact* function_ = nullptr;
  uint32_t number_ = 0;
  uint32_t asm_serial_ = 0;
  Artifact artifact_;
  llvm::MCSymbol* begin_ = nullptr;
  std::vector<llvm::MCSymbol*> labels_;
  std::vector<llvm::MCSymbol*> constants_;
  std::vector<llvm::MCSymbol*> jump_tables_;
  std::vector<llvm::MCSymbol*> runtime_symbols_;
  std::vector<llvm::MCFixup> fixups_;
  llvm::MCInst instruction_;
};

}  // namespace dagd
