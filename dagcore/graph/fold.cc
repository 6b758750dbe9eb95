#include "dagcore/graph/fold.h"

#include <algorithm>
#include <array>

#include "dagcore/graph/fold_lanes.h"

namespace dagd {
namespace {

// Folding writes out every lane, so a chain of steps on a longer vector would take quadratic time.
constexpr uint32_t kMaxFoldedLanes = 256;

bool IsLeafConstant(const Node& node) {
  return node.op == Op::kConst || node.op == Op::kWideConst || node.op == Op::kUndef;
}

bool IsConstant(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  if (node.op != Op::kBuildVector) return IsLeafConstant(node);
  return node.num_operands <= kMaxFoldedLanes &&
         std::ranges::all_of(graph.operands(node),
                             [&](NodeId lane) { return IsLeafConstant(graph[lane]); });
}

// Whether an undefined lane can give any value in the result. Elsewhere zero stands in for it.
bool KeepsUndefined(Op op) {
  return op == Op::kAdd || op == Op::kSub || op == Op::kTrunc || op == Op::kAnyExt ||
         op == Op::kFNeg || (op >= Op::kBuildVector && op <= Op::kSubvector);
}

Constant Read(const DagBuilder& builder, NodeId id, bool keep_undefined) {
  Constant constant{builder.TypeOf(id), {}};
  const uint32_t width = constant.type.lane_bits();
  const bool is_list = builder.node(id).op == Op::kBuildVector;
  for (const NodeId lane : is_list ? builder.graph().operands(id) : std::span(&id, 1)) {
    const Node& leaf = builder.node(lane);
    constant.lanes.push_back(leaf.op == Op::kUndef
                                 ? Lane{llvm::APInt(width, 0), keep_undefined}
                                 : Lane{ConstValue(builder.function(), leaf).trunc(width)});
  }
  return constant;
}

NodeId Leaf(DagBuilder& builder, Type type, const Lane& lane) {
  return lane.poison ? builder.Undef(type) : builder.Const(type, lane.bits);
}

// The leaf for a constant whose defined lanes are all alike, or kNone.
NodeId Uniform(DagBuilder& builder, const Constant& constant) {
  const Lane* common = constant.lanes.data();
  for (const Lane& lane : constant.lanes) {
    if (lane.poison) continue;
    if (!common->poison && common->bits != lane.bits) return kNone;
    common = &lane;
  }
  return Leaf(builder, constant.type, *common);
}

// The common case, without the lists of lanes: every operand is one machine word.
NodeId FoldWords(DagBuilder& builder, const NodeSpec& spec) {
  std::array<Lane, Node::kInlineOperands> lanes;
  for (size_t i = 0; i < spec.operands.size(); ++i) {
    const Node& operand = builder.node(spec.operands[i]);
    lanes[i].bits = llvm::APInt(operand.type.lane_bits(), operand.imm);
  }
  const std::optional<Lane> lane = EvaluateLane(spec, builder.TypeOf(spec.operands[0]),
                                                std::span(lanes).first(spec.operands.size()));
  return lane ? Leaf(builder, spec.type, *lane) : kNone;
}

}  // namespace

NodeId Fold(DagBuilder& builder, const NodeSpec& spec) {
  const Graph& graph = builder.graph();
  bool words = true;
  for (const NodeId operand : spec.operands) {
    if (!IsConstant(graph, operand)) return kNone;
    words &= graph[operand].op == Op::kConst;
  }
  if (words && IsLaneWise(spec.op)) return FoldWords(builder, spec);
  const Node& first = graph[spec.operands[0]];
  if (spec.op == Op::kBitcast && first.op == Op::kUndef) return builder.Undef(spec.type);
  if (std::max(spec.type.lanes(), first.type.lanes()) > kMaxFoldedLanes && spec.op != Op::kSplat &&
      spec.op != Op::kBuildVector) {
    return kNone;
  }

  llvm::SmallVector<Constant, 3> operands;
  for (const NodeId operand : spec.operands) {
    operands.push_back(Read(builder, operand, KeepsUndefined(spec.op)));
  }
  const std::optional<Constant> result = Evaluate(builder.function(), spec, operands);
  if (!result) return kNone;
  const NodeId uniform = Uniform(builder, *result);
  if (uniform != kNone || spec.op == Op::kBuildVector) return uniform;
  llvm::SmallVector<NodeId, 16> lanes;
  for (const Lane& lane : result->lanes) lanes.push_back(Leaf(builder, spec.type.element(), lane));
  return builder.Make(NodeSpec{Op::kBuildVector, spec.type, lanes});
}

}  // namespace dagd
