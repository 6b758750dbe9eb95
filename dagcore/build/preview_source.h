// Copies what previews show of the IR: its lines, source positions, block names and constants.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "dagcore/build/module_reader.h"
#include "dagcore/preview/preview.h"

namespace dagd {

class ConstantDescriber;
class IrLister;

// One object serves one module.
class PreviewSourceReader {
 public:
  explicit PreviewSourceReader(const ModuleReader& reader);
  ~PreviewSourceReader();

  // `side_table` has to number the instructions.
  PreviewSource Read(const llvm::Function& function, const SideTable& side_table);

 private:
  PreviewSource::Symbol Describe(const llvm::GlobalValue& value);

  const ModuleReader& reader_;
  std::unique_ptr<IrLister> lister_;
  std::unique_ptr<ConstantDescriber> constants_;
};

// How well a function answers for a line of its source. Less is better.
struct SourceMatch {
  bool is_inlined = false;  // The line is in a function that was inlined into this one.
  uint32_t span = 0;        // Of that function, in lines; a lambda's is less than its parent's.

  auto operator<=>(const SourceMatch&) const = default;
};

std::optional<SourceMatch> MatchSourceLine(const llvm::Function& function, std::string_view file,
                                           uint32_t line);

}  // namespace dagd
