// Tells which bodies of a bitcode file have been seen before, without reading them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "dagcore/build/module_reader.h"

namespace dagd {

using BodyDigest = std::array<uint8_t, 32>;

// For each of the definitions of `reader`, which has opened `ir`: a digest of the body's bits and
// of all that is outside bodies. Empty for text, and for bitcode that is old or laid out unusually.
std::vector<BodyDigest> DigestBodies(std::string_view ir, const ModuleReader& reader);

// Whether what was built of a definition, whose body has since been dropped, depends on no other
// body. Another body can take the address of one of its blocks.
bool FollowsFromBody(const ModuleReader& reader, uint32_t index);

}  // namespace dagd
