#include "targets/x86/instruction_writer.h"

#include <algorithm>

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"
#include "targets/x86/output/output.h"
#include "targets/x86/output/specifier.h"

namespace dagd::x86 {
namespace {

// MCInst's flags for prefixes.
constexpr uint32_t kMcRepeat = 1 << 3;
constexpr uint32_t kMcNoTrack = 1 << 5;

ListingOperand Expression(const Location& location) {
  OperandKind kind = OperandKind::kImmediate;
  if (location.anchor == Anchor::kSymbol) kind = OperandKind::kSymbol;
  if (location.anchor == Anchor::kConstant) kind = OperandKind::kConstant;
  if (location.anchor == Anchor::kJumpTable) kind = OperandKind::kJumpTable;
  return {.kind = kind,
          .specifier = location.specifier,
          .index = location.index,
          .value = location.displacement};
}

Inst MemoryInst(uint16_t opcode, Reg def, Reg base, int64_t offset) {
  Inst inst;
  inst.opcode = opcode;
  inst.def = def;
  inst.uses[Inst::kBase] = base;
  inst.location.displacement = static_cast<int32_t>(offset);
  return inst;
}

}  // namespace

uint32_t DwarfNumber(Reg reg) {
  constexpr std::array<uint8_t, 8> kLow = {0, 2, 1, 3, 7, 6, 4, 5};
  // The return address has a number before the vector registers.
  if (IsVectorRegister(reg)) return NumberOf(reg) + 1;
  return NumberOf(reg) < kLow.size() ? kLow[NumberOf(reg)] : NumberOf(reg);
}

ListingItem& InstructionWriter::Begin(ItemKind kind, uint16_t opcode) {
  return listing_.items.emplace_back(
      ListingItem{.kind = kind,
                  .opcode = opcode,
                  .first_operand = static_cast<uint32_t>(listing_.operands.size()),
                  .origin = origin_});
}

void InstructionWriter::Item(ItemKind kind, uint32_t a, int32_t b) {
  ListingItem& item = Begin(kind, 0);
  item.a = a;
  item.b = b;
}

void InstructionWriter::Jump(uint32_t label) {
  Begin(ItemKind::kBranch, X86::JMP_1);
  Add({.kind = OperandKind::kLabel, .index = label});
}

void InstructionWriter::JumpIf(Condition condition, uint32_t label) {
  Begin(ItemKind::kBranch, X86::JCC_1);
  Add({.kind = OperandKind::kLabel, .index = label});
  Add({.value = condition});
}

void InstructionWriter::Simple(uint16_t opcode, Reg def, std::initializer_list<Reg> sources,
                               int64_t imm) {
  Inst inst;
  const uint16_t short_form = InfoOf(opcode).short_form;
  inst.opcode = short_form != 0 && llvm::isInt<8>(imm) ? short_form : opcode;
  inst.def = def;
  std::ranges::copy(sources, inst.uses.begin());
  inst.imm = imm;
  WriteReal(inst);
}

uint16_t InstructionWriter::VectorForm(uint16_t opcode, uint64_t bytes) const {
  return subtarget_.has.avx ? InfoOf(opcode).vector_forms[bytes / 32] : opcode;
}

void InstructionWriter::AddMemory(const Inst& inst) {
  const Location& location = inst.location;
  const Reg index = inst.uses[Inst::kIndex];
  Reg base = inst.uses[Inst::kBase];
  ListingOperand displacement = Expression(location);
  const bool is_named = displacement.kind != OperandKind::kImmediate;
  if (!is_named && location.anchor != Anchor::kNothing)
    std::tie(base, displacement.value) = frame_.Resolve(location);
  if (base != kNoReg) {
    AddRegister(McRegister(base, Slot::kR64));
  } else {
    AddRegister(is_named && index == kNoReg ? X86::RIP : 0);
  }
  Add({.value = location.scale});
  if (index != kNoReg && IsVectorRegister(index)) {
    AddRegister(McRegister(index, VectorSlot(inst.imm)));  // A gather's `imm` is its size.
  } else {
    AddRegister(index == kNoReg ? 0 : McRegister(index, Slot::kR64));
  }
  Add(displacement);
  constexpr std::array<uint16_t, 3> kSegments = {0, X86::FS, X86::GS};
  AddRegister(kSegments[location.segment]);
}

void InstructionWriter::WriteReal(const Inst& inst) {
  const OpcodeInfo& info = InfoOf(inst.opcode);
  Reg pass_through = inst.def;
  if (info.has(kWaitsForDef)) {
    if (inst.uses[0] != kNoReg && IsVectorRegister(inst.uses[0]) &&
        (info.has(kPassesThrough) || inst.uses[0] == inst.def)) {
      pass_through = inst.uses[0];
    } else {
      Simple(VectorForm(X86::XORPSrr, 16), inst.def, {inst.def, inst.def});
    }
  }
  Begin(ItemKind::kInstruction, inst.opcode).a =
      (inst.has(kRepeatPrefix) ? kMcRepeat : 0) | (inst.has(kNoTrack) ? kMcNoTrack : 0);
  const Reg* source = inst.uses.data();
  for (size_t i = 0; i < info.slots.size() && info.slots[i] != Slot::kEnd; ++i) {
    const Slot slot = info.slots[i];
    if (slot == Slot::kMemory) {
      AddMemory(inst);
    } else if (slot == Slot::kImmediate) {
      const bool is_named = !info.has(kHasMemory) && inst.location.anchor != Anchor::kNothing;
      Add(is_named ? Expression(inst.location) : ListingOperand{.value = inst.imm});
    } else if (slot == Slot::kMask) {
      AddRegister(X86::K1);
    } else if (slot == Slot::kX87) {
      AddRegister(X86::ST0 + inst.imm);
    } else if (i == 0 && info.has(kHasDef)) {
      AddRegister(McRegister(inst.def, slot));
    } else if (i == 1 && info.has(kPassesThrough)) {
      AddRegister(McRegister(pass_through, slot));
    } else {
      while (*source == kNoReg) ++source;
      AddRegister(McRegister(*source++, slot));
    }
  }
}

void InstructionWriter::WriteMove(const Inst& inst) {
  const size_t kind = inst.opcode - kCopyOpcode;
  Inst move = inst;
  using Forms = std::array<uint16_t, 3>;
  if (!IsVectorRegister(inst.def != kNoReg ? inst.def : inst.uses[0])) {
    move.opcode = (inst.imm == 8 ? Forms{X86::MOV64rr, X86::MOV64mr, X86::MOV64rm}
                                 : Forms{X86::MOV32rr, X86::MOV32mr, X86::MOV32rm})[kind];
  } else {
    Forms forms = {X86::MOVAPSrr, X86::MOVUPSmr, X86::MOVUPSrm};
    if (inst.imm == 4) forms = {X86::MOVAPSrr, X86::MOVSSmr, X86::MOVSSrm};
    if (inst.imm == 8) forms = {X86::MOVAPSrr, X86::MOVSDmr, X86::MOVSDrm};
    move.opcode = VectorForm(forms[kind], inst.imm);
  }
  WriteReal(move);
}

// The linker recognizes exactly these bytes, prefixes included.
void InstructionWriter::WriteTlsCall(const Inst& inst) {
  Inst lea = MemoryInst(X86::LEA64r, kRdi, kNoReg, 0);
  lea.location = inst.location;
  lea.location.specifier = kTlsGd;
  Simple(X86::DATA16_PREFIX);
  WriteReal(lea);
  for (const uint16_t prefix : {X86::DATA16_PREFIX, X86::DATA16_PREFIX, X86::REX64_PREFIX})
    Simple(prefix);
  Begin(ItemKind::kInstruction, X86::CALL64pcrel32);
  Add({.kind = OperandKind::kSymbol, .specifier = kPlt, .index = static_cast<uint32_t>(inst.imm)});
}

void InstructionWriter::WriteInlineAsm(const Inst& inst, std::span<const uint32_t> labels) {
  const InlineAsm& code = info_.inline_asms[inst.imm];
  // It is pushed twice to keep the stack aligned.
  const int rbp_pushes = code.clobbers_rbp && frame_.has_frame_pointer ? 2 : 0;
  for (int i = 0; i < rbp_pushes; ++i) Simple(X86::PUSH64r, kNoReg, {kRbp});
  const size_t begin = listing_.text.size();
  size_t written = 0;
  for (const auto& [position, location] : code.frame_operands) {
    const auto [base, offset] = frame_.Resolve(location);
    listing_.text.append(code.text, written, position - written);
    listing_.text += llvm::formatv(code.intel_syntax ? "[{0} + {1}]" : "{1}(%{0})",
                                   base == kRbp ? "rbp" : "rsp", offset);
    written = position;
  }
  for (const auto& [position, operand, width] : code.allocated_operands) {
    listing_.text.append(code.text, written, position - written);
    listing_.text += RegisterName(operand == kDefOperand ? inst.def : inst.uses[operand], width);
    written = position;
  }
  listing_.text.append(code.text, written);
  Item(ItemKind::kInlineAsm, begin, static_cast<int32_t>(listing_.text.size() - begin));
  listing_.items.back().opcode = code.intel_syntax ? 1 : 0;
  for (ListingOperand operand : code.operands) {
    if (operand.kind == OperandKind::kLabel) operand.index = labels[operand.index];
    Add(operand);
  }
  for (int i = 0; i < rbp_pushes; ++i) Simple(X86::POP64r, kRbp);
}

void InstructionWriter::Write(const Inst& inst, std::span<const uint32_t> labels) {
  switch (inst.opcode) {
    case kCopyOpcode:
    case kSpillOpcode:
    case kReloadOpcode:
      return WriteMove(inst);
    case kZeroVector:
      return Simple(VectorForm(X86::XORPSrr, 16), inst.def, {inst.def, inst.def});
    case kOnesVector:
      return Simple(VectorForm(X86::PCMPEQDrr, inst.imm), inst.def, {inst.def, inst.def});
    case kVectorMoveIf: {
      const uint32_t done = NewLabel();
      JumpIf(Invert(static_cast<Condition>(inst.imm)), done);
      WriteMove(MakeCopy(inst.def, inst.uses[1], inst.location.displacement));
      return Item(ItemKind::kLabel, done);
    }
    case kTlsCall:
      return WriteTlsCall(inst);
    case kProbeDownTo:
      return ProbeDownTo(inst.uses[0]);
    case kInlineAsm:
      return WriteInlineAsm(inst, labels);
    case kTailCall: {
      Inst jump = inst;
      jump.opcode = inst.location.specifier == kGotPcRel ? X86::JMP64m : X86::JMP_4;
      if (inst.location.anchor == Anchor::kNothing) {
        jump.opcode = X86::JMP64r;
        jump.uses[0] = kR11;
      }
      return WriteReal(jump);
    }
    default:
      return WriteReal(inst);
  }
}

void InstructionWriter::AdjustStack(int64_t bytes) {
  if (bytes != 0)
    Simple(bytes < 0 ? X86::SUB64ri32 : X86::ADD64ri32, kRsp, {kRsp}, std::abs(bytes));
}

// Touches the stack a page at a time, so that no guard page is stepped over.
void InstructionWriter::ProbeDownTo(Reg bottom) {
  const uint32_t top = NewLabel();
  Item(ItemKind::kLabel, top);
  WriteReal(MemoryInst(X86::OR64mi8, kNoReg, kRsp, 0));
  AdjustStack(-int64_t{subtarget_.probe_size});
  Simple(X86::CMP64rr, kNoReg, {kRsp, bottom});
  JumpIf(kA, top);
  Simple(X86::MOV64rr, kRsp, {bottom});
  WriteReal(MemoryInst(X86::OR64mi8, kNoReg, kRsp, 0));
}

void InstructionWriter::AllocateFrame() {
  const auto total = static_cast<int32_t>(frame_.pushed_bytes() + frame_.allocated);
  if (subtarget_.probes_stack && frame_.allocated >= subtarget_.probe_size) {
    WriteReal(MemoryInst(X86::LEA64r, kR11, kRsp, -int64_t{frame_.allocated}));
    if (!frame_.has_frame_pointer) Item(ItemKind::kCfa, DwarfNumber(kR11), total);
    ProbeDownTo(kR11);
    if (!frame_.has_frame_pointer) Item(ItemKind::kCfaRegister, DwarfNumber(kRsp));
  } else if (frame_.allocated != 0) {
    if (frame_.allocated == 8) {
      Simple(X86::PUSH64r, kNoReg, {kRax});
    } else {
      AdjustStack(-int64_t{frame_.allocated});
    }
    if (!frame_.has_frame_pointer) Item(ItemKind::kCfaOffset, 0, total);
  }
  if (frame_.realignment != 0) Simple(X86::AND64ri32, kRsp, {kRsp}, -int64_t{frame_.realignment});
}

void InstructionWriter::Prologue() {
  int32_t depth = 8;
  if (frame_.has_frame_pointer) {
    Simple(X86::PUSH64r, kNoReg, {kRbp});
    Item(ItemKind::kCfaOffset, 0, depth += 8);
    Item(ItemKind::kSavedAt, DwarfNumber(kRbp), -depth);
    Simple(X86::MOV64rr, kRbp, {kRsp});
    Item(ItemKind::kCfaRegister, DwarfNumber(kRbp));
  }
  for (const Reg reg : frame_.saved) {
    Simple(X86::PUSH64r, kNoReg, {reg});
    if (!frame_.has_frame_pointer) Item(ItemKind::kCfaOffset, 0, depth += 8);
  }
  AllocateFrame();
  DescribeSaves(true);
}

void InstructionWriter::DescribeSaves(bool is_set_up) {
  int32_t depth = frame_.has_frame_pointer ? 16 : 8;
  for (const Reg reg : frame_.saved) {
    depth += 8;
    Item(is_set_up ? ItemKind::kSavedAt : ItemKind::kRestored, DwarfNumber(reg),
         is_set_up ? -depth : 0);
  }
}

void InstructionWriter::DescribeCfa(bool is_set_up) {
  if (frame_.has_frame_pointer) {
    Item(ItemKind::kCfa, DwarfNumber(is_set_up ? kRbp : kRsp), is_set_up ? 16 : 8);
  } else {
    Item(ItemKind::kCfaOffset, 0,
         is_set_up ? static_cast<int32_t>(frame_.pushed_bytes() + frame_.allocated) : 8);
  }
}

void InstructionWriter::Epilogue() {
  auto depth = static_cast<int32_t>(frame_.pushed_bytes());
  if (frame_.restores_from_frame_pointer) {
    WriteReal(MemoryInst(X86::LEA64r, kRsp, kRbp, 16 - depth));
  } else if (frame_.allocated != 0) {
    AdjustStack(frame_.allocated);
    if (!frame_.has_frame_pointer) Item(ItemKind::kCfaOffset, 0, depth);
  }
  for (size_t i = frame_.saved.size(); i-- > 0;) {
    Simple(X86::POP64r, frame_.saved[i]);
    if (!frame_.has_frame_pointer) Item(ItemKind::kCfaOffset, 0, depth -= 8);
  }
  if (frame_.has_frame_pointer) {
    Simple(X86::POP64r, kRbp);
    DescribeCfa(false);
  }
}

}  // namespace dagd::x86
