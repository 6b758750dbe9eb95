#include "dagcore/preview/listing_preview.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "dagcore/preview/traced_code.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSymbol.h"
#include "llvm/Support/xxhash.h"

namespace dagd {
namespace {

using Kind = Preview::Line::Kind;
using Role = Preview::Line::Role;

constexpr std::string_view kLabelPrefix = ".L";

// The shortest text that reads back as the same number.
std::string FloatText(uint64_t bits, size_t size) {
  std::array<char, 32> text{};
  const auto spell = [&](auto number) {
    return std::to_chars(text.begin(), text.end(), number).ptr;
  };
  return {text.data(), size == sizeof(float)
                           ? spell(std::bit_cast<float>(static_cast<uint32_t>(bits)))
                           : spell(std::bit_cast<double>(bits))};
}

Preview::Constant DescribePoolConstant(std::string_view bytes, size_t float_bytes) {
  Preview::Constant constant{.size = bytes.size(), .digest = llvm::xxh3_64bits(bytes)};
  size_t unit = bytes.size() == 8 ? 8 : 4;
  if (float_bytes != 0) unit = float_bytes;
  if (bytes.size() % unit != 0) unit = 1;
  for (size_t at = 0; at < bytes.size(); at += unit) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[at], unit);
    const std::string item =
        unit == float_bytes ? FloatText(bits, unit) : "0x" + llvm::utohexstr(bits, true, 2 * unit);
    if (!AppendItem(item, constant)) break;
  }
  return constant;
}

class ListingPreview {
 public:
  ListingPreview(const McTarget& target, Syntax syntax, const Function& function,
                 const Listing& listing, std::span<const ItemNote> notes, PreviewWriter& out)
      : target_(target),
        function_(function),
        listing_(listing),
        notes_(notes),
        out_(out),
        printer_(target.MakePrinter(syntax)),
        labels_(listing.num_labels),
        constants_(listing.constants.size()),
        tables_(listing.jump_tables.size()) {
    NameLabels();
    NameConstants();
  }

  void WriteEncoded(std::string_view code, std::span<const uint32_t> offsets) {
    const std::unique_ptr<llvm::MCContext> context = target_.MakeContext(/*for_text=*/true);
    context_ = context.get();
    for (uint32_t index = 0; index < listing_.items.size(); ++index) {
      WriteItem(index, offsets[index],
                code.substr(offsets[index], offsets[index + 1] - offsets[index]));
    }
  }

  // Only MC can tell the size of inline asm, so it lays the whole function out, as in an object.
  void WriteWithAsm() {
    TracedCode code(target_, out_.module_asm(), NameOf(out_.self()));
    context_ = &code.context();
    for (uint32_t index = 0; index < listing_.items.size(); ++index) Assemble(index, code);
    for (const TracedCode::Piece& piece : code.Finish()) {
      if (listing_.items[piece.item].kind == ItemKind::kInlineAsm) {
        WriteAsmPiece(piece);
      } else {
        WriteItem(piece.item, piece.offset, piece.bytes);
      }
    }
  }

 private:
  // Labels that nothing refers to stay nameless, and are not shown.
  void NameLabels() {
    std::vector<bool> is_used(labels_.size());
    for (const ListingOperand& operand : listing_.operands) {
      if (operand.kind == OperandKind::kLabel) is_used[operand.index] = true;
    }
    for (const uint32_t label : listing_.jump_table_labels) is_used[label] = true;
    for (const CallSite& site : listing_.call_sites) {
      if (site.landing_pad != kNone) is_used[site.landing_pad] = true;
    }
    for (size_t index = 0; index < listing_.items.size(); ++index) {
      const ListingItem& item = listing_.items[index];
      if (item.kind != ItemKind::kLabel || !is_used[item.a]) continue;
      do {
        labels_[item.a] =
            out_.NewLabel(kLabelPrefix, notes_[index].origin, notes_[index].is_edge ? "_in" : "");
      } while (IsPrivateSymbol(labels_[item.a]));
    }
  }

  bool IsPrivateSymbol(const std::string& name) {
    if (taken_.empty()) {
      taken_.insert(NameOf(out_.self()));
      for (uint32_t index = 0; index < function_.symbols.size(); ++index) {
        if (out_.symbol(index).is_private) taken_.insert(NameOf(out_.symbol(index)));
      }
    }
    return taken_.contains(name);
  }

