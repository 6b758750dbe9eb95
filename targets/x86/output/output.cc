#include "targets/x86/output/output.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "dagcore/emit/function_encoder.h"
#include "dagcore/emit/listing_printer.h"
#include "dagcore/emit/module_writer.h"
#include "dagcore/preview/listing_preview.h"
#include "dagcore/support/error.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/MC/MCSectionELF.h"
#include "llvm/MC/MCStreamer.h"

// NOLINTBEGIN(readability-identifier-naming): LLVM's own, declared only for all targets at once.
extern "C" void LLVMInitializeX86TargetInfo();
extern "C" void LLVMInitializeX86TargetMC();
extern "C" void LLVMInitializeX86AsmParser();
// NOLINTEND(readability-identifier-naming)

namespace dagd::x86 {
namespace {

namespace elf = llvm::ELF;

// In the order of Specifier.
constexpr std::array<std::string_view, 7> kSpecifierNames = {
    "PLT", "GOTPCREL", "GOTTPOFF", "TPOFF", "DTPOFF", "TLSGD", "TLSLD"};

// Operators and registers of Intel syntax, to GNU as or llvm-mc.
constexpr auto kIntelKeywords = std::to_array<std::string_view>(
    {"_eflags", "ah",    "al",      "and",    "ax",       "axl",   "bcst",   "bh",     "bl",
     "bp",      "bpl",   "bx",      "bxl",    "byte",     "ch",    "cl",     "cs",     "cx",
     "cxl",     "dh",    "di",      "dil",    "dirflag",  "dl",    "double", "ds",     "dword",
     "dx",      "dxl",   "eax",     "ebp",    "ebx",      "ecx",   "edi",    "edx",    "eflags",
     "eip",     "eiz",   "eq",      "es",     "esi",      "esp",   "far",    "flags",  "flat",
     "float",   "fpcr",  "fpsr",    "fs",     "fs_base",  "fword", "ge",     "gs",     "gs_base",
     "gt",      "ip",    "le",      "length", "lengthof", "long",  "lt",     "mmword", "mod",
     "mxcsr",   "ne",    "near",    "not",    "offset",   "or",    "oword",  "ptr",    "qword",
     "rax",     "rbp",   "rbx",     "rcx",    "rdi",      "rdx",   "rflags", "rip",    "riz",
     "rsi",     "rsp",   "shl",     "short",  "shr",      "si",    "sil",    "size",   "sizeof",
     "sp",      "spl",   "ss",      "ssp",    "st",       "tbyte", "type",   "word",   "xmmword",
     "xor",     "xword", "ymmword", "zmmword"});
static_assert(std::ranges::is_sorted(kIntelKeywords));

// Each of these, with a number and perhaps a size, is a register.
constexpr auto kRegisterFamilies = std::to_array<std::string_view>(
    {"bnd", "cr", "db", "dr", "fp", "k", "mm", "r", "st", "tmm", "tr", "xmm", "ymm", "zmm"});

std::string_view RegisteredTriple() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmParser();
  return "x86_64-unknown-linux-gnu";
}

class X86McTarget : public McTarget {
 public:
  X86McTarget() : McTarget(RegisteredTriple(), "x86-64", kSpecifierNames) {
    stub_specifier = kPlt;
    thread_offset_specifier = kDtpOff;
    branches = {{Opcode("JCC_1"), Opcode("JCC_4")}, {Opcode("JMP_1"), Opcode("JMP_4")}};
  }

  std::string_view SyntaxDirective(Syntax syntax) const override {
    return syntax == Syntax::kFirst ? ".att_syntax" : ".intel_syntax noprefix";
  }

  bool IsKeyword(std::string_view name) const override {
    constexpr size_t kLongest = 8;
    if (name.size() > kLongest || name.starts_with('.')) return false;
    const std::string lower = llvm::StringRef(name).lower();
    if (std::ranges::binary_search(kIntelKeywords, lower)) return true;
    const llvm::StringRef family = llvm::StringRef(lower).take_until(llvm::isDigit);
    const llvm::StringRef rest = llvm::StringRef(lower).substr(family.size());
    return !rest.empty() && rest.drop_while(llvm::isDigit).size() <= 1 &&
           llvm::is_contained(kRegisterFamilies, std::string_view(family));
  }

