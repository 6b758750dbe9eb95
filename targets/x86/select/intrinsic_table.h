// The llvm.x86.* intrinsics that come down to one instruction.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace dagd::x86 {

struct Intrinsic {
  // After "llvm.x86.". A final ".*" stands for .128, .256 and .512; "v*" for any count of lanes.
  std::string_view name;
  // All that it needs, with spaces between. EVEX forms below 512 bits also need avx512vl.
  std::string_view features;
  // With AVX, the widest vector among operands and result picks the form.
  uint16_t opcode = 0;
  // A letter for each operand:
  //   x      the next source       0 1    that source          w  both sources
  //   i      the immediate         p      the address          n  a shift count
  //   a c d  rax, rcx, rdx         D      rdi                  z  xmm0
  //   k      a write mask          o      the lanes it keeps   Z  a write mask that zeroes
  //   K      a mask as a source    C      the carry flag       R  a rounding mode, if there is one
  //   v s m  a gather's indexes, their scale, and its mask in a vector
  std::string_view operands;
  // A word for each result: def (the instruction's own), rcx, edx:eax, xmm0, k (the mask), or a
  // condition of the flags. Or ~xmm, for no result and all vector registers overwritten.
  std::string_view results = "def";
};

// The rows for an intrinsic's full name, best first; none if it is unknown.
std::span<const Intrinsic* const> FindIntrinsic(std::string_view name);

}  // namespace dagd::x86
