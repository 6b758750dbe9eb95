#include "dagcore/graph/verifier.h"

#include <algorithm>
#include <string>
#include <utility>

#include "dagcore/graph/dominators.h"
#include "dagcore/support/error.h"

namespace dagd {
namespace {

bool Within(Op op, Op first, Op last) { return op >= first && op <= last; }

template <typename Table>
bool Fits(Range range, const Table& table) {
  return range.begin <= table.size() && range.size <= table.size() - range.begin;
}

class Verifier {
 public:
  Verifier(const Function& function, Stage stage)
      : function_(function), graph_(function.graph), stage_(stage) {}

  void Run(const std::function<bool(const Node&)>& is_legal) {
    CheckBlocks();
    for (id_ = 0; id_ < graph_.size(); ++id_) {
      Expect(std::ranges::all_of(graph_.operands(id_),
                                 [&](NodeId used) { return used < graph_.size(); }),
             "an operand is no node");
    }
    std::vector<uint32_t> uses;
    graph_.CountUses(uses);
    dominators_.Compute(graph_);
    for (id_ = 0; id_ < graph_.size(); ++id_) {
      if (uses[id_] == 0) continue;
      CheckPlace();
      CheckTypes();
      Expect(!is_legal || is_legal(node()), "it is not legal");
    }
  }

 private:
  const Node& node() const { return graph_[id_]; }
  Type OperandType(uint32_t index) const { return graph_[graph_.operand(id_, index)].type; }
  bool types_legalized() const { return stage_ >= Stage::kLegalizeTypes; }

  void Expect(bool holds, const char* fault) const {
    if (holds) return;
    std::string place = "block b" + std::to_string(block_);
    if (id_ != kNone) {
      place = "t" + std::to_string(id_) + " = " + std::string(OpName(node().op)) + " " +
              node().type.ToString() + " (";
      for (const NodeId used : graph_.operands(id_)) {
        place += (place.back() == '(' ? "t" : ", t") + std::to_string(used);
        if (used < graph_.size()) place += " " + graph_[used].type.ToString();
      }
      place += ")";
    }
    InternalError("invalid DAG after stage " +
                  std::string(kStageNames[static_cast<size_t>(stage_)]) + ": " + place + ": " +
                  fault);
  }

  void CheckBlocks() {
    Expect(!graph_.blocks.empty() && graph_.predecessors(0).empty(), "there is no proper entry");
    Expect(graph_.homes.size() == graph_.size() && graph_.origins.size() == graph_.size(),
           "the node tables differ in size");
    std::vector<BlockId> last_from(graph_.blocks.size(), kNone);
    size_t edges = 0;
    size_t predecessors = 0;
    NodeId previous_end = 0;
    for (block_ = 0; block_ < graph_.blocks.size(); ++block_) {
      const Block& block = graph_.blocks[block_];
      Expect(previous_end <= block.begin && block.begin < block.end && block.end <= graph_.size() &&
                 Is(graph_[block.terminator()].op, kTerminator),
             "it does not end in a terminator");
      previous_end = block.end;
      Expect(block_ == 0 || last_from[block_] != kNone, "no earlier block leads to it");
      for (const Edge& edge : graph_.edges(block_)) {
        Expect(edge.target < graph_.blocks.size(), "an edge leads to no block");
        Expect(std::exchange(last_from[edge.target], block_) != block_,
               "two edges have one target");
        Expect(std::ranges::binary_search(graph_.predecessors(edge.target), block_),
               "a successor does not list it as a predecessor");
      }
      edges += block.edges.size;
      predecessors += block.predecessors.size;
      bool past_phis = false;
      for (id_ = block.begin; id_ < block.end; ++id_) {
        if (Is(node().op, kFloating)) continue;
        Expect(graph_.homes[id_] == block_, "it stands outside its home");
        Expect(Is(node().op, kTerminator) == (id_ == block.terminator()), "it ends a block early");
        Expect(node().op != Op::kPhi || !past_phis, "it follows a node that is no phi");
        past_phis = node().op != Op::kPhi;
      }
      id_ = kNone;
    }
    Expect(edges == predecessors, "predecessors and edges differ in number");
  }

