#include "targets/nvptx/code_preview.h"

#include <algorithm>
#include <vector>

#include "llvm/ADT/StringExtras.h"
#include "targets/nvptx/module_writer.h"

namespace dagd::nvptx {
namespace {

using Kind = Preview::Line::Kind;

constexpr std::string_view kLabelPrefix = "%L";
constexpr std::string_view kClosing = "}\n";

Kind KindOf(llvm::StringRef line) {
  if (line.ends_with(":")) return Kind::kLabel;
  const bool is_declaration = line.contains(": .") || line.ltrim("{} ").starts_with(".") ||
                              line.ltrim("{} ").empty() || line.starts_with("//");
  return is_declaration ? Kind::kDirective : Kind::kInstruction;
}

class CodePreview {
 public:
  CodePreview(const Function& function, const MachineCode& code, PreviewWriter& out)
      : graph_(function.graph), out_(out), labels_(graph_.blocks.size()) {
    for (const Instruction& instruction : code.instructions) {
      if (instruction.kind != InstructionKind::kLabel) continue;
      labels_[instruction.label] =
          out.NewLabel(kLabelPrefix, graph_.origins[graph_.blocks[instruction.label].terminator()]);
    }
  }

  // `node` is kNone for the lines around the instructions.
  void Write(std::string_view text, NodeId node) {
    const bool is_asm = node != kNone && graph_[node].op == Op::kAsm;
    for (llvm::StringRef line : llvm::split(text, '\n')) {
      line = line.trim();
      if (line.empty()) continue;
      const Kind kind = KindOf(line);
      const bool has_origin = node != kNone && kind != Kind::kLabel;
      Preview::Line& added = out_.AddLine(kind, "", has_origin ? graph_.origins[node] : kNone);
      if (is_asm) added.role = Preview::Line::Role::kInlineAsm;
      if (kind == Kind::kLabel) line = line.drop_back();
      AppendWithNames(added.text, is_asm ? line.str() : WithLabels(line, kind),
                      [&](uint32_t symbol) {
                        std::string name = SpellName(out_.symbol(symbol).name);
                        out_.ReferToSymbol(symbol, name);
                        return name;
                      });
      std::ranges::replace(added.text, '\t', ' ');
    }
  }

 private:
  std::string WithLabels(llvm::StringRef line, Kind kind) {
    std::string text;
    for (size_t at = 0; (at = line.find(kLabelPrefix)) != llvm::StringRef::npos;) {
      text += line.take_front(at);
      line = line.drop_front(at + kLabelPrefix.size());
      BlockId block = 0;
      line.consumeInteger(10, block);
      text += labels_[block];
      if (kind != Kind::kLabel) out_.ReferToLabel(labels_[block]);
    }
    return text.append(line);
  }

  const Graph& graph_;
  PreviewWriter& out_;
  std::vector<std::string> labels_;
};

}  // namespace

void PreviewCode(const Function& function, const MachineCode& code, const ArtifactView& artifact,
                 PreviewWriter& out) {
  CodePrinter printer;
  printer.Start(code);
  std::string body;
  std::vector<size_t> ends;
  for (const Instruction& instruction : code.instructions) {
    printer.Print(instruction, body);
    ends.push_back(body.size());
  }

  CodePreview preview(function, code, out);
  const std::string_view opening =
      llvm::StringRef(artifact.after_name).drop_back(body.size() + kClosing.size());
  preview.Write(std::string(artifact.before_name) + SpellName(out.self().name).append(opening),
                kNone);
  for (size_t index = 0, begin = 0; index < ends.size(); begin = ends[index++]) {
    preview.Write(std::string_view(body).substr(begin, ends[index] - begin),
                  code.instructions[index].node);
  }
  preview.Write(kClosing, kNone);

  out.statistics().registers = printer.CountRegisters();
  for (const FrameObject& object : function.frame_objects) {
    out.statistics().frame_bytes += object.size;
  }
}

}  // namespace dagd::nvptx
