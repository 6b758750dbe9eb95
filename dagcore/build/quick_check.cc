#include "dagcore/build/quick_check.h"

#include <algorithm>

#include "llvm/IR/Constants.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/Support/Error.h"

namespace dagd {
namespace {

using llvm::Instruction;
namespace ids = llvm::Intrinsic;

// Whether its signature and constant arguments are all that there is to check.
bool HasNoOwnRules(ids::ID id) {
  switch (id) {
      // clang-format off
    case ids::abs: case ids::assume: case ids::bitreverse: case ids::ceil: case ids::copysign:
    case ids::ctlz: case ids::ctpop: case ids::cttz: case ids::eh_typeid_for:
    case ids::experimental_noalias_scope_decl: case ids::fabs: case ids::floor: case ids::fma:
    case ids::fmuladd: case ids::fshl: case ids::fshr: case ids::lifetime_end:
    case ids::lifetime_start: case ids::maxnum: case ids::memcpy: case ids::memmove:
    case ids::memset: case ids::minnum: case ids::sadd_sat: case ids::sadd_with_overflow:
    case ids::smax: case ids::smin: case ids::smul_with_overflow: case ids::sqrt:
    case ids::ssub_sat: case ids::ssub_with_overflow: case ids::stackrestore: case ids::stacksave:
    case ids::trap: case ids::trunc: case ids::uadd_sat: case ids::uadd_with_overflow:
    case ids::umax: case ids::umin: case ids::umul_with_overflow: case ids::usub_sat:
    case ids::usub_with_overflow: case ids::vacopy: case ids::vaend: case ids::cos: case ids::exp:
    case ids::exp2: case ids::is_constant: case ids::load_relative: case ids::log: case ids::log2:
    case ids::maximum: case ids::minimum: case ids::nearbyint: case ids::pow: case ids::rint:
    case ids::round: case ids::roundeven: case ids::sin: case ids::tanh:
      // clang-format on
      return true;
    default:
      return false;
  }
}

// For an intrinsic whose signature is right. False too if its rules are not known here.
bool KeepsOwnRules(const llvm::CallBase& call, ids::ID id) {
  const auto is_below = [&](unsigned i, uint64_t limit) {
    return llvm::cast<llvm::ConstantInt>(call.getArgOperand(i))->getValue().ult(limit);
  };
  switch (id) {
    case ids::bswap:
      return call.getType()->getScalarSizeInBits() % 16 == 0;
    case ids::prefetch:
      return is_below(1, 2) && is_below(2, 4) && is_below(3, 2);
    case ids::scmp:
    case ids::ucmp:
      return call.getType()->isIntegerTy(8) && call.getArgOperand(0)->getType()->isIntegerTy();
    case ids::threadlocal_address: {
      const auto* variable = llvm::dyn_cast<llvm::GlobalValue>(call.getArgOperand(0));
      return variable != nullptr && variable->isThreadLocal();
    }
    case ids::vastart:
      return call.getFunction()->isVarArg();
      // clang-format off
    case ids::vector_reduce_add: case ids::vector_reduce_and: case ids::vector_reduce_or:
    case ids::vector_reduce_smax: case ids::vector_reduce_smin: case ids::vector_reduce_umax:
    case ids::vector_reduce_umin: case ids::vector_reduce_xor:
      // clang-format on
      return call.getType()->isIntegerTy();
    default:
      return HasNoOwnRules(id);
  }
}

// With neither labels nor operands in memory.
bool IsPlainAsm(const llvm::InlineAsm& text, const llvm::CallBase& call) {
  return text.getConstraintString().find_first_of("*!") == llvm::StringRef::npos &&
         text.getFunctionType() == call.getFunctionType() && !call.isTerminator() &&
         !llvm::errorToBool(
             llvm::InlineAsm::verify(call.getFunctionType(), text.getConstraintString()));
}

bool IsOrdinaryAtomic(const llvm::Type* type) {
  return type->isPointerTy() || (type->isIntegerTy() && type->getIntegerBitWidth() >= 8 &&
                                 llvm::isPowerOf2_32(type->getIntegerBitWidth()));
}

bool CheckAddress(const llvm::GetElementPtrInst& address) {
  return address.getType()->isPointerTy() && address.getSourceElementType()->isSized() &&
         address.getResultElementType() != nullptr &&
         llvm::all_of(address.indices(),
                      [](const llvm::Use& index) { return index->getType()->isIntegerTy(); });
}

bool CheckClauses(const llvm::LandingPadInst& pad) {
  return pad.getFunction()->hasPersonalityFn() && (pad.isCleanup() || pad.getNumClauses() != 0) &&
         llvm::all_of(pad.operands(), [](const llvm::Use& clause) {
           return llvm::isa<llvm::Constant>(clause) &&
                  (clause->getType()->isPointerTy() ||
                   llvm::isa<llvm::ConstantArray, llvm::ConstantAggregateZero>(clause));
         });
}

}  // namespace

bool QuickCheck::Accepts(const llvm::Function& function) {
  if (!ReadEdges(function)) return false;
  order_.Compute(shape_, ranks_);
  return llvm::all_of(function, [&](const llvm::BasicBlock& block) { return CheckBlock(block); });
}

bool QuickCheck::ReadEdges(const llvm::Function& function) {
  shape_.Clear();
  blocks_.clear();
  ranks_.clear();
  for (const llvm::BasicBlock& block : function) {
    const Instruction* terminator = block.getTerminator();
    if (terminator == nullptr || block.getNumber() != blocks_.size()) return false;
    const uint32_t count = terminator->getNumSuccessors();
    shape_.blocks.push_back({.edges = {static_cast<uint32_t>(shape_.edge_pool.size()), count}});
    for (uint32_t i = 0; i < count; ++i)
      shape_.edge_pool.push_back({terminator->getSuccessor(i)->getNumber()});
    ranks_.push_back(blocks_.size());
    blocks_.push_back(&block);
  }
  if (blocks_.empty()) return false;
  shape_.ComputePredecessors();
  sources_.assign(blocks_.size(), {});
  return shape_.predecessors(0).empty();
}

bool QuickCheck::IsAvailable(const llvm::Value* value, const llvm::BasicBlock* block,
                             const Instruction* user) const {
  const auto* definition = llvm::dyn_cast<Instruction>(value);
  if (definition == nullptr) return true;
  const llvm::BasicBlock* home = definition->getParent();
  if (const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(definition)) {
    // Its value exists only along the normal edge.
    home = invoke->getNormalDest();
    if (llvm::isa<llvm::PHINode>(user) && invoke->getParent() == block) {
      return user->getParent() == home;
    }
    if (shape_.predecessors(home->getNumber()).size() != 1) return false;
  } else if (home == block) {
    return llvm::isa<llvm::PHINode>(user) || definition->comesBefore(user);
  }
  return order_.Dominates(home->getNumber(), block->getNumber());
}

bool QuickCheck::CheckBlock(const llvm::BasicBlock& block) {
  const auto predecessors = shape_.predecessors(block.getNumber());
  auto next = block.begin();
  if (llvm::isa<llvm::PHINode>(*next)) {
    for (const BlockId from : predecessors) ++sources_[from].edges;
    for (; llvm::isa<llvm::PHINode>(*next); ++next) {
      if (!CheckPhi(llvm::cast<llvm::PHINode>(*next))) return false;
    }
    for (const BlockId from : predecessors) sources_[from].edges = 0;
  }
  const auto* pad = llvm::dyn_cast<llvm::LandingPadInst>(next);
  for (const BlockId from : predecessors) {
    const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&blocks_[from]->back());
    if ((invoke != nullptr && invoke->getUnwindDest() == &block) != (pad != nullptr)) return false;
  }
  if (pad != nullptr) {
    if (block.getNumber() == 0 || !CheckClauses(*pad)) return false;
    ++next;
  }
  for (const Instruction& instruction : llvm::make_range(next, block.end())) {
    if (!CheckInstruction(instruction)) return false;
    for (const llvm::Use& operand : instruction.operands()) {
      if (!IsAvailable(operand, &block, &instruction)) return false;
    }
  }
  return true;
}

