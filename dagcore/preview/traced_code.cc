#include "dagcore/preview/traced_code.h"

#include <algorithm>
#include <utility>

#include "dagcore/support/error.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/MC/MCAssembler.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCObjectStreamer.h"
#include "llvm/MC/MCSectionELF.h"
#include "llvm/MC/MCSymbol.h"

namespace dagd {
namespace {

// Asm can repeat itself far beyond what anyone would read.
constexpr uint64_t kMaxCodeBytes = uint64_t{16} << 20;

}  // namespace

TracedCode::TracedCode(const McTarget& target, std::string_view module_asm, std::string_view name)
    : target_(target), file_(OutputFile::MakeObject(target, {}, this)) {
  context().setUseNamesOnTempLabels(true);
  llvm::MCStreamer& out = file_->streamer();
  out.switchSection(context().getObjectFileInfo()->getTextSection());
  if (!module_asm.empty()) file_->WriteAsm(module_asm, Syntax::kFirst, "");
  // In a section of its own, the function starts at an offset that suits any alignment.
  out.switchSection(context().getELFSection(".text.preview", llvm::ELF::SHT_PROGBITS,
                                            llvm::ELF::SHF_ALLOC | llvm::ELF::SHF_EXECINSTR));
  Import(context().getOrCreateSymbol(name));
  is_watching_ = true;
}

void TracedCode::BeginItem(uint32_t item) {
  item_ = item;
  AddMark({});
}

void TracedCode::Align(uint32_t log2, uint32_t most_bytes) {
  file_->streamer().emitCodeAlignment(llvm::Align(uint64_t{1} << log2), target_.subtarget.get(),
                                      most_bytes);
}

void TracedCode::BeforeInstruction(const llvm::MCInst& instruction) {
  AddMark({.instruction = instruction});
}

void TracedCode::AfterLabel(const llvm::MCSymbol& label) {
  if (!is_watching_ || label.getName().empty()) return;
  AddMark({.label = &label});
  AddMark({});
}

void TracedCode::AddMark(Piece piece) {
  if (!is_watching_) return;
  is_watching_ = false;
  llvm::MCSymbol* begin = context().createNamedTempSymbol("mark");
  file_->streamer().emitLabel(begin);
  piece.item = item_;
  marks_.push_back({std::move(piece), begin});
  is_watching_ = true;
}

std::vector<TracedCode::Piece> TracedCode::Finish() {
  AddMark({});
  is_watching_ = false;
  auto& out = static_cast<llvm::MCObjectStreamer&>(file_->streamer());
  out.switchSection(context().getObjectFileInfo()->getDataSection());
  for (llvm::MCSymbol* symbol : imports_) {
    if (symbol->isTemporary() && symbol->isUndefined() && !symbol->isVariable()) {
      out.emitLabel(symbol);
    }
  }
  file_->Finish();

  const llvm::MCAssembler& assembler = out.getAssembler();
  const llvm::MCSection& section = marks_.front().begin->getSection();
  const uint64_t size = assembler.getSymbolOffset(*marks_.back().begin);
  if (size > kMaxCodeBytes) Fail(ErrorKind::kLimit, "a preview of more than 16 MiB of code");
  llvm::raw_string_ostream stream(section_);
  assembler.writeSectionData(stream, &section);

  // What asm puts in other sections, or behind the function, is no part of it.
  std::vector<std::pair<uint32_t, Mark*>> order;
  for (Mark& mark : marks_) {
    const uint64_t offset = assembler.getSymbolOffset(*mark.begin);
    if (&mark.begin->getSection() == &section && offset <= size) order.emplace_back(offset, &mark);
  }
  std::ranges::sort(order);
  std::vector<Piece> pieces;
  pieces.reserve(order.size());
  for (const auto& [offset, mark] : order)
    pieces.emplace_back(std::move(mark->piece)).offset = offset;
  for (size_t index = 0; index < pieces.size(); ++index) {
    const uint64_t end = index + 1 < pieces.size() ? pieces[index + 1].offset : size;
    pieces[index].bytes =
        std::string_view(section_).substr(pieces[index].offset, end - pieces[index].offset);
  }
  std::erase_if(pieces,
                [](const Piece& piece) { return piece.bytes.empty() && piece.label == nullptr; });
  return pieces;
}

}  // namespace dagd
