#include "dagcore/build/export_signatures.h"

#include "dagcore/build/signatures.h"
#include "llvm/IR/Module.h"

namespace dagd {

void ExportSignatures(const ModuleReader& reader, std::span<const FunctionArtifact> functions,
                      FlatModule& module) {
  TypeTable types(reader.module().getDataLayout());
  SignatureTable table(types);
  table.Begin(module.signatures);
  const auto describe = [&](uint32_t index) {
    if (index == kNone || !module.symbols[index].is_code) return;
    const llvm::GlobalValue* value = reader.symbols()[index].value;
    if (value == nullptr) return;
    if (const auto* function = llvm::dyn_cast_or_null<llvm::Function>(value->getAliaseeObject())) {
      module.symbols[index].signature = table.Of(*function);
    }
  };
  for (const FunctionArtifact& function : functions) {
    for (const uint32_t index : function.side_table.symbols) describe(index);
  }
  for (uint32_t index = 0; index < module.symbols.size(); ++index) {
    const ModuleSymbol& symbol = module.symbols[index];
    if (symbol.kind == GlobalKind::kAlias) describe(index);
    for (const DataRelocation& field : symbol.initializer.relocations) describe(field.symbol);
  }
}

void ExportAnnotations(const ModuleReader& reader, std::string_view list, FlatModule& module) {
  const llvm::NamedMDNode* entries = reader.module().getNamedMetadata(list);
  if (entries == nullptr) return;
  for (const llvm::MDNode* entry : entries->operands()) {
    if (entry->getNumOperands() == 0) continue;
    const auto* global =
        llvm::mdconst::dyn_extract_or_null<llvm::GlobalValue>(entry->getOperand(0));
    if (global == nullptr) continue;
    for (const llvm::Metadata* field : entry->operands()) {
      if (const auto* key = llvm::dyn_cast_or_null<llvm::MDString>(field)) {
        module.symbols[reader.IndexOf(*global)].annotations.push_back(key->getString().str());
      }
    }
  }
}

}  // namespace dagd