// One entry for each edge, and the same value for all the edges from one block.
bool QuickCheck::CheckPhi(const llvm::PHINode& phi) {
  const auto predecessors = shape_.predecessors(phi.getParent()->getNumber());
  if (phi.getNumIncomingValues() != predecessors.size()) return false;
  for (unsigned i = 0; i < predecessors.size(); ++i) {
    const llvm::Value* value = phi.getIncomingValue(i);
    const llvm::BasicBlock* from = phi.getIncomingBlock(i);
    Source& source = sources_[from->getNumber()];
    if (source.entries == 0) source.value = value;
    if (++source.entries > source.edges || source.value != value ||
        value->getType() != phi.getType() || !IsAvailable(value, from, &phi)) {
      return false;
    }
  }
  for (const BlockId from : predecessors) sources_[from].entries = 0;
  return true;
}

bool QuickCheck::CheckInstruction(const Instruction& instruction) {
  const auto operand = [&](unsigned i) { return instruction.getOperand(i); };
  const llvm::Type* type = instruction.getType();
  if (instruction.isBinaryOp())
    return operand(0)->getType() == type && operand(1)->getType() == type;
  if (instruction.isCast()) return true;
  switch (instruction.getOpcode()) {
    case Instruction::Alloca:
      return operand(0)->getType()->isIntegerTy();
    case Instruction::Load:
      return operand(0)->getType()->isPointerTy() &&
             (!instruction.isAtomic() || IsOrdinaryAtomic(type));
    case Instruction::Store:
      return operand(1)->getType()->isPointerTy() &&
             (!instruction.isAtomic() || IsOrdinaryAtomic(operand(0)->getType()));
    case Instruction::AtomicRMW:
      if (llvm::cast<llvm::AtomicRMWInst>(instruction).isFloatingPointOperation()) return false;
      [[fallthrough]];
    case Instruction::AtomicCmpXchg:
      return operand(0)->getType()->isPointerTy() && IsOrdinaryAtomic(operand(1)->getType());
    case Instruction::GetElementPtr:
      return CheckAddress(llvm::cast<llvm::GetElementPtrInst>(instruction));
    case Instruction::ICmp:
    case Instruction::FCmp: {
      const llvm::Type* lane = operand(0)->getType()->getScalarType();
      return operand(0)->getType() == operand(1)->getType() &&
             (llvm::isa<llvm::ICmpInst>(instruction) ? lane->isIntOrPtrTy()
                                                     : lane->isFloatingPointTy());
    }
    case Instruction::Select:
      return llvm::SelectInst::areInvalidOperands(operand(0), operand(1), operand(2)) == nullptr;
    case Instruction::ExtractElement:
      return llvm::ExtractElementInst::isValidOperands(operand(0), operand(1));
    case Instruction::InsertElement:
      return llvm::InsertElementInst::isValidOperands(operand(0), operand(1), operand(2));
    case Instruction::ShuffleVector:
      return llvm::ShuffleVectorInst::isValidOperands(
          operand(0), operand(1),
          llvm::cast<llvm::ShuffleVectorInst>(instruction).getShuffleMask());
    case Instruction::Invoke:
      if (instruction.getSuccessor(0) == instruction.getSuccessor(1)) return false;
      [[fallthrough]];
    case Instruction::Call:
      return CheckCall(llvm::cast<llvm::CallBase>(instruction));
    case Instruction::Br:
      return instruction.getNumOperands() == 1 || operand(0)->getType()->isIntegerTy(1);
    case Instruction::Switch:
      return CheckSwitch(llvm::cast<llvm::SwitchInst>(instruction));
    case Instruction::Ret: {
      const llvm::Type* result = instruction.getFunction()->getReturnType();
      return instruction.getNumOperands() == 0 ? result->isVoidTy()
                                               : operand(0)->getType() == result;
    }
    case Instruction::Resume:
      return instruction.getFunction()->hasPersonalityFn();
    case Instruction::ExtractValue:
    case Instruction::Fence:
    case Instruction::FNeg:
    case Instruction::Freeze:
    case Instruction::InsertValue:
    case Instruction::Unreachable:
      return true;
    default:
      return false;
  }
}

