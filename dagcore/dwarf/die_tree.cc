#include "dagcore/dwarf/die_tree.h"

#include "dagcore/debug/bytes.h"
#include "dagcore/dwarf/function_sources.h"
#include "dagcore/support/error.h"
#include "llvm/IR/Metadata.h"

namespace dagd::dwarf {
namespace {

constexpr size_t kAddressSize = 8;
constexpr size_t kOffsetSize = 4;
constexpr size_t kTableHeaderSize = 8;
constexpr size_t kListsHeaderSize = 12;
constexpr size_t kMaxSectionSize = size_t{1} << 30;

}  // namespace

DieTree::DieTree(DebugOutput& output) : output_(output) {
  shapes_.push_back(shape_numbers_.try_emplace("", 0).first->getKey());
}

DieId DieTree::Make(dw::Tag tag, DieId parent) {
  const DieId die = dies_.size();
  dies_.push_back({.tag = tag, .unit = parent == kNone ? die : UnitOf(parent), .parent = parent});
  if (parent == kNone) {
    units_.push_back(die);
    return die;
  }
  Die& above = dies_[parent];
  (above.last_child == kNone ? above.first_child : dies_[above.last_child].next) = die;
  above.last_child = die;
  return die;
}

void DieTree::Open(DieId die) {
  Close();
  open_ = die;
  dies_[die].bytes.begin = bytes_.size();
  dies_[die].fields.begin = fields_.size();
}

DieId DieTree::MakeOpen(dw::Tag tag, DieId parent) {
  const DieId die = Make(tag, parent);
  Open(die);
  return die;
}

void DieTree::Close() {
  if (open_ == kNone) return;
  if (bytes_.size() + locations_.body.bytes.size() > kMaxSectionSize) {
    Fail(ErrorKind::kLimit, "the debug info is larger than 1 GiB");
  }
  Die& die = dies_[std::exchange(open_, kNone)];
  die.bytes.size = bytes_.size() - die.bytes.begin;
  die.fields.size = fields_.size() - die.fields.begin;
  const auto [entry, is_new] = shape_numbers_.try_emplace(shape_, shapes_.size());
  if (is_new) shapes_.push_back(entry->getKey());
  die.shape = entry->second;
  shape_.clear();
}

void DieTree::Declare(dw::Attribute attribute, dw::Form form) {
  AppendUleb(attribute, shape_);
  AppendUleb(form, shape_);
}

void DieTree::AddField(Field::Kind kind, DebugField field) {
  field.offset = bytes_.size();
  fields_.push_back({kind, field});
  bytes_.append(field.size(), '\0');
}

void DieTree::AddFlag(dw::Attribute attribute, bool is_set) {
  if (is_set) Declare(attribute, dw::DW_FORM_flag_present);
}

void DieTree::AddNumber(dw::Attribute attribute, uint64_t value) {
  if (value > UINT16_MAX) {
    AddUnsigned(attribute, value);
    return;
  }
  Declare(attribute, value > UINT8_MAX ? dw::DW_FORM_data2 : dw::DW_FORM_data1);
  AppendFixed(value, value > UINT8_MAX ? 2 : 1, bytes_);
}

void DieTree::AddSigned(dw::Attribute attribute, int64_t value) {
  Declare(attribute, dw::DW_FORM_sdata);
  AppendSleb(value, bytes_);
}

void DieTree::AddUnsigned(dw::Attribute attribute, uint64_t value) {
  Declare(attribute, dw::DW_FORM_udata);
  AppendUleb(value, bytes_);
}

void DieTree::AddBlock(dw::Attribute attribute, std::string_view bytes) {
  Declare(attribute, dw::DW_FORM_block);
  AppendUleb(bytes.size(), bytes_);
  bytes_ += bytes;
}

void DieTree::AddExpression(dw::Attribute attribute, std::string_view code) {
  Declare(attribute, dw::DW_FORM_exprloc);
  AppendUleb(code.size(), bytes_);
  bytes_ += code;
}

void DieTree::AddExpression(dw::Attribute attribute, const DebugBytes& code) {
  AddExpression(attribute, code.bytes);
  for (DebugField field : code.fields) {
    field.offset += bytes_.size() - code.bytes.size();
    fields_.push_back({Field::Kind::kOutside, field});
  }
}

void DieTree::AddString(dw::Attribute attribute, const llvm::MDString* text) {
  if (text == nullptr) return;
  Require<llvm::MDString>(text, "a name");
  const auto [entry, is_new] = strings_.try_emplace(text, kNone);
  if (is_new && text->getLength() != 0) {
    std::string& section = output_[DebugSection::kStrings].bytes;
    entry->second = version() < 5 ? section.size() : string_offsets_.fields.size();
    if (version() >= 5)
      string_offsets_.Add(DebugField::Into(DebugSection::kStrings, section.size()));
    section += text->getString();
    section += '\0';
  }
  const uint32_t value = entry->second;
  if (value == kNone) return;
  if (version() < 5) {
    Declare(attribute, dw::DW_FORM_strp);
    AddField(Field::Kind::kOutside, DebugField::Into(DebugSection::kStrings, value));
  } else {
    Declare(attribute, value > UINT16_MAX ? dw::DW_FORM_strx4 : dw::DW_FORM_strx2);
    AppendFixed(value, value > UINT16_MAX ? 4 : 2, bytes_);
  }
}

void DieTree::AddReference(dw::Attribute attribute, DieId target) {
  if (target == kNone) return;
  const bool is_near = UnitOf(target) == UnitOf(open_);
  Declare(attribute, is_near ? dw::DW_FORM_ref4 : dw::DW_FORM_ref_addr);
  AddField(is_near ? Field::Kind::kInUnit : Field::Kind::kAcrossUnits, {.target = target});
}

void DieTree::AddSectionOffset(dw::Attribute attribute, DebugSection section, size_t offset) {
  Declare(attribute, dw::DW_FORM_sec_offset);
  AddField(Field::Kind::kOutside, DebugField::Into(section, offset));
}

uint32_t DieTree::AddressIndex(CodeUnit code, CodePoint point) {
  if (point == 0) {
    if (function_addresses_.size() <= code.index) function_addresses_.resize(code.index + 1, kNone);
    if (function_addresses_[code.index] != kNone) return function_addresses_[code.index];
    function_addresses_[code.index] = addresses_.fields.size();
  }
  addresses_.Add(DebugField::Code(code.index, point));
  return addresses_.fields.size() - 1;
}

void DieTree::AddAddress(dw::Attribute attribute, CodeUnit code, CodePoint point) {
  Declare(attribute, version() < 5 ? dw::DW_FORM_addr : dw::DW_FORM_addrx);
  if (version() < 5) {
    AddField(Field::Kind::kOutside, DebugField::Code(code.index, point));
  } else {
    AppendUleb(AddressIndex(code, point), bytes_);
  }
}

void DieTree::AddCodeRanges(CodeUnit code, std::span<const CodeRange> ranges) {
  if (ranges.size() > 1) {
    BeginList(dw::DW_AT_ranges, ranges_);
    SetBase(code, ranges_);
    for (const CodeRange range : ranges) AddToList(code, range, ranges_);
    EndList(ranges_);
    return;
  }
  const auto [begin, end] = ranges[0];
  AddAddress(dw::DW_AT_low_pc, code, begin);
  Declare(dw::DW_AT_high_pc, dw::DW_FORM_data4);
  if (code.is_encoded) {
    AppendFixed(end - begin, sizeof(uint32_t), bytes_);
  } else {
    AddField(Field::Kind::kOutside, {DebugField::Kind::kCodeSize, code.index, end, begin});
  }
}

void DieTree::AddFunctionRanges(std::span<const std::pair<CodeUnit, CodePoint>> functions) {
  if (functions.empty()) return;
  // The base of the lists that give whole addresses.
  Declare(dw::DW_AT_low_pc, dw::DW_FORM_addr);
  AppendFixed(0, kAddressSize, bytes_);
  BeginList(dw::DW_AT_ranges, ranges_);
  for (const auto& [code, end] : functions) AddToList({code.index, false}, {0, end}, ranges_);
  EndList(ranges_);
}

void DieTree::AddTableBases() {
  if (version() < 5) return;
  AddSectionOffset(dw::DW_AT_str_offsets_base, DebugSection::kStringOffsets, kTableHeaderSize);
  AddSectionOffset(dw::DW_AT_addr_base, DebugSection::kAddresses, kTableHeaderSize);
  AddSectionOffset(dw::DW_AT_rnglists_base, DebugSection::kRanges, kListsHeaderSize);
  AddSectionOffset(dw::DW_AT_loclists_base, DebugSection::kLocations, kListsHeaderSize);
}

void DieTree::BeginList(dw::Attribute attribute, Lists& lists) {
  if (version() < 5) {
    AddSectionOffset(attribute, lists.section, lists.body.bytes.size());
    return;
  }
  Declare(attribute, &lists == &ranges_ ? dw::DW_FORM_rnglistx : dw::DW_FORM_loclistx);
  AppendUleb(lists.starts.size(), bytes_);
  lists.starts.push_back(lists.body.bytes.size());
}

// Where offsets are known, a list needs one address. Elsewhere each bound is one.
void DieTree::SetBase(CodeUnit code, Lists& lists) {
  if (!code.is_encoded) return;
  if (version() < 5) {
    AppendFixed(~uint64_t{0}, kAddressSize, lists.body.bytes);
    lists.body.Add(DebugField::Code(code.index, 0));
    return;
  }
  static_assert(int{dw::DW_LLE_base_addressx} == int{dw::DW_RLE_base_addressx});
  AppendByte(dw::DW_LLE_base_addressx, lists.body.bytes);
  AppendUleb(AddressIndex(code, 0), lists.body.bytes);
}

void DieTree::AddToList(CodeUnit code, CodeRange range, Lists& lists) {
  static_assert(int{dw::DW_LLE_offset_pair} == int{dw::DW_RLE_offset_pair});
  std::string& bytes = lists.body.bytes;
  if (version() >= 5) {
    const unsigned start_end =
        &lists == &ranges_ ? unsigned{dw::DW_RLE_start_end} : unsigned{dw::DW_LLE_start_end};
    AppendByte(code.is_encoded ? unsigned{dw::DW_LLE_offset_pair} : start_end, bytes);
  }
  for (const CodePoint point : {range.begin, range.end}) {
    if (!code.is_encoded) {
      lists.body.Add(DebugField::Code(code.index, point));
    } else if (version() < 5) {
      AppendFixed(point, kAddressSize, bytes);
    } else {
      AppendUleb(point, bytes);
    }
  }
}

void DieTree::EndList(Lists& lists) const {
  lists.body.bytes.append(version() < 5 ? 2 * kAddressSize : 1, '\0');
}

void DieTree::BeginLocationList(CodeUnit code) {
  list_code_ = code;
  BeginList(dw::DW_AT_location, locations_);
  SetBase(code, locations_);
}

void DieTree::AddToLocationList(CodeRange range, std::string_view location) {
  if (location.size() > UINT16_MAX) return;
  AddToList(list_code_, range, locations_);
  std::string& bytes = locations_.body.bytes;
  if (version() < 5) {
    AppendFixed(location.size(), sizeof(uint16_t), bytes);
  } else {
    AppendUleb(location.size(), bytes);
  }
  bytes += location;
}

void DieTree::EndLocationList() { EndList(locations_); }

void DieTree::Finish() {
  Close();
  DebugBytes& info = output_[DebugSection::kInfo];
  info.bytes.reserve(bytes_.size() + 3 * dies_.size());
  for (const DieId unit : units_) WriteUnit(unit);
  for (const auto& [place, reference] : references_) {
    const Die& target = dies_[reference.field.target];
    if (reference.kind == Field::Kind::kAcrossUnits) {
      info.fields[place].value = target.offset;
    } else {
      PatchWord(target.offset - unit_starts_[target.unit], place, info.bytes);
    }
  }
  AppendByte(0, output_[DebugSection::kAbbreviations].bytes);
  WriteLists(locations_);
  WriteLists(ranges_);
  if (version() < 5) return;
  WriteIndexedTable(DebugSection::kStringOffsets, string_offsets_, 0);
  WriteIndexedTable(DebugSection::kAddresses, addresses_, kAddressSize);
}

uint32_t DieTree::AbbreviationOf(const Die& die) {
  const unsigned has_children = die.first_child != kNone ? 1 : 0;
  const auto [entry, is_new] = abbreviations_.try_emplace(
      uint64_t{die.shape} << 32 | die.tag << 1 | has_children, abbreviations_.size() + 1);
  if (is_new) {
    std::string& table = output_[DebugSection::kAbbreviations].bytes;
    AppendUleb(entry->second, table);
    AppendUleb(die.tag, table);
    AppendByte(has_children, table);
    table += shapes_[die.shape];
    table.append(2, '\0');
  }
  return entry->second;
}

void DieTree::WriteUnit(DieId unit) {
  DebugBytes& info = output_[DebugSection::kInfo];
  const size_t start = info.bytes.size();
  unit_starts_[unit] = start;
  AppendFixed(0, kOffsetSize, info.bytes);
  AppendFixed(version(), sizeof(uint16_t), info.bytes);
  if (version() >= 5) {
    AppendByte(dw::DW_UT_compile, info.bytes);
    AppendByte(kAddressSize, info.bytes);
  }
  info.Add(DebugField::Into(DebugSection::kAbbreviations, 0));
  if (version() < 5) AppendByte(kAddressSize, info.bytes);

  for (DieId id = unit; id != kNone;) {
    Die& die = dies_[id];
    die.offset = info.bytes.size();
    AppendUleb(AbbreviationOf(die), info.bytes);
    for (Field field : Slice(fields_, die.fields)) {
      field.field.offset += info.bytes.size() - die.bytes.begin;
      if (field.kind == Field::Kind::kInUnit) {
        references_.emplace_back(field.field.offset, field);
        continue;
      }
      if (field.kind == Field::Kind::kAcrossUnits) {
        references_.emplace_back(info.fields.size(), field);
        field.field.target = static_cast<uint32_t>(DebugSection::kInfo);
      }
      info.fields.push_back(field.field);
    }
    info.bytes.append(bytes_, die.bytes.begin, die.bytes.size);
    if (die.first_child != kNone) {
      id = die.first_child;
      continue;
    }
    for (; id != unit && dies_[id].next == kNone; id = dies_[id].parent) AppendByte(0, info.bytes);
    id = dies_[id].next;
  }
  PatchWord(info.bytes.size() - start - kOffsetSize, start, info.bytes);
}

void DieTree::WriteLists(const Lists& lists) {
  DebugBytes& section = output_[lists.section];
  if (version() >= 5) {
    const size_t table_size = kOffsetSize * lists.starts.size();
    AppendFixed(kListsHeaderSize - kOffsetSize + table_size + lists.body.bytes.size(), kOffsetSize,
                section.bytes);
    AppendFixed(version(), sizeof(uint16_t), section.bytes);
    AppendFixed(kAddressSize, sizeof(uint16_t), section.bytes);
    AppendFixed(lists.starts.size(), kOffsetSize, section.bytes);
    for (const uint32_t start : lists.starts) {
      AppendFixed(table_size + start, kOffsetSize, section.bytes);
    }
  }
  section.Add(lists.body);
}

void DieTree::WriteIndexedTable(DebugSection id, const DebugBytes& entries,
                                uint16_t after_version) {
  DebugBytes& section = output_[id];
  AppendFixed(kTableHeaderSize - kOffsetSize + entries.bytes.size(), kOffsetSize, section.bytes);
  AppendFixed(version(), sizeof(uint16_t), section.bytes);
  AppendFixed(after_version, sizeof(uint16_t), section.bytes);
  section.Add(entries);
}

}  // namespace dagd::dwarf
