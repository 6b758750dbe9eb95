// The entries that describe a function's code: its scopes, inlined calls, variables and calls.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "dagcore/dwarf/code_sources.h"
#include "dagcore/dwarf/declarations.h"
#include "dagcore/dwarf/variable_location.h"

namespace dagd::dwarf {

// One object serves one module, and keeps its buffers.
class FunctionEntries {
 public:
  // Null for a function that has none, or whose body is not among those being written.
  using SubprogramOf = llvm::function_ref<const llvm::DISubprogram*(const llvm::Function&)>;

  FunctionEntries(Declarations& declarations, DieTree& tree, SubprogramOf subprogram_of)
      : declarations_(declarations), tree_(tree), subprogram_of_(subprogram_of) {}

  void Write(CodeUnit code, const FunctionSources& sources, const CodeNotes& notes,
             const CodeSources& layout);

 private:
  struct ScopeState {
    DieId die = kNone;  // Its own, or that of the nearest scope around it that has one.
    bool is_needed = false;
    bool is_instance = false;  // Its entries refer to abstract ones.
  };

  void FindVariables();
  void WriteScope(uint32_t scope);
  DieId OpenLocal(const llvm::DINode& node, dw::Tag tag, DieId parent, bool is_instance);
  void WriteVariable(uint32_t index);
  void WriteLabels();
  void WriteCall(const CallNote& call);

  Declarations& declarations_;
  DieTree& tree_;
  SubprogramOf subprogram_of_;

  CodeUnit code_;
  const FunctionSources* sources_ = nullptr;
  const CodeNotes* notes_ = nullptr;
  const CodeSources* layout_ = nullptr;
  std::vector<ScopeState> scopes_;
  std::vector<uint32_t> variables_;     // By scope, parameters first.
  std::vector<uint32_t> first_ranges_;  // For each piece of a variable, and one more.
  VariableLocation location_;
  std::string expression_;
};

}  // namespace dagd::dwarf
