// Blocks, phis and terminators.
#include <array>

#include "dagcore/build/limits.h"
#include "dagcore/build/translator.h"

namespace dagd {
namespace {

constexpr NodeSpec kUnreachable{Op::kUnreachable, kNoType, {}};

bool ForbidsUnrolling(const llvm::Instruction& latch) {
  const llvm::MDNode* loop = latch.getMetadata(llvm::LLVMContext::MD_loop);
  return loop != nullptr && llvm::any_of(loop->operands(), [](const llvm::Metadata* entry) {
           const auto* hint = llvm::dyn_cast_or_null<llvm::MDNode>(entry);
           if (hint == nullptr || hint->getNumOperands() == 0) return false;
           if (hint->getOperand(0).equalsStr("llvm.loop.unroll.disable")) return true;
           const auto* count =
               llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(hint->operands().back());
           return hint->getOperand(0).equalsStr("llvm.loop.unroll.count") && count != nullptr &&
                  count->isOne();
         });
}

}  // namespace

// Pruning on queries leaves long chains of jumps, which every later stage would have to carry.
void Translator::FindContinuations() {
  if (options_.query_functions.empty() || plan_.dispatch() != kNone) return;
  for (const Label label : plan_.order().blocks()) {
    for (const Edge& edge : plan_.edges(label)) ++block_states_[edge.target].predecessors;
  }
  Label previous = kNone;
  for (const Label label : plan_.order().blocks()) {
    if (previous != kNone && block_states_[label].predecessors == 1 &&
        plan_[previous].role == BlockRole::kBody && plan_.edges(previous).size() == 1 &&
        plan_.edges(previous)[0].target == label &&
        llvm::isa<llvm::BranchInst>(plan_[previous].source->back())) {
      block_states_[label].continues = plan_[previous].source;
    }
    previous = label;
  }
}

// Lists each phi's inputs under the block that they come from, which is where they are built.
void Translator::CollectPhiInputs() {
  block_states_.assign(plan_.size(), {});
  FindContinuations();
  phi_inputs_.clear();
  phi_values_.clear();
  uint32_t count = 0;
  for (const Label label : plan_.order().blocks()) {
    if (plan_[label].role != BlockRole::kBody || block_states_[label].continues != nullptr)
      continue;
    block_states_[label].first_phi = count;
    for (const llvm::Instruction& instruction : *plan_[label].source) {
      const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction);
      if (phi == nullptr) break;
      for (unsigned i = 0; i < phi->getNumIncomingValues(); ++i) {
        uint32_t& first = block_states_[plan_.LabelOf(phi->getIncomingBlock(i))].first_input;
        phi_inputs_.push_back({phi->getIncomingValue(i), count, label, first});
        first = phi_inputs_.size() - 1;
      }
      ++count;
    }
  }
  jump_address_phi_ = count;
  phis_.assign(count + 1, {});
}

// Builds the inputs from the IR block `source` to the phis of `only`, or else of all but `except`.
void Translator::FeedPhis(Label source, Label only, Label except) {
  const bool through_dispatch =
      plan_.dispatch() != kNone && llvm::isa<llvm::IndirectBrInst>(plan_[source].source->back());
  const BlockId block = dag_.current_block();
  NodeList nodes;
  for (uint32_t i = block_states_[source].first_input; i != kNone; i = phi_inputs_[i].next) {
    const PhiInput& input = phi_inputs_[i];
    if (input.target == except || (only != kNone && input.target != only)) continue;
    nodes.clear();
    GetLeaves(input.value, nodes);
    for (uint32_t leaf = 0; leaf < nodes.size(); ++leaf) {
      phi_values_.push_back({input.phi, leaf, block, block + 1, nodes[leaf], through_dispatch});
    }
  }
  CheckLimit(phi_values_.size(), kMaxFunctionNodes, "a function's number of phi inputs");
}

void Translator::WirePhis() {
  for (const PhiValue& value : phi_values_) {
    const PhiNodes& phi = phis_[value.phi];
    dag_.AddIncoming((value.through_dispatch ? phi.dispatch : phi.own) + value.leaf, value.from,
                     value.to, value.node);
  }
}

NodeId Translator::MakePhis(llvm::Type* type) {
  if (!type->isAggregateType()) return dag_.Phi(types_.Convert(type));
  const NodeId first = dag_.graph().size();
  for (const Leaf& leaf : types_.Leaves(type)) dag_.Phi(leaf.type);
  return first;
}

