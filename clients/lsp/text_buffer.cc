#include "clients/lsp/text_buffer.h"

#include <algorithm>
#include <random>
#include <utility>

namespace dagd::lsp {

// A treap of lines: in the text's order from left to right, and kept shallow by random priorities.
struct TextBuffer::Node {
  std::string text;
  size_t priority = 0;
  size_t lines = 1;
  std::unique_ptr<Node> left;
  std::unique_ptr<Node> right;
};

namespace {

using Node = TextBuffer::Node;
using Tree = std::unique_ptr<Node>;

size_t Lines(const Tree& tree) { return tree ? tree->lines : 0; }

Tree Recounted(Tree tree) {
  tree->lines = Lines(tree->left) + 1 + Lines(tree->right);
  return tree;
}

Tree Join(Tree first, Tree second) {
  if (!first || !second) return first ? std::move(first) : std::move(second);
  if (first->priority > second->priority) {
    first->right = Join(std::move(first->right), std::move(second));
    return Recounted(std::move(first));
  }
  second->left = Join(std::move(first), std::move(second->left));
  return Recounted(std::move(second));
}

// The first `count` lines, and the rest.
std::pair<Tree, Tree> Split(Tree tree, size_t count) {
  if (!tree) return {};
  if (count <= Lines(tree->left)) {
    auto [first, rest] = Split(std::move(tree->left), count);
    tree->left = std::move(rest);
    return {std::move(first), Recounted(std::move(tree))};
  }
  auto [first, rest] = Split(std::move(tree->right), count - Lines(tree->left) - 1);
  tree->right = std::move(first);
  return {Recounted(std::move(tree)), std::move(rest)};
}

Tree TreeOf(std::string_view text) {
  thread_local std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed)
  Tree tree;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    Node line = {.text = std::string(text.substr(start, end - start)), .priority = random()};
    tree = Join(std::move(tree), std::make_unique<Node>(std::move(line)));
    start = end + 1;
  }
  return tree;
}

void AppendLines(const Tree& tree, std::string& text) {
  if (!tree) return;
  AppendLines(tree->left, text);
  text.append(tree->text).push_back('\n');
  AppendLines(tree->right, text);
}

// What a byte of UTF-8 adds to the length in UTF-16.
size_t Utf16Units(unsigned char byte) {
  if ((byte & 0xC0) == 0x80) return 0;
  return byte >= 0xF0 ? 2 : 1;
}

}  // namespace

std::string NormalizeLineEnds(std::string_view text) {
  std::string normal;
  normal.reserve(text.size());
  for (size_t end = 0; (end = text.find('\r')) != std::string_view::npos;) {
    normal.append(text, 0, end).push_back('\n');
    text.remove_prefix(end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
  }
  normal.append(text);
  return normal;
}

TextBuffer::TextBuffer(std::string_view text) : root_(TreeOf(text)) {}
TextBuffer::TextBuffer(TextBuffer&&) noexcept = default;
TextBuffer& TextBuffer::operator=(TextBuffer&&) noexcept = default;
TextBuffer::~TextBuffer() = default;

std::string_view TextBuffer::Line(size_t line) const {
  for (const Node* node = root_.get(); node != nullptr;) {
    const size_t before = Lines(node->left);
    if (line == before) return node->text;
    if (line < before) {
      node = node->left.get();
    } else {
      line -= before + 1;
      node = node->right.get();
    }
  }
  return {};
}

std::string TextBuffer::Text() const {
  std::string text;
  AppendLines(root_, text);
  text.pop_back();
  return text;
}

BytePosition TextBuffer::FromUtf16(size_t line, size_t units) const {
  const size_t last = root_->lines - 1;
  if (line > last) return {last, Line(last).size()};
  const std::string_view text = Line(line);
  size_t column = 0;
  for (; column < text.size() && Utf16Units(text[column]) <= units; ++column) {
    units -= Utf16Units(text[column]);
  }
  return {line, column};
}

size_t TextBuffer::Utf16Column(BytePosition position) const {
  size_t units = 0;
  for (const char byte : Line(position.line).substr(0, position.column)) units += Utf16Units(byte);
  return units;
}

void TextBuffer::Replace(BytePosition start, BytePosition end, std::string_view text) {
  std::string lines(Line(start.line).substr(0, start.column));
  lines.append(text).append(Line(end.line).substr(end.column));
  auto [through_end, after] = Split(std::move(root_), end.line + 1);
  Tree before = Split(std::move(through_end), start.line).first;
  root_ = Join(Join(std::move(before), TreeOf(lines)), std::move(after));
}

}  // namespace dagd::lsp
