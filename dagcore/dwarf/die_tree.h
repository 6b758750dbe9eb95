// Debugging information entries, written straight as bytes, and the tables that they index.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dagcore/debug/debug_output.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/BinaryFormat/Dwarf.h"

namespace llvm {
class MDString;
}

namespace dagd::dwarf {

namespace dw = llvm::dwarf;

using DieId = uint32_t;

// A function among those being written.
struct CodeUnit {
  uint32_t index = 0;
  bool is_encoded = false;
};

struct CodeRange {
  CodePoint begin = 0;
  CodePoint end = 0;
};

// Entries may be made, and referred to, in any order. Each gets its attributes once: those that
// are added go to the entry last opened.
class DieTree {
 public:
  explicit DieTree(DebugOutput& output);

  uint32_t version() const { return output_.version; }

  // A unit has no parent. Children stay in the order in which they are made.
  DieId Make(dw::Tag tag, DieId parent);
  DieId UnitOf(DieId die) const { return dies_[die].unit; }
  void Open(DieId die);
  DieId MakeOpen(dw::Tag tag, DieId parent);

  void AddFlag(dw::Attribute attribute, bool is_set = true);
  void AddNumber(dw::Attribute attribute, uint64_t value);
  // Unlike a number, these say their sign.
  void AddSigned(dw::Attribute attribute, int64_t value);
  void AddUnsigned(dw::Attribute attribute, uint64_t value);
  void AddBlock(dw::Attribute attribute, std::string_view bytes);
  void AddExpression(dw::Attribute attribute, std::string_view code);
  void AddExpression(dw::Attribute attribute, const DebugBytes& code);
  // These two leave out what is null or empty.
  void AddString(dw::Attribute attribute, const llvm::MDString* text);
  void AddReference(dw::Attribute attribute, DieId target);
  void AddSectionOffset(dw::Attribute attribute, DebugSection section, size_t offset);
  void AddAddress(dw::Attribute attribute, CodeUnit code, CodePoint point);
  void AddCodeRanges(CodeUnit code, std::span<const CodeRange> ranges);
  // For a unit: each of its functions, from its start to the range's end.
  void AddFunctionRanges(std::span<const std::pair<CodeUnit, CodePoint>> functions);
  void AddTableBases();

  void BeginLocationList(CodeUnit code);
  void AddToLocationList(CodeRange range, std::string_view location);
  void EndLocationList();

  void Finish();

 private:
  struct Die {
    uint16_t tag = 0;
    uint32_t shape = 0;  // In `shapes_`.
    DieId unit = kNone;
    DieId parent = kNone;
    DieId first_child = kNone;
    DieId last_child = kNone;
    DieId next = kNone;
    Range bytes;
    Range fields;
    uint32_t offset = 0;  // In the section.
  };
  // A reference has an entry as its target.
  struct Field {
    enum class Kind : uint8_t { kOutside, kInUnit, kAcrossUnits };
    Kind kind;
    DebugField field;
  };
  // A section of lists, and for DWARF 5 the table of where they start.
  struct Lists {
    DebugSection section;
    DebugBytes body;
    std::vector<uint32_t> starts;
  };

  void Close();
  void Declare(dw::Attribute attribute, dw::Form form);
  void AddField(Field::Kind kind, DebugField field);
  uint32_t AddressIndex(CodeUnit code, CodePoint point);
  void BeginList(dw::Attribute attribute, Lists& lists);
  void SetBase(CodeUnit code, Lists& lists);
  void AddToList(CodeUnit code, CodeRange range, Lists& lists);
  void EndList(Lists& lists) const;
  uint32_t AbbreviationOf(const Die& die);
  void WriteUnit(DieId unit);
  void WriteLists(const Lists& lists);
  void WriteIndexedTable(DebugSection id, const DebugBytes& entries, uint16_t after_version);

  DebugOutput& output_;
  std::vector<Die> dies_;
  std::vector<DieId> units_;
  llvm::DenseMap<DieId, uint32_t> unit_starts_;
  std::string bytes_;
  std::vector<Field> fields_;
  DieId open_ = kNone;
  std::string shape_;  // The open entry's attributes and forms, as an abbreviation has them.
  llvm::StringMap<uint32_t> shape_numbers_;
  std::vector<llvm::StringRef> shapes_;
  llvm::DenseMap<uint64_t, uint32_t> abbreviations_;
  std::vector<std::pair<uint32_t, Field>> references_;  // With their offset, or field.

  llvm::DenseMap<const llvm::MDString*, uint32_t> strings_;  // Index, or for DWARF 4 offset.
  DebugBytes string_offsets_;
  DebugBytes addresses_;
  std::vector<uint32_t> function_addresses_;
  Lists locations_{.section = DebugSection::kLocations};
  Lists ranges_{.section = DebugSection::kRanges};
  CodeUnit list_code_;
};

}  // namespace dagd::dwarf
