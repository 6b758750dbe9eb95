// The tensor-core intrinsics. Their names give shape and types, and those give the operands.
#include <algorithm>

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "targets/nvptx/intrinsics.h"

namespace dagd::nvptx {
namespace {

using llvm::StringRef;

struct Element {
  std::string_view name;
  uint32_t bits;
  std::string_view accumulator;
  uint16_t least_sm = 0;
};

constexpr Element kElements[] = {
    {"f16", 16, "f16"},      {"f32", 32, "f32"},      {"f64", 64, "f64", 80}, {"s32", 32, "s32"},
    {"bf16", 16, "f32", 80}, {"tf32", 32, "f32", 80}, {"s8", 8, "s32"},       {"u8", 8, "s32"},
    {"s4", 4, "s32"},        {"u4", 4, "s32"},        {"b1", 1, "s32"},       {"e4m3", 8, "", 89},
    {"e5m2", 8, "", 89},
};

const Element* ElementNamed(std::string_view name) {
  const Element* element = std::ranges::find(kElements, name, &Element::name);
  return element == std::end(kElements) ? nullptr : element;
}

// The words of a name, sorted by what they say.
struct Form {
  bool ParseShape(StringRef word) {
    const auto read = [&](StringRef letter, uint32_t& size) {
      constexpr uint32_t kLargest = 256;
      return word.consume_front(letter) && !word.consumeInteger(10, size) && size <= kLargest;
    };
    return read("m", m) && read("n", n) && (word.empty() || read("k", k));
  }

  bool Parse(StringRef name) {
    llvm::SmallVector<StringRef> words;
    name.split(words, '.');
    family = words[0];
    for (const StringRef word : llvm::ArrayRef(words).drop_front()) {
      const auto is = [&](auto... choices) { return ((word == choices) || ...); };
      const std::string suffix = "." + word.str();
      if (const Element* element = ElementNamed(word)) {
        elements.push_back(element);
      } else if (ParseShape(word)) {
        shape = suffix;
      } else if (is("load", "store", "mma")) {
        action = word;
      } else if (is("a", "b", "c", "d")) {
        matrix = word[0];
      } else if (is("row", "col")) {
        layouts += suffix;
      } else if (is("rn", "rz", "rm", "rp")) {
        rounding = suffix;
      } else if (is("and", "xor", "popc")) {
        bit_operation += suffix;
      } else if (is("satfinite", "trans")) {
        option = suffix;
      } else if (is("x1", "x2", "x4")) {
        count = word[1] - '0';
      } else if (is("p1", "p3")) {
        space = word == "p1" ? ".global" : ".shared";
      } else if (is("stride")) {
        has_stride = true;
      } else if (!is("p0", "sync", "aligned", "b16")) {
        return false;
      }
    }
    return !shape.empty();
  }

  // How many registers each thread holds of a matrix.
  uint32_t FragmentSize(char which, const Element& element) const {
    const bool is_input = which == 'a' || which == 'b';
    if (family == "wmma" && is_input && element.name == "f16") return 8;
    const bool by_quads = family == "mma" && shape == ".m8n8k4" && element.name != "f64";
    const uint32_t cells = (which == 'b' ? k : m) * (which == 'a' ? k : n);
    return cells / (by_quads ? 8 : 32) * element.bits / std::max(element.bits, 32U);
  }

