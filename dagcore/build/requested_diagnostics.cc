#include "dagcore/build/forbidden_calls.h"

#include <string>

#include "dagcore/support/error.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Function.h"

namespace dagd {
namespace {

constexpr llvm::StringRef kError = "dontcall-error";
constexpr llvm::StringRef kWarning = "dontcall-warn";

// In clang's words, which build scripts look for.
std::string Describe(const llvm::Function& callee, llvm::StringRef attribute) {
  return "call to '" + llvm::demangle(callee.getName()) + "' declared with '" +
         (attribute == kError ? "error" : "warning") +
         "' attribute: " + callee.getFnAttribute(attribute).getValueAsString().str();
}

}  // namespace

void CheckCallOf(const llvm::Function& callee, const ModuleReader& reader, SideTable& side_table) {
  if (callee.hasFnAttribute(kError)) Fail(ErrorKind::kInvalid, Describe(callee, kError));
  if (callee.hasFnAttribute(kWarning)) side_table.warned_calls.push_back(reader.IndexOf(callee));
}

std::vector<Warning> WarnOfCalls(const ModuleReader& reader,
                                 std::span<const FunctionArtifact> functions) {
  std::vector<Warning> warnings;
  for (const FunctionArtifact& function : functions) {
    for (const uint32_t symbol : function.side_table.warned_calls) {
      const auto& callee = llvm::cast<llvm::Function>(*reader.symbols()[symbol].value);
      warnings.push_back(
          {"attribute-warning", reader.NameOf(function.symbol), Describe(callee, kWarning)});
    }
  }
  return warnings;
}

}  // namespace dagd
