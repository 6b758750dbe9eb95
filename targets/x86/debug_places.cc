#include "targets/x86/debug_places.h"

#include <algorithm>
#include <bit>

#include "targets/x86/abi.h"
#include "targets/x86/instruction_writer.h"

namespace dagd::x86 {
namespace {

void DescribeArguments(const Function& function, const SelectedCode& code, MachinePlaces& machine) {
  const Signature& signature = function.signature();
  CallLayout layout;
  layout.Compute(function, signature);
  machine.arguments.clear();
  for (uint32_t i = 0; i < signature.parts.size; ++i) {
    const Part& part = function.parts[signature.parts.begin + i];
    machine.arguments.push_back(
        {layout.arguments[i].reg, std::bit_ceil(part.type.bytes()),
         static_cast<int32_t>(layout.arguments[i].offset),
         (function.params[signature.params.begin + part.param].flags & kByVal) != 0});
  }
  // A tail call's own arguments go there.
  machine.overwrites_arguments =
      layout.stack_bytes != 0 && std::ranges::any_of(code.insts, [](const Inst& inst) {
        return inst.location.anchor == Anchor::kIncomingArguments && inst.def == kNoReg;
      });
}

std::vector<PassedValue> PassedValues(const Function& function) {
  const Graph& graph = function.graph;
  std::vector<PassedValue> passed;
  CallLayout layout;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].op != Op::kCall && graph[id].op != Op::kInvoke) continue;
    layout.Compute(function, function.signatures[graph[id].imm]);
    for (size_t i = 0; i < layout.arguments.size(); ++i) {
      const Reg reg = layout.arguments[i].reg;
      if (reg != kNoReg && !IsVectorRegister(reg))
        passed.push_back({id, graph.operand(id, i + 1), reg});
    }
  }
  return passed;
}

}  // namespace

void AnnotateSelection(Function& function, const X86Selector& selector, const SelectedCode& code,
                       CodeAnnotator& annotator) {
  MachinePlaces& machine = annotator.machine();
  for (uint32_t i = 0; i < kNumPhysical; ++i)
    machine.dwarf_numbers[i] = DwarfNumber(PhysicalReg(i));
  machine.callee_saved = CalleeSaved(function.signature().convention);
  DescribeArguments(function, code, machine);
  const bool notes_calls = (function.header.has_debug_info & kNoteCalls) != 0;
  annotator.AfterSelection(function, code, selector.NodeRegisters(),
                           notes_calls ? PassedValues(function) : std::vector<PassedValue>());
}

void DescribeFrame(const Function& function, const X86Selector& selector, const Frame& frame,
                   MachinePlaces& machine) {
  machine.objects.assign(function.frame_objects.size(), {});
  for (const uint32_t object : frame.objects()) {
    const auto [base, offset] = frame.Resolve(SlotLocation(object));
    FramePlace& place = machine.objects[object] = {true, base, offset};
    if (base == kRsp && frame.realignment != 0) continue;
    constexpr int64_t kFramePointerDepth = 16;
    place.base = kNoReg;
    place.offset -= base == kRbp ? kFramePointerDepth : frame.pushed_bytes() + frame.allocated;
  }
  const X86Selector::AlignedArea area = selector.aligned_area();
  for (uint32_t object = 0; object < area.offsets.size(); ++object) {
    constexpr uint32_t kStackAlignment = 16;
    if (uint64_t{1} << function.frame_objects[object].align_log2 <= kStackAlignment) continue;
    FramePlace& place = machine.objects[object] = machine.objects[area.object];
    place.offset += area.alignment - kStackAlignment;
    place.alignment = area.alignment;
    place.inner_offset = area.offsets[object];
  }
}

}  // namespace dagd::x86
