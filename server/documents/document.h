// One open document: its content, and the answers to questions about it.
#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/documents.pb.h"
#include "server/blob.h"
#include "server/documents/checker.h"
#include "server/documents/ir_text.h"

namespace dagd {

// One object serves one thread.
class Document {
 public:
  explicit Document(const v1::OpenDocument& open);

  // Each changes nothing if it fails.
  absl::Status Edit(const v1::EditDocument& edit);
  absl::Status Watch(const v1::WatchFunctions& watch);
  void Configure(const v1::Options& options);

  // Fails only if it is interrupted; the preview itself tells of other problems.
  absl::StatusOr<v1::DocumentPreview> Preview(const v1::FunctionSelector& selector,
                                              const RunDocumentJob& run);
  absl::StatusOr<v1::DocumentSymbols> Symbols(const RunDocumentJob& run) const;
  absl::StatusOr<v1::DocumentFacts> KnownBits(const v1::GetKnownBits& request,
                                              const RunDocumentJob& run) const;
  absl::StatusOr<v1::DocumentOutput> Output(const RunDocumentJob& run) const;

  // Whether a watched function has not been looked at since the last change.
  bool has_stale_previews() const;
  // Looks at one of those. Gives nothing if the client has it already, or on an interruption.
  std::optional<v1::DocumentPreview> RefreshPreview(const RunDocumentJob& run);

  Checker& checker() { return checker_; }
  // Gives them once after each change, when the checker is done.
  std::optional<v1::DocumentDiagnostics> TakeDiagnostics();

  const v1::Options& options() const { return options_; }
  int64_t version() const { return version_; }

  // What it takes of the memory budget.
  uint64_t bytes() const;
  bool has_too_many_items() const { return text_ && text_->item_count() >= kMaxItems; }

 private:
  // What a worker needs in order to compile one function.
  struct Subject {
    Job MakeJob(worker::Task::Kind kind) const;

    std::string name;
    ItemRef item;  // In a text document, with `slice`.
    Slice slice;
    Blob binary;
  };

  struct Watched {
    v1::FunctionSelector selector;
    bool is_stale = true;
    Digest last_sent{};
  };

  struct Shown {
    v1::FunctionPreview preview;
    std::optional<v1::PreviewDiff> diff;
    size_t bytes = 0;
  };

  void ReplaceAll(const std::string& content);
  void Replace(const v1::TextChange& change);
  void Invalidate();
  std::string_view Content(std::string& buffer) const;

  absl::StatusOr<Subject> Select(const v1::FunctionSelector& selector,
                                 const RunDocumentJob& run) const;
  absl::StatusOr<std::string> NameAt(const v1::SourceLine& line, const RunDocumentJob& run) const;
  ItemRef DefinitionAt(Place place) const;

  // Leaves the code in `code`, as the worker has encoded it.
  absl::StatusOr<v1::DocumentPreview> Compile(const v1::FunctionSelector& selector,
                                              const RunDocumentJob& run, std::string& code);
  void AddCode(const std::string& code, v1::DocumentPreview& preview);

  v1::TextRange RangeOf(const ItemRef& item, size_t offset, size_t size) const;
  v1::Problem ProblemOf(const Fault& fault) const;

  const bool counts_utf16_;
  int64_t version_;
  v1::Options options_;
  std::optional<IrText> text_;
  Blob binary_;  // Bitcode or UTF-16, where there is no `text_`.
  Checker checker_;
  bool owes_diagnostics_ = true;
  std::vector<Watched> watched_;
  std::list<Shown> shown_;  // The latest first.
};

v1::Problem ProblemOf(const absl::Status& status);

}  // namespace dagd
