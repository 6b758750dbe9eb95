#include "dagcore/dwarf/function_sources.h"

#include <string>

#include "dagcore/support/error.h"

namespace dagd::dwarf {

void InvalidDebugInfo(const char* what) {
  Fail(ErrorKind::kInvalid,
       std::string("invalid debug info (--strip-debug compiles without it): ") + what +
           " is malformed");
}

const llvm::DILocalScope& WithoutFile(const llvm::Metadata* scope) {
  for (uint32_t depth = 0; depth < kMaxScopeDepth; ++depth) {
    const auto* file = llvm::dyn_cast_or_null<llvm::DILexicalBlockFile>(scope);
    if (file == nullptr) return Require<llvm::DILocalScope>(scope, "a scope");
    scope = file->getRawScope();
  }
  InvalidDebugInfo("a scope");
}

const llvm::DICompileUnit* UnitOf(const llvm::DISubprogram& subprogram) {
  const auto* unit = llvm::dyn_cast_or_null<llvm::DICompileUnit>(subprogram.getRawUnit());
  return unit != nullptr && unit->getEmissionKind() != llvm::DICompileUnit::NoDebug ? unit
                                                                                    : nullptr;
}

}  // namespace dagd::dwarf
