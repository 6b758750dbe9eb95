// Loads and stores of any type, in pieces that touch only its own bytes.
#include <algorithm>
#include <bit>

#include "dagcore/legalize/steps.h"
#include "llvm/Support/MathExtras.h"

namespace dagd::legalize {
namespace {

uint8_t AlignmentAt(uint8_t align_log2, uint64_t offset) {
  return std::min<int>(align_log2, std::countr_zero(offset));
}

Type WholeBytes(Type type) { return Type::Int(type.bytes() * 8); }

// Calls `visit` with the offset and the type of each integer that an integer's bytes are moved as.
template <typename Visit>
void ForEachPiece(const Lowering& b, const Place& place, uint32_t bytes, Visit visit) {
  uint64_t widest = kWordBytes;
  if (!b.legality().allows_misaligned)
    widest = std::min(widest, uint64_t{1} << place.access.align_log2);
  for (uint32_t offset = 0; offset < bytes;) {
    const uint32_t size = std::min<uint32_t>(widest, std::bit_floor(bytes - offset));
    visit(offset, Type::Int(size * 8));
    offset += size;
  }
}

// How many lanes of a vector to move at once; 0 to move it all as an integer.
uint32_t ChunkLanes(const Lowering& b, Type type) {
  const Layout layout = b.LayoutOf(type);
  if (layout.form == Form::kLegal || type.lane_bits() % 8 != 0) return 0;
  if (layout.form == Form::kScalarized) return 1;
  if (layout.count > 1) return layout.part.lanes();
  return type.bytes() <= kWordBytes ? 0 : std::bit_floor(type.lanes() - 1);
}

NodeId LoadInteger(Lowering& b, const NodeSpec& spec) {
  const Place place = Place::Of(spec);
  const Type type = spec.type;
  if (type != WholeBytes(type)) return b.Make(Op::kTrunc, type, {place.Load(b, WholeBytes(type))});
  Values pieces;
  ForEachPiece(b, place, type.bytes(), [&](uint32_t offset, Type piece) {
    if (piece != type) pieces.push_back(place.At(b, offset).Load(b, piece));
  });
  if (!pieces.empty()) return JoinBits(b, type, pieces);
  const Layout layout = b.LayoutOf(type);
  if (layout.form != Form::kPromoted || !b.legality().has_extending_memory) Refuse(b, spec);
  MemoryAccess access = spec.access();
  access.extension = Extension::kZero;
  return b.Join(type, b.Load(layout.part, place.address, access, spec.flags));
}

NodeId StoreInteger(Lowering& b, const NodeSpec& spec) {
  const Place place = Place::Of(spec);
  const NodeId value = spec.operands[1];
  const Type type = b.TypeOf(value);
  if (type != WholeBytes(type)) return place.Store(b, b.Make(Op::kZExt, WholeBytes(type), {value}));
  NodeId last = kNone;
  ForEachPiece(b, place, type.bytes(), [&](uint32_t offset, Type piece) {
    if (piece != type)
      last = place.At(b, offset).Store(b, ExtractBits(b, value, offset * 8, piece));
  });
  if (last != kNone) return last;
  if (b.FormOf(type) != Form::kPromoted || !b.legality().has_extending_memory) Refuse(b, spec);
  return b.Store(place.address, b.PartOf(value), spec.access(), spec.flags);
}

Op ExtendOp(Extension extension) {
  if (extension == Extension::kAny) return Op::kAnyExt;
  return extension == Extension::kZero ? Op::kZExt : Op::kSExt;
}

// Masked accesses.

// The operands by role. Loads have `value` for the lanes that are off.
struct MaskedAccess {
  explicit MaskedAccess(const NodeSpec& spec)
      : is_load(!spec.type.is_none()),
        is_packed(spec.op == Op::kExpandLoad || spec.op == Op::kCompressStore),
        has_addresses(spec.op == Op::kGather || spec.op == Op::kScatter),
        place(Place::Of(spec)),
        mask(spec.operands[is_load ? 1 : 2]),
        value(spec.operands[is_load ? 2 : 1]) {}

