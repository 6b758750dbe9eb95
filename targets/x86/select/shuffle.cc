// Shuffles. A mask is taken apart into bytes and tried against what single instructions do; what
// none does is split into simpler shuffles.

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "llvm/ADT/SmallVector.h"
#include "targets/x86/select/selector.h"

namespace dagd::x86 {
namespace {

// An entry is an element of the first input, or of the second, counted on from the first's.
using Mask = llvm::SmallVector<int32_t, 64>;
constexpr int32_t kAny = -1;
constexpr int32_t kZeroed = -2;
constexpr int32_t kLaneBytes = 16;

int32_t Size(const Mask& mask) { return static_cast<int32_t>(mask.size()); }

template <typename Entry>
Mask MakeMask(int32_t size, Entry entry) {
  Mask mask(size);
  for (int32_t i = 0; i < size; ++i) mask[i] = entry(i);
  return mask;
}

template <typename Entry>
bool Matches(const Mask& mask, Entry entry) {
  for (int32_t i = 0; i < Size(mask); ++i) {
    if (mask[i] != kAny && mask[i] != entry(i)) return false;
  }
  return true;
}

Mask Narrowed(const Mask& mask, int32_t factor) {
  return MakeMask(Size(mask) * factor, [&](int32_t i) {
    return mask[i / factor] < 0 ? mask[i / factor] : mask[i / factor] * factor + i % factor;
  });
}

// The same shuffle on elements `factor` times as large, if they stay whole.
std::optional<Mask> Widened(const Mask& mask, int32_t factor) {
  Mask wide(mask.size() / factor, kAny);
  for (int32_t i = 0; i < Size(mask); ++i) {
    if (mask[i] == kAny) continue;
    if (mask[i] >= 0 && mask[i] % factor != i % factor) return std::nullopt;
    const int32_t entry = mask[i] < 0 ? mask[i] : mask[i] / factor;
    if (wide[i / factor] != kAny && wide[i / factor] != entry) return std::nullopt;
    wide[i / factor] = entry;
  }
  return wide;
}

// The shuffle of two 128-bit inputs that a byte mask does in each lane, if there is one.
std::optional<Mask> RepeatedInLanes(const Mask& mask) {
  Mask lane(kLaneBytes, kAny);
  for (int32_t i = 0; i < Size(mask); ++i) {
    int32_t entry = mask[i];
    if (entry == kAny) continue;
    if (entry >= 0) {
      if (entry % Size(mask) / kLaneBytes != i / kLaneBytes) return std::nullopt;
      entry = entry / Size(mask) * kLaneBytes + entry % kLaneBytes;
    }
    if (lane[i % kLaneBytes] != kAny && lane[i % kLaneBytes] != entry) return std::nullopt;
    lane[i % kLaneBytes] = entry;
  }
  return lane;
}

Mask Commuted(const Mask& mask) {
  return MakeMask(Size(mask),
                  [&](int32_t i) { return mask[i] < 0 ? mask[i] : mask[i] ^ Size(mask); });
}

// What comes from one input, as a shuffle of that alone.
Mask PartFrom(const Mask& mask, int32_t input, int32_t elsewhere = kAny) {
  return MakeMask(Size(mask), [&](int32_t i) {
    if (mask[i] == kAny) return kAny;
    return mask[i] >= 0 && mask[i] / Size(mask) == input ? mask[i] % Size(mask) : elsewhere;
  });
}

bool Takes(const Mask& mask, int32_t input) {
  return std::ranges::any_of(
      mask, [&](int32_t entry) { return entry >= 0 && entry / Size(mask) == input; });
}

bool HasZeros(const Mask& mask) { return std::ranges::contains(mask, kZeroed); }

// Four fields of two bits.
Immediate Selectors(std::span<const int32_t> entries) {
  int64_t value = 0;
  for (int32_t i = 0; i < 4; ++i) value |= (entries[i] < 0 ? i : entries[i] % 4) << (2 * i);
  return {value};
}

}  // namespace

// Works at one width. Each method takes byte masks, and returns kNoReg where it does not apply.
class ShuffleSelector {
 public:
  ShuffleSelector(X86Selector& selector, Type type)
      : s_(selector), has(selector.has), type_(type) {}

