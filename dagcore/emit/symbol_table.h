// MC's symbols for a module's symbols, and the names that the output makes up.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dagcore/emit/flat_module.h"
#include "dagcore/emit/output_file.h"
#include "llvm/ADT/Twine.h"

namespace dagd {

class SymbolTable {
 public:
  // `defined_here` says for each symbol whether this file defines it. With `needs_names`, text
  // may mention any label.
  SymbolTable(const FlatModule& module, std::vector<bool> defined_here, bool is_pic,
              bool needs_names, OutputFile& file);

  bool is_defined_here(uint32_t index) const { return defined_here_[index]; }

  llvm::MCSymbol* Get(uint32_t index);
  // For a reference that must not be preempted: the symbol, or a local alias of it.
  llvm::MCSymbol* Direct(uint32_t index);
  // A name of the same symbol that GNU as can parse within an instruction.
  llvm::MCSymbol* Synonym(uint32_t index);
  bool NeedsSynonym(uint32_t index) const;

  llvm::MCSymbol* NewLabel(const llvm::Twine& name);

  // States the symbol's binding, visibility and type.
  void Declare(uint32_t index);
  // Declares it and defines it at the current place.
  void DefineHere(uint32_t index);
  void DefineAs(uint32_t index, const llvm::MCExpr* value);
  void SetSize(uint32_t index, const llvm::MCExpr* size);
  // For the symbols that other files define.
  void DeclareImports();
  // Tells the linker which symbols it must not fold with equal ones.
  void ListSignificantAddresses();

  // Completes the names in the finished assembly.
  void RestoreNewlines(std::string& text) const;

 private:
  llvm::MCSymbol* Create(uint32_t index);
  bool IsLabel(uint32_t index) const;
  bool NeedsLocalAlias(const ModuleSymbol& symbol) const;
  void DeclareVisibility(uint32_t index);

  const FlatModule& module_;
  const std::vector<bool> defined_here_;
  const bool is_pic_;
  const bool needs_names_;
  const bool is_text_;
  llvm::MCContext& context_;
  llvm::MCStreamer& out_;
  std::vector<llvm::MCSymbol*> symbols_;
  std::vector<llvm::MCSymbol*> local_aliases_;
  std::vector<llvm::MCSymbol*> synonyms_;
  std::string_view name_with_newline_;
};

inline bool IsLocal(const ModuleSymbol& symbol) { return symbol.linkage >= Linkage::kInternal; }

// Refuses a name that assemblers would read as another. `what` is "section" or the like.
void RequireQuotable(std::string_view what, std::string_view name);

}  // namespace dagd