void Translator::BuildBlock(Label label) {
  const PlannedBlock& block = plan_[label];
  if (label != 0 && block_states_[label].continues == nullptr) {
    dag_.StartBlock(label, plan_.order().scope(label));
  }
  block_states_[label].first_block = dag_.current_block();
  tail_call_ = block.tail_call;
  StartRun(block.role == BlockRole::kEdge ? &block.source->back() : block.results_of,
           /*is_sequel=*/true);
  if (block.results_of != nullptr) {
    const Label source = plan_.LabelOf(block.results_of->getParent());
    BuildResults(*block.results_of, block_states_[source].terminator);
    if (with_names_) AddHints(*block.results_of);
    StoreToHome(*block.results_of);
  }
  switch (block.role) {
    case BlockRole::kBody:
      return BuildBody(label);
    case BlockRole::kDispatch:
      return BuildDispatch(label);
    case BlockRole::kEdge:
      const Label target = plan_.edges(label)[0].target;
      FeedPhis(plan_.LabelOf(block.source), target, kNone);
      return dag_.Jump(target);
  }
}

void Translator::BuildBody(Label label) {
  const llvm::BasicBlock& block = *plan_[label].source;
  auto next = block.begin();
  if (const llvm::BasicBlock* previous = block_states_[label].continues) {
    for (NodeList nodes; llvm::isa<llvm::PHINode>(*next); ++next, nodes.clear()) {
      StartRun(&*next);
      GetLeaves(llvm::cast<llvm::PHINode>(*next).getIncomingValueForBlock(previous), nodes);
      SetLeaves(*next, nodes);
    }
  }
  for (uint32_t phi = block_states_[label].first_phi; llvm::isa<llvm::PHINode>(*next); ++next) {
    StartRun(&*next);
    const NodeId first = phis_[phi++].own = MakePhis(next->getType());
    if (next->getType()->isAggregateType()) {
      SetLeaves(*next, llvm::to_vector(llvm::seq(first, dag_.graph().size())));
    } else {
      Set(*next, first);
    }
  }
  if (llvm::isa<llvm::LandingPadInst>(*next)) {
    StartRun(&*next);
    const auto leaves = types_.Leaves(next->getType());
    if (leaves.size() != 2) Unsupported("a landingpad that does not give a pointer and a selector");
    SetLeaves(*next, std::array{dag_.Make(Op::kLandingPad, leaves[0].type, {}, 0, 0),
                                dag_.Make(Op::kLandingPad, leaves[1].type, {}, 0, 1)});
    ++next;
  }
  if (!homes_.empty()) {
    for (const auto& arrival : llvm::make_range(block.begin(), next)) StoreToHome(arrival);
  }
  for (; !next->isTerminator(); ++next) {
    StartRun(&*next);
    BuildInstruction(*next);
    if (with_names_) AddHints(*next);
    if (!homes_.empty()) StoreToHome(*next);
    CheckLimit(dag_.graph().size(), kMaxFunctionNodes, "a function's number of nodes");
  }
  StartRun(&*next);
  BuildTerminator(label, *next);
}

void Translator::BuildDispatch(Label label) {
  const BlockId block = dag_.current_block();
  const NodeId address = phis_[jump_address_phi_].dispatch = dag_.Phi(kPointer);
  for (const Edge& edge : plan_.edges(label)) {
    uint32_t index = block_states_[edge.target].first_phi;
    for (const llvm::PHINode& phi : plan_[edge.target].source->phis()) {
      const NodeId first = phis_[index].dispatch = MakePhis(phi.getType());
      for (uint32_t leaf = 0; leaf < types_.CountLeaves(phi.getType()); ++leaf) {
        // A jump that cannot go to this phi's block has no value for it.
        dag_.AddIncoming(first + leaf, 0, kNone, dag_.Undef(dag_.TypeOf(first + leaf)));
        phi_values_.push_back({index, leaf, block, block + 1, first + leaf, false});
      }
      ++index;
    }
  }
  BuildIndirectJump(label, address);
}

void Translator::BuildIndirectJump(Label label, NodeId address) {
  llvm::SmallVector<int32_t> symbols;
  for (const Edge& edge : plan_.edges(label)) {
    symbols.push_back(static_cast<int32_t>(SymbolOf({reader_.IndexOf(*source_), edge.target})));
  }
  if (symbols.empty()) {
    dag_.Terminate(kUnreachable, {});
  } else {
    dag_.Terminate(
        {Op::kIndirectJump, kNoType, {&address, 1}, 0, function_->AddMask(symbols).ToImm()},
        plan_.edges(label));
  }
}

