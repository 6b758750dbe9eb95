// Which physical registers are taken at each position: a bit matrix, so that one pass over a
// segment answers for a whole bank.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "dagcore/machine/liveness.h"

namespace dagd {

class Occupancy {
 public:
  // Starts with the registers that the instructions name or clobber.
  void Reset(const SelectedCode& code, RegMask allocatable);

  // The bank's registers that are taken anywhere in the segment.
  RegMask Busy(uint32_t bank, Segment segment) const { return Scan(busy_, bank, segment); }
  // The same, by the instructions themselves.
  RegMask Fixed(uint32_t bank, Segment segment) const { return Scan(fixed_, bank, segment); }
  RegMask fixed_anywhere() const { return fixed_anywhere_; }

  bool IsFree(uint32_t reg, Segment segment) const {
    bool free = true;
    ForEachWord(segment, [&](uint32_t word, uint64_t bits) {
      return free = (busy_[word][reg] & bits) == 0;
    });
    return free;
  }

  void Take(uint32_t reg, Segment segment, uint32_t owner);
  void Release(uint32_t reg, Segment segment);

  // Calls `visit` with the owner of each segment that overlaps this one, until it returns false.
  // The register must have no fixed use there.
  template <typename Visit>
  bool ForEachOwner(uint32_t reg, Segment segment, Visit visit) const {
    bool going = true;
    if ((busy_[segment.begin / 64][reg] >> (segment.begin % 64) & 1) != 0) {
      going = visit(OwnerAt(reg, segment.begin));
      ++segment.begin;
    }
    if (!going || segment.begin == segment.end) return going;
    ForEachWord(segment, [&](uint32_t word, uint64_t bits) {
      for (bits &= starts_[word][reg]; bits != 0 && going; bits &= bits - 1) {
        going = visit(owners_[OwnerSlot(reg, word * 64 + std::countr_zero(bits))]);
      }
      return going;
    });
    return going;
  }

 private:
  using Row = std::array<uint64_t, kNumPhysical>;

  template <typename Visit>
  static void ForEachWord(Segment segment, Visit visit) {
    const uint32_t last = (segment.end - 1) / 64;
    uint64_t bits = ~uint64_t{0} << (segment.begin % 64);
    for (uint32_t word = segment.begin / 64; word < last; ++word) {
      if (!visit(word, bits)) return;
      bits = ~uint64_t{0};
    }
    visit(last, bits & ~uint64_t{0} >> (63 - (segment.end - 1) % 64));
  }

  RegMask Scan(const std::vector<Row>& rows, uint32_t bank, Segment segment) const;
  size_t OwnerSlot(uint32_t reg, Position position) const {
    return size_t{reg} * positions_ + position;
  }
  uint32_t OwnerAt(uint32_t reg, Position position) const;
  void MarkFixed(uint32_t reg, Segment segment);

  std::vector<Row> busy_;
  std::vector<Row> fixed_;
  std::vector<Row> starts_;  // Where owned segments begin, and each word that one runs into.
  // Read only where `starts_` has a bit, so it is never cleared and mostly never touched.
  std::unique_ptr<uint32_t[]> owners_;
  size_t owners_size_ = 0;
  uint32_t positions_ = 0;
  RegMask fixed_anywhere_ = 0;
  RegMask allocatable_ = 0;
};

}  // namespace dagd
