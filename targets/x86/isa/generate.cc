// Prints the opcode and register enumerations, or the table of OpcodeInfo, from LLVM's MC layer.
// An opcode's other forms are found by name, and kept only if their operands fit.

#include <algorithm>
#include <bit>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "targets/x86/isa/opcode_info.h"

extern "C" void LLVMInitializeX86TargetInfo();
extern "C" void LLVMInitializeX86TargetMC();

namespace dagd::x86 {
namespace {

using llvm::StringRef;

bool StartsWithAny(StringRef name, std::initializer_list<StringRef> prefixes) {
  return llvm::any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

class Table {
 public:
  Table(const llvm::MCInstrInfo& instructions, const llvm::MCRegisterInfo& registers)
      : instructions_(instructions), registers_(registers), rows_(instructions.getNumOpcodes()) {
    for (uint32_t opcode = 0; opcode < rows_.size(); ++opcode) {
      if (!IsUsable(opcode)) continue;
      opcodes_[instructions.getName(opcode)] = opcode;
      Describe(opcode);
    }
    for (const auto& entry : opcodes_) FindVectorForms(entry.first().str(), rows_[entry.second]);
    for (const auto& entry : opcodes_) FindOperandForms(entry.first().str(), rows_[entry.second]);
  }

  void PrintEnumerations() const {
    std::cout << "enum Opcode : uint16_t {\n";
    for (uint32_t opcode = 0; opcode < rows_.size(); ++opcode) {
      if (IsUsable(opcode))
        std::cout << instructions_.getName(opcode).str() << " = " << opcode << ",\n";
    }
    std::cout << "};\nenum Register : uint16_t {\n";
    for (uint32_t reg = 1; reg < registers_.getNumRegs(); ++reg) {
      std::cout << registers_.getName(reg) << " = " << reg << ",\n";
    }
    std::cout << "};\n";
  }

  // As one string, which compiles far faster than 22,000 initializers.
  void PrintRows() const {
    for (const OpcodeInfo& row : rows_) {
      std::cout << '"' << std::oct;
      for (const int byte : std::bit_cast<std::array<uint8_t, sizeof row>>(row))
        std::cout << '\\' << byte;
      std::cout << "\"\n";
    }
  }

 private:
  bool IsUsable(uint32_t opcode) const {
    const StringRef name = instructions_.getName(opcode);
    return !instructions_.get(opcode).isPseudo() && !name.contains("_ND") &&
           !name.contains("_NF") && !name.contains("_EVEX") && !name.contains("_REV");
  }

  Slot SlotOf(const llvm::MCOperandInfo& operand) const {
    if (operand.RegClass < 0) return Slot::kImmediate;
    const StringRef name = registers_.getRegClassName(&registers_.getRegClass(operand.RegClass));
    return llvm::StringSwitch<Slot>(name)
        .StartsWith("GR8", Slot::kR8)
        .StartsWith("GR16", Slot::kR16)
        .StartsWith("GR32", Slot::kR32)
        .StartsWith("GR64", Slot::kR64)
        .StartsWith("FR32", Slot::kScalar32)
        .StartsWith("FR64", Slot::kScalar64)
        .StartsWith("VR128", Slot::kXmm)
        .StartsWith("VR256", Slot::kYmm)
        .StartsWith("VR512", Slot::kZmm)
        .StartsWith("VK", Slot::kMask)
        .StartsWith("RST", Slot::kX87)
        .Default(Slot::kOther);
  }

  uint16_t GeneralRegisters(llvm::ArrayRef<llvm::MCPhysReg> list) const {
    uint16_t mask = 0;
    for (const llvm::MCPhysReg reg : list) {
      for (const llvm::MCPhysReg whole : registers_.superregs_inclusive(reg)) {
        if (llvm::is_contained({"RAX", "RBX", "RCX", "RDX", "RSI", "RDI"},
                               StringRef(registers_.getName(whole)))) {
          mask |= 1 << registers_.getEncodingValue(whole);
        }
      }
    }
    return mask;
  }

  bool HasFlags(llvm::ArrayRef<llvm::MCPhysReg> list) const {
    return llvm::any_of(list,
                        [&](auto reg) { return StringRef(registers_.getName(reg)) == "EFLAGS"; });
  }

  void Describe(uint32_t opcode) {
    constexpr uint32_t kAddressOperands = 5;
    const llvm::MCInstrDesc& desc = instructions_.get(opcode);
    const StringRef name = instructions_.getName(opcode);
    OpcodeInfo& row = rows_[opcode];
    size_t count = 0;
    for (uint32_t i = 0; i < desc.getNumOperands() && count < row.slots.size(); ++i) {
      const llvm::MCOperandInfo& operand = desc.operands()[i];
      if (operand.OperandType == llvm::MCOI::OPERAND_MEMORY ||
          (name.starts_with("LEA") && i == 1)) {
        row.slots[count++] = Slot::kMemory;
        row.flags |= kHasMemory;
        i += kAddressOperands - 1;
        continue;
      }
      row.slots[count++] = SlotOf(operand);
      if (desc.getOperandConstraint(i, llvm::MCOI::TIED_TO) == 0) row.flags |= kIsTied;
    }
    if (desc.getNumDefs() != 0) row.flags |= kHasDef;
    if (HasFlags(desc.implicit_uses())) row.flags |= kReadsFlags;
    if (HasFlags(desc.implicit_defs()) || desc.isCall()) row.flags |= kWritesFlags;
    if (name[0] != 'V') row.flags |= kNeedsAlignment;
    const StringRef legacy = name.drop_front(name[0] == 'V' ? 1 : 0);
    if (!name.contains("_Int") &&
        StartsWithAny(legacy, {"CVTSI", "CVTUSI", "CVTSS2SD", "CVTSD2SS", "SQRTS", "ROUNDS"})) {
      row.flags |= name[0] == 'V' ? kWaitsForDef | kPassesThrough : kWaitsForDef;
    }
    row.implicit_uses = GeneralRegisters(desc.implicit_uses());
    row.implicit_defs = GeneralRegisters(desc.implicit_defs());

    size_t sources = 0;
    for (size_t i = FirstSourceSlot(row); i < count && sources < row.sources.size(); ++i) {
      if (IsAllocated(row.slots[i])) row.sources[sources++] = row.slots[i];
    }
    // MC also calls an instruction commutable if another opcode or immediate undoes the exchange.
    if (desc.isCommutable() && sources == 2 && count == 2 + FirstSourceSlot(row) &&
        !StartsWithAny(legacy, {"MOV", "UNPCK"})) {
      row.flags |= kIsCommutable;
    }
    if (row.has(kHasDef) && row.slots[0] == Slot::kR32 && !StartsWithAny(name, {"BSF", "BSR"})) {
      row.significant_bits = 32;
      if (name.starts_with("MOVZX32")) row.significant_bits = name.ends_with("8") ? 8 : 16;
      if (legacy.starts_with("PEXTRB")) row.significant_bits = 8;
      if (legacy.starts_with("PEXTRW")) row.significant_bits = 16;
    }
  }

  static size_t FirstSourceSlot(const OpcodeInfo& row) {
    return (row.has(kHasDef) ? 1 : 0) + (row.has(kPassesThrough) ? 1 : 0);
  }

  // Slots without the widths of vectors, which differ between forms.
  static std::vector<Slot> Shape(const OpcodeInfo& row) {
    std::vector<Slot> shape;
    for (size_t i = 0; i < row.slots.size(); ++i) {
      const Slot slot = row.slots[i];
      if (slot == Slot::kEnd || (i == 1 && row.has(kPassesThrough))) continue;
      shape.push_back(IsAllocated(slot) && !IsGeneral(slot) ? Slot::kXmm : slot);
    }
    return shape;
  }

  uint16_t Find(const std::vector<std::string>& names, const std::vector<Slot>& shape) const {
    for (const std::string& name : names) {
      const uint16_t opcode = opcodes_.lookup(name);
      if (opcode != 0 && Shape(rows_[opcode]) == shape) return opcode;
    }
    return 0;
  }

  void FindVectorForms(const std::string& name, OpcodeInfo& row) const {
    const std::string vex = name[0] == 'V' ? name : "V" + name;
    const size_t suffix = vex.find_first_of("rm");
    if (suffix == std::string::npos) return;
    const std::string stem = vex.substr(0, suffix);
    const std::string rest = vex.substr(suffix);
    const std::vector<Slot> shape = Shape(row);
    if (stem.ends_with('Z')) {
      row.vector_forms = {Find({stem + "128" + rest}, shape), Find({stem + "256" + rest}, shape),
                          Find({vex}, shape)};
    } else {
      row.vector_forms = {Find({vex}, shape), Find({stem + "Y" + rest}, shape),
                          Find({stem + "Z" + rest, stem + "QZ" + rest}, shape)};
    }
  }

  void FindOperandForms(const std::string& name, OpcodeInfo& row) const {
    auto replacing_r = [&](const std::string& with, const std::string& tail = "") {
      std::vector<std::string> names;
      for (size_t at = name.find('r'); at != std::string::npos; at = name.find('r', at + 1)) {
        names.push_back(name.substr(0, at) + with + name.substr(at + 1) + tail);
      }
      return names;
    };
    const std::vector<Slot> shape = Shape(row);
    const size_t first = row.has(kHasDef) ? 1 : 0;
    if (!shape.empty() && shape.back() == Slot::kImmediate) {
      row.short_form = Find({name + "8", StringRef(name).drop_back(2).str() + "8"}, shape);
      // The byte instructions' short forms do not exist in 64-bit mode.
      if ((!name.ends_with("i") && !name.ends_with("i32")) || name.ends_with("8ri") ||
          name.ends_with("8mi"))
        row.short_form = 0;
    } else if (!shape.empty() && IsGeneral(shape.back()) && name.ends_with('r') &&
               !name.starts_with("MOV32rr") && !name.starts_with("MOV64rr")) {
      std::vector<Slot> wanted = shape;
      wanted.back() = Slot::kImmediate;
      const std::string stem = StringRef(name).drop_back().str();
      row.immediate_form = Find({stem + "i32", stem + "i", name + "i32", name + "i"}, wanted);
    }

    // With memory these index a bit string, or ignore part of the immediate.
    if (row.has(kHasMemory) || StartsWithAny(name, {"BT", "INSERTPS", "VINSERTPS", "XCHG"})) return;
    // With memory, the bit that suppresses exceptions asks for a broadcast.
    if (name[0] == 'V' && StringRef(name).contains('b')) return;
    size_t source = 0;
    for (size_t i = first; i < shape.size() && source < row.load_forms.size(); ++i) {
      if (!IsAllocated(shape[i])) continue;
      std::vector<Slot> wanted = shape;
      wanted[i] = Slot::kMemory;
      const bool is_tied = i == 1 && row.has(kIsTied);
      if (is_tied) wanted.erase(wanted.begin());
      const uint16_t form = Find(replacing_r("m"), wanted);
      if (is_tied) {
        if (IsGeneral(shape[0])) row.update_form = form;
      } else if (form != 0 && !instructions_.get(form).mayStore()) {
        row.load_forms[source] = form;
      }
      ++source;
    }
  }

  const llvm::MCInstrInfo& instructions_;
  const llvm::MCRegisterInfo& registers_;
  std::vector<OpcodeInfo> rows_;
  llvm::StringMap<uint16_t> opcodes_;
};

}  // namespace
}  // namespace dagd::x86

int main(int argc, char** argv) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86TargetMC();
  const llvm::Triple triple("x86_64-unknown-linux-gnu");
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (argc != 2 || target == nullptr) {
    std::cerr << "usage: generate enumerations|table\n" << error;
    return 2;
  }
  const std::unique_ptr<llvm::MCInstrInfo> instructions(target->createMCInstrInfo());
  const std::unique_ptr<llvm::MCRegisterInfo> registers(target->createMCRegInfo(triple));
  const dagd::x86::Table table(*instructions, *registers);
  if (std::string_view(argv[1]) == "table") {
    table.PrintRows();
  } else {
    table.PrintEnumerations();
  }
  return 0;
}
