#include "dagcore/support/error.h"

namespace dagd {

void Fail(ErrorKind kind, const std::string& message) { throw CompileError(kind, message); }

void Unsupported(const std::string& construct) {
  Fail(ErrorKind::kUnsupported, "unsupported: " + construct);
}

void InternalError(const std::string& message) { Fail(ErrorKind::kInternal, message); }

}  // namespace dagd
