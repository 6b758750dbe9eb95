// Inline asm. What has the shape of an instruction is allocated like one. The operands of any other
// get physical registers here, so that the allocator sees it much as it sees a call.

#include <algorithm>
#include <bit>
#include <string>

#include "dagcore/support/error.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "targets/x86/select/asm_plan.h"
#include "targets/x86/select/selector.h"

namespace dagd::x86 {

using PlaceKind = AsmPlace::Kind;

class AsmSelector {
 public:
  AsmSelector(X86Selector& selector, NodeId statement)
      : s_(selector),
        signature_(s_.function().signatures[s_.node(statement).imm]),
        is_goto_(s_.node(statement).op == Op::kAsmGoto) {
    llvm::append_range(results_, s_.Results(statement, signature_.result_parts.size));
    // What one edge needs says nothing of the others.
    const llvm::SmallVector<NodeId> all(results_.size(), statement);
    plan_ = PlanAsm(s_.function(), *s_.subtarget_, statement, is_goto_ ? all : results_);
  }

  void SelectStatement() {
    if (IsLikeAnInstruction()) return SelectLikeAnInstruction();
    for (PlannedOperand& operand : plan_.operands) {
      if (operand.place.kind == PlaceKind::kMemory && !operand.is_output()) StoreInput(operand);
    }
    ForEachOnX87(/*outputs=*/false, [&](const PlannedOperand& operand) { Push(operand); });
    llvm::SmallVector<std::pair<Reg, Operand>, 8> copies;
    RegMask written = 0;
    for (const PlannedOperand& operand : plan_.operands) {
      if (operand.base != kNone) copies.emplace_back(operand.place.reg, operand.base);
      if (!operand.in_registers()) continue;
      for (const AsmPiece& piece : operand.pieces) {
        if (operand.is_output()) {
          written |= MaskOf(piece.reg);
        } else {
          copies.emplace_back(piece.reg, InBankOf(piece.reg, piece.type, ValueOf(operand, piece)));
        }
      }
    }
    RegMask read = 0;
    for (const auto& [physical, value] : copies) {
      if ((read & MaskOf(physical)) == 0) s_.CopyTo(physical, value);
      read |= MaskOf(physical);
    }

    s_.info_->asm_needs_rbp |=
        ((read | written | (is_goto_ ? plan_.clobbers : 0)) & MaskOf(kRbp)) != 0;
    AppendStatement({.fixed_uses = read, .clobbers = written | plan_.clobbers});
    if (!is_goto_) TakeResults();
  }

  // Registers and flags are saved first, since the rest may overwrite them.
  void TakeResults() {
    llvm::SmallVector<std::tuple<const PlannedOperand*, const AsmPiece*, Reg>> taken;
    for (const PlannedOperand& operand : plan_.operands) {
      if (!operand.is_output() || !(operand.in_registers() || operand.constraint.flag)) continue;
      for (const AsmPiece& piece : operand.pieces) {
        if (piece.result != kNone && results_[piece.result] == kNone) continue;
        const Type whole = piece.reg != kNoReg && IsVectorRegister(piece.reg) ? kXmmType : kI64;
        taken.emplace_back(
            &operand, &piece,
            piece.reg == kNoReg
                ? s_.TakeCondition(*operand.constraint.flag, piece.type)
                : s_.CopyFrom(piece.reg, IsAtHome(piece.reg, piece.type) ? piece.type : whole));
      }
    }
    PopX87();
    for (auto [operand, piece, value] : taken) {
      if (piece->reg != kNoReg && !IsAtHome(piece->reg, piece->type)) {
        value = Cross(IsVectorRegister(piece->reg), kI64, value);
      }
      if (piece->type == kI1) value = s_.Emit(kI1, X86::AND32ri, value, X86Selector::Imm(1));
      Deliver(*operand, *piece, value);
    }
  }

 private:
  static bool IsAtHome(Reg physical, Type type) {
    return IsVectorRegister(physical) == IsVectorClass(type);
  }

  void AppendStatement(Inst inst) {
    FunctionInfo& info = *s_.info_;
    info.has_calls |= (signature_.flags & kAsmAlignsStack) != 0;
    inst.opcode = kInlineAsm;
    inst.imm = static_cast<int64_t>(info.inline_asms.size());
    s_.Append(inst);
    info.inline_asms.push_back(Text());
  }

