#include "targets/x86/lower_intrinsics.h"

#include <algorithm>

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace dagd::x86 {
namespace {

bool IsMask(Type type) { return type.is_vector() && type.element() == kI1; }

// Selection takes and gives masks as integers, with a bit for each lane.
Type BitsFor(Type mask) { return Type::Int(std::max(mask.lanes(), 8U)); }

NodeId ToBits(DagBuilder& dag, NodeId mask) {
  const Type type = dag.TypeOf(mask);
  if (const auto lane = dag.AsConst(mask)) return dag.Const(BitsFor(type), -*lane);
  return dag.Resize(Op::kZExt, dag.Bitcast(mask, Type::Int(type.lanes())), BitsFor(type));
}

NodeId ToMask(DagBuilder& dag, NodeId bits, Type type) {
  return dag.Bitcast(dag.Resize(Op::kZExt, bits, Type::Int(type.lanes())), type);
}

// Arithmetic on masks is done in general registers. Gives kNone for any other intrinsic.
NodeId LowerMaskArithmetic(DagBuilder& dag, llvm::StringRef name, Type type, NodeId a, NodeId b) {
  if (name.starts_with("kadd.")) return ToMask(dag, dag.Binary(Op::kAdd, a, b), type);
  if (!name.starts_with("ktest")) return kNone;
  if (name.starts_with("ktestc.")) a = dag.BinaryImm(Op::kXor, a, ~0ULL);
  const NodeId none = dag.Compare(kEq, dag.Binary(Op::kAnd, a, b), dag.Const(dag.TypeOf(a), 0));
  return dag.Resize(Op::kZExt, none, type);
}

// The environment is too wide for a register, and passes through memory.
NodeId LowerFloatEnvironment(DagBuilder& dag, const NodeSpec& spec) {
  constexpr Type kEnvironment = Type::Int(256);
  constexpr MemoryAccess kAccess = {.type = kEnvironment};
  Function& function = dag.function();
  const NodeId slot = dag.Leaf(Op::kFrameAddress, kPointer, function.AddFrameObject(32, 4));
  auto transfer = [&](std::string_view name) {
    return dag.Make(Op::kEffectIntrinsic, kNoType, {slot}, 0, function.AddString(name));
  };
  if (spec.operands.empty()) {
    transfer("dagd.save.fpenv");
    return dag.Load(kEnvironment, slot, kAccess);
  }
  dag.Store(slot, spec.operands[0], kAccess);
  return transfer("dagd.restore.fpenv");
}

}  // namespace

NodeId LowerIntrinsic(DagBuilder& dag, const NodeSpec& spec, const X86Subtarget& subtarget) {
  llvm::StringRef name = dag.function().string(spec.imm);
  if (name == "llvm.get.fpenv.i256" || name == "llvm.set.fpenv.i256")
    return LowerFloatEnvironment(dag, spec);
  const auto is_mask = [&](NodeId id) { return IsMask(dag.TypeOf(id)); };
  if (!subtarget.has.avx512 || !name.consume_front("llvm.x86.avx512.") ||
      !(IsMask(spec.type) || llvm::any_of(spec.operands, is_mask))) {
    return kNone;
  }
  const std::string kept_name = name.str();  // Making nodes may add strings.
  llvm::SmallVector<NodeId> operands(spec.operands.begin(), spec.operands.end());
  for (NodeId& operand : operands) {
    if (is_mask(operand)) operand = ToBits(dag, operand);
  }
  if (operands.size() == 2) {
    const NodeId result = LowerMaskArithmetic(dag, kept_name, spec.type, operands[0], operands[1]);
    if (result != kNone) return result;
  }
  const Type type = IsMask(spec.type) ? BitsFor(spec.type) : spec.type;
  const NodeId result = dag.Make({spec.op, type, operands, spec.flags, spec.imm});
  return type == spec.type ? result : ToMask(dag, result, spec.type);
}

}  // namespace dagd::x86
