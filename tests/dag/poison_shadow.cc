#include "tests/dag/poison_shadow.h"

#include <vector>

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

namespace dagd {
namespace {

using llvm::Instruction;
using llvm::Value;

llvm::Type* ShadowType(const Value* value) {
  return llvm::CmpInst::makeCmpResultType(value->getType());
}

bool IsFunctionOfOperands(const Instruction& instruction) {
  if (instruction.getType()->isVoidTy() || llvm::isa<llvm::FreezeInst>(instruction)) return false;
  if (llvm::isa<llvm::CallBase>(instruction)) {
    return llvm::isa<llvm::IntrinsicInst>(instruction) && !instruction.mayReadOrWriteMemory();
  }
  return !instruction.mayReadOrWriteMemory() && !instruction.isEHPad() &&
         !llvm::isa<llvm::AllocaInst, llvm::InsertValueInst>(instruction);
}

}  // namespace

PoisonShadow::PoisonShadow(llvm::Function& function) : builder_(function.getContext()) {
  std::vector<Instruction*> instructions;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
    for (Instruction& instruction : *block) {
      if (IsFunctionOfOperands(instruction)) instructions.push_back(&instruction);
    }
  }
  for (Instruction* instruction : instructions) {
    builder_.SetInsertPoint(instruction);
    if (llvm::isa<llvm::PHINode>(instruction)) {
      shadows_[instruction] = builder_.CreatePHI(ShadowType(instruction), 0);
      continue;
    }
    Value* shadow = Inherited(*instruction);
    if (Value* created = Created(*instruction)) {
      shadow = builder_.CreateOr(builder_.CreateFreeze(created), shadow);
    }
    shadows_[instruction] = shadow;
    instruction->dropPoisonGeneratingFlags();
  }
  for (Instruction* instruction : instructions) {
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(instruction);
    for (uint32_t i = 0; phi != nullptr && i < phi->getNumIncomingValues(); ++i) {
      llvm::cast<llvm::PHINode>(shadows_[instruction])
          ->addIncoming(Of(phi->getIncomingValue(i)), phi->getIncomingBlock(i));
    }
  }
}

Value* PoisonShadow::Of(Value* value) const {
  if (Value* shadow = shadows_.lookup(value)) return shadow;
  return llvm::ConstantInt::getBool(ShadowType(value), llvm::isa<llvm::PoisonValue>(value));
}

Value* PoisonShadow::Inherited(Instruction& instruction) {
  const auto operand = [&](uint32_t i) { return instruction.getOperand(i); };
  const auto spread = [&](Value* shadow) {
    if (shadow->getType() == ShadowType(&instruction)) return shadow;
    if (shadow->getType()->isVectorTy()) shadow = builder_.CreateOrReduce(shadow);
    const auto* vector = llvm::dyn_cast<llvm::VectorType>(instruction.getType());
    return vector ? builder_.CreateVectorSplat(vector->getElementCount(), shadow) : shadow;
  };
  if (llvm::isa<llvm::SelectInst>(instruction)) {
    Value* picked = builder_.CreateSelect(operand(0), Of(operand(1)), Of(operand(2)));
    return builder_.CreateOr(builder_.CreateFreeze(picked), spread(Of(operand(0))));
  }
  if (llvm::isa<llvm::InsertElementInst>(instruction)) {
    return builder_.CreateFreeze(
        builder_.CreateInsertElement(Of(operand(0)), Of(operand(1)), operand(2)));
  }
  if (llvm::isa<llvm::ExtractElementInst>(instruction)) {
    return builder_.CreateFreeze(builder_.CreateExtractElement(Of(operand(0)), operand(1)));
  }
  if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    return builder_.CreateFreeze(
        builder_.CreateShuffleVector(Of(operand(0)), Of(operand(1)), shuffle->getShuffleMask()));
  }
  Value* shadow = llvm::Constant::getNullValue(ShadowType(&instruction));
  for (Value* each : instruction.operands()) {
    Value* more = Of(each);
    if (const auto* fixed = llvm::dyn_cast<llvm::Constant>(more); fixed && fixed->isNullValue())
      continue;
    shadow = builder_.CreateOr(spread(more), shadow);
  }
  return shadow;
}

