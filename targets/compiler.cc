#include "targets/compiler.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <iterator>
#include <new>
#include <optional>
#include <utility>

#include "dagcore/analysis/query.h"
#include "dagcore/build/body_digests.h"
#include "dagcore/build/export_globals.h"
#include "dagcore/build/export_signatures.h"
#include "dagcore/build/function_builder.h"
#include "dagcore/build/module_reader.h"
#include "dagcore/build/preview_source.h"
#include "dagcore/build/requested_diagnostics.h"
#include "dagcore/build/signatures.h"
#include "dagcore/combine/combiner.h"
#include "dagcore/dwarf/module_debug_info.h"
#include "dagcore/graph/verifier.h"
#include "dagcore/graph/view.h"
#include "dagcore/legalize/legalizer.h"
#include "dagcore/preview/preview_writer.h"
#include "dagcore/support/flat.h"
#include "llvm/Support/BLAKE3.h"
#include "targets/registry.h"

namespace dagd {
namespace {

// Runs `work`, and turns whatever it throws into an error in `function`. Running out of memory is
// the caller's to report.
template <typename Work>
auto Within(const std::string& function, Work work) {
  try {
    return work();
  } catch (CompileError& error) {
    if (error.function.empty()) error.function = function;
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& fault) {
    CompileError error(ErrorKind::kInternal, std::string("internal error: ") + fault.what());
    error.function = function;
    throw error;
  }
}

// All of the options that an artifact depends on.
std::string Fingerprint(const Options& options) {
  FlatWriter writer;
  for (const std::string& text : {options.triple, options.cpu, options.features})
    writer.WriteTable(text);
  writer.Write(options.opt_level);
  writer.Write(options.relocation_model);
  writer.Write(options.file_type);
  writer.Write(options.asm_syntax);
  writer.Write(options.loop_alignment);
  for (const bool flag :
       {options.function_sections, options.data_sections, options.verify, options.override_cpu}) {
    writer.Write(flag);
  }
  return writer.Take();
}

void RequireStage(Stage stage, Stage last) {
  if (stage >= Stage::kBuild && stage <= last) return;
  Fail(ErrorKind::kInvalid, "this request takes a stage from build to " +
                                std::string(kStageNames[static_cast<size_t>(last)]));
}

}  // namespace

class ModuleCompiler::Impl {
 public:
  Impl(std::string_view ir, Options options) : ir_(ir), options_(std::move(options)) {
    clock_.Start();
    const auto default_layout = [this](const std::string& triple) {
      target_ = MakeTarget(options_, triple);
      return std::string(target_->DefaultDataLayout());
    };
    reader_.emplace(ir, default_layout, /*keep_debug_info=*/!options_.strip_debug,
                    /*keep_text_places=*/options_.for_preview);
    BuildOptions build_options = target_->OptionsForBuilder();
    build_options.numbers_instructions = options_.for_preview;
    builder_.emplace(*reader_, std::move(build_options));
    if (reader_->has_debug_info()) debug_info_.emplace(*reader_, StyleOfDebugInfo());
    fingerprint_ = Fingerprint(options_);
    for (const uint32_t symbol : reader_->definitions()) names_.push_back(reader_->NameOf(symbol));
    clock_.Lap(Stage::kRead);
  }

  const std::vector<std::string>& names() const { return names_; }
  const std::vector<Warning>& warnings() const { return warnings_; }
  const std::vector<StackUse>& stacks() const { return stacks_; }
  bool is_reading() const { return is_reading_; }
  const StageTimes& times() const { return clock_.times(); }

  BuiltFunction Build(uint32_t index, bool with_names) {
    const llvm::Function& source = ReadBody(index, with_names);
    builder_->Build(source, with_names, function_, side_table_);
    if (debug_info_ && !with_names) debug_info_->Describe(index, source, *builder_, function_);
    Finish(Stage::kBuild);
    BuiltFunction built{function_.Serialize(), side_table_.Serialize()};
    clock_.Lap(Stage::kBuild);
    reader_->DropBody(index);
    clock_.Lap(Stage::kRead);
    return built;
  }

