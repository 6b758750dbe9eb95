// Operations, their flags, and the meanings of a node's immediate.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "dagcore/graph/type.h"

namespace dagd {

enum OpProperty : uint16_t {
  kCommutative = 1 << 0,
  kFloating = 1 << 1,
  kPinned = 1 << 2,   // Never merged or moved, but dropped when unused.
  kReads = 1 << 3,    // The same, and ordered against side effects.
  kEffect = 1 << 4,   // Never merged, moved or dropped.
  kMayTrap = 1 << 5,  // Never run where the source would not have run it.
  kTerminator = 1 << 6,
  kHint = 1 << 7,
  kPredicate = 1 << 8,
  kConversion = 1 << 9,
  kHasSignature = 1 << 10,
};

enum class Op : uint8_t {
#define DAGD_OP(enumerator, name, properties) enumerator,
#include "dagcore/graph/ops.def"
#undef DAGD_OP
};

inline constexpr auto kOpProperties = std::to_array<uint16_t>({
#define DAGD_OP(enumerator, name, properties) properties,
#include "dagcore/graph/ops.def"
#undef DAGD_OP
});
inline constexpr size_t kNumOps = kOpProperties.size();

// Whether `op` has any of `properties`.
constexpr bool Is(Op op, unsigned properties) {
  return (kOpProperties[static_cast<size_t>(op)] & properties) != 0;
}

std::string_view OpName(Op op);

using NodeFlags = uint16_t;
enum NodeFlag : NodeFlags {
  // Integer nodes. A broken promise gives poison.
  kNoUnsignedWrap = 1 << 0,
  kNoSignedWrap = 1 << 1,  // On abs: the minimum is poison.
  kExact = 1 << 2,
  kDisjoint = 1 << 3,
  kNonNegative = 1 << 4,  // On icmp: both operands have the same sign.
  kZeroIsPoison = 1 << 5,
  // Floating-point nodes.
  kNoNaNs = 1 << 6,
  kNoInfs = 1 << 7,
  kNoSignedZeros = 1 << 8,
  kContract = 1 << 9,
  kReassociate = 1 << 10,
  kApproximate = 1 << 11,
  kReciprocal = 1 << 12,
  kStrict = 1 << 13,
  kSignaling = kExact,  // On a strict fcmp: a quiet NaN raises the invalid exception too.
  // Memory nodes. Atomic loads and stores are also marked volatile.
  kVolatile = 1 << 14,
  // Selects and terminators: the condition is hard to predict. Loads: the memory never changes.
  kUnpredictable = 1 << 15,
  kInvariant = kUnpredictable,
  // Terminators: the edges' weights only count a switch's cases.
  kCountedWeights = kApproximate,
};

enum IntCond : uint8_t { kEq, kNe, kUlt, kUge, kUgt, kUle, kSlt, kSge, kSgt, kSle };

constexpr IntCond Invert(IntCond cond) { return static_cast<IntCond>(cond ^ 1); }
constexpr bool IsSigned(IntCond cond) { return cond >= kSlt; }
// The condition that holds with the operands exchanged.
constexpr IntCond Swap(IntCond cond) {
  constexpr std::array kSwapped = {kEq, kNe, kUgt, kUle, kUlt, kUge, kSgt, kSle, kSlt, kSge};
  return kSwapped[cond];
}

// Bits from the lowest: true if equal, if greater, if less, if unordered.
// clang-format off
enum FloatCond : uint8_t {
  kFFalse, kFOeq, kFOgt, kFOge, kFOlt, kFOle, kFOne, kFOrd,
  kFUno,   kFUeq, kFUgt, kFUge, kFUlt, kFUle, kFUne, kFTrue,
};
// clang-format on

constexpr FloatCond Invert(FloatCond cond) { return static_cast<FloatCond>(cond ^ 15); }
constexpr FloatCond Swap(FloatCond cond) {
  return static_cast<FloatCond>((cond & 9) | (cond & 2) << 1 | (cond & 4) >> 1);
}

// clang-format off
enum class MathFunction : uint8_t {
  kSin, kCos, kTan, kAsin, kAcos, kAtan, kSinh, kCosh, kTanh,
  kExp, kExp2, kExp10, kLog, kLog2, kLog10,  // (x)
  kPow, kAtan2,                              // (x, y)
  kPowi,                                     // (x, scalar i32)
  kLdexp,                                    // (x, i32 lanes)
  kLround, kLrint,                           // (x), to an integer type
  kFrexpFraction, kFrexpExponent,            // (x), the latter to an integer type
};

enum class RmwKind : uint8_t {
  kXchg, kAdd, kSub, kAnd, kNand, kOr, kXor, kMax, kMin, kUMax, kUMin, kFAdd, kFSub, kFMax, kFMin,
  kFMaximum, kFMinimum, kUIncWrap, kUDecWrap, kUSubCond, kUSubSat,
};
// clang-format on

enum class Ordering : uint8_t { kNone, kRelaxed, kAcquire, kRelease, kAcquireRelease, kSequential };
enum class SyncScope : uint8_t { kSystem, kDevice, kCluster, kBlock, kThread };
enum class Extension : uint8_t { kAny, kZero, kSign };

struct MemoryAccess {
  Type type;  // In memory. If narrower than the value, a load extends and a store truncates.
  uint8_t align_log2 = 0;
  uint8_t space = 0;
  // GCC 16 rejects initializers on these, so declare an access with braces.
  Ordering ordering : 4;
  SyncScope scope : 4;
  Extension extension : 4;
  uint8_t nontemporal : 4 = 0;

  static MemoryAccess FromImm(uint64_t imm) { return std::bit_cast<MemoryAccess>(imm); }
  uint64_t ToImm() const { return std::bit_cast<uint64_t>(*this); }
};

struct MemoryTransfer {
  uint8_t to_align_log2 = 0;
  uint8_t from_align_log2 = 0;
  uint8_t to_space = 0;
  uint8_t from_space = 0;
  uint16_t atomic_element_bytes = 0;  // For the element-wise atomic forms.
  uint16_t must_inline = 0;

  static MemoryTransfer FromImm(uint64_t imm) { return std::bit_cast<MemoryTransfer>(imm); }
  uint64_t ToImm() const { return std::bit_cast<uint64_t>(*this); }
};

// Consecutive entries of one of a function's tables.
struct Range {
  uint32_t begin = 0;
  uint32_t size = 0;

  uint32_t end() const { return begin + size; }
  static Range FromImm(uint64_t imm) { return std::bit_cast<Range>(imm); }
  uint64_t ToImm() const { return std::bit_cast<uint64_t>(*this); }
};

}  // namespace dagd