// An add, sub, mul, shl or trunc wraps if doing it in twice the width gives something else.
Value* PoisonShadow::Wraps(Instruction& instruction) {
  Value* a = instruction.getOperand(0);
  llvm::Type* wide = a->getType()->getExtendedType();
  Value* wraps = llvm::Constant::getNullValue(ShadowType(&instruction));
  for (const bool is_signed : {false, true}) {
    if (!(is_signed ? instruction.hasNoSignedWrap() : instruction.hasNoUnsignedWrap())) continue;
    Value* exact = builder_.CreateIntCast(a, wide, is_signed);
    if (const auto* binary = llvm::dyn_cast<llvm::BinaryOperator>(&instruction)) {
      Value* b = builder_.CreateIntCast(binary->getOperand(1), wide, is_signed);
      exact = builder_.CreateBinOp(binary->getOpcode(), exact, b);
    }
    Value* kept =
        builder_.CreateIntCast(builder_.CreateTrunc(exact, instruction.getType()), wide, is_signed);
    wraps = builder_.CreateOr(builder_.CreateFreeze(builder_.CreateICmpNE(kept, exact)), wraps);
  }
  return wraps;
}

// Whether the instruction makes poison of sound operands; null if it cannot.
Value* PoisonShadow::Created(Instruction& instruction) {
  if (!instruction.getType()->isIntOrIntVectorTy()) return nullptr;
  Value* a = instruction.getOperand(0);
  Value* b = instruction.getOperand(instruction.getNumOperands() > 1 ? 1 : 0);
  const uint32_t width = instruction.getType()->getScalarSizeInBits();
  if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
    const llvm::Intrinsic::ID id = call->getIntrinsicID();
    if (id != llvm::Intrinsic::abs && id != llvm::Intrinsic::ctlz && id != llvm::Intrinsic::cttz) {
      return nullptr;
    }
    if (llvm::cast<llvm::Constant>(b)->isNullValue()) return nullptr;
    return builder_.CreateIsNull(
        id == llvm::Intrinsic::abs ? builder_.CreateXor(a, llvm::APInt::getSignMask(width)) : a);
  }

  Value* created = nullptr;
  if (instruction.hasPoisonGeneratingFlags()) {
    switch (instruction.getOpcode()) {
      case Instruction::Add:
      case Instruction::Sub:
      case Instruction::Mul:
      case Instruction::Shl:
      case Instruction::Trunc:
        created = Wraps(instruction);
        break;
      case Instruction::LShr:
      case Instruction::AShr:
        created = builder_.CreateICmpNE(builder_.CreateShl(builder_.CreateLShr(a, b), b), a);
        break;
      case Instruction::UDiv:
        return builder_.CreateIsNotNull(builder_.CreateURem(a, b));
      case Instruction::SDiv:
        return builder_.CreateIsNotNull(builder_.CreateSRem(a, b));
      case Instruction::Or:
        return builder_.CreateIsNotNull(builder_.CreateAnd(a, b));
      case Instruction::ZExt:
        return builder_.CreateIsNeg(a);
      case Instruction::ICmp:
        if (a->getType()->isPtrOrPtrVectorTy()) return nullptr;
        return builder_.CreateIsNeg(builder_.CreateXor(a, b));
      default:
        return nullptr;
    }
  }
  if (!instruction.isShift()) return created;
  Value* too_far = builder_.CreateICmpUGE(b, llvm::ConstantInt::get(b->getType(), width));
  return created ? builder_.CreateOr(builder_.CreateFreeze(created), too_far) : too_far;
}

}  // namespace dagd
