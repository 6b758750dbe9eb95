// The function builder's state. Each group of methods is defined in the file that it names.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "dagcore/build/block_plan.h"
#include "dagcore/build/build_options.h"
#include "dagcore/build/frame_sharing.h"
#include "dagcore/build/function_builder.h"
#include "dagcore/build/module_reader.h"
#include "dagcore/build/signatures.h"
#include "dagcore/build/type_table.h"
#include "dagcore/graph/builder.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

namespace dagd {

using NodeList = llvm::SmallVector<NodeId, 8>;

class Translator {
 public:
  Translator(const ModuleReader& reader, BuildOptions options);

  void Build(const llvm::Function& source, bool with_names, Function& function,
             SideTable& side_table);
  std::span<const InstructionRun> runs() const { return runs_; }
  NodeId NodeOf(const llvm::Value& value) const;

 private:
  // translator.cc: values, constants and symbols.
  void Reset(const llvm::Function& source);
  void BuildArguments();
  void RecordNames();
  void StartRun(const llvm::Instruction* instruction, bool is_sequel = false) {
    if (keeps_runs_) runs_.push_back({dag_.graph().size(), is_sequel, instruction});
  }
  void NumberInstructions();
  Type TypeOf(const llvm::Value* value) const { return types_.Convert(value->getType()); }
  // For a scalar or a vector.
  NodeId Get(const llvm::Value* value);
  NodeId Get(const llvm::User& user, unsigned operand) { return Get(user.getOperand(operand)); }
  void Set(const llvm::Value& value, NodeId node) { values_[&value] = node; }
  // For any type.
  void GetLeaves(const llvm::Value* value, NodeList& nodes);
  void SetLeaves(const llvm::Value& value, std::span<const NodeId> nodes);
  NodeId BuildConstant(const llvm::Constant& constant);
  NodeId BuildCompoundConstant(const llvm::Constant& constant);
  NodeId Splat(NodeId scalar, Type type);
  NodeId AddressOf(const llvm::GlobalValue& global);
  uint32_t SymbolOf(const llvm::GlobalValue& global);
  uint32_t SymbolOf(BlockPlace place);
  uint32_t AddSymbol(const Symbol& symbol, uint32_t in_module);
  std::optional<llvm::APInt> Evaluate(const llvm::Value& value, uint32_t depth = 0) const;
  void AddHints(const llvm::Value& value, llvm::AttributeSet attributes);
  void AddHints(const llvm::Instruction& instruction);
  void AddRangeHint(NodeId node, const llvm::ConstantRange& range);
  void AddAlignHint(NodeId node, uint64_t alignment);

  // instructions.cc
  void BuildInstruction(const llvm::Instruction& instruction);
  // For an instruction or a constant expression with a scalar or vector result.
  NodeId BuildOperation(const llvm::Operator& operation);
  NodeId BuildCast(const llvm::Operator& cast);
  NodeId BuildAddress(const llvm::GEPOperator& address);
  NodeId BuildShuffle(const llvm::Operator& shuffle);
  void BuildByLeaf(const llvm::Instruction& instruction);
  void BuildExtractValue(const llvm::ExtractValueInst& extract);
  void BuildInsertValue(const llvm::InsertValueInst& insert);
  void BuildLoad(const llvm::LoadInst& load);
  void BuildStore(const llvm::StoreInst& store);
  bool BuildBulkStore(const llvm::StoreInst& store, NodeId address, MemoryAccess access);
  void BuildAtomic(const llvm::Instruction& instruction);
  MemoryAccess AccessThrough(const llvm::Value* pointer, llvm::Align align, Type type) const;
  void SetOrdering(MemoryAccess& access, llvm::AtomicOrdering ordering, llvm::SyncScope::ID scope);

  // frame.cc: allocas, the stack protector, and values that have to live in memory.
  void BuildAlloca(const llvm::AllocaInst& alloca);
  void MarkLifetime(const llvm::CallBase& call, bool starts);
  NodeId NewFrameObject(uint64_t size, uint32_t align_log2);
  bool NeedsStackGuard();
  FrameObjectKind KindOf(const llvm::AllocaInst& alloca);
  void StoreStackGuard();
  void CheckStackGuard();
  void FindHomelessValues();
  void GiveHome(const llvm::Instruction& instruction);
  void StoreToHome(const llvm::Instruction& instruction);
  void LoadFromHome(const llvm::Value* value, NodeList& nodes);

  // control_flow.cc
  void FindContinuations();
  void CollectPhiInputs();
  void BuildBlock(Label label);
  void BuildBody(Label label);
  void BuildDispatch(Label label);
  NodeId MakePhis(llvm::Type* type);
  void BuildTerminator(Label label, const llvm::Instruction& terminator);
  void BuildReturn(const llvm::Value* value);
  void BuildSwitch(Label label, const llvm::SwitchInst& instruction);
  void BuildIndirectJump(Label label, NodeId address);
  void FeedPhis(Label source, Label only, Label except);
  void WirePhis();