  void CheckPlace() {
    if (Is(node().op, kFloating)) return;
    block_ = graph_.homes[id_];
    Expect(block_ < graph_.blocks.size() && graph_.blocks[block_].begin <= id_ &&
               id_ < graph_.blocks[block_].end,
           "it stands outside every block");
    const auto predecessors = graph_.predecessors(block_);
    const bool is_phi = node().op == Op::kPhi;
    Expect(!is_phi || node().num_operands == predecessors.size(),
           "it needs an operand for each predecessor");
    for (uint32_t i = 0; i < node().num_operands; ++i) {
      const NodeId used = graph_.operand(id_, i);
      Expect(graph_[used].type.is_none() == (node().op == Op::kResult), "an operand has no value");
      Expect(is_phi || used < id_, "an operand comes later");
      Expect(Is(graph_[used].op, kFloating) ||
                 dominators_.Dominates(graph_.homes[used], is_phi ? predecessors[i] : block_),
             "an operand does not dominate it");
    }
  }

  void Count(uint32_t operands) const {
    Expect(node().num_operands == operands, "it has the wrong number of operands");
  }
  // The operands from `first` on have this type.
  void AllOf(Type type, uint32_t first = 0) const {
    for (uint32_t i = first; i < node().num_operands; ++i) {
      Expect(OperandType(i) == type, "an operand has the wrong type");
    }
  }
  void Uniform(uint32_t operands, bool right_kind) const {
    Count(operands);
    AllOf(node().type);
    Expect(right_kind, "it does not work on this type");
  }
  bool IsMaskFor(Type mask, Type values) const {
    return mask == values.WithElement(kI1) ||
           (types_legalized() && mask.is_int() && mask.is_vector());
  }
  bool IsLaneOf(Type scalar, Type vector) const {
    return vector.is_vector() &&
           (scalar == vector.element() ||
            (types_legalized() && scalar.is_scalar_int() && scalar.bits() >= vector.lane_bits()));
  }

  void CheckTypes() const {
    const Op op = node().op;
    const Type type = node().type;
    if (Is(op, kPredicate)) return CheckPredicate();
    if (Is(op, kConversion)) return CheckConversion();
    if (Is(op, kHasSignature)) CheckCall();
    if (Is(op, kTerminator)) return CheckTerminator();
    if (Within(op, Op::kLoad, Op::kMemset)) return CheckMemory();
    if (Within(op, Op::kBuildVector, Op::kReduceOrdered)) return CheckVector();
    if (op == Op::kFshl || op == Op::kFshr) return Uniform(3, type.is_int());
    if (Within(op, Op::kAbs, Op::kBitReverse)) return Uniform(1, type.is_int());
    if (Within(op, Op::kAdd, Op::kSShlSat)) return Uniform(2, type.is_int());
    if (op == Op::kFma || op == Op::kFMulAdd) return Uniform(3, type.is_float());
    if (Within(op, Op::kFAdd, Op::kFRem) || Within(op, Op::kMinNum, Op::kMaximumNum) ||
        op == Op::kCopySign) {
      return Uniform(2, type.is_float());
    }
    if (Within(op, Op::kFNeg, Op::kCanonicalize)) return Uniform(1, type.is_float());
    switch (op) {
      case Op::kConst:
        return Expect(type.lane_bits() <= 64 && node().imm <= LowMask(type.lane_bits()),
                      "it does not fit its type");
      case Op::kWideConst:
        return Expect(type.lane_bits() > 64 &&
                          node().imm + (type.lane_bits() + 63) / 64 <= function_.words.size(),
                      "it does not fit its type");
      case Op::kSymbol:
      case Op::kThreadLocal:
        return Expect(node().imm < function_.symbols.size(), "there is no such symbol");
      case Op::kFrameAddress:
        return Expect(node().imm < function_.frame_objects.size(), "there is no such frame object");
      case Op::kArgument:
        Expect(block_ == 0, "it stands outside the entry");
        return CheckPart(function_.signature().parts);
      case Op::kResult:
        return CheckResult();
      case Op::kLandingPad:
        for (const BlockId from : graph_.predecessors(block_)) {
          Expect(graph_[graph_.blocks[from].terminator()].op == Op::kInvoke &&
                     graph_.edges(from)[1].target == block_,
                 "its block is reached other than by unwinding");
        }
        return;
      case Op::kPhi:
        return AllOf(type);
      case Op::kFreeze:
        return Uniform(1, true);
      case Op::kAssume:
        Count(1);
        return AllOf(kI1);
      case Op::kRangeFact:
        Count(3);
        return AllOf(OperandType(0));
      case Op::kSelect:
        Count(3);
        Expect(OperandType(0) == kI1 || IsMaskFor(OperandType(0), type),
               "its condition has the wrong type");
        return AllOf(type, 1);
      case Op::kIntrinsic:
      case Op::kEffectIntrinsic:
        return Expect(node().imm < function_.strings.size(), "it has no name");
      default:
        return;
    }
  }

