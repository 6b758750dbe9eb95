// Between the API's messages and the compiler's plain data.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "dagcore/support/error.h"
#include "dagcore/support/options.h"
#include "dagcore/support/stack_use.h"
#include "dagcore/support/view.h"
#include "proto/dagd.pb.h"

namespace dagd {

Options FromProto(const v1::Options& options);

v1::FunctionDag ToProto(DagView view, v1::DagFormat format);
v1::FunctionFacts ToProto(std::vector<KnownBitsFact> facts);
v1::StackUse ToProto(const StackUse& source);
v1::Diagnostic ToProto(const CompileError& error);

absl::StatusCode StatusCodeOf(ErrorKind kind);

}  // namespace dagd
