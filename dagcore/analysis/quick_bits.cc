#include "dagcore/analysis/quick_bits.h"

#include <array>

#include "dagcore/analysis/bit_transfer.h"

namespace dagd {
namespace {

constexpr uint32_t kMaxDepth = 6;

QuickBits::Bits Pack(const BitFacts& facts) {
  return {facts.known.Zero.getZExtValue(), facts.known.One.getZExtValue(), facts.sign_bits};
}

}  // namespace

void QuickBits::Reset(bool trust_flags) {
  trust_flags_ = trust_flags;
  places_.clear();
  bits_.clear();
}

QuickBits::Bits QuickBits::Lookup(NodeId id, uint32_t depth) {
  if (id < places_.size() && places_[id] != kNone) return bits_[places_[id]];
  const Graph& graph = builder_.graph();
  const Node& node = graph[id];
  if (node.type.lane_bits() > 64) return {};
  if (!HasBitTransfer(node.op)) return Pack(OwnBits(builder_.function(), graph, node));
  if (depth == kMaxDepth) return {};
  const Bits bits = Transfer(graph.spec(id), depth);
  if (id >= places_.size()) places_.resize(graph.size(), kNone);
  places_[id] = bits_.size();
  bits_.push_back(bits);
  return bits;
}

QuickBits::Bits QuickBits::Transfer(const NodeSpec& spec, uint32_t depth) {
  if (spec.type.lane_bits() > 64) return {};
  std::array<BitFacts, Node::kInlineOperands> operands;
  for (size_t i = 0; i < spec.operands.size(); ++i) {
    const Type type = builder_.TypeOf(spec.operands[i]);
    const uint32_t width = type.lane_bits();
    if (width > 64 || (type.is_vector() && type.lanes() != spec.type.lanes())) return {};
    const Bits bits = Lookup(spec.operands[i], depth + 1);
    operands[i].known.Zero = llvm::APInt(width, bits.zero);
    operands[i].known.One = llvm::APInt(width, bits.one);
    operands[i].sign_bits = bits.sign_bits;
  }
  NodeSpec trusted = spec;
  if (!trust_flags_) trusted.flags = 0;
  return Pack(TransferBits(trusted, std::span(operands).first(spec.operands.size())));
}

}  // namespace dagd
