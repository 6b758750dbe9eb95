// Turns moves that happen at once into a sequence.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/graph/function.h"
#include "dagcore/machine/machine_function.h"

namespace dagd {

// A physical register's number, or kNumPhysical plus a frame object's.
using Place = uint32_t;
constexpr Place SlotPlace(uint32_t frame_object) { return kNumPhysical + frame_object; }
constexpr bool IsRegisterPlace(Place place) { return place < kNumPhysical; }
constexpr Location SlotLocation(uint32_t frame_object) {
  return {.index = frame_object, .anchor = Anchor::kFrameObject};
}

struct Move {
  uint32_t when = 0;  // Moves with the same value happen at once.
  Place to = 0;
  Place from = kNone;              // kNone: `constant` makes the value.
  const Inst* constant = nullptr;  // Its def is the virtual register that it makes.
  uint8_t bank = 0;
  uint8_t to_bytes = 0;
  uint8_t from_bytes = 0;
};

class ParallelMover {
 public:
  // `allocatable` registers may be borrowed, and are then put back; `widest_bytes` is how
  // much of one matters, for each bank.
  void StartFunction(Function& function, RegMask allocatable, std::array<uint8_t, 2> widest_bytes);

  // Appends the moves to `out`. It may overwrite the `free` registers.
  void Emit(std::span<Move> moves, RegMask free, NodeId origin, std::vector<Inst>& out);

 private:
  void EmitOne(const Move& move);
  Place EmergencySlot(uint32_t which);

  Function* function_ = nullptr;
  RegMask allocatable_ = 0;
  std::array<uint8_t, 2> widest_bytes_{};
  RegMask free_ = 0;
  NodeId origin_ = kNone;
  std::vector<Inst>* out_ = nullptr;
  std::array<uint32_t, 2> emergency_slots_{};
  std::vector<uint32_t> readers_;  // For each place: the moves left that read it.
  std::vector<uint32_t> writers_;  // For each place: the move left that writes it.
};

}  // namespace dagd
