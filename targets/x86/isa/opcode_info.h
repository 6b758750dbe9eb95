// What selection and encoding need to know of each opcode. The table is derived from LLVM's MC
// layer at build time.
#pragma once

#include <array>
#include <cstdint>

namespace dagd::x86 {

enum class Slot : uint8_t {
  kEnd,
  kR8,
  kR16,
  kR32,
  kR64,
  kScalar32,
  kScalar64,
  kXmm,
  kYmm,
  kZmm,
  kMask,  // Always k1, which like the flags never lives from one node to the next.
  kX87,   // The immediate says which.
  kMemory,
  kImmediate,
  kOther,
};

constexpr bool IsGeneral(Slot slot) { return slot >= Slot::kR8 && slot <= Slot::kR64; }
constexpr bool IsAllocated(Slot slot) { return slot >= Slot::kR8 && slot <= Slot::kZmm; }
constexpr uint32_t SlotBytes(Slot slot) {
  constexpr std::array<uint8_t, 10> kBytes = {0, 1, 2, 4, 8, 4, 8, 16, 32, 64};
  return kBytes[static_cast<size_t>(slot)];
}
constexpr Slot VectorSlot(uint64_t bytes) {
  if (bytes <= 16) return Slot::kXmm;
  return bytes == 32 ? Slot::kYmm : Slot::kZmm;
}

enum OpcodeFlag : uint16_t {
  kHasDef = 1 << 0,  // The first slot is written.
  kIsTied = 1 << 1,
  kIsCommutable = 1 << 2,
  kReadsFlags = 1 << 3,
  kWritesFlags = 1 << 4,
  kHasMemory = 1 << 5,
  kNeedsAlignment = 1 << 6,  // A vector in memory must be aligned.
  kPassesThrough = 1 << 7,  // The second slot only gives the result's upper lanes: it is no source.
  kWaitsForDef = 1 << 8,    // It depends on the register that it writes, to no purpose.
};

// Forms are other opcodes; 0 where there is none.
struct OpcodeInfo {
  std::array<Slot, 6> slots{};
  std::array<Slot, 3> sources{};  // The allocated slots that are read.
  uint8_t significant_bits = 64;  // Of what it writes.
  uint16_t flags = 0;
  uint16_t implicit_uses = 0;  // General registers.
  uint16_t implicit_defs = 0;
  std::array<uint16_t, 3> load_forms{};    // With that source in memory.
  uint16_t update_form = 0;                // With the tied source and the result in memory.
  uint16_t immediate_form = 0;             // With an immediate for the last source.
  uint16_t short_form = 0;                 // With an immediate of 8 bits.
  std::array<uint16_t, 3> vector_forms{};  // With AVX, for 128, 256 and 512 bits.

  bool has(uint16_t flag) const { return (flags & flag) != 0; }
};

}  // namespace dagd::x86
