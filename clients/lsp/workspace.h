// What the language server knows, apart from the protocol: the open files, and the cursor.
//
// The editor's, the session's and clang's threads all come in under one lock, and none waits for
// the daemon or for clang while it holds it. The daemon's copy of a .ll file follows each edit.
// That of a C, C++ or CUDA file is clang's latest bitcode, made only while the cursor is in the
// file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "clients/lsp/clang_runner.h"
#include "clients/lsp/document_session.h"
#include "clients/lsp/listing.h"
#include "clients/lsp/text_buffer.h"

namespace dagd::lsp {

// What the workspace tells the editor unasked.
class Editor {
 public:
  virtual void ShowProblems(const std::string& uri, int64_t version,
                            const v1::DocumentDiagnostics& problems) = 0;
  virtual void ShowListing(const std::string& uri, int64_t version, const Listing& listing) = 0;
  virtual void ShowError(const std::string& message) = 0;

 protected:
  ~Editor() = default;
};

struct OpenFile {
  std::string uri;
  std::filesystem::path path;        // Absolute.
  std::optional<Language> language;  // None for LLVM IR.
  int64_t version = 0;
};

// Columns count UTF-16 units. Calls that name a file which is not open do nothing.
class Workspace final : DocumentSession::Listener {
 public:
  // Gets the daemon's answer or failure, or an empty event where there is nothing to ask.
  using Answer = std::function<void(const v1::DocumentEvent&)>;

  Workspace(std::string server, std::string clang, Editor& editor);

  void Open(OpenFile file, std::string_view text);
  void Edit(const std::string& uri, int64_t version, v1::EditDocument edit);
  void Save();
  void Close(const std::string& uri);

  // Shows the function there, now and after each change.
  void MoveCursor(const std::string& uri, const v1::TextPosition& position);
  void StopPreview();
  void SetTarget(Target target);

  // For a .ll file.
  void Ask(v1::DocumentRequest request, Answer answer);

  void StopClang();

 private:
  struct Document {
    OpenFile file;
    TextBuffer text;
    int64_t revision = 0;  // The version of the daemon's copy.
    bool in_daemon = false;

    // For C, C++ and CUDA.
    std::shared_ptr<const std::string> snapshot;  // Of `text`; null after an edit.
    std::optional<ClangResult> build;
  };

  struct Cursor {
    Document* document;
    v1::TextPosition position;
    Document* unit;  // What is compiled: the same, or a source file that includes this header.
    std::optional<uint32_t> watched_line;
    std::optional<v1::TextRange> function;  // Where the one on show is, if that is known.
  };

  void OnEvent(v1::DocumentEvent& event) override;
  void OnLost(const absl::Status& why) override;
  void OnRetry() override;
  void OnBuilt(uint64_t build_number, ClangResult result);
  void OnFailure(Document& document, const v1::Problem& problem);

  Document* Find(const std::string& uri);
  Document& UnitOf(Document& document);
  v1::Options OptionsOf(const Document& document) const;
  void Send(const Document& document, v1::DocumentRequest request);
  void OpenInDaemon(Document& document);
  void CloseInDaemon(Document& document);
  void ForgetCursor();
  void SourcesChanged();
  void Build();
  bool IsUpToDate() const;
  std::filesystem::path SourcePath() const;
  void Watch();

  void ShowPreview(const v1::DocumentPreview& preview);
  void ShowFailure(const std::string& message);
  void AddLeftOut(Listing& listing) const;
  void Show(Listing listing);

  Editor& editor_;
  std::mutex mutex_;  // Guards all below.
  std::map<std::string, Document> documents_;
  std::optional<Cursor> cursor_;
  Target target_;
  int64_t last_revision_ = 0;

  Document* built_ = nullptr;  // The unit of the last run of clang, until a source changes.
  uint64_t build_number_ = 0;
  bool building_ = false;

  std::string last_function_;
  Listing last_code_;  // Stays in view, below the error, while its function is broken.
  Listing shown_;

  std::map<uint64_t, Answer> awaited_;
  uint64_t last_id_ = 0;
  int losses_ = 0;  // Since the daemon last said something.
  std::optional<ClangRunner> clang_;
  DocumentSession& session_;
};

}  // namespace dagd::lsp
