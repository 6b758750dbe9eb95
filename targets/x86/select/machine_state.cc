// Intrinsics that take several instructions: those on the frame and the CPU's state.

#include <string>

#include "dagcore/support/error.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"
#include "targets/x86/select/asm_text.h"
#include "targets/x86/select/selector.h"

namespace dagd::x86 {
namespace {

using llvm::StringRef;

constexpr uint64_t kX87RoundingShift = 10;
constexpr uint64_t kSseRoundingShift = 13;

// Whether `name` is `family`, perhaps with the types that overload it.
bool IsOf(StringRef name, StringRef family) {
  return name.consume_front(family) && (name.empty() || name.front() == '.');
}

}  // namespace

Reg X86Selector::CompareAndExchangePair(const NodeSpec& root) {
  const Address address = AddressOf(root.operands[0]);
  CopyTo(kRax, root.operands[1]);
  CopyTo(kRdx, root.operands[2]);
  CopyTo(kRbx, root.operands[3]);
  CopyTo(kRcx, root.operands[4]);
  Emit(kNoType, X86::LCMPXCHG16B, address);
  const auto halves = Results(current(), 2);
  if (halves[0] != kNone) Define(halves[0], CopyFrom(kRax, kI64));
  if (halves[1] != kNone) Define(halves[1], CopyFrom(kRdx, kI64));
  return Done();
}

// C numbers the modes zero, nearest, up, down; the CPU nearest, down, up, zero. A constant holds
// the translation, two bits for each mode.
Reg X86Selector::TranslateRounding(const Operand& mode, uint64_t table) {
  const Reg reg = R(mode);
  const Reg entries = Integer(table);
  CopyTo(kRcx, Emit(kI32, X86::ADD32rr, reg, reg));
  return Emit(kI32, X86::AND32ri, Emit(kI32, X86::SHR32rCL, entries), Imm(3));
}

Reg X86Selector::GetRounding() {
  Emit(kNoType, X86::FNSTCW16m, Scratch());
  const Reg shifted = Emit(kI32, X86::SHR32ri, Load(kI16, Scratch()), Imm(kX87RoundingShift));
  return TranslateRounding(Emit(kI32, X86::AND32ri, shifted, Imm(3)), 0b00'10'11'01);
}

Reg X86Selector::SetRounding(NodeId mode) {
  if (node(mode).op == Op::kConst && node(mode).imm > 3) {
    Unsupported("llvm.set.rounding to mode " + std::to_string(node(mode).imm));
  }
  const Reg field = TranslateRounding(mode, 0b01'10'00'11);
  auto update = [&](Type type, uint16_t save, uint16_t restore, uint64_t shift) {
    Emit(kNoType, save, Scratch());
    const Reg rest = Emit(kI32, X86::AND32ri, Load(type, Scratch()), Imm(~(uint64_t{3} << shift)));
    Store(type, Scratch(),
          Emit(kI32, X86::OR32rr, rest, Emit(kI32, X86::SHL32ri, field, Imm(shift))));
    Emit(kNoType, restore, Scratch());
  };
  update(kI16, X86::FNSTCW16m, X86::FLDCW16m, kX87RoundingShift);
  if (has.sse2) update(kI32, X86::STMXCSR, X86::LDMXCSR, kSseRoundingShift);
  return Done();
}

// Writes: movabs $function, %r11; movabs $chain, %r10; jmp *%r11.
Reg X86Selector::InitTrampoline(const NodeSpec& root) {
  if (subtarget_->marks_branch_targets) Unsupported("a trampoline with cf-protection");
  const Address code = AddressOf(root.operands[0]);
  Store(kI16, code, Integer(0xbb49));
  Store(kPointer, code + 2, root.operands[1]);
  Store(kI16, code + 10, Integer(0xba49));
  Store(kPointer, code + 12, root.operands[2]);
  Store(kI16, code + 20, Integer(0xff49));
  return Store(kI8, code + 22, Integer(0xe3));
}

// Only registers that the allocator never takes have a value worth naming.
Reg X86Selector::NamedRegister(std::string_view name) {
  if (name == "rsp" || name == "esp") return kRsp;
  if (name != "rbp" && name != "ebp") Unsupported("the named register " + std::string(name));
  info_->needs_frame_pointer = true;
  return kRbp;
}

// For instructions with nothing allowed between them; `text` is in the notation of inline asm.
void X86Selector::AppendSequence(std::string_view text, RegMask reads, RegMask writes) {
  Inst& inst = AppendPseudo(kInlineAsm);
  inst.imm = static_cast<int64_t>(info_->inline_asms.size());
  inst.fixed_uses = reads;
  inst.clobbers = writes;
  AppendAsmText(text, {}, info_->inline_asms.emplace_back());
}

// The buffer holds the frame pointer, where to go on, and the stack pointer. The front end has
// stored the first and the last, and no other register survives the jump.
Reg X86Selector::BuiltinJump(NodeId buffer, bool sets) {
  const auto shadow_stack = FindAttribute(function().attributes, "module:cf-protection-return");
  if (subtarget_->marks_branch_targets || shadow_stack.value_or("0") != "0") {
    Unsupported("__builtin_setjmp or __builtin_longjmp with cf-protection");
  }
  CopyTo(kRdi, buffer);
  if (!sets) {
    AppendSequence("movq 8(%rdi), %rax\nmovq (%rdi), %rbp\nmovq 16(%rdi), %rsp\njmpq *%rax",
                   MaskOf(kRdi), MaskOf(kRax));
    return Done();
  }
  info_->needs_frame_pointer = true;
  AppendSequence(
      "leaq .Lagain${:uid}(%rip), %rax\nmovq %rax, 8(%rdi)\nxorl %eax, %eax\njmp .Lfirst${:uid}\n"
      ".Lagain${:uid}: movl $$1, %eax\n.Lfirst${:uid}:",
      MaskOf(kRdi), ~(MaskOf(kRsp) | MaskOf(kRbp)));
  return CopyFrom(kRax, kI32);
}

// The environment is glibc's fenv_t, and the modes are its femode_t.
Reg X86Selector::FloatEnvironment(std::string_view name, const NodeSpec& root) {
  constexpr int64_t kMxcsrOffset = 28;
  constexpr uint64_t kDefaultModes = 0x1f80'0000'037f;
  constexpr uint64_t kExceptionFlags = 0x3f;
  if (name == "save.fpenv" || name == "restore.fpenv") {
    const Address address = AddressOf(root.operands[0]);
    // Saving the x87's state also masks its exceptions, so it is loaded again.
    if (name == "save.fpenv") Emit(kNoType, X86::FSTENVm, address);
    Emit(kNoType, X86::FLDENVm, address);
    return Emit(kNoType, name == "save.fpenv" ? X86::STMXCSR : X86::LDMXCSR,
                address + kMxcsrOffset);
  }
  if (name == "get.fpmode.i64") {
    Store(kI32, Scratch(), Integer(0));
    Emit(kNoType, X86::FNSTCW16m, Scratch());
    Emit(kNoType, X86::STMXCSR, Scratch() + 4);
    return Load(kI64, Scratch());
  }
  const Reg modes = root.operands.empty() ? Integer(kDefaultModes) : R(root.operands[0]);
  Store(kI64, Scratch(), modes);
  if (name == "reset.fpenv") {
    Emit(kNoType, X86::FNINIT);
  } else {
    Emit(kNoType, X86::STMXCSR, Scratch() + 8);
    const Reg raised = Emit(kI32, X86::AND32ri, Load(kI32, Scratch() + 8), Imm(kExceptionFlags));
    const Reg rest = Emit(kI32, X86::AND32ri, Load(kI32, Scratch() + 4), Imm(~kExceptionFlags));
    Store(kI32, Scratch() + 4, Emit(kI32, X86::OR32rr, raised, rest));
  }
  Emit(kNoType, X86::FLDCW16m, Scratch());
  return Emit(kNoType, X86::LDMXCSR, Scratch() + 4);
}

Reg X86Selector::SelectMachineState(const NodeSpec& root) {
  const std::string_view full_name = function().string(root.imm);
  if (full_name == kCmpXchgPair) return CompareAndExchangePair(root);
  const auto [name, argument] = StringRef(full_name).drop_front(sizeof "llvm").split(':');
  if (name == "get.rounding") return GetRounding();
  if (name == "set.rounding") return SetRounding(root.operands[0]);
  if (name == "init.trampoline") return InitTrampoline(root);
  if (name == "readsteadycounter") return Integer(0);  // What a CPU without one is to give.
  if (name == "readcyclecounter") {
    Emit(kNoType, X86::RDTSC);
    return TakeRdxAndRax();
  }
  if (IsOf(name, "thread.pointer")) return Load(kPointer, {.location = {.segment = kFs}});
  if (IsOf(name, "addressofreturnaddress")) return Lea(kPointer, kReturnAddressSlot);
  if (IsOf(name, "stackaddress")) return CopyFrom(kRsp, kPointer);
  if (name == "adjust.trampoline") return R(root.operands[0]);
  if (name.starts_with("eh.sjlj.")) return BuiltinJump(root.operands[0], name == "eh.sjlj.setjmp");
  if (has.sse2 && llvm::is_contained({"save.fpenv", "restore.fpenv", "reset.fpenv",
                                      "get.fpmode.i64", "set.fpmode.i64", "reset.fpmode"},
                                     name)) {
    return FloatEnvironment(name, root);
  }
  if (name == "eh.dwarf.cfa") {
    const Reg offset = SignExtendTo(kI64, root.operands[0], 32);
    return Emit(kPointer, X86::ADD64rr, Lea(kPointer, kReturnAddressSlot + 8), offset);
  }
  if (name == "eh.unwind.init") {
    AppendSequence("", 0, CalleeSaved(function().signature().convention));
    return Done();
  }
  if (IsOf(name, "read_register") || IsOf(name, "read_volatile_register")) {
    return CopyFrom(NamedRegister(argument), root.type);
  }
  if (name == "write_register.i64") {
    info_->needs_frame_pointer = info_->moves_stack_pointer = true;
    return CopyTo(NamedRegister(argument), R(root.operands[0]));
  }
  // With a frame pointer the unwind tables hold while the flags are on the stack.
  if (name == "x86.flags.read.u64") {
    info_->needs_frame_pointer = true;
    AppendSequence("pushfq\npopq %rax", 0, MaskOf(kRax));
    return CopyFrom(kRax, kI64);
  }
  if (name == "x86.flags.write.u64") {
    info_->needs_frame_pointer = true;
    CopyTo(kRax, root.operands[0]);
    AppendSequence("pushq %rax\npopfq", MaskOf(kRax), 0);
    return Done();
  }
  if (name == "x86.xbegin" && subtarget_->HasFeature("rtm")) {
    AppendSequence("movl $$-1, %eax\nxbegin .Lbegun${:uid}\n.Lbegun${:uid}:", 0, MaskOf(kRax));
    return CopyFrom(kRax, kI32);
  }
  Unsupported("intrinsic " + std::string(full_name));
}

}  // namespace dagd::x86
