// Makes an LLVM function compute, beside each value, whether that value is poison. Poison is not
// followed through memory or calls.
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/IRBuilder.h"

namespace dagd {

class PoisonShadow {
 public:
  // Also drops the flags that make poison, so that the values stay fit to be passed on.
  explicit PoisonShadow(llvm::Function& function);

  // An i1, or one for each lane. It is computed before the value, or for a phi is a phi.
  llvm::Value* Of(llvm::Value* value) const;

 private:
  llvm::Value* Inherited(llvm::Instruction& instruction);
  llvm::Value* Created(llvm::Instruction& instruction);
  llvm::Value* Wraps(llvm::Instruction& instruction);

  llvm::IRBuilder<> builder_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> shadows_;
};

}  // namespace dagd
