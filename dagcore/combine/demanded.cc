// Simplifies a value for a user that reads only some of its bits or lanes. Other users keep the old
// node, so only nodes with one user are rebuilt.
#include <algorithm>
#include <array>
#include <bit>

#include "dagcore/combine/combiner.h"
#include "dagcore/graph/fold_lanes.h"

namespace dagd {
namespace {

constexpr uint32_t kMaxDemandDepth = 3;

// Carries only travel upwards.
uint64_t WithLowerBits(uint64_t mask) { return LowMask(std::bit_width(mask)); }

}  // namespace

NodeId Combiner::DemandOfOperand(const NodeSpec& spec, uint32_t index, uint64_t mask) {
  const NodeId simpler = DemandBits(spec.operands[index], mask);
  if (simpler == kNone) return kNone;
  llvm::SmallVector<NodeId, 3> operands(spec.operands.begin(), spec.operands.end());
  operands[index] = simpler;
  return Make(NodeSpec{spec.op, spec.type, operands, 0, spec.imm});
}

// An existing node that differs from this one only outside `mask`, or kNone.
NodeId Combiner::DropIdleOperation(NodeId id, uint64_t mask) {
  const Node& value = node(id);
  const NodeId a = value.slots[0];
  const NodeId b = value.slots[1];
  switch (value.op) {
    case Op::kAnd:
      return AsConst(b) && (mask & ~*AsConst(b)) == 0 ? a : kNone;
    case Op::kAdd:
    case Op::kSub:
      return AsConst(b) && (WithLowerBits(mask) & *AsConst(b)) == 0 ? a : kNone;
    case Op::kOr:
    case Op::kXor:
      if (IsZeroIn(b, mask)) return a;
      return IsZeroIn(a, mask) ? b : kNone;
    case Op::kZExt:
    case Op::kSExt: {
      const bool undoes = node(a).op == Op::kTrunc && TypeOf(node(a).slots[0]) == value.type &&
                          TypeOf(a).lanes() == value.type.lanes();
      return undoes && mask <= LowMask(Width(a)) ? node(a).slots[0] : kNone;
    }
    case Op::kLShr:
    case Op::kAShr: {
      const uint64_t amount = AsConst(b).value_or(Width(id));
      const bool undoes = amount < Width(id) && node(a).op == Op::kShl && node(a).slots[1] == b;
      return undoes && mask <= LowMask(Width(id) - amount) ? node(a).slots[0] : kNone;
    }
    default:
      return kNone;
  }
}

NodeId Combiner::DemandBits(NodeId id, uint64_t mask, uint32_t depth) {
  const Node value = node(id);
  const uint32_t width = value.type.lane_bits();
  if (value.op == Op::kConst && !value.type.is_vector() && !IsSmall(value.imm, width)) {
    const uint64_t shorter = SignExtend(value.imm, std::max<uint32_t>(std::bit_width(mask), 1));
    return IsSmall(shorter, width) ? Const(value.type, shorter) : kNone;
  }
  if (width > 64 || depth > kMaxDemandDepth || !IsLaneWise(value.op)) return kNone;
  if (const NodeId same = IsLocal(id) ? DropIdleOperation(id, mask) : kNone; same != kNone) {
    const NodeId simpler = Foldable(id) ? DemandBits(same, mask, depth + 1) : kNone;
    return simpler != kNone ? simpler : same;
  }
  if (!Foldable(id)) return kNone;

  Op op = value.op;
  std::array<uint64_t, Node::kInlineOperands> masks{};  // 0: leave the operand as it is.
  const uint64_t amount = value.num_operands == 2 ? AsConst(value.slots[1]).value_or(width) : 0;
  switch (op) {
    case Op::kAnd:
    case Op::kOr:
    case Op::kXor:
      masks = {mask, mask};
      break;
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
      masks = {WithLowerBits(mask), WithLowerBits(mask)};
      break;
    case Op::kSelect:
      masks = {0, mask, mask};
      break;
    case Op::kShl:
      masks = {amount < width ? mask >> amount : WithLowerBits(mask)};
      break;
    case Op::kLShr:
    case Op::kAShr:
      if (amount >= width || (op == Op::kAShr && mask > LowMask(width - amount))) return kNone;
      // Vectors lack some arithmetic shifts; for scalars the two cost the same.
      if (op == Op::kAShr && !value.type.is_vector()) return kNone;
      op = Op::kLShr;
      masks = {(mask << amount) & LowMask(width)};
      break;
    case Op::kTrunc:
      masks = {mask};
      break;
    case Op::kSExt:
      if (mask > LowMask(Width(value.slots[0])) || Width(value.slots[0]) == 1) return kNone;
      op = Op::kZExt;
      break;
    default:
      return kNone;
  }

  std::array operands = value.slots;
  for (uint32_t i = 0; i < value.num_operands; ++i) {
    const NodeId simpler = masks[i] == 0 ? kNone : DemandBits(operands[i], masks[i], depth + 1);
    if (simpler != kNone) operands[i] = simpler;
  }
  if (op == value.op && operands == value.slots) return kNone;
  return Make(NodeSpec{op, value.type, std::span(operands).first(value.num_operands),
                       static_cast<NodeFlags>(value.flags & kUnpredictable)});
}

NodeId Combiner::DemandLanes(NodeId id, uint64_t mask, uint32_t depth) {
  const Node value = node(id);
  if (value.type.lanes() > 64 || depth > kMaxDemandDepth || !value.is_pure()) return kNone;
  if (value.op == Op::kInsertLane) {
    const uint64_t lane = AsConst(value.slots[2]).value_or(64);
    if (lane >= value.type.lanes() || (mask >> lane & 1) != 0) return kNone;
    const NodeId simpler = Foldable(id) ? DemandLanes(value.slots[0], mask, depth + 1) : kNone;
    return simpler != kNone ? simpler : value.slots[0];
  }
  if (!Foldable(id) || legal_only_) return kNone;

  const auto old_operands = graph().operands(value);
  llvm::SmallVector<NodeId, 16> operands(old_operands.begin(), old_operands.end());
  bool changed = false;
  for (uint32_t i = 0; i < operands.size(); ++i) {
    NodeId simpler = kNone;
    if (value.op == Op::kBuildVector) {
      const bool idle = (mask >> i & 1) == 0 && !Is(node(operands[i]).op, kFloating);
      if (idle) simpler = Undef(TypeOf(operands[i]));
    } else if (IsLaneWise(value.op) && !Is(value.op, kMayTrap) && TypeOf(operands[i]).is_vector()) {
      simpler = DemandLanes(operands[i], mask, depth + 1);
    }
    if (simpler == kNone) continue;
    operands[i] = simpler;
    changed = true;
  }
  return changed ? Make(NodeSpec{value.op, value.type, operands, value.flags, value.imm}) : kNone;
}

}  // namespace dagd
