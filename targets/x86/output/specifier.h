#pragma once

#include <cstdint>

namespace dagd::x86 {

// For ListingOperand::specifier.
enum Specifier : uint16_t {
  kNoSpecifier,
  kPlt,
  kGotPcRel,
  kGotTpOff,
  kTpOff,
  kDtpOff,
  kTlsGd,
  kTlsLd,
};

}  // namespace dagd::x86
