#include "dagcore/graph/type.h"

namespace dagd {

std::string Type::ToString() const {
  if (is_none()) return "";
  std::string text = is_vector() ? "v" + std::to_string(lanes()) : "";
  if (kind() == Kind::kBFloat) text += 'b';
  text += is_int() ? 'i' : 'f';
  return text + std::to_string(lane_bits());
}

}  // namespace dagd
