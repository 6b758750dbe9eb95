#include "dagcore/support/error.h"
#include "targets/x86/select/selector.h"

namespace dagd::x86 {

Reg X86Selector::SelectAsm(NodeId /*id*/) { Unsupported("inline asm"); }

void X86Selector::TakeAsmResults(NodeId /*id*/) { Unsupported("asm goto"); }

}  // namespace dagd::x86
