#include "tests/dag/test_subtarget.h"

#include <array>

namespace dagd {
namespace {

constexpr std::array kSparseTypes = {kI1, kI16, kI32, kI64, kF32, kF64};

class Sparse : public TestSubtarget {
 public:
  Sparse() : TestSubtarget(kSparseTypes) {
    legality.has_extending_memory = true;
    legality.allows_misaligned = false;
    legality.Set(Action::kExpand,
                 {Op::kRotl, Op::kRotr, Op::kFshl, Op::kFshr, Op::kUMin, Op::kUMax, Op::kSMin,
                  Op::kSMax, Op::kAbs, Op::kBswap, Op::kUAddOverflow, Op::kUSubOverflow},
                 kSparseTypes);
    legality.SetConversion(Action::kExpand, Op::kUToFp, kF64, kI64);
  }
};

}  // namespace

TestSubtarget::TestSubtarget(std::span<const Type> types) {
  for (const Type type : types) legality.AddType(type);
  for (size_t i = 0; i < kNumOps; ++i) {
    const auto op = static_cast<Op>(i);
    if (op == Op::kMemcpy || op == Op::kMemmove || op == Op::kMemset) continue;
    legality.Set(Action::kLegal, {op}, types);
    legality.Set(Action::kLegal, {op}, {kNoType});
    if (!Is(op, kConversion)) continue;
    for (const Type to : types) {
      for (const Type from : types) legality.SetConversion(Action::kLegal, op, to, from);
    }
  }
}

const Subtarget& RichSubtarget() {
  static const TestSubtarget kRich(std::array{
      kI1, kI8, kI16, kI32, kI64, kF32, kF64, Type::Vector(kI8, 16), Type::Vector(kI16, 8),
      Type::Vector(kI32, 4), Type::Vector(kI64, 2), Type::Vector(kF32, 4), Type::Vector(kF64, 2)});
  return kRich;
}

const Subtarget& SparseSubtarget() {
  static const Sparse kSparse;
  return kSparse;
}

}  // namespace dagd
