// Finds where each byte of a value comes from, and fetches them all at once: as one constant, one
// load, or one slice of another value, swapped if need be.
#include <algorithm>
#include <array>
#include <bit>

#include "dagcore/combine/combiner.h"

namespace dagd {
namespace {

constexpr uint32_t kWordBytes = 8;
constexpr uint32_t kGatherBudget = 40;  // Enough nodes for eight loads, extensions, shifts and ors.

bool IsWholeBytes(Type type) {
  return type.is_scalar_int() && type.bits() % 8 == 0 && type.bytes() <= kWordBytes;
}

}  // namespace

void Combiner::TraceBytes(NodeId id, std::span<ByteSource> bytes, uint32_t& budget) {
  const Node& value = node(id);
  if (value.op == Op::kConst) {
    const uint32_t lane_bytes = value.type.element().bytes();
    for (uint32_t i = 0; i < bytes.size(); ++i) {
      bytes[i] = {kNone, static_cast<uint8_t>(value.imm >> (i % lane_bytes * 8))};
    }
    return;
  }
  if (budget > 0 && Foldable(id)) {
    --budget;
    if (TraceOperation(graph().spec(id), bytes, budget)) return;
  }
  for (uint32_t i = 0; i < bytes.size(); ++i) bytes[i] = {id, i};
}

bool Combiner::TraceOperation(const NodeSpec& spec, std::span<ByteSource> bytes, uint32_t& budget) {
  const Op op = spec.op;
  const bool is_binary = op == Op::kOr || op == Op::kAnd || op == Op::kShl || op == Op::kLShr;
  if ((!is_binary && op != Op::kZExt && op != Op::kTrunc && op != Op::kBswap) ||
      !IsWholeBytes(spec.type) || !IsWholeBytes(TypeOf(spec.operands[0]))) {
    return false;
  }
  const uint32_t size = bytes.size();
  const uint64_t constant = is_binary ? AsConst(spec.operands[1]).value_or(1) : 0;
  if ((op == Op::kShl || op == Op::kLShr) && (constant % 8 != 0 || constant / 8 >= size)) {
    return false;
  }
  std::array<ByteSource, kWordBytes> a;
  std::array<ByteSource, kWordBytes> b;
  TraceBytes(spec.operands[0], std::span(a).first(TypeOf(spec.operands[0]).bytes()), budget);
  if (op == Op::kOr) TraceBytes(spec.operands[1], std::span(b).first(size), budget);

  for (uint32_t i = 0; i < size; ++i) {
    if (op == Op::kOr) {
      if (!a[i].is_zero() && !b[i].is_zero()) return false;
      bytes[i] = a[i].is_zero() ? b[i] : a[i];
    } else if (op == Op::kAnd) {
      const uint8_t mask = constant >> (i * 8);
      if (mask != 0 && mask != 0xff) return false;
      bytes[i] = mask == 0 ? ByteSource{} : a[i];
    } else {
      uint64_t from = op == Op::kShl ? i - constant / 8 : i + constant / 8;
      if (op == Op::kBswap) from = size - 1 - i;
      bytes[i] = from < kWordBytes ? a[from] : ByteSource{};
    }
  }
  return true;
}

NodeId Combiner::LoadBytes(std::span<const ByteSource> bytes, Type type, bool reversed) {
  const ByteSource lowest = reversed ? bytes.back() : bytes.front();
  Place start;
  for (uint32_t i = 0; i < bytes.size(); ++i) {
    const ByteSource byte = bytes[reversed ? bytes.size() - 1 - i : i];
    if (byte.node == kNone || !CanReload(byte.node)) return kNone;
    const Node& load = node(byte.node);
    Place place = PlaceOf(load.slots[0], load.access());
    if (byte.index >= place.size) return kNone;
    place.offset += byte.index;
    if (i == 0) start = place;
    if (place.base != start.base || place.offset - start.offset != i) return kNone;
  }
  const Node load = node(lowest.node);
  MemoryAccess access{.type = type, .align_log2 = load.access().align_log2};
  access.align_log2 = std::min<uint32_t>(access.align_log2, std::countr_zero(lowest.index));
  if (!AllowsAccess(type, access.align_log2)) return kNone;
  return Load(type, Offset(load.slots[0], lowest.index), access);
}

NodeId Combiner::AssembleBytes(std::span<const ByteSource> bytes, Type type) {
  if (std::ranges::all_of(bytes, &ByteSource::is_zero)) return Const(type, 0);
  if (type.is_vector()) return LoadBytes(bytes, type, /*reversed=*/false);

  const NodeId source = bytes[0].node;
  const bool one_source =
      std::ranges::all_of(bytes, [&](const ByteSource& byte) { return byte.node == source; });
  if (one_source && source == kNone) {
    uint64_t value = 0;
    for (uint32_t i = 0; i < bytes.size(); ++i) value |= uint64_t{bytes[i].index} << (i * 8);
    return Const(type, value);
  }
  for (const bool reversed : {false, true}) {
    if (reversed && !Has(type == kI16 ? Op::kRotl : Op::kBswap, type)) break;
    const uint32_t lowest = (reversed ? bytes.back() : bytes.front()).index;
    bool is_slice = one_source && TypeOf(source).is_scalar_int();
    for (uint32_t i = 0; i < bytes.size(); ++i) {
      is_slice &= bytes[reversed ? bytes.size() - 1 - i : i].index == lowest + i;
    }
    const NodeId whole = is_slice
                             ? Resize(Op::kZExt, BinaryImm(Op::kLShr, source, lowest * 8ULL), type)
                             : LoadBytes(bytes, type, reversed);
    if (whole != kNone) return reversed ? Unary(Op::kBswap, whole) : whole;
  }
  return kNone;
}

NodeId Combiner::GatherBytes(const NodeSpec& spec) {
  if (!IsWholeBytes(spec.type)) return kNone;
  std::array<ByteSource, kWordBytes> bytes;
  uint32_t size = spec.type.bytes();
  uint32_t budget = kGatherBudget;
  if (!TraceOperation(spec, std::span(bytes).first(size), budget)) return kNone;
  while (size > 0 && bytes[size - 1].is_zero()) --size;
  if (size < 2 || !std::has_single_bit(size)) return kNone;
  const NodeId whole = AssembleBytes(std::span(bytes).first(size), Type::Int(size * 8));
  return whole == kNone ? kNone : Resize(Op::kZExt, whole, spec.type);
}

}  // namespace dagd
