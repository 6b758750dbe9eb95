#include "tests/dag/memory.h"

#include <algorithm>

#include "tests/dag/interpreter.h"

namespace dagd {

uint64_t Definite(const Lane& lane) {
  if (lane.poison) throw UndefinedBehavior("use of poison");
  return lane.bits.getLimitedValue();
}

Constant Apply(Op op, Type type, std::span<const Constant> operands, uint64_t imm) {
  static const Function kNoTables;
  const std::optional<Constant> result = Evaluate(kNoTables, {op, type, {}, 0, imm}, operands);
  if (result) return *result;
  if (Is(op, kMayTrap)) throw UndefinedBehavior("division traps");
  throw std::runtime_error("cannot interpret " + std::string(OpName(op)) + " " + type.ToString());
}

uint64_t Memory::Allocate(uint64_t size) {
  allocations_.emplace_back(size, Lane::Poison(8));
  return allocations_.size() * kMemoryAddress;
}

std::span<Lane> Memory::Bytes(uint64_t address, uint64_t size, uint32_t align_log2) {
  if (size == 0) return {};
  const uint64_t index = address / kMemoryAddress - 1;
  const uint64_t offset = address % kMemoryAddress;
  if (index >= allocations_.size() || size > kMemoryAddress ||
      offset + size > allocations_[index].size()) {
    throw UndefinedBehavior("access out of bounds");
  }
  if ((address & LowMask(align_log2)) != 0) throw UndefinedBehavior("misaligned access");
  return std::span(allocations_[index]).subspan(offset, size);
}

Constant Memory::Load(uint64_t address, Type type, uint32_t align_log2) {
  const std::span<Lane> bytes = Bytes(address, type.bytes(), align_log2);
  Constant value{Type::Vector(kI8, bytes.size()), {bytes.begin(), bytes.end()}};
  if (type.bits() % 8 != 0) {
    value = Apply(Op::kBitcast, Type::Int(type.bytes() * 8), value);
    value = Apply(Op::kTrunc, Type::Int(type.bits()), value);
  }
  return Apply(Op::kBitcast, type, value);
}

void Memory::Store(uint64_t address, const Constant& value, uint32_t align_log2) {
  const Type type = value.type;
  Constant padded = value;
  if (type.bits() % 8 != 0) {
    padded = Apply(Op::kBitcast, Type::Int(type.bits()), padded);
    padded = Apply(Op::kZExt, Type::Int(type.bytes() * 8), padded);
  }
  padded = Apply(Op::kBitcast, Type::Vector(kI8, type.bytes()), padded);
  const std::span<Lane> bytes = Bytes(address, type.bytes(), align_log2);
  for (uint32_t i = 0; i < bytes.size(); ++i) bytes[i] = padded.lane(i);
}

void Memory::Move(uint64_t to, uint64_t from, uint64_t size, MemoryTransfer transfer) {
  const std::span<Lane> source = Bytes(from, size, transfer.from_align_log2);
  const std::vector<Lane> copy(source.begin(), source.end());
  std::ranges::copy(copy, Bytes(to, size, transfer.to_align_log2).begin());
}

void Memory::Fill(uint64_t to, const Lane& byte, uint64_t size, uint32_t align_log2) {
  std::ranges::fill(Bytes(to, size, align_log2), Lane{byte.bits.trunc(8), byte.poison});
}

}  // namespace dagd
