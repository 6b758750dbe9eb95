#include "targets/x86/output/output.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sanitizer/lsan_interface.h>

#include <fstream>
#include <random>
#include <string>
#include <vector>

#include "dagcore/emit/artifact.h"
#include "dagcore/support/error.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/MC/MCInstrInfo.h"

namespace dagd::x86 {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

uint16_t Opcode(std::string_view name) {
  static const llvm::StringMap<uint16_t> kOpcodes = [] {
    llvm::StringMap<uint16_t> opcodes;
    for (unsigned i = 0; i < InstructionInfo().getNumOpcodes(); ++i) {
      opcodes[InstructionInfo().getName(i)] = i;
    }
    return opcodes;
  }();
  return kOpcodes.at(name);
}

// A module of one function, "f", whose listing a test writes.
class OutputTest : public ::testing::Test {
 protected:
  OutputTest() {
    module_.symbols.push_back(
        {.name = "f", .kind = GlobalKind::kFunction, .is_defined = true, .is_code = true});
  }

  void Add(ItemKind kind, std::string_view opcode, const std::vector<ListingOperand>& operands,
           NodeId origin = kNone) {
    listing_.items.push_back({.kind = kind,
                              .num_operands = static_cast<uint8_t>(operands.size()),
                              .opcode = Opcode(opcode),
                              .first_operand = static_cast<uint32_t>(listing_.operands.size()),
                              .origin = origin});
    listing_.operands.insert(listing_.operands.end(), operands.begin(), operands.end());
  }
  void AddBytes(int count, NodeId origin = kNone) {
    for (int i = 0; i < count; ++i) Add(ItemKind::kInstruction, "INT3", {}, origin);
  }
  void AddJump(uint32_t label) {
    Add(ItemKind::kBranch, "JMP_1", {{.kind = OperandKind::kLabel, .index = label}});
  }
  void AddLabel(uint32_t label) {
    listing_.items.push_back({.kind = ItemKind::kLabel, .a = label});
    listing_.num_labels = std::max(listing_.num_labels, label + 1);
  }
  void AddAsm(std::string_view text) {
    listing_.items.push_back({.kind = ItemKind::kInlineAsm,
                              .a = static_cast<uint32_t>(listing_.text.size()),
                              .b = static_cast<int32_t>(text.size())});
    listing_.text += text;
  }
  void AddCall(const ModuleSymbol& callee) {
    const uint32_t index = module_.symbols.size();
    module_.symbols.push_back(callee);
    Add(ItemKind::kInstruction, "CALL64pcrel32", {{.kind = OperandKind::kSymbol, .index = index}});
  }

  Artifact Encoded() {
    Artifact artifact;
    artifact.Deserialize(Output({.file_type = FileType::kObject}).Encode({}, listing_));
    return artifact;
  }

  std::string Assemble(const Options& options, bool whole_module = true) {
    Output output(options);
    const std::string bytes = output.Encode({}, listing_);
    FunctionArtifact function = {.bytes = bytes};
    for (uint32_t i = 0; i < module_.symbols.size(); ++i) function.side_table.symbols.push_back(i);
    return output.Assemble(module_, {&function, 1}, whole_module);
  }

  CompileError TryToAssemble(FileType file_type) {
    try {
      Assemble({.file_type = file_type});
    } catch (const CompileError& error) {
      return error;
    }
    return {ErrorKind::kInternal, "no error"};
  }

  // The leak checker sees every error that does not own up to a leak.
  CompileError ErrorOf(FileType file_type) {
#if __has_feature(address_sanitizer)
    if (const __lsan::ScopedDisabler unchecked; TryToAssemble(file_type).has_leaked) {
      return TryToAssemble(file_type);
    }
#endif
    return TryToAssemble(file_type);
  }

  void ExpectAsmRefused(const std::string& text, ErrorKind kind, const std::string& message) {
    SCOPED_TRACE(text);
    listing_.Clear();
    AddAsm(text);
    for (const FileType file_type : {FileType::kObject, FileType::kAssembly}) {
      const CompileError error = ErrorOf(file_type);
      EXPECT_EQ(error.kind, kind);
      EXPECT_EQ(error.function, "f");
      EXPECT_THAT(error.what(), HasSubstr(message));
    }
  }

  FlatModule module_;
  Listing listing_;
};

TEST_F(OutputTest, WidensBranchesAsMcDoes) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 50; ++round) {
    constexpr uint32_t kLabels = 40;
    listing_.Clear();
    for (uint32_t label = 0; label < kLabels; ++label) {
      AddLabel(label);
      AddBytes(static_cast<int>(random() % 24));
      const ListingOperand target = {.kind = OperandKind::kLabel,
                                     .index = static_cast<uint32_t>(random() % kLabels)};
      Add(ItemKind::kBranch, "JCC_1", {target, {.value = static_cast<int64_t>(random() % 16)}});
      AddJump(random() % kLabels);
    }
    const std::string code = Encoded().code;
    AddAsm("# With asm, MC lays the function out.");
    EXPECT_NE(Assemble({.file_type = FileType::kObject}).find(code), std::string::npos) << round;
  }
}

TEST_F(OutputTest, WidensAChainOfBranchesThatPushEachOtherOutOfRange) {
  constexpr uint32_t kBranches = 2000;
  for (uint32_t i = 0; i < kBranches; ++i) {
    AddJump(i);
    if (i > 0) AddLabel(i - 1);
    AddBytes(125);
  }
  AddBytes(3);
  AddLabel(kBranches - 1);
  const std::string code = Encoded().code;
  EXPECT_EQ(code.size(), (kBranches * (5 + 125)) + 3);
  EXPECT_EQ(code.substr(0, 5), std::string("\xe9\x82\0\0\0", 5));
}

