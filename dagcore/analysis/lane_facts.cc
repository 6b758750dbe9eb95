#include "dagcore/analysis/lane_facts.h"

#include <algorithm>
#include <array>

#include "dagcore/analysis/fact_transfer.h"
#include "dagcore/graph/builder.h"
#include "dagcore/graph/fold_lanes.h"
#include "llvm/ADT/APFloat.h"

namespace dagd {
namespace {

using Operands = std::span<const LaneFacts* const>;

// A scalar may be wider than the lane that it goes to or comes from.
Fact Resized(const Fact& fact, uint32_t width) {
  if (fact.width() == width) return fact;
  return TransferFact({fact.width() > width ? Op::kTrunc : Op::kAnyExt, Type::Int(width), {}},
                      {&fact, 1});
}

template <typename FactAt>
LaneFacts Tabulate(Type type, FactAt fact_at) {
  LaneFacts result;
  for (uint32_t i = 0; i < type.lanes(); ++i) {
    const Fact fact = Resized(fact_at(i), type.lane_bits());
    if (i == 0 || type.lanes() <= LaneFacts::kMaxLanes) {
      result.lanes.push_back(fact);
    } else {
      result.lanes[0] = result.lanes[0] | fact;
    }
  }
  return result;
}

Fact OwnFact(const Function& function, const Node& node) {
  Fact fact(OwnBits(function, function.graph, node));
  if (node.type.is_float() && fact.known().isConstant()) {
    fact.AddNeverNan(!llvm::APFloat(SemanticsOf(node.type), fact.known().getConstant()).isNaN());
  }
  const bool is_object = node.op == Op::kFrameAddress || node.op == Op::kAlloca ||
                         (node.op == Op::kSymbol && function.symbols[node.imm].space == 0 &&
                          (function.symbols[node.imm].flags & kExternWeak) == 0);
  return is_object ? Constrain(fact, kNe, Fact::Exactly(llvm::APInt(fact.width(), 0))) : fact;
}

// `x & -x` keeps the lowest set bit.
bool KeepsLowestBit(const Graph& graph, const Node& node) {
  const auto negates = [&](NodeId a, NodeId b) {
    const Node& negation = graph[a];
    return negation.op == Op::kSub && negation.slots[1] == b &&
           graph[negation.slots[0]].op == Op::kConst && graph[negation.slots[0]].imm == 0;
  };
  return node.op == Op::kAnd &&
         (negates(node.slots[0], node.slots[1]) || negates(node.slots[1], node.slots[0]));
}

LaneFacts TransferEachLane(const Graph& graph, NodeId id, Operands operands) {
  const NodeSpec spec = graph.spec(id);
  const uint32_t lanes = spec.type.lanes();
  const uint32_t defined = Is(spec.op, kConversion) ? graph[spec.operands[0]].type.lanes() : lanes;
  const bool alike = defined >= lanes && std::ranges::all_of(operands, [](const LaneFacts* facts) {
                       return facts->lanes.size() == 1;
                     });
  llvm::SmallVector<Fact, 3> inputs;
  LaneFacts result = Tabulate(alike ? spec.type.element() : spec.type, [&](uint32_t i) {
    if (i >= defined) return Fact::Unknown(spec.type.lane_bits());
    inputs.clear();
    for (const LaneFacts* operand : operands) inputs.push_back(operand->lane(i));
    return TransferFact(spec, inputs).AddAtMostOneBit(KeepsLowestBit(graph, graph[id]));
  });
  // Floating point may give each lane a NaN of its own, and arbitrary bits may differ too.
  result.is_splat = spec.type.is_vector() && defined >= lanes && spec.type.is_int() &&
                    spec.op != Op::kFreeze && spec.op != Op::kAnyExt;
  for (size_t i = 0; i < operands.size(); ++i) {
    result.is_splat &= operands[i]->is_splat || !graph[spec.operands[i]].type.is_vector();
  }
  return result;
}

LaneFacts Bitcast(const LaneFacts& source, Type from, Type to) {
  const uint32_t width = to.lane_bits();
  if (from.lane_bits() == width) {
    LaneFacts result = source;
    for (Fact& lane : result.lanes) {
      if (lane.never_nan()) lane = Fact(lane.bits());
    }
    return result;
  }
  if (std::max(from.lanes(), to.lanes()) > LaneFacts::kMaxLanes) return {{Fact::Unknown(width)}};
  llvm::KnownBits whole(to.bits());
  for (uint32_t i = 0; i < from.lanes(); ++i) {
    whole.insertBits(source.lane(i).known(), i * from.lane_bits());
  }
  return Tabulate(to, [&](uint32_t i) { return Fact({whole.extractBits(width, i * width)}); });
}

LaneFacts Reduce(const NodeSpec& spec, const LaneFacts& vector, Type type) {
  Fact total = vector.lane(0);
  for (uint32_t i = 1; i < type.lanes(); ++i) {
    total = TransferFact({static_cast<Op>(spec.imm), type.element(), {}},
                         std::array{total, vector.lane(i)});
  }
  return {{Resized(total, spec.type.bits())}};
}

}  // namespace

Fact LaneFacts::Common() const {
  Fact common = lanes[0];
  for (const Fact& fact : lanes) common = common | fact;
  return common;
}

LaneFacts TransferLanes(const Function& function, NodeId id, Operands operands) {
  const Graph& graph = function.graph;
  const NodeSpec spec = graph.spec(id);
  const Type type = spec.type;
  const uint32_t width = type.lane_bits();
  if (operands.empty()) {
    const bool is_constant = spec.op == Op::kConst || spec.op == Op::kWideConst;
    return {{OwnFact(function, graph[id])}, type.is_vector() && is_constant};
  }
  if (IsLaneWise(spec.op)) return TransferEachLane(graph, id, operands);

  const LaneFacts& first = *operands.front();
  const LaneFacts& last = *operands.back();
  const Type source = graph[spec.operands[0]].type;
  const auto of_both = [&](uint32_t i) {
    return i < source.lanes() ? first.lane(i) : last.lane(i - source.lanes());
  };
  const auto may_be_index = [&](uint32_t i) {
    return last.lane(0).Contains(llvm::APInt(last.lane(0).width(), i));
  };
  switch (spec.op) {
    case Op::kBitcast:
      return Bitcast(first, source, type);
    case Op::kBuildVector: {
      LaneFacts result = Tabulate(type, [&](uint32_t i) { return operands[i]->lane(0); });
      result.is_splat =
          std::ranges::all_of(spec.operands, [&](NodeId lane) { return lane == spec.operands[0]; });
      return result;
    }
    case Op::kSplat:
      return {{Resized(first.lane(0), width)}, true};
    case Op::kExtractLane: {
      Fact fact = first.lanes.size() == 1 ? first.lane(0) : Fact::Empty(source.lane_bits());
      for (uint32_t i = 0; i < first.lanes.size(); ++i) {
        if (may_be_index(i)) fact = fact | first.lane(i);
      }
      return {{Resized(fact, width)}};
    }
    case Op::kInsertLane: {
      const Fact value = Resized(operands[1]->lane(0), width);
      if (type.lanes() > LaneFacts::kMaxLanes) return {{first.lane(0) | value}};
      return Tabulate(type, [&](uint32_t i) {
        if (!may_be_index(i)) return last.lane(0).is_empty() ? Fact::Empty(width) : first.lane(i);
        return last.lane(0).known().isConstant() ? value : value | first.lane(i);
      });
    }
    case Op::kShuffle: {
      const auto mask = function.shuffle_mask(type, spec.imm);
      LaneFacts result = Tabulate(
          type, [&](uint32_t i) { return mask[i] < 0 ? Fact::Unknown(width) : of_both(mask[i]); });
      result.is_splat = std::ranges::all_of(mask, [&](int32_t pick) {
        return pick >= 0 && static_cast<uint32_t>(pick) < source.lanes() &&
               (first.is_splat || pick == mask[0]);
      });
      return result;
    }
    case Op::kConcat:
      return Tabulate(type, of_both);
    case Op::kSubvector:
      return Tabulate(type, [&](uint32_t i) { return first.lane(spec.imm + i); });
    case Op::kReduce:
      if (type.is_int()) return Reduce(spec, first, source);
      [[fallthrough]];
    default:
      return {{OwnFact(function, graph[id])}};
  }
}

}  // namespace dagd
