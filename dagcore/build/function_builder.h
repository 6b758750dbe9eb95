// Turns a function's IR into its DAG and side table.
#pragma once

#include <memory>
#include <span>

#include "dagcore/build/build_options.h"
#include "dagcore/build/module_reader.h"
#include "dagcore/graph/function.h"
#include "dagcore/graph/side_table.h"

namespace llvm {
class Instruction;
class Value;
}  // namespace llvm

namespace dagd {

class Translator;

// The nodes from `first` up to the next run's were made for `instruction`, which may be null.
struct InstructionRun {
  NodeId first = 0;
  bool is_sequel = false;  // The instruction began in an earlier block.
  const llvm::Instruction* instruction = nullptr;
};

// One object serves one module, and keeps its buffers from function to function.
class FunctionBuilder {
 public:
  FunctionBuilder(const ModuleReader& reader, BuildOptions options);
  ~FunctionBuilder();

  // `with_names` adds value names to the side table, and hint nodes to the DAG.
  void Build(const llvm::Function& source, bool with_names, Function& function,
             SideTable& side_table);

  // These two speak of the last function built, while its body is there. Runs are kept only for a
  // function with debug info, or where instructions are numbered.
  std::span<const InstructionRun> runs() const;
  // kNone for a constant or an aggregate. For a dynamic alloca: its slot, if it is kept in one.
  NodeId NodeOf(const llvm::Value& value) const;

 private:
  std::unique_ptr<Translator> translator_;
};

}  // namespace dagd
