#include "server/documents/ir_lexer.h"

#include <algorithm>
#include <array>

#include "llvm/ADT/StringExtras.h"

namespace dagd {
namespace {

constexpr std::array<bool, 256> kWordCharacters = [] {
  std::array<bool, 256> table{};
  for (const char c : std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                       "0123456789-$._\\")) {
    table[c] = true;
  }
  return table;
}();

bool IsWordCharacter(char c) { return kWordCharacters[static_cast<unsigned char>(c)]; }

bool IsSigil(char c) { return c == '@' || c == '%' || c == '$' || c == '!' || c == '#'; }

bool LineStartsItem(std::string_view text) {
  IrLexer lexer(text.substr(0, text.find('\n')));
  return lexer.StartsItem(lexer.Next());
}

}  // namespace

Token IrLexer::Next() {
  SkipBlanksAndComments();
  const size_t start = offset_;
  if (start == text_.size()) return {Token::kEnd, text_.substr(start)};
  const char first = text_[offset_++];
  const char second = offset_ < text_.size() ? text_[offset_] : ' ';
  Token::Kind kind = Token::kOther;
  if (first == '"') {
    SkipString();
    kind = Token::kString;
  } else if (second == '"' && IsSigil(first)) {
    ++offset_;
    SkipString();
    kind = first == '!' ? Token::kString : Token::kName;
  } else if (IsSigil(first) && IsWordCharacter(second)) {
    SkipWord();
    kind = Token::kName;
  } else if (first == '!' && SkipDetachedNumber()) {
    kind = Token::kName;
  } else if (first == '/' && second == '*') {
    offset_ = text_.size();  // A comment without an end is a fault, so it must not go unseen.
  } else if (IsWordCharacter(first)) {
    SkipWord();
    kind = text_.substr(offset_).starts_with(':') ? Token::kLabel : Token::kWord;
    offset_ += kind == Token::kLabel ? 1 : 0;
  }
  return {kind, text_.substr(start, offset_ - start)};
}

bool IrLexer::StartsItem(const Token& token) const {
  if (token.kind == Token::kWord) {
    if (token.Is("target")) return Peek().Is("triple") || Peek().Is("datalayout");
    if (token.Is("module")) return Peek().Is("asm");
    return token.Is("define") || token.Is("declare") || token.Is("attributes") ||
           token.Is("source_filename");
  }
  IrLexer ahead = *this;
  if (token.Is("^")) return ahead.Next().kind == Token::kWord && ahead.Next().Is("=");
  if (token.kind != Token::kName || token.HasSigil('#') || !ahead.Next().Is("=")) return false;
  return !token.HasSigil('%') || ahead.Next().Is("type");
}

void IrLexer::SkipBlanksAndComments() {
  while (offset_ < text_.size()) {
    const char c = text_[offset_];
    if (c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\0') {
      ++offset_;
    } else if (c == ';') {
      while (offset_ < text_.size() && text_[offset_] != '\n' && text_[offset_] != '\r') ++offset_;
    } else if (c == '/' && text_.substr(offset_).starts_with("/*")) {
      const size_t end = text_.find("*/", offset_ + 2);
      if (end == std::string_view::npos) return;
      offset_ = end + 2;
    } else {
      return;
    }
  }
}

// To LLVM, "! 5" is the same as "!5".
bool IrLexer::SkipDetachedNumber() {
  IrLexer ahead = *this;
  ahead.SkipBlanksAndComments();
  const llvm::StringRef number =
      llvm::StringRef(text_).substr(ahead.offset_).take_while(llvm::isDigit);
  if (!number.empty()) offset_ = ahead.offset_ + number.size();
  return !number.empty();
}

void IrLexer::SkipString() {
  while (offset_ < text_.size()) {
    const char c = text_[offset_++];
    if (c == '"' || (c == '\n' && LineStartsItem(text_.substr(offset_)))) return;
  }
}

void IrLexer::SkipWord() {
  while (offset_ < text_.size() && IsWordCharacter(text_[offset_])) ++offset_;
}

std::string CanonicalName(std::string_view spelling) {
  std::string name(1, spelling.front());
  llvm::StringRef rest = spelling.substr(1);
  if (name == "!" && !IsWordCharacter(rest.front())) {
    rest = rest.substr(rest.find_last_not_of("0123456789") + 1);
  }
  if (uint64_t number = 0; !rest.getAsInteger(10, number)) {
    return name + std::to_string(number) + '\0';
  }
  if (rest.consume_front("\"")) rest.consume_back("\"");
  if (!rest.contains('\\')) return name.append(rest);
  while (!rest.empty()) {
    uint8_t byte = rest.front();
    if (rest.starts_with("\\\\")) {
      rest = rest.drop_front();
    } else if (byte == '\\' && rest.size() > 2 &&
               llvm::tryGetHexFromNibbles(rest[1], rest[2], byte)) {
      rest = rest.drop_front(2);
    }
    name += static_cast<char>(byte);
    rest = rest.drop_front();
  }
  return name;
}

std::string_view PlainName(std::string_view canonical) {
  if (canonical.ends_with('\0')) canonical.remove_suffix(1);
  return canonical.substr(std::min<size_t>(1, canonical.size()));
}

}  // namespace dagd
