// One function's machine code with its origins, as plain data. proto/preview.proto explains the
// fields that it shares; the enums are in its order.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dagcore/support/stage.h"

namespace dagd {

struct PreviewOptions {
  std::vector<Stage> stages;  // Also shows the function after each of these.
};

struct Preview {
  using Index = std::optional<uint32_t>;

  // Longer values and names are cut short.
  static constexpr size_t kMaxConstantText = 200;
  static constexpr size_t kMaxLineText = 2000;

  struct Position {
    std::string file;
    uint32_t line = 0;
    uint32_t column = 0;
    std::string function;
    Index inlined_at;
  };

  struct IrLine {
    std::string text;
    Index position;
  };

  struct Reference {
    enum class Kind : uint8_t { kSymbol, kLabel, kConstant };

    Kind kind = Kind::kSymbol;
    std::string name;
    std::string demangled;
  };

  struct Line {
    enum class Kind : uint8_t { kInstruction, kLabel, kDirective };
    enum class Role : uint8_t { kPlain, kSpill, kReload, kFrame, kInlineAsm };

    Kind kind = Kind::kInstruction;
    Role role = Role::kPlain;
    std::string text;
    std::string encoding;
    uint32_t offset = 0;
    Index ir;
    Index position;
    std::vector<Reference> references;
  };

  struct Constant {
    enum class Kind : uint8_t { kPool, kJumpTable, kString, kGlobal };

    Kind kind = Kind::kPool;
    std::string name;
    uint64_t size = 0;
    std::string text;
    bool truncated = false;
    uint64_t digest = 0;
  };

  struct Statistics {
    uint32_t instructions = 0;
    uint32_t code_bytes = 0;
    uint64_t frame_bytes = 0;
    uint32_t spills = 0;
    uint32_t reloads = 0;
    uint32_t registers = 0;
  };

  struct Node {
    Stage stage = Stage::kBuild;
    uint32_t id = 0;
    uint32_t block = 0;
    std::string text;
    std::vector<uint32_t> operands;
    Index chain;
    std::vector<uint32_t> successors;
    Index ir;
  };

  std::string name;
  std::string demangled;
  std::vector<Line> lines;
  std::vector<IrLine> ir;
  uint32_t ir_first_line = 0;
  std::vector<Position> positions;
  Index position;
  std::vector<Constant> constants;
  Statistics statistics;
  std::vector<Node> nodes;
};

inline void CutShort(std::string& line) {
  if (line.size() > Preview::kMaxLineText) line.replace(Preview::kMaxLineText, line.size(), "...");
}

// What a preview needs to know of a function's IR.
struct PreviewSource {
  struct Instruction {
    uint32_t line = 0;   // In Preview::ir.
    uint32_t block = 0;  // In `block_names`.
    Preview::Index position;
  };

  struct Symbol {
    std::string name;  // As an object file has it.
    bool is_private = false;
    std::optional<Preview::Constant> constant;  // Without its name.
  };

  Preview start;  // With its name, IR and positions.
  std::vector<Instruction> instructions;
  std::vector<uint32_t> instruction_of_node;  // For each built node; out of range for none.
  // Each block's name in the IR, or else digits that only its own instructions decide.
  std::vector<std::string> block_names;
  std::vector<Symbol> symbols;  // For each of Function::symbols as built.
  Symbol self;
  std::string module_asm;  // Only for a function with inline asm.
};

}  // namespace dagd
