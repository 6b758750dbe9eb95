#include "dagcore/legalize/layout.h"

#include <algorithm>
#include <bit>

#include "llvm/Support/MathExtras.h"

namespace dagd {
namespace {

constexpr uint32_t kMaskRegisterBits = 128;

Layout IntegerLayout(const Legality& legality, Type type) {
  const uint32_t bits = type.bits();
  if (bits % kWordBits == 0) return {Form::kExpanded, kWord, bits / kWordBits};
  if (bits > kWordBits) return {Form::kPromoted, Type::Int(llvm::alignTo(bits, kWordBits))};
  uint32_t wider = std::bit_ceil(bits);
  while (wider < kWordBits && !legality.IsLegal(Type::Int(wider))) wider *= 2;
  return {Form::kPromoted, Type::Int(wider)};
}

// The narrowest legal vector that holds all the lanes, else the widest that holds some.
Type RegisterFor(const Legality& legality, Type type) {
  Type best;
  for (const Type candidate : legality.types()) {
    if (!candidate.is_vector() || candidate.element() != type.element()) continue;
    const bool better = best.lanes() < type.lanes()
                            ? candidate.lanes() > best.lanes()
                            : candidate.lanes() >= type.lanes() && candidate.lanes() < best.lanes();
    if (better) best = candidate;
  }
  return best;
}

Layout VectorLayout(const Legality& legality, Type type) {
  const uint32_t lanes = type.lanes();
  if (lanes == 1) return {Form::kScalarized, type.element()};
  if (type.element() == kI1 && HasMasks(legality)) {
    const uint32_t bits = std::max(kMaskRegisterBits / std::bit_ceil(lanes), 8U);
    return {Form::kMask, type.WithElement(Type::Int(bits))};
  }
  if (const Type part = RegisterFor(legality, type); !part.is_none()) {
    return {Form::kPacked, part, llvm::divideCeil(lanes, part.lanes())};
  }
  if (type.is_float() && type.lane_bits() == 16 && !RegisterFor(legality, type.AsInt()).is_none()) {
    return {Form::kSoftened, type.AsInt()};
  }
  return {Form::kScalarized, type.element(), lanes};
}

}  // namespace

bool HasMasks(const Legality& legality) {
  return legality.IsLegal(Type::Vector(kI8, kMaskRegisterBits / 8));
}

Layout LayoutOf(const Legality& legality, Type type) {
  if (type.is_none() || legality.IsLegal(type)) return {Form::kLegal, type};
  if (type.is_vector()) return VectorLayout(legality, type);
  return type.is_int() ? IntegerLayout(legality, type) : Layout{Form::kSoftened, type.AsInt()};
}

}  // namespace dagd
