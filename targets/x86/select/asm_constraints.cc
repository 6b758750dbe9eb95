#include "targets/x86/select/asm_constraints.h"

#include <array>

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/Support/MathExtras.h"
#include "targets/x86/output/output.h"

namespace dagd::x86 {
namespace {

using llvm::StringRef;

// Whether a function has a frame pointer is not yet known when its asm is selected.
constexpr RegMask kGeneral = BankMask(kGeneralBank) & ~MaskOf(kRsp) & ~MaskOf(kRbp);
constexpr RegMask kWithHighByte = MaskOf(kRax) | MaskOf(kRbx) | MaskOf(kRcx) | MaskOf(kRdx);

RegMask RegistersFor(char letter) {
  constexpr std::array kSingle = {kRax, kRbx, kRcx, kRdx, kRsi, kRdi};
  if (const size_t at = StringRef("abcdSD").find(letter); at != StringRef::npos) {
    return MaskOf(kSingle[at]);
  }
  if (StringRef("rqlg").contains(letter)) return kGeneral;
  if (letter == 'Q') return kWithHighByte;
  if (letter == 'R') return kWithHighByte | MaskOf(kRsi) | MaskOf(kRdi);
  if (letter == 'A') return MaskOf(kRax) | MaskOf(kRdx);
  if (letter == 'x' || letter == 'v') return BankMask(kVectorBank);
  return letter == 'X' ? kGeneral | BankMask(kVectorBank) : 0;
}

llvm::StringMap<RegMask> NameRegisters() {
  llvm::StringMap<RegMask> names;
  for (uint32_t number = 0; number < kBankSize; ++number) {
    for (const Slot slot :
         {Slot::kR8, Slot::kR16, Slot::kR32, Slot::kR64, Slot::kXmm, Slot::kYmm, Slot::kZmm}) {
      const Reg reg = IsGeneral(slot) ? PhysicalReg(number) : Xmm(number);
      names[RegisterName(reg, slot)] = MaskOf(reg);
    }
  }
  return names;
}

bool IsInRange(char letter, uint64_t value) {
  constexpr std::array<uint64_t, 6> kLargest = {31, 63, 3, 255, 127, UINT32_MAX};
  if (letter == 'L') return value == UINT8_MAX || value == UINT16_MAX || value == UINT32_MAX;
  const size_t at = StringRef("IJMNOZ").find(letter);
  return at != StringRef::npos && value <= kLargest[at];
}

}  // namespace

AsmConstraint::AsmConstraint(std::string_view codes) {
  for (StringRef code : llvm::split(codes, ',')) {
    if (code.consume_front("{") && code.consume_back("}")) {
      AddNamed(code.lower());
    } else if (code.size() == 1) {
      AddLetter(code[0]);
    } else if (code == "Yz") {
      registers |= MaskOf(Xmm(0));
    } else if (code == "Ws") {
      symbol = true;
    } else if (code == "Yi" || code == "Yt" || code == "Y2") {
      AddLetter('x');
    } else if (code == "Yk" || code == "Ym") {
      AddLetter(code == "Yk" ? 'k' : 'y');
    } else if (code == "jr" || code == "jR") {
      AddLetter('r');
    }
  }
}

void AsmConstraint::AddLetter(char letter) {
  auto is = [&](StringRef letters) { return letters.contains(letter); };
  registers |= RegistersFor(letter);
  is_pair |= is("A");
  memory |= is("moVgX");
  address |= is("p");
  symbol |= is("isgX");
  x87 |= is("ftu");
  if (is("ingXEFIJKLMNOeZ")) ranges += letter;
  if (is("tu")) x87_depth = is("t") ? 0 : 1;
  if (is("ky")) foreign = is("k") ? "k" : "mm";
}

void AsmConstraint::AddNamed(std::string_view name) {
  static const auto& known = *new llvm::StringMap<RegMask>(NameRegisters());
  const StringRef family = StringRef(name).rtrim("0123456789");
  StringRef rest = name;
  if (const RegMask mask = known.lookup(name); mask != 0) {
    registers |= mask;
  } else if (rest.consume_front("@cc")) {
    flag = ConditionNamed(rest);
  } else if (rest.consume_front("st")) {
    uint32_t depth = 0;
    x87 = rest.empty() || (llvm::to_integer(rest.trim("()"), depth, 10) && depth < 8);
    x87_depth = depth;
  } else if (llvm::is_contained({"k", "mm", "xmm", "ymm", "zmm"}, family)) {
    foreign = name;
  }
}

std::optional<int64_t> AsmConstraint::AsImmediate(uint64_t value, uint32_t bits) const {
  const int64_t extended = bits == 1 ? static_cast<int64_t>(value) : SignExtend(value, bits);
  for (const char letter : ranges) {
    if (IsInRange(letter, value)) return value;
    if (StringRef("ingXEF").contains(letter) || (letter == 'K' && llvm::isInt<8>(extended)) ||
        (letter == 'e' && llvm::isInt<32>(extended))) {
      return extended;
    }
  }
  return std::nullopt;
}

std::optional<Condition> ConditionNamed(std::string_view name) {
  // clang-format off
  constexpr auto kNames = std::to_array<std::pair<std::string_view, Condition>>({
      {"o", kO}, {"b", kB}, {"c", kB}, {"ae", kAE}, {"e", kE}, {"z", kE}, {"be", kBE}, {"a", kA},
      {"s", kS}, {"p", kP}, {"l", kL}, {"ge", kGE}, {"le", kLE}, {"g", kG}});
  // clang-format on
  if (name == "e&np" || name == "ne|p") return name == "e&np" ? kEAndNP : kNEOrP;
  const bool inverted = name.starts_with('n');
  for (const auto& [known, condition] : kNames) {
    if (known == name.substr(inverted ? 1 : 0)) return inverted ? Invert(condition) : condition;
  }
  return std::nullopt;
}

}  // namespace dagd::x86
