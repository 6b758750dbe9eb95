// A function as the stages see it: the DAG and the tables that its immediates index. It holds no
// names from the module and no source positions. Stages replace the graph and add to the tables.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dagcore/graph/graph.h"
#include "dagcore/graph/tracking.h"

namespace dagd {

// The structs below have no padding, since their bytes are hashed.

enum class SymbolKind : uint8_t {
  kData,
  kFunction,
  kBlockAddress,
  kRuntime,  // A library routine that a stage introduced; `name` says which.
};

enum class TlsModel : uint8_t { kNone, kGeneralDynamic, kLocalDynamic, kInitialExec, kLocalExec };

enum SymbolFlag : uint16_t {
  kDsoLocal = 1 << 0,  // Cannot be preempted.
  kDeclaration = 1 << 1,
  kExternWeak = 1 << 2,  // May be null.
  kNonLazyBind = 1 << 3,
  kReadOnly = 1 << 4,
  kSelf = 1 << 5,  // The function being compiled.
};

struct Symbol {
  SymbolKind kind = SymbolKind::kData;
  TlsModel tls_model = TlsModel::kNone;  // As the IR states it; a target may pick a faster one.
  uint8_t align_log2 = 0;
  uint8_t space = 0;
  uint32_t flags = 0;
  uint32_t name = kNone;       // In `strings`.
  uint32_t signature = kNone;  // Of a function, where the target asks for it.
};

// The stack protector wants arrays next to its guard, and the guard next to the return address.
enum class FrameObjectKind : uint32_t { kPlain, kAddressTaken, kSmallArray, kLargeArray, kGuard };

struct FrameObject {
  uint64_t size = 0;
  uint32_t align_log2 = 0;
  FrameObjectKind kind = FrameObjectKind::kPlain;
};

enum ParamFlag : uint16_t {
  kZeroExtend = 1 << 0,
  kSignExtend = 1 << 1,
  kByVal = 1 << 2,  // Its part is the address; size and alignment are the copy's.
  kStructReturn = 1 << 3,
  kInReg = 1 << 4,
  kNest = 1 << 5,
  kAggregate = 1 << 6,
  kIsPointer = 1 << 7,
  kNoAlias = 1 << 8,
  kOnlyRead = 1 << 9,
  kGridConstant = 1 << 10,
};

// A parameter or result as the IR has it.
struct Param {
  uint32_t size = 0;  // Allocation size in bytes.
  uint16_t flags = 0;
  uint8_t align_log2 = 0;
  uint8_t space = 0;  // Of a pointer.
};

// What one operand or kResult carries of a parameter or result.
struct Part {
  Type type;            // Of the node.
  Type leaf;            // The scalar or vector that type legalization made it from.
  uint32_t param = 0;   // Within the signature; 0 for results.
  uint32_t offset = 0;  // In bytes within the parameter.
  uint32_t piece = 0;   // It is this one of `pieces` parts of its leaf, lowest first.
  uint32_t pieces = 1;
};

// clang-format off
enum class CallingConvention : uint16_t {
  kC, kFast, kCold, kTail, kPreserveMost, kPreserveAll, kPreserveNone, kWin64, kKernel,
};
// clang-format on

enum SignatureFlag : uint16_t {
  kVariadic = 1 << 0,
  kTailPosition = 1 << 1,  // Marked tail, and the block goes on only to return its result as it is.
  kMustTail = 1 << 2,
  kReturnsTwice = 1 << 3,
  kNoReturn = 1 << 4,
  kColdCall = 1 << 5,
  kNoUnwind = 1 << 6,
  kNoCfCheck = 1 << 7,
  kAsmIntelSyntax = 1 << 8,
  kAsmAlignsStack = 1 << 9,
};

struct Signature {
  Range params;
  Range parts;
  Range result_parts;
  Param result;
  uint32_t fixed_params = 0;  // Those before the "...".
  CallingConvention convention = CallingConvention::kC;
  uint16_t flags = 0;
  Range clauses;              // An invoke's: those of its landing pad.
  uint32_t asm_text = kNone;  // In `strings`, with the IR's $0 and ${0:k} operands.
  Range asm_operands;
};

enum class AsmRole : uint8_t { kOutput, kInput, kLabel, kClobber };

// One constraint of inline asm, in the IR's order.
struct AsmOperand {
  AsmRole role = AsmRole::kInput;
  bool indirect = false;  // Its parameter is an address.
  bool early_clobber = false;
  uint8_t unused = 0;
  uint32_t codes = kNone;    // In `strings`: the alternatives, as "r,m" or "{rax}".
  uint32_t tied_to = kNone;  // For an input: the output whose place it shares.
  uint32_t index = kNone;    // Its parameter; a direct output's leaf of the result; a label's edge.
  Type pointee;              // Of an indirect operand, where that is a scalar or a vector.
};

enum class ClauseKind : uint32_t { kCatch, kFilter, kCleanup };

struct Clause {
  ClauseKind kind = ClauseKind::kCleanup;
  uint32_t type = kNone;  // A catch's place in `caught_types`; its selector is one more.
  Range filter;           // In `masks`: places in `caught_types`.
};

struct SwitchCase {
  uint64_t value = 0;  // Zero-extended.
  uint32_t edge = 0;
  uint32_t weight = 0;  // Its share of the edge's weight.
};

struct FunctionHeader {
  uint32_t signature = 0;
  uint32_t personality = kNone;  // In `symbols`.
  uint32_t has_debug_info = 0;   // The artifact has to say where lines and values are.
};

struct Function {
  Graph graph;
  FunctionHeader header;
  // "key=value\0" for each function attribute, and "module:key=value\0" for each module flag that
  // affects code. Few differ within a module, so targets parse each once.
  std::string attributes;

  std::vector<Symbol> symbols;
  std::vector<FrameObject> frame_objects;
  std::vector<Signature> signatures;
  std::vector<Param> params;
  std::vector<Part> parts;
  std::vector<AsmOperand> asm_operands;
  std::vector<Clause> clauses;
  std::vector<uint32_t> caught_types;  // In `symbols`, or kNone to catch all.
  std::vector<SwitchCase> cases;
  std::vector<uint64_t> words;
  std::vector<int32_t> masks;  // Shuffle masks (-1: undefined lane) and other lists of numbers.
  std::vector<Range> strings;
  std::string characters;
  Tracking tracking;  // Only with debug info.

  const Signature& signature() const { return signatures[header.signature]; }
  std::string_view string(uint32_t id) const {
    return std::string_view(characters).substr(strings[id].begin, strings[id].size);
  }
  std::span<const int32_t> shuffle_mask(Type type, uint64_t imm) const {
    return {masks.data() + imm, type.lanes()};
  }

  uint32_t AddString(std::string_view text);
  uint32_t AddFrameObject(uint64_t size, uint32_t align_log2);
  // `list` must not point into `masks`.
  Range AddMask(std::span<const int32_t> list);
  uint32_t RuntimeSymbol(std::string_view name);

  void Clear();
  std::string Serialize() const;
  void Deserialize(std::string_view bytes);
};

// Looks a key up in Function::attributes. An attribute without a value gives "".
std::optional<std::string_view> FindAttribute(std::string_view attributes, std::string_view key);

}  // namespace dagd
