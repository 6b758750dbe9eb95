// An open file's text. An edit takes time in the logarithm of the number of lines.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace dagd::lsp {

// Both count from 0.
struct BytePosition {
  size_t line = 0;
  size_t column = 0;

  auto operator<=>(const BytePosition&) const = default;
};

// Turns the protocol's three line ends into "\n".
std::string NormalizeLineEnds(std::string_view text);

// All text is UTF-8 with "\n" between lines.
class TextBuffer {
 public:
  explicit TextBuffer(std::string_view text);
  TextBuffer(TextBuffer&&) noexcept;
  TextBuffer& operator=(TextBuffer&&) noexcept;
  ~TextBuffer();

  // Without its end; empty beyond the last.
  std::string_view Line(size_t line) const;
  std::string Text() const;

  // A place beyond a line's or the text's end means that end.
  BytePosition FromUtf16(size_t line, size_t units) const;
  size_t Utf16Column(BytePosition position) const;

  // The positions come from FromUtf16, in order.
  void Replace(BytePosition start, BytePosition end, std::string_view text);

  struct Node;

 private:
  std::unique_ptr<Node> root_;
};

}  // namespace dagd::lsp
