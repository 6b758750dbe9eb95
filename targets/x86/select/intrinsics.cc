// Selects the intrinsics of intrinsic_table.h.

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "dagcore/support/error.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCInstrInfo.h"
#include "targets/x86/output/output.h"
#include "targets/x86/select/asm_constraints.h"
#include "targets/x86/select/intrinsic_table.h"
#include "targets/x86/select/selector.h"

namespace dagd::x86 {
namespace {

using llvm::StringRef;

constexpr uint64_t kCurrentRounding = 4;
constexpr uint64_t kSuppressExceptions = 8;

StringRef NameOf(uint16_t opcode) { return InstructionInfo().getName(opcode); }

// The opcode with `dropped` letters of its name's operand suffix replaced by `added`, or 0. MC
// numbers opcodes in the order of their names, so it is near.
uint16_t Variant(uint16_t opcode, StringRef added, size_t dropped = 0) {
  constexpr int kReach = 32;
  if (added.empty()) return opcode;
  const auto [stem, tail] = NameOf(opcode).split('_');
  const std::string name =
      (stem.drop_back(dropped) + added + (tail.empty() ? "" : "_") + tail).str();
  for (int other = opcode - kReach; other <= opcode + kReach; ++other) {
    // A scalar instruction may have no other rounding form than that on whole vectors.
    if (StringRef found = NameOf(other);
        found.consume_front(name) && (found.empty() || found == "_Int"))
      return other;
  }
  return 0;
}

Reg FixedRegister(char letter) {
  constexpr std::array kRegisters = {kRax, kRcx, kRdx, kRdi, Xmm(0), kNoReg};
  return kRegisters[std::min(StringRef("acdDz").find(letter), kRegisters.size() - 1)];
}

}  // namespace

class IntrinsicSelector {
 public:
  IntrinsicSelector(X86Selector& selector, const NodeSpec& root)
      : s_(selector), root_(root), name_(selector.function().string(root.imm)) {
    for (const NodeId operand : root.operands) Widen(s_.TypeOf(operand));
    Widen(root.type);
  }

  Reg Run(std::span<const Intrinsic* const> rows) {
    const auto usable = llvm::find_if(rows, [&](auto* row) { return Lacking(*row).empty(); });
    if (usable == rows.end()) Refuse(" without the CPU feature " + Lacking(*rows.back()).str());
    row_ = *usable;
    opcode_ = s_.FormFor(width_, row_->opcode);
    const size_t least = StringRef(row_->operands).rtrim('R').size();
    if (root_.operands.size() < least || root_.operands.size() > row_->operands.size()) {
      Refuse(" with these operands");
    }
    return Find('v') != kNone ? SelectGatherOrScatter() : TakeResults(SelectInstruction());
  }

 private:
  [[noreturn]] void Refuse(const std::string& detail) const {
    Unsupported("intrinsic " + std::string(name_) + detail);
  }

  void Widen(Type type) {
    if (type.is_vector() && type.bits() > width_.bits()) width_ = type;
  }

  StringRef Lacking(const Intrinsic& row) const {
    for (const StringRef feature : llvm::split(row.features, ' ')) {
      if (!feature.empty() && !s_.subtarget_->HasFeature(feature)) return feature;
    }
    const StringRef form = NameOf(s_.FormFor(width_, row.opcode));
    return !s_.has.avx512vl && (form.contains("Z128") || form.contains("Z256")) ? "avx512vl" : "";
  }

  NodeId Find(char letter) const {
    const size_t at = row_->operands.find(letter);
    return at < root_.operands.size() ? root_.operands[at] : kNone;
  }

  bool IsConstant(NodeId id) const { return s_.node(id).op == Op::kConst; }
  uint64_t ValueOf(NodeId id) const {
    if (!IsConstant(id)) Refuse(" with a variable for an immediate");
    return s_.node(id).imm;
  }

  void ApplyRounding(NodeId mode) {
    const uint64_t value = ValueOf(mode);
    if (value == kCurrentRounding) return;
    opcode_ = Variant(opcode_, "b");
    if (opcode_ == 0 || (value & kSuppressExceptions) == 0) Refuse(" with this rounding mode");
    if (Find('i') == kNone) operands_.push_back(X86Selector::Imm(value & 3));
  }

  void ApplyMask(NodeId mask, bool zeroes) {
    if (IsConstant(mask) && s_.Signed(mask) == -1) return;
    if (const NodeId kept = Find('o'); kept != kNone) {
      zeroes = s_.node(kept).op == Op::kUndef || (IsConstant(kept) && ValueOf(kept) == 0);
      if (!zeroes) operands_.insert(operands_.begin(), kept);
    }
    opcode_ = Variant(opcode_, zeroes ? "kz" : "k");
    if (opcode_ == 0) Refuse(" with a mask");
    s_.BitsToMask(mask);
  }

  void AddShiftCount(NodeId count) {
    if (IsConstant(count)) {
      opcode_ = Variant(opcode_, "i", 1);
      operands_.push_back(X86Selector::Imm(std::min<uint64_t>(ValueOf(count), UINT8_MAX)));
    } else {
      operands_.push_back(s_.Emit(kXmmType, X86::MOVDI2PDIrr, count));
    }
  }

