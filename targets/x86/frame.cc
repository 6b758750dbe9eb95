#include "targets/x86/frame.h"

#include <algorithm>

#include "dagcore/support/error.h"
#include "llvm/Support/MathExtras.h"
#include "targets/x86/abi.h"

namespace dagd::x86 {
namespace {

constexpr uint64_t kRedZoneBytes = 128;
constexpr uint64_t kMaxFrameBytes = INT32_MAX - (1 << 25);

}  // namespace

bool HasFramePointer(const FunctionInfo& info, const X86Subtarget& subtarget) {
  return !subtarget.is_naked && (info.needs_frame_pointer || info.stack_alignment > 16 ||
                                 subtarget.realigns_stack || subtarget.always_keeps_frame_pointer ||
                                 (subtarget.keeps_frame_pointer_with_calls && info.has_calls));
}

static bool MayShrinkWrap(const FunctionInfo& info, const X86Subtarget& subtarget) {
  return !HasFramePointer(info, subtarget) && !subtarget.calls_returns_twice &&
         info.inline_asms.empty();
}

RegisterFile MakeRegisterFile(const Function& function, const FunctionInfo& info,
                              const X86Subtarget& subtarget) {
  RegisterFile file;
  // Scratch registers first, and of each kind those that need no prefix.
  file.order = {0, 1, 2, 6, 7, 8, 9, 10, 11, 3, 5, 14, 15, 12, 13, 4};
  for (uint32_t i = kBankSize; i < kNumPhysical; ++i) file.order[i] = i;
  file.allocatable = ~MaskOf(kRsp);
  if (HasFramePointer(info, subtarget) || subtarget.keeps_frame_pointer_with_calls)
    file.allocatable &= ~MaskOf(kRbp);
  file.callee_saved = CalleeSaved(function.signature().convention) & ~info.result_registers;
  file.returns_twice = subtarget.calls_returns_twice;
  file.shrink_wraps = MayShrinkWrap(info, subtarget);
  file.fold = FoldMemory;
  return file;
}

void Frame::Compute(const Function& function, const FunctionInfo& info,
                    const X86Subtarget& subtarget, const AllocatedCode& code) {
  has_frame_pointer = HasFramePointer(info, subtarget);
  if (has_frame_pointer && info.asm_needs_rbp) {
    Unsupported("inline asm that takes rbp from a function with a frame pointer");
  }
  realignment = info.stack_alignment > 16 || subtarget.realigns_stack ? info.stack_alignment : 0;
  restores_from_frame_pointer = realignment != 0 || info.moves_stack_pointer;
  RegMask clobbered =
      code.used_registers & CalleeSaved(function.signature().convention) & ~info.result_registers;
  if (has_frame_pointer) clobbered &= ~MaskOf(kRbp);
  saved.clear();
  if (!subtarget.is_naked)
    ForEachRegister(clobbered, [&](uint32_t reg) { saved.push_back(PhysicalReg(reg)); });
  std::ranges::reverse(saved);
  saved_mask = clobbered;

  const std::vector<FrameObject>& objects = function.frame_objects;
  weights_.assign(objects.size(), 0);
  order_.clear();
  auto count = [&](const Location& location) {
    if (location.anchor == Anchor::kFrameObject && weights_[location.index]++ == 0) {
      order_.push_back(location.index);
    }
  };
  for (const Inst& inst : objects.empty() ? std::span<const Inst>() : code.insts) {
    count(inst.location);
  }
  for (const InlineAsm& statement : info.inline_asms) {
    for (const auto& [position, location] : statement.frame_operands) count(location);
  }
  // Top down. What is used most for its size goes nearest the base register, for short offsets.
  auto density = [&](uint32_t i) { return weights_[i] / static_cast<float>(objects[i].size + 1); };
  std::ranges::sort(order_, {}, [&](uint32_t i) {
    return std::tuple(-static_cast<int>(objects[i].kind),
                      has_frame_pointer ? -density(i) : density(i), i);
  });
  depths_.resize(objects.size());
  uint64_t depth = pushed_bytes();
  for (const uint32_t i : order_) {
    if (objects[i].size > kMaxFrameBytes || depth > kMaxFrameBytes) depth = kMaxFrameBytes + 1;
    if (depth > kMaxFrameBytes) break;
    depth = llvm::alignTo(depth + std::max<uint64_t>(objects[i].size, 1),
                          uint64_t{1} << objects[i].align_log2);
    depths_[i] = depth;
  }
  outgoing_bytes_ =
      llvm::alignTo(info.outgoing_bytes, info.moves_stack_pointer && subtarget.has.avx ? 64 : 16);
  depth += outgoing_bytes_;
  if (depth > kMaxFrameBytes) Fail(ErrorKind::kLimit, "the stack frame is larger than 2 GiB");

  in_red_zone = 0;
  if (info.has_calls || restores_from_frame_pointer) {
    depth = llvm::alignTo(depth, 16);
  } else {
    depth = llvm::alignTo(depth, 8);
    if (subtarget.has_red_zone && info.inline_asms.empty() &&
        function.signature().convention != CallingConvention::kWin64) {
      in_red_zone = std::min(depth - pushed_bytes(), kRedZoneBytes);
      depth -= in_red_zone;
    }
  }
  allocated = subtarget.is_naked ? 0 : depth - pushed_bytes();
  // Probing takes a register that may be in use later.
  shrink_wraps = MayShrinkWrap(info, subtarget) && !is_empty() &&
                 !(subtarget.probes_stack && allocated >= subtarget.probe_size);
  objects_follow_stack_pointer_ =
      !has_frame_pointer || (subtarget.realigns_stack && !info.moves_stack_pointer);
  if (subtarget.realigns_stack && info.moves_stack_pointer)
    Unsupported("stackrealign with a dynamic alloca");
}

std::pair<Reg, int64_t> Frame::Resolve(const Location& location) const {
  if (location.anchor == Anchor::kOutgoingArgumentsEnd) return {kRsp, outgoing_bytes_};
  const bool is_object = location.anchor == Anchor::kFrameObject;
  const int64_t from_cfa =
      location.displacement - (is_object ? int64_t{depths_[location.index]} : 0);
  if (is_object ? objects_follow_stack_pointer_ : !has_frame_pointer)
    return {kRsp, from_cfa + pushed_bytes() + allocated};
  return {kRbp, from_cfa + 16};
}

}  // namespace dagd::x86