  bool TakesAnyRegister(const PlannedOperand& operand) const {
    if (operand.place.kind != PlaceKind::kRegister || operand.source.indirect ||
        operand.pieces.size() != 1) {
      return false;
    }
    const AsmPiece& piece = operand.pieces[0];
    if (operand.source.tied_to != kNone) {
      const PlannedOperand& output = plan_.operands[operand.source.tied_to];
      return !output.source.early_clobber && output.pieces[0].type == piece.type;
    }
    const RegMask bank = BankMask(IsVectorClass(piece.type) ? kVectorBank : kGeneralBank);
    const RegMask allowed = operand.constraint.registers | MaskOf(kRbp) | MaskOf(kRsp);
    return piece.type != kI1 && IsAtHome(piece.reg, piece.type) && (allowed & bank) == bank;
  }

  bool IsLikeAnInstruction() const {
    const llvm::StringRef text = s_.function().string(signature_.asm_text);
    if (is_goto_ || plan_.clobbers != 0 || text.contains(":h}") || text.contains(":a}"))
      return false;
    uint32_t outputs = 0;
    uint32_t inputs = 0;
    for (const PlannedOperand& operand : plan_.operands) {
      if (operand.place.kind == PlaceKind::kImmediate) continue;
      if (!TakesAnyRegister(operand)) return false;
      ++(operand.is_output() ? outputs : inputs);
    }
    return outputs <= 1 && inputs <= Inst::kSources;
  }

  void SelectLikeAnInstruction() {
    Inst inst;
    uint32_t next_use = 0;
    for (PlannedOperand& operand : plan_.operands) {
      if (operand.place.kind == PlaceKind::kImmediate) continue;
      const AsmPiece& piece = operand.pieces[0];
      if (operand.is_output()) {
        operand.place.operand = kDefOperand;
        inst.def = s_.NewRegister(s_.RegisterFor(piece.type));
        if (operand.source.early_clobber) inst.flags |= kLateUses;
        if (operand.is_tied) inst.flags |= kTied;
        next_use = operand.is_tied ? 1 : 0;
        Deliver(operand, piece, inst.def);
      } else {
        operand.place.operand = operand.source.tied_to != kNone ? 0 : next_use++;
        inst.uses[operand.place.operand] = s_.R(piece.value);
      }
    }
    AppendStatement(inst);
  }

  Reg Cross(bool from_vector, Type type, Reg value) {
    if (from_vector) return s_.Emit(kXmmType, X86::MOVPQIto64rr, value);
    return s_.Emit(kXmmType, type == kI64 ? X86::MOV64toPQIrr : X86::MOVDI2PDIrr, value);
  }

  Operand InBankOf(Reg physical, Type type, const Operand& value) {
    if (IsAtHome(physical, type)) return value;
    if (type.is_float() && type.bits() <= 32)
      return s_.Emit(kXmmType, X86::MOVPDI2DIrr, s_.R(value));
    return Cross(IsVectorClass(type), type, s_.R(value));
  }

  Address AddressOf(const PlannedOperand& operand, const AsmPiece& piece) {
    Address address = s_.AddressOf(operand.address) + piece.offset;
    address.location.segment = operand.place.segment;
    return address;
  }

  Operand ValueOf(const PlannedOperand& input, const AsmPiece& piece) {
    if (piece.value != kNone) return piece.value;
    if (piece.type.bytes() > 16) Unsupported("an indirect wide vector input of inline asm");
    return s_.Load(piece.type, AddressOf(input, piece));
  }

  // A value that the asm wants in memory goes to a slot, or to the output that it is tied to.
  void StoreInput(PlannedOperand& input) {
    const bool is_tied = input.source.tied_to != kNone;
    if (is_tied ? input.address == plan_.operands[input.source.tied_to].address
                : input.address != kNone) {
      return;
    }
    if (!is_tied) {
      const AsmPiece& last = input.pieces.back();
      const uint32_t size = last.offset + std::bit_ceil(last.type.bytes());
      input.place.anchor = Anchor::kFrameObject;
      input.place.index = s_.function().AddFrameObject(size, size > 8 ? 4 : 3);
    }
    for (const AsmPiece& piece : input.pieces) {
      if (is_tied && input.place.bytes < piece.type.bytes()) {
        Unsupported("an odd-sized input of inline asm that is tied to memory");
      }
      s_.Store(piece.type,
               is_tied ? AddressOf(plan_.operands[input.source.tied_to], piece)
                       : X86Selector::FrameSlot(input.place.index) + piece.offset,
               s_.R(ValueOf(input, piece)));
    }
  }

