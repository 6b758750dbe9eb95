// Compares two versions of a function's code.
#pragma once

#include "proto/preview.pb.h"

namespace dagd {

// Also gives the numbered labels of `after` the names that they have in `before`, so that an edit
// to a block does not rename it.
v1::PreviewDiff DiffPreviews(const v1::FunctionPreview& before, v1::FunctionPreview& after);

}  // namespace dagd