  // GNU as warns of a `data16` that stands alone, as it does in calls of __tls_get_addr.
  std::string_view Respell(const llvm::MCInst& instruction) const override {
    const bool is_data16 = instruction.getNumOperands() == 0 &&
                           instructions->getName(instruction.getOpcode()) == "DATA16_PREFIX";
    return is_data16 ? ".byte\t0x66" : "";
  }

  // The linker turns CET on only if every object says that it is ready.
  void WriteNotes(const FlatModule& module, llvm::MCStreamer& out) const override {
    uint32_t features = 0;
    if (module.protects_branches) features |= elf::GNU_PROPERTY_X86_FEATURE_1_IBT;
    if (module.protects_returns) features |= elf::GNU_PROPERTY_X86_FEATURE_1_SHSTK;
    if (features == 0) return;
    constexpr std::string_view kOwner("GNU\0", 4);
    const std::array<uint32_t, 4> property = {elf::GNU_PROPERTY_X86_FEATURE_1_AND, sizeof features,
                                              features, /*padding=*/0};
    out.switchSection(
        out.getContext().getELFSection(".note.gnu.property", elf::SHT_NOTE, elf::SHF_ALLOC));
    out.emitValueToAlignment(llvm::Align(8));
    out.emitInt32(kOwner.size());
    out.emitInt32(sizeof property);
    out.emitInt32(elf::NT_GNU_PROPERTY_TYPE_0);
    out.emitBytes(kOwner);
    for (const uint32_t word : property) out.emitInt32(word);
  }

 private:
  uint16_t Opcode(std::string_view name) const {
    for (unsigned opcode = 0; opcode < instructions->getNumOpcodes(); ++opcode) {
      if (instructions->get(opcode).isBranch() &&
          std::string_view(instructions->getName(opcode)) == name) {
        return opcode;
      }
    }
    InternalError("MC knows no " + std::string(name));
  }
};

const McTarget& Mc() {
  static const X86McTarget* const kTarget = new X86McTarget;
  return *kTarget;
}

}  // namespace

const llvm::MCInstrInfo& InstructionInfo() { return *Mc().instructions; }
const llvm::MCRegisterInfo& RegisterInfo() { return *Mc().registers; }

std::string RegisterName(Reg physical, Slot slot) {
  return llvm::StringRef(RegisterInfo().getName(McRegister(physical, slot))).lower();
}

// A worker may only compile, only assemble or only show, so each part is made on first use.
class Output::Impl {
 public:
  Options options;
  Syntax syntax = Syntax::kFirst;
  std::optional<FunctionEncoder> encoder;
  std::optional<FunctionEncoder> preview_encoder;
  std::optional<ListingPrinter> printer;
};

Output::Output(const Options& options) : impl_(std::make_unique<Impl>()) {
  impl_->options = options;
  if (options.asm_syntax == AsmSyntax::kIntel) impl_->syntax = Syntax::kSecond;
}

Output::~Output() = default;

std::string Output::Encode(const Function& function, const Listing& listing) {
  if (!impl_->encoder) impl_->encoder.emplace(Mc(), impl_->options.file_type);
  return impl_->encoder->Encode(function, listing);
}

void Output::PlaceNotes(const Listing& listing, CodeNotes& notes) {
  if (!impl_->encoder) InternalError("no listing has been encoded");
  impl_->encoder->PlaceNotes(listing, notes);
}

std::string Output::Assemble(const FlatModule& module, std::span<const FunctionArtifact> functions,
                             bool whole_module, std::vector<Warning>* warnings) {
  return WriteModule(Mc(), impl_->options, impl_->syntax, module, functions, whole_module,
                     warnings);
}

std::string Output::Print(const Listing& listing, const ListingItem& item,
                          const std::function<std::string(uint32_t)>& names) {
  if (!impl_->printer) impl_->printer.emplace(Mc(), impl_->syntax);
  return impl_->printer->Print(listing, item, names);
}

void Output::Preview(const Function& function, const Listing& listing,
                     std::span<const ItemNote> notes, PreviewWriter& out) {
  if (!impl_->preview_encoder) impl_->preview_encoder.emplace(Mc(), FileType::kObject);
  PreviewListing(Mc(), impl_->syntax, *impl_->preview_encoder, function, listing, notes, out);
}

}  // namespace dagd::x86