  void AddCarry(NodeId carry) {
    if (IsConstant(carry) && ValueOf(carry) == 0) {
      const bool is_wide = InfoOf(opcode_).slots[0] == Slot::kR64;
      const uint16_t add = is_wide ? X86::ADD64rr : X86::ADD32rr;
      const uint16_t subtract = is_wide ? X86::SUB64rr : X86::SUB32rr;
      opcode_ = NameOf(opcode_).starts_with("ADC") ? add : subtract;
    } else {
      s_.Emit(kI8, X86::ADD8ri, s_.R(carry), X86Selector::Imm(-1));
    }
  }

  Reg SelectInstruction() {
    RegMask fixed = 0;
    for (const auto [letter, id] : llvm::zip(row_->operands, root_.operands)) {
      if (letter == 'x' || letter == '1') operands_.push_back(id);
      if (letter == '0') operands_.insert(operands_.begin(), id);
      if (letter == 'w') operands_.append(2, s_.R(id));
      if (letter == 'i') operands_.push_back(X86Selector::Imm(ValueOf(id) & UINT8_MAX));
      if (letter == 'p') operands_.push_back(s_.AddressOf(id));
      if (letter == 'n') AddShiftCount(id);
      if (letter == 'C') AddCarry(id);
      if (letter == 'K') s_.BitsToMask(id);
      if (const Reg reg = FixedRegister(letter); reg != kNoReg) {
        s_.CopyTo(reg, id);
        fixed |= MaskOf(reg);
      }
    }
    if (const NodeId mode = Find('R'); mode != kNone) ApplyRounding(mode);
    if (const NodeId mask = Find('k'); mask != kNone) ApplyMask(mask, /*zeroes=*/false);
    if (const NodeId mask = Find('Z'); mask != kNone) ApplyMask(mask, /*zeroes=*/true);
    const Reg def = s_.EmitList(width_, opcode_, operands_);
    s_.last_inst().fixed_uses |= fixed;
    if (row_->results == "xmm0") s_.last_inst().clobbers |= MaskOf(Xmm(0));
    if (row_->results == "~xmm") s_.last_inst().clobbers |= BankMask(kVectorBank);
    return def;
  }

  Reg TakeResult(StringRef place, Type type, Reg def) {
    if (place == "def" || place == "~xmm") return def;
    if (place == "rcx") return s_.CopyFrom(kRcx, type);
    if (place == "xmm0") return s_.CopyFrom(Xmm(0), type);
    if (place == "edx:eax") return s_.TakeRdxAndRax();
    if (place == "k") {
      // Without avx512bw no mask has more than 16 bits.
      return s_.Emit(kNoType, s_.has.avx512bw ? X86::KMOVQrk : X86::KMOVWrk);
    }
    return s_.TakeCondition(*ConditionNamed(place), type);
  }

  Reg TakeResults(Reg def) {
    const auto [first, second] = StringRef(row_->results).split(' ');
    if (second.empty()) return TakeResult(first, root_.type, def);
    const auto results = s_.Results(s_.current(), 2);
    for (const auto [id, place] : llvm::zip(results, std::array{first, second})) {
      if (id != kNone) s_.Define(id, TakeResult(place, s_.TypeOf(id), def));
    }
    return X86Selector::Done();
  }

  Reg SelectGatherOrScatter() {
    const uint64_t scale = ValueOf(Find('s'));
    if (!std::has_single_bit(scale) || scale > 8) Refuse(" with this scale");
    if (Find('K') != kNone) s_.BitsToMask(Find('K'));
    const Address address = {
        s_.R(Find('p')), s_.R(Find('v')), {.scale = static_cast<uint8_t>(scale)}};
    return s_.AccessLanes(root_.type, opcode_, address, s_.TypeOf(Find('v')),
                          Find(root_.type.is_none() ? 'x' : 'o'), Find('m'));
  }

  X86Selector& s_;
  const NodeSpec& root_;
  std::string_view name_;
  Type width_;
  const Intrinsic* row_ = nullptr;
  uint16_t opcode_ = 0;
  llvm::SmallVector<Operand, 5> operands_;
};

Reg X86Selector::TakeCondition(Condition condition, Type type) {
  const Reg flag = SetFrom(condition);
  return type.bits() <= 8 ? flag : ZeroExtend(flag, 8);
}

Reg X86Selector::TakeRdxAndRax() {
  const Reg low = CopyFrom(kRax, kI64);
  return Emit(kI64, X86::OR64rr, Emit(kI64, X86::SHL64ri, CopyFrom(kRdx, kI64), Imm(32)), low);
}

Reg X86Selector::SelectIntrinsic(const NodeSpec& root) {
  const auto rows = FindIntrinsic(function().string(root.imm));
  return rows.empty() ? SelectMachineState(root) : IntrinsicSelector(*this, root).Run(rows);
}

}  // namespace dagd::x86
