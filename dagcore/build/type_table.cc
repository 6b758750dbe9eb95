#include "dagcore/build/type_table.h"

#include <algorithm>
#include <limits>
#include <string>

#include "dagcore/build/limits.h"
#include "llvm/Support/raw_ostream.h"

namespace dagd {
namespace {

[[noreturn]] void RefuseType(const llvm::Type* type) {
  std::string name;
  llvm::raw_string_ostream(name) << *type;
  Unsupported("type " + name);
}

}  // namespace

Type TypeTable::ConvertOther(const llvm::Type* type) const {
  switch (type->getTypeID()) {
    case llvm::Type::VoidTyID:
      return kNoType;
    case llvm::Type::HalfTyID:
      return kF16;
    case llvm::Type::BFloatTyID:
      return kBF16;
    case llvm::Type::FloatTyID:
      return kF32;
    case llvm::Type::DoubleTyID:
      return kF64;
    case llvm::Type::X86_FP80TyID:
      return kF80;
    case llvm::Type::FP128TyID:
      return kF128;
    case llvm::Type::PointerTyID:
      return Type::Int(layout_.getPointerSizeInBits(type->getPointerAddressSpace()));
    case llvm::Type::IntegerTyID:
      CheckLimit(type->getIntegerBitWidth(), kMaxIntegerBits, "an integer type's width");
      return Type::Int(type->getIntegerBitWidth());
    case llvm::Type::FixedVectorTyID: {
      const auto* vector = llvm::cast<llvm::FixedVectorType>(type);
      const Type lane = Convert(vector->getElementType());
      CheckLimit(vector->getNumElements(), Type::kMaxLanes, "a vector's number of lanes");
      CheckLimit(lane.bits(), Type::kMaxLaneBits, "a vector lane's width");
      return Type::Vector(lane, vector->getNumElements());
    }
    default:
      RefuseType(type);
  }
}

uint64_t TypeTable::AllocSize(llvm::Type* type) {
  const auto [entry, added] = sizes_.try_emplace(type);
  if (!added) return entry->second;
  if (!type->isSized() || type->isScalableTy()) {
    sizes_.erase(entry);
    RefuseType(type);
  }
  return entry->second = layout_.getTypeAllocSize(type).getFixedValue();
}

uint32_t TypeTable::CountLeaves(llvm::Type* type, uint32_t depth) {
  if (!type->isAggregateType()) return type->isVoidTy() ? 0 : 1;
  if (const auto entry = leaf_counts_.find(type); entry != leaf_counts_.end()) return entry->second;
  CheckLimit(depth, kMaxNesting, "a type's nesting");
  constexpr uint64_t kTooMany = kMaxAggregateLeaves + 1;
  uint64_t count = 0;
  for (llvm::Type* member : type->subtypes()) count += CountLeaves(member, depth + 1);
  if (type->isArrayTy()) count *= std::min(type->getArrayNumElements(), kTooMany);
  return leaf_counts_[type] = std::min(count, kTooMany);
}

uint32_t TypeTable::FirstLeaf(llvm::Type* type, llvm::ArrayRef<unsigned> indexes) {
  uint32_t position = 0;
  for (const unsigned index : indexes) {
    if (type->isArrayTy()) {
      type = type->getArrayElementType();
      position += index * CountLeaves(type);
    } else {
      std::vector<uint32_t>& starts = member_starts_[type];
      if (starts.empty()) starts.push_back(0);
      while (starts.size() <= index) {
        starts.push_back(starts.back() +
                         CountLeaves(type->getStructElementType(starts.size() - 1)));
      }
      position += starts[index];
      type = type->getStructElementType(index);
    }
  }
  return position;
}

std::span<const Leaf> TypeTable::Leaves(llvm::Type* type) {
  if (const auto entry = leaves_.find(type); entry != leaves_.end()) return entry->second;
  CheckLimit(CountLeaves(type), kMaxAggregateLeaves, "an aggregate value's number of members");
  std::vector<Leaf> leaves;
  Flatten(type, 0, leaves);
  return leaves_[type] = std::move(leaves);
}

void TypeTable::Flatten(llvm::Type* type, uint64_t offset, std::vector<Leaf>& leaves) {
  if (CountLeaves(type) == 0) return;
  if (auto* structure = llvm::dyn_cast<llvm::StructType>(type)) {
    AllocSize(type);  // Refuses scalable members.
    const llvm::StructLayout& members = *layout_.getStructLayout(structure);
    for (unsigned i = 0; i < structure->getNumElements(); ++i) {
      Flatten(structure->getElementType(i), offset + members.getElementOffset(i), leaves);
    }
  } else if (type->isArrayTy()) {
    const uint64_t stride = AllocSize(type->getArrayElementType());
    for (uint64_t i = 0; i < type->getArrayNumElements(); ++i) {
      Flatten(type->getArrayElementType(), offset + i * stride, leaves);
    }
  } else {
    CheckLimit(offset, std::numeric_limits<int32_t>::max(), "an aggregate value's size");
    leaves.push_back({Convert(type), static_cast<uint32_t>(offset)});
  }
}

uint8_t NarrowSpace(unsigned space) {
  // Spaces from 256 on are told apart by their low byte and the top bit, which no lower one has.
  constexpr unsigned kHigh = 256;
  constexpr unsigned kCount = 128;
  if (space < kCount) return space;
  if (space < kHigh || space >= kHigh + kCount)
    Unsupported("address space " + std::to_string(space));
  return space - kHigh + kCount;
}

}  // namespace dagd
