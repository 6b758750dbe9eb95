// The sweep: what crosses blocks and calls is split into registers here, and every other node goes
// through Lowering::Make().
#include "dagcore/legalize/legalizer.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "dagcore/legalize/branches.h"
#include "dagcore/legalize/steps.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

namespace dagd {

using legalize::Types;
using legalize::Values;

class Legalizer::Pass final : public legalize::Lowering {
 public:
  bool Run(Function& function, const Subtarget& subtarget, Stage last) {
    Configure(subtarget, last);
    has_illegal_types_ =
        llvm::any_of(function.graph.nodes, [&](const Node& node) { return !IsLegal(node.type); });
    SplitSignatures(function);
    splits_branches_ = legality().splits_branch_conditions && last == Stage::kLegalizeOps;
    if (!has_illegal_types_ && old_signatures_.empty() && !HasWork(function.graph)) return false;
    made_arithmetic_ = has_illegal_types_;
    mask_phi_bits_.clear();
    arrivals_block_ = kNone;
    splitter_.Reset();
    Sweep(function);
    EraseBundles(function.graph);
    return made_arithmetic_;
  }

 private:
  bool HasWork(const Graph& graph) const {
    for (NodeId id = 0; id < graph.size(); ++id) {
      const NodeSpec spec = graph.spec(id);
      if (ActionFor(graph, spec) != Action::kLegal) return true;
      if (spec.op == Op::kBranch && splits_branches_ &&
          legalize::BranchSplitter::IsCompound(graph, spec.operands[0])) {
        return true;
      }
    }
    return false;
  }

  void EraseBundles(Graph& graph) const {
    for (NodeId id = 0; id < graph.size(); ++id) {
      Node& node = graph.nodes[id];
      if (!Is(node.op, kFloating | kMayTrap) || IsLegal(node.type)) continue;
      node = {.op = Op::kUndef, .type = kI1};
      graph.homes[id] = 0;
    }
  }

  // Signatures.

  void SplitSignatures(Function& function) {
    old_signatures_.clear();
    if (llvm::all_of(function.parts, [&](const Part& part) { return IsLegal(part.type); })) return;
    old_signatures_ = function.signatures;
    first_pieces_.assign(function.parts.size(), 0);
    for (Signature& signature : function.signatures) {
      signature.parts = SplitParts(function, signature.parts);
      signature.result_parts = SplitParts(function, signature.result_parts);
    }
  }

  Range SplitParts(Function& function, Range parts) {
    const uint32_t begin = function.parts.size();
    for (uint32_t i = parts.begin; i < parts.end(); ++i) {
      first_pieces_[i] = function.parts.size() - begin;
      AppendLegalParts(*this, function, Part(function.parts[i]));
    }
    return {begin, static_cast<uint32_t>(function.parts.size()) - begin};
  }

  // The operands of a call or return, in registers.
  Values SplitOperands(const NodeSpec& spec) {
    const bool is_return = spec.op == Op::kReturn;
    const Signature& signature =
        old_signatures_[is_return ? function().header.signature : spec.imm];
    const Range parts = is_return ? signature.result_parts : signature.parts;
    const size_t callees = spec.operands.size() - parts.size;
    Values registers(spec.operands.begin(), spec.operands.begin() + callees);
    for (uint32_t i = 0; i < parts.size; ++i) {
      const uint32_t param = signature.params.begin + function().parts[parts.begin + i].param;
      const uint16_t flags = is_return ? signature.result.flags : function().params[param].flags;
      SplitForCall(*this, spec.operands[callees + i], flags, registers);
    }
    return registers;
  }

  // An argument or a call's result. The first brings all the registers, so they stand together.
  NodeId RewriteArrival(const Node& arrival) {
    const bool is_argument = arrival.op == Op::kArgument;
    const NodeId producer = is_argument ? kNone : arrival.slots[0];
    const uint32_t index = is_argument ? function().header.signature : old()[producer].imm;
    const auto parts = is_argument ? &Signature::parts : &Signature::result_parts;
    const Range pieces = function().signatures[index].*parts;
    if (arrivals_producer_ != producer || arrivals_block_ != old_block()) {
      arrivals_producer_ = producer;
      arrivals_block_ = old_block();
      arrivals_.clear();
      const Values operands = is_argument ? Values() : Values{Map(producer)};
      for (uint32_t i = 0; i < pieces.size; ++i) {
        const Type type = function().parts[pieces.begin + i].type;
        arrivals_.push_back(Intern({arrival.op, type, operands, arrival.flags, i}));
      }
    }
    const uint32_t first = first_pieces_[(old_signatures_[index].*parts).begin + arrival.imm];
    return JoinFromCall(*this, arrival.type, std::span(arrivals_).subspan(first));
  }

