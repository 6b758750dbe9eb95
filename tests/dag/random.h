// Seeded choices that are the same with every standard library.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

#include "llvm/ADT/APInt.h"

namespace dagd {

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  // SplitMix64.
  uint64_t Next() {
    uint64_t value = state_ += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
  }
  uint32_t Below(uint64_t bound) { return Next() % bound; }
  bool OneIn(uint32_t count) { return Below(count) == 0; }

  template <typename List>
  auto Pick(const List& list) {
    return *(std::begin(list) + Below(std::size(list)));
  }
  template <typename T>
  T Pick(std::initializer_list<T> list) {
    return list.begin()[Below(list.size())];
  }

  llvm::APInt Bits(uint32_t width) {
    llvm::APInt value(width, 0);
    for (uint32_t low = 0; low < width; low += 64) {
      value.insertBits(Next(), low, std::min(64U, width - low));
    }
    return value;
  }

  // Favours the values at which arithmetic goes wrong.
  llvm::APInt EdgyBits(uint32_t width) {
    const uint32_t place = OneIn(2) ? Below(width) : Below(width) & ~7U;
    // clang-format off
    switch (Below(8)) {
      case 0: return llvm::APInt(64, Below(3)).zextOrTrunc(width);
      case 1: return llvm::APInt(64, Below(width + 2)).zextOrTrunc(width);
      case 2: return ~llvm::APInt(64, Below(2) * Below(10)).zextOrTrunc(width);
      case 3: return llvm::APInt::getOneBitSet(width, place);
      case 4: return llvm::APInt::getLowBitsSet(width, place);
      case 5: return llvm::APInt::getSignedMinValue(width) - Below(2);
      case 6: return Bits(width).ashr(place);
      default: return Bits(width);
    }
    // clang-format on
  }

 private:
  uint64_t state_;
};

}  // namespace dagd
