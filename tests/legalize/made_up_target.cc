#include "tests/legalize/made_up_target.h"

#include <algorithm>
#include <vector>

namespace dagd {

using enum Op;
using enum Action;

MadeUpTarget::MadeUpTarget(Family family, uint64_t seed)
    : random_(seed), legal_in_four_(random_.Below(5)) {
  AddTypes(family);
  legality.has_runtime_library = family == Family::kProcessor;
  legality.allows_misaligned = family == Family::kProcessor;
  legality.has_extending_memory = family == Family::kGpu;
  legality.splits_branch_conditions = random_.OneIn(2);
  legality.min_free_shuffle_lane_bits = random_.Pick({0, 0, 8, 32});
  legality.min_jump_table_cases = random_.Pick({0, 4, 4});
  legality.max_inline_accesses = random_.Pick({2, 8});
  for (const Type type : legality.types()) {
    DeclareOperations(type);
    for (const Type from : legality.types()) DeclareConversions(type, from);
  }
}

void MadeUpTarget::AddTypes(Family family) {
  for (const Type type : {kI1, kI16, kI32, kI64, kF16, kBF16, kF32, kF64}) legality.AddType(type);
  if (family == Family::kGpu) {
    legality.AddType(Type::Vector(kF16, 2));
    if (random_.OneIn(2)) legality.AddType(Type::Vector(kI16, 2));
    if (random_.OneIn(2)) legality.AddType(Type::Vector(kI8, 4));
    return;
  }
  for (const Type type : {kI8, kF80, kF128}) legality.AddType(type);
  const uint32_t widest = random_.Pick({128, 128, 256, 512});
  for (uint32_t bits = 128; bits <= widest; bits *= 2) {
    for (const Type lane : {kI8, kI16, kI32, kI64, kF32, kF64}) {
      legality.AddType(Type::Vector(lane, bits / lane.bits()));
    }
  }
}

Action MadeUpTarget::SomeAction() {
  if (random_.Below(4) < legal_in_four_) return kLegal;
  return random_.OneIn(2) ? kExpand : random_.Pick({kPromote, kSplit, kUnroll, kLibcall, kCustom});
}

void MadeUpTarget::DeclareOperations(Type type) {
  for (size_t i = 0; i < kNumOps; ++i) {
    const auto op = static_cast<Op>(i);
    if (Is(op, kHint)) continue;
    Action action = SomeAction();
    if (action == kSplit && !legality.IsLegal(type.WithLanes(type.lanes() / 2))) action = kExpand;
    legality.Set(action, {op}, {type});
  }
  // What every target must have.
  legality.Set(kLegal, {kLoad, kStore}, {type});
  if (type.is_int()) legality.Set(kLegal, {kAnd, kOr, kXor}, {type});
  if (type == kI32 || type == kI64) legality.Set(kLegal, {kCmpXchg}, {type});
  if (type == kI64) legality.Set(kLegal, {kAdd, kSub, kMul, kShl, kLShr, kAShr, kICmp}, {type});
  if (type.is_vector()) legality.Set(kLegal, {kBuildVector, kExtractLane}, {type});
  if (type.bits() >= 128) legality.Set(kLegal, {kShuffle, kConcat, kSubvector}, {type});
  if (type == kF32 || type == kF64 || type == kF80) {
    legality.Set(kLegal, {kFAdd, kFSub, kFMul, kFDiv, kFCmp}, {type});
    if (legality.has_runtime_library) return;
    legality.Set(kLegal, {kSqrt, kFma, kFloor, kCeil, kFTrunc, kRint}, {type});
  }
}

void MadeUpTarget::DeclareConversions(Type to, Type from) {
  const auto set = [&](Action action, std::initializer_list<Op> ops) {
    for (const Op op : ops) legality.SetConversion(action, op, to, from);
  };
  for (auto op = static_cast<size_t>(kTrunc); op < static_cast<size_t>(kBitcast); ++op) {
    set(random_.Below(4) < legal_in_four_ ? kLegal : random_.Pick({kExpand, kCustom}),
        {static_cast<Op>(op)});
  }
  if (to.is_vector() == from.is_vector() || to.bits() < 128 || !random_.OneIn(4)) {
    set(kLegal, {kBitcast});
  }
  if (to.is_vector() || from.is_vector()) return;
  if (to != kI1 && from != kI1) set(kLegal, {kTrunc, kZExt});
  const auto is_native = [&](Type type) {
    return type == kF32 || type == kF64 || type == kF80 ||
           (type == kF16 && !legality.has_runtime_library);
  };
  if (is_native(to) && is_native(from)) set(kLegal, {kFpExt, kFpTrunc});
  if (is_native(to) && from == kI64) set(kLegal, {kSToFp});
  if (is_native(from) && to == kI64) set(kLegal, {kFpToS});
}

std::string MadeUpTarget::FindIllegalNode(const Function& function) const {
  const Graph& graph = function.graph;
  std::vector<uint32_t> uses;
  graph.CountUses(uses);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (uses[id] == 0) continue;
    const auto operand_type = [&](uint32_t i) { return graph[graph.operand(id, i)].type; };
    Action action = kLegal;
    if (Is(node.op, kConversion)) {
      action = legality.GetConversion(node.op, node.type, operand_type(0));
    } else if (Is(node.op, kPredicate) || node.op == kExtractLane || node.op == kMaskBits ||
               node.op == kReduce || node.op == kSwitch) {
      action = legality.Get(node.op, operand_type(0));
    } else if (node.op == kStore || node.op == kMaskedStore || node.op == kCompressStore ||
               node.op == kScatter) {
      action = legality.Get(node.op, operand_type(1));
    } else if (!Is(node.op, kFloating | kPinned | kTerminator | kHasSignature) &&
               node.op != kFreeze) {
      action = legality.Get(node.op, node.type);
    }
    const bool is_misaligned = (node.op == kLoad || node.op == kStore) &&
                               !legality.allows_misaligned &&
                               (1U << node.access().align_log2) < node.access().type.bytes();
    if (action != kLegal || is_misaligned ||
        (!node.type.is_none() && !legality.IsLegal(node.type))) {
      return std::string(OpName(node.op)) + " " + node.type.ToString();
    }
  }
  return "";
}

}  // namespace dagd
