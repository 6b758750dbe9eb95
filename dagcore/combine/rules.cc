#include <algorithm>
#include <bit>
#include <cmath>

#include "dagcore/combine/combiner.h"
#include "dagcore/graph/fold_lanes.h"
#include "llvm/ADT/APFloat.h"

namespace dagd {
namespace {

bool IsPow2(uint64_t value) { return std::has_single_bit(value); }
uint64_t Log2(uint64_t value) { return std::countr_zero(value); }
uint64_t SignBit(uint32_t bits) { return 1ULL << (bits - 1); }
uint64_t Negated(uint64_t value, uint32_t bits) { return -value & LowMask(bits); }
// The number of ones in a mask of low bits; 0 for any other value.
uint32_t MaskWidth(uint64_t value) { return (value & (value + 1)) == 0 ? std::popcount(value) : 0; }

IntCond IntCondOf(uint64_t imm) { return static_cast<IntCond>(imm); }
FloatCond FloatCondOf(uint64_t imm) { return static_cast<FloatCond>(imm); }
bool IsEquality(uint64_t cond) { return cond == kEq || cond == kNe; }
uint64_t Unsigned(uint64_t cond) { return cond >= kSlt ? cond - (kSlt - kUlt) : cond; }
bool HoldsForEquals(uint64_t cond) {
  return EvaluateCondition(IntCondOf(cond), llvm::APInt(), llvm::APInt());
}

}  // namespace

bool Combiner::Has(Op op, Type type) const {
  if (!IsLegal(type)) return false;
  const Action action = subtarget_->legality.Get(op, type);
  return action == Action::kLegal || (action == Action::kCustom && !legal_only_);
}

bool Combiner::HasConversion(Op op, Type to, Type from) const {
  return subtarget_->legality.GetConversion(op, to, from) == Action::kLegal;
}

bool Combiner::IsZeroIn(NodeId id, uint64_t mask) {
  return Width(id) <= 64 && (mask & LowMask(Width(id)) & ~quick_bits_.Of(id).zero) == 0;
}

bool Combiner::IsNonNegative(NodeId id) { return FitsUnsigned(id, Width(id) - 1); }

bool Combiner::FitsUnsigned(NodeId id, uint32_t bits) { return IsZeroIn(id, ~LowMask(bits)); }

NodeId Combiner::KnownResult(const NodeSpec& spec) {
  const QuickBits::Bits known = quick_bits_.Of(spec);
  const bool is_constant = (known.zero | known.one) == LowMask(spec.type.lane_bits());
  return is_constant ? Const(spec.type, known.one) : kNone;
}

NodeId Combiner::MultiplyByWideConstant(NodeId x, NodeId factor) {
  const llvm::APInt value = ConstValue(function(), node(factor));
  return value.isPowerOf2() ? BinaryImm(Op::kShl, x, value.logBase2()) : kNone;
}

bool Combiner::IsFloat(NodeId constant, double value) const {
  return IsConstant(constant) &&
         llvm::APFloat(SemanticsOf(TypeOf(constant)), ConstValue(function(), node(constant)))
             .isExactlyValue(value);
}

NodeId Combiner::Reciprocal(NodeId constant, bool may_round) {
  const llvm::fltSemantics& semantics = SemanticsOf(TypeOf(constant));
  const llvm::APFloat divisor(semantics, ConstValue(function(), node(constant)));
  const llvm::APFloat inverse = llvm::APFloat::getOne(semantics) / divisor;
  if (!inverse.isNormal() || !divisor.isNormal()) return kNone;
  if (!may_round && !divisor.getExactInverse(nullptr)) return kNone;
  return Const(TypeOf(constant), inverse.bitcastToAPInt());
}

#define DAGD_RULE_APPLIED(line) \
  if (trace_ != nullptr) trace_->push_back(line)
#include "dagcore/combine/combine.rules.inc"

}  // namespace dagd