  // Phis.

  // The lane width that the compare behind a mask would give it, or 0.
  uint32_t NaturalMaskBits(NodeId old_id, uint32_t depth) const {
    const Node& mask = old()[old_id];
    if (!mask.type.is_vector() || mask.type.element() != kI1) return 0;
    if (Is(mask.op, kPredicate)) {
      const Type compared = old()[mask.slots[0]].type;
      return LayoutOf(compared).in_vector_registers() ? compared.lane_bits() : 0;
    }
    if (depth == 0) return 0;
    for (const NodeId operand : old().operands(mask).first(std::min(mask.num_operands, 3U))) {
      if (const uint32_t bits = NaturalMaskBits(operand, depth - 1); bits != 0) return bits;
    }
    return 0;
  }

  // The type in which a phi's value crosses edges.
  Type EdgeType(NodeId old_phi) {
    const Type type = old()[old_phi].type;
    const Layout layout = LayoutOf(type);
    if (layout.form != Form::kMask) return type;
    const auto [entry, fresh] = mask_phi_bits_.try_emplace(old_phi);
    if (fresh) entry->second = NaturalMaskBits(old_phi, /*depth=*/4);
    return entry->second == 0 ? layout.part : type.WithElement(Type::Int(entry->second));
  }

  NodeId RewritePhi(NodeId old_phi) override {
    if (!has_illegal_types_) return Rewriter::RewritePhi(old_phi);
    Types types;
    AppendRegisterTypes(EdgeType(old_phi), types);
    const NodeId first = graph().size();
    for (const Type type : types) NewPhi(old_phi, type);
    return first;
  }

  void RewritePhiInput(NodeId old_phi, NodeId old_value) override {
    NodeId value = Map(old_value);
    if (!has_illegal_types_) {
      AddPhiInput(old_phi, 0, value);
      return;
    }
    const Type type = EdgeType(old_phi);
    if (type != TypeOf(value)) value = MaskLanes(*this, value, type.lane_bits());
    Values registers;
    Flatten(value, registers);
    for (uint32_t i = 0; i < registers.size(); ++i) AddPhiInput(old_phi, i, registers[i]);
  }

  void JoinPhi(NodeId old_phi) {
    const Type type = old()[old_phi].type;
    if (old_uses(old_phi) == 0 || IsLegal(type)) return;
    const Type edge_type = EdgeType(old_phi);
    Types types;
    AppendRegisterTypes(edge_type, types);
    Values phis(types.size());
    std::ranges::iota(phis, Map(old_phi));
    std::span<const NodeId> registers = phis;
    const NodeId value = Unflatten(edge_type, registers);
    SetMap(old_phi, edge_type == type ? value : Join(type, value));
  }

  void EnterBlock() override {
    if (has_illegal_types_) old().ForEachPhi(old_block(), [&](NodeId phi) { JoinPhi(phi); });
    if (splits_branches_) splitter_.Plan();
  }

  // Chains of insert_lane, which would copy a long vector's parts once for each lane.

  bool IsLongInsert(NodeId old_id) const {
    constexpr uint32_t kShortLanes = 64;
    const Node& insert = old()[old_id];
    return insert.op == Op::kInsertLane && insert.type.lanes() > kShortLanes &&
           old()[insert.slots[2]].op == Op::kConst;
  }

  // Such a node is left for its user to Map().
  bool IsChainLink(NodeId old_id) const { return IsLongInsert(old_id) && old_uses(old_id) == 1; }

  NodeId RewriteInserts(NodeId last) {
    llvm::SmallVector<NodeId> chain = {last};
    while (IsChainLink(old()[chain.back()].slots[0])) chain.push_back(old()[chain.back()].slots[0]);
    llvm::SmallVector<legalize::NewLane> lanes;
    for (const NodeId id : llvm::reverse(chain)) {
      lanes.push_back({old()[old()[id].slots[2]].imm, Map(old()[id].slots[1])});
    }
    return InsertLanes(*this, Map(old()[chain.back()].slots[0]), lanes);
  }

