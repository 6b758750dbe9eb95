// What a target provides. One object serves one module on one thread.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dagcore/build/build_options.h"
#include "dagcore/graph/function.h"
#include "dagcore/legalize/subtarget.h"
#include "dagcore/support/options.h"
#include "dagcore/support/stack_use.h"
#include "dagcore/support/stage.h"
#include "dagcore/support/view.h"
#include "dagcore/support/warning.h"

namespace dagd {

struct CodeNotes;
struct FlatModule;
struct FunctionArtifact;
class PreviewWriter;

// Gives the name of one of Function::symbols.
using SymbolNamer = std::function<std::string(uint32_t)>;

class Target {
 public:
  Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  // For a module that states none.
  virtual std::string_view DefaultDataLayout() const = 0;

  // Its `answer` may refer to the target.
  virtual BuildOptions OptionsForBuilder() const { return {}; }

  // The result lasts as long as the target. Refuses attributes that cannot be honoured.
  virtual const Subtarget& SubtargetFor(const Function& function) = 0;

  // The target's own DAG passes, between the build and the first combine.
  virtual void Prepare(Function& /*function*/, const Subtarget& /*subtarget*/) {}

  // From the legal DAG to the artifact, with a lap for each stage.
  virtual std::string Compile(Function& function, const Subtarget& subtarget,
                              StageClock& clock) = 0;

  // Of the function that Compile() was last given, if that has debug info.
  virtual const CodeNotes& notes() const = 0;
  // Whether all that its output can hold of debug info is `.file` and `.loc`.
  virtual bool takes_only_line_directives() const { return false; }

  // From the legal DAG to the machine code after Stage::kSelect or Stage::kCleanUp.
  virtual DagView ViewMachineCode(Function& function, const Subtarget& subtarget, Stage stage,
                                  const SymbolNamer& names) = 0;

  // From the legal DAG to the lines of the code that Compile() gives.
  virtual void WritePreview(Function& function, const Subtarget& subtarget, PreviewWriter& out) = 0;

  // Nothing where a later tool lays out the frames.
  virtual std::optional<StackUse> StackUseOf(std::string_view /*artifact*/) const { return {}; }

  virtual std::string Assemble(const FlatModule& module,
                               std::span<const FunctionArtifact> functions, bool whole_module,
                               std::vector<Warning>& warnings) = 0;
};

}  // namespace dagd
