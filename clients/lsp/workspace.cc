#include "clients/lsp/workspace.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "llvm/Support/JSON.h"
#include "proto/diagnostic.h"

namespace dagd::lsp {
namespace {

// Applies the change, and rewrites it as the daemon's copy needs it to come out the same.
// Returns whether every line kept its number.
bool Apply(v1::TextChange& change, TextBuffer& text) {
  change.set_content(NormalizeLineEnds(change.content()));
  if (!change.has_range()) {
    text = TextBuffer(change.content());
    return false;
  }
  v1::TextRange& range = *change.mutable_range();
  BytePosition start = text.FromUtf16(range.start().line(), range.start().character());
  BytePosition end = text.FromUtf16(range.end().line(), range.end().character());
  if (end < start) std::swap(start, end);
  for (const auto& [from, to] :
       {std::pair(start, range.mutable_start()), {end, range.mutable_end()}}) {
    to->set_line(from.line);
    to->set_character(text.Utf16Column(from));
  }
  text.Replace(start, end, change.content());
  return start.line == end.line && !change.content().contains('\n');
}

// Not its first or last line, which another function may share.
bool IsInside(uint32_t line, const v1::TextRange& range) {
  return range.start().line() < line && line < range.end().line();
}

// In line tables a function ends with its last code, which is often above its closing brace.
uint32_t LineWithCode(const TextBuffer& text, uint32_t line) {
  constexpr uint32_t kMaxSteps = 20;
  const uint32_t first = line - std::min(line, kMaxSteps);
  while (line > first && text.Line(line).find_first_not_of(" \t});") == std::string_view::npos) {
    --line;
  }
  return line;
}

std::string Explain(const v1::Problem& problem) {
  v1::Diagnostic diagnostic = problem.diagnostic();
  diagnostic.clear_line();
  if (!problem.has_range()) return Describe(diagnostic);
  return absl::StrCat("line ", problem.range().start().line() + 1, ": ", Describe(diagnostic));
}

// Paths and clang's messages may hold any bytes.
std::string AsUtf8(const std::string& text) {
  return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
}

}  // namespace

Workspace::Workspace(std::string server, std::string clang, Editor& editor)
    : editor_(editor),
      clang_(std::in_place, std::move(clang)),
      session_(*new DocumentSession(std::move(server), *this)) {}

void Workspace::Open(OpenFile file, std::string_view text) {
  const std::string uri = file.uri;
  Close(uri);
  const std::lock_guard lock(mutex_);
  Document opened = {.file = std::move(file),
                     .text = TextBuffer(NormalizeLineEnds(text)),
                     .revision = ++last_revision_};
  Document& document = documents_.emplace(uri, std::move(opened)).first->second;
  if (document.file.language) {
    SourcesChanged();
  } else {
    OpenInDaemon(document);
  }
}

void Workspace::Edit(const std::string& uri, int64_t version, v1::EditDocument edit) {
  const std::lock_guard lock(mutex_);
  Document* document = Find(uri);
  if (document == nullptr) return;
  document->file.version = version;
  bool lines_stayed = true;
  for (v1::TextChange& change : *edit.mutable_changes()) {
    lines_stayed &= Apply(change, document->text);
  }
  if (document->file.language) {
    document->snapshot = nullptr;
    SourcesChanged();
    return;
  }
  if (cursor_ && cursor_->document == document && !lines_stayed) {
    cursor_->watched_line.reset();
    cursor_->function.reset();
  }
  document->revision = ++last_revision_;
  if (!document->in_daemon) {
    OpenInDaemon(*document);
    return;
  }
  edit.set_version(document->revision);
  v1::DocumentRequest request;
  *request.mutable_edit() = std::move(edit);
  Send(*document, std::move(request));
}

void Workspace::Save() {
  const std::lock_guard lock(mutex_);
  SourcesChanged();
}

void Workspace::Close(const std::string& uri) {
  const std::lock_guard lock(mutex_);
  Document* document = Find(uri);
  if (document == nullptr) return;
  const bool is_source = document->file.language.has_value();
  if (!is_source) editor_.ShowProblems(uri, document->file.version, {});
  CloseInDaemon(*document);
  if (cursor_ && cursor_->document == document) ForgetCursor();
  if (cursor_ && cursor_->unit == document) cursor_->unit = cursor_->document;
  documents_.erase(uri);
  if (is_source) SourcesChanged();
}

void Workspace::MoveCursor(const std::string& uri, const v1::TextPosition& position) {
  const std::lock_guard lock(mutex_);
  Document* document = Find(uri);
  if (document == nullptr) return;
  if (!cursor_ || cursor_->document != document) {
    ForgetCursor();
    cursor_ = {.document = document, .unit = &UnitOf(*document)};
  }
  cursor_->position = position;
  if (document->file.language && built_ != cursor_->unit) {
    Build();
    return;
  }
  const auto& [watched, function] = std::tie(cursor_->watched_line, cursor_->function);
  const bool is_same_function =
      watched && (*watched == position.line() || (function && IsInside(*watched, *function) &&
                                                  IsInside(position.line(), *function)));
  if (!is_same_function) Watch();
}

void Workspace::StopPreview() {
  const std::lock_guard lock(mutex_);
  ForgetCursor();
  built_ = nullptr;
}

void Workspace::SetTarget(Target target) {
  const std::lock_guard lock(mutex_);
  target_ = std::move(target);
  for (auto& [uri, document] : documents_) {
    if (document.file.language || !document.in_daemon) continue;
    v1::DocumentRequest request;
    *request.mutable_configure()->mutable_options() = OptionsOf(document);
    Send(document, std::move(request));
  }
  SourcesChanged();
  Watch();  // The title changes even if the code does not.
}

void Workspace::Ask(v1::DocumentRequest request, Answer answer) {
  const std::lock_guard lock(mutex_);
  Document* document = Find(request.document());
  if (document == nullptr || document->file.language) {
    answer({});
    return;
  }
  OpenInDaemon(*document);
  request.set_id(++last_id_);
  awaited_[last_id_] = std::move(answer);
  session_.Send(std::move(request));
}

void Workspace::StopClang() {
  StopPreview();
  clang_.reset();
}

void Workspace::OnEvent(v1::DocumentEvent& event) {
  const std::lock_guard lock(mutex_);
  losses_ = 0;
  if (auto awaited = awaited_.extract(event.id())) {
    awaited.mapped()(event);
    return;
  }
  Document* document = Find(event.document());
  if (document == nullptr) return;
  if (event.has_failure()) OnFailure(*document, event.failure());
  if (event.version() != document->revision) return;
  if (event.has_diagnostics() && !document->file.language) {
    editor_.ShowProblems(document->file.uri, document->file.version, event.diagnostics());
  } else if (event.has_preview() && cursor_ && cursor_->unit == document && IsUpToDate()) {
    ShowPreview(event.preview());
  }
}

// The daemon refused a request, so its copy may differ. The next edit sends all of the text.
void Workspace::OnFailure(Document& document, const v1::Problem& problem) {
  // What followed the refused request finds no document, which is no news.
  if (problem.code() == static_cast<int>(absl::StatusCode::kNotFound)) return;
  CloseInDaemon(document);
  if (cursor_ && cursor_->unit == &document) ShowFailure(Explain(problem));
  if (document.file.language) return;
  v1::DocumentDiagnostics problems;
  *problems.add_problems() = problem;
  editor_.ShowProblems(document.file.uri, document.file.version, problems);
}

void Workspace::OnLost(const absl::Status& why) {
  const std::lock_guard lock(mutex_);
  session_.DropQueue();
  for (auto& [uri, document] : documents_) document.in_daemon = false;
  const std::string message = AsUtf8(std::string(why.message()));
  v1::DocumentEvent failed;
  failed.mutable_failure()->set_code(static_cast<int>(why.code()));
  failed.mutable_failure()->mutable_diagnostic()->set_message(message);
  for (const auto& [id, answer] : std::exchange(awaited_, {})) answer(failed);
  if (cursor_) ShowFailure(message);
  // A daemon that is back at the first try is not worth an interruption.
  if (++losses_ == 2) editor_.ShowError(message);
}

void Workspace::OnRetry() {
  const std::lock_guard lock(mutex_);
  for (auto& [uri, document] : documents_) {
    if (!document.file.language || (cursor_ && cursor_->unit == &document)) OpenInDaemon(document);
  }
}

void Workspace::OnBuilt(uint64_t build_number, ClangResult result) {
  const std::lock_guard lock(mutex_);
  if (build_number != build_number_ || built_ == nullptr) return;
  building_ = false;
  Document& unit = *built_;
  // A fatal error hides the headers after it.
  if (!result.status.ok() && unit.build) result.headers.merge(unit.build->headers);
  unit.build = std::move(result);
  if (!unit.build->status.ok()) {
    if (cursor_ && cursor_->unit == &unit) ShowFailure(std::string(unit.build->status.message()));
    return;
  }
  unit.revision = ++last_revision_;
  if (!unit.in_daemon) {
    OpenInDaemon(unit);
    return;
  }
  // Unwatched, so that the steps in between make no previews to be compared with.
  v1::DocumentRequest request;
  request.mutable_watch();
  Send(unit, request);
  *request.mutable_configure()->mutable_options() = OptionsOf(unit);
  Send(unit, request);
  request.mutable_edit()->set_version(unit.revision);
  request.mutable_edit()->add_changes()->set_content(unit.build->bitcode);
  Send(unit, std::move(request));
  Watch();
}

Workspace::Document* Workspace::Find(const std::string& uri) {
  const auto found = documents_.find(uri);
  return found == documents_.end() ? nullptr : &found->second;
}

// A header's templates and macros become code only in a file that uses them.
Workspace::Document& Workspace::UnitOf(Document& document) {
  Document* unit = &document;
  if (!document.file.language || LanguageOfSource(document.file.path)) return *unit;
  for (auto& [uri, other] : documents_) {
    const bool includes_it = other.build && other.build->FindHeader(document.file.path);
    if (includes_it && LanguageOfSource(other.file.path) &&
        (unit == &document || other.revision > unit->revision)) {
      unit = &other;
    }
  }
  return *unit;
}

v1::Options Workspace::OptionsOf(const Document& document) const {
  v1::Options options;
  if (target_.intel_syntax) options.set_asm_syntax(v1::Options::INTEL);
  if (document.build) {
    options.set_opt_level(document.build->opt_level);
    if (document.build->position_independent) options.set_relocation_model(v1::Options::PIC);
  } else {
    options.set_triple(target_.triple);
    options.set_cpu(target_.cpu);
    options.set_override_cpu(!target_.cpu.empty());
  }
  return options;
}

void Workspace::Send(const Document& document, v1::DocumentRequest request) {
  request.set_document(document.file.uri);
  session_.Send(std::move(request));
}

void Workspace::OpenInDaemon(Document& document) {
  const bool has_ir = !document.file.language || (document.build && document.build->status.ok());
  if (document.in_daemon || !has_ir) return;
  document.in_daemon = true;
  v1::DocumentRequest request;
  v1::OpenDocument& open = *request.mutable_open();
  open.set_content(document.build ? document.build->bitcode : document.text.Text());
  open.set_version(document.revision);
  *open.mutable_options() = OptionsOf(document);
  open.set_position_unit(v1::UTF16);
  Send(document, std::move(request));
  if (cursor_ && cursor_->unit == &document) Watch();
}

void Workspace::CloseInDaemon(Document& document) {
  if (!std::exchange(document.in_daemon, false)) return;
  v1::DocumentRequest request;
  request.mutable_close();
  Send(document, std::move(request));
}

void Workspace::ForgetCursor() {
  if (cursor_ && cursor_->unit->in_daemon) {
    v1::DocumentRequest request;
    request.mutable_watch();
    Send(*cursor_->unit, std::move(request));
  }
  cursor_.reset();
  last_code_.clear();
  shown_.clear();
}

void Workspace::SourcesChanged() {
  built_ = nullptr;
  if (cursor_ && cursor_->document->file.language) Build();
}

void Workspace::Build() {
  built_ = cursor_->unit;
  building_ = true;
  ClangJob job = {.file = built_->file.path, .language = *built_->file.language, .target = target_};
  for (auto& [uri, document] : documents_) {
    if (!document.file.language) continue;
    if (!document.snapshot) document.snapshot = std::make_shared<std::string>(document.text.Text());
    job.open_files[document.file.path] = document.snapshot;
  }
  job.done = [this, number = ++build_number_](ClangResult result) {
    OnBuilt(number, std::move(result));
  };
  clang_->Start(std::move(job));
}

// Whether the daemon's copy of the cursor's unit stands for the editor's text.
bool Workspace::IsUpToDate() const {
  const Document& unit = *cursor_->unit;
  return !unit.file.language || (built_ == &unit && !building_ && unit.build->status.ok());
}

// The cursor's file, as its unit's line tables name it.
std::filesystem::path Workspace::SourcePath() const {
  const std::filesystem::path& path = cursor_->document->file.path;
  if (cursor_->unit == cursor_->document) return path;
  return cursor_->unit->build->FindHeader(path).value_or(path);
}

void Workspace::Watch() {
  if (!cursor_ || !IsUpToDate()) return;
  if (!cursor_->unit->in_daemon) {
    OpenInDaemon(*cursor_->unit);
    return;
  }
  cursor_->watched_line = cursor_->position.line();
  v1::DocumentRequest request;
  v1::FunctionSelector& selector = *request.mutable_watch()->add_functions();
  if (cursor_->document->file.language) {
    selector.mutable_source()->set_file(AsUtf8(SourcePath()));
    selector.mutable_source()->set_line(
        LineWithCode(cursor_->document->text, cursor_->position.line()) + 1);
  } else {
    *selector.mutable_position() = cursor_->position;
  }
  Send(*cursor_->unit, std::move(request));
}

void Workspace::ShowPreview(const v1::DocumentPreview& preview) {
  cursor_->function = preview.has_range() ? std::optional(preview.range()) : std::nullopt;
  if (preview.function() != last_function_) last_code_.clear();
  last_function_ = preview.function();
  const bool found_none = preview.function().empty() &&
                          preview.problem().code() == static_cast<int>(absl::StatusCode::kNotFound);
  if (preview.has_problem() && !found_none) {
    ShowFailure(Explain(preview.problem()));
    return;
  }
  const std::optional<ClangResult>& build = cursor_->unit->build;
  Listing listing;
  if (found_none) {
    AddComment(listing, "note", "No code at the cursor.");
    if (build && !LanguageOfSource(cursor_->unit->file.path)) {
      AddComment(listing, "note", "For a header, first preview a file that uses it.");
    }
  } else {
    AddTitle(listing, preview, build ? build->description : target_.cpu);
  }
  AddLeftOut(listing);
  AddCode(listing, preview, build ? SourcePath() : "");
  if (!found_none) last_code_ = listing;
  Show(std::move(listing));
}

void Workspace::ShowFailure(const std::string& message) {
  Listing listing;
  AddComment(listing, "error", message);
  if (last_code_.empty()) AddLeftOut(listing);
  for (const Row& row : last_code_) listing.push_back({"stale", row.text});
  Show(std::move(listing));
}

void Workspace::AddLeftOut(Listing& listing) const {
  const std::optional<ClangResult>& build = cursor_->unit->build;
  if (!build || build->left_out.empty()) return;
  AddComment(listing, "warning", "Left out: " + absl::StrJoin(build->left_out, ", "));
}

void Workspace::Show(Listing listing) {
  if (listing == shown_) return;
  shown_ = std::move(listing);
  editor_.ShowListing(cursor_->document->file.uri, cursor_->document->file.version, shown_);
}

}  // namespace dagd::lsp
