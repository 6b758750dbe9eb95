// Truncation by the saturating packs, and what is known of a vector's bytes, which says when they
// do not saturate.

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "llvm/ADT/SmallVector.h"
#include "targets/x86/select/selector.h"

namespace dagd::x86 {
namespace {

constexpr int kMaxNarrowingDepth = 6;

// A bit for each of the top `count` bytes of every lane.
uint64_t TopBytes(Type type, uint32_t count) {
  const uint32_t size = type.element().bytes();
  return ~0ULL / LowMask(size) * (LowMask(count) << (size - count)) & LowMask(type.bytes());
}

bool Covers(uint64_t known, uint64_t wanted) { return (wanted & ~known) == 0; }

struct Clamp {
  NodeId value;
  int64_t low;
  int64_t high;
};

std::optional<Clamp> AsClamp(const Graph& graph, NodeId id) {
  const auto bound = [&](const Node& node) -> std::optional<int64_t> {
    if ((node.op != Op::kSMin && node.op != Op::kSMax) || graph[node.slots[1]].op != Op::kConst) {
      return std::nullopt;
    }
    return SignExtend(graph[node.slots[1]].imm, node.type.lane_bits());
  };
  const Node& outer = graph[id];
  const auto last = bound(outer);
  if (!last) return std::nullopt;
  const Node& inner = graph[outer.slots[0]];
  const auto first = bound(inner);
  if (!first || inner.op == outer.op) return std::nullopt;
  const Clamp clamp = outer.op == Op::kSMin ? Clamp{inner.slots[0], *first, *last}
                                            : Clamp{inner.slots[0], *last, *first};
  return clamp.low <= clamp.high ? std::optional(clamp) : std::nullopt;
}

// A bit for each byte of a vector.
struct ByteFacts {
  uint64_t zero = 0;
  uint64_t sign = 0;  // Each of its bits is the top bit of the byte below.

  static ByteFacts InLanes(Type type, uint32_t leading_zeros, uint32_t sign_bits) {
    return {TopBytes(type, leading_zeros / 8),
            TopBytes(type, (std::max({sign_bits, leading_zeros, 1U}) - 1) / 8)};
  }

  static ByteFacts OfValue(Type type, int64_t value) {
    const uint32_t same =
        std::countl_zero<uint64_t>(value < 0 ? ~value : value) - (64 - type.lane_bits());
    return InLanes(type, value < 0 ? 0 : same, same);
  }

