#include "dagcore/build/block_plan.h"

#include <algorithm>

#include "llvm/IR/Constants.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ProfDataUtils.h"

namespace dagd {
namespace {

bool MakesNoCode(const llvm::Instruction& instruction) {
  const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (intrinsic == nullptr) return false;
  const llvm::Intrinsic::ID id = intrinsic->getIntrinsicID();
  return id == llvm::Intrinsic::lifetime_end || id == llvm::Intrinsic::assume ||
         id == llvm::Intrinsic::experimental_noalias_scope_decl;
}

// The return that `terminator` is, or jumps straight to.
const llvm::ReturnInst* ReturnAt(const llvm::Instruction& terminator) {
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&terminator);
  if (branch == nullptr) return llvm::dyn_cast<llvm::ReturnInst>(&terminator);
  if (branch->isConditional()) return nullptr;
  const auto* result = llvm::dyn_cast<llvm::ReturnInst>(&branch->getSuccessor(0)->back());
  if (result == nullptr) return nullptr;
  // The bound keeps this linear where many blocks jump to one long return block.
  constexpr int kMaxSkipped = 32;
  int skipped = 0;
  for (const auto* before = result->getPrevNode();
       before != nullptr && !llvm::isa<llvm::PHINode>(before); before = before->getPrevNode()) {
    if (!MakesNoCode(*before) || ++skipped > kMaxSkipped) return nullptr;
  }
  return result;
}

bool IsReturnedAsItIs(const llvm::CallInst& call, const llvm::ReturnInst& result) {
  const llvm::Value* value = result.getReturnValue();
  if (value == nullptr || llvm::isa<llvm::UndefValue>(value)) {
    // Other results may be left on a register stack, or written to the caller's frame.
    const llvm::Type* type = call.getType();
    return type->isVoidTy() || type->isPointerTy() || type->isFloatTy() || type->isDoubleTy() ||
           (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
  }
  if (value != &call) {
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(value);
    const bool through_phi = phi != nullptr && phi->getParent() == result.getParent() &&
                             call.hasOneUse() && call.user_back() == phi;
    if (!through_phi) return false;
  }
  const llvm::Function& caller = *call.getFunction();
  for (const auto kind : {llvm::Attribute::ZExt, llvm::Attribute::SExt}) {
    if (caller.hasRetAttribute(kind) && !call.hasRetAttr(kind)) return false;
  }
  return caller.hasRetAttribute(llvm::Attribute::InReg) == call.hasRetAttr(llvm::Attribute::InReg);
}

// A function with a hidden result pointer also returns it, so the callee has to do the same.
bool PassesResultPointerOn(const llvm::CallInst& call) {
  const llvm::Function& caller = *call.getFunction();
  if (!caller.hasStructRetAttr()) return true;
  return caller.getArg(0)->hasStructRetAttr() && call.hasStructRetAttr() &&
         call.getArgOperand(0) == caller.getArg(0);
}

const llvm::CallInst* FindTailCall(const llvm::Instruction& terminator) {
  const llvm::Instruction* last = terminator.getPrevNode();
  while (last != nullptr && MakesNoCode(*last)) last = last->getPrevNode();
  const auto* call = llvm::dyn_cast_or_null<llvm::CallInst>(last);
  if (call == nullptr || !call->isTailCall() || call->isInlineAsm() ||
      llvm::isa<llvm::IntrinsicInst>(call)) {
    return nullptr;
  }
  const llvm::ReturnInst* result = ReturnAt(terminator);
  const bool safe =
      result != nullptr && IsReturnedAsItIs(*call, *result) && PassesResultPointerOn(*call);
  return safe ? call : nullptr;
}

}  // namespace

bool NeverUnwinds(const llvm::InvokeInst& invoke) {
  if (const auto* text = llvm::dyn_cast<llvm::InlineAsm>(invoke.getCalledOperand())) {
    return !text->canThrow();
  }
  return invoke.getIntrinsicID() != llvm::Intrinsic::not_intrinsic;
}

void BlockPlan::Compute(const llvm::Function& function, bool allows_tail_calls,
                        Evaluator evaluate) {
  blocks_.clear();
  ranks_.clear();
  cases_.clear();
  edge_targets_.clear();
  indirect_branches_.clear();
  last_edge_to_.clear();
  shape_.Clear();
  first_edge_ = 0;
  dispatch_ = kNone;
  labels_.resize(function.getMaxBlockNumber());
  for (const llvm::BasicBlock& block : function) {
    labels_[block.getNumber()] = AddBlock({&block}, size());
    if (const auto* branch = llvm::dyn_cast<llvm::IndirectBrInst>(&block.back())) {
      indirect_branches_.push_back(branch);
    }
  }
  const uint32_t bodies = size();
  if (indirect_branches_.size() > 1) dispatch_ = AddBlock({.role = BlockRole::kDispatch}, bodies);

  for (Label label = 0; label < bodies; ++label) {
    if (allows_tail_calls) blocks_[label].tail_call = FindTailCall(blocks_[label].source->back());
    if (blocks_[label].tail_call == nullptr) PlanEdges(label, evaluate);
    FinishEdges(label);
  }
  PlanAddedBlocks();
  shape_.ComputePredecessors();
  order_.Compute(shape_, ranks_);
}

Label BlockPlan::AddBlock(const PlannedBlock& block, uint32_t rank) {
  blocks_.push_back(block);
  ranks_.push_back(rank);
  shape_.blocks.emplace_back();
  last_edge_to_.push_back(kNone);
  return size() - 1;
}

uint32_t BlockPlan::AddEdge(Label target, uint32_t weight) {
  uint32_t& edge = last_edge_to_[target];
  if (edge == kNone || edge < first_edge_) {
    edge = shape_.edge_pool.size();
    shape_.edge_pool.push_back({target, weight});
  } else {
    shape_.edge_pool[edge].weight = llvm::SaturatingAdd(shape_.edge_pool[edge].weight, weight);
  }
  return edge - first_edge_;
}

void BlockPlan::AddEdgeBlock(const PlannedBlock& block, const llvm::BasicBlock* target,
                             uint32_t weight) {
  edge_targets_.push_back(LabelOf(target));
  AddEdge(AddBlock(block, LabelOf(block.source)), weight);
}

void BlockPlan::FinishEdges(Label label) {
  const uint32_t end = shape_.edge_pool.size();
  shape_.blocks[label].edges = {first_edge_, end - first_edge_};
  first_edge_ = end;
}

void BlockPlan::ReadWeights(const llvm::Instruction& terminator) {
  weights_.clear();
  if (terminator.hasMetadataOtherThanDebugLoc()) llvm::extractBranchWeights(terminator, weights_);
  if (weights_.size() != terminator.getNumSuccessors()) {
    weights_.assign(terminator.getNumSuccessors(), 0);
  }
}

void BlockPlan::PlanEdges(Label label, Evaluator evaluate) {
  const llvm::Instruction& terminator = blocks_[label].source->back();
  if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&terminator)) {
    PlanBranch(*branch, evaluate);
  } else if (const auto* instruction = llvm::dyn_cast<llvm::SwitchInst>(&terminator)) {
    PlanSwitch(label, *instruction, evaluate);
  } else if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&terminator)) {
    PlanCall(*call);
  } else if (const auto* jump = llvm::dyn_cast<llvm::IndirectBrInst>(&terminator)) {
    if (dispatch_ != kNone) {
      AddEdge(dispatch_);
    } else {
      for (const llvm::BasicBlock* target : jump->successors()) AddEdge(LabelOf(target));
    }
  }
}

