// A function's IR as lines of text.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "dagcore/build/module_reader.h"
#include "dagcore/preview/preview.h"
#include "llvm/IR/ModuleSlotTracker.h"

namespace dagd {

class IrLister {
 public:
  explicit IrLister(const ModuleReader& reader);

  // Fills `ir` and `ir_first_line`. Returns each instruction's index in `ir`.
  std::vector<uint32_t> List(const llvm::Function& function, Preview& preview);

 private:
  std::vector<uint32_t> Quote(const llvm::Function& function, Preview& preview);
  std::vector<uint32_t> Print(const llvm::Function& function, Preview& preview);

  const ModuleReader& reader_;
  llvm::ModuleSlotTracker slots_;
  std::vector<std::string_view> text_lines_;
};

}  // namespace dagd