  // With debug info, assembly reads every body anyway.
  std::vector<CacheKey> DigestBodies() const {
    return reader_->has_debug_info() ? std::vector<CacheKey>() : dagd::DigestBodies(ir_, *reader_);
  }

  bool FollowsFromBody(uint32_t index) const { return dagd::FollowsFromBody(*reader_, index); }

  CacheKey KeyOf(std::string_view dag) const {
    llvm::BLAKE3 hash;
    hash.update(fingerprint_);
    hash.update(dag);
    return hash.final();
  }

  std::string Compile(std::string_view dag) {
    Load(dag);
    const Subtarget& subtarget = *RunDagStages(Stage::kCombineLegal);
    std::string artifact = target_->Compile(function_, subtarget, clock_);
    if (function_.header.has_debug_info == 0) return artifact;
    AppendNotes(target_->notes(), artifact);
    clock_.Lap(Stage::kEncode);
    return artifact;
  }

  DagView View(const BuiltFunction& built, Stage stage) {
    side_table_.Deserialize(built.side_table);
    return ViewStage(built.dag, stage);
  }

  Preview MakePreview(uint32_t index, const PreviewOptions& options) {
    if (!options_.for_preview) InternalError("the module was not opened for previews");
    const llvm::Function& source = ReadBody(index, /*with_names=*/true);
    // With names the DAG would get hints, which the one that Compile() is given lacks.
    builder_->Build(source, /*with_names=*/false, function_, side_table_);
    Finish(Stage::kBuild);
    const std::string dag = function_.Serialize();
    if (!preview_sources_) preview_sources_.emplace(*reader_);
    PreviewSource described = preview_sources_->Read(source, side_table_);
    reader_->DropBody(index);
    for (const PreviewSource::Symbol& symbol : described.symbols) {
      side_table_.symbol_names.push_back(side_table_.AddText(symbol.name));
    }
    clock_.Lap(Stage::kBuild);

    PreviewWriter writer(function_, std::move(described));
    for (const Stage stage : options.stages) writer.AddStage(stage, ViewStage(dag, stage));
    Load(dag);
    target_->WritePreview(function_, *RunDagStages(Stage::kCombineLegal), writer);
    clock_.Lap(Stage::kEncode);
    return writer.Finish();
  }

  std::optional<uint32_t> FunctionAt(std::string_view file, uint32_t line) {
    std::optional<std::pair<SourceMatch, uint32_t>> best;
    for (uint32_t index = 0; index < names_.size() && reader_->has_debug_info(); ++index) {
      const auto match = MatchSourceLine(ReadBody(index, /*with_names=*/false), file, line);
      reader_->DropBody(index);
      if (match && (!best || *match < best->first)) best = {*match, index};
    }
    return best ? std::optional(best->second) : std::nullopt;
  }

  std::vector<KnownBitsFact> QueryKnownBits(const BuiltFunction& built, Stage stage,
                                            const KnownBitsQuery& query) {
    RequireStage(stage, Stage::kCombineLegal);
    Load(built.dag);
    side_table_.Deserialize(built.side_table);
    std::vector<KnownBitsFact> facts;
    if (!query.values.empty() || query.nodes.empty()) {
      facts = DescribeValues(function_, side_table_, query.values, query.explain);
    }
    if (query.nodes.empty()) return facts;
    RunDagStages(stage);
    std::ranges::move(DescribeNodes(function_, side_table_, stage, query.nodes, query.explain),
                      std::back_inserter(facts));
    return facts;
  }