void BlockPlan::PlanBranch(const llvm::BranchInst& branch, Evaluator evaluate) {
  if (branch.isUnconditional()) {
    AddEdge(LabelOf(branch.getSuccessor(0)));
  } else if (const auto known = evaluate(*branch.getCondition())) {
    AddEdge(LabelOf(branch.getSuccessor(known->isZero() ? 1 : 0)));
  } else {
    ReadWeights(branch);
    for (const unsigned i : {0, 1}) {
      if (JoinsLoops(branch, i)) {
        AddEdgeBlock({branch.getParent(), BlockRole::kEdge}, branch.getSuccessor(i), weights_[i]);
      } else {
        AddEdge(LabelOf(branch.getSuccessor(i)), weights_[i]);
      }
    }
  }
}

// Whether the edge seems to leave one loop for the top of the next. It then gets a block, as a
// place for what the second loop computes only once.
bool BlockPlan::JoinsLoops(const llvm::BranchInst& branch, unsigned successor) const {
  const Label own = LabelOf(branch.getParent());
  const llvm::BasicBlock* target = branch.getSuccessor(successor);
  if (LabelOf(branch.getSuccessor(1 - successor)) > own || LabelOf(target) <= own) return false;
  const auto* phi = llvm::dyn_cast<llvm::PHINode>(&target->front());
  return phi != nullptr && phi->getNumIncomingValues() == 2 &&
         llvm::any_of(phi->blocks(), [&](auto* from) { return LabelOf(from) >= LabelOf(target); });
}

