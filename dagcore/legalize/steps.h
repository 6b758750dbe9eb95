// The steps of legalization, by the file that holds them. Each gives the value that replaces its
// node, and takes any types unless it says otherwise. Those named Try may give kNone.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "dagcore/legalize/lowering.h"

namespace dagd::legalize {

// types.cc: a node with an illegal type.
NodeId LegalizeTypes(Lowering& b, const NodeSpec& spec);
// The legal value that carries a promoted integer; any other value itself.
NodeId Carrier(Lowering& b, NodeId value);

// operations.cc
NodeId Perform(Lowering& b, Action action, const NodeSpec& spec);
NodeId Expand(Lowering& b, const NodeSpec& spec);
[[noreturn]] void Refuse(const Lowering& b, const NodeSpec& spec);

// rules.cc
NodeId TrySimplify(Lowering& b, const NodeSpec& spec);
NodeId TryExpandByRule(Lowering& b, const NodeSpec& spec);
NodeId TryPromote(Lowering& b, const NodeSpec& spec, Type wide);

// idioms.cc: for a vector node of the old graph.
NodeId TryIdiom(Lowering& b, NodeId old_id);

// wide_integers.cc: operations on expanded integers.
NodeId TryExpandWide(Lowering& b, const NodeSpec& spec);

// wide_arithmetic.cc
NodeId MultiplyWide(Lowering& b, NodeId x, NodeId y);
NodeId ExpandDivision(Lowering& b, const NodeSpec& spec);  // Scalars.

// bits.cc
NodeId ExpandBitcast(Lowering& b, NodeId value, Type type);
// The integers side by side, lowest first.
NodeId JoinBits(Lowering& b, Type type, std::span<const NodeId> pieces);
// Bits past the end of the integer are arbitrary.
NodeId ExtractBits(Lowering& b, NodeId value, uint32_t offset, Type type);

// floats.cc
NodeId FloatConst(Lowering& b, Type type, double value);
// Turns a result that was rounded to nearest into one rounded to odd.
NodeId MakeOdd(Lowering& b, NodeId rounded, NodeId inexact, NodeId too_large);
// An exponent of any width as an i32.
NodeId AsExponent(Lowering& b, NodeId value);
NodeId TryExpandFloat(Lowering& b, const NodeSpec& spec);
NodeId TryPromoteFloat(Lowering& b, const NodeSpec& spec);
inline bool IsHalf(Type type) { return type.is_float() && type.lane_bits() == 16; }

// conversions.cc: to, from and between floats.
// `exponent` is an i32 in the range of normal numbers.
NodeId PowerOfTwo(Lowering& b, NodeId exponent, Type type);
NodeId TryExpandConversion(Lowering& b, const NodeSpec& spec);

// vectors.cc: operations that work lane by lane.
NodeId LegalizeLanewise(Lowering& b, const NodeSpec& spec);
NodeId Split(Lowering& b, const NodeSpec& spec, uint32_t lanes);
NodeId Unroll(Lowering& b, const NodeSpec& spec);
NodeId TryExpandVectorResize(Lowering& b, const NodeSpec& spec);
NodeId ExpandReduction(Lowering& b, const NodeSpec& spec);

// lanes.cc: splat, build_vector, extract_lane and insert_lane.
NodeId LegalizeLaneAccess(Lowering& b, const NodeSpec& spec);
struct NewLane {
  uint64_t index;
  NodeId scalar;
};
NodeId InsertLanes(Lowering& b, NodeId vector, std::span<const NewLane> lanes);

// shuffles.cc
NodeId LegalizeShuffle(Lowering& b, const NodeSpec& spec);  // Also concat and subvector.
NodeId Permute(Lowering& b, NodeId x, NodeId y, std::span<const int32_t> mask);
// Lanes past the end of `vector` are undefined.
NodeId Lanes(Lowering& b, NodeId vector, uint32_t first, uint32_t count);
// All chunks but the last have the same type.
NodeId Concat(Lowering& b, Type type, Values chunks);
// Lanes of twice the width, with `low` and `high` as their halves.
NodeId Interleave(Lowering& b, NodeId low, NodeId high);

// masks.cc
NodeId TryLegalizeMask(Lowering& b, const NodeSpec& spec);
// A mask's lanes as integers of this width.
NodeId MaskLanes(Lowering& b, NodeId mask, uint32_t bits);
// The width in which to combine masks.
uint32_t CommonMaskBits(Lowering& b, std::initializer_list<NodeId> masks);
NodeId MaskToInteger(Lowering& b, NodeId mask);
NodeId IntegerToMask(Lowering& b, NodeId value, Type type);
NodeId ExpandMaskBits(Lowering& b, const NodeSpec& spec);

// memory.cc
struct Place {
  NodeId address;
  MemoryAccess access{};  // Its type is not used.
  NodeFlags flags = 0;

  static Place Of(const NodeSpec& spec) { return {spec.operands[0], spec.access(), spec.flags}; }
  static Place Of(const Lowering::Scratch& scratch) {
    return {scratch.address(), {.align_log2 = scratch.align_log2()}};
  }
  Place At(Lowering& b, uint64_t offset) const;
  // `offset` is a multiple of `stride`.
  Place At(Lowering& b, NodeId offset, uint64_t stride) const;
  NodeId Load(Lowering& b, Type type) const;
  NodeId Store(Lowering& b, NodeId value) const;
};
NodeId ExpandLoad(Lowering& b, const NodeSpec& spec);
NodeId ExpandStore(Lowering& b, const NodeSpec& spec);
NodeId ExpandMaskedAccess(Lowering& b, const NodeSpec& spec);

// transfers.cc: memcpy, memmove and memset.
NodeId ExpandTransfer(Lowering& b, const NodeSpec& spec);

// atomics.cc
// Whether an atomic access is beyond the target's instructions, whatever its tables say.
bool NeedsAtomicLibrary(const Legality& legality, MemoryAccess access);
NodeId TryExpandAtomicAccess(Lowering& b, const NodeSpec& spec);  // Loads and stores.
NodeId ExpandRmw(Lowering& b, const NodeSpec& spec);
NodeId ExpandCmpXchg(Lowering& b, const NodeSpec& spec);

// libcalls.cc
NodeId TryLibcall(Lowering& b, const NodeSpec& spec);

// calls.cc
NodeId CallRuntime(Lowering& b, std::string_view name, Type result, std::span<const NodeId> args,
                   bool tail = false);
// Adds the legal parts that carry `part` to the function's.
void AppendLegalParts(Lowering& b, Function& function, const Part& part);
void SplitForCall(Lowering& b, NodeId value, uint16_t param_flags, Values& registers);
NodeId JoinFromCall(Lowering& b, Type type, std::span<const NodeId> registers);

// switches.cc: ends the current block.
void ExpandSwitch(Lowering& b, NodeId value, Range cases);

}  // namespace dagd::legalize
