// A fast stand-in for LLVM's verifier, for bodies that the bitcode reader has already type-checked.
#pragma once

#include <cstdint>
#include <vector>

#include "dagcore/build/block_order.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Instructions.h"

namespace dagd {

// It knows the rules that code generation relies on, for common instructions. Attributes and
// metadata that have no bearing on the code go unchecked.
class QuickCheck {
 public:
  // False if the body is invalid or holds something rare; LLVM's verifier then has to decide.
  bool Accepts(const llvm::Function& function);

 private:
  // For one block, while the phis of a successor are checked.
  struct Source {
    uint32_t edges = 0;
    uint32_t entries = 0;
    const llvm::Value* value = nullptr;
  };

  bool ReadEdges(const llvm::Function& function);
  bool CheckBlock(const llvm::BasicBlock& block);
  bool CheckPhi(const llvm::PHINode& phi);
  bool CheckInstruction(const llvm::Instruction& instruction);
  bool CheckCall(const llvm::CallBase& call);
  bool CheckSwitch(const llvm::SwitchInst& instruction);
  bool HasRightSignature(const llvm::Function& callee);
  // Whether `value` is defined at `user` in `block`; for a phi, at the end of that predecessor.
  bool IsAvailable(const llvm::Value* value, const llvm::BasicBlock* block,
                   const llvm::Instruction* user) const;

  Graph shape_;  // By block number, with an edge for each successor.
  std::vector<const llvm::BasicBlock*> blocks_;
  std::vector<uint32_t> ranks_;
  BlockOrder order_;
  std::vector<Source> sources_;
  std::vector<const llvm::Value*> case_values_;
  llvm::DenseMap<const llvm::Function*, bool> intrinsics_;
};

}  // namespace dagd