void Translator::BuildReturn(const llvm::Value* value) {
  NodeList nodes;
  if (value != nullptr) GetLeaves(value, nodes);
  dag_.Terminate({Op::kReturn, kNoType, nodes}, {});
}

void Translator::BuildTerminator(Label label, const llvm::Instruction& terminator) {
  const auto edges = plan_.edges(label);
  const auto* own_return = llvm::dyn_cast<llvm::ReturnInst>(&terminator);
  if (own_return != nullptr) {
    if (guard_slot_ != kNone && terminator.getParent()->getTerminatingMustTailCall() == nullptr) {
      CheckStackGuard();
    }
    return BuildReturn(own_return->getReturnValue());
  }
  if (tail_call_ != nullptr) {
    const llvm::Value* value =
        llvm::cast<llvm::ReturnInst>(terminator.getSuccessor(0)->back()).getReturnValue();
    return BuildReturn(llvm::isa_and_nonnull<llvm::PHINode>(value) ? tail_call_ : value);
  }
  switch (terminator.getOpcode()) {
    case llvm::Instruction::Br: {
      if (block_states_[edges[0].target].continues != nullptr) return;
      if (options_.marks_rolled_loops && ForbidsUnrolling(terminator)) {
        dag_.Make(Op::kEffectIntrinsic, kNoType, {}, 0, function_->AddString(kKeepRolled));
      }
      FeedPhis(label, kNone, kNone);
      if (edges.size() == 1) return dag_.Jump(edges[0].target);
      const bool unpredictable = terminator.hasMetadata(llvm::LLVMContext::MD_unpredictable);
      return dag_.Branch(Get(llvm::cast<llvm::BranchInst>(terminator).getCondition()), edges[0],
                         edges[1], unpredictable ? kUnpredictable : 0);
    }
    case llvm::Instruction::Switch:
      return BuildSwitch(label, llvm::cast<llvm::SwitchInst>(terminator));
    case llvm::Instruction::Invoke:
    case llvm::Instruction::CallBr:
      return BuildCallTerminator(label, llvm::cast<llvm::CallBase>(terminator));
    case llvm::Instruction::IndirectBr: {
      const NodeId address = Get(terminator, 0);
      FeedPhis(label, kNone, kNone);
      if (plan_.dispatch() == kNone) return BuildIndirectJump(label, address);
      const BlockId block = dag_.current_block();
      phi_values_.push_back({jump_address_phi_, 0, block, block + 1, address, true});
      return dag_.Jump(plan_.dispatch());
    }
    case llvm::Instruction::Resume: {
      NodeList nodes;
      GetLeaves(terminator.getOperand(0), nodes);
      if (nodes.empty() || dag_.TypeOf(nodes[0]) != kPointer)
        Unsupported("resume without an exception pointer");
      CallRoutine("_Unwind_Resume", {nodes[0]}, kNoReturn | kColdCall);
      [[fallthrough]];
    }
    case llvm::Instruction::Unreachable:
      dag_.Terminate(kUnreachable, {});
      return;
    default:
      Unsupported(std::string("instruction ") + terminator.getOpcodeName());
  }
}

void Translator::BuildSwitch(Label label, const llvm::SwitchInst& instruction) {
  const auto edges = plan_.edges(label);
  const auto cases = plan_.cases(label);
  const size_t first_phi_value = phi_values_.size();
  FeedPhis(label, kNone, kNone);
  if (edges.size() == 1) return dag_.Jump(edges[0].target);
  const NodeId value = Get(instruction.getCondition());
  if (dag_.TypeOf(value).bits() <= 64) {
    const Range range{static_cast<uint32_t>(function_->cases.size()),
                      static_cast<uint32_t>(cases.size())};
    llvm::append_range(function_->cases, cases);
    dag_.Terminate({Op::kSwitch, kNoType, {&value, 1}, 0, range.ToImm()}, edges);
    return;
  }
  for (const SwitchCase& entry : cases) {
    const bool last = &entry == &cases.back();
    const Label next = last ? edges[0].target : dag_.NewLabel();
    const NodeId constant =
        Get((instruction.case_begin() + static_cast<ptrdiff_t>(entry.value))->getCaseValue());
    dag_.Branch(dag_.Compare(kEq, value, constant), {edges[entry.edge].target}, {next});
    if (!last) dag_.StartSideBlock(next);
  }
  for (PhiValue& input : std::span(phi_values_).subspan(first_phi_value)) {
    input.to = dag_.current_block() + 1;
  }
}

}  // namespace dagd