// An unreachable default gives way to the target with the most cases.
const llvm::BasicBlock* BlockPlan::DefaultOf(const llvm::SwitchInst& instruction) {
  const llvm::BasicBlock* best = instruction.getDefaultDest();
  if (!llvm::isa<llvm::UnreachableInst>(best->front())) return best;
  case_counts_.resize(size());
  uint32_t most = 0;
  for (const auto& entry : instruction.cases()) {
    const uint32_t count = ++case_counts_[LabelOf(entry.getCaseSuccessor())];
    if (count <= most) continue;
    most = count;
    best = entry.getCaseSuccessor();
  }
  for (const auto& entry : instruction.cases()) case_counts_[LabelOf(entry.getCaseSuccessor())] = 0;
  return best;
}

void BlockPlan::PlanSwitch(Label label, const llvm::SwitchInst& instruction, Evaluator evaluate) {
  if (const auto known = evaluate(*instruction.getCondition())) {
    const auto* value = llvm::ConstantInt::get(instruction.getContext(), *known);
    AddEdge(LabelOf(instruction.findCaseValue(value)->getCaseSuccessor()));
    return;
  }
  ReadWeights(instruction);
  AddEdge(LabelOf(DefaultOf(instruction)), weights_[0]);
  const uint32_t first = cases_.size();
  const bool wide = instruction.getCondition()->getType()->getIntegerBitWidth() > 64;
  for (const auto& entry : instruction.cases()) {
    const uint32_t weight = weights_[entry.getSuccessorIndex()];
    const uint32_t edge = AddEdge(LabelOf(entry.getCaseSuccessor()), weight);
    if (edge == 0) continue;
    cases_.push_back(
        {wide ? entry.getCaseIndex() : entry.getCaseValue()->getZExtValue(), edge, weight});
  }
  blocks_[label].cases = {first, static_cast<uint32_t>(cases_.size()) - first};
}

void BlockPlan::PlanCall(const llvm::CallBase& call) {
  const auto add_edge_block = [&](const llvm::BasicBlock* target, uint32_t weight) {
    AddEdgeBlock({call.getParent(), BlockRole::kEdge, &call}, target, weight);
  };
  ReadWeights(call);
  const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call);
  if (invoke == nullptr) {
    for (unsigned i = 0; i < weights_.size(); ++i)
      add_edge_block(call.getSuccessor(i), weights_[i]);
    return;
  }
  const llvm::BasicBlock* normal = invoke->getNormalDest();
  if (NeverUnwinds(*invoke)) {
    AddEdge(LabelOf(normal));
    return;
  }
  if (normal->getSinglePredecessor() == nullptr || llvm::isa<llvm::PHINode>(normal->front())) {
    add_edge_block(normal, weights_[0]);
  } else {
    blocks_[LabelOf(normal)].results_of = invoke;
    AddEdge(LabelOf(normal), weights_[0]);
  }
  AddEdge(LabelOf(invoke->getUnwindDest()), weights_[1]);
}

void BlockPlan::PlanAddedBlocks() {
  if (dispatch_ != kNone) {
    for (const llvm::IndirectBrInst* branch : indirect_branches_) {
      for (const llvm::BasicBlock* target : branch->successors()) AddEdge(LabelOf(target));
    }
    FinishEdges(dispatch_);
  }
  Label label = size() - edge_targets_.size();
  for (const Label target : edge_targets_) {
    AddEdge(target);
    FinishEdges(label++);
  }
}

}  // namespace dagd
