// Puts a stream of responses back together. Each function takes what it needs out of `part`.
#pragma once

#include "proto/dagd.pb.h"

namespace dagd {

void Join(v1::DagResponse& whole, v1::DagResponse& part);
void Join(v1::KnownBitsResponse& whole, v1::KnownBitsResponse& part);
void Join(v1::PreviewResponse& whole, v1::PreviewResponse& part);
void Join(v1::EmitResponse& whole, v1::EmitResponse& part);

}  // namespace dagd
