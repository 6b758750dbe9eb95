#include "dagcore/build/requested_diagnostics.h"

#include <string>

#include "dagcore/support/error.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/FormatVariadic.h"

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

void WarnOfFrame(const ModuleReader& reader, uint32_t index, uint32_t bytes,
                 std::vector<Warning>& warnings) {
  const uint32_t symbol = reader.definitions()[index];
  const auto& function = llvm::cast<llvm::Function>(*reader.symbols()[symbol].value);
  const llvm::StringRef text = function.getFnAttribute("warn-stack-size").getValueAsString();
  uint32_t limit = 0;
  if (text.getAsInteger(10, limit) || bytes <= limit) return;
  warnings.push_back({"frame-larger-than", reader.NameOf(symbol),
                      llvm::formatv("stack frame size ({0}) exceeds limit ({1})", bytes, limit)});
}

}  // namespace dagd