TEST_F(OutputTest, PadsUpToTheLimitAndRecordsOrigins) {
  AddBytes(3, 7);
  listing_.items.push_back({.kind = ItemKind::kAlign, .a = 4, .b = 10});
  AddBytes(10, 2);
  listing_.items.push_back({.kind = ItemKind::kAlign, .a = 4, .b = 10});
  AddBytes(1, 300);
  const Artifact artifact = Encoded();
  EXPECT_EQ(artifact.code.substr(12), std::string("\xcc\x0f\x1f\0\xcc", 5));
  EXPECT_EQ(artifact.listing.align_log2, 4);
  EXPECT_THAT(
      artifact.DecodeOrigins(),
      ElementsAre(InstructionOrigin{0, 7}, InstructionOrigin{3, 2}, InstructionOrigin{16, 300}));
}

TEST_F(OutputTest, AsmReadsNoFiles) {
  const std::string path = ::testing::TempDir() + "/readable.s";
  std::ofstream(path) << "nop\n";
  const std::string file = " \"" + path + "\"";
  ExpectAsmRefused(".incbin" + file, ErrorKind::kInvalid, ".incbin is not allowed");
  ExpectAsmRefused(".INCLUDE" + file, ErrorKind::kInvalid, ".include is not allowed");
  ExpectAsmRefused(".IncBin" + file, ErrorKind::kInvalid, "unknown directive");
  ExpectAsmRefused(".macro m a\n.inc\\a" + file + "\n.endm\nm bin", ErrorKind::kInvalid,
                   ".incbin is not allowed");
}

TEST_F(OutputTest, AsmExpandsWithinBounds) {
  for (const char* text :
       {".rept 1000000000\nnop\n.endr", ".fill 1 << 40, 8, 1",
        ".rept 9000\n.rept 9000\n.rept 9000\n.endr\n.endr\n.endr",
        ".macro m n\n.if \\n\n.irp i,1,2,3,4,5,6\nm (\\n-1)\n.endr\n.endif\n.endm\nm 9"}) {
    ExpectAsmRefused(text, ErrorKind::kLimit, "32 MiB");
  }
  for (const char* text : {".zero 1 << 50", ".nops 1 << 40", ".rept 4\n.zero 1 << 62\n.endr"}) {
    listing_.Clear();
    AddAsm(text);
    EXPECT_EQ(ErrorOf(FileType::kObject).kind, ErrorKind::kLimit) << text;
  }
}

TEST_F(OutputTest, AsmMacrosAndRepetitionsWork) {
  module_.assembly = ".macro twice x\n.rept 2\n.ascii \"\\x\"\n.endr\n.exitm\n.byte 0\n.endm";
  AddAsm(".irp c,a,b\ntwice \\c\n.endr\n.rept 0\n.endr\n.rept 1+1; .ascii \"z\"; .endr");
  EXPECT_THAT(Assemble({.file_type = FileType::kObject}), HasSubstr("aabbzz"));
}

TEST_F(OutputTest, AsmErrorsNameTheFunction) {
  ExpectAsmRefused("nop\nbogus %eax", ErrorKind::kInvalid, "in 'bogus %eax'");
  ExpectAsmRefused(".endr", ErrorKind::kInvalid, ".endr");
  ExpectAsmRefused(".rept 2\nnop", ErrorKind::kInvalid, "no matching '.endr'");
  ExpectAsmRefused(".rept 2\nbogus\n.endr", ErrorKind::kInvalid, "in 'bogus'");
  ExpectAsmRefused("jrcxz 1f\n.zero 200\n1:", ErrorKind::kInvalid, "too large");
}

TEST_F(OutputTest, KeywordsOfIntelSyntaxStaySymbols) {
  AddCall({.name = "offset", .kind = GlobalKind::kFunction});
  EXPECT_THAT(Assemble({.asm_syntax = AsmSyntax::kIntel}),
              HasSubstr(".att_syntax\n\tcallq\toffset\n\t.intel_syntax noprefix\n"));
}

TEST_F(OutputTest, RefusesANameThatAssemblyCannotHold) {
  AddCall({.name = std::string(40'000, 'x') + "a\n.globl b", .kind = GlobalKind::kFunction});
  EXPECT_THAT(ErrorOf(FileType::kAssembly).what(), HasSubstr("in assembly"));
  EXPECT_THAT(Assemble({.file_type = FileType::kObject}), HasSubstr("a\n.globl b"));
}

TEST_F(OutputTest, PartialOutputRefersToTheRest) {
  AddCall({.name = "secret", .linkage = Linkage::kPrivate, .is_defined = true, .size = 4});
  EXPECT_THAT(Assemble({}), HasSubstr(".Lsecret:"));
  EXPECT_THAT(Assemble({}, /*whole_module=*/false),
              AllOf(HasSubstr("callq\tsecret"), Not(HasSubstr("secret:"))));
  EXPECT_THAT(Assemble({.file_type = FileType::kObject}, /*whole_module=*/false),
              HasSubstr("secret"));
}

TEST_F(OutputTest, AnAddressOfADeletedBlockIsTheFunctionsStart) {
  module_.symbols.push_back({.name = "block",
                             .kind = GlobalKind::kBlockAddress,
                             .linkage = Linkage::kPrivate,
                             .is_defined = true,
                             .target = 0});
  AddBytes(1);
  EXPECT_THAT(Assemble({}), HasSubstr(".Lblock:\n\t.cfi_startproc\n\tint3"));
}

}  // namespace
}  // namespace dagd::x86
