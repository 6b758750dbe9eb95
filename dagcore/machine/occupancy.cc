#include "dagcore/machine/occupancy.h"

#include <bit>

namespace dagd {

void Occupancy::Reset(const SelectedCode& code, RegMask allocatable) {
  allocatable_ = allocatable;
  positions_ = ReadPosition(code.insts.size());
  const size_t words = positions_ / 64 + 1;
  fixed_.assign(words, Row{});
  starts_.assign(words, Row{});
  if (owners_size_ < size_t{positions_} * kNumPhysical) {
    owners_size_ = size_t{positions_} * kNumPhysical;
    owners_ = std::make_unique_for_overwrite<uint32_t[]>(owners_size_);
  }

  fixed_anywhere_ = 0;
  // Calls clobber alike, so a word's worth of them is marked at once.
  RegMask pending_mask = 0;
  uint32_t pending_word = 0;
  uint64_t pending_bits = 0;
  auto flush = [&] {
    ForEachRegister(pending_mask, [&](uint32_t reg) { fixed_[pending_word][reg] |= pending_bits; });
    pending_bits = 0;
  };

  for (size_t block = 0; block + 1 < code.block_starts.size(); ++block) {
    const uint32_t first = code.block_starts[block];
    std::array<Position, kNumPhysical> live_until{};
    RegMask live = 0;
    for (uint32_t i = code.block_starts[block + 1]; i-- > first;) {
      const Inst& inst = code.insts[i];
      const Position write = WritePosition(i);
      const RegMask written = inst.clobbers | (IsPhysical(inst.def) ? MaskOf(inst.def) : 0);
      const RegMask read = inst.fixed_uses | (IsPhysical(inst.uses[0]) ? MaskOf(inst.uses[0]) : 0);
      if ((written | read) == 0) continue;
      fixed_anywhere_ |= written;
      ForEachRegister(written & live,
                      [&](uint32_t reg) { MarkFixed(reg, {write, live_until[reg]}); });
      if ((written & ~live) != 0) {
        if (written != pending_mask || write / 64 != pending_word) flush();
        pending_mask = written;
        pending_word = write / 64;
        pending_bits |= uint64_t{1} << (write % 64);
      }
      live &= ~written;
      const Position end = write + (inst.has(kTied | kLateUses) ? 1 : 0);
      ForEachRegister(read & ~live, [&](uint32_t reg) { live_until[reg] = end; });
      live |= read;
    }
    ForEachRegister(live,
                    [&](uint32_t reg) { MarkFixed(reg, {ReadPosition(first), live_until[reg]}); });
  }
  flush();
  busy_ = fixed_;
}

void Occupancy::MarkFixed(uint32_t reg, Segment segment) {
  ForEachWord(segment, [&](uint32_t word, uint64_t bits) {
    fixed_[word][reg] |= bits;
    return true;
  });
}

RegMask Occupancy::Scan(const std::vector<Row>& rows, uint32_t bank, Segment segment) const {
  const uint32_t first = bank * kBankSize;
  std::array<uint64_t, kBankSize> taken{};
  auto as_mask = [&] {
    RegMask mask = 0;
    for (uint32_t i = 0; i < kBankSize; ++i) mask |= static_cast<RegMask>(taken[i] != 0) << i;
    return mask << first;
  };
  uint32_t words = 0;
  ForEachWord(segment, [&](uint32_t word, uint64_t bits) {
    for (uint32_t i = 0; i < kBankSize; ++i) taken[i] |= rows[word][first + i] & bits;
    // Under pressure a long segment's answer is known early.
    return ++words % 8 != 0 || (allocatable_ & BankMask(bank) & ~as_mask()) != 0;
  });
  return as_mask();
}

void Occupancy::Take(uint32_t reg, Segment segment, uint32_t owner) {
  ForEachWord(segment, [&](uint32_t word, uint64_t bits) {
    busy_[word][reg] |= bits;
    starts_[word][reg] |= bits & -bits;
    owners_[OwnerSlot(reg, word * 64 + std::countr_zero(bits))] = owner;
    return true;
  });
}

void Occupancy::Release(uint32_t reg, Segment segment) {
  ForEachWord(segment, [&](uint32_t word, uint64_t bits) {
    busy_[word][reg] &= ~bits;
    starts_[word][reg] &= ~bits;
    return true;
  });
}

uint32_t Occupancy::OwnerAt(uint32_t reg, Position position) const {
  const uint64_t up_to_here = starts_[position / 64][reg] << (63 - position % 64);
  return owners_[OwnerSlot(reg, position - std::countl_zero(up_to_here))];
}

}  // namespace dagd
