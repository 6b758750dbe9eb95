// Arguments, calls and returns.

#include <algorithm>

#include "dagcore/support/error.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"
#include "targets/x86/output/specifier.h"
#include "targets/x86/select/selector.h"

namespace dagd::x86 {
namespace {

Address Incoming(uint32_t offset) {
  return Address{.location = {.anchor = Anchor::kIncomingArguments}} + offset;
}

// A result in memory may be written a whole register at a time.
constexpr uint32_t kResultSlack = 64;

}  // namespace

void X86Selector::SelectArguments() {
  const Signature& signature = function().signature();
  const auto arguments = Results(kNone, signature.parts.size);
  llvm::SmallVector<Reg> registers(arguments.size(), kNoReg);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Part& part = function().parts[signature.parts.begin + i];
    const bool is_returned =
        (function().params[signature.params.begin + part.param].flags & kStructReturn) != 0;
    const Reg reg = own_layout_.arguments[i].reg;
    if (is_returned && result_address_ != kNoReg && reg != kNoReg) {
      registers[i] = Append(MakeCopy(result_address_, reg, 8)).def;
    } else if (arguments[i] != kNone && reg != kNoReg) {
      registers[i] = CopyFrom(reg, part.type);
    }
  }
  if (own_layout_.result_in_memory && result_address_ != kNoReg)
    Append(MakeCopy(result_address_, own_layout_.result_address, 8));
  for (const auto& [physical, reg] : forwarded_registers_)
    Append(MakeCopy(reg, physical, IsVectorRegister(physical) ? 16 : 8));
  for (const auto& [physical, reg] : kept_vectors_)
    Append(MakeCopy(reg, physical, KeptVectorType().bytes()));
  if (starts_va_list_) SaveVariadicRegisters();

  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i] == kNone) continue;
    const Part& part = function().parts[signature.parts.begin + i];
    const Param& param = function().params[signature.params.begin + part.param];
    Reg value = registers[i];
    if (value == kNoReg) {
      const Address slot = Incoming(own_layout_.arguments[i].offset);
      value = (param.flags & kByVal) != 0 ? Lea(kPointer, slot) : Load(part.type, slot);
      if ((param.flags & kByVal) != 0) last_inst().flags |= kRematerializable;
    }
    if (part.type == kI1 && (param.flags & kZeroExtend) == 0)
      value = Emit(kI1, X86::AND32ri, value, Imm(1));
    Define(arguments[i], value);
  }

  if (aligned_area_ != kNoReg) {
    const Reg end = Lea(kPointer, FrameSlot(aligned_area_object_) + (aligned_area_alignment_ - 16));
    const Reg start = Emit(kPointer, X86::AND64ri32, end, Imm(-uint64_t{aligned_area_alignment_}));
    Append(MakeCopy(aligned_area_, start, 8));
  }
}

void X86Selector::SaveVariadicRegisters() {
  if (IsWin64()) {
    for (size_t i = own_layout_.general_registers; i < kWin64ArgumentRegisters.size(); ++i) {
      Store(kI64, Incoming(8 * i), CopyFrom(kWin64ArgumentRegisters[i], kI64));
    }
    return;
  }
  const Address area = FrameSlot(save_area_object_);
  for (size_t i = own_layout_.general_registers; i < kArgumentRegisters.size(); ++i) {
    Store(kI64, area + static_cast<int64_t>(8 * i), CopyFrom(kArgumentRegisters[i], kI64));
  }
  if (!has.sse2 || subtarget_->avoids_implicit_vectors) return;
  for (uint32_t i = own_layout_.vector_registers; i < kVectorArgumentRegisters; ++i) {
    Store(kXmmType, area + (VaList::kGeneralBytes + 16 * i), CopyFrom(Xmm(i), kXmmType));
  }
}

Reg X86Selector::StartVaList(NodeId list) {
  starts_va_list_ = true;
  if (IsWin64()) {
    const Reg first = Lea(kPointer, Incoming(8 * own_layout_.general_registers));
    return Store(kPointer, AddressOf(list), first);
  }
  if (save_area_object_ == kNone)
    save_area_object_ = function().AddFrameObject(VaList::kSaveAreaBytes, 4);
  const Address fields = AddressOf(list);
  Emit(kI32, X86::MOV32mi, fields + VaList::kGeneralOffset,
       Imm(uint64_t{8} * own_layout_.general_registers));
  Emit(kI32, X86::MOV32mi, fields + VaList::kVectorOffset,
       Imm(VaList::kGeneralBytes + uint64_t{16} * own_layout_.vector_registers));
  Store(kPointer, fields + VaList::kOverflowArea, Lea(kPointer, Incoming(own_layout_.stack_bytes)));
  return Store(kPointer, fields + VaList::kSaveArea, Lea(kPointer, FrameSlot(save_area_object_)));
}

