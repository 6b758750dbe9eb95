// Turns a legal DAG into PTX instructions. It goes from the last node to the first, so a node that
// all its users have folded is never selected.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dagcore/support/error.h"
#include "llvm/ADT/StringMap.h"
#include "targets/nvptx/access_groups.h"
#include "targets/nvptx/gpu_subtarget.h"
#include "targets/nvptx/intrinsics.h"
#include "targets/nvptx/machine_code.h"

namespace dagd::nvptx {

class Selector {
 public:
  // The code lasts until the next call.
  MachineCode& Run(const Function& function, const GpuSubtarget& subtarget);

 private:
  // A node, a temporary, or an immediate.
  struct Value {
    Value(Register id) : id(id) {}  // NOLINT(google-explicit-constructor)
    Register id;
    int64_t immediate = 0;
  };

  // The pieces of one instruction. Nothing else may be emitted between Begin() and End().
  void Begin(InstructionKind kind = InstructionKind::kPlain, uint32_t label = 0);
  void Put(std::string_view text) { code_.text += text; }
  void PutNumber(int64_t number) { AppendNumber(code_.text, number); }
  void PutRegister(Register id);
  void PutValue(Value value);
  void PutBits(NodeId id);
  void PutMnemonic(std::string_view mnemonic);
  void PutType(Type type);
  void PutLabel(uint32_t label);
  void PutName(NodeId object);
  void PutAddress(const Address& address);
  void End(std::string_view last = ";\n");
  void EmitLine(std::string_view line);

  // selector.cc
  void SelectBlock();
  void InOrder(NodeId id, std::invocable auto emit);
  void SelectNode(NodeId id);
  void SelectLeaf(NodeId id);
  void SelectPhi(NodeId id);
  void SelectTerminator(NodeId id);
  void EmitJump(BlockId target);
  void EmitJumpTable(const Node& table);
  void EmitMove(Register to, Value from);
  void EmitProxy(Register to, Register from);
  Register NewRegister(RegisterClass register_class);
  Register PhiInput(NodeId phi);

  // select_rules.cc: the matcher and what its rules call.
  uint32_t Match(const NodeSpec& root);
  const Graph& graph() const { return function_->graph; }
  const Node& node(NodeId id) const { return graph()[id]; }
  Type TypeOf(NodeId id) const { return node(id).type; }
  bool Foldable(NodeId id) const { return uses_[id] == 1 && graph().homes[id] == block_; }
  template <typename... Operands>
  Register Emit(Type type, std::string_view mnemonic, Operands... operands) {
    return EmitList(type, mnemonic, {Value(operands)...});
  }
  Register EmitList(Type type, std::string_view mnemonic, std::initializer_list<Value> operands);
  static Value Imm(int64_t immediate);
  Value Amount(NodeId amount);
  Register Pack(Type type, Value low, Value high);
  Register Half(Type type, Register whole, uint64_t index);
  Register FunnelShiftLeft(NodeId high, NodeId low, uint64_t amount);
  Register CastSpace(NodeId pointer, uint64_t spaces);
  Register Allocate(NodeId size, uint64_t align_log2);
  Register StackPointer();

  // select_memory.cc
  void SelectAccess(NodeId id);
  void EmitAccess(const AccessGroup& group, std::span<const Register> loaded);
  void PutOrdering(Ordering ordering, SyncScope scope);
  void EmitFence(Ordering ordering, SyncScope scope);
  void SelectAtomic(NodeId id);
  void SelectEffect(NodeId id);

  // select_calls.cc
  bool IsCallSlot(const Address& address) const;
  void CollectCallAccesses();
  void SelectCall(NodeId id);
  Register ResultRegister(NodeId producer, uint32_t index, RegisterClass if_unused);
  void SelectIntrinsic(NodeId id);
  size_t PutIntrinsicOperand(NodeId id, std::string_view text);

  // select_asm.cc
  Value AsmValue(NodeId id, const AsmOperand& operand, std::span<const Value> earlier);
  Register Convert(Register value, RegisterClass to);
  void SelectAsm(NodeId id);
  void PutAsmText(NodeId id, std::string_view text, std::span<const Value> values);

  const Function* function_ = nullptr;
  const GpuSubtarget* subtarget_ = nullptr;
  MachineCode code_;
  AccessGroups groups_;
  llvm::StringMap<Intrinsic> intrinsics_;  // Those met so far.
  BlockId block_ = 0;
  NodeId current_ = 0;
  NodeId emitting_for_ = 0;  // Also a terminator or a leaf.
  std::vector<uint32_t> uses_;
  std::vector<bool> rolled_;  // For each block: whether it heads a loop that must not be unrolled.
  std::vector<uint8_t> needed_;  // For each node: whether an instruction reads its register.
  // A phi's input register; a producer's first kResult and a kResult's next; a call's first slot
  // access, and such an access's next.
  std::vector<uint32_t> links_;
  std::vector<Register> proxies_;  // For each load of a call's result.
};

}  // namespace dagd::nvptx
