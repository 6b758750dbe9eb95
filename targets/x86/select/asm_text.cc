#include "targets/x86/select/asm_text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "dagcore/support/error.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringRef.h"
#include "targets/x86/output/output.h"
#include "targets/x86/select/asm_constraints.h"

namespace dagd::x86 {
namespace {

using llvm::StringRef;
using PlaceKind = AsmPlace::Kind;

constexpr char kPlain = ' ';  // No modifier.

bool IsOneOf(char modifier, StringRef letters) { return letters.contains(modifier); }
uint32_t SizeIndex(uint32_t bytes) { return std::bit_width(std::clamp(bytes, 1U, 8U) - 1); }

class Substitution {
 public:
  Substitution(std::span<const AsmPlace> places, InlineAsm& code)
      : places_(places), code_(code), out_(code.text), intel_(code.intel_syntax) {}

  void Run(StringRef text) {
    if (text.contains(kOperandMark)) Fail(ErrorKind::kInvalid, "inline asm holds a NUL");
    for (rest_ = text; !rest_.empty();) {
      const StringRef literal = rest_.take_until([](char c) { return c == '$'; });
      rest_ = rest_.drop_front(literal.size());
      if (IsChosen()) out_ += literal;
      if (rest_.consume_front("$")) Escape();
    }
  }

 private:
  // In "{att|intel}", only one side is for this syntax.
  bool IsChosen() const { return !variant_ || *variant_ == (intel_ ? 1 : 0); }

  void Escape() {
    if (rest_.consume_front("$")) {
      if (IsChosen() && !intel_) out_ += '$';
    } else if (rest_.consume_front("(")) {
      variant_ = 0;
    } else if (rest_.consume_front("|")) {
      variant_ ? void(++*variant_) : out_.push_back('|');
    } else if (rest_.consume_front(")")) {
      variant_ ? variant_.reset() : out_.push_back('}');
    } else {
      const bool is_braced = rest_.consume_front("{");
      const StringRef reference =
          rest_.take_while([&](char c) { return is_braced ? c != '}' : llvm::isDigit(c); });
      rest_ = rest_.drop_front(reference.size());
      const bool is_closed = !is_braced || rest_.consume_front("}");
      if (!is_closed || (IsChosen() && !Reference(reference))) {
        Fail(ErrorKind::kInvalid, "inline asm cannot print operand '" + reference.str() + "'");
      }
    }
  }

  bool Reference(StringRef reference) {
    const auto [number, modifier] = reference.split(':');
    if (reference == ":uid") {
      Mark({.kind = OperandKind::kImmediate});
    } else if (reference == ":comment" || reference == ":private") {
      out_ += modifier == "comment" ? "#" : ".L";
    } else {
      size_t index = 0;
      return llvm::to_integer(number, index, 10) && index < places_.size() &&
             modifier.size() <= 1 && Print(places_[index], modifier.empty() ? kPlain : modifier[0]);
    }
    return true;
  }

  bool Print(const AsmPlace& place, char modifier) {
    if (modifier == 'z') {
      if (!intel_) out_ += "bwlq"[SizeIndex(place.bytes)];
      return place.bytes != 0;
    }
    switch (place.kind) {
      case PlaceKind::kRegister:
        return PrintRegister(place, modifier);
      case PlaceKind::kNamed:
        return PrintNamed(place, modifier);
      case PlaceKind::kImmediate:
        return PrintImmediate(place, modifier);
      case PlaceKind::kMemory:
        PrintMemory(place, modifier);
        return IsOneOf(modifier, " bhwkqxtgHPaA");
      case PlaceKind::kLabel:
        Mark({.kind = OperandKind::kLabel, .index = static_cast<uint32_t>(place.value)});
        return IsOneOf(modifier, " lcP");
      default:
        return false;
    }
  }

  void Mark(const ListingOperand& operand) {
    out_ += kOperandMark;
    code_.operands.push_back(operand);
  }

  static Slot VectorSlotFor(const AsmPlace& place, char modifier) {
    const size_t asked = StringRef("xtg").find(modifier);
    return VectorSlot(asked == StringRef::npos ? place.bytes : 16U << asked);
  }

