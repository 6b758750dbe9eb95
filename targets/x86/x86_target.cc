#include "targets/x86/x86_target.h"

#include <string>
#include <vector>

#include "dagcore/emit/artifact.h"
#include "dagcore/graph/verifier.h"
#include "dagcore/machine/allocator.h"
#include "dagcore/machine/checker.h"
#include "dagcore/machine/layout.h"
#include "dagcore/machine/shrink_wrap.h"
#include "dagcore/machine/tail_merger.h"
#include "dagcore/schedule/code_motion.h"
#include "llvm/ADT/StringMap.h"
#include "targets/x86/code_preview.h"
#include "targets/x86/debug_places.h"
#include "targets/x86/frame.h"
#include "targets/x86/function_writer.h"
#include "targets/x86/machine_view.h"
#include "targets/x86/output/output.h"
#include "targets/x86/peephole.h"
#include "targets/x86/select/selector.h"

namespace dagd {
namespace x86 {
namespace {

class X86Target final : public Target {
 public:
  explicit X86Target(const Options& options) : options_(options), output_(options) {}

  std::string_view DefaultDataLayout() const override {
    return "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";
  }

  const Subtarget& SubtargetFor(const Function& function) override {
    std::unique_ptr<X86Subtarget>& subtarget = subtargets_[function.attributes];
    if (subtarget == nullptr)
      subtarget = std::make_unique<X86Subtarget>(options_, function.attributes);
    return *subtarget;
  }

  std::string Compile(Function& function, const Subtarget& generic, StageClock& clock) override {
    const auto& subtarget = static_cast<const X86Subtarget&>(generic);
    Select(function, subtarget);
    const bool has_debug_info = function.header.has_debug_info != 0;
    if (has_debug_info) AnnotateSelection(function, selector_, selected_, annotator_);
    clock.Lap(Stage::kSelect);
    Allocate(function, subtarget);
    if (has_debug_info) annotator_.AfterAllocation(allocated_);
    clock.Lap(Stage::kCleanUp);
    marks_.clear();
    WriteFunction(Finalize(function, subtarget), listing_, has_debug_info ? &marks_ : nullptr);
    std::string artifact = output_.Encode(function, listing_);
    if (has_debug_info) {
      DescribeFrame(function, selector_, frame_, annotator_.machine());
      output_.PlaceNotes(listing_, annotator_.Finish(listing_, marks_, merges_));
    }
    clock.Lap(Stage::kEncode);
    return artifact;
  }

  const CodeNotes& notes() const override { return annotator_.notes(); }

  DagView ViewMachineCode(Function& function, const Subtarget& generic, Stage stage,
                          const SymbolNamer& names) override {
    const auto& subtarget = static_cast<const X86Subtarget&>(generic);
    Select(function, subtarget);
    if (stage == Stage::kSelect) return ViewSelected(function.graph, selected_, names);
    Allocate(function, subtarget);
    WriteFunction(Finalize(function, subtarget), listing_);
    return ViewListing(allocated_, listing_, [&](const ListingItem& item) {
      return output_.Print(listing_, item, names);
    });
  }

  void WritePreview(Function& function, const Subtarget& generic, PreviewWriter& out) override {
    const auto& subtarget = static_cast<const X86Subtarget&>(generic);
    Select(function, subtarget);
    const uint32_t first_spill_slot = function.frame_objects.size();
    Allocate(function, subtarget);
    PreviewCode(Finalize(function, subtarget), first_spill_slot, output_, out);
  }

  std::optional<StackUse> StackUseOf(std::string_view artifact) const override {
    const Listing listing = Artifact::WithoutTables(artifact).listing;
    return StackUse{.bytes = listing.frame_bytes, .is_dynamic = listing.has_dynamic_frame};
  }

  std::string Assemble(const FlatModule& module, std::span<const FunctionArtifact> functions,
                       bool whole_module, std::vector<Warning>& warnings) override {
    return output_.Assemble(module, functions, whole_module, &warnings);
  }

 private:
  void Select(Function& function, const X86Subtarget& subtarget) {
    flow_.Compute(function);
    keeps_source_order_ = FindAttribute(function.attributes, "optnone").has_value();
    if (!keeps_source_order_) code_motion_.Run(function, flow_);
    if (options_.verify) Verify(function, Stage::kSelect);
    selector_.Run(function, flow_, subtarget, selected_, info_);
  }

  void Allocate(Function& function, const X86Subtarget& subtarget) {
    const SelectedCode before = options_.verify ? selected_ : SelectedCode{};
    allocator_.Run(function, flow_, MakeRegisterFile(function, info_, subtarget), selected_,
                   allocated_);
    if (options_.verify) CheckAllocation(function.graph, before, allocated_);
  }

  FinalCode Finalize(const Function& function, const X86Subtarget& subtarget) {
    frame_.Compute(function, info_, subtarget, allocated_);
    Polish(allocated_);
    PlacePrologues(allocated_, frame_.saved_mask, frame_.shrink_wraps);
    merges_.clear();
    if (keeps_source_order_) {
      layout_.KeepOrder(allocated_);
    } else {
      tail_merger_.Run(allocated_, function.header.has_debug_info != 0 ? &merges_ : nullptr);
      layout_.Compute(allocated_, flow_.loops());
    }
    return {function, subtarget, info_, allocated_, frame_, layout_.order()};
  }

  Options options_;
  llvm::StringMap<std::unique_ptr<X86Subtarget>> subtargets_;
  bool keeps_source_order_ = false;  // With or without debug info, the code is fit to step through.
  ControlFlow flow_;
  CodeMotion code_motion_;
  X86Selector selector_;
  SelectedCode selected_;
  FunctionInfo info_;
  RegisterAllocator allocator_;
  AllocatedCode allocated_;
  Frame frame_;
  TailMerger tail_merger_;
  BlockLayout layout_;
  Listing listing_;
  Output output_;
  CodeAnnotator annotator_;
  std::vector<MergedSources> merges_;
  std::vector<CodeMark> marks_;
};

}  // namespace
}  // namespace x86

std::unique_ptr<Target> MakeX86Target(const Options& options) {
  return std::make_unique<x86::X86Target>(options);
}

}  // namespace dagd
