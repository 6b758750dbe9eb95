// The interpreter's memory: bytes that may be poison, in separate allocations.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "dagcore/graph/fold_lanes.h"

namespace dagd {

class UndefinedBehavior : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A lane that an address, a size or a branch depends on.
uint64_t Definite(const Lane& lane);

// Evaluate() for an operation that indexes no table.
Constant Apply(Op op, Type type, std::span<const Constant> operands, uint64_t imm = 0);
inline Constant Apply(Op op, Type type, const Constant& operand) {
  return Apply(op, type, std::span(&operand, 1));
}

class Memory {
 public:
  // Its bytes are poison. The first allocation is at kMemoryAddress.
  uint64_t Allocate(uint64_t size);
  std::span<Lane> Bytes(uint64_t address, uint64_t size, uint32_t align_log2 = 0);

  Constant Load(uint64_t address, Type type, uint32_t align_log2);
  void Store(uint64_t address, const Constant& value, uint32_t align_log2);
  void Move(uint64_t to, uint64_t from, uint64_t size, MemoryTransfer transfer = {});
  void Fill(uint64_t to, const Lane& byte, uint64_t size, uint32_t align_log2 = 0);

 private:
  std::vector<std::vector<Lane>> allocations_;
};

}  // namespace dagd