  ByteFacts operator&(ByteFacts other) const { return {zero & other.zero, sign & other.sign}; }
};

ByteFacts FactsOf(const Function& function, NodeId id, int depth = kMaxNarrowingDepth);

ByteFacts FactsOfShuffle(const Function& function, const Node& shuffle, int depth) {
  const std::array inputs = {FactsOf(function, shuffle.slots[0], depth),
                             FactsOf(function, shuffle.slots[1], depth)};
  const uint32_t size = shuffle.type.element().bytes();
  const uint32_t lanes = shuffle.type.lanes();
  ByteFacts facts;
  uint32_t to = 0;
  for (const int32_t pick : function.shuffle_mask(shuffle.type, shuffle.imm)) {
    if (pick >= 0) {
      const ByteFacts& input = inputs[pick / lanes];
      const uint32_t from = pick % lanes * size;
      facts.zero |= (input.zero >> from & LowMask(size)) << to;
      facts.sign |= (input.sign >> from & (LowMask(size) - 1)) << to;
    }
    to += size;
  }
  return facts;
}

ByteFacts FactsOfOperation(const Function& function, NodeId id, int depth) {
  const Graph& graph = function.graph;
  const Node& node = graph[id];
  const Type type = node.type;
  const uint32_t bits = type.lane_bits();
  const auto operand = [&](uint32_t i) { return FactsOf(function, node.slots[i], depth); };
  const auto amount = [&] {
    const Node& count = graph[node.slots[1]];
    return static_cast<uint32_t>(count.op == Op::kConst && count.imm < bits ? count.imm : 0);
  };
  const ByteFacts within_lanes = {~0ULL, TopBytes(type, bits / 8 - 1)};
  if (const auto clamp = AsClamp(graph, id)) {
    return ByteFacts::OfValue(type, clamp->low) & ByteFacts::OfValue(type, clamp->high);
  }
  switch (node.op) {
    case Op::kConst:
      return ByteFacts::OfValue(type, SignExtend(node.imm, bits));
    case Op::kICmp:
    case Op::kFCmp:
      return ByteFacts::InLanes(type, 0, bits);
    case Op::kLShr:
      return ByteFacts::InLanes(type, amount(), 0);
    case Op::kAShr:
      return ByteFacts::InLanes(type, 0, amount() + 1);
    case Op::kZExt:
      return ByteFacts::InLanes(type, bits - graph[node.slots[0]].type.lane_bits(), 0);
    case Op::kSExt:
      return ByteFacts::InLanes(type, 0, bits - graph[node.slots[0]].type.lane_bits() + 1);
    case Op::kAnd: {
      const ByteFacts left = operand(0);
      const ByteFacts right = operand(1);
      return {left.zero | right.zero, left.sign & right.sign};
    }
    case Op::kAdd:
    case Op::kSub: {
      const std::array sides = {operand(0), operand(1)};
      const auto has_spare = [&](uint32_t bytes) {
        return std::ranges::all_of(sides, [&](const ByteFacts& side) {
          return Covers(side.zero, TopBytes(type, bytes)) ||
                 Covers(side.sign, TopBytes(type, bytes));
        });
      };
      uint32_t spare = bits / 8 - 1;
      while (!has_spare(spare)) --spare;
      return ByteFacts::InLanes(type, 0, std::max(8 * spare, 1U) - 1);
    }
    case Op::kOr:
    case Op::kXor:
      return operand(0) & operand(1);
    case Op::kSMin:
    case Op::kSMax:
    case Op::kUMax:
      return operand(0) & operand(1) & within_lanes;
    case Op::kUMin:
      return graph[node.slots[1]].op == Op::kConst ? ByteFacts{operand(1).zero} : ByteFacts{};
    case Op::kSelect:
      return operand(1) & operand(2) & within_lanes;
    case Op::kBitcast:
      return operand(0);
    case Op::kSubvector: {
      const ByteFacts whole = operand(0);
      const uint32_t first = node.imm * bits / 8;
      return {whole.zero >> first, whole.sign >> first & ~1ULL};
    }
    case Op::kShuffle:
      return FactsOfShuffle(function, node, depth);
    default:
      return {};
  }
}

ByteFacts FactsOf(const Function& function, NodeId id, int depth) {
  if (depth == 0 || !function.graph[id].type.is_vector()) return {};
  ByteFacts facts = FactsOfOperation(function, id, depth - 1);
  facts.sign |= facts.zero & facts.zero << 1;
  return facts;
}

}  // namespace

// A shuffle that keeps the low byte or word of each lane of its inputs.
class PackSelector {
 public:
  PackSelector(X86Selector& selector, const NodeSpec& root, uint32_t stride)
      : s_(selector), type_(root.type), wide_(Lanes(type_, Type::Int(type_.lane_bits() * stride))) {
    const auto mask = s_.function().shuffle_mask(type_, root.imm);
    const uint32_t size = type_.element().bytes();
    for (uint32_t side = 0; side < 2; ++side) {
      uint64_t dropped = 0;
      for (const int32_t pick : mask) {
        if (pick < 0 || pick / mask.size() != side) continue;
        dropped |= LowMask((stride - 1) * size) << (pick % mask.size() + 1) * size;
      }
      if (dropped == 0) continue;
      const ByteFacts facts = FactsOf(s_.function(), root.operands[side]);
      fits_signed_ &= Covers(facts.sign, dropped);
      fits_unsigned_ &= Covers(facts.zero, dropped);
      inputs_.push_back(Trace(root.operands[side]));
    }
  }

  Reg Select() {
    if (const Reg clamped = TryClamp(); clamped != kNoReg) return clamped;
    const auto as_is = [&](const Input& input) { return Take(input, input.value); };
    const bool to_words = type_.lane_bits() == 16;
    if (fits_signed_) return Pack(/*is_signed=*/true, as_is);
    if (fits_unsigned_ && (!to_words || s_.has.sse41)) return Pack(/*is_signed=*/false, as_is);
    if (to_words && std::ranges::all_of(inputs_, [&](const Input& i) { return IsHighWord(i); })) {
      return Pack(/*is_signed=*/true, [&](const Input& input) {
        return s_.Emit(type_, X86::PSRADri, Take(input, s_.node(input.value).slots[0]),
                       Immediate{16});
      });
    }
    // Otherwise a plain shuffle does as well.
    if ((inputs_.size() == 1 && s_.has.ssse3) || (to_words && !s_.has.sse41)) return kNoReg;
    return Pack(/*is_signed=*/false, [&](const Input& input) {
      return s_.Emit(type_, X86::PANDrr, as_is(input), s_.Splat(wide_, LowMask(type_.lane_bits())));
    });
  }

 private:
  // The vector that an operand is a part or another view of.
  struct Input {
    NodeId value;
    uint32_t first_bit = 0;
  };

