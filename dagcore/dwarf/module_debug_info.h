// A module's debug info, from the building of its functions to its assembly.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "dagcore/build/function_builder.h"
#include "dagcore/debug/debug_output.h"

namespace dagd {

enum class DebugStyle : uint8_t {
  kObject,
  kAssembly,        // With `.loc` directives, where one line table will do.
  kDirectivesOnly,  // `.file` and `.loc`, and nothing else.
};

struct NotedFunction {
  uint32_t index = 0;      // In ModuleReader::definitions().
  std::string_view notes;  // Serialized CodeNotes; empty for a function without debug info.
};

class ModuleDebugInfo {
 public:
  ModuleDebugInfo(const ModuleReader& reader, DebugStyle style);
  ~ModuleDebugInfo();

  // For the function that `builder` has just built: keeps its scopes, positions and variables, and
  // asks the stages for what else it takes.
  void Describe(uint32_t index, const llvm::Function& source, const FunctionBuilder& builder,
                Function& function);
  bool is_described(uint32_t index) const;
  // Whether it has debug info, so that its artifact comes with notes.
  bool has_notes(uint32_t index) const;

  // Its file and line; no line without debug info.
  std::pair<std::string_view, uint32_t> PlaceOf(uint32_t index) const;

  // Each function must have been described. Refuses the options that are not supported.
  DebugOutput Write(std::span<const NotedFunction> functions, bool whole_module) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace dagd
