#include "targets/nvptx/selector.h"
#include "targets/nvptx/spaces.h"

namespace dagd::nvptx {
namespace {

// Other threads can reach these; in the rest, ordering and volatility mean nothing.
bool IsSharedSpace(uint8_t space) {
  return space != kLocal && space != kConstant && space != kParam;
}

// Without its type's width.
std::string_view AtomicOperation(RmwKind kind) {
  switch (kind) {
    case RmwKind::kXchg:
      return ".exch.b";
    case RmwKind::kAdd:
      return ".add.u";
    case RmwKind::kAnd:
      return ".and.b";
    case RmwKind::kOr:
      return ".or.b";
    case RmwKind::kXor:
      return ".xor.b";
    case RmwKind::kMax:
      return ".max.s";
    case RmwKind::kMin:
      return ".min.s";
    case RmwKind::kUMax:
      return ".max.u";
    case RmwKind::kUMin:
      return ".min.u";
    case RmwKind::kUIncWrap:
      return ".inc.u";
    case RmwKind::kUDecWrap:
      return ".dec.u";
    default:
      InternalError("an atomic operation was not legalized");
  }
}

}  // namespace

void Selector::PutOrdering(Ordering ordering, SyncScope scope) {
  constexpr std::string_view kOrderings[] = {".relaxed", ".relaxed", ".acquire",
                                             ".release", ".acq_rel", ".sc"};
  constexpr std::string_view kScopes[] = {".sys", ".gpu", ".cluster", ".cta", ".cta"};
  Put(kOrderings[static_cast<size_t>(ordering)]);
  if (scope == SyncScope::kCluster) subtarget_->gpu.Require(90, 78, "the cluster scope");
  Put(kScopes[static_cast<size_t>(scope)]);
}

void Selector::EmitFence(Ordering ordering, SyncScope scope) {
  if (scope == SyncScope::kThread) return;
  Begin();
  Put("fence");
  PutOrdering(ordering == Ordering::kSequential ? ordering : Ordering::kAcquireRelease, scope);
  End();
}

void Selector::SelectAccess(NodeId id) {
  const AccessGroup& group = groups_.At(id);
  if (group.size == 0) return;
  if (!IsCallSlot(group.address)) return EmitAccess(group, group.nodes());
  if (node(id).op == Op::kStore) return;
  for (const NodeId load : group.nodes()) EmitProxy(load, proxies_[load]);
}

void Selector::EmitAccess(const AccessGroup& group, std::span<const Register> loaded) {
  const Node& first = node(group.members[0]);
  const MemoryAccess access = first.access();
  const bool is_load = first.op == Op::kLoad;
  const uint8_t space = group.address.space;
  if (!is_load && space == kConstant) Unsupported("a store to constant memory");
  if (space == kClusterShared) subtarget_->gpu.Require(90, 78, "a cluster's shared memory");
  Ordering ordering = IsSharedSpace(space) ? access.ordering : Ordering::kNone;
  if (ordering == Ordering::kSequential) {
    EmitFence(ordering, access.scope);
    ordering = is_load ? Ordering::kAcquire : Ordering::kRelease;
  }
  const bool is_volatile = (first.flags & kVolatile) != 0;
  Begin();
  Put(is_load ? "ld" : "st");
  if (ordering != Ordering::kNone) {
    PutOrdering(ordering, access.scope);
  } else if (is_volatile && IsSharedSpace(space)) {
    Put(".volatile");
  }
  Put(SpaceSuffix(space));
  if (is_load && space == kGlobal && !is_volatile && (first.flags & kInvariant) != 0) Put(".nc");
  if (group.size > 1) Put(group.size == 2 ? ".v2" : ".v4");
  const bool extends = is_load && access.type.bits() < first.type.bits();
  Put(!extends ? ".b" : access.extension == Extension::kSign ? ".s" : ".u");
  PutNumber(access.type.bytes() * int64_t{8});
  Put(" ");
  if (!is_load) {
    PutAddress(group.address);
    Put(", ");
  }
  if (group.size > 1) Put("{");
  for (uint32_t lane = 0; lane < group.size; ++lane) {
    if (lane != 0) Put(", ");
    is_load ? PutRegister(loaded[lane]) : PutBits(node(group.members[lane]).slots[1]);
  }
  if (group.size > 1) Put("}");
  if (is_load) {
    Put(", ");
    PutAddress(group.address);
  }
  End();
}

void Selector::SelectAtomic(NodeId id) {
  const Node& atomic = node(id);
  const MemoryAccess access = atomic.access();
  if (!IsSharedSpace(access.space)) Unsupported("an atomic operation on read-only memory");
  const bool is_sequential = access.ordering == Ordering::kSequential;
  if (is_sequential) EmitFence(access.ordering, access.scope);
  Begin();
  Put("atom");
  PutOrdering(is_sequential ? Ordering::kAcquire : access.ordering, access.scope);
  const Address address = MatchAddress(*function_, atomic.slots[0], access.space);
  Put(SpaceSuffix(address.space));
  const auto kind = static_cast<RmwKind>(node(atomic.slots[2]).imm);
  const bool adds_floats = atomic.op == Op::kAtomicRmw && kind == RmwKind::kFAdd;
  if (adds_floats) {
    Put(atomic.type.bits() == 16 ? ".add.noftz." : ".add.");
  } else {
    Put(atomic.op == Op::kCmpXchg ? ".cas.b" : AtomicOperation(kind));
  }
  PutType(adds_floats ? atomic.type : Type::Int(atomic.type.bits()));
  Put(" ");
  PutRegister(id);
  Put(", ");
  PutAddress(address);
  for (uint32_t i = 1; i < (atomic.op == Op::kCmpXchg ? 3 : 2); ++i) {
    Put(", ");
    adds_floats ? PutValue(atomic.slots[i]) : PutBits(atomic.slots[i]);
  }
  End();
}

void Selector::SelectEffect(NodeId id) {
  const Node& effect = node(id);
  if (effect.op == Op::kFence) return EmitFence(effect.access().ordering, effect.access().scope);
  // ptxas does not know that a trap is the end.
  if (effect.op == Op::kTrap) return EmitLine(effect.imm == 1 ? "brkpt" : "trap; exit");
  if (effect.op == Op::kPrefetch && effect.access().space > kGlobal) return;
  Begin();
  Put(effect.op == Op::kPrefetch ? "prefetch.L2 [" : "stackrestore.u64 ");
  PutRegister(graph().operand(id, 0));
  End(effect.op == Op::kPrefetch ? "];\n" : ";\n");
}

}  // namespace dagd::nvptx
