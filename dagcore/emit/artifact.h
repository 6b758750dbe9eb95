// What the cache keeps of a function for a target that goes through MC.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dagcore/debug/bytes.h"
#include "dagcore/emit/listing.h"

namespace dagd {

// A field of the code that depends on where things end up.
struct CodeFixup {
  ListingOperand target;
  uint32_t offset = 0;
  uint16_t kind = 0;  // MC's.
  uint16_t is_pc_relative = 0;
};

struct RuntimeName {
  uint32_t symbol = 0;  // In Function::symbols.
  Range name;           // In the listing's text.
};

struct DefinedSymbol {
  uint32_t symbol = 0;
  uint32_t offset = 0;
};

// A row of the exception table's call sites.
struct UnwindRange {
  uint32_t begin = 0;
  uint32_t end = 0;
  uint32_t landing_pad = kNone;
  uint32_t action = 0;  // One more than its offset in `actions`; 0 to only clean up.
};

struct ExceptionTable {
  std::vector<UnwindRange> ranges;
  std::string actions;          // As the table has them.
  std::string filters;          // Likewise.
  std::vector<uint32_t> types;  // In Function::symbols, or kNone to catch all.
};

struct InstructionOrigin {
  uint32_t offset = 0;
  NodeId origin = kNone;

  bool operator==(const InstructionOrigin&) const = default;
};

struct Artifact {
  // Once encoded, the listing has no items, and every label is an offset in `code` instead.
  bool is_encoded = false;
  bool has_inline_asm = false;
  uint32_t personality = kNone;  // In Function::symbols.
  Listing listing;
  std::vector<RuntimeName> runtime_names;
  ExceptionTable exceptions;

  std::string code;
  std::vector<CodeFixup> fixups;
  std::vector<DefinedSymbol> defined_symbols;
  std::string frame_program;  // DWARF call frame instructions.
  std::string origins;        // LEB128 steps of offset and origin, wherever the origin changes.

  std::vector<InstructionOrigin> DecodeOrigins() const;

  std::string Serialize() const;
  void Deserialize(std::string_view bytes);
  // A quick look at the flags and numbers.
  static Artifact WithoutTables(std::string_view bytes);
};

}  // namespace dagd
