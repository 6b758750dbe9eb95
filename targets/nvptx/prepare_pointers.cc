#include <algorithm>

#include "targets/nvptx/prepare.h"

namespace dagd::nvptx {

NodeId Preparer::Cast(NodeId pointer, uint32_t from, uint32_t to) {
  if (from == to || node(pointer).op == Op::kUndef) return pointer;
  if (node(pointer).op == Op::kSpaceCast && node(pointer).imm == CastImm(to, from)) {
    return node(pointer).slots[0];
  }
  if (from != kGeneric && to != kGeneric) return Cast(Cast(pointer, from, kGeneric), kGeneric, to);
  return Make(Op::kSpaceCast, TypeOf(pointer), {pointer}, 0, CastImm(from, to));
}

NodeId Preparer::InSpace(NodeId old_id, uint8_t space) {
  return specific_[old_id] != kNone ? specific_[old_id] : Cast(Map(old_id), kGeneric, space);
}

// The address for an access, whose `space` is made as specific as it can be.
NodeId Preparer::Narrow(NodeId old_id, uint8_t& space, bool is_only_read) {
  const uint8_t known = spaces_.Of(old_id).space;
  if (space != kGeneric || known == kGeneric ||
      (!is_only_read && (known == kConstant || known == kParam))) {
    return Resize(Op::kZExt, Map(old_id), kPointer);
  }
  space = known;
  return InSpace(old_id, known);
}

// A node and a constant whose sum is `sum`.
std::pair<NodeId, uint64_t> Preparer::SplitConstant(NodeId sum, int depth) {
  const Node outer = node(sum);
  if (outer.op == Op::kConst) return {Const(outer.type, 0), outer.imm};
  if (depth == 0 || outer.num_operands == 0 || outer.op == Op::kPhi) return {sum, 0};
  const auto adds_constant = [&](const Node& add, NodeFlags no_wrap) {
    const bool adds = add.op == Op::kAdd ? (add.flags & no_wrap) == no_wrap
                                         : add.op == Op::kOr && (add.flags & kDisjoint) != 0;
    return adds && AsConst(add.slots[1]);
  };
  if (outer.op == Op::kSExt || outer.op == Op::kZExt) {
    const Node inner = node(outer.slots[0]);
    const bool is_unsigned = outer.op == Op::kZExt && adds_constant(inner, kNoUnsignedWrap);
    const bool may_be_signed = outer.op == Op::kSExt || (outer.flags & kNonNegative) != 0;
    if (!is_unsigned && !(may_be_signed && adds_constant(inner, kNoSignedWrap))) return {sum, 0};
    const uint64_t constant = node(inner.slots[1]).imm;
    if (is_unsigned) return {Make(Op::kZExt, outer.type, {inner.slots[0]}), constant};
    return {Make(Op::kSExt, outer.type, {inner.slots[0]}), SignExtend(constant, inner.type.bits())};
  }
  if (adds_constant(outer, 0)) {
    const auto [rest, constant] = SplitConstant(outer.slots[0], depth - 1);
    return {rest, constant + node(outer.slots[1]).imm};
  }
  if ((outer.op != Op::kShl && outer.op != Op::kMul) || !AsConst(outer.slots[1])) return {sum, 0};
  const uint64_t scale = node(outer.slots[1]).imm;
  const auto [rest, constant] = SplitConstant(outer.slots[0], depth - 1);
  if (constant == 0) return {sum, 0};
  return {Binary(outer.op, rest, outer.slots[1]),
          outer.op == Op::kShl ? constant << (scale % 64) : constant * scale};
}

// Then a[i] and a[i + 1] share a register, and differ in the instruction's offset.
NodeId Preparer::AddKeepingConstantLast(NodeId base, NodeId offset) {
  if (TypeOf(base) != kPointer) return Binary(Op::kAdd, base, offset);
  auto [index, constant] = SplitConstant(offset, 4);
  if (const Node sum = node(base); sum.op == Op::kAdd && AsConst(sum.slots[1])) {
    base = sum.slots[0];
    constant += node(sum.slots[1]).imm;
  }
  if (AsConst(index) != 0U) base = Binary(Op::kAdd, base, index);
  return constant == 0 ? base : BinaryImm(Op::kAdd, base, constant);
}

// Makes both addresses of a pointer into `space`, and returns the generic one.
NodeId Preparer::RewritePointer(NodeId old_id, uint8_t space) {
  const Node& source = old()[old_id];
  if (source.op == Op::kSelect) {
    const NodeId if_true = InSpace(source.slots[1], space);
    specific_[old_id] = Select(Map(source.slots[0]), if_true, InSpace(source.slots[2], space));
    return Cast(specific_[old_id], space, kGeneric);
  }
  const NodeId generic = RewriteOperation(old_id);
  if (source.op == Op::kAdd) {
    const NodeId base = InSpace(source.slots[0], space);
    specific_[old_id] = AddKeepingConstantLast(base, Map(source.slots[1]));
  } else {
    specific_[old_id] = Cast(generic, kGeneric, space);
  }
  return generic;
}

void Preparer::EnterBlock() {
  old().ForEachPhi(old_block(), [&](NodeId phi) {
    const uint8_t space = spaces_.Of(phi).space;
    if (space == kGeneric || old_uses(phi) == 0) return;
    specific_[phi] = Map(phi);
    SetMap(phi, Cast(specific_[phi], space, kGeneric));
  });
}

void Preparer::RewritePhiInput(NodeId old_phi, NodeId old_value) {
  const uint8_t space = spaces_.Of(old_phi).space;
  AddPhiInput(old_phi, 0, space == kGeneric ? Map(old_value) : InSpace(old_value, space));
}

// A data layout may give some spaces pointers of 32 bits. Casts and accesses take all 64.
NodeId Preparer::RewriteCast(NodeId old_id) {
  const Node& cast = old()[old_id];
  const uint32_t from = CastSource(cast.imm);
  const uint32_t to = CastDestination(cast.imm);
  if (to == kParam) Unsupported("a cast to the param address space");
  if (from == to) return Map(cast.slots[0]);
  const NodeId wide = Resize(Op::kZExt, Map(cast.slots[0]), cast.type.WithElement(kPointer));
  return Resize(Op::kZExt, Cast(wide, from, to), cast.type);
}

NodeId Preparer::RewriteAccess(NodeId old_id) {
  Node access = old()[old_id];
  const NodeId pointer = access.slots[0];
  MemoryAccess memory = access.access();
  access.slots[0] = Narrow(pointer, memory.space, access.op == Op::kLoad);
  for (uint32_t i = 1; i < access.num_operands; ++i) access.slots[i] = Map(access.slots[i]);
  const bool is_update = access.op != Op::kLoad && access.op != Op::kStore;
  if (gpu_.relaxes_rmw != 0 && is_update && memory.ordering == Ordering::kSequential &&
      memory.scope == SyncScope::kSystem) {
    memory.ordering = Ordering::kRelaxed;
    memory.scope = SyncScope::kDevice;
  }
  // No thread further away can reach shared memory, and narrow fences are far cheaper.
  if (memory.ordering != Ordering::kNone && memory.space == kShared) {
    memory.scope = std::max(memory.scope, gpu_.sm >= 90 ? SyncScope::kCluster : SyncScope::kBlock);
  }
  if (access.op == Op::kLoad && (access.flags & kVolatile) == 0 &&
      (spaces_.Of(pointer).is_read_only || memory.space == kParam)) {
    access.flags |= kInvariant;
  }
  // An instruction moves at most four registers, so many small lanes go as words.
  const Type lanes = memory.type;
  const bool as_words = lanes.is_int() && lanes.lanes() > 4 && lanes.bits() % 64 == 0 &&
                        (lanes.lane_bits() == 8 || lanes.lane_bits() == 16) &&
                        memory.align_log2 >= 2 && !is_update;
  if (as_words) memory.type = Type::Vector(kI32, lanes.bits() / 32);
  if (as_words && access.op == Op::kLoad) {
    return Bitcast(Load(memory.type, access.slots[0], memory, access.flags), lanes);
  }
  if (as_words) access.slots[1] = Bitcast(access.slots[1], memory.type);
  return Make({access.op,
               access.type,
               {access.slots.data(), access.num_operands},
               access.flags,
               memory.ToImm()});
}

NodeId Preparer::RewriteTransfer(NodeId old_id) {
  const Node& source = old()[old_id];
  MemoryTransfer transfer = MemoryTransfer::FromImm(source.imm);
  const NodeId to = Narrow(source.slots[0], transfer.to_space, false);
  const NodeId from = source.op == Op::kMemset ? Map(source.slots[1])
                                               : Narrow(source.slots[1], transfer.from_space, true);
  return Make(source.op, kNoType, {to, from, Map(source.slots[2])}, source.flags, transfer.ToImm());
}

NodeId Preparer::RewriteCompare(NodeId old_id) {
  const Node& source = old()[old_id];
  const uint8_t space = spaces_.Of(source.slots[0]).space;
  if (space == kGeneric || space != spaces_.Of(source.slots[1]).space) return Make(MapSpec(old_id));
  const NodeId left = InSpace(source.slots[0], space);
  return Compare(static_cast<IntCond>(source.imm), left, InSpace(source.slots[1], space));
}

}  // namespace dagd::nvptx
