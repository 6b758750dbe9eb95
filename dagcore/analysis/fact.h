// All that the full analysis knows of one lane: a set of values, described by bits and by ranges.
// A fact holds unless the value is poison.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "dagcore/analysis/bit_transfer.h"

namespace dagd {

// Wide enough for exact sums and products of 64-bit values.
using Exact = __int128;

// Both ends are included.
struct Interval {
  Exact low = 1;
  Exact high = 0;

  bool is_empty() const { return low > high; }
  Interval operator&(Interval other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
  Interval operator|(Interval other) const {
    if (is_empty() || other.is_empty()) return is_empty() ? other : *this;
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  Interval operator+(Exact offset) const { return {low + offset, high + offset}; }
  friend bool operator==(Interval, Interval) = default;
};

class Fact {
 public:
  static constexpr uint32_t kMaxRangeBits = 64;  // Wider lanes have no ranges.

  static Fact Unknown(uint32_t width) { return Fact(BitFacts::Unknown(width)); }
  // No value: the place is never reached, or only by poison.
  static Fact Empty(uint32_t width);
  static Fact Exactly(const llvm::APInt& value);
  // The numbers in `intervals`, modulo 2 to the `width`.
  static Fact Within(uint32_t width, std::span<const Interval> intervals);
  static Fact Within(uint32_t width, Interval interval) { return Within(width, {&interval, 1}); }
  explicit Fact(const BitFacts& bits);

  uint32_t width() const { return bits_.known.getBitWidth(); }
  bool is_empty() const { return is_empty_; }
  bool has_ranges() const { return width() <= kMaxRangeBits; }
  const BitFacts& bits() const { return bits_; }
  const llvm::KnownBits& known() const { return bits_.known; }
  // The values whose sign bit is clear, and those where it is set; both as unsigned numbers.
  const std::array<Interval, 2>& halves() const { return halves_; }
  Interval unsigned_range() const { return halves_[0] | halves_[1]; }
  Interval signed_range() const { return halves_[0] | (halves_[1] + -(Exact{1} << width())); }
  bool never_zero() const { return has_ranges() ? unsigned_range().low > 0 : known().isNonZero(); }
  bool at_most_one_bit() const { return at_most_one_bit_; }
  bool never_nan() const { return never_nan_; }
  bool Contains(const llvm::APInt& value) const;

  Fact& AddAtMostOneBit(bool holds);
  Fact& AddNeverNan(bool holds);

  // Both facts hold.
  Fact operator&(const Fact& other) const;
  // One of them holds.
  Fact operator|(const Fact& other) const;
  // As `|`, but a bound that moves goes as far as the bits allow, so that few steps are possible.
  Fact Widened(const Fact& other) const;
  bool operator==(const Fact& other) const;

  std::string BitsText() const;  // "00??1", high bit first.
  std::string Text() const;      // With the range, where that says more.

 private:
  // Lets bits and ranges sharpen each other.
  void Tighten();

  BitFacts bits_;
  std::array<Interval, 2> halves_;
  bool is_empty_ = false;
  bool at_most_one_bit_ = false;
  bool never_nan_ = false;
};

// All the unsigned, or signed, numbers of a width.
inline Interval UnsignedLimits(uint32_t width) { return {0, (Exact{1} << width) - 1}; }
inline Interval SignedLimits(uint32_t width) {
  return UnsignedLimits(width) + -(Exact{1} << (width - 1));
}

}  // namespace dagd
