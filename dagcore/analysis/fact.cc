#include "dagcore/analysis/fact.h"

#include <bit>

namespace dagd {
namespace {

using llvm::APInt;

Interval Half(uint32_t width, uint32_t sign) {
  return UnsignedLimits(width - 1) + (Exact{sign} << (width - 1));
}

// The part of one half that the bits allow.
Interval Narrowed(Interval half, uint32_t sign, const BitFacts& bits) {
  const uint32_t width = bits.known.getBitWidth();
  const uint64_t zero = bits.known.Zero.getZExtValue();
  const uint64_t one = bits.known.One.getZExtValue();
  const uint64_t top = LowMask(width) & ~LowMask(width - bits.sign_bits);
  const uint64_t least = sign != 0 ? one | top : one;
  const uint64_t most = LowMask(width) & ~(sign != 0 ? zero : zero | top);
  if ((least & ~most) != 0) return {};
  half = half & Interval{least, most};
  const uint64_t known_tail = LowMask(std::countr_one(zero | one));
  half.low += (one - half.low) & known_tail;
  half.high -= (half.high - one) & known_tail;
  return half.is_empty() ? Interval{} : half;
}

}  // namespace

Fact::Fact(const BitFacts& bits) : bits_(bits) {
  if (has_ranges()) halves_ = {Half(width(), 0), Half(width(), 1)};
  Tighten();
}

Fact Fact::Empty(uint32_t width) {
  BitFacts conflict = BitFacts::Unknown(width);
  conflict.known.Zero.setBit(0);
  conflict.known.One.setBit(0);
  return Fact(conflict);
}

Fact Fact::Exactly(const APInt& value) { return Fact({llvm::KnownBits::makeConstant(value)}); }

Fact Fact::Within(uint32_t width, std::span<const Interval> intervals) {
  Fact fact = Unknown(width);
  if (!fact.has_ranges()) return fact;
  const Exact modulus = Exact{1} << width;
  std::array<Interval, 2> halves;
  for (Interval interval : intervals) {
    if (interval.is_empty()) continue;
    if (interval.high - interval.low >= modulus) return fact;
    interval = interval + -(interval.low & -modulus);
    for (uint32_t sign = 0; sign < 2; ++sign) {
      const Interval half = fact.halves_[sign];
      halves[sign] = halves[sign] | (interval & half) | ((interval + -modulus) & half);
    }
  }
  fact.halves_ = halves;
  fact.Tighten();
  return fact;
}

void Fact::Tighten() {
  const uint32_t width = this->width();
  is_empty_ = bits_.known.hasConflict();
  if (!is_empty_ && has_ranges()) {
    BitFacts common{llvm::KnownBits(width), width};
    common.known.setAllConflict();
    for (uint32_t sign = 0; sign < 2; ++sign) {
      const Interval half = halves_[sign] = Narrowed(halves_[sign], sign, bits_);
      if (half.is_empty()) continue;
      const BitFacts shared = BitsOfRange(APInt(width, half.low), APInt(width, half.high));
      common.known = common.known.intersectWith(shared.known);
      common.sign_bits = std::min(common.sign_bits, shared.sign_bits);
    }
    bits_ = {bits_.known.unionWith(common.known), std::max(bits_.sign_bits, common.sign_bits)};
    is_empty_ = bits_.known.hasConflict();
  }
  if (is_empty_) {
    bits_ = BitFacts::Unknown(width);
    halves_ = {};
    at_most_one_bit_ = never_nan_ = false;
    return;
  }
  bits_.sign_bits = std::max(bits_.sign_bits, bits_.known.countMinSignBits());
  at_most_one_bit_ |= bits_.known.countMaxPopulation() <= 1;
}

bool Fact::Contains(const APInt& value) const {
  if (is_empty_ || value.intersects(known().Zero) || !known().One.isSubsetOf(value) ||
      value.getNumSignBits() < bits_.sign_bits || (at_most_one_bit_ && value.popcount() > 1)) {
    return false;
  }
  if (!has_ranges()) return true;
  const Exact number = value.getZExtValue();
  return !(halves_[value.isNegative() ? 1 : 0] & Interval{number, number}).is_empty();
}

Fact& Fact::AddAtMostOneBit(bool holds) {
  at_most_one_bit_ |= holds && !is_empty_;
  return *this;
}

Fact& Fact::AddNeverNan(bool holds) {
  never_nan_ |= holds && !is_empty_;
  return *this;
}

Fact Fact::operator&(const Fact& other) const {
  if (is_empty_ || other.is_empty_) return is_empty_ ? *this : other;
  Fact both = *this;
  both.bits_ = {known().unionWith(other.known()), std::max(bits_.sign_bits, other.bits_.sign_bits)};
  both.halves_ = {halves_[0] & other.halves_[0], halves_[1] & other.halves_[1]};
  if (!has_ranges()) both.halves_ = {};
  both.at_most_one_bit_ |= other.at_most_one_bit_;
  both.never_nan_ |= other.never_nan_;
  both.Tighten();
  return both;
}

Fact Fact::operator|(const Fact& other) const {
  if (is_empty_ || other.is_empty_) return is_empty_ ? other : *this;
  Fact either = *this;
  either.bits_ = {known().intersectWith(other.known()),
                  std::min(bits_.sign_bits, other.bits_.sign_bits)};
  either.halves_ = {halves_[0] | other.halves_[0], halves_[1] | other.halves_[1]};
  either.at_most_one_bit_ &= other.at_most_one_bit_;
  either.never_nan_ &= other.never_nan_;
  return either;
}

Fact Fact::Widened(const Fact& other) const {
  Fact wider = *this | other;
  if (!has_ranges() || is_empty_) return wider;
  for (uint32_t sign = 0; sign < 2; ++sign) {
    const Interval before = halves_[sign];
    Interval& after = wider.halves_[sign];
    if (before.is_empty()) continue;
    // Zero gets a step of its own, since so much depends on it.
    const Exact floor = sign == 0 && after.low > 0 ? 1 : Half(width(), sign).low;
    if (after.low < before.low) after.low = floor;
    if (after.high > before.high) after.high = Half(width(), sign).high;
  }
  wider.Tighten();
  return wider;
}

bool Fact::operator==(const Fact& other) const {
  return known() == other.known() && bits_.sign_bits == other.bits_.sign_bits &&
         halves_ == other.halves_ && is_empty_ == other.is_empty_ &&
         at_most_one_bit_ == other.at_most_one_bit_ && never_nan_ == other.never_nan_;
}

std::string Fact::BitsText() const {
  std::string text;
  for (uint32_t bit = width(); bit-- > 0;) {
    text += known().Zero[bit] ? '0' : known().One[bit] ? '1' : '?';
  }
  return text;
}

std::string Fact::Text() const {
  if (is_empty_) return "no value";
  std::string text = BitsText();
  const Fact by_bits({known()});
  if (has_ranges() && halves_ != by_bits.halves_) {
    const Interval as_signed = signed_range();
    const Interval as_unsigned = unsigned_range();
    text += as_signed.high - as_signed.low < as_unsigned.high - as_unsigned.low
                ? " in [" + std::to_string(static_cast<int64_t>(as_signed.low)) + ", " +
                      std::to_string(static_cast<int64_t>(as_signed.high)) + "]"
                : " in [" + std::to_string(static_cast<uint64_t>(as_unsigned.low)) + ", " +
                      std::to_string(static_cast<uint64_t>(as_unsigned.high)) + "]";
  }
  if (at_most_one_bit_ && !by_bits.at_most_one_bit_) text += ", at most one bit set";
  return never_nan_ ? text + ", never NaN" : text;
}

}  // namespace dagd
