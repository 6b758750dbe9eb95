#include "targets/x86/select/selector.h"

#include <algorithm>
#include <bit>

#include "dagcore/support/error.h"

namespace dagd::x86 {

void X86Selector::Run(Function& function, const ControlFlow& flow, const X86Subtarget& subtarget,
                      SelectedCode& code, FunctionInfo& info) {
  subtarget_ = &subtarget;
  has = subtarget.has;
  info = {};
  info_ = &info;
  own_layout_.Compute(function, function.signature());
  pool_indexes_.clear();
  scratch_object_ = save_area_object_ = aligned_area_object_ = tail_call_ = kNone;
  result_address_ = aligned_area_ = kNoReg;
  forwarded_registers_.clear();
  kept_vectors_.clear();
  starts_va_list_ = false;
  other_halves_.clear();
  result_buffers_.clear();
  SelectFunction(function, flow, code);
  info.uses_wide_vectors =
      has.avx && std::ranges::any_of(code.registers,
                                     [](const VirtualRegister& reg) { return reg.bytes > 16; });
}

VirtualRegister X86Selector::RegisterFor(Type type) const {
  return {.bank = static_cast<uint8_t>(IsVectorClass(type) ? kVectorBank : kGeneralBank),
          .bytes = static_cast<uint8_t>(std::max(std::bit_ceil(type.bytes()), 4U))};
}

Reg X86Selector::SelectNode(NodeId id) {
  const NodeSpec root = graph().spec(id);
  uint32_t result = kNone;
  if (root.type.is_scalar_int()) {
    result = MatchInteger(root);
  } else if (root.type.is_none()) {
    result = MatchEffect(root);
  }
  if (result == kNone) result = MatchFloat(root);
  if (result == kNone) result = MatchVector(root);
  if (result != kNone) return static_cast<Reg>(result);
  std::string construct = std::string(OpName(root.op)) + " " + root.type.ToString();
  for (const NodeId operand : root.operands) construct += ", " + TypeOf(operand).ToString();
  InternalError("no instruction for " + construct);
}

void X86Selector::SelectEntry(BlockId block) {
  if (block == 0) {
    SelectArguments();
    return;
  }
  const auto predecessors = graph().predecessors(block);
  if (predecessors.empty()) return;
  const NodeId terminator = graph().blocks[predecessors[0]].terminator();
  if (node(terminator).op == Op::kAsmGoto) {
    TakeAsmResults(terminator);
  } else if (node(terminator).op != Op::kInvoke) {
    return;
  } else if (graph().edges(predecessors[0])[0].target == block) {
    TakeResults(terminator);
  } else {
    const auto values = Results(kNone, 2);
    if (values[0] != kNone) Define(values[0], CopyFrom(kRax, TypeOf(values[0])));
    if (values[1] != kNone) Define(values[1], CopyFrom(kRdx, TypeOf(values[1])));
  }
}

Reg X86Selector::SelectPhiInput(NodeId id) {
  Inst inst;
  VirtualRegister info;
  return Materialize(id, inst, info) ? EdgeConstant(inst, info) : R(id);
}

}  // namespace dagd::x86
