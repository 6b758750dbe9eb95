#include "dagcore/emit/function_encoder.h"

#include <algorithm>
#include <cstring>

#include "dagcore/emit/exception_table.h"
#include "dagcore/emit/frame_info.h"
#include "dagcore/support/error.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/Endian.h"

namespace dagd {
namespace {

// Statements that only hold the optimizer back are common, and need no assembler.
bool HasText(const Listing& listing, const ListingItem& item) {
  return item.kind == ItemKind::kInlineAsm &&
         !llvm::StringRef(listing.text).substr(item.a, item.b).trim().empty();
}

bool IsKept(const Listing& listing, const ListingItem& item) {
  return item.kind != ItemKind::kInlineAsm || HasText(listing, item);
}

}  // namespace

FunctionEncoder::FunctionEncoder(const McTarget& target, FileType file_type)
    : target_(target),
      file_type_(file_type),
      instructions_(target),
      backend_(target.llvm_target.createMCAsmBackend(*target.subtarget, *target.registers,
                                                     target.options)) {}

std::string FunctionEncoder::Encode(const Function& function, const Listing& listing) {
  artifact_.has_inline_asm =
      !listing.text.empty() && std::ranges::any_of(listing.items, [&](const ListingItem& item) {
        return HasText(listing, item);
      });
  artifact_.is_encoded = file_type_ == FileType::kObject && !artifact_.has_inline_asm;
  CopyTables(function, listing);
  if (artifact_.is_encoded) {
    EncodeItems(listing);
    layout_.Solve();
    FillGaps(listing);
    ResolveLabels();
    ResolvePlacedItems(listing);
  } else {
    std::ranges::copy_if(listing.items, std::back_inserter(artifact_.listing.items),
                         [&](const ListingItem& item) { return IsKept(listing, item); });
    artifact_.listing.operands = listing.operands;
  }
  return artifact_.Serialize();
}

std::vector<uint32_t> FunctionEncoder::ItemOffsets(const Listing& listing) {
  std::vector<uint32_t> offsets = {0};
  auto gap = layout_.gaps().begin();
  for (const ListingItem& item : listing.items) {
    uint32_t size = 0;
    if (item.kind == ItemKind::kInstruction) {
      size = instructions_.Encode(item, OperandsOf(listing, item)).size;
    } else if (item.kind == ItemKind::kBranch || item.kind == ItemKind::kAlign) {
      size = (gap++)->size;
    }
    offsets.push_back(offsets.back() + size);
  }
  return offsets;
}

void FunctionEncoder::PlaceNotes(const Listing& listing, CodeNotes& notes) {
  notes.is_encoded = artifact_.is_encoded;
  if (artifact_.is_encoded) {
    notes.MovePoints(ItemOffsets(listing));
    return;
  }
  std::vector<CodePoint> points = {0};
  for (const ListingItem& item : listing.items) {
    points.push_back(points.back() + (IsKept(listing, item) ? 2 : 0));
  }
  notes.MovePoints(points);
}

void FunctionEncoder::CopyTables(const Function& function, const Listing& listing) {
  Listing& kept = artifact_.listing;
  kept.Clear();
  kept.constants = listing.constants;
  kept.jump_tables = listing.jump_tables;
  kept.jump_table_labels = listing.jump_table_labels;
  kept.text = listing.text;
  kept.prefix = listing.prefix;
  kept.frame_bytes = listing.frame_bytes;
  kept.has_dynamic_frame = listing.has_dynamic_frame;
  kept.num_labels = listing.num_labels;
  kept.align_log2 = listing.align_log2;
  kept.relative_jump_tables = listing.relative_jump_tables;
  kept.has_unwind_info = listing.has_unwind_info;

  artifact_.runtime_names.clear();
  for (uint32_t index = 0; index < function.symbols.size(); ++index) {
    if (function.symbols[index].kind != SymbolKind::kRuntime) continue;
    const std::string_view name = function.string(function.symbols[index].name);
    artifact_.runtime_names.push_back(
        {index, {static_cast<uint32_t>(kept.text.size()), static_cast<uint32_t>(name.size())}});
    kept.text += name;
  }
  artifact_.personality = function.header.personality;
  BuildExceptionTable(function, listing, artifact_.exceptions);

  artifact_.code.clear();
  artifact_.fixups.clear();
  artifact_.defined_symbols.clear();
  artifact_.frame_program.clear();
  artifact_.origins.clear();
}

void FunctionEncoder::EncodeItems(const Listing& listing) {
  layout_.Reset(listing.num_labels);
  fixed_code_.resize(std::max(fixed_code_.size(), (listing.items.size() + 1) * Encoding::kMaxSize));
  fixed_size_ = 0;
  gaps_before_fixup_.clear();
  directives_.clear();
  origin_changes_.clear();
  NodeId origin = kNone;
  for (uint32_t index = 0; index < listing.items.size(); ++index) {
    const ListingItem& item = listing.items[index];
    const CodePlace place = layout_.PlaceAt(fixed_size_);
    if (item.origin != origin && item.kind <= ItemKind::kBranch) {
      origin = item.origin;
      origin_changes_.push_back({place, index});
    }
    switch (item.kind) {
      case ItemKind::kInstruction:
        AddInstruction(item, OperandsOf(listing, item));
        break;
      case ItemKind::kBranch:
        layout_.AddGap({.fixed_bytes = fixed_size_,
                        .label = listing.operands[item.first_operand].index,
                        .size = EncodeBranch(listing, item, /*is_long=*/false).size,
                        .max_size = EncodeBranch(listing, item, /*is_long=*/true).size,
                        .item = index});
        break;
      case ItemKind::kLabel:
        layout_.DefineLabel(item.a, place);
        break;
      case ItemKind::kAlign: {
        const uint32_t most = (1U << item.a) - 1;
        layout_.AddGap({.fixed_bytes = fixed_size_,
                        .max_size = item.b > 0 ? std::min<uint32_t>(item.b, most) : most,
                        .align_log2 = item.a});
        artifact_.listing.align_log2 = std::max(artifact_.listing.align_log2, item.a);
        break;
      }
      case ItemKind::kInlineAsm:
        break;
      default:
        directives_.push_back({place, index});
    }
  }
}

void FunctionEncoder::AddInstruction(const ListingItem& item,
                                     std::span<const ListingOperand> operands) {
  const Encoding& encoding = instructions_.Encode(item, operands);
  std::memcpy(&fixed_code_[fixed_size_], encoding.bytes.data(), Encoding::kMaxSize);
  for (const Encoding::Field& field : std::span(encoding.fields).first(encoding.num_fields)) {
    CodeFixup& fixup = artifact_.fixups.emplace_back(CodeFixup{
        operands[field.operand], fixed_size_ + field.offset, field.kind, field.is_pc_relative});
    fixup.target.value += field.bias;
    gaps_before_fixup_.push_back(layout_.gaps().size());
  }
  fixed_size_ += encoding.size;
}

const Encoding& FunctionEncoder::EncodeBranch(const Listing& listing, const ListingItem& item,
                                              bool is_long) {
  if (!is_long) return instructions_.Encode(item, OperandsOf(listing, item));
  const auto forms = std::ranges::find(target_.branches, item.opcode, &BranchForms::short_opcode);
  if (forms == target_.branches.end()) InternalError("a branch has no long form");
  ListingItem widened = item;
  widened.opcode = forms->long_opcode;
  return instructions_.Encode(widened, OperandsOf(listing, item));
}

void FunctionEncoder::FillGaps(const Listing& listing) {
  std::string& code = artifact_.code;
  const uint32_t size = layout_.OffsetOf(layout_.PlaceAt(fixed_size_));
  code.resize(size + Encoding::kMaxSize);
  char* out = code.data();
  uint32_t copied = 0;
  for (const Gap& gap : layout_.gaps()) {
    out = std::copy(&fixed_code_[copied], &fixed_code_[gap.fixed_bytes], out);
    copied = gap.fixed_bytes;
    char* const end = out + gap.size;
    if (gap.is_branch()) {
      const bool is_long = gap.size == gap.max_size;
      const Encoding& encoding = EncodeBranch(listing, listing.items[gap.item], is_long);
      std::memcpy(out, encoding.bytes.data(), Encoding::kMaxSize);
      const uint32_t displacement = layout_.OffsetOfLabel(gap.label) - (end - code.data());
      if (is_long) {
        llvm::support::endian::write32le(end - sizeof displacement, displacement);
      } else {
        end[-1] = static_cast<char>(displacement);
      }
    } else if (gap.size != 0) {
      WritePadding(gap.size, out);
    }
    out = end;
  }
  std::copy(&fixed_code_[copied], &fixed_code_[fixed_size_], out);
  code.resize(size);
}

void FunctionEncoder::WritePadding(uint32_t size, char* out) {
  llvm::SmallString<64> nops;
  llvm::raw_svector_ostream stream(nops);
  backend_->writeNopData(stream, size, target_.subtarget.get());
  std::ranges::copy(nops, out);
}

void FunctionEncoder::ResolveLabels() {
  const auto resolve = [&](uint32_t& label) { label = layout_.OffsetOfLabel(label); };
  for (size_t index = 0; index < artifact_.fixups.size(); ++index) {
    CodeFixup& fixup = artifact_.fixups[index];
    fixup.offset = layout_.OffsetOf({fixup.offset, gaps_before_fixup_[index]});
    if (fixup.target.kind == OperandKind::kLabel) resolve(fixup.target.index);
  }
  std::ranges::for_each(artifact_.listing.jump_table_labels, resolve);
  for (UnwindRange& range : artifact_.exceptions.ranges) {
    resolve(range.begin);
    resolve(range.end);
    if (range.landing_pad != kNone) resolve(range.landing_pad);
  }
}

void FunctionEncoder::ResolvePlacedItems(const Listing& listing) {
  const int data_alignment = -static_cast<int>(target_.asm_info->getCalleeSaveStackSlotSize());
  uint32_t described = 0;
  for (const auto& [place, index] : directives_) {
    const ListingItem& item = listing.items[index];
    const uint32_t offset = layout_.OffsetOf(place);
    if (item.kind == ItemKind::kDefineSymbol) {
      artifact_.defined_symbols.push_back({item.a, offset});
    } else if (offset < artifact_.code.size()) {
      AppendFrameInstruction(item, offset - described, data_alignment, artifact_.frame_program);
      described = offset;
    }
  }

  InstructionOrigin last;
  for (const auto& [place, index] : origin_changes_) {
    const InstructionOrigin current = {layout_.OffsetOf(place), listing.items[index].origin};
    AppendUleb(current.offset - last.offset, artifact_.origins);
    AppendSleb(static_cast<int32_t>(current.origin - last.origin), artifact_.origins);
    last = current;
  }
}

}  // namespace dagd
