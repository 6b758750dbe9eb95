// Collects the lines that a target writes, and ties them to the IR.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dagcore/graph/function.h"
#include "dagcore/preview/preview.h"
#include "dagcore/support/view.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace dagd {

class PreviewWriter {
 public:
  // Stages may add symbols to `function` while this object lives.
  PreviewWriter(const Function& function, PreviewSource source);

  // One of Function::symbols.
  const PreviewSource::Symbol& symbol(uint32_t index);
  const PreviewSource::Symbol& self() const { return source_.self; }
  const std::string& module_asm() const { return source_.module_asm; }
  Preview::Statistics& statistics() { return source_.start.statistics; }

  // A new name after the IR block that holds `origin`, so that edits elsewhere leave it alone. It
  // has only letters, digits and '_', and starts with a digit if the block has no name.
  std::string NewLabel(std::string_view prefix, NodeId origin, std::string_view suffix = "");

  Preview::Line& AddLine(Preview::Line::Kind kind, std::string text, NodeId origin);
  // These are about the last line.
  void ReferToSymbol(uint32_t index, std::string spelling);
  void ReferToLabel(std::string name);
  void ReferToConstant(const Preview::Constant& constant);

  void AddStage(Stage stage, const DagView& view);

  Preview Finish();

 private:
  const PreviewSource::Instruction* InstructionOf(NodeId origin) const;

  const Function& function_;
  PreviewSource source_;
  llvm::StringMap<uint32_t> label_counts_;
  llvm::StringMap<std::string> demangled_;
  llvm::StringSet<> constant_names_;
};

// Adds an item to a constant's text while there is room, and says whether there was.
bool AppendItem(std::string_view item, Preview::Constant& constant);

}  // namespace dagd
