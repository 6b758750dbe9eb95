// A parsed PTX module, with every name resolved.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace dagd::ptx {

// Each state space has its own range of addresses and its own window among the generic ones, so
// that an address used in the wrong space faults.
enum class Space : uint8_t { kGlobal, kShared, kConst, kParam, kLocal, kGeneric };

constexpr uint64_t BaseOf(Space space) {
  return space == Space::kGlobal ? uint64_t{1} << 44 : static_cast<uint64_t>(space) << 24;
}
constexpr uint64_t WindowOf(Space space) { return static_cast<uint64_t>(space) << 36; }

inline constexpr uint64_t kDynamicShared = BaseOf(Space::kShared) + (1 << 20);
inline constexpr uint64_t kCodeBase = uint64_t{1} << 50;  // Plus the function's index.

struct Type {
  enum Kind : uint8_t { kBits, kUnsigned, kSigned, kFloat, kBFloat, kPredicate };

  bool IsFloat() const { return kind == kFloat || kind == kBFloat; }
  unsigned bytes() const { return bits * lanes / 8; }

  Kind kind = kBits;
  uint8_t bits = 0;  // Of one lane.
  uint8_t lanes = 1;
};

inline constexpr auto kModifierNames = std::to_array<std::string_view>(
    {"lo",    "hi",      "wide",    "cc",      "sat",      "ftz",    "approx", "full",  "rn",
     "rz",    "rm",      "rp",      "rni",     "rzi",      "rmi",    "rpi",    "NaN",   "eq",
     "ne",    "lt",      "le",      "gt",      "ge",       "ls",     "hs",     "equ",   "neu",
     "ltu",   "leu",     "gtu",     "geu",     "num",      "nan",    "and",    "or",    "xor",
     "l",     "r",       "wrap",    "clamp",   "shiftamt", "global", "shared", "const", "param",
     "local", "to",      "nc",      "v2",      "v4",       "uni",    "sync",   "warp",  "aligned",
     "up",    "down",    "bfly",    "idx",     "all",      "any",    "ballot", "red",   "popc",
     "add",   "min",     "max",     "inc",     "dec",      "exch",   "cas",    "noftz", "volatile",
     "weak",  "relaxed", "acquire", "release", "acq_rel",  "sc",     "cta",    "gpu",   "sys",
     "gl",    "cluster"});

// A modifier named by a literal, which is checked at compile time.
struct Modifier {
  consteval Modifier(const char* name) {  // NOLINT(google-explicit-constructor)
    while (kModifierNames.at(index) != name) ++index;
  }
  size_t index = 0;
};

inline constexpr auto kSpecialRegisters = std::to_array<std::string_view>(
    {"%tid.x", "%tid.y", "%tid.z", "%ntid.x", "%ntid.y", "%ntid.z", "%ctaid.x", "%ctaid.y",
     "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z", "%laneid", "%lanemask_lt", "WARP_SZ"});

struct Operand {
  // kFrame is the address of a local variable or parameter, as an offset in the frame.
  enum Kind : uint8_t { kSink, kRegister, kConstant, kSpecial, kFrame, kLabel, kList };

  Kind kind = kSink;
  bool negated = false;
  uint32_t size = 0;  // Bits of a register, bytes of a variable.
  uint64_t value = 0;
  int64_t offset = 0;
  std::vector<Operand> elements;
};

struct Instruction {
  bool Has(Modifier modifier) const { return modifiers[modifier.index]; }
  Type type() const { return types.at(0); }

  std::string opcode;
  std::bitset<kModifierNames.size()> modifiers;
  std::vector<Type> types;
  Operand guard;
  std::vector<Operand> operands;
  std::string unknown_modifier;  // Faults only if it is executed.
  uint32_t line = 0;
};

struct Function {
  std::string name;
  bool is_kernel = false;
  std::vector<Operand> parameters;
  std::vector<Operand> results;
  uint32_t register_count = 0;
  uint64_t frame_size = 0;
  std::vector<Instruction> code;
  std::vector<uint32_t> labels;  // Positions in `code`.
};

using Regions = std::map<uint64_t, std::vector<uint8_t>>;  // By address.

struct Program {
  std::vector<Function> functions;
  Regions variables;
};

Program Parse(std::string_view text);

[[noreturn]] void Fault(const std::string& message);

}  // namespace dagd::ptx
