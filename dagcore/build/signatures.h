// Describes functions and calls: signatures and attributes. Both repeat within a module, so each
// is worked out once.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "dagcore/build/type_table.h"
#include "dagcore/graph/function.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Attributes.h"
#include "llvm/IR/InstrTypes.h"

namespace dagd {

class SignatureTable {
 public:
  explicit SignatureTable(TypeTable& types) : types_(types) {}

  // The results below are places in this function's signatures. Equal calls share one.
  void Begin(Function& function) {
    function_ = &function;
    ++epoch_;
  }
  uint32_t Of(const llvm::Function& function);
  uint32_t Of(const llvm::CallBase& call);
  // For a C routine that takes `pointers` pointers and returns nothing.
  uint32_t OfRoutine(uint32_t pointers, uint16_t flags);
  // A copy for one call to change.
  Signature& Unshare(uint32_t& signature);

 private:
  // Its ranges count from the start of its own tables.
  struct Shape {
    Signature signature;
    std::vector<Param> params;
    std::vector<Part> parts;
    uint32_t epoch = 0;
    uint32_t place = 0;  // In the function of that epoch.
  };
  // The type with every argument, the attributes of call and callee, and the convention together
  // with the number of fixed parameters.
  using Key = std::tuple<llvm::FunctionType*, llvm::AttributeList, llvm::AttributeList, uint64_t>;

  uint32_t Find(llvm::FunctionType* declared, llvm::FunctionType* passed, llvm::AttributeList own,
                llvm::AttributeList callee, unsigned convention);
  Param Describe(llvm::Type* type, llvm::AttributeSet own, llvm::AttributeSet callee);
  Range AddParts(llvm::Type* type, uint32_t param, Shape& shape);
  uint32_t Place(const Shape& shape);
  // Inline asm takes and gives a vector of i1 as an integer with a bit for each lane.
  static llvm::Type* WithMasksAsBits(llvm::Type* type);

  TypeTable& types_;
  Function* function_ = nullptr;
  uint32_t epoch_ = 0;
  llvm::DenseMap<Key, Shape> shapes_;
};

struct FunctionTraits {
  std::string attributes;       // As Function::attributes.
  std::string_view entry_hook;  // The profiler's routine to call first.
  bool allows_tail_calls = true;
  bool allows_builtins = true;
};

class AttributeTable {
 public:
  explicit AttributeTable(const llvm::Module& module);

  // Refuses what no target honours. The result lasts until the next call.
  const FunctionTraits& Of(const llvm::Function& function);

 private:
  std::string module_flags_;
  llvm::DenseMap<llvm::AttributeSet, FunctionTraits> traits_;
};

void AppendAttribute(std::string& attributes, llvm::StringRef key, llvm::StringRef value = "");

}  // namespace dagd