  NodeId Make(Lowering& b, Op op) const {
    MemoryAccess access = place.access;
    access.type = b.TypeOf(value);
    return b.Make(op, is_load ? access.type : kNoType,
                  {place.address, is_load ? mask : value, is_load ? value : mask}, place.flags,
                  access.ToImm());
  }

  bool is_load;
  bool is_packed;
  bool has_addresses;
  Place place;
  NodeId mask;
  NodeId value;
};

NodeId AccessByLane(Lowering& b, const NodeSpec& spec) {
  const MaskedAccess access(spec);
  const Type type = b.TypeOf(access.value);
  const Type lane = type.element();
  if (lane.bits() % 8 != 0 && !access.has_addresses) Refuse(b, spec);
  // Testing bits of an integer is cheaper than taking each lane out.
  const bool as_bits = b.FormOf(b.TypeOf(access.mask)) == Form::kMask && !b.AsConst(access.mask);
  const NodeId mask = as_bits ? MaskToInteger(b, access.mask) : access.mask;
  Values lanes(type.lanes());
  Place place = access.place;
  if (access.is_packed)
    place.access.align_log2 = AlignmentAt(place.access.align_log2, lane.bytes());
  for (uint32_t i = 0; i < lanes.size(); ++i) {
    const NodeId is_on =
        as_bits ? ExtractBits(b, mask, i, kI1) : b.Resize(Op::kAnyExt, b.Lane(mask, i), kI1);
    Values state;
    if (access.is_load) state.push_back(b.Lane(access.value, i));
    state = b.If(is_on, state, [&](Values& loaded) {
      Place own = access.is_packed ? place : access.place;
      if (access.has_addresses) {
        own.address = b.Lane(access.place.address, i);
      } else if (!access.is_packed) {
        own = own.At(b, uint64_t{i} * lane.bytes());
      }
      if (access.is_load) {
        loaded[0] = own.Load(b, lane);
      } else {
        own.Store(b, b.Lane(access.value, i));
      }
    });
    if (access.is_load) lanes[i] = state[0];
    if (access.is_packed) {
      place.address = b.Select(is_on, b.Offset(place.address, lane.bytes()), place.address);
    }
  }
  return access.is_load ? b.BuildVector(type, lanes) : b.Undef(kI1);
}

// For a gather or scatter whose addresses take more registers than its lanes do.
NodeId AccessByHalf(Lowering& b, const NodeSpec& spec) {
  const MaskedAccess whole(spec);
  const Type type = b.TypeOf(whole.value);
  const uint32_t half = type.lanes() / 2;
  Values results;
  for (const uint32_t first : {0U, half}) {
    MaskedAccess part = whole;
    for (NodeId* vector : {&part.place.address, &part.mask, &part.value}) {
      *vector = Lanes(b, *vector, first, half);
    }
    results.push_back(part.Make(b, spec.op));
  }
  return whole.is_load ? Concat(b, type, std::move(results)) : results.back();
}

// One access for each register, with the padding's lanes off. kNone if the target has none.
NodeId TryAccessByRegister(Lowering& b, const NodeSpec& spec) {
  const MaskedAccess whole(spec);
  const Type type = b.TypeOf(whole.value);
  const Layout layout = b.LayoutOf(type);
  const uint32_t width = layout.part.lanes();
  if (b.FormOf(b.TypeOf(whole.mask)) != Form::kMask || !b.Has(spec.op, type) ||
      (whole.is_packed && layout.count > 1)) {
    return kNone;
  }
  const Type addresses = b.TypeOf(whole.place.address);
  if (whole.has_addresses && !b.legality().IsLegal(addresses.WithLanes(width))) {
    const bool halves_evenly = type.lanes() >= width && std::has_single_bit(type.lanes());
    return halves_evenly && width > 2 ? AccessByHalf(b, spec) : kNone;
  }

  const NodeId mask = MaskLanes(b, whole.mask, type.lane_bits());
  Values parts(layout.count);
  llvm::SmallVector<int32_t, 64> lanes(width);
  for (uint32_t i = 0; i < layout.count; ++i) {
    const uint32_t first = i * width;
    for (uint32_t j = 0; j < width; ++j) lanes[j] = std::min(first + j, type.lanes());
    MaskedAccess part = whole;
    part.mask = Permute(b, mask, b.Const(b.TypeOf(mask), 0), lanes);
    part.value = b.PartOf(whole.value, i);
    if (whole.has_addresses) {
      part.place.address = Lanes(b, whole.place.address, first, width);
    } else {
      part.place = whole.place.At(b, uint64_t{i} * layout.part.bytes());
    }
    parts[i] = part.Make(b, spec.op);
  }
  return whole.is_load ? b.Join(type, parts) : parts.back();
}

}  // namespace

Place Place::At(Lowering& b, uint64_t offset) const {
  Place place = *this;
  place.address = b.Offset(address, offset);
  place.access.align_log2 = AlignmentAt(access.align_log2, offset);
  return place;
}

Place Place::At(Lowering& b, NodeId offset, uint64_t stride) const {
  Place place = *this;
  place.address = b.Binary(Op::kAdd, address, b.Resize(Op::kZExt, offset, b.TypeOf(address)));
  place.access.align_log2 = AlignmentAt(access.align_log2, stride);
  return place;
}

NodeId Place::Load(Lowering& b, Type type) const {
  MemoryAccess exact = access;
  exact.type = type;
  exact.extension = Extension::kAny;
  return b.Load(type, address, exact, flags);
}

NodeId Place::Store(Lowering& b, NodeId value) const {
  MemoryAccess exact = access;
  exact.type = b.TypeOf(value);
  return b.Store(address, value, exact, flags);
}

NodeId ExpandLoad(Lowering& b, const NodeSpec& spec) {
  if (const NodeId atomic = TryExpandAtomicAccess(b, spec); atomic != kNone) return atomic;
  const Place place = Place::Of(spec);
  const Type type = spec.type;
  if (place.access.type != type) {
    return b.Resize(ExtendOp(place.access.extension), place.Load(b, place.access.type), type);
  }
  if (type.is_scalar_int()) return LoadInteger(b, spec);
  if (b.FormOf(type) == Form::kSoftened) return b.Join(type, place.Load(b, type.AsInt()));
  const uint32_t chunk = ChunkLanes(b, type);
  if (chunk == 0) return b.Bitcast(place.Load(b, Type::Int(type.bits())), type);
  const bool by_lane = b.FormOf(type) == Form::kScalarized;
  Values chunks;
  for (uint32_t first = 0; first < type.lanes(); first += chunk) {
    const Type piece =
        by_lane ? type.element() : type.WithLanes(std::min(chunk, type.lanes() - first));
    chunks.push_back(place.At(b, uint64_t{first} * type.element().bytes()).Load(b, piece));
  }
  return by_lane ? b.Join(type, chunks) : Concat(b, type, std::move(chunks));
}

NodeId ExpandStore(Lowering& b, const NodeSpec& spec) {
  if (const NodeId atomic = TryExpandAtomicAccess(b, spec); atomic != kNone) return atomic;
  const Place place = Place::Of(spec);
  const NodeId value = spec.operands[1];
  const Type type = b.TypeOf(value);
  if (place.access.type != type) {
    return place.Store(b, b.Make(Op::kTrunc, place.access.type, {value}));
  }
  if (type.is_scalar_int()) return StoreInteger(b, spec);
  if (b.FormOf(type) == Form::kSoftened) return place.Store(b, b.PartOf(value));
  const uint32_t chunk = ChunkLanes(b, type);
  if (chunk == 0) return place.Store(b, b.Bitcast(value, Type::Int(type.bits())));
  const bool by_lane = b.FormOf(type) == Form::kScalarized;
  NodeId last = kNone;
  for (uint32_t first = 0; first < type.lanes(); first += chunk) {
    const NodeId piece = by_lane ? b.PartOf(value, first)
                                 : Lanes(b, value, first, std::min(chunk, type.lanes() - first));
    last = place.At(b, uint64_t{first} * type.element().bytes()).Store(b, piece);
  }
  return last;
}

NodeId ExpandMaskedAccess(Lowering& b, const NodeSpec& spec) {
  const NodeId result = TryAccessByRegister(b, spec);
  return result != kNone ? result : AccessByLane(b, spec);
}

}  // namespace dagd::legalize
