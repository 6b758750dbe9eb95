// The words that all forms of a preview share. None holds a control character.
#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "proto/preview.pb.h"

namespace dagd {

// `text` with tabs as spaces, other control characters as \XX, and "..." after `limit` bytes.
std::string OneLine(absl::string_view text, size_t limit = SIZE_MAX);

std::string TitleOf(const v1::FunctionPreview& preview);

// "12 instructions, 40 bytes, ...".
std::string SummaryOf(const v1::CodeStatistics& statistics);

// "a.h:3:9 in inner, inlined at a.c:7:2 in outer".
std::string PlaceOf(const v1::FunctionPreview& preview, uint32_t position);

// "48 89 f8".
std::string BytesOf(const v1::CodeLine& line);

// Its role and demangled names; empty if there is nothing to say.
std::string RemarkOn(const v1::CodeLine& line);

// "\"text\" (5 bytes)".
std::string ValueOf(const v1::PreviewConstant& constant);

}  // namespace dagd