  void Deliver(const PlannedOperand& output, const AsmPiece& piece, Reg value) {
    if (piece.result == kNone) {
      s_.Store(piece.type, AddressOf(output, piece), value);
    } else if (results_[piece.result] != kNone) {
      s_.Define(results_[piece.result], value);
    }
  }

  // Inputs from the bottom of the stack, outputs from its top.
  void ForEachOnX87(bool outputs, llvm::function_ref<void(const PlannedOperand&)> visit) const {
    for (uint32_t i = 0; i < 8; ++i) {
      for (const PlannedOperand& operand : plan_.operands) {
        if (operand.is_output() == outputs && operand.x87_depth == (outputs ? i : 7 - i))
          visit(operand);
      }
    }
  }

  void Push(const PlannedOperand& input) {
    constexpr int kNoTrees = 8;  // They would need room on the stack.
    const AsmPiece& piece = input.pieces[0];
    if (piece.value == kNone || !piece.type.is_float()) Unsupported("this x87 input of inline asm");
    s_.PushX87(piece.value, kNoTrees);
  }

  // The asm pops the inputs that it clobbers or replaces; the others stay below its outputs.
  void PopX87() {
    uint32_t replaced = plan_.x87_clobbers;
    ForEachOnX87(/*outputs=*/true, [&](const PlannedOperand& output) {
      replaced |= 1U << output.x87_depth;
      Deliver(output, output.pieces[0], s_.PopX87(output.pieces[0].type));
    });
    ForEachOnX87(/*outputs=*/false, [&](const PlannedOperand& input) {
      const bool is_popped = input.constraint.x87_depth && (replaced >> input.x87_depth & 1) != 0;
      if (!is_popped) s_.Emit(kNoType, X86::ST_FPrr, X86Selector::Imm(0));
    });
  }

  // Between a register that the allocator does not know and the one that carries its value.
  void AppendForeignMoves(bool outputs, InlineAsm& code) const {
    for (const PlannedOperand& operand : plan_.operands) {
      if (operand.place.kind != PlaceKind::kNamed || !operand.in_registers() ||
          operand.is_output() != outputs) {
        continue;
      }
      if (outputs && is_goto_) Unsupported("an output of asm goto in " + operand.place.name);
      const bool is_word = operand.place.name[0] == 'k' && !s_.has.avx512bw;
      std::string move = operand.place.name[0] == 'm' ? "movq" : is_word ? "kmovw" : "kmovq";
      std::array<AsmPlace, 2> places = {operand.place, operand.place};
      places[0].kind = PlaceKind::kRegister;
      places[0].bytes = is_word ? 4 : 8;
      if (IsVectorRegister(operand.place.reg)) {
        move = "vmovaps";
        places[0].bytes = places[1].bytes = 64;
      }
      const bool carrier_first = outputs == code.intel_syntax;
      AppendAsmText("\n" + move + (carrier_first ? " $0, $1\n" : " $1, $0\n"), places, code);
    }
  }

  InlineAsm Text() const {
    InlineAsm code;
    code.clobbers_rbp = (plan_.clobbers & MaskOf(kRbp)) != 0;
    code.intel_syntax = (signature_.flags & kAsmIntelSyntax) != 0;
    llvm::SmallVector<AsmPlace, 8> places;
    for (const PlannedOperand& operand : plan_.operands) places.push_back(operand.place);
    AppendForeignMoves(/*outputs=*/false, code);
    AppendAsmText(s_.function().string(signature_.asm_text), places, code);
    AppendForeignMoves(/*outputs=*/true, code);
    return code;
  }

  X86Selector& s_;
  const Signature signature_;
  const bool is_goto_;
  llvm::SmallVector<NodeId> results_;
  AsmPlan plan_;
};

Reg X86Selector::SelectAsm(NodeId id) {
  AsmSelector(*this, id).SelectStatement();
  return Done();
}

void X86Selector::TakeAsmResults(NodeId id) { AsmSelector(*this, id).TakeResults(); }

}  // namespace dagd::x86
