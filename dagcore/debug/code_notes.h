// What an artifact says for debug info: where its code came from, and where variables are. Like the
// rest of an artifact it names built nodes and numbers, and nothing of the source.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dagcore/graph/graph.h"

namespace dagd {

// The bits of FunctionHeader::has_debug_info.
enum DebugRequest : uint32_t {
  kNoteLines = 1 << 0,
  kNoteCalls = 1 << 1,
  kNoteForDwarf4 = 1 << 2,
};

// In encoded code, an offset. In a listing, twice the position of an item, or one less for the byte
// before that item.
using CodePoint = uint32_t;

enum RowFlag : uint32_t {
  kStartsBlock = 1 << 0,
  kInPrologue = 1 << 1,
  kStartsEpilogue = 1 << 2,
  kRunsEarly = 1 << 3,  // In an earlier block than the source has it.
  kRunsLate = 1 << 4,
};

// The code from here up to the next row.
struct CodeRow {
  CodePoint point = 0;
  uint32_t flags = 0;
  NodeId origin = kNone;
  Range merged{};  // In `merged_origins`: what else the same code stands for.
};

struct LocatedRange {
  uint32_t variable = 0;
  uint32_t description = 0;
  CodePoint begin = 0;
  CodePoint end = 0;
  Range operands;  // In `locations`: a ValueLocation for each of the description's.
};

struct CallArgument {
  uint32_t dwarf_register = 0;
  Range value;  // In `locations`: an expression that gives it while the callee runs.
};

struct CallNote {
  NodeId origin = kNone;  // kNone for several calls merged into one.
  CodePoint end = 0;
  uint32_t is_tail_call = 0;
  Range arguments{};
};

struct CodeNotes {
  bool is_encoded = false;
  bool has_calls = false;  // They were asked for.
  CodePoint end = 0;
  std::vector<CodeRow> rows;
  std::vector<NodeId> merged_origins;
  std::vector<LocatedRange> ranges;  // By variable, then in the order of the code.
  std::vector<CallNote> calls;
  std::vector<CallArgument> call_arguments;
  std::string locations;

  std::string_view location(Range range) const {
    return std::string_view(locations).substr(range.begin, range.size);
  }

  // Turns the points of a listing into those of its artifact, given each item's and the end's.
  void MovePoints(std::span<const CodePoint> item_points);

  void Clear();
  std::string Serialize() const;
  void Deserialize(std::string_view bytes);
};

// Notes travel after their artifact's own bytes. TakeNotes() leaves just those.
void AppendNotes(const CodeNotes& notes, std::string& artifact);
std::string_view TakeNotes(std::string_view& artifact);

// Where a value is, in DWARF's operations.
struct ValueLocation {
  enum class Form : uint8_t {
    kRegister,  // `code` is the register's number, in one byte.
    kMemory,    // `code` gives the address.
    kComputed,  // `code` gives the value.
    // For these `code` is a whole location, of no use in a computation.
    kVector,
    kPieces,
  };

  Form form = Form::kComputed;
  uint8_t bytes = 0;  // How many the memory has. The bits above them are zero.
  std::string_view code{};

  void Serialize(std::string& out) const;
  static ValueLocation Take(std::string_view& serialized);

  void AppendLocation(std::string& out) const;
  // Operations that push the value, whose upper bits may be anything. False if there are none.
  bool AppendValue(std::string& out) const;
};

void AppendRegister(uint32_t dwarf_register, std::string& out);
void AppendConstant(uint64_t value, std::string& out);
// Extends the low `bits` of the top of the stack.
void AppendExtension(uint32_t bits, bool is_signed, std::string& out);
void AppendPiece(uint64_t bits, std::string& out);

}  // namespace dagd
