// long double. Values rest in vector registers, and an expression is evaluated on the x87's stack,
// which is empty again after each node.

#include "targets/x86/select/selector.h"

namespace dagd::x86 {
namespace {

constexpr int kMaxTreeDepth = 4;

bool IsX87Arithmetic(Op op) {
  return (op >= Op::kFAdd && op <= Op::kFDiv) || op == Op::kFNeg || op == Op::kFAbs ||
         op == Op::kSqrt || op == Op::kFpExt || op == Op::kSToFp;
}

uint16_t LoadOpcode(Type type) {
  if (type == kF32 || type == kF64) return type == kF32 ? X86::LD_F32m : X86::LD_F64m;
  return type == kF80 ? X86::LD_F80m : X86::ILD_F64m;
}

}  // namespace

Reg X86Selector::PushX87(NodeId id, int depth) {
  const Node& value = node(id);
  if (value.type == kF80 && IsX87Arithmetic(value.op) && Foldable(id) && IsAdjacent(id) &&
      !value.has_effect() && depth < kMaxTreeDepth) {
    ComputeX87(graph().spec(id), depth + 1);
    return Done();
  }
  Address address;
  if (IsFoldableLoad(id)) {
    address = Mem(id);
  } else if (IsPoolConstant(id)) {
    address.location = {.index = PoolConstantOf(id).index, .anchor = Anchor::kConstant};
  } else {
    address = Scratch();
    Store(value.type == kF80 ? kXmmType : value.type, address, id);
  }
  return Emit(kNoType, LoadOpcode(value.type), address);
}

void X86Selector::ComputeX87(const NodeSpec& spec, int depth) {
  for (const NodeId operand : spec.operands) PushX87(operand, depth);
  // These compute st(1) op st(0) and pop.
  constexpr std::array kBinary = {X86::ADD_FPrST0, X86::SUB_FPrST0, X86::MUL_FPrST0,
                                  X86::DIV_FPrST0};
  if (spec.operands.size() == 2) {
    Emit(kNoType, kBinary[static_cast<size_t>(spec.op) - static_cast<size_t>(Op::kFAdd)], Imm(1));
  } else if (spec.op == Op::kFNeg || spec.op == Op::kFAbs) {
    Emit(kNoType, spec.op == Op::kFNeg ? X86::CHS_F : X86::ABS_F);
  } else if (spec.op == Op::kSqrt) {
    Emit(kNoType, X86::SQRT_F);
  }
}

Reg X86Selector::PopX87(Type type) {
  const uint16_t narrow = type == kF32 ? X86::ST_FP32m : X86::ST_FP64m;
  Emit(kNoType, type == kF80 ? uint16_t{X86::ST_FP80m} : narrow, Scratch());
  return Load(type, Scratch());
}

Reg X86Selector::X87(const NodeSpec& root) {
  ComputeX87(root, 0);
  return PopX87(root.type);
}

Reg X86Selector::StoreX87(const NodeSpec& root) {
  const NodeId value = root.operands[1];
  const Address address = Mem(root);
  if (!IsX87Arithmetic(node(value).op) || !Foldable(value)) return Store(kF80, address, value);
  PushX87(value);
  return Emit(kNoType, X86::ST_FP80m, address);
}

Reg X86Selector::X87ToInteger(NodeId value) {
  constexpr uint64_t kRoundTowardZero = 0xc00;
  PushX87(value);
  if (has.sse3) {
    Emit(kNoType, X86::ISTT_FP64m, Scratch());
    return Load(kI64, Scratch());
  }
  const Address saved = Scratch() + 16;
  const Address truncating = Scratch() + 18;
  Emit(kNoType, X86::FNSTCW16m, saved);
  Store(kI16, truncating, Emit(kI32, X86::OR32ri, Load(kI16, saved), Imm(kRoundTowardZero)));
  Emit(kNoType, X86::FLDCW16m, truncating);
  Emit(kNoType, X86::IST_FP64m, Scratch());
  Emit(kNoType, X86::FLDCW16m, saved);
  return Load(kI64, Scratch());
}

void X86Selector::CompareX87(NodeId left, NodeId right, bool signaling) {
  PushX87(right, 1);
  PushX87(left, 1);
  Emit(kNoType, signaling ? X86::COM_FIPr : X86::UCOM_FIPr, Imm(1));
  Emit(kNoType, X86::ST_FPrr, Imm(0));
}

}  // namespace dagd::x86
