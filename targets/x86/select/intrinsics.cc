#include "dagcore/support/error.h"
#include "targets/x86/select/selector.h"

namespace dagd::x86 {

Reg X86Selector::SelectIntrinsic(const NodeSpec& root) {
  Unsupported("intrinsic " + std::string(function().string(root.imm)));
}

}  // namespace dagd::x86
