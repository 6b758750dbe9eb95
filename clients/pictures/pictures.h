// Previews as people read them: text, graphs and a web page.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "proto/preview.pb.h"

namespace dagd {

using Previews = google::protobuf::RepeatedPtrField<v1::FunctionPreview>;

// With `as_diff`, marks lines with + and -, and a function that has no diff is new.
std::string PreviewAsText(const v1::FunctionPreview& preview, bool as_diff);

// These two show `preview.nodes`, which are of one stage.
std::string PreviewAsDot(const v1::FunctionPreview& preview);
// Runs Graphviz.
absl::StatusOr<std::string> PreviewAsSvg(const v1::FunctionPreview& preview);

absl::StatusOr<std::string> PreviewsAsPage(const Previews& previews, absl::string_view title);

}  // namespace dagd
