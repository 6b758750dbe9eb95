// Atomics that a target lacks come down to a compare-and-exchange of a size that it has, or to
// libatomic.
#include <array>
#include <bit>

#include "dagcore/legalize/steps.h"

namespace dagd::legalize {
namespace {

NodeId LibraryOrdering(Lowering& b, Ordering ordering) {
  // The values of C's memory_order, in which 1 is "consume".
  return b.Const(kI32, ordering <= Ordering::kRelaxed ? 0 : static_cast<uint8_t>(ordering));
}

NodeId CmpXchg(Lowering& b, const Place& place, NodeId expected, NodeId desired) {
  MemoryAccess access = place.access;
  access.type = b.TypeOf(expected);
  return b.Make(Op::kCmpXchg, access.type, {place.address, expected, desired}, place.flags,
                access.ToImm());
}

// A first guess for a loop, which a torn value cannot harm.
NodeId Peek(Lowering& b, Place place, Type type) {
  place.access.ordering = Ordering::kNone;
  place.access.scope = SyncScope::kSystem;
  place.flags = kVolatile;
  return place.Load(b, type);
}

// Replaces the integer at `place` by `update` of it, and gives the old one.
NodeId UpdateInLoop(Lowering& b, const Place& place, Type type,
                    llvm::function_ref<NodeId(NodeId)> update) {
  return b.DoWhile({Peek(b, place, type)}, [&](Values& seen) {
    const NodeId expected = seen[0];
    seen[0] = CmpXchg(b, place, expected, update(expected));
    return b.Test(kNe, seen[0], expected);
  })[0];
}

NodeId Updated(Lowering& b, RmwKind kind, NodeId old, NodeId value) {
  const auto apply = [&](Op op) { return b.Binary(op, old, value); };
  const NodeId zero = b.Const(b.TypeOf(old), 0);
  switch (kind) {
    case RmwKind::kXchg:
      return value;
    case RmwKind::kNand:
      return b.Not(apply(Op::kAnd));
    case RmwKind::kUIncWrap: {
      const NodeId wraps = b.Test(kUge, old, value);
      return b.Select(wraps, zero, b.BinaryImm(Op::kAdd, old, 1));
    }
    case RmwKind::kUDecWrap: {
      const NodeId less = b.BinaryImm(Op::kSub, old, 1);
      return b.Select(b.Test(kUge, less, value), value, less);
    }
    case RmwKind::kUSubCond: {
      const NodeId fits = b.Test(kUge, old, value);
      return b.Select(fits, apply(Op::kSub), old);
    }
    default:
      break;
  }
  // By RmwKind; kUndef stands for those above.
  constexpr std::array kOps = {
      Op::kUndef,  Op::kAdd,     Op::kSub,     Op::kAnd,   Op::kUndef, Op::kOr,    Op::kXor,
      Op::kSMax,   Op::kSMin,    Op::kUMax,    Op::kUMin,  Op::kFAdd,  Op::kFSub,  Op::kMaxNum,
      Op::kMinNum, Op::kMaximum, Op::kMinimum, Op::kUndef, Op::kUndef, Op::kUndef, Op::kUSubSat};
  static_assert(kOps.size() == static_cast<size_t>(RmwKind::kUSubSat) + 1);
  return apply(kOps[static_cast<size_t>(kind)]);
}

NodeId CmpXchgInLibrary(Lowering& b, const Place& place, NodeId expected, NodeId desired) {
  const Type type = b.TypeOf(expected);
  const Lowering::Scratch seen(b, type.bytes());
  const Lowering::Scratch replacement(b, type.bytes());
  Place::Of(seen).Store(b, expected);
  Place::Of(replacement).Store(b, desired);
  const Ordering on_success = place.access.ordering;
  Ordering on_failure = on_success == Ordering::kAcquireRelease ? Ordering::kAcquire : on_success;
  if (on_success == Ordering::kRelease) on_failure = Ordering::kRelaxed;
  CallRuntime(
      b, "__atomic_compare_exchange", kNoType,
      std::array{b.Const(kI64, type.bytes()), place.address, seen.address(), replacement.address(),
                 LibraryOrdering(b, on_success), LibraryOrdering(b, on_failure)});
  return Place::Of(seen).Load(b, type);
}

NodeId CmpXchgPair(Lowering& b, NodeId address, NodeId expected, NodeId desired) {
  const std::array operands = {address, b.PartOf(expected, 0), b.PartOf(expected, 1),
                               b.PartOf(desired, 0), b.PartOf(desired, 1)};
  const NodeId pair =
      b.Make({Op::kEffectIntrinsic, kNoType, operands, 0, b.function().AddString(kCmpXchgPair)});
  return b.Join(b.TypeOf(expected), std::array{b.Make(Op::kResult, kWord, {pair}, 0, 0),
                                               b.Make(Op::kResult, kWord, {pair}, 0, 1)});
}

// Works on the aligned i32 around the value, and tries again if only its neighbours differed.
NodeId CmpXchgInWord(Lowering& b, const Place& place, NodeId expected, NodeId desired) {
  const Type type = b.TypeOf(expected);
  Place word = place;
  word.address = b.BinaryImm(Op::kAnd, place.address, ~3ULL);
  word.access.align_log2 = 2;
  const NodeId byte = b.BinaryImm(Op::kAnd, b.Resize(Op::kZExt, place.address, kI32), 3);
  const NodeId shift = b.BinaryImm(Op::kShl, byte, 3);
  const auto placed = [&](NodeId value) {
    return b.Binary(Op::kShl, b.Resize(Op::kZExt, value, kI32), shift);
  };
  const NodeId outside = b.Not(placed(b.Const(type, ~0ULL)));
  const NodeId old_field = placed(expected);
  const NodeId new_field = placed(desired);
  const NodeId seen = b.DoWhile({Peek(b, word, kI32)}, [&](Values& last) {
    const NodeId neighbours = b.Binary(Op::kAnd, last[0], outside);
    const NodeId guess = b.Binary(Op::kOr, neighbours, old_field);
    last[0] = CmpXchg(b, word, guess, b.Binary(Op::kOr, neighbours, new_field));
    return b.Test(kNe, b.Binary(Op::kAnd, last[0], outside), neighbours);
  })[0];
  return b.Make(Op::kTrunc, type, {b.Binary(Op::kLShr, seen, shift)});
}

}  // namespace

bool NeedsAtomicLibrary(const Legality& legality, MemoryAccess access) {
  const uint32_t bytes = access.type.bytes();
  return access.type.bits() > legality.max_atomic_bits || !std::has_single_bit(bytes) ||
         (1ULL << access.align_log2) < bytes;
}

NodeId TryExpandAtomicAccess(Lowering& b, const NodeSpec& spec) {
  const Place place = Place::Of(spec);
  if (place.access.ordering == Ordering::kNone) return kNone;
  const bool is_load = spec.op == Op::kLoad;
  const NodeId value = spec.operands.back();
  const Type type = place.access.type;
  if (const Type integer = Type::Int(type.bits()); type != integer) {
    return is_load ? b.Bitcast(place.Load(b, integer), type)
                   : place.Store(b, b.Bitcast(value, integer));
  }
  if (NeedsAtomicLibrary(b.legality(), place.access)) {
    const Lowering::Scratch buffer(b, type.bytes());
    if (!is_load) Place::Of(buffer).Store(b, value);
    const NodeId call =
        CallRuntime(b, is_load ? "__atomic_load" : "__atomic_store", kNoType,
                    std::array{b.Const(kI64, type.bytes()), place.address, buffer.address(),
                               LibraryOrdering(b, place.access.ordering)});
    return is_load ? Place::Of(buffer).Load(b, type) : call;
  }
  if (type.bits() <= kWordBits) return kNone;
  if (is_load) return CmpXchg(b, place, b.Const(type, 0), b.Const(type, 0));
  return UpdateInLoop(b, place, type, [&](NodeId /*old*/) { return value; });
}

NodeId ExpandRmw(Lowering& b, const NodeSpec& spec) {
  const NodeId value = spec.operands[1];
  const auto kind = static_cast<RmwKind>(b.node(spec.operands[2]).imm);
  const Type integer = Type::Int(spec.type.bits());
  Place place = Place::Of(spec);
  if (kind == RmwKind::kXchg && spec.type != integer) {
    place.access.type = integer;
    const NodeId old = b.Make(Op::kAtomicRmw, integer,
                              {place.address, b.Bitcast(value, integer), spec.operands[2]},
                              spec.flags, place.access.ToImm());
    return b.Bitcast(old, spec.type);
  }
  const NodeId old = UpdateInLoop(b, place, integer, [&](NodeId seen) {
    return b.Bitcast(Updated(b, kind, b.Bitcast(seen, spec.type), value), integer);
  });
  return b.Bitcast(old, spec.type);
}

NodeId ExpandCmpXchg(Lowering& b, const NodeSpec& spec) {
  const Place place = Place::Of(spec);
  const NodeId expected = spec.operands[1];
  const NodeId desired = spec.operands[2];
  if (NeedsAtomicLibrary(b.legality(), place.access)) {
    return CmpXchgInLibrary(b, place, expected, desired);
  }
  if (spec.type == kI128) {
    if (place.access.space != 0) Refuse(b, spec);
    return CmpXchgPair(b, place.address, expected, desired);
  }
  if (spec.type.bits() >= 32) Refuse(b, spec);
  return CmpXchgInWord(b, place, expected, desired);
}

}  // namespace dagd::legalize
