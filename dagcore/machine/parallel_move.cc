#include "dagcore/machine/parallel_move.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace dagd {

void ParallelMover::StartFunction(Function& function, RegMask allocatable,
                                  std::array<uint8_t, 2> widest_bytes) {
  widest_bytes_ = widest_bytes;
  function_ = &function;
  allocatable_ = allocatable;
  emergency_slots_ = {kNone, kNone};
  readers_.assign(SlotPlace(function.frame_objects.size()), 0);
  writers_.assign(readers_.size(), kNone);
}

Place ParallelMover::EmergencySlot(uint32_t which) {
  if (emergency_slots_[which] == kNone) emergency_slots_[which] = function_->AddFrameObject(0, 4);
  return SlotPlace(emergency_slots_[which]);
}

void ParallelMover::EmitOne(const Move& move) {
  const bool from_register = IsRegisterPlace(move.from);
  if (!IsRegisterPlace(move.to) && !from_register) {
    const RegMask free = free_ & BankMask(move.bank);
    const Place scratch = std::countr_zero(free != 0 ? free : allocatable_ & BankMask(move.bank));
    const uint8_t whole = widest_bytes_[move.bank];
    if (free == 0) EmitOne({0, EmergencySlot(0), scratch, nullptr, move.bank, whole, whole});
    EmitOne({0, scratch, move.from, move.constant, move.bank, move.to_bytes, move.from_bytes});
    EmitOne({0, move.to, scratch, nullptr, move.bank, move.to_bytes, move.to_bytes});
    if (free == 0) EmitOne({0, scratch, EmergencySlot(0), nullptr, move.bank, whole, whole});
    return;
  }

  Inst inst;
  if (move.from == kNone) {
    inst = *move.constant;
    inst.source = kRematerialized | IndexOf(inst.def);
    inst.def = PhysicalReg(move.to);
  } else if (!IsRegisterPlace(move.to)) {
    inst = MakeCopy(kNoReg, PhysicalReg(move.from), move.to_bytes);
    inst.opcode = kSpillOpcode;
    inst.location = SlotLocation(move.to - kNumPhysical);
    uint64_t& size = function_->frame_objects[inst.location.index].size;
    size = std::max<uint64_t>(size, move.to_bytes);
  } else {
    inst = MakeCopy(PhysicalReg(move.to), from_register ? PhysicalReg(move.from) : kNoReg,
                    std::min(move.to_bytes, move.from_bytes));
    if (!from_register) {
      inst.opcode = kReloadOpcode;
      inst.location = SlotLocation(move.from - kNumPhysical);
    }
  }
  inst.origin = origin_;
  out_->push_back(inst);
}

void ParallelMover::Emit(std::span<Move> moves, RegMask free, NodeId origin,
                         std::vector<Inst>& out) {
  free_ = free;
  origin_ = origin;
  out_ = &out;
  if (moves.size() == 1) {
    EmitOne(moves[0]);
    return;
  }
  for (uint32_t i = 0; i < moves.size(); ++i) {
    writers_[moves[i].to] = i;
    if (moves[i].from != kNone) ++readers_[moves[i].from];
  }
  // Emits a move whose target nothing reads any more, and those that this lets go.
  auto emit_chain = [&](uint32_t i) {
    while (i != kNone && readers_[moves[i].to] == 0) {
      const Move& move = moves[i];
      EmitOne(move);
      writers_[move.to] = kNone;
      if (move.from >= readers_.size() || readers_[move.from] == 0) return;
      --readers_[move.from];
      i = writers_[move.from];
    }
  };
  for (const Move& move : moves) emit_chain(writers_[move.to]);

  // Only cycles are left. One value of each waits elsewhere.
  for (Move& move : moves) {
    if (writers_[move.to] == kNone) continue;
    const RegMask spare = free & BankMask(move.bank);
    const Place waiting = spare != 0 ? std::countr_zero(spare) : EmergencySlot(1);
    if (spare != 0) free_ &= ~(spare & -spare);
    const Place from = std::exchange(move.from, waiting);
    EmitOne({0, waiting, from, nullptr, move.bank, move.from_bytes, move.from_bytes});
    --readers_[from];
    emit_chain(writers_[from]);
    free_ = free;
  }
}

}  // namespace dagd
