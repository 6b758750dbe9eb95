// Reads a built function's debug locations and records into FunctionSources and Tracking.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "dagcore/build/function_builder.h"
#include "dagcore/dwarf/function_sources.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/DebugProgramInstruction.h"

namespace dagd::dwarf {

// One object serves one module, and keeps its buffers.
class SourceCollector {
 public:
  void Collect(const llvm::DISubprogram& subprogram, const FunctionBuilder& builder,
               bool with_variables, Function& function, FunctionSources& sources);

 private:
  // A debug record, before its variable is cut into pieces.
  struct Assignment {
    NodeId before = 0;
    uint32_t variable = 0;
    uint32_t description = kNone;
    uint32_t offset = 0;
    uint32_t size = 0;  // 0 for the whole variable.
    bool is_home = false;
  };
  struct Store {
    bool is_seen = false;
    uint32_t last_waiting = kNone;  // In `waiting_`.
  };
  // A record whose store the optimizer has moved down.
  struct Waiting {
    Assignment assignment;
    uint32_t previous;
  };
  using NodePair = std::pair<const void*, const void*>;

  void ReadRun(const InstructionRun& run, NodeId end);
  uint32_t ScopeOf(const llvm::Metadata* scope, const llvm::Metadata* inlined_at,
                   uint32_t depth = 0);
  void ReadRecord(const llvm::DbgRecord& record, NodeId before);
  void ReadAssign(const llvm::DbgVariableRecord& record, Assignment assignment);
  void ReadStore(const llvm::Instruction& store, NodeId after);
  uint32_t VariableOf(const llvm::DILocalVariable& node, const llvm::Metadata* inlined_at);
  uint32_t DescriptionOf(const llvm::Metadata* location, const llvm::DIExpression& expression,
                         bool is_address, const Assignment& assignment);
  bool AddOperand(const llvm::Value& value);
  bool IsInFrame(const llvm::Metadata* location) const;
  void AddRetainedVariables();
  void CutIntoPieces();
  Range PiecesOf(const Assignment& assignment) const;
  void Bind();

  const FunctionBuilder* builder_ = nullptr;
  Function* function_ = nullptr;
  FunctionSources* sources_ = nullptr;
  bool with_variables_ = false;
  BlockId block_ = 0;
  llvm::DenseMap<NodePair, uint32_t> scopes_;
  llvm::DenseMap<NodePair, uint32_t> variables_;
  llvm::DenseMap<std::tuple<const void*, const void*, uint64_t>, uint32_t> descriptions_;
  llvm::DenseMap<const llvm::Metadata*, Store> stores_;  // By DIAssignID.
  NodePair last_scope_key_;
  uint32_t last_scope_ = 0;
  std::vector<BlockId> last_blocks_;  // For each scope.
  std::vector<uint32_t> tracked_;     // For each node: its tracked value, or kNone.
  std::vector<Assignment> assignments_;
  std::vector<Waiting> waiting_;
};

}  // namespace dagd::dwarf