  Reg Select(Reg a, Reg b, Mask mask) {
    if (a == b) {
      for (int32_t& entry : mask) entry = entry < 0 ? entry : entry % Size(mask);
    }
    if (!Takes(mask, 0)) {
      if (!Takes(mask, 1)) return HasZeros(mask) ? Zero() : s_.Undefined(type_);
      mask = Commuted(mask);
      a = b;
    }
    if (!Takes(mask, 1)) b = a;
    if (Matches(mask, [](int32_t i) { return i; })) return a;
    const int32_t half = Size(mask) / 2;
    if (half >= kLaneBytes &&
        std::ranges::all_of(std::span(mask).subspan(half), [](int32_t e) { return e == kAny; })) {
      const bool is_spread = has.EvexFor(type_) && !HasZeros(mask) && CountHalves(mask) > 2;
      const Reg permuted = is_spread ? PermuteByTable(a, b, mask) : kNoReg;
      return permuted != kNoReg ? permuted : HalfOfResult(a, b, mask, 0);
    }
    if (a == b) {
      if (const Reg result = Broadcast(a, mask); result != kNoReg) return result;
    }
    if (Matches(mask, [&](int32_t i) { return mask[i] == kZeroed ? kZeroed : i; })) {
      return s_.Bitwise(type_, X86::ANDPSrr, a,
                        Bytes(mask, [](int32_t e) { return e == kZeroed ? 0 : -1; }));
    }
    if (const auto lane = RepeatedInLanes(mask)) {
      if (const Reg result = OneInstruction(a, b, *lane); result != kNoReg) return result;
      if (HasBytes()) return InLanes(a, b, *lane, mask);
    }
    return AcrossLanes(a, b, mask);
  }

 private:
  template <typename... Operands>
  Reg Emit(uint16_t opcode, const Operands&... operands) {
    return s_.Emit(type_, opcode, operands...);
  }
  Reg Zero() { return s_.R(s_.Splat(type_, 0)); }
  int32_t bytes() const { return static_cast<int32_t>(type_.bytes()); }
  // Whether there are instructions on bytes and words at this width.
  bool HasBytes() const { return bytes() == 16 || (bytes() == 32 ? has.avx2 : has.avx512bw); }
  bool PrefersFloat() const { return type_.is_float() || (bytes() == 32 && !has.avx2); }

  template <typename Byte>
  PoolEntry Bytes(const Mask& mask, Byte byte) {
    std::string data(bytes(), '\0');
    const size_t step = data.size() / mask.size();
    for (size_t i = 0; i < mask.size(); ++i) data[i * step] = static_cast<char>(byte(mask[i]));
    return s_.Pool(data);
  }

  Reg Broadcast(Reg a, const Mask& mask) {
    constexpr std::array kOpcodes = {X86::VPBROADCASTBrr, X86::VPBROADCASTWrr, X86::VPBROADCASTDrr,
                                     X86::VPBROADCASTQrr};
    for (int32_t log2 = 3; has.avx2 && log2 >= (HasBytes() ? 0 : 2); --log2) {
      if (Matches(mask, [&](int32_t i) { return i % (1 << log2); })) return Emit(kOpcodes[log2], a);
    }
    return kNoReg;
  }

  Reg Unpack(Reg a, Reg b, const Mask& lane) {
    constexpr std::array<std::array<uint16_t, 2>, 6> kOpcodes = {
        {{X86::PUNPCKLBWrr, X86::PUNPCKHBWrr},
         {X86::PUNPCKLWDrr, X86::PUNPCKHWDrr},
         {X86::PUNPCKLDQrr, X86::PUNPCKHDQrr},
         {X86::PUNPCKLQDQrr, X86::PUNPCKHQDQrr},
         {X86::UNPCKLPSrr, X86::UNPCKHPSrr},
         {X86::UNPCKLPDrr, X86::UNPCKHPDrr}}};
    for (int32_t log2 = 3; log2 >= (HasBytes() ? 0 : 2); --log2) {
      for (const int32_t high : {0, 1}) {
        std::array<int32_t, 2> sources = {kAny, kAny};
        const bool matches = Matches(lane, [&](int32_t i) {
          int32_t& source = sources[i >> log2 & 1];
          if (source == kAny) source = lane[i] < 0 ? kZeroed : lane[i] / kLaneBytes;
          return source < 0
                     ? source
                     : source * kLaneBytes + high * 8 + (i >> (log2 + 1) << log2) + i % (1 << log2);
        });
        if (!matches) continue;
        auto input = [&](int32_t source) {
          return source == kZeroed ? Zero() : source == 1 ? b : a;
        };
        const Reg first = input(sources[0]);
        return Emit(kOpcodes[log2 >= 2 && PrefersFloat() ? log2 + 2 : log2][high], first,
                    input(sources[1]));
      }
    }
    return kNoReg;
  }