bool QuickCheck::CheckSwitch(const llvm::SwitchInst& instruction) {
  case_values_.clear();
  for (const auto& entry : instruction.cases()) {
    if (entry.getCaseValue()->getType() != instruction.getCondition()->getType()) return false;
    case_values_.push_back(entry.getCaseValue());
  }
  std::ranges::sort(case_values_);
  return instruction.getCondition()->getType()->isIntegerTy() &&
         std::ranges::adjacent_find(case_values_) == case_values_.end();
}

bool QuickCheck::CheckCall(const llvm::CallBase& call) {
  const llvm::Value* target = call.getCalledOperand();
  if (call.isMustTailCall() || !target->getType()->isPointerTy()) return false;
  const llvm::ArrayRef<llvm::Type*> params = call.getFunctionType()->params();
  for (unsigned i = 0; i < params.size(); ++i) {
    if (call.getArgOperand(i)->getType() != params[i]) return false;
  }
  if (const auto* text = llvm::dyn_cast<llvm::InlineAsm>(target)) return IsPlainAsm(*text, call);
  const auto* callee = llvm::dyn_cast<llvm::Function>(target);
  if (callee == nullptr || !callee->isIntrinsic()) return true;
  if (call.isTerminator() || callee->getFunctionType() != call.getFunctionType() ||
      !HasRightSignature(*callee)) {
    return false;
  }
  for (unsigned i = 0; i < params.size(); ++i) {
    if (!llvm::isa<llvm::ConstantInt>(call.getArgOperand(i)) &&
        callee->hasParamAttribute(i, llvm::Attribute::ImmArg)) {
      return false;
    }
  }
  return callee->isTargetIntrinsic() || KeepsOwnRules(call, callee->getIntrinsicID());
}

bool QuickCheck::HasRightSignature(const llvm::Function& callee) {
  const auto [entry, added] = intrinsics_.try_emplace(&callee);
  if (added) {
    llvm::SmallVector<llvm::Type*> overloads;
    entry->second =
        ids::getIntrinsicSignature(callee.getIntrinsicID(), callee.getFunctionType(), overloads);
  }
  return entry->second;
}

}  // namespace dagd
