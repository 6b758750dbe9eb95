// A preview as the rows of an editor's pane. All editors show the same, so it is laid out here.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "proto/documents.pb.h"

namespace dagd::lsp {

struct Row {
  const char* kind;  // As docs/editors.md lists them.
  std::string text = {};
  std::vector<uint32_t> sources = {};  // The lines that it came from, from 0, innermost first.

  bool operator==(const Row& other) const {
    return std::string_view(kind) == other.kind && text == other.text && sources == other.sources;
  }
};

using Listing = std::vector<Row>;

// A comment row for each line of `text`.
void AddComment(Listing& listing, const char* kind, const std::string& text);

// The function's name, and its figures after `target`.
void AddTitle(Listing& listing, const v1::DocumentPreview& preview, const std::string& target);

// Rows refer to lines of `source` or, if that is empty, of the .ll file.
void AddCode(Listing& listing, const v1::DocumentPreview& preview,
             const std::filesystem::path& source);

}  // namespace dagd::lsp