  void NameConstants() {
    for (size_t index = 0; index < listing_.items.size(); ++index) {
      for (const ListingOperand& operand : OperandsOf(listing_, listing_.items[index])) {
        if (operand.kind == OperandKind::kConstant && constants_[operand.index].name.empty()) {
          const Range bytes = listing_.constants[operand.index].bytes;
          Preview::Constant& constant = constants_[operand.index] =
              DescribePoolConstant(std::string_view(listing_.text).substr(bytes.begin, bytes.size),
                                   notes_[index].float_bytes);
          constant.name = ".LCPI." + llvm::utohexstr(constant.digest >> 32, true, 8);
        }
        if (operand.kind == OperandKind::kJumpTable && tables_[operand.index].name.empty()) {
          DescribeJumpTable(operand.index, notes_[index].origin);
        }
      }
    }
  }

  void DescribeJumpTable(uint32_t index, NodeId origin) {
    const auto entries = Slice(listing_.jump_table_labels, listing_.jump_tables[index]);
    Preview::Constant& table = tables_[index];
    table.kind = Preview::Constant::Kind::kJumpTable;
    table.name = out_.NewLabel(".LJTI.", origin);
    table.size = entries.size() * (listing_.relative_jump_tables ? 4 : 8);
    for (const uint32_t label : entries) {
      if (!AppendItem(labels_[label], table)) break;
    }
  }

  static std::string NameOf(const PreviewSource::Symbol& symbol) {
    return symbol.is_private ? std::string(kLabelPrefix) + symbol.name : symbol.name;
  }

  llvm::MCSymbol* SymbolOf(const ListingOperand& operand) {
    switch (operand.kind) {
      case OperandKind::kLabel:
        return context_->getOrCreateSymbol(labels_[operand.index]);
      case OperandKind::kConstant:
        return context_->getOrCreateSymbol(constants_[operand.index].name);
      case OperandKind::kJumpTable:
        return context_->getOrCreateSymbol(tables_[operand.index].name);
      default:
        return context_->getOrCreateSymbol(NameOf(out_.symbol(operand.index)));
    }
  }

  const llvm::MCExpr* Expression(const ListingOperand& operand) {
    return SymbolExpression(SymbolOf(operand), target_.specifiers[operand.specifier], operand.value,
                            *context_);
  }

  const llvm::MCInst& InstructionOf(const ListingItem& item) {
    FillInstruction(
        item, OperandsOf(listing_, item),
        [&](const ListingOperand& operand) { return Expression(operand); }, instruction_);
    return instruction_;
  }

  llvm::MCSymbol* DefinedBy(const ListingItem& item) {
    if (item.kind == ItemKind::kDefineSymbol) {
      return SymbolOf({.kind = OperandKind::kSymbol, .index = item.a});
    }
    if (item.kind != ItemKind::kLabel || labels_[item.a].empty()) return nullptr;
    return SymbolOf({.kind = OperandKind::kLabel, .index = item.a});
  }

  void Assemble(uint32_t index, TracedCode& code) {
    const ListingItem& item = listing_.items[index];
    code.BeginItem(index);
    for (const ListingOperand& operand : OperandsOf(listing_, item)) {
      if (IsExpression(operand)) code.Import(SymbolOf(operand));
    }
    if (llvm::MCSymbol* label = DefinedBy(item)) {
      code.WriteLabel(label);
    } else if (item.kind == ItemKind::kInstruction || item.kind == ItemKind::kBranch) {
      code.WriteInstruction(InstructionOf(item));
    } else if (item.kind == ItemKind::kAlign) {
      code.Align(item.a, item.b);
    } else if (item.kind == ItemKind::kInlineAsm) {
      const auto syntax = static_cast<Syntax>(item.opcode);
      const auto expression_of = [&](const ListingOperand& operand) {
        llvm::MCSymbol* symbol = SymbolOf(operand);
        if (syntax == Syntax::kSecond && target_.IsKeyword(symbol->getName())) {
          symbol = context_->getOrCreateSymbol(".Lsynonym." + symbol->getName());
          code.Import(symbol);
        }
        return SymbolExpression(symbol, target_.specifiers[operand.specifier], operand.value,
                                *context_);
      };
      code.WriteAsm(InlineAsmText(target_, listing_, item, asm_serial_++, expression_of), syntax,
                    out_.self().name);
    }
  }

  std::string Print(const llvm::MCInst& instruction) {
    text_.clear();
    llvm::raw_svector_ostream stream(text_);
    printer_->printInst(&instruction, 0, "", *target_.subtarget, stream);
    std::string line = text_.str().trim().str();
    std::ranges::replace_if(line, [](char each) { return each == '\t' || each == '\n'; }, ' ');
    return line;
  }

