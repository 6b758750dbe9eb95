#include <algorithm>
#include <array>

#include "dagcore/graph/fold_lanes.h"

namespace dagd {
namespace {

using llvm::APInt;

Lane Resized(const Lane& lane, uint32_t width) {
  return {lane.bits.zextOrTrunc(width), lane.poison};
}

template <typename LaneAt>
Constant Tabulate(Type type, LaneAt lane_at) {
  Constant result{type, {}};
  result.lanes.reserve(type.lanes());
  for (uint32_t i = 0; i < type.lanes(); ++i) {
    result.lanes.push_back(Resized(lane_at(i), type.lane_bits()));
  }
  return result;
}

std::optional<Constant> EvaluateEachLane(const NodeSpec& spec, std::span<const Constant> operands) {
  const Type source = operands[0].type;
  const uint32_t lanes = spec.type.lanes();
  const uint32_t defined = Is(spec.op, kConversion) ? std::min(lanes, source.lanes()) : lanes;
  const bool alike = defined == lanes && std::ranges::all_of(operands, [](const Constant& operand) {
                       return operand.lanes.size() == 1;
                     });
  Constant result{spec.type, {}};
  llvm::SmallVector<Lane, 3> inputs(operands.size());
  for (uint32_t i = 0; i < (alike ? 1 : defined); ++i) {
    for (size_t j = 0; j < operands.size(); ++j) inputs[j] = operands[j].lane(i);
    std::optional<Lane> lane = EvaluateLane(spec, source, inputs);
    if (!lane) return std::nullopt;
    result.lanes.push_back(std::move(*lane));
  }
  if (!alike) result.lanes.resize(lanes, Lane::Poison(spec.type.lane_bits()));
  return result;
}

Constant Bitcast(const Constant& value, Type type) {
  const uint32_t from = value.type.lane_bits();
  const uint32_t to = type.lane_bits();
  if (from == to) return {type, value.lanes};
  APInt bits(type.bits(), 0);
  for (uint32_t i = 0; i < value.type.lanes(); ++i) bits.insertBits(value.lane(i).bits, i * from);
  return Tabulate(type, [&](uint32_t i) {
    Lane lane{bits.extractBits(to, i * to)};
    for (uint32_t j = i * to / from; j * from < (i + 1) * to; ++j) {
      lane.poison |= value.lane(j).poison;
    }
    return lane;
  });
}

Constant MaskBits(const Constant& value, Type type) {
  Lane result{APInt(type.bits(), 0)};
  for (uint32_t i = 0; i < value.type.lanes(); ++i) {
    result.bits.setBitVal(i, value.lane(i).bits.isNegative());
    result.poison |= value.lane(i).poison;
  }
  return {type, {result}};
}

std::optional<Constant> Reduce(const NodeSpec& spec, std::span<const Constant> operands) {
  const Constant& vector = operands.back();
  const Type element = vector.type.element();
  const NodeSpec step{static_cast<Op>(spec.imm), element, {}, spec.flags};
  std::optional<Lane> total = operands[0].lane(0);
  for (uint32_t i = operands.size() == 1 ? 1 : 0; i < vector.type.lanes(); ++i) {
    total = EvaluateLane(step, element, std::array{*total, vector.lane(i)});
    if (!total) return std::nullopt;
  }
  return Constant{spec.type, {Resized(*total, spec.type.bits())}};
}

}  // namespace

std::optional<Constant> Evaluate(const Function& function, const NodeSpec& spec,
                                 std::span<const Constant> operands) {
  if (IsLaneWise(spec.op)) return EvaluateEachLane(spec, operands);
  if (operands.empty()) return std::nullopt;
  const Type type = spec.type;
  const Constant& first = operands[0];
  const Constant& last = operands.back();
  const uint32_t source_lanes = first.type.lanes();
  const Lane poison = Lane::Poison(type.lane_bits());
  const auto of_both = [&](uint32_t i) {
    return i < source_lanes ? first.lane(i) : last.lane(i - source_lanes);
  };

  switch (spec.op) {
    case Op::kBitcast:
      return Bitcast(first, type);
    case Op::kBuildVector:
      return Tabulate(type, [&](uint32_t i) { return operands[i].lane(0); });
    case Op::kSplat:
      return Constant{type, {Resized(first.lane(0), type.lane_bits())}};
    case Op::kExtractLane:
    case Op::kInsertLane: {
      if (last.lane(0).poison || last.lane(0).bits.uge(source_lanes)) {
        return Constant{type, {poison}};
      }
      const uint32_t index = last.lane(0).bits.getZExtValue();
      return Tabulate(type, [&](uint32_t i) {
        if (spec.op == Op::kExtractLane) return first.lane(index);
        return i == index ? operands[1].lane(0) : first.lane(i);
      });
    }
    case Op::kShuffle: {
      const auto mask = function.shuffle_mask(type, spec.imm);
      return Tabulate(type, [&](uint32_t i) { return mask[i] < 0 ? poison : of_both(mask[i]); });
    }
    case Op::kConcat:
      return Tabulate(type, of_both);
    case Op::kSubvector:
      return Tabulate(type, [&](uint32_t i) { return first.lane(spec.imm + i); });
    case Op::kMaskBits:
      return MaskBits(first, type);
    case Op::kBitLanes:
      return Tabulate(type, [&](uint32_t i) {
        return Lane{first.lane(0).bits.extractBits(1, i).sext(type.lane_bits()),
                    first.lane(0).poison};
      });
    case Op::kReduce:
    case Op::kReduceOrdered:
      return Reduce(spec, operands);
    default:
      return std::nullopt;
  }
}

}  // namespace dagd
