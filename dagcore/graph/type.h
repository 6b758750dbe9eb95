// Value types. Pointers are integers; aggregates are flattened by the builder.
#pragma once

#include <cstdint>
#include <string>

namespace dagd {

class Type {
 public:
  enum class Kind : uint8_t { kNone, kInt, kHalf, kBFloat, kFloat, kDouble, kExtended, kQuad };

  static constexpr uint32_t kMaxLanes = (1U << 17) - 1;
  static constexpr uint32_t kMaxLaneBits = (1U << 11) - 1;

  constexpr Type() = default;
  static constexpr Type Scalar(Kind kind, uint32_t bits) {
    return FromRaw(static_cast<uint32_t>(kind) | bits << 4);
  }
  static constexpr Type Int(uint32_t bits) { return Scalar(Kind::kInt, bits); }
  static constexpr Type Vector(Type element, uint32_t lanes) {
    return FromRaw(element.raw_ | kVectorBit | lanes << 15);
  }
  static constexpr Type FromRaw(uint32_t raw) {
    Type type;
    type.raw_ = raw;
    return type;
  }

  constexpr uint32_t raw() const { return raw_; }
  constexpr Kind kind() const { return static_cast<Kind>(raw_ & 7); }
  constexpr bool is_none() const { return raw_ == 0; }
  constexpr bool is_vector() const { return (raw_ & kVectorBit) != 0; }
  // These two and lane_bits() speak of a scalar or of a vector's lanes alike.
  constexpr bool is_int() const { return kind() == Kind::kInt; }
  constexpr bool is_float() const { return kind() > Kind::kInt; }
  constexpr bool is_scalar_int() const { return is_int() && !is_vector(); }

  constexpr uint32_t lanes() const { return is_vector() ? raw_ >> 15 : 1; }
  constexpr Type element() const { return is_vector() ? FromRaw(raw_ & 0x7ff7) : *this; }
  constexpr uint32_t lane_bits() const { return element().raw_ >> 4; }
  constexpr uint32_t bits() const { return lane_bits() * lanes(); }
  constexpr uint32_t bytes() const { return (bits() + 7) / 8; }

  constexpr Type WithElement(Type lane) const { return is_vector() ? Vector(lane, lanes()) : lane; }
  constexpr Type WithLanes(uint32_t count) const { return Vector(element(), count); }
  constexpr Type AsInt() const { return WithElement(Int(lane_bits())); }

  friend constexpr bool operator==(Type, Type) = default;

  std::string ToString() const;  // "i32", "f64", "v4f32"; empty for none.

 private:
  static constexpr uint32_t kVectorBit = 8;
  uint32_t raw_ = 0;
};

inline constexpr Type kNoType;
inline constexpr Type kI1 = Type::Int(1);
inline constexpr Type kI8 = Type::Int(8);
inline constexpr Type kI16 = Type::Int(16);
inline constexpr Type kI32 = Type::Int(32);
inline constexpr Type kI64 = Type::Int(64);
inline constexpr Type kI128 = Type::Int(128);
inline constexpr Type kF16 = Type::Scalar(Type::Kind::kHalf, 16);
inline constexpr Type kBF16 = Type::Scalar(Type::Kind::kBFloat, 16);
inline constexpr Type kF32 = Type::Scalar(Type::Kind::kFloat, 32);
inline constexpr Type kF64 = Type::Scalar(Type::Kind::kDouble, 64);
inline constexpr Type kF80 = Type::Scalar(Type::Kind::kExtended, 80);
inline constexpr Type kF128 = Type::Scalar(Type::Kind::kQuad, 128);
inline constexpr Type kPointer = kI64;  // In the default address space of every target.

// The low `bits` bits set; all of them from 64 on.
constexpr uint64_t LowMask(uint32_t bits) { return bits >= 64 ? ~0ULL : (1ULL << bits) - 1; }

constexpr int64_t SignExtend(uint64_t value, uint32_t bits) {
  return bits >= 64 ? static_cast<int64_t>(value)
                    : static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

}  // namespace dagd
