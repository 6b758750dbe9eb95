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

}  // namespace dagd
