#include "server/documents/document.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "dagcore/support/stage.h"
#include "proto/diagnostic.h"
#include "proto/preview_diff.h"
#include "server/documents/ir_lexer.h"
#include "server/text.h"

namespace dagd {
namespace {

constexpr int kMaxWatchedFunctions = 16;
constexpr size_t kMaxShownFunctions = 2 * kMaxWatchedFunctions;
constexpr size_t kMaxProblems = 1000;

bool IsUtf8OrAscii(std::string_view content) {
  return !IsBitcode(content) && !content.starts_with("\xFF\xFE") &&
         !content.starts_with("\xFE\xFF");
}

Place FromProto(const v1::TextPosition& position) {
  return {position.line(), position.character()};
}

void Fill(Place place, v1::TextPosition& position) {
  position.set_line(place.line);
  position.set_character(place.character);
}

std::string NameOf(const IrItem& item) { return ToUtf8(std::string(PlainName(item.name))); }

// The token that holds or ends at `offset`; at the end of the item, its last one.
std::string_view TokenAt(const IrItem& item, size_t offset) {
  IrLexer lexer(item.code());
  Token token = lexer.Next();
  while (lexer.offset() <= offset && lexer.offset() < item.code_size) token = lexer.Next();
  return token.text;
}

std::optional<v1::DocumentSymbol::Kind> SymbolKindOf(const IrItem& item) {
  if (item.name.empty()) return std::nullopt;
  switch (item.kind) {
    case IrItem::kDefinition:
      return v1::DocumentSymbol::FUNCTION;
    case IrItem::kDeclaration:
      return v1::DocumentSymbol::DECLARATION;
    case IrItem::kGlobal:
      return v1::DocumentSymbol::GLOBAL;
    case IrItem::kType:
      return v1::DocumentSymbol::TYPE;
    default:
      return std::nullopt;
  }
}

absl::Status NotFound(std::string message) {
  return StatusOf(absl::StatusCode::kNotFound, MakeDiagnostic(std::move(message)));
}

}  // namespace

v1::Problem ProblemOf(const absl::Status& status) {
  v1::Problem problem;
  problem.set_code(status.raw_code());
  *problem.mutable_diagnostic() = DiagnosticOf(status);
  return problem;
}

Job Document::Subject::MakeJob(worker::Task::Kind kind) const {
  Job job;
  job.task.set_kind(kind);
  if (item != nullptr) {
    job.ir = slice.text();
    job.indices = slice.root_indices();
  } else {
    job.ir = *binary;
    job.function = name;
  }
  return job;
}

Document::Document(const v1::OpenDocument& open)
    : counts_utf16_(open.position_unit() == v1::UTF16),
      version_(open.version()),
      options_(open.options()) {
  ReplaceAll(open.content());
}

absl::Status Document::Edit(const v1::EditDocument& edit) {
  if (edit.version() <= version_) {
    return absl::InvalidArgumentError(
        absl::StrCat("version ", edit.version(), " is not after version ", version_));
  }
  bool is_text = text_.has_value();
  for (const v1::TextChange& change : edit.changes()) {
    if (!change.has_range()) {
      is_text = IsUtf8OrAscii(change.content());
    } else if (!is_text) {
      return absl::InvalidArgumentError("bitcode and UTF-16 can only be replaced whole");
    } else if (FromProto(change.range().end()) < FromProto(change.range().start())) {
      return absl::InvalidArgumentError("a range ends before it starts");
    }
  }
  for (const v1::TextChange& change : edit.changes()) {
    if (has_too_many_items()) break;
    if (change.has_range()) {
      Replace(change);
    } else {
      ReplaceAll(change.content());
    }
  }
  version_ = edit.version();
  Invalidate();
  return absl::OkStatus();
}

absl::Status Document::Watch(const v1::WatchFunctions& watch) {
  if (watch.functions_size() > kMaxWatchedFunctions) {
    return absl::ResourceExhaustedError(
        absl::StrCat("at most ", kMaxWatchedFunctions, " functions of a document can be watched"));
  }
  watched_.clear();
  for (const v1::FunctionSelector& selector : watch.functions()) watched_.push_back({selector});
  return absl::OkStatus();
}

void Document::Configure(const v1::Options& options) {
  options_ = options;
  checker_.Start(text_ ? &*text_ : nullptr, binary_);
  Invalidate();
}

void Document::ReplaceAll(const std::string& content) {
  if (!IsUtf8OrAscii(content)) {
    text_.reset();
    binary_ = MakeBlob(content);
    checker_.Start(nullptr, binary_);
  } else if (text_) {
    checker_.Note(text_->ReplaceAll(content));
  } else {
    binary_ = nullptr;
    text_.emplace(counts_utf16_).ReplaceAll(content);
    checker_.Start(&*text_, nullptr);
  }
}

void Document::Replace(const v1::TextChange& change) {
  const Place start = FromProto(change.range().start());
  const Place end = FromProto(change.range().end());
  const Place new_end = start + text_->ExtentOf(change.content());
  checker_.Note(text_->Replace(start, end, change.content()));
  for (Watched& watched : watched_) {
    if (!watched.selector.has_position()) continue;
    Place place = FromProto(watched.selector.position());
    if (place >= end) {
      const uint32_t lines = place.line - end.line;
      place = new_end + Place{lines, place.character - (lines == 0 ? end.character : 0)};
    } else if (place > start) {
      place = std::min(place, new_end);
    }
    Fill(place, *watched.selector.mutable_position());
  }
}

void Document::Invalidate() {
  owes_diagnostics_ = true;
  for (Watched& watched : watched_) watched.is_stale = true;
}

std::string_view Document::Content(std::string& buffer) const {
  if (!text_) return *binary_;
  buffer = text_->ToString();
  return buffer;
}

absl::StatusOr<Document::Subject> Document::Select(const v1::FunctionSelector& selector,
                                                   const RunDocumentJob& run) const {
  Subject subject{.name = selector.name(), .binary = binary_};
  if (selector.has_position()) {
    if (!text_) return absl::InvalidArgumentError("only a text document has positions");
    subject.item = DefinitionAt(FromProto(selector.position()));
    if (subject.item == nullptr) return NotFound("no function is defined here");
  } else if (selector.has_source()) {
    auto name = NameAt(selector.source(), run);
    if (!name.ok()) return name.status();
    subject.name = *std::move(name);
  } else if (subject.name.empty()) {
    return absl::InvalidArgumentError("a function needs a name, a position or a source line");
  }
  if (!text_) return subject;
  // As it stands, else as a number or with escapes.
  for (const std::string& name : {'@' + subject.name, CanonicalName('@' + subject.name)}) {
    for (const ItemRef& item : text_->Named(name)) {
      if (subject.item == nullptr && item->kind == IrItem::kDefinition) subject.item = item;
    }
  }
  if (subject.item == nullptr) {
    return NotFound("the module defines no function '" + subject.name + "'");
  }
  subject.name = NameOf(*subject.item);
  if (subject.item->is_available_externally) {
    return NotFound("'" + subject.name + "' is available_externally, so it gets no code");
  }
  subject.slice = Slice::Of(*text_, {&subject.item, 1});
  return subject;
}

absl::StatusOr<std::string> Document::NameAt(const v1::SourceLine& line,
                                             const RunDocumentJob& run) const {
  std::string buffer;
  Job job{.ir = Content(buffer)};
  job.task.set_kind(worker::Task::NAMES);
  job.task.set_source_file(line.file());
  job.task.set_source_line(line.line());
  const auto outcome = run(std::move(job));
  if (!outcome.ok()) return outcome.status();
  if (outcome->answer.functions().empty()) return NotFound("no function has code for this line");
  return outcome->answer.functions(0).name();
}

ItemRef Document::DefinitionAt(Place place) const {
  // The blanks before an indented `define` belong to the item above.
  for (const uint32_t character : {place.character, std::numeric_limits<uint32_t>::max()}) {
    const auto [item, offset] = text_->Find({place.line, character});
    if (item->kind == IrItem::kDefinition && offset <= item->code_size) return item;
  }
  return nullptr;
}

absl::StatusOr<v1::DocumentPreview> Document::Compile(const v1::FunctionSelector& selector,
                                                      const RunDocumentJob& run,
                                                      std::string& code) {
  v1::DocumentPreview preview;
  const auto subject = Select(selector, run);
  auto outcome = subject.ok() ? run(subject->MakeJob(worker::Task::PREVIEW)) : subject.status();
  if (IsInterrupted(outcome.status())) return outcome.status();
  if (outcome.ok() && outcome->answer.functions().empty()) outcome = NotFound("it gets no code");
  if (outcome.ok()) {
    code = std::move(*outcome->answer.mutable_functions(0)->mutable_result());
    preview.set_cache_hit(outcome->answer.functions(0).cache_hit());
  } else {
    *preview.mutable_problem() = dagd::ProblemOf(outcome.status());
  }
  if (!subject.ok()) return preview;
  const auto& [name, item, slice, binary] = *subject;
  if (item != nullptr || !absl::IsNotFound(outcome.status())) preview.set_function(name);
  if (item == nullptr) return preview;
  *preview.mutable_range() = RangeOf(item, 0, item->code_size);
  checker_.Record(item, slice, outcome.status());
  if (!outcome.ok()) {
    *preview.mutable_problem() = ProblemOf(Locate(outcome.status(), *text_, slice, item));
  }
  return preview;
}

void Document::AddCode(const std::string& code, v1::DocumentPreview& preview) {
  if (preview.has_problem()) return;
  v1::FunctionPreview& now = *preview.mutable_preview();
  now.ParseFromString(code);
  now.set_name(preview.function());
  now.set_cache_hit(preview.cache_hit());
  if (text_) now.set_ir_first_line(preview.range().start().line() + 1);

  auto shown = std::ranges::find(shown_, now.name(), [](Shown& s) { return s.preview.name(); });
  if (shown == shown_.end()) {
    shown = shown_.emplace(shown);
  } else if (v1::PreviewDiff diff = DiffPreviews(shown->preview, now); diff.hunks_size() != 0) {
    shown->diff = std::move(diff);
  }
  if (shown->diff) *preview.mutable_diff() = *shown->diff;
  shown->preview = now;
  // Decoded, a message of many small parts takes several times the room.
  constexpr size_t kDecodedBytesPerByte = 6;
  shown->bytes = kDecodedBytesPerByte * (code.size() + preview.diff().ByteSizeLong());
  shown_.splice(shown_.begin(), shown_, shown);
  if (shown_.size() > kMaxShownFunctions) shown_.pop_back();
}

absl::StatusOr<v1::DocumentPreview> Document::Preview(const v1::FunctionSelector& selector,
                                                      const RunDocumentJob& run) {
  std::string code;
  auto preview = Compile(selector, run, code);
  if (preview.ok()) AddCode(code, *preview);
  return preview;
}

bool Document::has_stale_previews() const {
  return std::ranges::any_of(watched_, &Watched::is_stale);
}

std::optional<v1::DocumentPreview> Document::RefreshPreview(const RunDocumentJob& run) {
  Watched& watched = *std::ranges::find(watched_, true, &Watched::is_stale);
  std::string code;
  auto preview = Compile(watched.selector, run, code);
  if (!preview.ok()) return std::nullopt;
  watched.is_stale = false;
  const Digest digest = DigestOf({code, preview->function(), preview->range().SerializeAsString(),
                                  preview->problem().SerializeAsString()});
  if (std::exchange(watched.last_sent, digest) == digest) return std::nullopt;
  AddCode(code, *preview);
  return *std::move(preview);
}

absl::StatusOr<v1::DocumentSymbols> Document::Symbols(const RunDocumentJob& run) const {
  v1::DocumentSymbols symbols;
  if (!text_) {
    Job job{.ir = *binary_};
    job.task.set_kind(worker::Task::NAMES);
    const auto outcome = run(std::move(job));
    if (!outcome.ok()) return outcome.status();
    for (const auto& entry : outcome->answer.functions()) {
      symbols.add_symbols()->set_name(entry.name());
    }
    return symbols;
  }
  text_->ForEach([&](const ItemRef& item) {
    const auto kind = SymbolKindOf(*item);
    if (!kind) return;
    v1::DocumentSymbol& symbol = *symbols.add_symbols();
    symbol.set_name(NameOf(*item));
    symbol.set_kind(*kind);
    *symbol.mutable_range() = RangeOf(item, 0, item->code_size);
    *symbol.mutable_name_range() = RangeOf(item, item->name_offset, item->name_size);
  });
  return symbols;
}

absl::StatusOr<v1::DocumentFacts> Document::KnownBits(const v1::GetKnownBits& request,
                                                      const RunDocumentJob& run) const {
  const auto subject = Select(request.function(), run);
  if (!subject.ok()) return subject.status();
  v1::DocumentFacts facts;
  Job job = subject->MakeJob(worker::Task::KNOWN_BITS);
  job.task.set_stage(static_cast<uint32_t>(Stage::kBuild));
  job.task.set_explain(request.explain());
  *job.task.mutable_values() = request.values();
  if (request.values().empty() && request.function().has_position()) {
    const auto [item, offset] = text_->Find(FromProto(request.function().position()));
    const std::string_view token = TokenAt(*item, offset);
    const size_t start = token.data() - item->text.data();
    if (item == subject->item && start <= offset && token.size() > 1 && token.starts_with('%')) {
      job.task.add_values(ToUtf8(std::string(PlainName(CanonicalName(token)))));
      *facts.mutable_range() = RangeOf(item, start, token.size());
    }
  }
  const auto outcome = run(std::move(job));
  if (!outcome.ok()) {
    if (!text_ || DiagnosticOf(outcome.status()).line() == 0) return outcome.status();
    const Fault fault = Locate(outcome.status(), *text_, subject->slice, subject->item);
    return StatusOf(outcome.status().code(), ProblemOf(fault).diagnostic());
  }
  for (const auto& entry : outcome->answer.functions()) {
    facts.mutable_function()->ParseFromString(entry.result());
    facts.mutable_function()->set_name(subject->name);
    facts.mutable_function()->set_cache_hit(entry.cache_hit());
  }
  return facts;
}

absl::StatusOr<v1::DocumentOutput> Document::Output(const RunDocumentJob& run) const {
  std::string buffer;
  auto outcome = run({.ir = Content(buffer)});
  if (!outcome.ok()) return outcome.status();
  v1::DocumentOutput output;
  output.set_data(std::move(*outcome->answer.mutable_output()));
  for (const auto& entry : outcome->answer.functions()) {
    v1::EmittedFunction& function = *output.add_functions();
    function.set_name(entry.name());
    function.set_cache_hit(entry.cache_hit());
  }
  return output;
}

std::optional<v1::DocumentDiagnostics> Document::TakeDiagnostics() {
  if (!checker_.is_done() || !std::exchange(owes_diagnostics_, false)) return std::nullopt;
  v1::DocumentDiagnostics diagnostics;
  for (const Fault& fault : checker_.Faults()) {
    if (diagnostics.problems_size() == kMaxProblems) break;
    *diagnostics.add_problems() = ProblemOf(fault);
  }
  return diagnostics;
}

uint64_t Document::bytes() const {
  constexpr uint64_t kBytesPerItem = 320;  // The object, its name and its places in the tables.
  uint64_t bytes = sizeof *this + options_.ByteSizeLong();
  bytes += text_ ? text_->size() + kBytesPerItem * text_->item_count() : binary_->size();
  for (const Watched& watched : watched_) bytes += watched.selector.ByteSizeLong();
  for (const Shown& shown : shown_) bytes += shown.bytes;
  return bytes;
}

v1::TextRange Document::RangeOf(const ItemRef& item, size_t offset, size_t size) const {
  v1::TextRange range;
  const Place start = text_->PlaceOf({item, offset});
  Fill(start, *range.mutable_start());
  Fill(start + text_->ExtentOf(item->code().substr(offset, size)), *range.mutable_end());
  return range;
}

v1::Problem Document::ProblemOf(const Fault& fault) const {
  v1::Problem problem = dagd::ProblemOf(fault.status);
  const auto& [item, offset] = fault.spot;
  if (item == nullptr) return problem;
  const std::string_view token = TokenAt(*item, offset);
  const size_t start = token.data() - item->text.data();
  *problem.mutable_range() = RangeOf(item, start, std::min(token.find('\n'), token.size()));

  v1::Diagnostic& diagnostic = *problem.mutable_diagnostic();
  const bool is_function = item->kind == IrItem::kDefinition;
  diagnostic.set_function(is_function ? MakeDiagnostic("", NameOf(*item)).function() : "");
  diagnostic.set_line(problem.range().start().line() + 1);
  diagnostic.set_column(problem.range().start().character() + 1);
  return problem;
}

}  // namespace dagd