  std::string Assemble(std::span<const CompiledFunction> functions, bool whole_module) {
    // A body's metadata exists only in a process that has read that body.
    for (const CompiledFunction& function : functions) {
      if (debug_info_ && !debug_info_->is_described(function.index)) {
        Within(names_[function.index], [&] { return Build(function.index, /*with_names=*/false); });
      }
    }
    clock_.Start();
    std::vector<NotedFunction> noted;
    std::vector<FunctionArtifact> artifacts;
    artifacts.reserve(functions.size());
    for (const CompiledFunction& function : functions) {
      FunctionArtifact& artifact = artifacts.emplace_back();
      artifact.symbol = reader_->definitions()[function.index];
      artifact.side_table.Deserialize(function.side_table);
      artifact.bytes = function.artifact;
      if (debug_info_) {
        const bool has_notes = debug_info_->has_notes(function.index);
        noted.push_back({function.index, has_notes ? TakeNotes(artifact.bytes) : ""});
      }
      reader_->ResolveBlockAddresses(artifact.side_table);
    }
    FlatModule module = ExportGlobals(*reader_);
    std::optional<DebugOutput> debug;
    if (debug_info_) module.debug = &debug.emplace(debug_info_->Write(noted, whole_module));
    const BuildOptions wanted = target_->OptionsForBuilder();
    if (wanted.symbol_signatures) ExportSignatures(*reader_, artifacts, module);
    if (!wanted.annotations.empty()) ExportAnnotations(*reader_, wanted.annotations, module);
    warnings_ = WarnOfCalls(*reader_, artifacts);
    MeasureStacks(functions);
    std::string output = target_->Assemble(module, artifacts, whole_module, warnings_);
    clock_.Lap(Stage::kAssemble);
    return output;
  }

 private:
  void MeasureStacks(std::span<const CompiledFunction> functions) {
    stacks_.clear();
    for (const CompiledFunction& function : functions) {
      std::optional<StackUse> stack = target_->StackUseOf(function.artifact);
      if (!stack) return;
      if (debug_info_) std::tie(stack->file, stack->line) = debug_info_->PlaceOf(function.index);
      WarnOfFrame(*reader_, function.index, stack->bytes, warnings_);
      stacks_.push_back(*stack);
    }
  }

  DebugStyle StyleOfDebugInfo() const {
    if (target_->takes_only_line_directives()) return DebugStyle::kDirectivesOnly;
    return options_.file_type == FileType::kObject ? DebugStyle::kObject : DebugStyle::kAssembly;
  }

  const llvm::Function& ReadBody(uint32_t index, bool with_names) {
    clock_.Start();
    is_reading_ = true;
    const llvm::Function& source = reader_->ReadBody(index, with_names);
    is_reading_ = false;
    clock_.Lap(Stage::kRead);
    return source;
  }

  DagView ViewStage(std::string_view dag, Stage stage) {
    RequireStage(stage, Stage::kCleanUp);
    Load(dag);
    const Subtarget* subtarget = RunDagStages(stage);
    if (stage < Stage::kSelect) return ViewDag(function_, side_table_, stage == Stage::kBuild);
    return target_->ViewMachineCode(function_, *subtarget, stage, [this](uint32_t symbol) {
      return SymbolName(function_, side_table_, symbol);
    });
  }

  void Load(std::string_view dag) {
    clock_.Start();
    function_.Deserialize(dag);
    if (options_.opt_level == 0) AppendAttribute(function_.attributes, "optnone");
    clock_.Lap(Stage::kBuild);
  }

  // The pipeline, up to `last`. Gives no subtarget if there was nothing to run.
  const Subtarget* RunDagStages(Stage last) {
    if (last == Stage::kBuild) return nullptr;
    const Subtarget& subtarget = target_->SubtargetFor(function_);
    target_->Prepare(function_, subtarget);
    combiner_.Run(function_, subtarget);
    Finish(Stage::kCombine);
    if (last == Stage::kCombine) return &subtarget;
    const Stage legalized = std::min(last, Stage::kLegalizeOps);
    const bool left_work = legalizer_.Run(function_, subtarget, legalized);
    Finish(legalized, &subtarget.legality);
    if (last == legalized) return &subtarget;
    if (left_work) combiner_.RunLegal(function_, subtarget);
    Finish(Stage::kCombineLegal, &subtarget.legality);
    return &subtarget;
  }

