#include "server/documents/ir_item.h"

#include <utility>

#include "server/documents/ir_lexer.h"

namespace dagd {
namespace {

IrItem::Kind KindOf(const Token& first) {
  if (first.Is("define")) return IrItem::kDefinition;
  if (first.Is("declare")) return IrItem::kDeclaration;
  if (first.HasSigil('@')) return IrItem::kGlobal;
  if (first.HasSigil('%')) return IrItem::kType;
  return first.kind == Token::kWord && !first.Is("attributes") ? IrItem::kSetting : IrItem::kOther;
}

class Splitter {
 public:
  explicit Splitter(std::string_view text) : text_(text), lexer_(text) {}

  std::vector<IrItem> Split() {
    for (Token token = lexer_.Next(); token.kind != Token::kEnd; token = lexer_.Next()) {
      if (items_.size() == kMaxItems) break;
      if (lexer_.StartsItem(token)) {
        Begin(token, KindOf(token));
      } else if (part_ == Part::kAfterBody) {
        Begin(token, IrItem::kLoose);
      }
      if (item_.name_size == 0 && IsItsName(token)) {
        item_.name = CanonicalName(token.text);
        item_.name_offset = lexer_.OffsetOf(token) - start_;
        item_.name_size = token.text.size();
      }
      if (item_.kind == IrItem::kDefinition) FollowDefinition(token);
      item_.code_size = lexer_.offset() - start_;
    }
    Finish(text_.size());
    return std::move(items_);
  }

 private:
  enum class Part : uint8_t {
    kResult,
    kParameters,
    kAttributes,
    kExtras,
    kData,
    kBody,
    kAfterBody
  };

  void Begin(const Token& first, IrItem::Kind kind) {
    Finish(lexer_.OffsetOf(first));
    item_.kind = kind;
    part_ = Part::kResult;
    depth_ = 0;
  }

  void Finish(size_t end) {
    item_.text = text_.substr(start_, end - start_);
    if (item_.header_size == 0) item_.header_size = item_.code_size;
    items_.push_back(std::exchange(item_, {}));
    start_ = end;
  }

  bool IsItsName(const Token& token) const {
    if (item_.kind == IrItem::kLoose || item_.kind == IrItem::kSetting) return false;
    const bool is_function =
        item_.kind == IrItem::kDefinition || item_.kind == IrItem::kDeclaration;
    return is_function ? token.HasSigil('@') && part_ == Part::kResult : token.kind == Token::kName;
  }

  void FollowDefinition(const Token& token) {
    if (part_ == Part::kResult) {
      item_.is_available_externally |= token.Is("available_externally");
      if (token.HasSigil('@')) part_ = Part::kParameters;
    } else if (part_ == Part::kParameters) {
      depth_ += token.Is("(") ? 1 : 0;
      if (token.Is(")") && --depth_ == 0) part_ = Part::kAttributes;
    } else if (part_ == Part::kBody) {
      // A brace inside a line may be a half-typed struct's.
      if (token.Is("{")) ++depth_;
      if (token.Is("}") && --depth_ <= 0 && text_[lexer_.OffsetOf(token) - 1] == '\n') {
        part_ = Part::kAfterBody;
      }
    } else if (part_ != Part::kData) {
      FollowHeaderEnd(token);
    }
  }

  void FollowHeaderEnd(const Token& token) {
    // Braces after these may be a constant's or a node's, so the item then goes on to the next.
    const bool has_data = token.Is("prefix") || token.Is("prologue") || token.Is("!");
    if (!has_data && !token.Is("{") && !token.Is("personality") && !token.HasSigil('!')) return;
    if (part_ == Part::kAttributes) item_.header_size = item_.code_size;
    part_ = has_data ? Part::kData : Part::kExtras;
    if (token.Is("{")) part_ = Part::kBody;
    depth_ = 1;
  }

  const std::string_view text_;
  IrLexer lexer_;
  std::vector<IrItem> items_;
  IrItem item_;
  size_t start_ = 0;
  Part part_ = Part::kResult;
  int depth_ = 0;
};

}  // namespace

std::vector<IrItem> SplitIntoItems(std::string_view text) { return Splitter(text).Split(); }

}  // namespace dagd