  // calls.cc: calls, exceptions and inline asm.
  void BuildCall(const llvm::CallBase& call);
  // Of a function or of asm. Returns the node's signature, and its operands in `operands`.
  uint32_t PrepareCall(const llvm::CallBase& call, NodeList& operands);
  void BuildCallTerminator(Label label, const llvm::CallBase& call);
  void BuildResults(const llvm::CallBase& call, NodeId producer);
  void DescribeAsm(const llvm::CallBase& call, Signature& signature);
  void CallRoutine(std::string_view name, std::initializer_list<NodeId> pointers, uint16_t flags);
  Range ClausesOf(const llvm::LandingPadInst& pad);
  uint32_t CaughtType(const llvm::Value* type_info);
  bool BuildLibraryCall(const llvm::CallBase& call, const llvm::Function& callee);
  NodeId BuildMemoryCompare(const llvm::CallBase& call, bool equality_only);
  std::optional<llvm::APInt> AnswerQuery(const llvm::CallBase& call) const;

  // intrinsics.cc
  void BuildIntrinsic(const llvm::CallBase& call, const llvm::Function& callee);
  bool BuildPlainIntrinsic(const llvm::CallBase& call, llvm::Intrinsic::ID id);
  bool BuildPairIntrinsic(const llvm::CallBase& call, llvm::Intrinsic::ID id);
  bool BuildMarkerIntrinsic(const llvm::CallBase& call, llvm::Intrinsic::ID id);
  bool BuildMemoryIntrinsic(const llvm::CallBase& call, llvm::Intrinsic::ID id);
  void BuildTransfer(const llvm::CallBase& call, Op op, MemoryTransfer transfer, NodeFlags flags);
  void BuildAssume(const llvm::CallBase& call);
  void BuildTargetIntrinsic(const llvm::CallBase& call, const llvm::Function& callee);

  // intrinsic_expansions.cc: those that other operations express. These give kNone for the rest.
  NodeId ExpandScalarIntrinsic(const llvm::CallBase& call, llvm::Intrinsic::ID id);
  NodeId ExpandVectorIntrinsic(const llvm::CallBase& call, llvm::Intrinsic::ID id);
  NodeId ExpandFixedPoint(const llvm::CallBase& call, bool is_signed, bool divides, bool saturates);
  NodeId ThreeWayCompare(IntCond less, NodeId a, NodeId b, Type type);
  NodeId Sequence(NodeId a, NodeId b, uint32_t lanes, int32_t first, int32_t step);
  NodeId LaneNumbers(Type type);

  struct PhiInput {
    const llvm::Value* value;
    uint32_t phi;  // In `phis_`.
    Label target;
    uint32_t next;  // The next input from the same IR block.
  };
  // The first of the nodes for an IR phi, in its own block and in the dispatch block.
  struct PhiNodes {
    NodeId own = kNone;
    NodeId dispatch = kNone;
  };
  struct PhiValue {
    uint32_t phi;
    uint32_t leaf;
    BlockId from;
    BlockId to;
    NodeId node;
    bool through_dispatch;
  };
  struct BlockState {
    uint32_t first_input = kNone;
    uint32_t first_phi = 0;
    BlockId first_block = kNone;
    uint32_t predecessors = 0;
    const llvm::BasicBlock* continues = nullptr;  // The block whose nodes this one's are added to.
    NodeId terminator = kNone;
  };
  struct LocalSymbol {
    uint32_t epoch = 0;
    uint32_t place = 0;
  };

  // For the module.
  const ModuleReader& reader_;
  BuildOptions options_;
  TypeTable types_;
  SignatureTable signatures_;
  AttributeTable attributes_;
  std::vector<LocalSymbol> local_symbols_;
  uint32_t epoch_ = 0;

  // For the function.
  const llvm::Function* source_ = nullptr;
  Function* function_ = nullptr;
  SideTable* side_table_ = nullptr;
  const FunctionTraits* traits_ = nullptr;
  bool with_names_ = false;
  bool calls_returns_twice_ = false;
  bool keeps_runs_ = false;
  std::vector<InstructionRun> runs_;
  DagBuilder dag_;
  BlockPlan plan_;
  const llvm::CallInst* tail_call_ = nullptr;  // Of the current block.

  // A node, or for an aggregate the place of its leaves in `leaves_`.
  llvm::DenseMap<const llvm::Value*, uint32_t> values_;
  std::vector<NodeId> leaves_;
  // Constants that take more than a leaf, and the block that they were last built in.
  llvm::DenseMap<const llvm::Constant*, std::pair<NodeId, BlockId>> compound_constants_;
  uint32_t constant_depth_ = 0;
  llvm::DenseMap<uint64_t, uint32_t> block_symbols_;
  llvm::SmallDenseMap<llvm::StringRef, uint32_t> routines_;
  llvm::StringMap<uint32_t> intrinsic_names_;

  std::vector<BlockState> block_states_;
  std::vector<PhiInput> phi_inputs_;
  std::vector<PhiNodes> phis_;
  std::vector<PhiValue> phi_values_;
  uint32_t jump_address_phi_ = kNone;

  llvm::DenseMap<const llvm::LandingPadInst*, Range> pad_clauses_;
  llvm::DenseMap<uint32_t, uint32_t> caught_types_;  // By one more than the symbol.

  std::vector<LifetimeMarker> lifetime_markers_;
  NodeId guard_slot_ = kNone;
  llvm::DenseMap<const llvm::Value*, NodeId> homes_;        // Of values that live in memory.
  llvm::DenseMap<const llvm::Value*, NodeId> bulk_copies_;  // Of large aggregates that were loaded.
};

// The promises and fast-math flags of an instruction.
NodeFlags FlagsOf(const llvm::Value& value);

// Refuses the call unless that argument is a constant integer.
uint64_t ConstantArgument(const llvm::CallBase& call, unsigned index);
void RefuseBundles(const llvm::CallBase& call);

}  // namespace dagd
