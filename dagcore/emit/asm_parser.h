// Assembles inline and module asm with MC's parser, which gets no files and a bounded budget.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dagcore/emit/mc_target.h"
#include "dagcore/support/error.h"
#include "dagcore/support/warning.h"
#include "llvm/Support/SourceMgr.h"

namespace dagd {

class AsmParser {
 public:
  // What macros, repetitions and .fill may add to a module's asm, in bytes.
  static constexpr uint64_t kMaxExpansion = uint64_t{32} << 20;

  // Takes over the context's diagnostics.
  AsmParser(const McTarget& target, llvm::MCContext& context);

  // `function` is empty for module asm.
  void Parse(std::string_view text, Syntax syntax, std::string_view function,
             llvm::MCStreamer& out);

  // Throws unless the budget has room for `count` times `size` bytes; then takes them from it.
  void Charge(uint64_t count, uint64_t size);

  // Some errors show only at layout.
  void ThrowFirstError() const;

  std::vector<Warning> TakeWarnings() { return std::move(warnings_); }

 private:
  class Guard;

  void RequireRoom(uint64_t count, uint64_t size) const;
  void ChargeNewBuffers();
  void Record(const llvm::SMDiagnostic& diagnostic);
  CompileError ErrorIn(unsigned buffer, ErrorKind kind, const std::string& message) const;

  const McTarget& target_;
  llvm::MCContext& context_;
  llvm::SourceMgr& sources_;
  std::map<unsigned, std::string> functions_;  // By their text's buffer; expansions follow it.
  std::set<const char*> buffer_ends_;          // MC's own search for a buffer takes linear time.
  unsigned charged_buffers_ = 0;
  uint64_t budget_ = kMaxExpansion;
  std::optional<CompileError> error_;
  std::vector<Warning> warnings_;
};

}  // namespace dagd
