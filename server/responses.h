// Cuts an outcome into messages that stay well under gRPC's default limit.
#pragma once

#include <functional>

#include "proto/dagd.pb.h"
#include "server/job.h"

namespace dagd {

template <typename Response>
using Sink = std::function<void(const Response& response, bool is_last)>;

void StreamDags(const Outcome& outcome, const Sink<v1::DagResponse>& sink);
void StreamFacts(const Outcome& outcome, const Sink<v1::KnownBitsResponse>& sink);
void StreamPreviews(const Outcome& outcome, const v1::PreviewRequest& request,
                    const Sink<v1::PreviewResponse>& sink);
void StreamFile(const Outcome& outcome, const v1::EmitRequest& request,
                const Sink<v1::EmitResponse>& sink);

}  // namespace dagd