Operand X86Selector::Extended(NodeId value, const Param& param, const Part& part) {
  if (!part.type.is_scalar_int() || part.type.bits() >= 32 ||
      (param.flags & (kZeroExtend | kSignExtend)) == 0) {
    return value;
  }
  if ((param.flags & kZeroExtend) != 0) {
    return node(value).op == Op::kConst ? Operand(value)
                                        : ZeroExtend(value, std::max(part.type.bits(), 8U));
  }
  if (part.type == kI1) return Emit(kI32, X86::NEG32r, ZeroExtend(value, 8));
  return SignExtendTo(kI32, value, part.type.bits());
}

void X86Selector::CopyBytes(const Address& to, const Address& from, uint32_t size) {
  constexpr uint32_t kMaxInlineBytes = 256;
  if (size > kMaxInlineBytes) {
    const Reg target = Lea(kPointer, to);
    const Reg source = Lea(kPointer, from);
    CopyTo(kRcx, Integer(size));
    CopyTo(kRdi, target);
    CopyTo(kRsi, source);
    Emit(kNoType, X86::REP_MOVSB_64);
    return;
  }
  for (uint32_t offset = 0; offset < size;) {
    const uint32_t step = std::min(std::bit_floor(size - offset), has.sse2 ? 16U : 8U);
    const Type type = step == 16 ? kXmmType : Type::Int(8 * step);
    Store(type, to + offset, Load(type, from + offset));
    offset += step;
  }
}

// A tail call overwrites the function's own arguments, so what is passed by value takes a detour.
void X86Selector::PassStackArguments(NodeId id, const CallLayout& layout, bool is_tail) {
  const Signature& signature = function().signatures[node(id).imm];
  const auto values = graph().operands(id).subspan(1);
  llvm::SmallVector<std::tuple<Address, Address, uint32_t>> detours;
  for (const bool by_value : {true, false}) {
    for (size_t i = 0; i < values.size(); ++i) {
      const Part& part = function().parts[signature.parts.begin + i];
      const Param& param = function().params[signature.params.begin + part.param];
      if (layout.arguments[i].reg != kNoReg || ((param.flags & kByVal) != 0) != by_value) continue;
      const Address slot = is_tail ? Incoming(layout.arguments[i].offset)
                                   : Address{kRsp} + layout.arguments[i].offset;
      if (!by_value) {
        const Operand value = Extended(values[i], param, part);
        const bool widened = part.type.is_scalar_int() && part.type.bits() < 32;
        Store(widened ? kI32 : part.type, slot, widened ? Operand(R(value)) : value);
      } else if (is_tail) {
        const Address copy = FrameSlot(function().AddFrameObject(param.size, 4));
        CopyBytes(copy, AddressOf(values[i]), param.size);
        detours.emplace_back(slot, copy, param.size);
      } else {
        CopyBytes(slot, AddressOf(values[i]), param.size);
      }
    }
  }
  for (const auto& [to, from, size] : detours) CopyBytes(to, from, size);
}

