// What each CPU level can do. Every kLegal here has a selection rule, and every kCustom a lowering.

#include <vector>

#include "targets/x86/subtarget.h"

namespace dagd::x86 {
namespace {

using enum Op;
using enum Action;

void DeclareIntegers(Legality& table, const Features& has) {
  const std::vector all = {kI8, kI16, kI32, kI64};
  const std::vector narrow = {kI8, kI16};
  const std::vector wide = {kI32, kI64};
  table.AddType(kI1);
  for (const Type type : all) table.AddType(type);

  table.Set(kPromote, {kAdd, kSub, kMul, kShl, kLShr, kAShr, kICmp, kUDiv, kSDiv, kURem, kSRem},
            {kI1});
  table.Set(kLegal, {kAnd, kOr, kXor, kSelect, kLoad, kStore}, {kI1});
  table.Set(kLegal,
            {kAdd,   kSub,          kMul,          kAnd,          kOr,           kXor,    kShl,
             kLShr,  kAShr,         kRotl,         kRotr,         kICmp,         kSelect, kLoad,
             kStore, kUAddOverflow, kSAddOverflow, kUSubOverflow, kSSubOverflow, kCmpXchg},
            all);
  table.Set(kCustom, {kAtomicRmw}, all);
  const auto only_wide = {kUDiv,         kSDiv,         kURem, kSRem, kMulHighU, kMulHighS,
                          kUMulOverflow, kSMulOverflow, kCtlz, kCttz, kAbs};
  table.Set(kLegal, only_wide, wide);
  table.Set(kPromote, only_wide, narrow);
  table.Set(kLegal, {kFshl, kFshr, kBswap}, wide);
  table.Set(kLegal, {kBswap}, {kI16});
  if (has.popcnt) table.Set(kLegal, {kCtpop}, wide);
  table.Set(kPromote, {kCtpop}, narrow);

  for (const Type to : all) {
    for (const Type from : {kI1, kI8, kI16, kI32}) {
      if (from.bits() >= to.bits()) continue;
      for (const Op op : {kZExt, kSExt, kAnyExt}) table.SetConversion(kLegal, op, to, from);
      table.SetConversion(kLegal, kTrunc, from, to);
    }
  }

  table.Set(kLegal, {kAlloca, kStackSave, kStackGuard, kReturnAddress, kFramePointer, kThreadLocal},
            {kPointer});
  table.Set(kCustom, {kSpaceCast}, wide);
  table.Set(kLegal, {kFence, kPrefetch, kStackRestore, kVaStart, kTrap}, {kNoType});
  table.Set(kCustom, {kVaCopy, kIntrinsic, kEffectIntrinsic}, {kNoType});
}

void DeclareFloatOperations(Legality& table, const Features& has, Type type) {
  table.Set(kLegal, {kFAdd, kFSub, kFMul, kFDiv, kFNeg, kFAbs, kCopySign, kSqrt, kFCmp}, {type});
  table.Set(kCustom, {kFMulAdd}, {type});
  if (has.fma) table.Set(kLegal, {kFma}, {type});
  if (has.sse41) table.Set(kLegal, {kFloor, kCeil, kFTrunc, kRint, kNearbyInt, kRoundEven}, {type});
  if (type.bits() < 512) table.Set(kLegal, {kMinNum, kMaxNum}, {type});
}

void DeclareFloats(Legality& table, const Features& has, bool has_x87) {
  for (const Type type : {kF16, kBF16, kF32, kF64, kF128}) table.AddType(type);
  if (has_x87) table.AddType(kF80);
  table.Set(kLegal, {kLoad, kStore, kSelect}, {kF16, kBF16, kF32, kF64, kF80, kF128});
  const auto arithmetic = {kFAdd, kFSub,      kFMul,   kFDiv,      kFRem, kSqrt,
                           kFCmp, kMinNum,    kMaxNum, kFloor,     kCeil, kFTrunc,
                           kRint, kNearbyInt, kRound,  kRoundEven, kMath};
  table.Set(kPromote, arithmetic, {kF16, kBF16});
  table.Set(kLibcall, arithmetic, {kF128});
  table.Set(kLegal, {kFNeg, kFAbs}, {kF16, kBF16, kF128});
  table.Set(kLegal, {kFAdd, kFSub, kFMul, kFDiv, kFNeg, kFAbs, kSqrt, kFCmp}, {kF80});

  for (const Type type : {kF32, kF64}) {
    DeclareFloatOperations(table, has, type);
    table.SetConversion(kLegal, kFpExt, kF80, type);
    table.SetConversion(kLegal, kFpTrunc, type, kF80);
    for (const Type integer : {kI32, kI64}) {
      table.SetConversion(kLegal, kSToFp, type, integer);
      table.SetConversion(kLegal, kFpToS, integer, type);
    }
  }
  table.SetConversion(kLegal, kSToFp, kF80, kI64);
  table.SetConversion(kLegal, kFpToS, kI64, kF80);
  table.SetConversion(kLegal, kFpExt, kF64, kF32);
  table.SetConversion(kLegal, kFpTrunc, kF32, kF64);
  if (has.f16c) {
    table.SetConversion(kLegal, kFpExt, kF32, kF16);
    table.SetConversion(kLegal, kFpTrunc, kF16, kF32);
  }
}

// `whole`: whether integer instructions exist at this width for these lanes.
void DeclareIntegerVector(Legality& table, const Features& has, Type type, bool whole) {
  const uint32_t lane = type.lane_bits();
  const bool evex = has.EvexFor(type);
  auto allow = [&](bool condition, std::initializer_list<Op> ops) {
    if (condition) table.Set(whole ? kLegal : kSplit, ops, {type});
  };
  table.Set(kLegal, {kAnd, kOr, kXor}, {type});
  allow(true, {kAdd, kSub, kMul, kSelect, kMaskBits});
  table.Set(whole ? kCustom : kSplit, {kICmp, kShl, kLShr, kAShr}, {type});
  allow(lane <= 16, {kUAddSat, kSAddSat, kUSubSat, kSSubSat});
  allow(lane == 16 || lane == 32, {kMulHighU});
  allow(lane == 16 || (lane == 32 && has.sse41), {kMulHighS});
  allow(lane == 64 ? evex : has.sse41 || lane == 8, {kUMin, kUMax});
  allow(lane == 64 ? evex : has.sse41 || lane >= 16, {kSMin, kSMax});
  allow(lane == 64 ? evex : has.ssse3 || lane == 32, {kAbs});
  allow(has.ssse3 && (type.bits() < 512 || has.avx512bw), {kCtpop});
  if (whole && lane >= 32) table.Set(kCustom, {kRotl, kRotr}, {type});
  allow(lane >= 32 && evex, {kRotl, kRotr});
  allow(lane >= 32 && evex && has.avx512cd, {kCtlz});
  if (has.MasksLanesOf(type)) table.Set(kLegal, {kBitLanes}, {type});
}

void DeclareVectorConversions(Legality& table, const Features& has, uint32_t bits) {
  auto vector = [](Type lane, uint32_t size) {
    return Type::Vector(lane, std::max(size, 128U) / lane.bits());
  };
  auto pair = [&](Op up, Op down, Type wide, Type narrow) {
    table.SetConversion(kLegal, up, wide, narrow);
    table.SetConversion(kLegal, down, narrow, wide);
  };
  pair(kSToFp, kFpToS, vector(kF32, bits), vector(kI32, bits));
  pair(kSToFp, kFpToS, vector(kF64, bits), vector(kI32, bits / 2));
  pair(kFpExt, kFpTrunc, vector(kF64, bits), vector(kF32, bits / 2));
  if (has.avx512 && (bits == 512 || has.avx512vl)) {
    pair(kUToFp, kFpToU, vector(kF32, bits), vector(kI32, bits));
    pair(kUToFp, kFpToU, vector(kF64, bits), vector(kI32, bits / 2));
    if (has.avx512dq) {
      pair(kFpToS, kSToFp, vector(kI64, bits), vector(kF32, bits / 2));
      pair(kFpToU, kUToFp, vector(kI64, bits), vector(kF32, bits / 2));
      pair(kSToFp, kFpToS, vector(kF64, bits), vector(kI64, bits));
      pair(kUToFp, kFpToU, vector(kF64, bits), vector(kI64, bits));
    }
  }
  if (bits == 128 ? !has.sse41 : !has.avx2) return;
  for (const Type to : {kI16, kI32, kI64}) {
    for (const Type from : {kI8, kI16, kI32}) {
      if (from.bits() >= to.bits() || (bits == 512 && to == kI16 && !has.avx512bw)) continue;
      const Type narrow = vector(from, bits * from.bits() / to.bits());
      for (const Op op : {kZExt, kSExt, kAnyExt}) {
        table.SetConversion(kLegal, op, vector(to, bits), narrow);
      }
      // Below that, packs and shuffles do as well.
      if (bits == 512) table.SetConversion(kLegal, kTrunc, narrow, vector(to, bits));
    }
  }
}

void DeclareVectors(Legality& table, const Features& has, uint32_t bits) {
  for (const Type lane : {kI8, kI16, kI32, kI64, kF32, kF64}) {
    const Type type = Type::Vector(lane, bits / lane.bits());
    table.AddType(type);
    table.Set(kLegal,
              {kLoad, kStore, kSelect, kBuildVector, kSplat, kExtractLane, kInsertLane, kShuffle,
               kConcat, kSubvector},
              {type});
    if (has.MasksLanesOf(type) || (has.avx && lane.bits() >= 32))
      table.Set(kLegal, {kMaskedLoad, kMaskedStore}, {type});
    if (has.MasksLanesOf(type) && (lane.bits() >= 32 || has.avx512vbmi2))
      table.Set(kLegal, {kExpandLoad, kCompressStore}, {type});
    if (lane.bits() >= 32 && has.EvexFor(type)) table.Set(kLegal, {kGather, kScatter}, {type});
    // Without AVX-512's forms, the addresses too have to fit into 256 bits.
    if (lane.bits() >= 32 && has.avx2 && !has.avx512) table.Set(kLegal, {kGather}, {type});
    if (lane.is_float()) {
      DeclareFloatOperations(table, has, type);
      if (bits == 512) table.Set(kSplit, {kMinNum, kMaxNum}, {type});
    } else {
      const bool whole =
          bits == 128 || (bits == 256 ? has.avx2 : lane.bits() >= 32 || has.avx512bw);
      DeclareIntegerVector(table, has, type, whole);
    }
  }
  DeclareVectorConversions(table, has, bits);
}

}  // namespace

void DeclareLegality(X86Subtarget& subtarget) {
  Legality& table = subtarget.legality;
  const Features& has = subtarget.has;
  DeclareIntegers(table, has);
  if (has.sse2) {
    DeclareFloats(table, has, subtarget.HasFeature("x87"));
    DeclareVectors(table, has, 128);
  }
  if (has.avx) DeclareVectors(table, has, 256);
  if (has.avx512) DeclareVectors(table, has, 512);
  for (const Type to : table.types()) {
    for (const Type from : table.types()) {
      if (to.bits() == from.bits()) table.SetConversion(kLegal, kBitcast, to, from);
    }
  }
  if (has.avx512) table.min_free_shuffle_lane_bits = has.avx512bw ? 16 : 32;
  if (subtarget.HasFeature("avx512vbmi")) table.min_free_shuffle_lane_bits = 8;
  table.splits_branch_conditions = true;
  table.max_atomic_bits = subtarget.HasFeature("cx16") ? 128 : 64;
  if (subtarget.optimize_for_size) table.max_inline_accesses = 4;
  if (subtarget.avoids_implicit_vectors) table.max_inline_accesses = 0;
}

}  // namespace dagd::x86
