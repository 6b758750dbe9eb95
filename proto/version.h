#pragma once

namespace dagd {

// Of dagc, dagd and their packages.
inline constexpr char kVersion[] = "0.1.0";

}  // namespace dagd
