// X86Subtarget::Lower: what lower.rules needs beside the builder.

#include <algorithm>
#include <vector>

#include "dagcore/support/error.h"
#include "targets/x86/abi.h"
#include "targets/x86/lower_intrinsics.h"
#include "targets/x86/subtarget.h"

namespace dagd::x86 {
namespace {

class Lowering {
 public:
  Lowering(DagBuilder& builder, const X86Subtarget& subtarget)
      : dag_(builder), legality_(subtarget.legality), has(subtarget.has) {}

  uint32_t Lower(const NodeSpec& root);

 private:
  const Node& node(NodeId id) const { return dag_.node(id); }
  std::optional<uint64_t> AsConst(NodeId id) const { return dag_.AsConst(id); }
  NodeId Const(Type type, uint64_t value) { return dag_.Const(type, value); }
  NodeId Make(Op op, Type type, std::initializer_list<NodeId> operands, NodeFlags flags,
              uint64_t imm) {
    return dag_.Make(op, type, operands, flags, imm);
  }
  NodeId Keep(const NodeSpec& root) { return dag_.Intern(root); }

  bool IsLegal(Op op, Type type) const { return legality_.Get(op, type) == Action::kLegal; }
  static Type Words(Type type) { return Type::Vector(kI16, type.bits() / 16); }
  static bool IsOneInstruction(uint64_t kind) {
    return kind <= static_cast<uint64_t>(RmwKind::kSub);
  }

  bool IsConstantVector(NodeId id) const {
    return std::ranges::all_of(dag_.graph().operands(id), [&](NodeId lane) {
      return AsConst(lane) || node(lane).op == Op::kUndef;
    });
  }

  // To the right, modulo a lane's size.
  NodeId RotateBytes(NodeId value, uint64_t distance) {
    const Type type = node(value).type;
    const uint32_t last = type.element().bytes() - 1;
    std::vector<int32_t> mask(type.bytes());
    for (uint32_t i = 0; i < mask.size(); ++i) mask[i] = (i & ~last) | ((i + distance) & last);
    const NodeId bytes = dag_.Bitcast(value, Type::Vector(kI8, type.bytes()));
    return dag_.Bitcast(dag_.Shuffle(bytes, bytes, mask), type);
  }

  // Shifts by half the width, a quarter and so on, in the lanes whose amount has that bit.
  NodeId ShiftByEachBit(const NodeSpec& root) {
    NodeId value = root.operands[0];
    const NodeId amount = root.operands[1];
    const Op op = root.op;
    for (uint32_t step = root.type.lane_bits() / 2; step != 0; step /= 2) {
      const NodeId wanted =
          dag_.Compare(kEq, dag_.BinaryImm(Op::kAnd, amount, step), Const(root.type, step));
      value = dag_.Select(wanted, dag_.BinaryImm(op, value, step), value);
    }
    return value;
  }

  // 32-bit pointers are sign-extended unless they are in the space for unsigned ones.
  NodeId CastSpace(const NodeSpec& root) {
    constexpr uint64_t kUnsignedPointers = 143;
    return dag_.Resize(root.imm >> 32 == kUnsignedPointers ? Op::kZExt : Op::kSExt,
                       root.operands[0], root.type);
  }

  NodeId Load(Type type, NodeId base, int64_t offset) {
    return dag_.Load(type, dag_.Offset(base, offset), {.type = type});
  }
  NodeId Store(NodeId base, int64_t offset, NodeId value) {
    return dag_.Store(dag_.Offset(base, offset), value, {.type = node(value).type});
  }

  // Its va_list is a pointer to the next argument.
  bool IsWin64() const {
    return dag_.function().signature().convention == CallingConvention::kWin64;
  }

  NodeId CopyVaList(NodeId to, NodeId from) {
    NodeId last = kNone;
    for (int64_t offset = 0; offset < (IsWin64() ? 8 : VaList::kSize); offset += 8)
      last = Store(to, offset, Load(kI64, from, offset));
    return last;
  }

  NodeId NextVariadicArgument(Type type, NodeId list) {
    const uint32_t size = std::max(std::bit_ceil(type.bytes()), 8U);
    const bool is_general = type.is_scalar_int();
    if (IsWin64() ? size > 8 || type.is_vector() : is_general && size > 16) {
      Unsupported("va_arg of " + type.ToString());
    }
    if (IsWin64()) {
      const NodeId argument = Load(kPointer, list, 0);
      Store(list, 0, dag_.Offset(argument, size));
      return Load(type, argument, 0);
    }
    const NodeId next = Load(kPointer, list, VaList::kOverflowArea);
    NodeId address = next;
    if (size > 8) address = dag_.BinaryImm(Op::kAnd, dag_.Offset(next, size - 1), -uint64_t{size});
    NodeId after = dag_.Offset(address, size);
    if (type != kF80 && size <= 16) {
      const int64_t field = is_general ? VaList::kGeneralOffset : VaList::kVectorOffset;
      const uint32_t step = is_general ? size : 16;
      const uint32_t limit = is_general ? VaList::kGeneralBytes : VaList::kSaveAreaBytes;
      const NodeId offset = Load(kI32, list, field);
      const NodeId fits = dag_.Compare(kUle, offset, Const(kI32, limit - step));
      const NodeId saved = dag_.Binary(Op::kAdd, Load(kPointer, list, VaList::kSaveArea),
                                       dag_.Resize(Op::kZExt, offset, kPointer));
      Store(list, field, dag_.Select(fits, dag_.Offset(offset, step), offset));
      address = dag_.Select(fits, saved, address);
      after = dag_.Select(fits, next, after);
    }
    Store(list, VaList::kOverflowArea, after);
    return Load(type, address, 0);
  }

  DagBuilder& dag_;
  const Legality& legality_;
  const Features& has;  // NOLINT(readability-identifier-naming): reads as a guard.
};

#include "targets/x86/lower.rules.inc"

}  // namespace

NodeId X86Subtarget::Lower(DagBuilder& builder, const NodeSpec& spec) const {
  if (spec.op == Op::kIntrinsic || spec.op == Op::kEffectIntrinsic) {
    return LowerIntrinsic(builder, spec, *this);
  }
  return Lowering(builder, *this).Lower(spec);
}

}  // namespace dagd::x86
