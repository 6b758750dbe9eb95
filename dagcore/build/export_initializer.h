// Flattens the constants of initializers into bytes and relocations.
#pragma once

#include <cstdint>
#include <string_view>

#include "dagcore/build/module_reader.h"
#include "dagcore/emit/flat_module.h"

namespace llvm {
class APInt;
class Constant;
class DataLayout;
}  // namespace llvm

namespace dagd {

class InitializerExporter {
 public:
  // For all of a module's initializers together; runs of zeros do not count.
  static constexpr uint64_t kMaxBytes = uint64_t{1} << 30;

  explicit InitializerExporter(const ModuleReader& reader);

  Initializer Export(const llvm::Constant& constant);

  // An integer or pointer as `symbol - base + addend`, where either symbol may be kNone.
  DataRelocation Evaluate(const llvm::Constant& constant);

 private:
  void AddLeaf(const llvm::Constant& constant, uint64_t offset);
  void AddPackedVector(const llvm::Constant& vector, uint64_t offset);
  void AddBits(const llvm::APInt& bits, uint64_t offset);
  void AddBytes(std::string_view bytes, uint64_t offset);
  void Charge(uint64_t bytes);

  const ModuleReader& reader_;
  const llvm::DataLayout& layout_;
  Initializer result_;
  uint64_t budget_ = kMaxBytes;
};

}  // namespace dagd