Reg X86Selector::SelectCall(NodeId id, bool is_tail) {
  const Signature signature = function().signatures[node(id).imm];
  CallLayout& layout = call_layout_;
  layout.Compute(function(), signature);
  if ((signature.flags & kMustTail) != 0 && !is_tail)
    Unsupported("a musttail call that cannot be made a jump");
  if (!is_tail) {
    info_->has_calls = true;
    info_->outgoing_bytes = std::max(info_->outgoing_bytes, layout.stack_bytes);
    info_->stack_alignment = std::max(info_->stack_alignment, layout.stack_alignment);
  }
  if (layout.stack_bytes != 0) PassStackArguments(id, layout, is_tail);

  const auto values = graph().operands(id).subspan(1);
  llvm::SmallVector<std::pair<Reg, Operand>, 8> copies;
  for (size_t i = 0; i < values.size(); ++i) {
    if (layout.arguments[i].reg == kNoReg) continue;
    const Part& part = function().parts[signature.parts.begin + i];
    copies.emplace_back(
        layout.arguments[i].reg,
        Extended(values[i], function().params[signature.params.begin + part.param], part));
    if (const Reg copy = layout.arguments[i].copy; copy != kNoReg)
      copies.emplace_back(copy, Emit(kI64, FormFor(kXmmType, X86::MOVPQIto64rr), R(values[i])));
  }
  if (layout.result_in_memory) {
    copies.emplace_back(layout.result_address,
                        is_tail ? ResultAddress() : Lea(kPointer, ResultBuffer(id)));
  }
  const bool is_variadic = (signature.flags & kVariadic) != 0;
  const bool forwards = is_variadic && (signature.flags & kMustTail) != 0;
  if (forwards) {
    for (const auto& [physical, reg] : ForwardedRegisters()) copies.emplace_back(physical, reg);
  }

  Inst call;
  call.opcode = is_tail ? uint16_t{kTailCall} : uint16_t{X86::CALL64pcrel32};
  const NodeId callee = graph().operand(id, 0);
  const Symbol* symbol =
      node(callee).op == Op::kSymbol ? &function().symbols[node(callee).imm] : nullptr;
  const bool through_got =
      symbol != nullptr && (symbol->flags & kDsoLocal) == 0 &&
      (symbol->kind == SymbolKind::kRuntime ? subtarget_->calls_runtime_through_got
                                            : (symbol->flags & kNonLazyBind) != 0);
  if (symbol != nullptr) {
    call.location = {.index = static_cast<uint32_t>(node(callee).imm), .anchor = Anchor::kSymbol};
    if ((symbol->flags & kDsoLocal) == 0) call.location.specifier = through_got ? kGotPcRel : kPlt;
    if (through_got && !is_tail) call.opcode = X86::CALL64m;
  } else if (is_tail) {
    copies.emplace_back(kR11, callee);
  } else {
    call.opcode = X86::CALL64r;
    if (layout.stack_bytes != 0 || !TryFold(call, 0, callee)) call.uses[0] = R(callee);
  }
  for (const auto& [physical, value] : copies) {
    CopyTo(physical, value);
    call.fixed_uses |= MaskOf(physical);
  }
  if (is_variadic && !forwards && signature.convention != CallingConvention::kWin64) {
    Inst& count = AppendPseudo(X86::MOV32ri);
    count.def = kRax;
    count.imm = layout.vector_registers;
    call.fixed_uses |= MaskOf(kRax);
  }

  call.flags = kIsCall;
  if (layout.passes_wide_vectors) call.flags |= kPassesWideVectors;
  if ((signature.flags & kNoCfCheck) != 0 && symbol == nullptr) call.flags |= kNoTrack;
  call.imm = static_cast<int64_t>(node(id).imm);
  if (!is_tail) {
    call.flags |= kNeedsFrame;
    call.clobbers = ~(CalleeSaved(signature.convention) | MaskOf(kRsp));
    // The unwinder restores only what a C function keeps.
    if (node(id).op == Op::kInvoke)
      call.clobbers |= ~(CalleeSaved(CallingConvention::kC) | MaskOf(kRsp));
    if (layout.result_in_memory) call.clobbers |= MaskOf(kRax);
    for (const PartPlace& place : layout.results)
      call.clobbers |= place.reg == kNoReg ? 0 : MaskOf(place.reg);
  }
  Append(call);
  if (node(id).op == Op::kCall && !is_tail) TakeResults(id);
  return Done();
}

Reg X86Selector::ResultAddress() {
  if (result_address_ == kNoReg) result_address_ = NewRegister(RegisterFor(kPointer));
  return result_address_;
}

Address X86Selector::ResultBuffer(NodeId call) {
  const auto [entry, is_new] = result_buffers_.try_emplace(call);
  if (is_new)
    entry->second = function().AddFrameObject(
        function().signatures[node(call).imm].result.size + kResultSlack, 4);
  return FrameSlot(entry->second);
}

// A variadic musttail call passes on every register that may hold an unnamed argument.
std::span<const std::pair<Reg, Reg>> X86Selector::ForwardedRegisters() {
  if (!forwarded_registers_.empty()) return forwarded_registers_;
  auto forward = [&](Reg physical, Type type) {
    forwarded_registers_.emplace_back(physical, NewRegister(RegisterFor(type)));
  };
  forward(kRax, kI64);
  for (const Reg reg : std::span(kArgumentRegisters).subspan(own_layout_.general_registers))
    forward(reg, kI64);
  for (uint32_t i = own_layout_.vector_registers; has.sse2 && i < kVectorArgumentRegisters; ++i)
    forward(Xmm(i), kXmmType);
  return forwarded_registers_;
}

Type X86Selector::KeptVectorType() const {
  return has.avx && !IsWin64() ? Type::Vector(kI64, 4) : kXmmType;
}

// Their values are held as any others are, so only those that are in the way get spilled.
std::span<const std::pair<Reg, Reg>> X86Selector::KeptVectors(RegMask results) {
  if (!kept_vectors_.empty() || !has.sse2) return kept_vectors_;
  const RegMask kept = KeptVectorRegisters(function().signature().convention) & ~results;
  ForEachRegister(kept, [&](uint32_t reg) {
    kept_vectors_.emplace_back(PhysicalReg(reg), NewRegister(RegisterFor(KeptVectorType())));
  });
  return kept_vectors_;
}

