// Loads, stores, and the other nodes that effect.rules selects.

#include <algorithm>

#include "dagcore/support/error.h"
#include "targets/x86/select/selector.h"

namespace dagd::x86 {

Reg X86Selector::Load(Type type, const Address& address) {
  if (type.is_scalar_int()) {
    if (type.bits() <= 16)
      return Emit(type, type == kI16 ? X86::MOVZX32rm16 : X86::MOVZX32rm8, address);
    return Emit(type, type == kI32 ? X86::MOV32rm : X86::MOV64rm, address);
  }
  switch (type.bytes()) {
    case 2:
      return Emit(type, X86::MOVDI2PDIrr, Load(kI16, address));
    case 4:
      return Emit(type, X86::MOVSSrm_alt, address);
    case 8:
      return Emit(type, X86::MOVSDrm_alt, address);
    case 10:
      return Emit(type, X86::PINSRWrmi, Emit(type, X86::MOVSDrm, address), address + 8, Imm(4));
    default:
      return Emit(type, X86::MOVUPSrm, address);
  }
}

Reg X86Selector::Store(Type type, const Address& address, const Operand& value) {
  if (value.kind == Operand::Kind::kNode && node(value.value).op == Op::kUndef) return Done();
  if (type.is_scalar_int()) {
    if (type.bits() <= 16)
      return Emit(type, type == kI16 ? X86::MOV16mr : X86::MOV8mr, address, value);
    return Emit(type, type == kI32 ? X86::MOV32mr : X86::MOV64mr, address, value);
  }
  const Reg reg = R(value);
  switch (type.bytes()) {
    case 2:
      return Store(kI16, address, Emit(type, X86::MOVPDI2DIrr, reg));
    case 4:
      return Emit(type, X86::MOVSSmr, address, reg);
    case 8:
      return Emit(type, X86::MOVSDmr, address, reg);
    case 10:
      Emit(type, X86::MOVSDmr, address, reg);
      return Store(kI16, address + 8, Emit(type, X86::PEXTRWrri, reg, Imm(4)));
    default:
      return Emit(type, X86::MOVUPSmr, address, reg);
  }
}

bool X86Selector::IsUpdateOf(const NodeSpec& store, NodeId load) const {
  return IsFoldableLoad(load) && node(load).slots[0] == store.operands[0] &&
         (store.flags & kVolatile) == 0 && node(load).access().space == store.access().space;
}

Reg X86Selector::Branch(NodeId condition) {
  const Condition taken = BranchFlags(condition);
  AppendPseudo(kBranchOpcode).imm = taken;
  return Done();
}

Reg X86Selector::JumpTable(NodeId index, uint64_t table) {
  const Location start = {.index = static_cast<uint32_t>(info_->jump_tables.size()),
                          .anchor = Anchor::kJumpTable};
  info_->jump_tables.push_back(Range::FromImm(table));
  if (subtarget_->is_pic) {
    Inst lea;
    lea.opcode = X86::LEA64r;
    lea.location = start;
    const Reg base = Constant(lea, RegisterFor(kPointer));
    const Reg distance = Emit(kPointer, X86::MOVSX64rm32, Address{base, R(index), {.scale = 4}});
    Emit(kNoType, X86::JMP64r, Emit(kPointer, X86::ADD64rr, distance, base));
  } else {
    Address entry = {.index = R(index), .location = start};
    entry.location.scale = 8;
    Emit(kNoType, X86::JMP64m, entry);
  }
  last_inst().flags |=
      subtarget_->marks_branch_targets ? kIsIndirectJump | kNoTrack : kIsIndirectJump;
  last_inst().imm = start.index;
  return Done();
}

Reg X86Selector::IndirectJump(const Operand& target) {
  Emit(kNoType, X86::JMP64r, target);
  last_inst().flags |= kIsIndirectJump;
  last_inst().imm = -1;
  return Done();
}

// Outgoing arguments stay at the bottom of the stack, so the new memory lies just above them.
Reg X86Selector::Allocate(NodeId size, uint64_t align_log2) {
  info_->needs_frame_pointer = info_->moves_stack_pointer = true;
  if (align_log2 > 30) Fail(ErrorKind::kLimit, "an alloca is aligned to more than 1 GiB");
  const Reg end =
      Lea(kPointer, {.base = kRsp, .location = {.anchor = Anchor::kOutgoingArgumentsEnd}});
  // No outgoing argument is aligned to more than a vector.
  const uint64_t alignment = std::max<uint64_t>(has.avx ? 64 : 16, uint64_t{1} << align_log2);
  const Reg start =
      Emit(kPointer, X86::AND64ri32, Emit(kPointer, X86::SUB64rr, end, size), Imm(-alignment));
  const Reg taken = Emit(kPointer, X86::SUB64rr, end, start);
  const Reg bottom = Emit(kPointer, X86::SUB64rr, CopyFrom(kRsp, kPointer), taken);
  if (subtarget_->probes_stack) {
    AppendPseudo(kProbeDownTo).uses[0] = bottom;
  } else {
    CopyTo(kRsp, bottom);
  }
  return start;
}

Reg X86Selector::FrameChain(uint64_t depth) {
  constexpr uint64_t kMaxDepth = 4096;
  if (depth > kMaxDepth)
    Fail(ErrorKind::kLimit, "a frame or return address is over 4096 frames up");
  info_->needs_frame_pointer = true;
  Reg frame = CopyFrom(kRbp, kPointer);
  for (; depth != 0; --depth) frame = Load(kPointer, {frame});
  return frame;
}

Reg X86Selector::Prefetch(NodeId address, uint64_t write, uint64_t locality) {
  constexpr std::array kByLocality = {X86::PREFETCHNTA, X86::PREFETCHT2, X86::PREFETCHT1,
                                      X86::PREFETCHT0};
  if (!has.sse2) return Done();
  const bool for_writing = write != 0 && subtarget_->HasFeature("prfchw");
  return Emit(kNoType, for_writing ? X86::PREFETCHW : kByLocality[locality % 4],
              AddressOf(address));
}

#include "targets/x86/select/effect.rules.inc"

}  // namespace dagd::x86