  StringRef family, action;
  char matrix = 0;
  uint32_t m = 0, n = 0, k = 0, count = 0;
  bool has_stride = false;
  std::string shape, layouts, rounding, bit_operation, option, space;
  llvm::SmallVector<const Element*> elements;
};

// "{$v1, $v2}" and the like.
std::string List(std::string_view prefix, uint32_t first, uint32_t count) {
  std::string text = "{";
  for (uint32_t i = 0; i < count; ++i) {
    text.append(i == 0 ? "" : ", ").append(prefix).append(std::to_string(first + i));
  }
  return text + "}";
}

std::string Results(const Element& element, uint32_t count) {
  return List(element.bits == 64 ? "$l" : "$r", 0, count);
}

std::string Suffix(const Element& element) { return "." + std::string(element.name); }

Intrinsic SharedTransfer(const Form& form) {
  const std::string mnemonic = form.family.str() + ".sync.aligned.m8n8.x" +
                               std::to_string(form.count) + form.option + form.space + ".b16 ";
  if (form.family == "ldmatrix") return {mnemonic + List("$r", 0, form.count) + ", $a0", 75, 65};
  return {mnemonic + "$a0, " + List("$v", 1, form.count), 90};
}

Intrinsic FragmentTransfer(const Form& form) {
  const Element& element = *form.elements[0];
  const uint32_t size = form.FragmentSize(form.matrix, element);
  const bool is_load = form.action == "load";
  std::string text = "wmma." + form.action.str() + "." + form.matrix + ".sync.aligned" +
                     form.layouts + form.shape + form.space + Suffix(element) + " ";
  text += is_load ? Results(element, size) + ", $a0" : "$a0, " + List("$v", 1, size);
  if (form.has_stride) text += ", $" + std::to_string(is_load ? 1 : size + 1);
  return {text, std::max<uint16_t>(element.least_sm, form.shape == ".m16n16k8" ? 80 : 0)};
}

// A name lists d, a, b and c; or d and c, if a and b are half; or a, and b if that differs.
std::optional<Intrinsic> Multiply(const Form& form) {
  const auto& listed = form.elements;
  const bool of_halves =
      listed.size() == 2 && (listed[0]->name == "f16" || listed[0]->name == "f32");
  const Element* a = listed.size() == 4 ? listed[1] : listed.front();
  const Element* b = listed.size() == 4 ? listed[2] : listed.back();
  const Element* c = ElementNamed(a->accumulator);
  const Element* d = c;
  if (of_halves) a = b = ElementNamed("f16");
  if (of_halves || listed.size() == 4) std::tie(d, c) = std::pair(listed.front(), listed.back());
  // PTX 6.5 dropped saturation for floats.
  if (c == nullptr || (of_halves && !form.option.empty())) return std::nullopt;

  const bool is_wmma = form.family == "wmma";
  const std::string types =
      Suffix(*d) + (is_wmma && of_halves ? "" : Suffix(*a) + Suffix(*b)) + Suffix(*c);
  std::string text = is_wmma ? "wmma.mma" + form.bit_operation + ".sync.aligned" + form.layouts +
                                   form.shape + form.rounding + types + form.option
                             : "mma.sync.aligned" + form.shape + form.layouts + form.option +
                                   types + form.bit_operation;
  text += " " + Results(*d, form.FragmentSize('d', *d));
  uint32_t operand = 0;
  for (const auto& [which, element] : {std::pair('a', a), {'b', b}, {'c', c}}) {
    const uint32_t size = form.FragmentSize(which, *element);
    text += ", " + List("$v", operand, size);
    operand += size;
  }
  Intrinsic intrinsic{text, a->least_sm, static_cast<uint16_t>(is_wmma ? 0 : 65)};
  const bool is_large = !is_wmma && form.m == 16;
  if ((is_large && form.k > 8) || form.bit_operation == ".and.popc") {
    intrinsic.least_sm = std::max<uint16_t>(intrinsic.least_sm, 80);
  }
  if (form.bit_operation == ".and.popc") intrinsic.least_ptx = 71;
  if (is_large && a->bits == 64) intrinsic.least_sm = 90;
  if (a->least_sm == 89) intrinsic.least_ptx = 87;
  return intrinsic;
}

}  // namespace

std::optional<Intrinsic> FindMatrixIntrinsic(std::string_view name) {
  Form form;
  if (!form.Parse(name)) return std::nullopt;
  if (form.family == "ldmatrix" || form.family == "stmatrix") {
    return form.shape == ".m8n8" ? std::optional(SharedTransfer(form)) : std::nullopt;
  }
  if ((form.family != "wmma" && form.family != "mma") || form.elements.empty()) return std::nullopt;
  return form.matrix != 0 ? FragmentTransfer(form) : Multiply(form);
}

}  // namespace dagd::nvptx