  std::string Spelling(const llvm::MCSymbol& symbol) const {
    std::string text;
    llvm::raw_string_ostream stream(text);
    symbol.print(stream, target_.text_info.get());
    return text;
  }

  Preview::Line& AddLine(Kind kind, std::string text, uint32_t item, uint32_t offset,
                         std::string_view bytes) {
    const bool has_origin = kind != Kind::kLabel && listing_.items[item].kind != ItemKind::kAlign;
    Preview::Line& line =
        out_.AddLine(kind, std::move(text), has_origin ? notes_[item].origin : kNone);
    if (has_origin) line.role = notes_[item].role;
    line.offset = offset;
    line.encoding = bytes;
    return line;
  }

  void WriteItem(uint32_t index, uint32_t offset, std::string_view bytes) {
    const ListingItem& item = listing_.items[index];
    if (const llvm::MCSymbol* label = DefinedBy(item)) {
      AddLine(Kind::kLabel, Spelling(*label), index, offset, "");
    } else if (item.kind == ItemKind::kAlign) {
      AddLine(Kind::kDirective, ".p2align " + std::to_string(item.a), index, offset, bytes);
    } else if (item.kind == ItemKind::kInstruction || item.kind == ItemKind::kBranch) {
      AddLine(Kind::kInstruction, Print(InstructionOf(item)), index, offset, bytes);
      for (const ListingOperand& operand : OperandsOf(listing_, item)) Refer(operand);
    }
  }

  void WriteAsmPiece(const TracedCode::Piece& piece) {
    if (piece.label != nullptr) {
      AddLine(Kind::kLabel, Spelling(*piece.label), piece.item, piece.offset, "");
    } else if (piece.instruction) {
      const std::string text = AddLine(Kind::kInstruction, Print(*piece.instruction), piece.item,
                                       piece.offset, piece.bytes)
                                   .text;
      for (const ListingOperand& operand : OperandsOf(listing_, listing_.items[piece.item])) {
        if (IsExpression(operand) && text.contains(Spelling(*SymbolOf(operand)))) {
          Refer(operand);
        }
      }
    } else {
      constexpr size_t kBytesPerLine = 16;
      for (size_t at = 0; at < piece.bytes.size(); at += kBytesPerLine) {
        const std::string_view bytes = piece.bytes.substr(at, kBytesPerLine);
        const auto spell = [](uint8_t byte) { return "0x" + llvm::utohexstr(byte, true, 2); };
        AddLine(Kind::kDirective, ".byte " + llvm::join(llvm::map_range(bytes, spell), ", "),
                piece.item, piece.offset + at, bytes);
      }
    }
  }

  void Refer(const ListingOperand& operand) {
    if (operand.kind == OperandKind::kLabel) out_.ReferToLabel(labels_[operand.index]);
    if (operand.kind == OperandKind::kConstant) out_.ReferToConstant(constants_[operand.index]);
    if (operand.kind == OperandKind::kJumpTable) out_.ReferToConstant(tables_[operand.index]);
    if (operand.kind == OperandKind::kSymbol) {
      out_.ReferToSymbol(operand.index, Spelling(*SymbolOf(operand)));
    }
  }

  const McTarget& target_;
  const Function& function_;
  const Listing& listing_;
  const std::span<const ItemNote> notes_;
  PreviewWriter& out_;
  const std::unique_ptr<llvm::MCInstPrinter> printer_;
  llvm::MCContext* context_ = nullptr;
  std::vector<std::string> labels_;
  std::vector<Preview::Constant> constants_;
  std::vector<Preview::Constant> tables_;
  llvm::StringSet<> taken_;
  uint32_t asm_serial_ = 0;
  llvm::MCInst instruction_;
  llvm::SmallString<128> text_;
};

}  // namespace

void PreviewListing(const McTarget& target, Syntax syntax, FunctionEncoder& encoder,
                    const Function& function, const Listing& listing,
                    std::span<const ItemNote> notes, PreviewWriter& out) {
  Artifact artifact;
  artifact.Deserialize(encoder.Encode(function, listing));
  ListingPreview preview(target, syntax, function, listing, notes, out);
  if (artifact.is_encoded) {
    preview.WriteEncoded(artifact.code, encoder.ItemOffsets(listing));
  } else {
    preview.WriteWithAsm();
  }
}

}  // namespace dagd
