// Intrinsics that other operations express.
#include <numeric>

#include "dagcore/build/limits.h"
#include "dagcore/build/translator.h"
#include "llvm/IR/Intrinsics.h"

namespace dagd {
namespace {

namespace ids = llvm::Intrinsic;

using Mask = llvm::SmallVector<int32_t, 16>;

}  // namespace

NodeId Translator::ThreeWayCompare(IntCond less, NodeId a, NodeId b, Type type) {
  const NodeId above = dag_.Resize(Op::kZExt, dag_.Compare(Swap(less), a, b), type);
  return dag_.Binary(Op::kSub, above, dag_.Resize(Op::kZExt, dag_.Compare(less, a, b), type));
}

NodeId Translator::ExpandScalarIntrinsic(const llvm::CallBase& call, ids::ID id) {
  const auto type = [&] { return TypeOf(&call); };
  switch (id) {
    case ids::annotation:
    case ids::expect:
    case ids::expect_with_probability:
    case ids::launder_invariant_group:
    case ids::ptr_annotation:
    case ids::ssa_copy:
    case ids::strip_invariant_group:
    case ids::threadlocal_address:
      return Get(call, 0);
    case ids::allow_runtime_check:
    case ids::allow_ubsan_check:
    case ids::experimental_widenable_condition:
      return dag_.Const(kI1, 1);
    case ids::get_dynamic_area_offset:
    case ids::invariant_start:
      return dag_.Const(type(), 0);
    case ids::is_constant:
      return dag_.Const(kI1, *Evaluate(call));
    case ids::objectsize:  // The optimizer has answered those that have an answer.
      return dag_.Const(type(), ConstantArgument(call, 1) != 0 ? 0 : ~uint64_t{0});
    case ids::eh_typeid_for:
      return dag_.Const(type(), CaughtType(call.getArgOperand(0)) + 1);
    case ids::ptrmask:
      return dag_.Make(Op::kAnd, type(),
                       {Get(call, 0), dag_.Resize(Op::kSExt, Get(call, 1), type())});
    case ids::scmp:
    case ids::ucmp: {
      const NodeId a = Get(call, 0);
      return ThreeWayCompare(id == ids::scmp ? kSlt : kUlt, a, Get(call, 1), type());
    }
    case ids::load_relative: {
      const NodeId base = Get(call, 0);
      const NodeId entry =
          dag_.Binary(Op::kAdd, base, dag_.Resize(Op::kSExt, Get(call, 1), type()));
      const NodeId distance =
          dag_.Load(kI32, entry, AccessThrough(&call, llvm::Align(kI32.bytes()), kI32));
      return dag_.Binary(Op::kAdd, base, dag_.Resize(Op::kSExt, distance, type()));
    }
    case ids::convert_from_fp16: {
      const NodeId half = dag_.Bitcast(Get(call, 0), kF16);
      return type() == kF16 ? half : dag_.Make(Op::kFpExt, type(), {half});
    }
    case ids::convert_to_fp16:
      return dag_.Bitcast(dag_.Make(Op::kFpTrunc, kF16, {Get(call, 0)}), kI16);
    case ids::smul_fix:
    case ids::smul_fix_sat:
    case ids::umul_fix:
    case ids::umul_fix_sat:
      return ExpandFixedPoint(call, id == ids::smul_fix || id == ids::smul_fix_sat,
                              /*divides=*/false,
                              id == ids::smul_fix_sat || id == ids::umul_fix_sat);
    case ids::sdiv_fix:
    case ids::sdiv_fix_sat:
    case ids::udiv_fix:
    case ids::udiv_fix_sat:
      return ExpandFixedPoint(call, id == ids::sdiv_fix || id == ids::sdiv_fix_sat,
                              /*divides=*/true, id == ids::sdiv_fix_sat || id == ids::udiv_fix_sat);
    default:
      return kNone;
  }
}

// Exact in twice the width, and rounded down.
NodeId Translator::ExpandFixedPoint(const llvm::CallBase& call, bool is_signed, bool divides,
                                    bool saturates) {
  const Type type = TypeOf(&call);
  const uint32_t bits = type.lane_bits();
  CheckLimit(bits, Type::kMaxLaneBits / 2, "a fixed-point type's width");
  const Type wide = type.WithElement(Type::Int(2 * bits));
  const Op extend = is_signed ? Op::kSExt : Op::kZExt;
  NodeId a = dag_.Resize(extend, Get(call, 0), wide);
  const NodeId b = dag_.Resize(extend, Get(call, 1), wide);
  const uint64_t scale = ConstantArgument(call, 2);
  NodeId result = kNone;
  if (divides) {
    a = dag_.BinaryImm(Op::kShl, a, scale);
    result = dag_.Binary(is_signed ? Op::kSDiv : Op::kUDiv, a, b);
  } else {
    result = dag_.BinaryImm(is_signed ? Op::kAShr : Op::kLShr, dag_.Binary(Op::kMul, a, b), scale);
  }
  if (divides && is_signed) {
    const NodeId zero = dag_.Const(wide, 0);
    const NodeId inexact = dag_.Compare(kNe, dag_.Binary(Op::kMul, result, b), a);
    const NodeId negative = dag_.Compare(kSlt, dag_.Binary(Op::kXor, a, b), zero);
    result = dag_.Binary(Op::kSub, result,
                         dag_.Resize(Op::kZExt, dag_.Binary(Op::kAnd, inexact, negative), wide));
  }
  if (saturates && is_signed) {
    result = dag_.Binary(Op::kSMin, result,
                         dag_.Const(wide, llvm::APInt::getSignedMaxValue(bits).sext(2 * bits)));
    result = dag_.Binary(Op::kSMax, result,
                         dag_.Const(wide, llvm::APInt::getSignedMinValue(bits).sext(2 * bits)));
  } else if (saturates) {
    result = dag_.Binary(Op::kUMin, result,
                         dag_.Const(wide, llvm::APInt::getLowBitsSet(2 * bits, bits)));
  }
  return dag_.Resize(extend, result, type);
}

// A shuffle whose lanes count from `first` in steps.
NodeId Translator::Sequence(NodeId a, NodeId b, uint32_t lanes, int32_t first, int32_t step) {
  Mask mask(lanes);
  for (int32_t& lane : mask) lane = std::exchange(first, first + step);
  return dag_.Shuffle(a, b, mask);
}

NodeId Translator::LaneNumbers(Type type) {
  NodeList lanes;
  for (uint32_t i = 0; i < type.lanes(); ++i) lanes.push_back(dag_.Const(type.element(), i));
  return dag_.Make({Op::kBuildVector, type, lanes});
}

NodeId Translator::ExpandVectorIntrinsic(const llvm::CallBase& call, ids::ID id) {
  if (call.getType()->isAggregateType()) return kNone;
  const Type type = TypeOf(&call);
  const auto lanes = static_cast<int32_t>(type.lanes());
  const auto lane_argument = [&](unsigned i) {
    return static_cast<int32_t>(ConstantArgument(call, i));
  };
  switch (id) {
    case ids::vector_reduce_fadd:
    case ids::vector_reduce_fmul: {
      const Op op = id == ids::vector_reduce_fadd ? Op::kFAdd : Op::kFMul;
      const auto imm = static_cast<uint64_t>(op);
      const NodeFlags flags = FlagsOf(call);
      if ((flags & kReassociate) == 0) {
        return dag_.Make(Op::kReduceOrdered, type, {Get(call, 0), Get(call, 1)}, flags, imm);
      }
      return dag_.Make(op, type,
                       {Get(call, 0), dag_.Make(Op::kReduce, type, {Get(call, 1)}, flags, imm)},
                       flags);
    }
    case ids::stepvector:
      return LaneNumbers(type);
    case ids::get_active_lane_mask: {
      // The lane's number is below what is left; this cannot wrap as base + number could.
      const NodeId limit = Get(call, 1);
      const NodeId left = dag_.Binary(Op::kUSubSat, limit, Get(call, 0));
      const Type counts =
          type.WithElement(dag_.TypeOf(left).bits() <= 32 ? kI32 : dag_.TypeOf(left));
      const NodeId numbers = LaneNumbers(counts);
      return dag_.Compare(kUlt, numbers,
                          Splat(dag_.Resize(Op::kZExt, left, counts.element()), counts));
    }
    case ids::experimental_cttz_elts: {
      const NodeId value = Get(call, 0);
      const Type source = dag_.TypeOf(value);
      const NodeId is_set = dag_.Compare(kNe, value, dag_.Const(source, 0));
      const NodeId bits = dag_.Bitcast(is_set, Type::Int(source.lanes()));
      return dag_.Resize(Op::kZExt, dag_.Unary(Op::kCttz, bits), type);
    }
    case ids::experimental_vector_extract_last_active: {
      const NodeId mask = Get(call, 1);
      const uint32_t count = dag_.TypeOf(mask).lanes();
      const NodeId bits = dag_.Bitcast(mask, Type::Int(count));
      const NodeId above = dag_.Unary(Op::kCtlz, dag_.BinaryImm(Op::kOr, bits, 1));
      const NodeId lane =
          dag_.Binary(Op::kSub, dag_.Const(kI64, count - 1), dag_.Resize(Op::kZExt, above, kI64));
      return dag_.Select(dag_.Compare(kEq, bits, dag_.Const(Type::Int(count), 0)), Get(call, 2),
                         dag_.Make(Op::kExtractLane, type, {Get(call, 0), lane}));
    }
    case ids::vector_reverse: {
      const NodeId value = Get(call, 0);
      return Sequence(value, dag_.Undef(type), lanes, lanes - 1, -1);
    }
    case ids::vector_splice_left:
    case ids::vector_splice_right: {
      if (ConstantArgument(call, 2) > type.lanes()) return dag_.Undef(type);
      const NodeId a = Get(call, 0);
      return Sequence(a, Get(call, 1), lanes,
                      id == ids::vector_splice_left ? lane_argument(2) : lanes - lane_argument(2),
                      1);
    }
    case ids::vector_extract: {
      const NodeId value = Get(call, 0);
      return Sequence(value, dag_.Undef(dag_.TypeOf(value)), lanes, lane_argument(1), 1);
    }
    case ids::vector_insert: {
      const NodeId part = Get(call, 1);
      const uint32_t count = dag_.TypeOf(part).lanes();
      Mask mask(lanes, -1);
      std::iota(mask.begin(), mask.begin() + count, 0);
      const NodeId widened = dag_.Shuffle(part, dag_.Undef(dag_.TypeOf(part)), mask);
      std::ranges::iota(mask, 0);
      std::iota(mask.begin() + lane_argument(2), mask.begin() + lane_argument(2) + count, lanes);
      return dag_.Shuffle(Get(call, 0), widened, mask);
    }
    case ids::vector_interleave2: {
      Mask mask(lanes);
      for (int32_t i = 0; i < lanes; ++i) mask[i] = i / 2 + i % 2 * (lanes / 2);
      const NodeId a = Get(call, 0);
      return dag_.Shuffle(a, Get(call, 1), mask);
    }
    default:
      return kNone;
  }
}

}  // namespace dagd
