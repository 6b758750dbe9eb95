// Has MC assemble one function into an object, and notes which bytes each instruction became.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dagcore/emit/output_file.h"

namespace dagd {

class TracedCode final : AsmObserver {
 public:
  // An instruction, a label, or else data or padding.
  struct Piece {
    uint32_t item = 0;
    uint32_t offset = 0;
    std::string_view bytes;
    std::optional<llvm::MCInst> instruction;
    const llvm::MCSymbol* label = nullptr;
  };

  TracedCode(const McTarget& target, std::string_view module_asm, std::string_view name);

  llvm::MCContext& context() { return file_->context(); }

  // What is written next belongs to this item of the listing.
  void BeginItem(uint32_t item);
  // Unless the code defines the symbol, it lies elsewhere.
  void Import(llvm::MCSymbol* symbol) { imports_.push_back(symbol); }
  void WriteLabel(llvm::MCSymbol* label) { file_->streamer().emitLabel(label); }
  void WriteInstruction(const llvm::MCInst& instruction) { file_->WriteInstruction(instruction); }
  void WriteAsm(std::string_view text, Syntax syntax, std::string_view function) {
    file_->WriteAsm(text, syntax, function);
  }
  void Align(uint32_t log2, uint32_t most_bytes);

  // The pieces cover the function, in order. They last as long as this object.
  std::vector<Piece> Finish();

 private:
  struct Mark {
    Piece piece;
    const llvm::MCSymbol* begin = nullptr;
  };

  void BeforeInstruction(const llvm::MCInst& instruction) override;
  void AfterInstruction() override { AddMark({}); }
  void AfterLabel(const llvm::MCSymbol& label) override;
  void AddMark(Piece piece);

  const McTarget& target_;
  const std::unique_ptr<OutputFile> file_;
  std::vector<Mark> marks_;  // Each piece reaches to the next.
  std::vector<llvm::MCSymbol*> imports_;
  uint32_t item_ = 0;
  bool is_watching_ = false;
  std::string section_;
};

}  // namespace dagd
