// Picks the ELF section for each thing in a module.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "dagcore/emit/symbol_table.h"
#include "dagcore/support/options.h"
#include "llvm/BinaryFormat/ELF.h"

namespace dagd {

struct SectionSpec {
  std::string name;
  uint32_t type = llvm::ELF::SHT_PROGBITS;
  uint32_t flags = llvm::ELF::SHF_ALLOC;
  uint32_t entry_size = 0;
  const Comdat* comdat = nullptr;
  const llvm::MCSymbol* linked_to = nullptr;
  bool is_unique = false;  // Apart from others of its name.
};

class SectionTable {
 public:
  SectionTable(const FlatModule& module, const Options& options, SymbolTable& symbols,
               OutputFile& file);

  llvm::MCSection* Get(const SectionSpec& spec);

  // For a function or variable.
  llvm::MCSection* ForDefinition(const ModuleSymbol& symbol);
  // For read-only tables that are kept or dropped with the function.
  llvm::MCSection* ForTableOf(const ModuleSymbol& function, std::string_view name);
  llvm::MCSection* ForConstant(uint64_t size, uint32_t align_log2);

  const Comdat* ComdatOf(const ModuleSymbol& symbol) const;

 private:
  SectionSpec SpecFor(const ModuleSymbol& symbol) const;
  SectionSpec VariableSpec(const ModuleSymbol& variable) const;

  const FlatModule& module_;
  const Options& options_;
  SymbolTable& symbols_;
  llvm::MCContext& context_;
  const bool is_text_;
  llvm::MCSection* text_;
  uint32_t next_unique_id_ = 1;
  // Sections of one name that differ in type, flags or entry size; the linker joins them.
  std::map<std::tuple<const llvm::MCSection*, uint32_t, uint32_t, uint32_t>, uint32_t> variants_;
};

}  // namespace dagd
