// Which GPU and PTX version to compile for.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace dagd::nvptx {

struct Gpu {
  // From a name such as "sm_90a" and features such as "+ptx80". Either may be empty; the last
  // version wins.
  static Gpu From(std::string_view cpu, std::string_view features);

  std::string Name() const;
  // Refuses `construct` unless this is at least `least_sm` and `least_ptx`.
  void Require(uint32_t least_sm, uint32_t least_ptx, std::string_view construct) const;

  friend auto operator<=>(const Gpu&, const Gpu&) = default;

  uint16_t sm = 0;
  uint16_t variant = 0;  // 'a', 'f' or none.
  uint16_t ptx = 0;      // Ten times the version.
  // Takes a sequentially consistent read-modify-write for CUDA's atomicAdd and its kin, which are
  // relaxed and of device scope. clang writes the same IR for both.
  uint16_t relaxes_rmw = 0;
};

}  // namespace dagd::nvptx
