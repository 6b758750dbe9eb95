#include "targets/nvptx/gpu_subtarget.h"

#include "targets/nvptx/spaces.h"

namespace dagd::nvptx {
namespace {

using enum Op;
using enum Action;

constexpr Type kV2F16 = Type::Vector(kF16, 2);
constexpr Type kV2BF16 = Type::Vector(kBF16, 2);
constexpr Type kIntegers[] = {kI16, kI32, kI64};
constexpr Type kFloats[] = {kF16, kBF16, kF32, kF64};
constexpr Type kPairs[] = {kV2F16, kV2BF16};
constexpr Type kValues[] = {kI16, kI32, kI64, kF16, kBF16, kF32, kF64, kV2F16, kV2BF16};

// Before sm_90, fma is bfloat's only arithmetic.
NodeId ThroughFma(DagBuilder& b, const NodeSpec& spec) {
  constexpr uint64_t kOne = 0x3f80;
  constexpr uint64_t kSign = 0x8000;
  const NodeId x = spec.operands[0];
  const NodeId y = spec.operands[1];
  const NodeFlags flags = spec.flags & kStrict;
  if (spec.op == kFMul) return b.Make(kFma, spec.type, {x, y, b.Const(spec.type, kSign)}, flags);
  const NodeId factor = b.Const(spec.type, spec.op == kFSub ? kOne | kSign : kOne);
  return b.Make(kFma, spec.type, {y, factor, x}, flags);
}

NodeId LowerPair(DagBuilder& b, const NodeSpec& spec) {
  const auto lane = [&](NodeId pair, uint64_t index) {
    return b.Make(kExtractLane, spec.type.element(), {pair, b.Const(kI64, index)});
  };
  std::array<NodeId, 2> lanes{};
  for (uint32_t i = 0; i < 2; ++i) {
    if (spec.op == kSplat) {
      lanes[i] = spec.operands[0];
    } else if (spec.op == kInsertLane) {
      lanes[i] = b.AsConst(spec.operands[2]) == i ? spec.operands[1] : lane(spec.operands[0], i);
    } else {
      const int32_t source = std::max(b.function().shuffle_mask(spec.type, spec.imm)[i], 0);
      lanes[i] = lane(spec.operands[source / 2], source % 2);
    }
  }
  return b.Make({kBuildVector, spec.type, lanes});
}

// There is no math library to call, only the hardware's approximations.
NodeId LowerMath(DagBuilder& b, const NodeSpec& spec, const Gpu& gpu) {
  using enum MathFunction;
  const auto function = static_cast<MathFunction>(spec.imm);
  const bool approximate = (spec.flags & kApproximate) != 0;
  if (function == kTanh && approximate) gpu.Require(75, 70, "tanh");
  const bool has_instruction =
      function == kSin || function == kCos || function == kLog2 || function == kTanh;
  return function == kExp2 || (has_instruction && approximate) ? b.Intern(spec) : kNone;
}

NodeId LowerPredicate(DagBuilder& b, const NodeSpec& spec) {
  const NodeId x = spec.operands[0];
  MemoryAccess byte = spec.access();
  byte.type = kI8;
  switch (spec.op) {
    case kLoad:
      return b.Make(kTrunc, kI1, {b.Load(kI16, x, byte, spec.flags)});
    case kStore:
      return b.Store(x, b.Make(kZExt, kI16, {spec.operands[1]}), byte, spec.flags);
    case kFpToS:
    case kFpToU:
      return b.Make(kTrunc, kI1, {b.Make(kFpToS, kI32, {x}, spec.flags)});
    default:
      return b.Make(kSToFp, spec.type, {b.Make(spec.op == kSToFp ? kSExt : kZExt, kI32, {x})});
  }
}

}  // namespace

GpuSubtarget::GpuSubtarget(const Gpu& gpu, bool flushes_denormals)
    : gpu(gpu), flushes_denormals(flushes_denormals) {
  legality.AddType(kI1);
  for (const Type type : kValues) legality.AddType(type);
  legality.has_runtime_library = false;
  legality.has_extending_memory = true;
  legality.allows_misaligned = false;
  legality.max_inline_accesses = 64;
  legality.Set(kLegal, {kLoad, kStore, kSelect}, kValues);
  legality.Set(kCustom, {kAtomicRmw, kCmpXchg}, kValues);
  legality.Set(kLegal, {kFence, kTrap, kPrefetch, kStackRestore}, {kNoType});
  legality.Set(kLegal, {kSpaceCast, kAlloca, kStackSave}, {kPointer});
  DeclareIntegers();
  DeclareFloats();
  DeclareConversions();
}

void GpuSubtarget::DeclareIntegers() {
  legality.Set(kLegal, {kAnd, kOr, kXor, kSelect}, {kI1});
  legality.Set(kCustom, {kLoad, kStore}, {kI1});
  legality.Set(kLegal,
               {kAdd, kSub, kMul,  kMulHighU, kMulHighS, kUDiv, kSDiv, kURem, kSRem, kAnd,  kOr,
                kXor, kShl, kLShr, kAShr,     kUMin,     kUMax, kSMin, kSMax, kAbs,  kICmp, kBswap},
               kIntegers);
  legality.Set(kLegal, {kCtpop, kCtlz, kCttz, kBitReverse}, {kI32, kI64});
  legality.Set(kPromote, {kCtpop, kCtlz, kCttz, kBitReverse}, {kI16});
  legality.Set(kLegal, {kRotl, kRotr, kFshl, kFshr}, {kI32});
  legality.Set(kCustom, {kRotl, kRotr, kFshl, kFshr}, {kI64});
}

void GpuSubtarget::DeclareFloats() {
  const auto arithmetic = {kFAdd, kFSub, kFMul};
  const auto fused = {kFma, kFMulAdd};
  const auto signs = {kFNeg, kFAbs};
  const auto extremes = {kMinNum, kMaxNum, kMinimumNum, kMaximumNum};
  const auto nan_extremes = {kMinimum, kMaximum};
  const auto roundings = {kFloor, kCeil, kFTrunc, kRint, kNearbyInt, kRoundEven};
  const auto others = {kFDiv, kSqrt};
  for (const auto& ops : {arithmetic, fused, extremes, roundings, others}) {
    legality.Set(kLegal, ops, {kF32, kF64});
    legality.Set(kPromote, ops, {kF16, kBF16});
    legality.Set(kUnroll, ops, kPairs);
  }
  legality.Set(kLegal, {kFNeg, kFAbs, kCopySign, kFCmp}, {kF32, kF64});
  legality.Set(kCustom, {kMath}, {kF32});
  legality.Set(kPromote, {kMath, kRound, kFRem, kMinimum, kMaximum, kFCmp}, {kF16, kBF16});
  legality.Set(kUnroll, {kFNeg, kFAbs, kCopySign, kMath, kRound, kMinimum, kMaximum}, kPairs);
  legality.Set(kLegal, {kBuildVector, kExtractLane}, kPairs);
  legality.Set(kCustom, {kSplat, kInsertLane, kShuffle}, kPairs);

  for (const auto& ops : {arithmetic, fused}) legality.Set(kLegal, ops, {kF16, kV2F16});
  legality.Set(kLegal, roundings, {kF16});
  legality.Set(kLegal, {kFCmp}, {kF16});
  if (gpu.ptx >= 65) legality.Set(kLegal, signs, {kF16, kV2F16});
  if (gpu.sm < 80) return;
  legality.Set(kLegal, nan_extremes, {kF32});
  for (const auto& ops : {fused, signs, extremes, nan_extremes}) {
    legality.Set(kLegal, ops, {kF16, kV2F16, kBF16, kV2BF16});
  }
  legality.Set(gpu.sm < 90 ? kCustom : kLegal, arithmetic, {kBF16, kV2BF16});
  if (gpu.sm < 90) return;
  legality.Set(kLegal, roundings, {kBF16});
  legality.Set(kLegal, {kFCmp}, {kBF16});
}

void GpuSubtarget::DeclareConversions() {
  const auto set = [&](Action action, std::initializer_list<Op> ops, Type to, Type from) {
    for (const Op op : ops) legality.SetConversion(action, op, to, from);
  };
  for (const Type to : kValues) {
    for (const Type from : kValues) {
      if (to.bits() == from.bits()) set(kLegal, {kBitcast}, to, from);
    }
  }
  for (const Type narrow : {kI1, kI16, kI32, kI64}) {
    for (const Type wide : kIntegers) {
      set(kLegal, {kZExt, kSExt, kAnyExt}, wide, narrow);
      set(kLegal, {kTrunc}, narrow, wide);
    }
    for (const Type real : kFloats) {
      if (narrow != kI1 && real == kBF16 && gpu.sm < 90) continue;
      set(narrow == kI1 ? kCustom : kLegal, {kSToFp, kUToFp}, real, narrow);
      set(narrow == kI1 ? kCustom : kLegal, {kFpToS, kFpToU}, narrow, real);
    }
  }
  // The other forms do not turn a NaN into 0.
  set(kLegal, {kFpToSSat, kFpToUSat}, kI32, kF32);
  for (const Type narrow : {kF16, kBF16, kF32}) {
    for (const Type wide : {kF32, kF64}) {
      const uint32_t least_sm = narrow != kBF16 ? 0 : wide == kF32 ? 80 : 90;
      if (gpu.sm >= least_sm) set(kLegal, {kFpTrunc}, narrow, wide);
      if (gpu.sm >= least_sm || wide == kF32) set(kLegal, {kFpExt}, wide, narrow);
    }
  }
}

bool GpuSubtarget::IsNativeRmw(RmwKind kind, Type type) const {
  using enum RmwKind;
  switch (kind) {
    case kFAdd:
      return !type.is_vector() && (type != kBF16 || gpu.sm >= 90);
    case kUIncWrap:
    case kUDecWrap:
      return type == kI32;
    default:
      return kind <= RmwKind::kUMin && kind != kNand && type.bits() >= 32;
  }
}

NodeId GpuSubtarget::LowerAtomic(DagBuilder& b, const NodeSpec& spec) const {
  MemoryAccess access = spec.access();
  const NodeId address = spec.operands[0];
  if (spec.op == kAtomicRmw) {
    const auto kind = static_cast<RmwKind>(b.node(spec.operands[2]).imm);
    if (access.space == kLocal || !IsNativeRmw(kind, access.type)) return kNone;
    if (kind != RmwKind::kSub) return b.Intern(spec);
    const NodeId negated = b.Binary(kSub, b.Const(spec.type, 0), spec.operands[1]);
    const NodeId add = b.Const(kI32, static_cast<uint64_t>(RmwKind::kAdd));
    return b.Make(kAtomicRmw, spec.type, {address, negated, add}, spec.flags, spec.imm);
  }
  if (access.type != spec.type) return kNone;
  if (access.space != kLocal) return b.Intern(spec);
  // PTX has no atomics on local memory, which no other thread can see.
  access.ordering = Ordering::kNone;
  const NodeId old = b.Load(spec.type, address, access);
  b.Store(address, b.Select(b.Compare(kEq, old, spec.operands[1]), spec.operands[2], old), access);
  return old;
}

NodeId GpuSubtarget::Lower(DagBuilder& builder, const NodeSpec& spec) const {
  switch (spec.op) {
    case kAtomicRmw:
    case kCmpXchg:
      return LowerAtomic(builder, spec);
    case kFAdd:
    case kFSub:
    case kFMul:
      return ThroughFma(builder, spec);
    case kSplat:
    case kInsertLane:
    case kShuffle:
      return LowerPair(builder, spec);
    case kMath:
      return LowerMath(builder, spec, gpu);
    case kRotl:
    case kRotr:
    case kFshl:
    case kFshr:
      return builder.AsConst(spec.operands.back()) ? builder.Intern(spec) : kNone;
    default:
      return LowerPredicate(builder, spec);
  }
}

}  // namespace dagd::nvptx
