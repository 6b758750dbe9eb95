// A preview as the API has it.
#pragma once

#include "dagcore/preview/preview.h"
#include "proto/preview.pb.h"

namespace dagd {

v1::FunctionPreview ToProto(Preview preview);

}  // namespace dagd
