#include "server/documents/slice.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "server/documents/ir_lexer.h"

namespace dagd {
namespace {

constexpr std::string_view kCompileUnits = "!llvm.dbg.cu";

// Named metadata that bears on the code of any function.
constexpr std::array<std::string_view, 2> kModuleMetadata = {"!llvm.module.flags",
                                                             "!nvvm.annotations"};

// Optional fields of debug info that lead to types and to other functions' nodes.
bool IsPruned(std::string_view node, std::string_view field) {
  const auto is_one_of = [field](std::initializer_list<std::string_view> fields) {
    return std::ranges::contains(fields, field);
  };
  if (node == "!DICompileUnit") {
    return is_one_of({"enums:", "retainedTypes:", "globals:", "imports:", "macros:"});
  }
  if (node == "!DISubprogram") {
    return is_one_of({"scope:", "type:", "containingType:", "templateParams:", "declaration:",
                      "retainedNodes:", "thrownTypes:", "annotations:"});
  }
  return node == "!DILocalVariable" && is_one_of({"type:", "annotations:"});
}

bool IsNumberedNode(const Token& token) {
  return token.HasSigil('!') && CanonicalName(token.text).ends_with('\0');
}

// The first string that runs over the end of its line, in an item that leaves one open.
std::optional<size_t> FindStrayQuote(std::string_view code) {
  IrLexer lexer(code);
  std::optional<size_t> first;
  Token last;
  for (Token token = lexer.Next(); token.kind != Token::kEnd; token = lexer.Next()) {
    if (!first && token.text.contains('\n')) first = lexer.OffsetOf(token);
    last = token;
  }
  if (std::ranges::count(last.text, '"') != 1) return std::nullopt;
  return first.value_or(lexer.OffsetOf(last));
}

}  // namespace

class Slice::Builder {
 public:
  explicit Builder(const IrText& text) : text_(text) {}

  void AddRoot(const ItemRef& item) {
    Add(item, /*with_body=*/true).is_root = true;
    AddNamed(item->name);  // A second definition is a fault.
  }

  void AddModuleSettings() {
    AddNamed("");
    for (const std::string_view name : kModuleMetadata) AddNamed(name);
  }

  void AddAll() {
    prunes_ = false;
    text_.ForEach([&](const ItemRef& item) {
      // An order of uses is right only for the whole module, and has no bearing on the code.
      if (item->code().empty() || item->code().starts_with("uselistorder")) return;
      parts_.push_back({.item = item});
      if (item->kind == IrItem::kGlobal && item->code().contains("blockaddress")) {
        unread_.push_back(parts_.size() - 1);
      }
      if (item->kind == IrItem::kDefinition) indices_[item.get()] = parts_.size() - 1;
    });
  }

  Slice Finish() {
    while (!unread_.empty()) {
      const size_t index = unread_.back();
      unread_.pop_back();
      Read(index);
    }
    if (prunes_) std::ranges::sort(parts_, {}, [](const Part& part) { return part.item->start(); });
    for (const Part& part : parts_) Write(part);
    if (!compile_units_.empty() && !text_.Named(kCompileUnits).empty()) {
      compile_units_.pop_back();
      slice_.text_.append(kCompileUnits).append(" = !{").append(compile_units_).append("}\n");
    }
    return std::move(slice_);
  }

 private:
  struct Part {
    std::string_view code() const { return with_body ? item->code() : item->interface(); }

    ItemRef item;
    bool with_body = false;
    bool is_root = false;
    bool is_compile_unit = false;
    // Overwritten with spaces, so that the rest stays in its columns.
    std::vector<std::pair<size_t, size_t>> blanks;
  };

  Part& Add(const ItemRef& item, bool with_body) {
    const auto [entry, is_new] = indices_.try_emplace(item.get(), parts_.size());
    if (is_new) parts_.push_back({.item = item});
    Part& part = parts_[entry->second];
    if (is_new || (with_body && !part.with_body)) unread_.push_back(entry->second);
    part.with_body |= with_body;
    return part;
  }

  void AddNamed(std::string_view name, bool with_body = false) {
    // Two are enough to show that a symbol is defined twice. Settings and lists add up.
    std::span<const ItemRef> items = text_.Named(name);
    if (name.starts_with('@') || name.starts_with('%') || name.ends_with('\0')) {
      items = items.first(std::min<size_t>(items.size(), 2));
    }
    for (const ItemRef& item : items) {
      if (prunes_ || item->kind == IrItem::kDefinition) Add(item, with_body);
    }
  }

