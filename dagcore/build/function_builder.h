// Turns a function's IR into its DAG and side table.
#pragma once

#include <memory>

#include "dagcore/build/build_options.h"
#include "dagcore/build/module_reader.h"
#include "dagcore/graph/function.h"
#include "dagcore/graph/side_table.h"

namespace dagd {

class Translator;

// One object serves one module, and keeps its buffers from function to function.
class FunctionBuilder {
 public:
  FunctionBuilder(const ModuleReader& reader, BuildOptions options);
  ~FunctionBuilder();

  // `with_names` adds value names to the side table, and hint nodes to the DAG.
  void Build(const llvm::Function& source, bool with_names, Function& function,
             SideTable& side_table);

 private:
  std::unique_ptr<Translator> translator_;
};

}  // namespace dagd
