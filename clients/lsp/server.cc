#include "clients/lsp/server.h"

#include <cstdio>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/format.h"
#include "clients/lsp/workspace.h"
#include "llvm/Support/LSP/Transport.h"
#include "proto/version.h"

namespace dagd::lsp {
namespace {

namespace json = llvm::json;
using llvm::lsp::ErrorCode;
using Reply = llvm::lsp::Callback<json::Value>;

// LLVM's own parameter types take only file: URIs, and editors also have untitled documents.
struct Params {
  std::string uri;
  int64_t version = 0;
  std::string language;
  std::string text;
  v1::TextPosition position;
  v1::EditDocument edit;
};

struct TargetParams : Target {};

void Convert(const llvm::lsp::Position& from, v1::TextPosition& to) {
  to.set_line(std::max(from.line, 0));
  to.set_character(std::max(from.character, 0));
}

// NOLINTBEGIN(readability-identifier-naming): LLVM looks for this name.
bool fromJSON(const json::Value& value, Params& params, json::Path path) {
  json::ObjectMapper fields(value, path);
  llvm::lsp::Position position;
  std::vector<llvm::lsp::TextDocumentContentChangeEvent> changes;
  if (!fields || !fields.mapOptional("position", position) ||
      !fields.mapOptional("contentChanges", changes)) {
    return false;
  }
  Convert(position, params.position);
  for (llvm::lsp::TextDocumentContentChangeEvent& change : changes) {
    v1::TextChange& converted = *params.edit.add_changes();
    converted.set_content(std::move(change.text));
    if (!change.range) continue;
    Convert(change.range->start, *converted.mutable_range()->mutable_start());
    Convert(change.range->end, *converted.mutable_range()->mutable_end());
  }
  const json::Value none = nullptr;
  const json::Value* member = value.getAsObject()->get("textDocument");
  json::ObjectMapper document(member != nullptr ? *member : none, path.field("textDocument"));
  return document && document.map("uri", params.uri) &&
         document.mapOptional("version", params.version) &&
         document.mapOptional("languageId", params.language) &&
         document.mapOptional("text", params.text);
}

bool fromJSON(const json::Value& value, TargetParams& target, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.mapOptional("triple", target.triple) &&
         fields.mapOptional("cpu", target.cpu) &&
         fields.mapOptional("intelSyntax", target.intel_syntax);
}
// NOLINTEND(readability-identifier-naming)

json::Value ToJson(const v1::TextRange& range) {
  const auto position = [](const v1::TextPosition& at) {
    return llvm::lsp::Position(at.line(), at.character());
  };
  return llvm::lsp::Range(position(range.start()), position(range.end()));
}

json::Value Text(const std::string& text) {
  return json::isUTF8(text) ? text : json::fixUTF8(text);
}

// None for a language that has no preview.
std::optional<OpenFile> Identify(const Params& params) {
  OpenFile file = {.uri = params.uri, .version = params.version};
  if (auto parsed = llvm::lsp::URIForFile::fromURI(params.uri)) {
    file.path = std::filesystem::path(parsed->file().str()).lexically_normal();
  } else {
    llvm::consumeError(parsed.takeError());
  }
  if (params.language == "llvm" || file.path.extension() == ".ll") return file;
  if (params.language == "c") file.language = Language::kC;
  if (params.language == "cpp") file.language = Language::kCxx;
  if (params.language.starts_with("cuda")) file.language = Language::kCuda;
  if (!file.path.is_absolute()) {
    file.path = absl::StrCat("/untitled-", std::hash<std::string>()(params.uri));
  }
  return file.language ? std::optional(file) : std::nullopt;
}

json::Value Targets() {
  return json::Array{
      json::Object{
          {"triple", "x86_64-unknown-linux-gnu"},
          {"cpus", json::Array{"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4", "native"}}},
      json::Object{
          {"triple", "nvptx64-nvidia-cuda"},
          {"cpus", json::Array{"sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"}}}};
}

json::Value Symbols(const v1::DocumentEvent& event) {
  using llvm::lsp::SymbolKind;
  json::Array symbols;
  for (const v1::DocumentSymbol& symbol : event.symbols().symbols()) {
    const bool is_type = symbol.kind() == v1::DocumentSymbol::TYPE;
    SymbolKind kind = is_type ? SymbolKind::Struct : SymbolKind::Function;
    if (symbol.kind() == v1::DocumentSymbol::GLOBAL) kind = SymbolKind::Variable;
    if (symbol.kind() == v1::DocumentSymbol::DECLARATION) kind = SymbolKind::Interface;
    symbols.push_back(json::Object{{"name", (is_type ? "%" : "@") + Printable(symbol.name())},
                                   {"kind", static_cast<int>(kind)},
                                   {"range", ToJson(symbol.range())},
                                   {"selectionRange", ToJson(symbol.name_range())}});
  }
  return symbols;
}

json::Value Hover(const v1::DocumentEvent& event) {
  const v1::DocumentFacts& facts = event.known_bits();
  if (!facts.has_range() || facts.function().facts().empty()) return nullptr;
  v1::KnownBitsResponse response;
  *response.add_functions() = facts.function();
  // No line of the facts starts with a backtick, so no name can end the block.
  const std::string text = "```text\n" + FormatFacts(response, /*name_functions=*/false) + "```";
  return json::Object{{"contents", json::Object{{"kind", "markdown"}, {"value", text}}},
                      {"range", ToJson(facts.range())}};
}

class Server final : Editor {
 public:
  Server(const std::string& server, const std::string& clang)
      : transport_(stdin, llvm::outs()), handler_(transport_), workspace_(server, clang, *this) {
    handler_.method("initialize", this, &Server::OnInitialize);
    handler_.method("shutdown", this, &Server::OnShutdown);
    handler_.method("textDocument/documentSymbol", this, &Server::OnSymbols);
    handler_.method("textDocument/hover", this, &Server::OnHover);
    handler_.notification("textDocument/didOpen", this, &Server::OnOpen);
    handler_.notification("textDocument/didChange", this, &Server::OnChange);
    handler_.notification("textDocument/didSave", this, &Server::OnSave);
    handler_.notification("textDocument/didClose", this, &Server::OnClose);
    handler_.notification("workspace/didChangeWatchedFiles", this, &Server::OnSave);
    handler_.notification("dagd/cursor", this, &Server::OnCursor);
    handler_.notification("dagd/stopPreview", this, &Server::OnStopPreview);
    handler_.notification("dagd/target", this, &Server::OnTarget);
  }

