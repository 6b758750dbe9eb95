#include "dagcore/emit/debug_writer.h"

#include "llvm/MC/MCExpr.h"
#include "llvm/MC/MCObjectStreamer.h"
#include "llvm/MC/MCSection.h"

namespace dagd {
namespace {

using Kind = DebugField::Kind;

uint32_t ItemAt(CodePoint point) { return (point + 1) / 2; }

}  // namespace

DebugWriter::DebugWriter(const McTarget& target, const DebugOutput& debug, size_t num_functions,
                         SymbolTable& symbols, SectionTable& sections, OutputFile& file)
    : target_(target),
      debug_(debug),
      symbols_(symbols),
      sections_(sections),
      file_(file),
      context_(file.context()),
      out_(file.streamer()),
      functions_(num_functions) {
  if (file.is_text() && !debug.file_directives.empty()) out_.emitRawText(debug.file_directives);
}

void DebugWriter::BeginFunction(llvm::MCSymbol* begin, bool is_encoded, size_t num_items) {
  const uint32_t index = begun_++;
  FunctionLabels& function = functions_[index];
  function.begin = begin;
  if (is_encoded) return;
  if (!std::exchange(knows_points_, true)) {
    for (const DebugBytes& section : debug_.sections) {
      for (const DebugField& field : section.fields) {
        if (field.kind != Kind::kCode && field.kind != Kind::kCodeSize) continue;
        functions_[field.target].points.push_back(field.value);
        if (field.base != 0) functions_[field.target].points.push_back(field.base);
      }
    }
  }
  function.items.resize(num_items + 1);
  function.items[0] = begin;
  for (const CodePoint point : function.points) {
    llvm::MCSymbol*& label = function.items.at(ItemAt(point));
    if (label != nullptr) continue;
    label = symbols_.NewLabel("debug" + llvm::Twine(index) + "_" + llvm::Twine(ItemAt(point)));
  }
  if (file_.is_text() && !debug_.line_directives.empty())
    directives_ = debug_.line_directives[index];
}

void DebugWriter::BeforeItem(uint32_t item) {
  llvm::MCSymbol* label = functions_[begun_ - 1].items[item];
  if (label != nullptr && item != 0) out_.emitLabel(label);
  for (; !directives_.empty() && ItemAt(directives_[0].point) <= item;
       directives_ = directives_.subspan(1)) {
    out_.emitRawText(directives_[0].text);
  }
}

void DebugWriter::WriteSections() {
  std::array<llvm::MCSection*, kNumDebugSections> sections{};
  for (size_t i = 0; i < kNumDebugSections; ++i) {
    const auto id = static_cast<DebugSection>(i);
    if (debug_.sections[i].bytes.empty() && id != DebugSection::kLines) continue;
    SectionSpec spec = {.name = std::string(debug_.NameOf(id)), .flags = 0};
    if (id == DebugSection::kStrings) {
      spec.flags = llvm::ELF::SHF_MERGE | llvm::ELF::SHF_STRINGS;
      spec.entry_size = 1;
    }
    sections[i] = sections_.Get(spec);
    out_.switchSection(sections[i]);
    // A linker that merges strings follows an offset only from the section's own symbol.
    if (id == DebugSection::kStrings) {
      starts_[i] = sections[i]->getBeginSymbol();
    } else {
      out_.emitLabel(starts_[i] = symbols_.NewLabel(debug_.NameOf(id).substr(1)));
    }
  }
  for (size_t i = 0; i < kNumDebugSections; ++i) {
    if (debug_.sections[i].bytes.empty()) continue;
    out_.switchSection(sections[i]);
    file_.is_text() ? WriteText(debug_.sections[i]) : WriteObject(debug_.sections[i]);
  }
}

void DebugWriter::WriteText(const DebugBytes& contents) {
  constexpr size_t kBytesPerLine = 64;
  size_t written = 0;
  const auto write_up_to = [&](size_t end) {
    for (; written < end; written = std::min(written + kBytesPerLine, end)) {
      out_.emitBytes(llvm::StringRef(contents.bytes).slice(written, end).take_front(kBytesPerLine));
    }
  };
  for (const DebugField& field : contents.fields) {
    write_up_to(field.offset);
    out_.emitValue(ValueOf(field), field.size());
    written += field.size();
  }
  write_up_to(contents.bytes.size());
}

void DebugWriter::WriteObject(const DebugBytes& contents) {
  auto& object = static_cast<llvm::MCObjectStreamer&>(out_);
  object.appendContents(llvm::ArrayRef(contents.bytes.data(), contents.bytes.size()));
  llvm::MCFragment& fragment = *object.getCurrentFragment();
  const uint32_t start = fragment.getFixedSize() - contents.bytes.size();
  std::vector<llvm::MCFixup> fixups;
  fixups.reserve(contents.fields.size());
  for (const DebugField& field : contents.fields) {
    fixups.push_back(llvm::MCFixup::create(start + field.offset, ValueOf(field),
                                           llvm::MCFixup::getDataKindForSize(field.size())));
  }
  fragment.appendFixups(fixups);
}

const llvm::MCExpr* DebugWriter::Address(uint32_t function, CodePoint point) const {
  const FunctionLabels& labels = functions_[function];
  if (labels.items.empty()) return SymbolExpression(labels.begin, 0, point, context_);
  return SymbolExpression(labels.items[ItemAt(point)], 0, -int64_t{point % 2}, context_);
}

const llvm::MCExpr* DebugWriter::ValueOf(const DebugField& field) {
  switch (field.kind) {
    case Kind::kSectionOffset:
      return SymbolExpression(starts_[field.target], 0, field.value, context_);
    case Kind::kCode:
      return Address(field.target, field.value);
    case Kind::kCodeSize:
      return llvm::MCBinaryExpr::createSub(Address(field.target, field.value),
                                           Address(field.target, field.base), context_);
    default:
      break;
  }
  const uint16_t specifier =
      field.kind == Kind::kThreadLocal ? target_.specifiers[target_.thread_offset_specifier] : 0;
  const bool needs_synonym = symbols_.NeedsSynonym(field.target) && specifier != 0;
  return SymbolExpression(
      needs_synonym ? symbols_.Synonym(field.target) : symbols_.Get(field.target), specifier, 0,
      context_);
}

}  // namespace dagd