  void CheckPredicate() const {
    Count(node().op == Op::kIsFpClass ? 1 : 2);
    const Type compared = OperandType(0);
    AllOf(compared);
    Expect(compared.is_float() == (node().op == Op::kFCmp || node().op == Op::kIsFpClass),
           "it does not work on this type");
    Expect(IsMaskFor(node().type, compared), "its result is no predicate");
  }

  void CheckConversion() const {
    Count(1);
    const Op op = node().op;
    const Type to = node().type;
    const Type from = OperandType(0);
    if (op == Op::kBitcast) return Expect(to.bits() == from.bits(), "it changes the size");
    Expect(to.is_vector() == from.is_vector() && (types_legalized() || to.lanes() == from.lanes()),
           "it changes the lanes");
    const bool between_floats = op == Op::kFpTrunc || op == Op::kFpExt;
    Expect(from.is_float() == Within(op, Op::kFpTrunc, Op::kFpToSSat) &&
               to.is_float() == (between_floats || op == Op::kUToFp || op == Op::kSToFp),
           "it does not work on these types");
    if (op == Op::kTrunc || op == Op::kFpTrunc)
      Expect(to.lane_bits() < from.lane_bits(), "it does not narrow");
    if (Within(op, Op::kZExt, Op::kAnyExt) || op == Op::kFpExt)
      Expect(to.lane_bits() > from.lane_bits(), "it does not widen");
  }

  void CheckVector() const {
    const Type type = node().type;
    switch (node().op) {
      case Op::kBuildVector:
      case Op::kSplat:
        Count(node().op == Op::kSplat ? 1 : type.lanes());
        for (uint32_t i = 0; i < node().num_operands; ++i)
          Expect(IsLaneOf(OperandType(i), type), "an operand is no lane");
        return;
      case Op::kExtractLane:
        Count(2);
        Expect(IsLaneOf(type, OperandType(0)), "its result is no lane");
        return AllOf(kI64, 1);
      case Op::kInsertLane:
        Count(3);
        Expect(OperandType(0) == type && IsLaneOf(OperandType(1), type),
               "an operand has the wrong type");
        return AllOf(kI64, 2);
      case Op::kShuffle:
        Count(2);
        AllOf(OperandType(0));
        Expect(type.is_vector() && type.element() == OperandType(0).element() &&
                   node().imm + type.lanes() <= function_.masks.size(),
               "it does not fit its operands or its mask");
        for (const int32_t lane : function_.shuffle_mask(type, node().imm)) {
          Expect(lane >= -1 && lane < static_cast<int32_t>(2 * OperandType(0).lanes()),
                 "its mask names no lane");
        }
        return;
      case Op::kConcat:
        Count(2);
        return AllOf(type.WithLanes(type.lanes() / 2));
      case Op::kSubvector:
        Count(1);
        return Expect(type.element() == OperandType(0).element() &&
                          node().imm % type.lanes() == 0 &&
                          node().imm + type.lanes() <= OperandType(0).lanes(),
                      "it is no part of its operand");
      case Op::kBitLanes:
        Count(1);
        return Expect(type.is_vector() && OperandType(0).is_scalar_int() &&
                          OperandType(0).bits() >= type.lanes(),
                      "it has no bit for each lane");
      default:
        Count(node().op == Op::kReduceOrdered ? 2 : 1);
        return Expect(!type.is_vector() && OperandType(node().num_operands - 1).is_vector(),
                      "it does not take a vector to a scalar");
    }
  }

