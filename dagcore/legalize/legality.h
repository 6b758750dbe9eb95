// What a target can do, as tables that drive the generic legalizer.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "dagcore/graph/op.h"
#include "dagcore/graph/type.h"

namespace dagd {

enum class Action : uint8_t {
  kExpand,   // Rewrite with other operations; where no expansion serves, unroll or call a library.
  kLegal,    // Selection takes it.
  kPromote,  // Do it in wider lanes.
  kSplit,    // Do it on each half of the vector.
  kUnroll,   // Do it lane by lane.
  kLibcall,
  kCustom,  // Ask Subtarget::Lower.
};

// An action is looked up by the result's type, but by the first operand's for predicates,
// extract_lane, mask_bits and reduce, by the value's for stores, and by both for conversions.
// Leaves, phis, calls, intrinsics and terminators other than switch are legal with legal types.
class Legality {
 public:
  // A target makes i1 legal, and at least one wider integer.
  void AddType(Type type);
  bool IsLegal(Type type) const { return IndexOf(type) != kIllegal; }
  std::span<const Type> types() const { return std::span(types_).subspan(1); }

  // Types that are not legal are passed over. kNoType serves for nodes without a value.
  void Set(Action action, std::initializer_list<Op> ops, std::span<const Type> types);
  void Set(Action action, std::initializer_list<Op> ops, std::initializer_list<Type> types) {
    Set(action, ops, std::span(types.begin(), types.size()));
  }
  void SetConversion(Action action, Op op, Type to, Type from);

  Action Get(Op op, Type type) const { return actions_[IndexOf(type)][static_cast<size_t>(op)]; }
  Action GetConversion(Op op, Type to, Type from) const {
    return conversions_[ConversionIndex(op)][IndexOf(to)][IndexOf(from)];
  }

  bool has_runtime_library = true;        // libc, libm, libgcc and libatomic.
  bool has_extending_memory = false;      // Scalar integer loads extend and stores truncate.
  bool allows_misaligned = true;          // Else an access below its size's alignment is split.
  uint32_t max_atomic_bits = 64;          // Wider ones call libatomic.
  uint32_t max_inline_accesses = 8;       // For memcpy, memmove and memset of a known size.
  uint32_t min_jump_table_cases = 4;      // 0: no jump tables.
  bool splits_branch_conditions = false;  // Two branches beat one on an `and` or `or`.
  // One instruction does any shuffle of two registers whose lanes are at least so wide. 0: none.
  uint32_t min_free_shuffle_lane_bits = 0;

 private:
  static constexpr uint8_t kIllegal = 0;
  static constexpr size_t kMaxTypes = 48;
  static constexpr size_t kSlots = 256;
  static constexpr size_t kConversions =
      static_cast<size_t>(Op::kBitcast) - static_cast<size_t>(Op::kTrunc) + 1;

  static size_t ConversionIndex(Op op) {
    return static_cast<size_t>(op) - static_cast<size_t>(Op::kTrunc);
  }
  static size_t FirstSlot(Type type) { return type.raw() * 0x9e3779b1U >> 24; }
  uint8_t IndexOf(Type type) const {
    size_t slot = FirstSlot(type);
    while (slots_[slot] != kIllegal && types_[slots_[slot]] != type) slot = (slot + 1) % kSlots;
    return slots_[slot];
  }

  std::vector<Type> types_ = {kNoType};  // Entry 0 also stands for every illegal type.
  std::array<uint8_t, kSlots> slots_{};
  std::array<std::array<Action, kNumOps>, kMaxTypes> actions_{};
  std::array<std::array<std::array<Action, kMaxTypes>, kMaxTypes>, kConversions> conversions_{};
};

}  // namespace dagd
