#include "dagcore/graph/op.h"

namespace dagd {

std::string_view OpName(Op op) {
  static constexpr auto kNames = std::to_array<std::string_view>({
#define DAGD_OP(enumerator, name, properties) name,
#include "dagcore/graph/ops.def"
#undef DAGD_OP
  });
  return kNames[static_cast<size_t>(op)];
}

}  // namespace dagd