  Reg Shift(Reg a, const Mask& lane) {
    constexpr std::array<std::array<uint16_t, 2>, 4> kOpcodes = {{{X86::PSRLWri, X86::PSLLWri},
                                                                  {X86::PSRLDri, X86::PSLLDri},
                                                                  {X86::PSRLQri, X86::PSLLQri},
                                                                  {X86::PSRLDQri, X86::PSLLDQri}}};
    const auto known = std::ranges::find_if(lane, [](int32_t entry) { return entry >= 0; });
    const auto distance = static_cast<int32_t>(*known - (known - lane.begin()));
    for (int32_t log2 = 1; log2 <= 4; ++log2) {
      const bool matches = Matches(lane, [&](int32_t i) {
        return (i + distance) >> log2 == i >> log2 ? i + distance : kZeroed;
      });
      if (matches)
        return Emit(kOpcodes[log2 - 1][distance < 0 ? 1 : 0], a,
                    Immediate{int64_t{std::abs(distance)} * (log2 == 4 ? 1 : 8)});
    }
    return kNoReg;
  }

  Reg PermuteOne(Reg a, const Mask& lane) {
    if (const auto dwords = Widened(lane, 4); dwords && !HasZeros(lane)) {
      if (!PrefersFloat()) return Emit(X86::PSHUFDri, a, Selectors(*dwords));
      return has.avx ? Emit(X86::VPERMILPSri, a, Selectors(*dwords))
                     : Emit(X86::SHUFPSrri, a, a, Selectors(*dwords));
    }
    if (!HasBytes()) return kNoReg;
    if (const auto words = Widened(lane, 2); words && !HasZeros(lane)) {
      auto stays = [&](int32_t i) { return (*words)[i] / 4 == i / 4 ? (*words)[i] : kZeroed; };
      if (Matches(*words, [&](int32_t i) { return i < 4 ? stays(i) : i; }))
        return Emit(X86::PSHUFLWri, a, Selectors(*words));
      if (Matches(*words, [&](int32_t i) { return i < 4 ? i : stays(i); })) {
        return Emit(X86::PSHUFHWri, a, Selectors(std::span(*words).subspan(4)));
      }
    }
    return Shift(a, lane);
  }

  Reg MergeTwo(Reg a, Reg b, const Mask& lane) {
    if (HasZeros(lane)) return kNoReg;
    auto second_from = [&](int32_t split) {
      return [=](int32_t i) { return i < split ? i + kLaneBytes : i; };
    };
    if (bytes() == 16 && !has.sse41 && Matches(lane, second_from(8)))
      return Emit(X86::MOVSDrr, a, b);
    if (bytes() == 16 && !has.sse41 && Matches(lane, second_from(4)))
      return Emit(X86::MOVSSrr, a, b);
    const auto dwords = Widened(lane, 4);
    const auto words = Widened(lane, 2);
    if (has.sse41 && bytes() <= 32 &&
        Matches(lane, [&](int32_t i) { return (lane[i] & kLaneBytes) + i; })) {
      if (dwords)
        return Emit(X86::BLENDPSrri, a, b,
                    Immediate{SecondInputBits(*dwords) * (bytes() == 32 ? 0x11 : 1)});
      if (words && HasBytes())
        return Emit(X86::PBLENDWrri, a, b, Immediate{SecondInputBits(*words)});
    }
    if (dwords && Matches(*dwords, [&](int32_t i) { return (*dwords)[i] % 4 + i / 2 * 4; })) {
      return Emit(X86::SHUFPSrri, a, b, Selectors(*dwords));
    }
    return kNoReg;
  }

  static int64_t SecondInputBits(const Mask& mask) {
    int64_t bits = 0;
    for (int32_t i = 0; i < Size(mask); ++i) bits |= mask[i] >= Size(mask) ? int64_t{1} << i : 0;
    return bits;
  }

