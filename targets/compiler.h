// The whole compiler behind bytes: what a worker process calls. Everything here throws
// CompileError. One object serves one thread.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dagcore/preview/preview.h"
#include "dagcore/support/error.h"
#include "dagcore/support/options.h"
#include "dagcore/support/stack_use.h"
#include "dagcore/support/stage.h"
#include "dagcore/support/view.h"
#include "dagcore/support/warning.h"

namespace dagd {

using CacheKey = std::array<uint8_t, 32>;

struct BuiltFunction {
  std::string dag;         // All that later stages see of the function.
  std::string side_table;  // Names and positions, applied at assembly and in views.
};

struct CompiledFunction {
  uint32_t index = 0;
  std::string_view side_table;
  std::string_view artifact;
};

class ModuleCompiler {
 public:
  // Opens text or bitcode, which must outlive the object. Bitcode bodies are read on demand, so
  // each worker can open its own copy and take a share of the functions.
  ModuleCompiler(std::string_view ir, const Options& options);
  ~ModuleCompiler();

  // The defined functions, in module order. An index below is a position in this list.
  std::span<const std::string> function_names() const;

  // Reads, verifies and builds one function, then drops its body: call it once for each index.
  // With `with_names` the side table also holds the value names that views and queries need.
  BuiltFunction Build(uint32_t index, bool with_names);

  // Digest of the DAG, the target and the options. The caller adds the build id.
  CacheKey KeyOf(std::string_view dag) const;

  // For each function, a digest that takes no reading; or none at all, as for text or debug info.
  std::vector<CacheKey> DigestBodies() const;

  // After Build(): whether equal options and an equal digest of the body give the same result.
  bool FollowsFromBody(uint32_t index) const;

  // Returns the function's artifact.
  std::string Compile(uint32_t index, std::string_view dag);

  // The function after `stage`, from Stage::kBuild to Stage::kCleanUp.
  DagView View(uint32_t index, const BuiltFunction& function, Stage stage);

  // Facts after `stage`, from Stage::kBuild to Stage::kCombineLegal.
  std::vector<KnownBitsFact> QueryKnownBits(uint32_t index, const BuiltFunction& function,
                                            Stage stage, const KnownBitsQuery& query);

  // Reads, builds and compiles one function, as often as wanted. Needs Options::for_preview.
  Preview MakePreview(uint32_t index, const PreviewOptions& options = {});

  // The function that holds this line of the source, or else one that it was inlined into. `file`
  // is a whole path.
  std::optional<uint32_t> FunctionAt(std::string_view file, uint32_t line);

  // The output file, from functions in module order that any worker may have compiled. Unless
  // `whole_module`, it holds only those functions and refers to the rest.
  std::string Assemble(std::span<const CompiledFunction> functions, bool whole_module);

  // Those of the last Assemble().
  std::span<const Warning> warnings() const;
  // For each of its functions, or for none if the target does not lay out frames.
  std::span<const StackUse> stacks() const;

  // For a crash handler: LLVM's reader is at work, so the fault lies in the input.
  bool is_reading() const;

  // Time spent by this object so far.
  const StageTimes& stage_times() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dagd