void X86Selector::TakeResults(NodeId call) {
  const Signature& signature = function().signatures[node(call).imm];
  if (signature.result_parts.size == 0) return;
  if (node(call).op == Op::kInvoke) call_layout_.Compute(function(), signature);
  const auto results = Results(call, signature.result_parts.size);
  const auto parts = Slice(function().parts, signature.result_parts);
  llvm::SmallVector<Reg, 4> values(parts.size(), kNoReg);
  for (size_t i = 0; i < parts.size(); ++i) {
    const Reg reg = call_layout_.results[i].reg;
    if (results[i] == kNone) continue;
    if (call_layout_.result_in_memory) {
      values[i] = Load(parts[i].type, ResultBuffer(call) + parts[i].offset);
    } else if (reg != kNoReg) {
      values[i] = CopyFrom(reg, parts[i].type);
    }
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].type == kF80 && !call_layout_.result_in_memory) values[i] = PopX87(kF80);
    if (results[i] == kNone) continue;
    const bool is_dirty = parts[i].type == kI1 && (signature.result.flags & kZeroExtend) == 0;
    Define(results[i], is_dirty ? Emit(kI1, X86::AND32ri, values[i], Imm(1)) : values[i]);
  }
}

// The call that can take the place of this return, or kNone.
NodeId X86Selector::TailCallBefore(NodeId id) {
  const NodeId first = graph().blocks[current_block()].begin;
  do {
    if (id-- == first) return kNone;
  } while (!node(id).has_effect());
  if (node(id).op != Op::kCall) return kNone;
  const Signature& signature = function().signatures[node(id).imm];
  if ((signature.flags & (kTailPosition | kMustTail)) == 0) return kNone;
  call_layout_.Compute(function(), signature);
  const bool guaranteed =
      (signature.flags & kMustTail) != 0 || signature.convention == CallingConvention::kTail;
  if (KeptVectorRegisters(function().signature().convention) != 0) {
    if (guaranteed) Unsupported("a guaranteed tail call from a win64 or preserve_all function");
    return kNone;
  }
  if (guaranteed) {
    if (call_layout_.stack_bytes > own_layout_.stack_bytes)
      Unsupported("a guaranteed tail call with more stack arguments than its caller");
    return id;
  }
  const bool returns_x87 = std::ranges::any_of(Slice(function().parts, signature.result_parts),
                                               [](const Part& part) { return part.type == kF80; });
  const bool keeps_registers =
      (CalleeSaved(function().signature().convention) &
       ~(CalleeSaved(signature.convention) & CalleeSaved(CallingConvention::kC))) == 0;
  const bool fits = call_layout_.stack_bytes == 0 && !call_layout_.result_in_memory &&
                    !ReturnsAddress() && (!returns_x87 || !own_layout_.results.empty()) &&
                    keeps_registers;
  return fits ? id : kNone;
}

bool X86Selector::ReturnsAddress() const {
  const auto params = Slice(function().params, function().signature().params);
  return own_layout_.result_in_memory ||
         std::ranges::any_of(params.first(std::min<size_t>(params.size(), 2)),
                             [](const Param& param) { return (param.flags & kStructReturn) != 0; });
}

Reg X86Selector::SelectReturn(const NodeSpec& root) {
  tail_call_ = TailCallBefore(current());
  if (tail_call_ != kNone) {
    AttributeTo(tail_call_);
    return SelectCall(tail_call_, /*is_tail=*/true);
  }

  const Signature& signature = function().signature();
  const auto parts = Slice(function().parts, signature.result_parts);
  llvm::SmallVector<std::pair<Reg, Operand>, 4> copies;
  if (ReturnsAddress()) copies.emplace_back(kRax, ResultAddress());
  for (size_t i = parts.size(); i-- > 0 && !own_layout_.result_in_memory;) {
    if (parts[i].type == kF80) PushX87(root.operands[i]);
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    if (own_layout_.result_in_memory) {
      Store(parts[i].type, Address{ResultAddress()} + parts[i].offset, root.operands[i]);
    } else if (parts[i].type != kF80) {
      // Callers extend an i8 or i16 themselves.
      const bool extends = parts[i].type == kI1 && (signature.result.flags & kSignExtend) != 0;
      copies.emplace_back(
          own_layout_.results[i].reg,
          extends ? Extended(root.operands[i], signature.result, parts[i]) : root.operands[i]);
    }
  }
  RegMask results = 0;
  for (const auto& [physical, value] : copies) {
    CopyTo(physical, value);
    results |= MaskOf(physical);
  }
  info_->result_registers = results;
  const auto kept = KeptVectors(results);
  for (const auto& [physical, reg] : kept) {
    Append(MakeCopy(physical, reg, KeptVectorType().bytes()));
    results |= MaskOf(physical);
  }
  Inst& ret = AppendPseudo(kReturn);
  ret.fixed_uses = results;
  if (own_layout_.returns_wide_vectors || (!kept.empty() && KeptVectorType() != kXmmType))
    ret.flags |= kPassesWideVectors;
  return Done();
}

}  // namespace dagd::x86