  Reg Rotate(Reg a, Reg b, const Mask& lane) {
    const int32_t modulus = a == b ? kLaneBytes : 2 * kLaneBytes;
    for (int32_t distance = 1; distance < kLaneBytes && HasBytes(); ++distance) {
      if (!Matches(lane, [&](int32_t i) { return (i + distance) % modulus; })) continue;
      if (has.ssse3) return Emit(X86::PALIGNRrri, b, a, Immediate{distance});
      const Reg low = Emit(X86::PSRLDQri, a, Immediate{distance});
      return Emit(X86::PORrr, low, Emit(X86::PSLLDQri, b, Immediate{kLaneBytes - distance}));
    }
    return kNoReg;
  }

  // The even or the odd bytes or words of both inputs.
  Reg Pack(Reg a, Reg b, const Mask& lane) {
    const int32_t modulus = a == b ? kLaneBytes : 2 * kLaneBytes;
    for (const int32_t size : {1, 2}) {
      for (const int32_t odd : {0, 1}) {
        if (!Matches(lane, [&](int32_t i) {
              return (i / size * 2 * size + odd * size + i % size) % modulus;
            }))
          continue;
        auto isolate = [&](Reg reg) {
          if (size == 2)
            return Emit(X86::PSRADri, odd != 0 ? reg : Emit(X86::PSLLDri, reg, Immediate{16}),
                        Immediate{16});
          return odd != 0 ? Emit(X86::PSRLWri, reg, Immediate{8})
                          : Emit(X86::PANDrr, reg, s_.Splat(Lanes(type_, kI16), 0xff));
        };
        const Reg first = isolate(a);
        return Emit(size == 2 ? X86::PACKSSDWrr : X86::PACKUSWBrr, first,
                    a == b ? first : isolate(b));
      }
    }
    return kNoReg;
  }

  Reg OneInstruction(Reg a, Reg b, const Mask& lane) {
    Reg result = a == b ? PermuteOne(a, lane) : MergeTwo(a, b, lane);
    if (result == kNoReg && a != b) result = MergeTwo(b, a, Commuted(lane));
    if (result == kNoReg) result = Unpack(a, b, lane);
    if (result == kNoReg) result = Rotate(a, b, lane);
    if (result == kNoReg && a != b) result = Rotate(b, a, Commuted(lane));
    return result;
  }

  Reg PermuteBytes(Reg a, const Mask& mask) {
    return Emit(X86::PSHUFBrr, a,
                Bytes(mask, [](int32_t entry) { return entry < 0 ? -128 : entry % kLaneBytes; }));
  }

  // Shuffles each input into place, and blends them.
  Reg Separately(Reg a, Reg b, const Mask& mask) {
    const auto dwords = Widened(mask, 4);
    const bool blends =
        Matches(mask, [&](int32_t i) { return mask[i] < 0 ? kAny : (mask[i] & bytes()) + i; });
    if (blends && dwords && bytes() == 32)
      return Emit(X86::BLENDPSrri, a, b, Immediate{SecondInputBits(*dwords)});
    if (blends)
      return s_.Blend(Lanes(type_, kI8),
                      Bytes(mask, [&](int32_t e) { return e >= bytes() ? -1 : 0; }), b, a);
    const bool by_or = HasZeros(mask) || (has.ssse3 && !dwords);
    const Reg first = Select(a, a, PartFrom(mask, 0, by_or ? kZeroed : kAny));
    const Reg second = Select(b, b, PartFrom(mask, 1, by_or ? kZeroed : kAny));
    if (by_or) return s_.Bitwise(type_, X86::ORPSrr, first, second);
    return Select(first, second, MakeMask(bytes(), [&](int32_t i) {
                    return mask[i] < 0 ? kAny : (mask[i] & bytes()) + i;
                  }));
  }

  Reg ThenZero(Reg a, Reg b, const Mask& mask) {
    const Reg shuffled =
        Select(a, b, MakeMask(bytes(), [&](int32_t i) { return std::max(mask[i], kAny); }));
    return Select(shuffled, shuffled,
                  MakeMask(bytes(), [&](int32_t i) { return mask[i] < 0 ? mask[i] : i; }));
  }