  NodeId RewriteLeaf(NodeId old_id) override {
    return old()[old_id].op == Op::kInsertLane ? RewriteInserts(old_id)
                                               : Rewriter::RewriteLeaf(old_id);
  }

  // Other nodes.

  // Whether a library call in place of this node may end the function.
  bool EndsFunction(NodeId old_id) const {
    const NodeId last = old().blocks[old_block()].terminator();
    if (old()[last].op != Op::kReturn) return false;
    for (NodeId id = old_id + 1; id < last; ++id) {
      if (old_uses(id) != 0 && !Is(old()[id].op, kFloating)) return false;
    }
    const auto returned = old().operands(last);
    if (!old()[old_id].type.is_none()) return returned.size() == 1 && returned[0] == old_id;
    return returned.empty();
  }

  // One node in place of another is the target's own choice.
  bool HasArithmeticFrom(NodeId first) const {
    const auto made = llvm::drop_begin(graph().nodes, first);
    return llvm::count_if(made, [](const Node& node) {
             return node.is_pure() && !Is(node.op, kFloating);
           }) > 1;
  }

  NodeId RewriteNode(NodeId old_id) override {
    if (splitter_.Defers(old_id)) return kNone;
    const Node& original = old()[old_id];
    if (!old_signatures_.empty()) {
      if (original.op == Op::kArgument ||
          (original.op == Op::kResult && Is(old()[original.slots[0]].op, kHasSignature))) {
        return RewriteArrival(original);
      }
      if (Is(original.op, kHasSignature)) {
        const Values operands = SplitOperands(MapSpec(old_id));
        return Intern({original.op, kNoType, operands, original.flags, original.imm});
      }
    }
    if (original.type.is_vector() && has_illegal_types_) {
      if (const NodeId idiom = TryIdiom(*this, old_id); idiom != kNone) return idiom;
    }
    if (IsLongInsert(old_id)) return IsChainLink(old_id) ? kNone : RewriteInserts(old_id);
    const NodeSpec spec = MapSpec(old_id);
    if (!has_illegal_types_ && ActionFor(graph(), spec) == Action::kLegal) return Intern(spec);
    set_before_return(EndsFunction(old_id));
    const NodeId first = graph().size();
    const NodeId result = Make(spec);
    made_arithmetic_ = made_arithmetic_ || HasArithmeticFrom(first);
    set_before_return(false);
    return result;
  }

  NodeId RewriteTerminator(NodeId old_id) override {
    if (splitter_.Finish()) return kNone;
    NodeSpec spec = MapSpec(old_id);
    Values operands;
    if (spec.op == Op::kSwitch) {
      const Layout layout = LayoutOf(TypeOf(spec.operands[0]));
      if (last_stage() == Stage::kLegalizeOps &&
          ActionOn(Op::kSwitch, layout.part) != Action::kLegal) {
        ExpandSwitch(*this, spec.operands[0], Range::FromImm(spec.imm));
        return kNone;
      }
      operands = {Resize(Op::kZExt, spec.operands[0], layout.part)};
      spec.operands = operands;
    } else if (!old_signatures_.empty() && (spec.op == Op::kReturn || Is(spec.op, kHasSignature))) {
      operands = SplitOperands(spec);
      spec.operands = operands;
    }
    return Terminate(spec, old().edges(old_block()));
  }

  bool has_illegal_types_ = false;
  bool made_arithmetic_ = false;
  bool splits_branches_ = false;
  legalize::BranchSplitter splitter_{*this};
  llvm::DenseMap<NodeId, uint32_t> mask_phi_bits_;
  std::vector<Signature> old_signatures_;  // Empty if all were legal.
  std::vector<uint32_t> first_pieces_;     // For each old part, within its new list.
  Values arrivals_;
  NodeId arrivals_producer_ = kNone;
  BlockId arrivals_block_ = kNone;
};

Legalizer::Legalizer() : pass_(std::make_unique<Pass>()) {}

Legalizer::~Legalizer() = default;

void Legalizer::TraceRules(std::vector<std::string>* rules) { pass_->applied_rules = rules; }

bool Legalizer::Run(Function& function, const Subtarget& subtarget, Stage last) {
  return pass_->Run(function, subtarget, last);
}

}  // namespace dagd
