#include "dagcore/preview/preview_writer.h"

#include <algorithm>
#include <utility>

#include "dagcore/preview/demangle.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"

namespace dagd {

using Kind = Preview::Line::Kind;
using Role = Preview::Line::Role;

PreviewWriter::PreviewWriter(const Function& function, PreviewSource source)
    : function_(function), source_(std::move(source)) {}

const PreviewSource::Symbol& PreviewWriter::symbol(uint32_t index) {
  if (source_.symbols.size() < function_.symbols.size()) {
    source_.symbols.resize(function_.symbols.size());
  }
  const Symbol& in_function = function_.symbols[index];
  if (in_function.kind == SymbolKind::kRuntime) {
    source_.symbols[index].name = function_.string(in_function.name);
  }
  return source_.symbols[index];
}

const PreviewSource::Instruction* PreviewWriter::InstructionOf(NodeId origin) const {
  if (origin >= source_.instruction_of_node.size()) return nullptr;
  const uint32_t index = source_.instruction_of_node[origin];
  return index < source_.instructions.size() ? &source_.instructions[index] : nullptr;
}

std::string PreviewWriter::NewLabel(std::string_view prefix, NodeId origin,
                                    std::string_view suffix) {
  constexpr size_t kMaxStem = 48;
  const PreviewSource::Instruction* instruction = InstructionOf(origin);
  std::string stem =
      instruction == nullptr ? "0" : source_.block_names[instruction->block].substr(0, kMaxStem);
  std::ranges::replace_if(stem, [](char character) { return !llvm::isAlnum(character); }, '_');
  stem.insert(0, prefix).append(suffix);
  std::string name = stem;
  while (!label_counts_.try_emplace(name, 1).second) {
    name = stem + "_" + std::to_string(++label_counts_[stem]);
  }
  return name;
}

Preview::Line& PreviewWriter::AddLine(Kind kind, std::string text, NodeId origin) {
  Preview::Line& line = source_.start.lines.emplace_back();
  line.kind = kind;
  line.text = std::move(text);
  if (const PreviewSource::Instruction* instruction = InstructionOf(origin)) {
    line.ir = instruction->line;
    line.position = instruction->position;
  }
  return line;
}

void PreviewWriter::ReferToSymbol(uint32_t index, std::string spelling) {
  const PreviewSource::Symbol& named = symbol(index);
  const auto [known, is_new] = demangled_.try_emplace(named.name);
  if (is_new) known->second = Demangle(named.name);
  std::vector<Preview::Reference>& references = source_.start.lines.back().references;
  if (named.constant) {
    Preview::Constant constant = *named.constant;
    constant.name = std::move(spelling);
    ReferToConstant(constant);
  } else {
    references.push_back({.name = std::move(spelling)});
  }
  references.back().demangled = known->second;
}

void PreviewWriter::ReferToLabel(std::string name) {
  source_.start.lines.back().references.push_back(
      {.kind = Preview::Reference::Kind::kLabel, .name = std::move(name)});
}

void PreviewWriter::ReferToConstant(const Preview::Constant& constant) {
  source_.start.lines.back().references.push_back(
      {.kind = Preview::Reference::Kind::kConstant, .name = constant.name});
  if (constant_names_.insert(constant.name).second) source_.start.constants.push_back(constant);
}

void PreviewWriter::AddStage(Stage stage, const DagView& view) {
  llvm::DenseSet<uint32_t> leaves;
  for (const NodeView& node : view.blocks.front().nodes) {
    if (node.text.empty()) leaves.insert(node.id);
  }
  std::vector<Preview::Node>& nodes = source_.start.nodes;
  for (const BlockView& block : view.blocks) {
    const size_t first = nodes.size();
    for (const NodeView& node : block.nodes) {
      if (node.text.empty()) continue;
      Preview::Node& added = nodes.emplace_back(
          Preview::Node{.stage = stage, .id = node.id, .block = block.id, .text = node.text});
      CutShort(added.text);
      std::ranges::copy_if(node.operands, std::back_inserter(added.operands),
                           [&](uint32_t operand) { return !leaves.contains(operand); });
      if (node.chain >= 0) added.chain = node.chain;
      if (const auto* instruction = InstructionOf(node.origin)) added.ir = instruction->line;
    }
    if (nodes.size() != first) nodes.back().successors = block.successors;
  }
}

Preview PreviewWriter::Finish() {
  Preview& preview = source_.start;
  preview.demangled = Demangle(source_.self.name);
  for (const Preview::Line& line : preview.lines) {
    preview.statistics.code_bytes += line.encoding.size();
    preview.statistics.instructions += line.kind == Kind::kInstruction ? 1 : 0;
    preview.statistics.spills += line.role == Role::kSpill ? 1 : 0;
    preview.statistics.reloads += line.role == Role::kReload ? 1 : 0;
  }
  return std::move(preview);
}

bool AppendItem(std::string_view item, Preview::Constant& constant) {
  if (constant.text.size() + item.size() > Preview::kMaxConstantText) constant.truncated = true;
  if (constant.truncated) return false;
  constant.text.append(constant.text.empty() ? "" : ", ").append(item);
  return true;
}

}  // namespace dagd