  // Two shufps: each half of the result is first gathered into one register.
  Reg AnyDoublewords(Reg a, Reg b, Mask dwords) {
    std::array<Reg, 2> halves{};
    for (const int32_t half : {0, 1}) {
      int32_t& first = dwords[size_t{2} * half];
      int32_t& second = dwords[size_t{2} * half + 1];
      halves[half] = std::max(first, second) >= 4 ? b : a;
      if (first < 0 || second < 0 || first / 4 == second / 4) continue;
      halves[half] = Emit(X86::SHUFPSrri, first < 4 ? a : b, first < 4 ? b : a,
                          Selectors(std::array{first, 0, second, 0}));
      first = 0;
      second = 2;
    }
    return Emit(X86::SHUFPSrri, halves[0], halves[1], Selectors(dwords));
  }

  // SSE2 moves words only within a half. A pshufd first brings each half up to two doublewords.
  Reg AnyWords(Reg a, const Mask& words) {
    Mask dwords(4, kAny);
    Mask within(8, kAny);
    Mask left_over(8, kAny);
    if (Matches(words, [&](int32_t i) { return i / 4 * 4 + words[i] % 4; })) dwords = {0, 1, 2, 3};
    for (int32_t i = 0; i < 8; ++i) {
      if (words[i] < 0) continue;
      int32_t slot = i / 4 * 2;
      if (dwords[slot] != kAny && dwords[slot] != words[i] / 2) ++slot;
      if (dwords[slot] != kAny && dwords[slot] != words[i] / 2) {
        left_over[i] = words[i];
      } else {
        dwords[slot] = words[i] / 2;
        within[i] = slot * 2 + words[i] % 2;
      }
    }
    Reg result = Select(a, a, Narrowed(dwords, 4));
    for (const int32_t half : {0, 1}) {
      result = Select(
          result, result,
          Narrowed(MakeMask(8, [&](int32_t i) { return i / 4 == half ? within[i] : i; }), 2));
    }
    if (!Takes(left_over, 0)) return result;
    return Select(
        result, AnyWords(a, left_over),
        Narrowed(MakeMask(8, [&](int32_t i) { return left_over[i] < 0 ? i : i + 8; }), 2));
  }

  // SSE2 cannot move single bytes: they are widened to words, shuffled, and packed again.
  Reg AnyBytes(Reg a, const Mask& mask) {
    for (const int32_t high : {0, 1}) {
      const bool in_pairs = Matches(mask, [&](int32_t i) {
        const int32_t entry = std::max(mask[i], mask[i ^ 1]);
        return entry / 8 == high ? entry : kZeroed;
      });
      if (!in_pairs) continue;
      const Reg doubled = Emit(high != 0 ? X86::PUNPCKHBWrr : X86::PUNPCKLBWrr, a, a);
      return Select(doubled, doubled, MakeMask(16, [&](int32_t i) {
                      return mask[i] < 0 ? kAny : mask[i] % 8 * 2 + i % 2;
                    }));
    }
    const Reg zero = Zero();
    auto needs = [&](int32_t high) {
      return std::ranges::any_of(mask, [&](int32_t e) { return e >= 0 && e / 8 == high; });
    };
    const Reg low = needs(0) ? Emit(X86::PUNPCKLBWrr, a, zero) : zero;
    const Reg high = needs(1) ? Emit(X86::PUNPCKHBWrr, a, zero) : zero;
    // A word left undefined could saturate, but only into a byte that is undefined too.
    auto half = [&](int32_t which) {
      return Select(low, high,
                    Narrowed(MakeMask(8, [&](int32_t i) { return mask[which * 8 + i]; }), 2));
    };
    const Reg first = half(0);
    return Emit(X86::PACKUSWBrr, first, half(1));
  }

  Reg InLanes(Reg a, Reg b, const Mask& lane, const Mask& mask) {
    if (a == b && has.ssse3) return PermuteBytes(a, mask);
    if (const Reg packed = Pack(a, b, lane); packed != kNoReg) return packed;
    if (HasZeros(lane)) return has.ssse3 ? Separately(a, b, mask) : ThenZero(a, b, mask);
    if (a != b) {
      const auto dwords = Widened(lane, 4);
      return dwords ? AnyDoublewords(a, b, *dwords) : Separately(a, b, mask);
    }
    if (const auto words = Widened(lane, 2)) {
      const int32_t any = std::ranges::max(*words);
      if (!Matches(*words, [&](int32_t) { return any; })) return AnyWords(a, *words);
      const Reg pair =
          Emit(any < 4 ? X86::PSHUFLWri : X86::PSHUFHWri, a, Immediate{int64_t{any % 4} * 0x55});
      return Emit(X86::PSHUFDri, pair, Immediate{any < 4 ? 0 : 0xaa});
    }
    return AnyBytes(a, mask);
  }

