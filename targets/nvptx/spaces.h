// NVVM's address spaces, and the PTX state spaces that they stand for.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "dagcore/support/error.h"

namespace dagd::nvptx {

enum Space : uint8_t {
  kGeneric = 0,
  kGlobal = 1,
  kShared = 3,
  kConstant = 4,
  kLocal = 5,
  kClusterShared = 7,
  kParam = 101,
};

inline std::string_view SpaceSuffix(uint32_t space) {
  switch (space) {
    case kGeneric:
      return "";
    case kGlobal:
      return ".global";
    case kShared:
      return ".shared";
    case kConstant:
      return ".const";
    case kLocal:
      return ".local";
    case kClusterShared:
      return ".shared::cluster";
    case kParam:
      return ".param";
    default:
      Unsupported("address space " + std::to_string(space));
  }
}

// PTX has no generic variables: they live in global memory.
constexpr uint32_t HomeOfVariable(uint32_t space) { return space == kGeneric ? +kGlobal : space; }

// The immediate of a space_cast node.
constexpr uint64_t CastImm(uint32_t from, uint32_t to) { return uint64_t{from} << 32 | to; }
constexpr uint32_t CastSource(uint64_t imm) { return imm >> 32; }
constexpr uint32_t CastDestination(uint64_t imm) { return static_cast<uint32_t>(imm); }

}  // namespace dagd::nvptx
