#include "dagcore/build/export_initializer.h"

#include <bit>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "dagcore/support/error.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"

namespace dagd {
namespace {

using llvm::dyn_cast;
using llvm::isa;

// Shorter runs of zeros stay inside a chunk.
constexpr uint64_t kMinZeroRun = 32;
// Expressions share operands, so a small module can hold one with very many terms.
constexpr uint64_t kCostOfTerm = 16;

bool IsBlank(const llvm::Constant& constant) {
  return constant.isNullValue() || isa<llvm::UndefValue>(constant);
}

std::optional<llvm::APInt> BitsOf(const llvm::Constant& constant) {
  if (const auto* integer = dyn_cast<llvm::ConstantInt>(&constant)) return integer->getValue();
  if (const auto* real = dyn_cast<llvm::ConstantFP>(&constant)) {
    return real->getValueAPF().bitcastToAPInt();
  }
  return std::nullopt;
}

uint8_t StringElementSize(const llvm::Constant& constant) {
  const auto* type = dyn_cast<llvm::ArrayType>(constant.getType());
  if (type == nullptr || !type->getElementType()->isIntegerTy()) return 0;
  const unsigned bits = type->getElementType()->getIntegerBitWidth();
  if (bits != 8 && bits != 16 && bits != 32) return 0;
  if (type->getNumElements() == 1 && constant.isNullValue()) return bits / 8;
  const auto* data = dyn_cast<llvm::ConstantDataArray>(&constant);
  if (data == nullptr) return 0;
  if (bits == 8) return data->isCString() ? 1 : 0;
  uint64_t length = 0;
  while (length < type->getNumElements() && data->getElementAsInteger(length) != 0) ++length;
  return length + 1 == type->getNumElements() ? bits / 8 : 0;
}

[[noreturn]] void RefuseConstant(const llvm::Constant& constant) {
  const auto* expression = dyn_cast<llvm::ConstantExpr>(&constant);
  Unsupported(expression != nullptr ? "a constant '" + std::string(expression->getOpcodeName()) +
                                          "' that no relocation can express"
                                    : "a constant that no relocation can express");
}

// An aggregate whose elements are being flattened.
struct OpenAggregate {
  const llvm::Constant* constant;
  uint64_t offset;
  uint64_t size;
  uint64_t stride;  // Unused for a struct.
  uint64_t next = 0;
};

}  // namespace

InitializerExporter::InitializerExporter(const ModuleReader& reader)
    : reader_(reader), layout_(reader.module().getDataLayout()) {}

Initializer InitializerExporter::Export(const llvm::Constant& constant) {
  result_ = {.is_undefined = isa<llvm::UndefValue>(constant),
             .string_element_size = StringElementSize(constant)};
  std::vector<OpenAggregate> open;
  const auto visit = [&](const llvm::Constant& part, uint64_t offset) {
    Charge(1);
    llvm::Type* type = part.getType();
    if (IsBlank(part)) return;
    if (const auto* data = dyn_cast<llvm::ConstantDataSequential>(&part)) {
      AddBytes(data->getRawDataValues(), offset);
    } else if (type->isStructTy()) {
      open.push_back({&part, offset, type->getStructNumElements(), 0});
    } else if (type->isArrayTy()) {
      open.push_back({&part, offset, type->getArrayNumElements(),
                      layout_.getTypeAllocSize(type->getArrayElementType())});
    } else if (const auto* vector = dyn_cast<llvm::FixedVectorType>(type)) {
      const uint64_t lane_bits = layout_.getTypeSizeInBits(vector->getElementType());
      if (lane_bits % 8 != 0) return AddPackedVector(part, offset);
      open.push_back({&part, offset, vector->getNumElements(), lane_bits / 8});
    } else {
      AddLeaf(part, offset);
    }
  };

  visit(constant, 0);
  while (!open.empty()) {
    OpenAggregate& top = open.back();
    if (top.next == top.size) {
      open.pop_back();
      continue;
    }
    const uint64_t index = top.next++;
    const llvm::Constant* element = top.constant->getAggregateElement(index);
    if (element == nullptr) RefuseConstant(*top.constant);
    auto* fields = dyn_cast<llvm::StructType>(top.constant->getType());
    visit(
        *element,
        top.offset + (fields != nullptr
                          ? layout_.getStructLayout(fields)->getElementOffset(index).getFixedValue()
                          : index * top.stride));
  }
  return std::move(result_);
}

void InitializerExporter::AddLeaf(const llvm::Constant& constant, uint64_t offset) {
  if (const std::optional<llvm::APInt> bits = BitsOf(constant)) return AddBits(*bits, offset);
  const uint64_t width = layout_.getTypeSizeInBits(constant.getType());
  if (width < 8 || width > 64 || !std::has_single_bit(width)) RefuseConstant(constant);
  DataRelocation value = Evaluate(constant);
  if (value.symbol == kNone) {
    return AddBits(llvm::APInt(64, value.addend).trunc(width), offset);
  }
  value.offset = offset;
  value.size = width / 8;
  value.addend = llvm::SignExtend64(value.addend, width);
  AddBits(llvm::APInt::getZero(width), offset);
  result_.relocations.push_back(value);
}

void InitializerExporter::AddPackedVector(const llvm::Constant& vector, uint64_t offset) {
  const uint64_t width = layout_.getTypeSizeInBits(vector.getType());
  const unsigned lane_bits = vector.getType()->getScalarSizeInBits();
  Charge(width);
  llvm::APInt bits = llvm::APInt::getZero(width);
  for (unsigned lane = 0; lane < width / lane_bits; ++lane) {
    const llvm::Constant* element = vector.getAggregateElement(lane);
    if (element != nullptr && IsBlank(*element)) continue;
    const std::optional<llvm::APInt> value = element != nullptr ? BitsOf(*element) : std::nullopt;
    if (!value) RefuseConstant(vector);
    bits.insertBits(*value, lane * lane_bits);
  }
  AddBits(bits, offset);
}

void InitializerExporter::AddBits(const llvm::APInt& bits, uint64_t offset) {
  static_assert(std::endian::native == std::endian::little);
  AddBytes({reinterpret_cast<const char*>(bits.getRawData()), (bits.getBitWidth() + 7) / 8},
           offset);
}

void InitializerExporter::AddBytes(std::string_view bytes, uint64_t offset) {
  std::vector<DataChunk>& chunks = result_.chunks;
  if (chunks.empty() || offset >= chunks.back().offset + chunks.back().bytes.size() + kMinZeroRun) {
    chunks.push_back({.offset = offset});
    Charge(sizeof(DataChunk));
  }
  DataChunk& chunk = chunks.back();
  Charge(offset - chunk.offset - chunk.bytes.size() + bytes.size());
  chunk.bytes.resize(offset - chunk.offset);
  chunk.bytes += bytes;
}

void InitializerExporter::Charge(uint64_t bytes) {
  if (bytes > budget_) Fail(ErrorKind::kLimit, "the module has over 1 GiB of initialized data");
  budget_ -= bytes;
}

DataRelocation InitializerExporter::Evaluate(const llvm::Constant& constant) {
  const auto width_of = [&](const llvm::Value& value) {
    return layout_.getTypeSizeInBits(value.getType()).getFixedValue();
  };
  DataRelocation value = {.symbol = kNone};
  std::optional<uint8_t> space;
  uint64_t addend = 0;
  llvm::SmallMapVector<uint32_t, int64_t, 2> factors;
  llvm::SmallVector<std::pair<const llvm::Constant*, int64_t>> terms = {{&constant, 1}};
  while (!terms.empty()) {
    Charge(kCostOfTerm);
    const auto [term, sign] = terms.pop_back_val();
    if (!term->getType()->isIntOrPtrTy()) RefuseConstant(constant);
    if (!space && term->getType()->isPointerTy()) space = term->getType()->getPointerAddressSpace();
    if (IsBlank(*term)) continue;
    if (const auto* integer = dyn_cast<llvm::ConstantInt>(term)) {
      addend += sign * integer->getValue().getRawData()[0];
    } else if (const auto* global = dyn_cast<llvm::GlobalValue>(term)) {
      factors[reader_.IndexOf(*global)] += sign;
    } else if (const auto* block = dyn_cast<llvm::BlockAddress>(term)) {
      factors[reader_.IndexOf(*block)] += sign;
    } else if (isa<llvm::DSOLocalEquivalent, llvm::NoCFIValue>(term)) {
      value.through_stub |= isa<llvm::DSOLocalEquivalent>(term);
      terms.emplace_back(llvm::cast<llvm::Constant>(term->getOperand(0)), sign);
    } else if (const auto* expression = dyn_cast<llvm::ConstantExpr>(term)) {
      const llvm::Constant* first = expression->getOperand(0);
      terms.emplace_back(first, sign);
      switch (expression->getOpcode()) {
        case llvm::Instruction::Add:
          terms.emplace_back(expression->getOperand(1), sign);
          break;
        case llvm::Instruction::Sub:
          terms.emplace_back(expression->getOperand(1), -sign);
          break;
        case llvm::Instruction::GetElementPtr: {
          llvm::APInt distance(layout_.getIndexTypeSizeInBits(term->getType()), 0);
          if (!llvm::cast<llvm::GEPOperator>(term)->accumulateConstantOffset(layout_, distance)) {
            RefuseConstant(*term);
          }
          addend += sign * static_cast<uint64_t>(distance.getSExtValue());
          break;
        }
        case llvm::Instruction::AddrSpaceCast:
          break;
        default:  // Sums wrap alike at any width, but an extension would show where they did.
          if (!expression->isCast() ||
              (width_of(*first) < width_of(constant) && !isa<llvm::ConstantInt>(first))) {
            RefuseConstant(*term);
          }
      }
    } else {
      RefuseConstant(*term);
    }
  }

  for (const auto& [symbol, factor] : factors) {
    if (factor == 0) continue;
    uint32_t& place = factor > 0 ? value.symbol : value.base;
    if (std::abs(factor) != 1 || place != kNone) RefuseConstant(constant);
    place = symbol;
  }
  if (value.symbol == kNone && value.base != kNone) RefuseConstant(constant);
  value.addend = static_cast<int64_t>(addend);
  value.space = space.value_or(0);
  return value;
}

}  // namespace dagd