  // How many of the inputs' four halves the mask draws on.
  int CountHalves(const Mask& mask) const {
    uint32_t halves = 0;
    for (const int32_t entry : mask) halves |= entry < 0 ? 0 : 1U << entry / (bytes() / 2);
    return std::popcount(halves);
  }

  // One half of the result, from the four halves of the inputs.
  Reg HalfOfResult(Reg a, Reg b, const Mask& mask, int32_t which) {
    const int32_t half = bytes() / 2;
    ShuffleSelector narrow(s_, type_.WithLanes(type_.lanes() / 2));
    const Mask wanted = MakeMask(half, [&](int32_t i) { return mask[which * half + i]; });
    llvm::SmallVector<int32_t, 4> sources;
    for (const int32_t entry : wanted) {
      if (entry >= 0 && !std::ranges::contains(sources, entry / half))
        sources.push_back(entry / half);
    }
    std::ranges::sort(sources);
    auto position = [&](int32_t entry) {
      return static_cast<int32_t>(std::ranges::find(sources, entry / half) - sources.begin());
    };
    auto from_pair = [&](int32_t first) {
      auto input = [&](size_t i) {
        return i >= sources.size() ? kNoReg
                                   : s_.Subvector(type_, sources[i] < 2 ? a : b, half * 8,
                                                  sources[i] % 2 * half * 8);
      };
      const Reg low = input(first);
      return narrow.Select(low, input(first + 1), MakeMask(half, [&](int32_t i) {
                             if (wanted[i] < 0) return wanted[i];
                             const int32_t at = position(wanted[i]) - first;
                             return at == 0 || at == 1 ? at * half + wanted[i] % half : kAny;
                           }));
    };
    const Reg first = from_pair(0);
    if (sources.size() <= 2) return first;
    return narrow.Select(first, from_pair(2), MakeMask(half, [&](int32_t i) {
                           if (wanted[i] == kAny) return kAny;
                           return wanted[i] >= 0 && position(wanted[i]) >= 2 ? i + half : i;
                         }));
  }

  // With AVX-512, one instruction takes any elements of two inputs.
  Reg PermuteByTable(Reg a, Reg b, const Mask& mask) {
    constexpr std::array kOfOne = {X86::VPERMBZrr, X86::VPERMWZrr, X86::VPERMDZrr};
    constexpr std::array kOfTwo = {X86::VPERMT2BZrr, X86::VPERMT2WZrr, X86::VPERMT2DZrr};
    const int32_t smallest = s_.subtarget_->HasFeature("avx512vbmi") ? 0 : has.avx512bw ? 1 : 2;
    for (int32_t log2 = 2; log2 >= smallest; --log2) {
      const auto elements = Widened(mask, 1 << log2);
      if (!elements) continue;
      const Reg table = s_.R(Bytes(*elements, [](int32_t entry) { return std::max(entry, 0); }));
      return a == b ? Emit(kOfOne[log2], table, a) : Emit(kOfTwo[log2], a, table, b);
    }
    return kNoReg;
  }

  // Brings the at most two lanes that each lane of the result draws on to it, and shuffles there.
  Reg ByMovingLanes(Reg a, Reg b, const Mask& mask) {
    std::array<Mask, 2> lanes = {Mask(2, kAny), Mask(2, kAny)};
    Mask within = mask;
    for (int32_t i = 0; i < bytes(); ++i) {
      if (mask[i] < 0) continue;
      const int32_t to = i / kLaneBytes;
      const int32_t from = mask[i] / kLaneBytes;
      const int32_t input = lanes[0][to] == kAny || lanes[0][to] == from ? 0 : 1;
      if (lanes[input][to] != kAny && lanes[input][to] != from) return kNoReg;
      lanes[input][to] = from;
      within[i] = input * bytes() + to * kLaneBytes + mask[i] % kLaneBytes;
    }
    const Reg first = Select(a, b, Narrowed(lanes[0], kLaneBytes));
    return Select(first, Select(a, b, Narrowed(lanes[1], kLaneBytes)), within);
  }

