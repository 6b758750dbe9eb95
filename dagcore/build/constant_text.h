// The values of constant globals, as previews show them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "dagcore/preview/preview.h"
#include "llvm/ADT/DenseMap.h"

namespace llvm {
class Constant;
class GlobalValue;
}  // namespace llvm

namespace dagd {

// One object serves one module, and digests each constant once.
class ConstantDescriber {
 public:
  // Nothing, unless `global` is a constant variable whose value this module decides.
  std::optional<Preview::Constant> Describe(const llvm::GlobalValue& global);

 private:
  uint64_t Digest(const llvm::Constant& constant, uint32_t depth);

  llvm::DenseMap<const llvm::Constant*, uint64_t> digests_;
};

}  // namespace dagd
