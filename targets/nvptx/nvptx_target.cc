#include "targets/nvptx/nvptx_target.h"

#include <algorithm>
#include <map>

#include "dagcore/debug/code_notes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "targets/nvptx/abi.h"
#include "targets/nvptx/artifact.h"
#include "targets/nvptx/code_preview.h"
#include "targets/nvptx/module_writer.h"
#include "targets/nvptx/prepare.h"
#include "targets/nvptx/selector.h"

namespace dagd::nvptx {
namespace {

struct LaunchBound {
  std::string_view attribute;
  std::string_view directive;
  uint16_t least_sm = 0;
};

constexpr LaunchBound kLaunchBounds[] = {
    {"nvvm.maxntid", ".maxntid"},
    {"nvvm.reqntid", ".reqntid"},
    {"nvvm.minctasm", ".minnctapersm"},
    {"nvvm.maxnreg", ".maxnreg"},
    {"nvvm.cluster_dim", ".explicitcluster\n.reqnctapercluster", 90},
    {"nvvm.maxclusterrank", ".maxclusterrank", 90},
};

constexpr std::string_view kRefusedAttributes[] = {"nvvm.blocksareclusters", "naked",
                                                   "dagd:prefix"};

void WriteLaunchBounds(std::string_view attributes, const Gpu& gpu, std::string& out) {
  for (const LaunchBound& bound : kLaunchBounds) {
    const std::optional<std::string_view> value = FindAttribute(attributes, bound.attribute);
    if (!value) continue;
    gpu.Require(bound.least_sm, 0, bound.attribute);
    std::string numbers;
    for (const llvm::StringRef word : llvm::split(*value, ',')) {
      uint32_t number = 0;
      if (word.trim().getAsInteger(0, number)) {
        Fail(ErrorKind::kInvalid, std::string(bound.attribute) + " is not a list of numbers");
      }
      numbers += (numbers.empty() ? " " : ", ") + std::to_string(number);
    }
    // Cluster dimensions of 0 ask for a cluster, and leave its size to the launch.
    const bool is_open = bound.attribute == "nvvm.cluster_dim" && numbers.starts_with(" 0");
    out += "\n" + (is_open ? ".explicitcluster" : std::string(bound.directive) + numbers);
  }
}

class NvptxTarget : public Target {
 public:
  explicit NvptxTarget(const Options& options) : options_(options) {
    if (options.file_type == FileType::kObject) {
      Unsupported("an object file for NVPTX: emit assembly, and give that to ptxas");
    }
    GpuFor("");
  }

  std::string_view DefaultDataLayout() const override {
    return "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";
  }

  BuildOptions OptionsForBuilder() const override {
    return {.symbol_signatures = true,
            .marks_int_to_pointer = true,
            .marks_rolled_loops = true,
            .annotations = "nvvm.annotations",
            .query_functions = {"__nvvm_reflect", "__nvvm_reflect_ocl", "llvm.nvvm.reflect"},
            .answer = [this](std::string_view query, std::string_view attributes) {
              return Reflect(query, attributes);
            }};
  }

  const Subtarget& SubtargetFor(const Function& function) override {
    const GpuSubtarget*& known = by_attributes_[function.attributes];
    if (known != nullptr) return *known;
    for (const std::string_view name : kRefusedAttributes) {
      if (FindAttribute(function.attributes, name)) {
        Unsupported("the attribute " + std::string(name) + " on NVPTX");
      }
    }
    const std::string_view mode =
        FindAttribute(function.attributes, "denormal-fp-math-f32")
            .value_or(FindAttribute(function.attributes, "denormal-fp-math").value_or(""));
    const std::pair key(GpuFor(function.attributes), mode.starts_with("preserve-sign"));
    known = &subtargets_.try_emplace(key, key.first, key.second).first->second;
    return *known;
  }

  void Prepare(Function& function, const Subtarget& subtarget) override {
    preparer_.Run(function, static_cast<const GpuSubtarget&>(subtarget).gpu);
  }

  std::string Compile(Function& function, const Subtarget& subtarget, StageClock& clock) override {
    const auto& gpu_subtarget = static_cast<const GpuSubtarget&>(subtarget);
    MachineCode& code = selector_.Run(function, gpu_subtarget);
    clock.Lap(Stage::kSelect);
    code.CleanUp();
    clock.Lap(Stage::kCleanUp);
    std::string bytes = WriteArtifact(function, gpu_subtarget.gpu, code);
    clock.Lap(Stage::kEncode);
    return bytes;
  }

  const CodeNotes& notes() const override { return notes_; }
  bool takes_only_line_directives() const override { return true; }

