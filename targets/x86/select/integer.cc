// What integer.rules and condition.rules call.

#include <algorithm>
#include <bit>

#include "targets/x86/select/selector.h"

namespace dagd::x86 {
namespace {

// How far apart two nodes may be and still share an instruction.
constexpr uint32_t kSiblingWindow = 12;

constexpr Address kStackGuardAddress = {.location = {.displacement = 40, .segment = kFs}};

uint16_t ByWidth(Type type, uint16_t r8, uint16_t r16, uint16_t r32, uint16_t r64) {
  if (type.bits() <= 16) return type == kI16 ? r16 : r8;
  return type == kI32 ? r32 : r64;
}

}  // namespace

uint32_t X86Selector::ConditionFor(uint64_t cond) {
  constexpr std::array kConditions = {kE, kNE, kB, kAE, kA, kBE, kL, kGE, kG, kLE};
  return kConditions[cond];
}

Condition X86Selector::BranchFlags(NodeId condition) {
  const Node& test = node(condition);
  const BlockId home = graph().homes[condition];
  // A compare from outside the loop is cheaper to keep than its two operands are.
  bool recompute =
      home == current_block() ||
      (test.op == Op::kICmp && (node(test.slots[1]).op == Op::kConst ||
                                flow().loops().Contains(flow().loops().of(current_block()), home)));
  if (test.op == Op::kAnd || test.op == Op::kXor) recompute = Foldable(condition);
  if (recompute && !test.has_effect()) {
    if (home == current_block()) AttributeTo(condition);
    const uint32_t flags = MatchCondition(graph().spec(condition));
    AttributeTo(current());
    if (flags != kNone) return static_cast<Condition>(flags);
  }
  return static_cast<Condition>(TestZero(condition, kNE));
}

Condition X86Selector::Flags(NodeId condition) {
  const Condition flags = BranchFlags(condition);
  if (flags < kEAndNP) return flags;
  const Reg value = SetFrom(flags);
  Emit(kNoType, X86::TEST8rr, value, value);
  return kNE;
}

// Flags() may answer with any condition, as it does for a value from another block.
Reg X86Selector::SetCarry(NodeId condition) {
  const bool is_here = graph().homes[condition] == current_block();
  const Condition flags = is_here ? Flags(condition) : kNE;
  if (flags == kB) return Done();
  return Emit(kI8, X86::ADD8ri, is_here ? SetFrom(flags) : R(condition), Imm(-1));
}

Reg X86Selector::SetFrom(Condition condition) {
  auto set = [&](Condition single) { return Emit(kI1, X86::SETCCr, Imm(single)); };
  if (condition < kEAndNP) return set(condition);
  const Reg zero = set(condition == kEAndNP ? kE : kNE);
  const Reg parity = set(condition == kEAndNP ? kNP : kP);
  return Emit(kI1, condition == kEAndNP ? X86::AND8rr : X86::OR8rr, zero, parity);
}

uint32_t X86Selector::TestZero(NodeId value, Condition condition) {
  const Type type = TypeOf(value);
  if (IsFoldableLoad(value)) {
    Emit(type, ByWidth(type, X86::CMP8ri, X86::CMP16ri, X86::CMP32ri, X86::CMP64ri32), value,
         Imm(0));
    return condition;
  }
  const Reg reg = R(value);
  Emit(type, ByWidth(type, X86::TEST8rr, X86::TEST16rr, X86::TEST32rr, X86::TEST64rr), reg, reg);
  if (condition == kE || condition == kNE || condition == kS || condition == kNS)
    last_inst().flags |= kOnlyZeroOrSign;
  return condition;
}

// The nearby earlier node that does `op` on the same operands, or kNone.
NodeId X86Selector::Sibling(Op op, std::span<const NodeId> operands) const {
  const NodeId first =
      std::max(graph().blocks[current_block()].begin + kSiblingWindow, current()) - kSiblingWindow;
  for (NodeId id = current(); id-- > first;) {
    const Node& other = node(id);
    if (other.op == op && uses(id) != 0 && other.slots[0] == operands[0] &&
        other.slots[1] == operands[1])
      return id;
  }
  return kNone;
}

// The instruction that sets the flags also gives the sum, unless that is wanted sooner.
uint32_t X86Selector::Overflow(const NodeSpec& root, Op op, uint16_t opcode, Condition condition) {
  const Reg result = Emit(kNoType, opcode, root.operands[0], root.operands[1]);
  const NodeId sum = Sibling(op, root.operands);
  if (sum == kNone) return condition;
  for (NodeId id = sum + 1; id <= current(); ++id) {
    if (std::ranges::contains(graph().operands(id), sum)) return condition;
  }
  Define(sum, result);
  return condition;
}

Reg X86Selector::ConditionalMove(Type type, NodeId condition, NodeId if_true, NodeId if_false) {
  const uint16_t opcode = type == kI64 ? X86::CMOV64rr : X86::CMOV32rr;
  // The result overwrites one arm: best one that nothing else needs.
  const bool inverted = !IsSpare(if_false) && IsSpare(if_true);
  if (inverted) std::swap(if_true, if_false);
  const Reg kept = R(if_false);
  const Operand moved = Is(node(if_true).op, kFloating) ? Operand(R(if_true)) : Operand(if_true);
  const Condition flags = Flags(condition);
  return Emit(type, opcode, kept, moved, Imm(inverted ? Invert(flags) : flags));
}

Reg X86Selector::ZeroExtend(const Operand& operand, uint32_t from_bits) {
  const uint16_t opcode =
      ByWidth(Type::Int(from_bits), X86::MOVZX32rr8, X86::MOVZX32rr16, X86::MOV32rr, 0);
  const Reg result = Emit(kI32, opcode, operand);
  if (last_inst().opcode == opcode) {
    last_inst().flags |= kZeroExtension;
    last_inst().imm = from_bits;
  }
  return result;
}

Reg X86Selector::SignExtendTo(Type type, const Operand& operand, uint32_t from_bits) {
  const Type from = Type::Int(from_bits);
  if (type == kI64)
    return Emit(type, ByWidth(from, X86::MOVSX64rr8, X86::MOVSX64rr16, X86::MOVSX64rr32, 0),
                operand);
  return Emit(type, from == kI8 ? X86::MOVSX32rr8 : X86::MOVSX32rr16, operand);
}

// The instructions read only the bits of `mask`, so what sets the others is needless.
NodeId X86Selector::ShiftAmount(NodeId amount, uint32_t mask) const {
  for (int step = 0; step < 3; ++step) {
    const Node& inner = node(amount);
    const bool is_resize =
        (inner.op == Op::kZExt || inner.op == Op::kSExt || inner.op == Op::kTrunc) &&
        TypeOf(inner.slots[0]) != kI1;
    const bool is_mask = inner.op == Op::kAnd && node(inner.slots[1]).op == Op::kConst &&
                         (node(inner.slots[1]).imm & mask) == mask;
    if ((!is_resize && !is_mask) || IsDemanded(amount)) break;
    amount = inner.slots[0];
  }
  return amount;
}

Reg X86Selector::Count(NodeId amount, uint32_t bits) {
  return CopyTo(kRcx, ShiftAmount(amount, bits == 64 ? 63 : 31));
}

// Says that nothing reads the last instruction's carry, so it may become a lea, inc or dec.
Reg X86Selector::Untied(Reg sum) {
  Inst& inst = last_inst();
  const bool is_shift = inst.opcode == X86::SHL32ri || inst.opcode == X86::SHL64ri;
  const bool is_load = InfoOf(inst.opcode).has(kHasMemory) && inst.has(kTied);
  if (!is_load && (!is_shift || inst.imm <= 3)) inst.flags |= kMayUntie;
  return sum;
}

Reg X86Selector::Repeated(Reg result) {
  last_inst().flags |= kRepeatPrefix;
  return result;
}

// Up to two single-cycle instructions beat a multiplication.
uint32_t X86Selector::MultiplyByConstant(Type type, NodeId value, uint64_t factor) {
  auto is_lea = [](uint64_t n) { return n == 3 || n == 5 || n == 9; };
  auto times = [&](Reg reg, uint64_t n) { return TimesPlus(type, reg, n - 1, reg); };
  auto shifted = [&](Reg reg, uint32_t n) {
    return Untied(Emit(type, type == kI64 ? X86::SHL64ri : X86::SHL32ri, reg, Imm(n)));
  };
  if (is_lea(factor)) return times(R(value), factor);
  if (factor < 3 || subtarget_->optimize_for_size) return kNone;
  if (const uint32_t zeros = std::countr_zero(factor); is_lea(factor >> zeros)) {
    return shifted(times(R(value), factor >> zeros), zeros);
  }
  for (const uint64_t first : {3, 5, 9}) {
    if (factor % first == 0 && is_lea(factor / first))
      return times(times(R(value), first), factor / first);
    if ((factor - 1) % first == 0 && is_lea((factor - 1) / first + 1)) {
      const Reg reg = R(value);
      return TimesPlus(type, times(reg, first), (factor - 1) / first, reg);
    }
  }
  const bool is_sum = std::has_single_bit(factor - 1);
  if (factor > INT32_MAX || (!is_sum && !std::has_single_bit(factor + 1))) return kNone;
  const Reg reg = R(value);
  const Reg high = shifted(reg, std::countr_zero(is_sum ? factor - 1 : factor + 1));
  if (is_sum) return Untied(Emit(type, type == kI64 ? X86::ADD64rr : X86::ADD32rr, high, reg));
  return Emit(type, type == kI64 ? X86::SUB64rr : X86::SUB32rr, high, reg);
}

// A division or widening multiplication, which leaves its two results in rax and rdx. If another
// node wants the other one, the earlier of the two does the work.
uint32_t X86Selector::WideOperation(const NodeSpec& root, uint16_t opcode, Reg result,
                                    Op other_half) {
  const bool owes_half = !other_halves_.empty() && other_halves_.back().first == current();
  if (const NodeId sibling = other_halves_.empty() ? Sibling(other_half, root.operands) : kNone;
      sibling != kNone && opcode != X86::IMUL32r && opcode != X86::IMUL64r &&
      TypeOf(sibling) == root.type) {
    Demand(sibling);
    return other_halves_.emplace_back(sibling, NewRegister(RegisterFor(root.type))).second;
  }
  if (root.op == Op::kMul && !owes_half) return kNone;

  const bool multiplies = !Is(root.op, kMayTrap);
  const bool constant_first = multiplies && node(root.operands[1]).op == Op::kConst;
  const NodeId second = root.operands[constant_first ? 0 : 1];
  const Operand operand = Is(node(second).op, kFloating) ? Operand(R(second)) : Operand(second);
  CopyTo(kRax, root.operands[constant_first ? 1 : 0]);
  if (root.op == Op::kSDiv || root.op == Op::kSRem) {
    Emit(kNoType, root.type == kI64 ? X86::CQO : X86::CDQ);
    last_inst().clobbers = MaskOf(kRdx);
  } else if (!multiplies) {
    AppendPseudo(X86::MOV32ri).def = kRdx;
  }
  Emit(kNoType, opcode, operand);
  if (owes_half) {
    Append(MakeCopy(other_halves_.back().second, result == kRax ? kRdx : kRax, root.type.bytes()));
    other_halves_.pop_back();
  }
  return CopyFrom(result, root.type);
}

#include "targets/x86/select/condition.rules.inc"
#include "targets/x86/select/integer.rules.inc"

}  // namespace dagd::x86