  int Run() {
    llvm::consumeError(transport_.run(handler_));
    workspace_.StopClang();
    return shut_down_ ? EXIT_SUCCESS : EXIT_FAILURE;
  }

 private:
  using NoParams = llvm::lsp::NoParams;

  void OnInitialize(const NoParams&, Reply reply) {
    const auto incremental = static_cast<int>(llvm::lsp::TextDocumentSyncKind::Incremental);
    json::Object sync{{"openClose", true}, {"change", incremental}, {"save", true}};
    reply(json::Object{
        {"capabilities", json::Object{{"textDocumentSync", std::move(sync)},
                                      {"hoverProvider", true},
                                      {"documentSymbolProvider", true},
                                      {"experimental", json::Object{{"dagdTargets", Targets()}}}}},
        {"serverInfo", json::Object{{"name", "dagc"}, {"version", kVersion}}}});
  }

  void OnShutdown(const NoParams&, Reply reply) {
    shut_down_ = true;
    workspace_.StopPreview();
    reply(nullptr);
  }

  void OnOpen(const Params& params) {
    if (auto file = Identify(params)) workspace_.Open(*std::move(file), params.text);
  }
  void OnChange(const Params& params) { workspace_.Edit(params.uri, params.version, params.edit); }
  void OnSave(const NoParams&) { workspace_.Save(); }
  void OnClose(const Params& params) { workspace_.Close(params.uri); }
  void OnCursor(const Params& params) { workspace_.MoveCursor(params.uri, params.position); }
  void OnStopPreview(const NoParams&) { workspace_.StopPreview(); }
  void OnTarget(const TargetParams& target) { workspace_.SetTarget(target); }

  void OnSymbols(const Params& params, Reply reply) {
    v1::DocumentRequest request;
    request.mutable_get_symbols();
    Ask(params, std::move(request), Symbols, std::move(reply));
  }

  void OnHover(const Params& params, Reply reply) {
    v1::DocumentRequest request;
    *request.mutable_get_known_bits()->mutable_function()->mutable_position() = params.position;
    request.mutable_get_known_bits()->set_explain(true);
    Ask(params, std::move(request), Hover, std::move(reply));
  }

  // Any other failure is on show as a diagnostic, and gives an empty answer.
  void Ask(const Params& params, v1::DocumentRequest request,
           json::Value (*convert)(const v1::DocumentEvent&), Reply reply) {
    request.set_document(params.uri);
    const auto shared = std::make_shared<Reply>(std::move(reply));
    workspace_.Ask(std::move(request), [shared, convert](const v1::DocumentEvent& event) {
      if (event.failure().code() == static_cast<int>(absl::StatusCode::kAborted)) {
        (*shared)(llvm::make_error<llvm::lsp::LSPError>("the document has changed",
                                                        ErrorCode::ContentModified));
      } else {
        (*shared)(convert(event));
      }
    });
  }

  void ShowProblems(const std::string& uri, int64_t version,
                    const v1::DocumentDiagnostics& problems) override {
    json::Array diagnostics;
    for (const v1::Problem& problem : problems.problems()) {
      diagnostics.push_back(
          json::Object{{"range", ToJson(problem.range())},
                       {"severity", static_cast<int>(llvm::lsp::DiagnosticSeverity::Error)},
                       {"source", "dagd"},
                       {"message", problem.diagnostic().message()}});
    }
    Notify(
        "textDocument/publishDiagnostics",
        json::Object{{"uri", uri}, {"version", version}, {"diagnostics", std::move(diagnostics)}});
  }

  void ShowListing(const std::string& uri, int64_t version, const Listing& listing) override {
    json::Array rows;
    rows.reserve(listing.size());
    for (const Row& row : listing) {
      rows.push_back(json::Array{row.kind, Text(row.text), json::Array(row.sources)});
    }
    Notify("dagd/preview",
           json::Object{{"uri", uri}, {"version", version}, {"rows", std::move(rows)}});
  }

  void ShowError(const std::string& message) override {
    Notify("window/showMessage",
           json::Object{{"type", static_cast<int>(llvm::lsp::MessageType::Error)},
                        {"message", "dagd: " + message}});
  }

  // Converts to the value that it holds without copying it.
  struct Message {
    mutable json::Object params;
    explicit operator json::Value() const { return std::move(params); }
  };

  void Notify(llvm::StringLiteral method, json::Object params) {
    handler_.outgoingNotification<Message>(method)({std::move(params)});
  }

  llvm::lsp::JSONTransport transport_;
  llvm::lsp::MessageHandler handler_;
  Workspace workspace_;
  bool shut_down_ = false;
};

}  // namespace

int Serve(const std::string& server, const std::string& clang) {
  static Server& instance = *new Server(server, clang);  // Its threads outlive this call.
  return instance.Run();
}

}  // namespace dagd::lsp