  // Adds what a part refers to. A local value that shares a type's name does no harm.
  void Read(size_t index) {
    const ItemRef item = parts_[index].item;
    IrLexer lexer(parts_[index].code());
    std::string_view node;
    Token previous;
    for (Token token = lexer.Next(); token.kind != Token::kEnd; token = lexer.Next()) {
      const Token before = std::exchange(previous, token);
      const bool is_debug_link = token.kind == Token::kLabel
                                     ? IsPruned(node, token.text)
                                     : token.Is("!dbg") && item->kind != IrItem::kDefinition;
      if (prunes_ && is_debug_link && IsNumberedNode(lexer.Peek())) {
        lexer.Next();
        if (before.Is("(") && lexer.Peek().Is(",")) {
          lexer.Next();
          previous = before;
        }
        parts_[index].blanks.emplace_back(lexer.OffsetOf(before.Is(",") ? before : token),
                                          lexer.offset());
      } else if (token.HasSigil('!') && !IsNumberedNode(token)) {
        if (node.empty()) node = token.text;
      } else if (token.kind == Token::kName) {
        AddNamed(CanonicalName(token.text));
      } else if (token.Is("comdat") && item->name.starts_with('@')) {
        AddNamed('$' + item->name.substr(1));
      } else if (token.Is("blockaddress")) {
        lexer.Next();
        if (const Token function = lexer.Next(); function.HasSigil('@')) {
          AddNamed(CanonicalName(function.text), /*with_body=*/true);
        }
      }
    }
    parts_[index].is_compile_unit = prunes_ && node == "!DICompileUnit";
  }

  void Write(const Part& part) {
    const IrItem& item = *part.item;
    std::string& text = slice_.text_;
    const size_t start = text.size();
    slice_.pieces_.push_back({part.item, start, part.code().size()});
    text += part.code();
    for (const auto& [begin, end] : part.blanks) {
      std::replace_if(
          &text[start + begin], &text[start + end], [](char c) { return c != '\n'; }, ' ');
    }
    if (part.is_compile_unit) compile_units_ += '!' + std::string(PlainName(item.name)) + ',';
    if (item.kind == IrItem::kDefinition) {
      if (!part.with_body) text += " { unreachable }";
      if (part.with_body && !part.is_root) slice_.other_bodies_.push_back(part.item);
      if (part.is_root && !item.is_available_externally) slice_.root_indices_.push_back(functions_);
      functions_ += item.is_available_externally ? 0 : 1;
    }
    text += '\n';
  }

  const IrText& text_;
  bool prunes_ = true;
  std::vector<Part> parts_;
  absl::flat_hash_map<const IrItem*, size_t> indices_;
  std::vector<size_t> unread_;
  std::string compile_units_;
  uint32_t functions_ = 0;
  Slice slice_;
};

Slice Slice::Of(const IrText& text, std::span<const ItemRef> roots) {
  Builder builder(text);
  for (const ItemRef& root : roots) builder.AddRoot(root);
  builder.AddModuleSettings();
  return builder.Finish();
}

Slice Slice::WithoutBodies(const IrText& text) {
  Builder builder(text);
  builder.AddAll();
  return builder.Finish();
}

IrText::Spot Slice::Blame(uint32_t line, uint32_t column, std::string_view message) const {
  if (pieces_.empty()) return {};
  size_t offset = 0;
  for (; line > 1 && offset < text_.size(); --line) offset = text_.find('\n', offset) + 1;
  offset += std::max<uint32_t>(column, 1) - 1;
  auto piece = std::prev(std::ranges::upper_bound(pieces_, offset, {}, &Piece::start));
  // Past an item that is cut short or leaves a string open, the parser stumbles only later.
  for (const Piece& earlier : std::span(pieces_.begin(), piece)) {
    const auto quote = FindStrayQuote(std::string_view(text_).substr(earlier.start, earlier.size));
    if (quote) return {earlier.item, *quote};
  }
  if (offset == piece->start && piece != pieces_.begin() && message.starts_with("expected") &&
      piece->item->kind != IrItem::kLoose) {
    --piece;
  }
  return {piece->item, std::min(offset - piece->start, piece->size)};
}

}  // namespace dagd