  DagView ViewMachineCode(Function& function, const Subtarget& subtarget, Stage stage,
                          const SymbolNamer& names) override {
    MachineCode& code = selector_.Run(function, static_cast<const GpuSubtarget&>(subtarget));
    if (stage != Stage::kSelect) code.CleanUp();
    DagView view;
    for (BlockId id = 0; id < function.graph.blocks.size(); ++id) {
      BlockView& block = view.blocks.emplace_back(BlockView{.id = id});
      std::ranges::copy(function.graph.predecessors(id), std::back_inserter(block.predecessors));
      for (const Edge& edge : function.graph.edges(id)) block.successors.push_back(edge.target);
    }
    printer_.Start(code);
    uint32_t next_id = 0;
    for (const Instruction& instruction : code.instructions) {
      text_.clear();
      printer_.Print(instruction, text_);
      if (instruction.kind == InstructionKind::kProxy) text_.insert(text_.size() - 1, "  // proxy");
      const size_t start = view.text.size();
      AppendWithNames(view.text, text_, names);
      if (instruction.kind == InstructionKind::kLabel) continue;
      const auto [op, rest] = llvm::StringRef(view.text).substr(start).trim().split(' ');
      view.blocks[instruction.block].nodes.push_back(
          {.id = next_id++,
           .op = op.rtrim(';').str(),
           .detail = rest.str(),
           .text = llvm::StringRef(view.text).substr(start).trim().str(),
           .origin = function.graph.origins[instruction.node]});
    }
    return view;
  }

  void WritePreview(Function& function, const Subtarget& subtarget, PreviewWriter& out) override {
    const auto& gpu_subtarget = static_cast<const GpuSubtarget&>(subtarget);
    MachineCode& code = selector_.Run(function, gpu_subtarget);
    code.CleanUp();
    PreviewCode(function, code, ArtifactView(WriteArtifact(function, gpu_subtarget.gpu, code)),
                out);
  }

  std::string Assemble(const FlatModule& module, std::span<const FunctionArtifact> functions,
                       bool whole_module, std::vector<Warning>& /*warnings*/) override {
    return WriteModule(module, functions, whole_module, GpuFor(""));
  }

 private:
  // The options come before the attributes.
  Gpu GpuFor(std::string_view attributes) const {
    if (options_.override_cpu) attributes = {};
    const auto attribute = [&](std::string_view key) {
      return std::string(FindAttribute(attributes, key).value_or(""));
    };
    return Gpu::From(options_.cpu.empty() ? attribute("target-cpu") : options_.cpu,
                     attribute("target-features") + "," + options_.features);
  }

  uint64_t Reflect(std::string_view query, std::string_view attributes) const {
    if (query == "__CUDA_ARCH") return uint64_t{10} * GpuFor(attributes).sm;
    if (query != "__CUDA_FTZ" && query != "__CUDA_PREC_SQRT") return 0;
    const auto flag =
        query == "__CUDA_FTZ" ? "module:nvvm-reflect-ftz" : "module:nvvm-reflect-prec-sqrt";
    return FindAttribute(attributes, flag).value_or("0") != "0" ? 1 : 0;
  }

  std::string WriteArtifact(const Function& function, const Gpu& gpu, const MachineCode& code) {
    printer_.Start(code);
    text_.clear();
    notes_.Clear();
    for (const Instruction& instruction : code.instructions) {
      const auto point = static_cast<CodePoint>(text_.size());
      printer_.Print(instruction, text_);
      if (function.header.has_debug_info != 0 && instruction.kind != InstructionKind::kLabel &&
          text_.size() != point) {
        notes_.rows.push_back({point, 0, function.graph.origins[instruction.node]});
      }
    }
    const Prototype prototype = PrototypeOf(function, function.signature());
    std::string bytes = StartArtifact(gpu);
    bytes.reserve(text_.size() + 256);
    bytes.append(prototype.before_name).append(1, kOwnNameMark).append(prototype.after_name);
    WriteOpening(function, gpu, bytes);
    if (function.header.has_debug_info != 0) {
      // A point is an offset in what follows the function's name.
      const size_t opening = ArtifactView(bytes).after_name.size();
      for (CodeRow& row : notes_.rows) row.point += opening;
      notes_.end = opening + text_.size();
    }
    bytes.append(text_).append("}\n");
    return bytes;
  }

  // From the prototype's end to the first instruction.
  void WriteOpening(const Function& function, const Gpu& gpu, std::string& out) const {
    if (function.signature().convention == CallingConvention::kKernel) {
      WriteLaunchBounds(function.attributes, gpu, out);
    }
    out += "\n{\n";
    printer_.PrintDeclarations(out);
    for (size_t i = 0; i < function.frame_objects.size(); ++i) {
      const FrameObject& object = function.frame_objects[i];
      out += "\t.local .align " + std::to_string(uint64_t{1} << object.align_log2) + " .b8 %frame" +
             std::to_string(i) + "[" + std::to_string(std::max<uint64_t>(object.size, 1)) + "];\n";
    }
  }

  const Options options_;
  std::map<std::pair<Gpu, bool>, GpuSubtarget> subtargets_;
  llvm::StringMap<const GpuSubtarget*> by_attributes_;
  Preparer preparer_;
  Selector selector_;
  CodePrinter printer_;
  std::string text_;
  CodeNotes notes_;
};

}  // namespace
}  // namespace dagd::nvptx

std::unique_ptr<dagd::Target> dagd::MakeNvptxTarget(const Options& options) {
  return std::make_unique<nvptx::NvptxTarget>(options);
}
