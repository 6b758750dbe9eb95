// Drives instruction selection for a target with a fixed set of registers.
//
// Nodes are visited last to first. One is selected only if it has a side effect or something has
// asked for its register, so a node that every user folds costs nothing.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/flow/control_flow.h"
#include "dagcore/graph/function.h"
#include "dagcore/machine/machine_function.h"

namespace dagd {

class Selector {
 public:
  Selector() = default;
  Selector(const Selector&) = delete;
  Selector& operator=(const Selector&) = delete;
  virtual ~Selector() = default;

  // After selection: the register that has each node's value, or kNoReg.
  std::vector<Reg> NodeRegisters() const;

 protected:
  void SelectFunction(Function& function, const ControlFlow& flow, SelectedCode& code);

  // Appends the node's instructions, and returns the register of its value, if any.
  virtual Reg SelectNode(NodeId id) = 0;
  // Appends what goes at the top of the block: taking arguments and the results of an edge.
  virtual void SelectEntry(BlockId block) = 0;
  // The register for a phi's input; EdgeConstant() serves for what one instruction makes.
  virtual Reg SelectPhiInput(NodeId id) = 0;
  virtual VirtualRegister RegisterFor(Type type) const = 0;

  Function& function() const { return *function_; }
  const ControlFlow& flow() const { return *flow_; }
  const Graph& graph() const { return function_->graph; }
  const Node& node(NodeId id) const { return nodes_[id]; }
  Type TypeOf(NodeId id) const { return node(id).type; }
  NodeId current() const { return current_; }
  BlockId current_block() const { return block_; }
  uint32_t uses(NodeId id) const { return uses_[id]; }

  // Whether computing the node as part of the current one saves its own instruction.
  bool Foldable(NodeId id) const { return uses_[id] == 1 && graph().homes[id] == block_; }
  // Whether no side effect lies between the node and the current one.
  bool IsAdjacent(NodeId id) const { return epochs_[id] == epochs_[current_]; }
  // Whether a later node needs its register anyway.
  bool IsDemanded(NodeId id) const { return values_[id] != kNoReg; }

  // Stands for the register that the node will have. The node must not be floating.
  Reg Demand(NodeId id) {
    values_[id] = Placeholder(id);
    return Placeholder(id);
  }
  void Define(NodeId id, Reg reg) { values_[id] = reg; }
  // The demanded kResult nodes of `producer` by their index, kNone for the rest. Without a
  // producer: the current block's arguments or landing-pad values.
  std::span<const NodeId> Results(NodeId producer, uint32_t count);

  Reg NewRegister(VirtualRegister info) {
    code_->registers.push_back(info);
    return VirtualReg(code_->registers.size() - 1);
  }
  // The reference lasts until the next instruction.
  Inst& Append(const Inst& inst) {
    Inst& added = pending_.emplace_back(inst);
    added.origin = origin_;
    return added;
  }
  // What is appended next is there for this node, which the current one takes in.
  void AttributeTo(NodeId id) { origin_ = graph().origins[id]; }
  Inst& last_inst() { return pending_.back(); }

  // A register with what `inst` makes from nothing: ahead of the loop where that pays, else here.
  Reg Constant(const Inst& inst, VirtualRegister info);
  bool HoistsConstants(uint32_t bank) const;
  Reg EdgeConstant(const Inst& inst, VirtualRegister info);

 private:
  static constexpr uint32_t kPlaceholder = 1U << 31;
  static Reg Placeholder(NodeId id) { return static_cast<Reg>(kPlaceholder | id); }

  struct Hoisted {
    Inst inst;
    uint32_t next_in_loop;
    uint32_t next_in_block;
  };
  struct LoopConstants {
    uint32_t first = kNone;
    std::array<uint32_t, 2> counts{};
  };

  Reg ConstantHere(Inst definition, VirtualRegister info);
  void NumberEpochs();
  void SelectBlock();
  void SelectEdges();
  void CloseGroup();
  Reg Resolve(Reg reg);
  void NarrowPhis();
  void Finish();

  Function* function_ = nullptr;
  const ControlFlow* flow_ = nullptr;
  SelectedCode* code_ = nullptr;
  const Node* nodes_ = nullptr;
  BlockId block_ = 0;
  NodeId current_ = 0;
  NodeId origin_ = 0;
  std::vector<uint32_t> uses_;
  std::vector<uint32_t> epochs_;
  std::vector<Reg> values_;
  std::vector<NodeId> next_results_;  // For a producer its first result; for a result the next.
  NodeId first_arrival_ = kNone;
  std::vector<NodeId> results_;
  // Instructions as they were selected, in groups; the groups are in reverse.
  std::vector<Inst> pending_;
  std::vector<uint32_t> group_ends_;
  std::vector<uint32_t> block_groups_;  // For each block: how many groups it and all later have.
  std::vector<uint32_t> nearby_constants_;  // In `pending_`: this block's, before its next call.
  std::vector<Hoisted> hoisted_;
  std::vector<LoopConstants> loop_constants_;
  std::vector<uint32_t> block_constants_;
  std::vector<Reg> renames_;  // For each register: the one that replaces it.
};

}  // namespace dagd
