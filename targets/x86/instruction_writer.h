// Writes allocated instructions, and the frame's prologue and epilogue, into a listing.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "dagcore/emit/listing.h"
#include "dagcore/machine/inst.h"
#include "targets/x86/frame.h"
#include "targets/x86/isa/opcodes.h"

namespace dagd::x86 {

uint32_t DwarfNumber(Reg reg);

class InstructionWriter {
 public:
  InstructionWriter(const X86Subtarget& subtarget, const FunctionInfo& info, const Frame& frame,
                    Listing& listing)
      : subtarget_(subtarget), info_(info), frame_(frame), listing_(listing) {}

  void set_origin(NodeId origin) { origin_ = origin; }
  uint32_t NewLabel() { return listing_.num_labels++; }
  void Item(ItemKind kind, uint32_t a = 0, int32_t b = 0);
  void Jump(uint32_t label);
  void JumpIf(Condition condition, uint32_t label);
  // An instruction on registers, with at most an immediate.
  void Simple(uint16_t opcode, Reg def = kNoReg, std::initializer_list<Reg> sources = {},
              int64_t imm = 0);

  // Any but a jump, a branch or a return. `labels` are those of the block's edges.
  void Write(const Inst& inst, std::span<const uint32_t> labels = {});

  void Prologue();
  void Epilogue();
  // These describe the frame to the unwinder anew, as set up or as absent.
  void DescribeCfa(bool is_set_up);
  void DescribeSaves(bool is_set_up);

 private:
  ListingItem& Begin(ItemKind kind, uint16_t opcode);
  void Add(ListingOperand operand) {
    listing_.operands.push_back(operand);
    ++listing_.items.back().num_operands;
  }
  void AddRegister(uint16_t mc_register) {
    Add({.kind = OperandKind::kRegister, .value = mc_register});
  }
  void AddMemory(const Inst& inst);
  void WriteReal(const Inst& inst);
  void WriteMove(const Inst& inst);
  void WriteTlsCall(const Inst& inst);
  void WriteInlineAsm(const Inst& inst, std::span<const uint32_t> labels);
  void ProbeDownTo(Reg bottom);
  void AllocateFrame();
  void AdjustStack(int64_t bytes);
  uint16_t VectorForm(uint16_t opcode, uint64_t bytes) const;

  const X86Subtarget& subtarget_;
  const FunctionInfo& info_;
  const Frame& frame_;
  Listing& listing_;
  NodeId origin_ = kNone;
};

}  // namespace dagd::x86
