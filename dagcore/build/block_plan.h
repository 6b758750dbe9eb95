// The blocks and edges that a function's DAG will have, settled before any node is made.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "dagcore/build/block_order.h"
#include "dagcore/graph/builder.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Instructions.h"

namespace dagd {

enum class BlockRole : uint8_t {
  kBody,      // The IR block `source`.
  kEdge,      // Stands on an edge out of `source`: of an invoke, an asm goto, or between loops.
  kDispatch,  // The one indirect jump that several indirectbr share.
};

struct PlannedBlock {
  const llvm::BasicBlock* source = nullptr;
  BlockRole role = BlockRole::kBody;
  // The terminator whose results arrive at the top of this block.
  const llvm::CallBase* results_of = nullptr;
  // A call that may become a jump. The block then returns, even where the IR branches to a return.
  const llvm::CallInst* tail_call = nullptr;
  Range cases{};
};

// Labels below the number of IR blocks are those blocks' positions.
class BlockPlan {
 public:
  // Gives the value of a condition that is known although it is no constant in the IR.
  using Evaluator = llvm::function_ref<std::optional<llvm::APInt>(const llvm::Value&)>;

  void Compute(const llvm::Function& function, bool allows_tail_calls, Evaluator evaluate);

  uint32_t size() const { return blocks_.size(); }
  const BlockOrder& order() const { return order_; }
  const PlannedBlock& operator[](Label label) const { return blocks_[label]; }
  Label LabelOf(const llvm::BasicBlock* block) const { return labels_[block->getNumber()]; }
  // One edge means a plain jump, unless the terminator does more than choose.
  std::span<const Edge> edges(Label label) const { return shape_.edges(label); }
  // For a value of over 64 bits, SwitchCase::value is the case's position in the instruction.
  std::span<const SwitchCase> cases(Label label) const {
    return Slice(cases_, blocks_[label].cases);
  }
  Label dispatch() const { return dispatch_; }

 private:
  void PlanEdges(Label label, Evaluator evaluate);
  void PlanBranch(const llvm::BranchInst& branch, Evaluator evaluate);
  void PlanSwitch(Label label, const llvm::SwitchInst& instruction, Evaluator evaluate);
  void PlanCall(const llvm::CallBase& call);
  void PlanAddedBlocks();
  const llvm::BasicBlock* DefaultOf(const llvm::SwitchInst& instruction);
  void ReadWeights(const llvm::Instruction& terminator);
  Label AddBlock(const PlannedBlock& block, uint32_t rank);
  // Adds to the block being planned, or to its edge to `target`. Returns the edge's position.
  uint32_t AddEdge(Label target, uint32_t weight = 0);
  void AddEdgeBlock(const PlannedBlock& block, const llvm::BasicBlock* target, uint32_t weight);
  bool JoinsLoops(const llvm::BranchInst& branch, unsigned successor) const;
  void FinishEdges(Label label);

  std::vector<PlannedBlock> blocks_;
  std::vector<Label> labels_;
  std::vector<uint32_t> ranks_;
  std::vector<SwitchCase> cases_;
  std::vector<Label> edge_targets_;  // For each kEdge block.
  std::vector<const llvm::IndirectBrInst*> indirect_branches_;
  Label dispatch_ = kNone;

  Graph shape_;  // By label.
  uint32_t first_edge_ = 0;
  std::vector<uint32_t> last_edge_to_;  // By label, in the edge pool.
  std::vector<uint32_t> case_counts_;   // By label.
  llvm::SmallVector<uint32_t> weights_;

  BlockOrder order_;
};

// Whether an invoke is really a plain call: of an intrinsic or of asm that does not unwind.
bool NeverUnwinds(const llvm::InvokeInst& invoke);

}  // namespace dagd