  // Interleaving and its inverse work within lanes once the two middle quadwords change places.
  Reg BySwappingMiddle(Reg a, Reg b, const Mask& mask) {
    const auto swapped = [](int32_t i) { return ((i ^ i >> 1) & 8) != 0 ? i ^ 24 : i; };
    const auto swap = [&](Reg reg) { return Emit(X86::VPERMQYri, reg, Immediate{0xd8}); };
    const Mask before = MakeMask(32, [&](int32_t i) { return mask[swapped(i)]; });
    if (RepeatedInLanes(before)) return swap(Select(a, b, before));
    const Mask after =
        MakeMask(32, [&](int32_t i) { return mask[i] < 0 ? kAny : swapped(mask[i]); });
    if (!RepeatedInLanes(after)) return kNoReg;
    const Reg first = swap(a);
    return Select(first, a == b ? first : swap(b), after);
  }

  Reg AcrossLanes(Reg a, Reg b, const Mask& mask) {
    const bool stays_in_lanes = Matches(mask, [&](int32_t i) {
      return mask[i] < 0 || mask[i] % bytes() / kLaneBytes == i / kLaneBytes ? mask[i] : kAny;
    });
    const auto dwords = Widened(mask, 4);
    if (bytes() == 32) {
      if (const auto lanes = Widened(mask, kLaneBytes);
          lanes && (!stays_in_lanes || HasZeros(mask))) {
        auto field = [&](int32_t i) { return (*lanes)[i] < 0 ? 8 : (*lanes)[i]; };
        if (field(0) % 2 == 0 && field(1) % 2 == 0 && std::max(field(0), field(1)) < 8) {
          return s_.Concat(type_, field(0) == 0 ? a : b, field(1) == 0 ? a : b);
        }
        return Emit(X86::VPERM2F128rri, a, b, Immediate{field(0) | field(1) << 4});
      }
      if (dwords && a != b &&
          Matches(mask, [&](int32_t i) { return mask[i] < 0 ? kAny : (mask[i] & bytes()) + i; })) {
        return Separately(a, b, mask);
      }
    }
    if (stays_in_lanes && HasBytes())
      return a == b ? PermuteBytes(a, mask) : Separately(a, b, mask);
    if (HasZeros(mask)) return ThenZero(a, b, mask);
    if (bytes() == 32 && has.avx2 && a == b) {
      if (const auto qwords = Widened(mask, 8)) return Emit(X86::VPERMQYri, a, Selectors(*qwords));
      if (dwords)
        return Emit(X86::VPERMDYrr, s_.R(Bytes(*dwords, [](int32_t e) { return std::max(e, 0); })),
                    a);
    }
    Reg result = s_.has.EvexFor(type_) ? PermuteByTable(a, b, mask) : kNoReg;
    if (result == kNoReg && bytes() == 32 && has.avx2) {
      result = BySwappingMiddle(a, b, mask);
      if (result == kNoReg) result = ByMovingLanes(a, b, mask);
      if (result == kNoReg) result = Separately(a, b, mask);
    }
    if (result != kNoReg) return result;
    const Reg low = HalfOfResult(a, b, mask, 0);
    return s_.Concat(type_, low, HalfOfResult(a, b, mask, 1));
  }

  X86Selector& s_;
  const Features& has;  // NOLINT(readability-identifier-naming): reads as a guard.
  Type type_;
};

Reg X86Selector::Shuffle(Type type, const Operand& a, const Operand& b,
                         std::span<const int32_t> mask) {
  const auto lanes = static_cast<int32_t>(type.lanes());
  Mask elements(mask.begin(), mask.end());
  std::array<Reg, 2> inputs{};
  for (int32_t& entry : elements) {
    if (entry < 0) continue;
    const Operand& input = entry < lanes ? a : b;
    const Node* source = input.kind == Operand::Kind::kNode ? &node(input.value) : nullptr;
    if (source != nullptr && source->op == Op::kUndef) {
      entry = kAny;
    } else if (source != nullptr && source->op == Op::kConst && source->imm == 0) {
      entry = kZeroed;
    } else if (inputs[entry / lanes] == kNoReg) {
      inputs[entry / lanes] = R(input);
    }
  }
  return ShuffleSelector(*this, type)
      .Select(inputs[0], inputs[1], Narrowed(elements, static_cast<int32_t>(type.lane_bits() / 8)));
}

}  // namespace dagd::x86