  Input Trace(NodeId id) const {
    Input input{id};
    for (int step = 0; step < kMaxNarrowingDepth; ++step) {
      const Node& node = s_.node(input.value);
      if (node.op != Op::kBitcast && node.op != Op::kSubvector) break;
      if (!s_.TypeOf(node.slots[0]).is_vector()) break;
      if (node.op == Op::kSubvector) input.first_bit += node.imm * node.type.lane_bits();
      input.value = node.slots[0];
    }
    return input;
  }

  // The input's part of `id`, which has the same size as its vector.
  Reg Take(const Input& input, NodeId id) {
    return s_.Subvector(s_.TypeOf(id), s_.R(id), type_.bits(), input.first_bit);
  }

  bool HasWideLanes(const Input& input) const {
    return s_.TypeOf(input.value).element() == wide_.element();
  }

  bool IsHighWord(const Input& input) const {
    const Node& shift = s_.node(input.value);
    return HasWideLanes(input) && shift.op == Op::kLShr &&
           s_.node(shift.slots[1]).op == Op::kConst && s_.node(shift.slots[1]).imm == 16;
  }

  template <typename Prepare>
  Reg Pack(bool is_signed, Prepare prepare) {
    Reg first = prepare(inputs_[0]);
    Reg second = inputs_.size() == 1 ? first : prepare(inputs_[1]);
    if (type_.lane_bits() == 8 && wide_.lane_bits() == 32) {
      first = second = s_.Emit(type_, X86::PACKSSDWrr, first, second);
    }
    const uint16_t to_bytes = is_signed ? X86::PACKSSWBrr : X86::PACKUSWBrr;
    const uint16_t to_words = is_signed ? X86::PACKSSDWrr : X86::PACKUSDWrr;
    const Reg packed = s_.Emit(type_, type_.lane_bits() == 8 ? to_bytes : to_words, first, second);
    return type_.bits() == 128 ? packed : s_.Emit(type_, X86::VPERMQYri, packed, Immediate{0xd8});
  }

  Reg TryClamp() {
    const auto clamp_of = [&](const Input& input) {
      return HasWideLanes(input) ? AsClamp(s_.graph(), input.value) : std::nullopt;
    };
    const auto clamp = clamp_of(inputs_.front());
    const auto other = clamp_of(inputs_.back());
    if (!clamp || !other || clamp->low != other->low || clamp->high != other->high) return kNoReg;
    const auto unclamped = [&](const Input& input) { return Take(input, clamp_of(input)->value); };
    const auto most = static_cast<int64_t>(LowMask(type_.lane_bits() - 1));
    const bool to_words = type_.lane_bits() == 16;
    if (clamp->low == 0 && clamp->high == 2 * most + 1 && (!to_words || s_.has.sse41)) {
      return Pack(/*is_signed=*/false, unclamped);
    }
    const bool is_exact = clamp->low == ~most && clamp->high == most;
    if (!is_exact && (!to_words || clamp->low < ~most || clamp->high > most)) return kNoReg;
    Reg packed = Pack(/*is_signed=*/true, unclamped);
    if (clamp->low != ~most) {
      packed = s_.Emit(type_, X86::PMAXSWrr, packed, s_.Splat(type_, clamp->low));
    }
    if (clamp->high == most) return packed;
    return s_.Emit(type_, X86::PMINSWrr, packed, s_.Splat(type_, clamp->high));
  }

  X86Selector& s_;
  Type type_;
  Type wide_;
  llvm::SmallVector<Input, 2> inputs_;
  bool fits_signed_ = true;
  bool fits_unsigned_ = true;
};

uint32_t X86Selector::TryPack(const NodeSpec& root) {
  const Type type = root.type;
  const auto mask = function().shuffle_mask(type, root.imm);
  if (mask[1] < 0 || (type.bits() != 128 && (type.bits() != 256 || !has.avx2))) return kNone;
  const uint32_t stride = mask[1];
  const bool has_pack =
      stride == 2 ? type.lane_bits() <= 16 : stride == 4 && type == Type::Vector(kI8, 16);
  if (!has_pack) return kNone;
  for (uint32_t i = 0; i < mask.size(); ++i) {
    if (mask[i] >= 0 && static_cast<uint32_t>(mask[i]) != i * stride) return kNone;
  }
  const Reg packed = PackSelector(*this, root, stride).Select();
  return packed == kNoReg ? kNone : packed;
}

bool X86Selector::HasZeroHighHalves(NodeId id) const {
  const Type type = TypeOf(id);
  return Covers(FactsOf(function(), id).zero, TopBytes(type, type.lane_bits() / 16));
}

bool X86Selector::HasSignedLowHalves(NodeId id) const {
  const Type type = TypeOf(id);
  return Covers(FactsOf(function(), id).sign, TopBytes(type, type.lane_bits() / 16));
}

}  // namespace dagd::x86