  void PrintName(const AsmPlace& place, Slot width) {
    if (place.operand == kNone) {
      out_ += RegisterName(place.reg, width);
    } else {
      code_.allocated_operands.push_back({out_.size(), place.operand, width});
    }
  }

  bool PrintRegister(const AsmPlace& place, char modifier) {
    if (modifier == 'a') {
      PrintMemory({.reg = place.reg}, kPlain);
      return !IsVectorRegister(place.reg);
    }
    if (!intel_ && modifier != 'V') out_ += modifier == 'A' ? "*%" : "%";
    if (IsVectorRegister(place.reg)) {
      PrintName(place, VectorSlotFor(place, modifier));
      return IsOneOf(modifier, " xtgV");
    }
    if (modifier == 'h') {
      out_ += {RegisterName(place.reg, Slot::kR8)[0], 'h'};
      return NumberOf(place.reg) <= NumberOf(kRbx);
    }
    constexpr std::array kSlots = {Slot::kR8, Slot::kR16, Slot::kR32, Slot::kR64, Slot::kR64};
    const size_t asked = StringRef("bwkqV").find(modifier);
    PrintName(place, kSlots[asked == StringRef::npos ? SizeIndex(place.bytes) : asked]);
    return IsOneOf(modifier, " bwkqVAcP");
  }

  bool PrintNamed(const AsmPlace& place, char modifier) {
    std::string name = place.name;
    if (StringRef(name).substr(1).starts_with("mm")) {
      name[0] = RegisterName(Xmm(0), VectorSlotFor(place, modifier))[0];
    }
    out_ += (intel_ || modifier == 'V' ? "" : "%") + name;
    return IsOneOf(modifier, " xtgV");
  }

  void PrintValue(const AsmPlace& place) {
    if (place.anchor == Anchor::kSymbol) {
      Mark({.kind = OperandKind::kSymbol, .index = place.index, .value = place.value});
    } else {
      out_ += std::to_string(place.value);
    }
  }

  bool PrintImmediate(AsmPlace place, char modifier) {
    const bool is_symbol = place.anchor == Anchor::kSymbol;
    if (modifier == 'a' && is_symbol) {
      PrintMemory(place, kPlain);
      return true;
    }
    if (modifier == 'n' && is_symbol) return false;
    if (modifier == 'n') place.value = static_cast<int64_t>(-static_cast<uint64_t>(place.value));
    if (!IsOneOf(modifier, "acnlpP")) out_ += !intel_ ? "$" : is_symbol ? "offset " : "";
    PrintValue(place);
    return IsOneOf(modifier, " acnlpPbhwkqxtg");
  }

  void PrintMemory(AsmPlace place, char modifier) {
    if (modifier == 'H') place.value += 8;
    if (modifier == 'A' && !intel_) out_ += '*';
    if (place.segment != kNoSegment) {
      out_ += StringRef(place.segment == kFs ? "%fs:" : "%gs:").drop_front(intel_ ? 1 : 0);
    }
    if (place.anchor == Anchor::kFrameObject) {
      code_.frame_operands.emplace_back(
          out_.size(), Location{static_cast<int32_t>(place.value), place.index, place.anchor});
      return;
    }
    std::string base = place.reg == kNoReg ? "" : RegisterName(place.reg, Slot::kR64);
    if (place.anchor == Anchor::kSymbol && modifier != 'P') base = "rip";
    if (intel_) out_ += base.empty() ? "[" : "[" + base + " + ";
    if (intel_ || place.value != 0 || place.reg == kNoReg) PrintValue(place);
    if (intel_) {
      out_ += ']';
    } else if (!base.empty()) {
      out_ += "(%" + base + ")";
    }
  }

  std::span<const AsmPlace> places_;
  InlineAsm& code_;
  std::string& out_;
  bool intel_;
  StringRef rest_;
  std::optional<int> variant_;
};

}  // namespace

void AppendAsmText(std::string_view text, std::span<const AsmPlace> places, InlineAsm& code) {
  Substitution(places, code).Run(text);
}

}  // namespace dagd::x86
