// LLVM's types as the DAG's: sizes, and aggregates flattened into scalars and vectors.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/graph/graph.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/DerivedTypes.h"

namespace dagd {

struct Leaf {
  Type type;
  uint32_t offset = 0;
};

class TypeTable {
 public:
  explicit TypeTable(const llvm::DataLayout& layout)
      : layout_(layout), pointer_(Type::Int(layout.getPointerSizeInBits())) {}

  const llvm::DataLayout& layout() const { return layout_; }

  // Of a scalar or vector; kNoType for void.
  Type Convert(const llvm::Type* type) const {
    if (type->isPointerTy() && type->getPointerAddressSpace() == 0) return pointer_;
    if (type->isIntegerTy() && type->getIntegerBitWidth() <= 64) {
      return Type::Int(type->getIntegerBitWidth());
    }
    return ConvertOther(type);
  }

  uint64_t AllocSize(llvm::Type* type);
  // Saturates above the limit on leaves.
  uint32_t CountLeaves(llvm::Type* type, uint32_t depth = 0);
  // The position among an aggregate's leaves of the member that `indexes` lead to.
  uint32_t FirstLeaf(llvm::Type* type, llvm::ArrayRef<unsigned> indexes);
  // Of any type; none for void. The span lasts as long as the table.
  std::span<const Leaf> Leaves(llvm::Type* type);

 private:
  Type ConvertOther(const llvm::Type* type) const;
  void Flatten(llvm::Type* type, uint64_t offset, std::vector<Leaf>& leaves);

  const llvm::DataLayout& layout_;
  Type pointer_;
  llvm::DenseMap<llvm::Type*, uint64_t> sizes_;
  llvm::DenseMap<llvm::Type*, uint32_t> leaf_counts_;
  llvm::DenseMap<llvm::Type*, std::vector<uint32_t>> member_starts_;  // In leaves.
  llvm::DenseMap<llvm::Type*, std::vector<Leaf>> leaves_;
};

// The address space of a pointer or a vector of pointers, as nodes and symbols hold it.
uint8_t NarrowSpace(unsigned space);

}  // namespace dagd
