// Small modules cut out of a .ll file, which compile to the same code as the whole of it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/documents/ir_text.h"

namespace dagd {

// Items keep their order and their text, each from the start of a line. A function whose body is
// not needed keeps its header, and gets a body of one instruction.
class Slice {
 public:
  // The definitions `roots` and all that they refer to. Of the debug info, that is only what says
  // where code is: types and lists of a whole compile unit would bring in most of the file.
  static Slice Of(const IrText& text, std::span<const ItemRef> roots);

  // Everything but the bodies of functions.
  static Slice WithoutBodies(const IrText& text);

  const std::string& text() const { return text_; }

  // The positions of the roots among the functions to compile.
  const std::vector<uint32_t>& root_indices() const { return root_indices_; }

  // Other functions whose bodies it holds, because the address of one of their blocks is taken.
  const std::vector<ItemRef>& other_bodies() const { return other_bodies_; }

  // Where in the file the parser's complaint belongs. `line` and `column` are from 1.
  IrText::Spot Blame(uint32_t line, uint32_t column, std::string_view message) const;

 private:
  class Builder;

  struct Piece {
    ItemRef item;
    size_t start = 0;
    size_t size = 0;  // Of what comes from the item.
  };

  std::string text_;
  std::vector<Piece> pieces_;
  std::vector<uint32_t> root_indices_;
  std::vector<ItemRef> other_bodies_;
};

}  // namespace dagd
