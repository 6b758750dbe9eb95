// Just enough of LLVM's text form to tell where its top-level items start and what they name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace dagd {

struct Token {
  enum Kind : uint8_t {
    kEnd,
    kWord,   // A keyword, a type or a number.
    kLabel,  // A word with its colon.
    kName,   // With its sigil, one of @ % $ ! #.
    kString,
    kOther,  // One character.
  };

  bool Is(std::string_view spelling) const { return text == spelling; }
  bool HasSigil(char sigil) const { return kind == kName && text.front() == sigil; }

  Kind kind = kEnd;
  std::string_view text;
};

// Takes any bytes. A string that is still open ends before a line that starts an item, so that a
// stray quote spoils only the item that it is in.
class IrLexer {
 public:
  explicit IrLexer(std::string_view text) : text_(text) {}

  Token Next();
  Token Peek() const { return IrLexer(*this).Next(); }

  // Whether `token`, which Next() has just returned, starts a top-level item. In valid IR, nothing
  // inside an item looks like that, so the answer does not depend on what came before.
  bool StartsItem(const Token& token) const;

  size_t OffsetOf(const Token& token) const { return token.text.data() - text_.data(); }
  size_t offset() const { return offset_; }

 private:
  void SkipBlanksAndComments();
  bool SkipDetachedNumber();
  void SkipString();
  void SkipWord();

  std::string_view text_;
  size_t offset_ = 0;
};

// The one spelling of a name: its sigil, then the name without quotes and escapes. A number is
// followed by a null character, which no name has, since @0 and @"0" differ.
std::string CanonicalName(std::string_view spelling);

// A canonical name as the API has it: without its sigil.
std::string_view PlainName(std::string_view canonical);

}  // namespace dagd
