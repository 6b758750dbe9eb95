// A function's final machine instructions, for targets that go through LLVM's MC layer.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dagcore/graph/graph.h"

namespace dagd {

enum class OperandKind : uint8_t {
  kRegister,  // value: MC's register number; 0 for none.
  kImmediate,
  // These are expressions, with `value` added.
  kSymbol,     // index: in Function::symbols.
  kLabel,      // index: a label of this listing.
  kConstant,   // index: in `constants`.
  kJumpTable,  // index: in `jump_tables`.
};

struct ListingOperand {
  OperandKind kind = OperandKind::kImmediate;
  uint8_t unused = 0;
  uint16_t specifier = 0;  // The target's relocation specifier, such as PLT; 0 for none.
  uint32_t index = 0;
  int64_t value = 0;
};

enum class ItemKind : uint8_t {
  kInstruction,   // opcode: MC's; operands: MC's.
  kBranch,        // The same in its short form, with a label first; it is widened where needed.
  kLabel,         // a: the label.
  kDefineSymbol,  // a: a block-address symbol, which names this place.
  kAlign,         // a: log2 of the alignment; b: the most bytes of padding.
  kInlineAsm,     // a, b: begin and size in `text`; opcode: 1 for Intel syntax. Its operands are
                  // expressions; the text has kOperandMark where each one's name goes.
  // Call frame information, with DWARF's register numbers.
  kCfaOffset,    // b: offset.
  kCfaRegister,  // a: register.
  kCfa,          // a: register; b: offset.
  kSavedAt,      // a: register; b: offset from the CFA.
  kRestored,     // a: register.
  kRememberState,
  kRestoreState,
};

inline constexpr char kOperandMark = '\0';

struct ListingItem {
  ItemKind kind = ItemKind::kInstruction;
  uint8_t num_operands = 0;
  uint16_t opcode = 0;
  uint32_t a = 0;  // For instructions: MCInst's flags.
  int32_t b = 0;
  uint32_t first_operand = 0;
  NodeId origin = kNone;
};

// Mergeable read-only data.
struct PoolConstant {
  Range bytes;  // In `text`.
  uint32_t align_log2 = 0;
};

// A call that may throw. In a function with a personality each has one, in code order.
struct CallSite {
  uint32_t begin = 0;  // Labels.
  uint32_t end = 0;
  uint32_t landing_pad = kNone;
  Range clauses;  // In Function::clauses.
};

struct Listing {
  std::vector<ListingItem> items;
  std::vector<ListingOperand> operands;
  std::vector<PoolConstant> constants;
  std::vector<Range> jump_tables;  // In `jump_table_labels`.
  std::vector<uint32_t> jump_table_labels;
  std::vector<CallSite> call_sites;
  std::string text;
  std::string prefix;  // Data that lies just before the entry.
  uint32_t frame_bytes = 0;
  bool has_dynamic_frame = false;
  uint32_t num_labels = 0;
  uint32_t align_log2 = 0;  // The least that the code wants.
  // Entries are 32-bit distances from the table's start; else 64-bit addresses.
  bool relative_jump_tables = false;
  bool has_unwind_info = true;

  void Clear() {
    items.clear();
    operands.clear();
    constants.clear();
    jump_tables.clear();
    jump_table_labels.clear();
    call_sites.clear();
    text.clear();
    prefix.clear();
    num_labels = 0;
  }
};

}  // namespace dagd