  // Ends a stage. With `legality`, the stage has to leave only legal types.
  void Finish(Stage stage, const Legality* legality = nullptr) {
    if (options_.verify) {
      const auto has_legal_type = [legality](const Node& node) {
        return legality == nullptr || node.type.is_none() || legality->IsLegal(node.type);
      };
      Verify(function_, stage, has_legal_type);
    }
    clock_.Lap(stage);
  }

  const std::string_view ir_;
  Options options_;
  std::unique_ptr<Target> target_;
  std::optional<ModuleReader> reader_;
  std::optional<FunctionBuilder> builder_;
  std::optional<PreviewSourceReader> preview_sources_;
  std::optional<ModuleDebugInfo> debug_info_;
  std::string fingerprint_;
  std::vector<std::string> names_;
  std::vector<Warning> warnings_;
  std::vector<StackUse> stacks_;
  StageClock clock_;
  std::atomic<bool> is_reading_ = false;
  Combiner combiner_;
  Legalizer legalizer_;
  Function function_;
  SideTable side_table_;
};

ModuleCompiler::ModuleCompiler(std::string_view ir, const Options& options)
    : impl_(Within("", [&] { return std::make_unique<Impl>(ir, options); })) {}

ModuleCompiler::~ModuleCompiler() = default;

std::span<const std::string> ModuleCompiler::function_names() const { return impl_->names(); }

BuiltFunction ModuleCompiler::Build(uint32_t index, bool with_names) {
  return Within(impl_->names().at(index), [&] { return impl_->Build(index, with_names); });
}

CacheKey ModuleCompiler::KeyOf(std::string_view dag) const { return impl_->KeyOf(dag); }

std::vector<CacheKey> ModuleCompiler::DigestBodies() const { return impl_->DigestBodies(); }

bool ModuleCompiler::FollowsFromBody(uint32_t index) const { return impl_->FollowsFromBody(index); }

std::string ModuleCompiler::Compile(uint32_t index, std::string_view dag) {
  return Within(impl_->names().at(index), [&] { return impl_->Compile(dag); });
}

DagView ModuleCompiler::View(uint32_t index, const BuiltFunction& function, Stage stage) {
  return Within(impl_->names().at(index), [&] { return impl_->View(function, stage); });
}

std::vector<KnownBitsFact> ModuleCompiler::QueryKnownBits(uint32_t index,
                                                          const BuiltFunction& function,
                                                          Stage stage,
                                                          const KnownBitsQuery& query) {
  return Within(impl_->names().at(index),
                [&] { return impl_->QueryKnownBits(function, stage, query); });
}

Preview ModuleCompiler::MakePreview(uint32_t index, const PreviewOptions& options) {
  return Within(impl_->names().at(index), [&] { return impl_->MakePreview(index, options); });
}

std::optional<uint32_t> ModuleCompiler::FunctionAt(std::string_view file, uint32_t line) {
  return Within("", [&] { return impl_->FunctionAt(file, line); });
}

std::string ModuleCompiler::Assemble(std::span<const CompiledFunction> functions,
                                     bool whole_module) {
  return Within("", [&] { return impl_->Assemble(functions, whole_module); });
}

std::span<const Warning> ModuleCompiler::warnings() const { return impl_->warnings(); }

std::span<const StackUse> ModuleCompiler::stacks() const { return impl_->stacks(); }

bool ModuleCompiler::is_reading() const { return impl_->is_reading(); }

const StageTimes& ModuleCompiler::stage_times() const { return impl_->times(); }

}  // namespace dagd