  void CheckMemory() const {
    const Op op = node().op;
    if (op == Op::kFence) return Count(0);
    Count(op == Op::kLoad ? 1 : op == Op::kStore ? 2 : op == Op::kPrefetch ? 4 : 3);
    Expect(OperandType(0).is_int() &&
               (OperandType(0).is_vector() == (op == Op::kGather || op == Op::kScatter)),
           "its address has the wrong type");
    if (op != Op::kLoad && op != Op::kStore) return;
    const Type value = op == Op::kLoad ? node().type : OperandType(1);
    const Type stored = node().access().type;
    Expect(!stored.is_none() &&
               (stored == value ||
                (stage_ != Stage::kBuild && stored.bits() <= std::max(value.bits(), kI8.bits()))),
           "the type in memory does not fit the value");
  }

  void CheckPart(Range parts) const {
    Expect(node().imm < parts.size && function_.parts[parts.begin + node().imm].type == node().type,
           "it does not match the signature");
  }

  void CheckParts(Range parts, uint32_t first) const {
    Expect(Fits(parts, function_.parts), "the signature's parts are missing");
    Count(first + parts.size);
    for (uint32_t i = 0; i < parts.size; ++i) {
      Expect(OperandType(first + i) == function_.parts[parts.begin + i].type,
             "an operand does not match the signature");
    }
  }

  void CheckCall() const {
    Expect(node().imm < function_.signatures.size(), "it has no signature");
    CheckParts(function_.signatures[node().imm].parts,
               node().op == Op::kCall || node().op == Op::kInvoke ? 1 : 0);
  }

  void CheckResult() const {
    Count(1);
    const NodeId producer = graph_.operand(id_, 0);
    const Node& source = graph_[producer];
    if (Is(source.op, kHasSignature)) CheckPart(function_.signatures[source.imm].result_parts);
    const auto predecessors = graph_.predecessors(block_);
    Expect(Is(source.op, kTerminator)
               ? predecessors.size() == 1 && predecessors[0] == graph_.homes[producer]
               : block_ == graph_.homes[producer],
           "it does not follow its producer");
  }

  void CheckTerminator() const {
    const uint32_t edges = graph_.blocks[block_].edges.size;
    const Range range = Range::FromImm(node().imm);
    const auto has_edges = [&](bool holds) { Expect(holds, "it does not fit its block's edges"); };
    switch (node().op) {
      case Op::kJump:
        return has_edges(edges == 1);
      case Op::kBranch:
        Count(1);
        AllOf(kI1);
        [[fallthrough]];
      case Op::kInvoke:
        return has_edges(edges == 2);
      case Op::kAsmGoto:
        return has_edges(edges >= 1);
      case Op::kSwitch:
        Count(1);
        Expect(OperandType(0).is_scalar_int() && OperandType(0).bits() <= 64,
               "its value has the wrong type");
        return has_edges(
            edges >= 1 && Fits(range, function_.cases) &&
            std::ranges::all_of(Slice(function_.cases, range),
                                [&](const SwitchCase& entry) { return entry.edge < edges; }));
      case Op::kJumpTable:
        Count(1);
        return has_edges(Fits(range, function_.masks) &&
                         std::ranges::all_of(Slice(function_.masks, range),
                                             [&](uint32_t edge) { return edge < edges; }));
      case Op::kIndirectJump:
        Count(1);
        return has_edges(Fits(range, function_.masks) && range.size == edges);
      case Op::kReturn:
        CheckParts(function_.signature().result_parts, 0);
        [[fallthrough]];
      default:
        return has_edges(edges == 0);
    }
  }

  const Function& function_;
  const Graph& graph_;
  const Stage stage_;
  Dominators dominators_;
  BlockId block_ = 0;
  NodeId id_ = kNone;
};

}  // namespace

void Verify(const Function& function, Stage stage,
            const std::function<bool(const Node&)>& is_legal) {
  Verifier(function, stage).Run(is_legal);
}

}  // namespace dagd
