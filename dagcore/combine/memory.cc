// Plain loads and stores in the default address space, within a block. Each access looks at a
// bounded number of earlier stores.
#include <algorithm>
#include <array>
#include <bit>

#include "dagcore/combine/combiner.h"

namespace dagd {
namespace {

constexpr size_t kMaxRecentStores = 8;
constexpr size_t kMaxHeldStores = 32;
constexpr uint32_t kTraceBudget = 4;
constexpr std::array kMergedTypes = {Type::Vector(kI64, 2), kI64, kI32, kI16};

// Whether memory holds the value's bits and no others.
bool IsPlain(Type type) { return type.lane_bits() % 8 == 0 && type.element() != kF80; }

}  // namespace

Combiner::Place Combiner::PlaceOf(NodeId address, MemoryAccess access) const {
  const Node& sum = node(address);
  if (sum.op == Op::kAdd && node(sum.slots[1]).op == Op::kConst) {
    const int64_t offset = SignExtend(node(sum.slots[1]).imm, sum.type.bits());
    // Differences of offsets must not overflow.
    if (offset == static_cast<int32_t>(offset)) return {sum.slots[0], access.type.bytes(), offset};
  }
  return {address, access.type.bytes(), 0};
}

bool Combiner::AreDisjoint(const Place& a, const Place& b) const {
  if (a.base == b.base) return a.offset + a.size <= b.offset || b.offset + b.size <= a.offset;
  // Two symbols may be aliases of each other.
  const auto [low, high] = std::minmax(node(a.base).op, node(b.base).op);
  return high == Op::kFrameAddress && (low == Op::kFrameAddress || low == Op::kSymbol);
}

bool Combiner::AllowsAccess(Type type, uint32_t align_log2) const {
  return Has(Op::kLoad, type) && Has(Op::kStore, type) && IsPlain(type) &&
         (subtarget_->legality.allows_misaligned || (1ULL << align_log2) >= type.bytes());
}

bool Combiner::CanReload(NodeId id) const {
  const Node& load = node(id);
  return load.op == Op::kLoad && id >= first_after_write_ && Foldable(id) &&
         IsPlain(load.access().type);
}

NodeId Combiner::Reload(NodeId load, uint32_t offset, Type type) {
  if (!CanReload(load)) return kNone;
  const Node old_load = node(load);
  MemoryAccess access = old_load.access();
  access.align_log2 = std::min<uint32_t>(access.align_log2, std::countr_zero(offset));
  if (offset + type.bytes() > access.type.bytes() || !AllowsAccess(type, access.align_log2)) {
    return kNone;
  }
  return Load(type, Offset(old_load.slots[0], offset),
              {.type = type, .align_log2 = access.align_log2}, old_load.flags);
}

NodeId Combiner::NarrowLoad(NodeId load, uint64_t first_bit, uint32_t bits, Extension extension,
                            Type type) {
  if (bits < 8 || !std::has_single_bit(bits) || first_bit % bits != 0 || !CanReload(load)) {
    return kNone;
  }
  const Node old_load = node(load);
  MemoryAccess access = old_load.access();
  if (first_bit >= access.type.bits() || bits > access.type.bits() - first_bit) return kNone;
  const uint32_t offset = first_bit / 8;
  const Type narrow = Type::Int(bits);
  if (!legal_only_ || !subtarget_->legality.has_extending_memory || narrow == type) {
    const NodeId part = Reload(load, offset, narrow);
    if (part == kNone) return kNone;
    return Resize(extension == Extension::kSign ? Op::kSExt : Op::kZExt, part, type);
  }
  access.type = narrow;
  access.extension = extension;
  access.align_log2 = std::min<uint32_t>(access.align_log2, std::countr_zero(offset));
  return Load(type, Offset(old_load.slots[0], offset), access, old_load.flags);
}

NodeId Combiner::ForwardStore(const StoreRecord& store, const Place& place, Type type) {
  const Type stored = TypeOf(store.value);
  const int64_t offset = place.offset - store.place.offset;
  if (offset < 0 || offset + place.size > store.place.size || stored != store.access.type) {
    return kNone;
  }
  if (stored == type) return store.value;
  if (!IsPlain(stored) || !IsPlain(type)) return kNone;
  if (stored.bits() == type.bits()) return Bitcast(store.value, type);
  if (!stored.is_scalar_int() || !type.is_scalar_int()) return kNone;
  return Make(Op::kTrunc, type, {BinaryImm(Op::kLShr, store.value, offset * 8)});
}

NodeId Combiner::RewriteLoad(const NodeSpec& spec) {
  if (recent_stores_.empty() && held_stores_.empty()) return Intern(spec);
  const Place place = PlaceOf(spec.operands[0], spec.access());
  for (const StoreRecord& store : recent_stores_) {
    if (store.place.base != place.base || spec.access().type != spec.type) continue;
    const NodeId value = Attempt([&] { return ForwardStore(store, place, spec.type); });
    if (value != kNone) return value;
  }
  if (!std::ranges::all_of(
          held_stores_, [&](const StoreRecord& held) { return AreDisjoint(held.place, place); })) {
    FlushStores();
  }
  return Intern(spec);
}

void Combiner::SimplifyStoredValue(StoreRecord& store) {
  const Node value = node(store.value);
  NodeId simpler = kNone;
  if (value.type != store.access.type) {
    if (!value.type.is_scalar_int() || store.access.type.bits() > 64) return;
    simpler = Attempt([&] { return DemandBits(store.value, LowMask(store.place.size * 8)); });
    if (simpler != kNone) store.value = simpler;
    return;
  }
  if (value.op == Op::kBitcast) simpler = value.slots[0];
  // An integer needs no constant pool.
  if (value.op == Op::kConst && value.type.is_float() && !value.type.is_vector()) {
    simpler = Const(value.type.AsInt(), value.imm);
  }
  if (simpler == kNone || !IsPlain(value.type) ||
      !AllowsAccess(TypeOf(simpler), store.access.align_log2)) {
    return;
  }
  store.value = simpler;
  store.access.type = TypeOf(simpler);
}

// Memory that is read, has some whole bytes replaced, and is written back, needs only those
// written.
void Combiner::NarrowStore(StoreRecord& store) {
  const Node value = node(store.value);
  if ((value.op != Op::kOr && value.op != Op::kAnd) || !value.type.is_scalar_int() ||
      value.type != store.access.type || !held_stores_.empty()) {
    return;
  }
  for (uint32_t side = 0; side < 2; ++side) {
    const Node kept = value.op == Op::kAnd ? value : node(value.slots[side]);
    if (kept.op != Op::kAnd || !AsConst(kept.slots[1]) || !CanReload(kept.slots[0])) continue;
    const Node load = node(kept.slots[0]);
    const uint64_t field = ~*AsConst(kept.slots[1]) & LowMask(value.type.bits());
    const uint32_t first = std::countr_zero(field);
    const uint32_t bits = std::popcount(field);
    if (load.slots[0] != store.address || load.access().type != value.type || bits < 8 ||
        first % bits != 0 || field != LowMask(bits) << first) {
      continue;
    }
    const NodeId added = value.op == Op::kAnd ? Const(value.type, 0) : value.slots[1 - side];
    const Type type = Type::Int(bits);
    const uint8_t align_log2 =
        std::min<uint32_t>(store.access.align_log2, std::countr_zero(first / 8));
    if (!AllowsAccess(type, align_log2) || !IsZeroIn(added, ~field)) continue;
    const NodeId piece =
        Attempt([&] { return Resize(Op::kZExt, BinaryImm(Op::kLShr, added, first), type); });
    if (piece == kNone) return;
    store.address = Offset(store.address, first / 8);
    store.value = piece;
    store.access = {.type = type, .align_log2 = align_log2};
    store.place = PlaceOf(store.address, store.access);
    return;
  }
}

// Holding other stores back would only keep their values in registers for longer.
bool Combiner::MayMerge(const StoreRecord& store) const {
  const Node& value = node(store.value);
  if (value.type != store.access.type || !IsPlain(value.type) || store.place.size > 8) return false;
  return value.op == Op::kConst || value.op == Op::kTrunc || CanReload(store.value);
}

void Combiner::RewriteStore(const NodeSpec& spec) {
  StoreRecord store{PlaceOf(spec.operands[0], spec.access()), spec.operands[0], spec.operands[1],
                    spec.access(), origin()};
  if (node(store.value).op == Op::kUndef) return;
  SimplifyStoredValue(store);
  NarrowStore(store);
  const Place& place = store.place;
  const auto overlaps = [&](const StoreRecord& other) { return !AreDisjoint(other.place, place); };

  std::erase_if(recent_stores_, overlaps);
  if (recent_stores_.size() == kMaxRecentStores) recent_stores_.erase(recent_stores_.begin());
  recent_stores_.push_back(store);

  std::erase_if(held_stores_, [&](const StoreRecord& held) {
    return held.place.base == place.base && held.place.offset >= place.offset &&
           held.place.offset + held.place.size <= place.offset + place.size;
  });
  if (!held_stores_.empty() &&
      (held_stores_[0].place.base != place.base || held_stores_.size() == kMaxHeldStores ||
       std::ranges::any_of(held_stores_, overlaps))) {
    FlushStores();
  }
  if (MayMerge(store)) {
    held_stores_.push_back(store);
  } else {
    EmitStore(store);
  }
}

// Widens the first store to cover the next ones if it can. Returns how many it stands for.
size_t Combiner::MergeStores(std::span<StoreRecord> stores) {
  StoreRecord& first = stores[0];
  if (stores.size() < 2 || stores[1].place.offset != first.place.offset + first.place.size)
    return 1;
  std::array<ByteSource, kMergedTypes[0].bytes()> bytes;
  std::array<uint8_t, bytes.size() + 1> stores_in_prefix{};
  uint32_t size = 0;
  for (size_t i = 0; i < stores.size(); ++i) {
    const Place& place = stores[i].place;
    if (place.offset != first.place.offset + size || size + place.size > bytes.size()) break;
    uint32_t budget = kTraceBudget;
    TraceBytes(stores[i].value, std::span(bytes).subspan(size, place.size), budget);
    size += place.size;
    stores_in_prefix[size] = i + 1;
  }
  for (const Type type : kMergedTypes) {
    const size_t count = stores_in_prefix[type.bytes()];
    if (count < 2 || !AllowsAccess(type, first.access.align_log2)) continue;
    if (type.is_vector() && FindAttribute(function().attributes, "noimplicitfloat")) continue;
    const NodeId value =
        Attempt([&] { return AssembleBytes(std::span(bytes).first(type.bytes()), type); });
    if (value == kNone) continue;
    first.value = value;
    first.access.type = type;
    return count;
  }
  return 1;
}

void Combiner::EmitStore(const StoreRecord& store) {
  const NodeId current = origin();
  set_origin(store.origin);
  const std::array operands = {store.address, store.value};
  Intern({Op::kStore, kNoType, operands, 0, store.access.ToImm()});
  set_origin(current);
  first_after_write_ = graph().size();
}

void Combiner::FlushStores() {
  if (held_stores_.size() > 1) {
    std::ranges::sort(held_stores_, {}, [](const StoreRecord& held) { return held.place.offset; });
    // All wide loads are made before the first store.
    size_t kept = 0;
    for (size_t i = 0; i < held_stores_.size();) {
      const size_t count = MergeStores(std::span(held_stores_).subspan(i));
      held_stores_[kept++] = held_stores_[i];
      i += count;
    }
    held_stores_.resize(kept);
  }
  for (const StoreRecord& store : held_stores_) EmitStore(store);
  held_stores_.clear();
}

}  // namespace dagd
