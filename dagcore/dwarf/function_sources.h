// What debug info keeps of a function once its body has been dropped. The metadata itself lasts as
// long as the module.
#pragma once

#include <cstdint>
#include <vector>

#include "dagcore/graph/graph.h"
#include "llvm/IR/DebugInfoMetadata.h"

namespace dagd::dwarf {

// Scopes, types and inlined calls that nest deeper are refused; so is any cycle among them.
inline constexpr uint32_t kMaxScopeDepth = 2048;

// A subprogram or lexical block, once for each place that it is inlined at.
struct SourceScope {
  const llvm::DILocalScope* node = nullptr;
  const llvm::DILocation* inlined_at = nullptr;
  uint32_t parent = kNone;  // Comes before it. The function's own scope is the first.
  uint32_t depth = 0;
};

struct SourcePosition {
  const llvm::DILocation* location = nullptr;
  const llvm::Function* callee = nullptr;  // Of a direct call.
  uint32_t scope = 0;
};

// The bits of a variable between two boundaries of its fragments. To Tracking it is a variable.
struct VariablePiece {
  uint32_t offset = 0;
  uint32_t size = 0;  // 0 where the variable's size is not known.
};

struct SourceVariable {
  const llvm::DILocalVariable* node = nullptr;
  uint32_t scope = 0;
  Range pieces{};
};

struct SourceOperand {
  const llvm::Constant* constant = nullptr;  // Else it is tracked.
  uint32_t bits = 0;
};

struct SourceDescription {
  const llvm::DIExpression* expression = nullptr;
  Range operands;
  bool is_address = false;
  uint32_t offset = 0;  // Of the bits that it describes, in the variable.
  uint32_t size = 0;    // 0 for all of them.
};

struct SourceLabel {
  const llvm::DILabel* node = nullptr;
  uint32_t scope = 0;
  Range nodes;  // The built nodes from it to the end of its block.
};

struct FunctionSources {
  const llvm::DISubprogram* subprogram = nullptr;  // Null for a function without debug info.
  std::vector<SourceScope> scopes;
  std::vector<SourcePosition> positions;
  std::vector<uint32_t> node_positions;  // For each built node; kNone if it has none.
  std::vector<SourceVariable> variables;
  std::vector<VariablePiece> pieces;
  std::vector<SourceDescription> descriptions;  // As in Tracking.
  std::vector<SourceOperand> operands;
  std::vector<SourceLabel> labels;

  const SourcePosition* PositionOf(NodeId origin) const {
    const uint32_t position = origin < node_positions.size() ? node_positions[origin] : kNone;
    return position != kNone ? &positions[position] : nullptr;
  }
};

// A body's metadata has not been through LLVM's verifier, so its kinds are checked where it is
// used.
[[noreturn]] void InvalidDebugInfo(const char* what);

template <typename Node>
const Node& Require(const llvm::Metadata* metadata, const char* what) {
  const auto* node = llvm::dyn_cast_or_null<Node>(metadata);
  if (node == nullptr) InvalidDebugInfo(what);
  return *node;
}

// Calls `visit` with each node of a list, which may be null.
template <typename Node, typename Visit>
void ForEach(const llvm::Metadata* list, Visit visit) {
  if (list == nullptr) return;
  for (const llvm::MDOperand& operand : Require<llvm::MDTuple>(list, "a list").operands()) {
    if (const auto* node = llvm::dyn_cast_or_null<Node>(operand.get())) visit(*node);
  }
}

// The subprogram or lexical block that this is, or that it only gives another file.
const llvm::DILocalScope& WithoutFile(const llvm::Metadata* scope);

// Null if its unit asks for no debug info.
const llvm::DICompileUnit* UnitOf(const llvm::DISubprogram& subprogram);

}  // namespace dagd::dwarf
