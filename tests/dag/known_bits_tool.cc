// known_bits_tool FILE               counts the bits that dagd and LLVM know of integer
// instructions known_bits_tool FILE OUT [--lie]   also writes the module with a check after each of
// dagd's claims
#include <string>
#include <string_view>
#include <vector>

#include "llvm/ADT/StringMap.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/DomConditionCache.h"
#include "llvm/Analysis/SimplifyQuery.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "targets/compiler.h"
#include "tests/dag/poison_shadow.h"

namespace dagd {
namespace {

struct Claim {
  llvm::Instruction* instruction;
  KnownBitsFact fact;
  llvm::KnownBits known;
};

struct Tally {
  uint64_t bits = 0;
  uint64_t by_dagd = 0;
  uint64_t by_llvm = 0;
  uint64_t by_llvm_with_branches = 0;
  uint64_t by_llvm_alone = 0;
  uint64_t contradictions = 0;
};

llvm::KnownBits Parse(std::string_view text) {
  llvm::KnownBits known(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    known.Zero.setBitVal(text.size() - 1 - i, text[i] == '0');
    known.One.setBitVal(text.size() - 1 - i, text[i] == '1');
  }
  return known;
}

// One for each scalar integer instruction.
std::vector<Claim> ClaimsOf(llvm::Function& function, const std::vector<KnownBitsFact>& facts,
                            llvm::ModuleSlotTracker& slots) {
  llvm::StringMap<const KnownBitsFact*> by_name;
  for (const KnownBitsFact& fact : facts) by_name[fact.name] = &fact;
  slots.incorporateFunction(function);
  std::vector<Claim> claims;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (!instruction.getType()->isIntegerTy()) continue;
    const std::string name = instruction.hasName()
                                 ? instruction.getName().str()
                                 : std::to_string(slots.getLocalSlot(&instruction));
    const KnownBitsFact* fact = by_name.lookup("%" + name);
    claims.push_back(fact != nullptr
                         ? Claim{&instruction, *fact, Parse(fact->bits)}
                         : Claim{&instruction, {}, {instruction.getType()->getIntegerBitWidth()}});
  }
  return claims;
}

void Count(llvm::Function& function, const std::vector<Claim>& claims, Tally& tally) {
  const llvm::DominatorTree dominators(function);
  llvm::AssumptionCache assumptions(function);
  llvm::DomConditionCache conditions;
  for (llvm::BasicBlock& block : function) {
    auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
    if (branch != nullptr && branch->isConditional()) conditions.registerBranch(branch);
  }
  const auto bits_of = [](const llvm::KnownBits& known) { return known.Zero | known.One; };
  for (const Claim& claim : claims) {
    llvm::SimplifyQuery query(function.getDataLayout(), &dominators, &assumptions,
                              claim.instruction);
    tally.by_llvm += bits_of(llvm::computeKnownBits(claim.instruction, query)).popcount();
    query.DC = &conditions;
    const llvm::KnownBits best = llvm::computeKnownBits(claim.instruction, query);
    tally.bits += best.getBitWidth();
    tally.by_dagd += bits_of(claim.known).popcount();
    tally.by_llvm_with_branches += bits_of(best).popcount();
    tally.by_llvm_alone += (bits_of(best) & ~bits_of(claim.known)).popcount();
    tally.contradictions += best.unionWith(claim.known).hasConflict() ? 1 : 0;
  }
}

// The callee is in known_bits_check.c. Values go to it 64 bits at a time.
void InsertChecks(llvm::Function& function, const std::vector<Claim>& claims, bool lie) {
  const PoisonShadow poison(function);
  llvm::IRBuilder<> builder(function.getContext());
  llvm::Type* word = builder.getInt64Ty();
  const llvm::FunctionCallee check = function.getParent()->getOrInsertFunction(
      "CheckKnownBits", builder.getVoidTy(), word, word, word, word, word, builder.getPtrTy());
  for (const auto& [instruction, fact, known] : claims) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
    if (instruction->isTerminator() || (call != nullptr && call->isMustTailCall()) ||
        (known.isUnknown() && fact.sign_bits == 1 && !fact.never_zero)) {
      continue;
    }
    builder.SetInsertPoint(*instruction->getInsertionPointAfterDef());
    llvm::Value* place = builder.CreateGlobalString((function.getName() + " " + fact.name).str());
    const uint32_t width = known.getBitWidth();

    const uint64_t more = width > 64 ? 1 : (fact.sign_bits + 64 - width) | fact.never_zero << 8;
    for (uint32_t low = 0; low < width; low += 64) {
      llvm::KnownBits piece = known.extractBits(std::min(64U, width - low), low);
      if (lie) std::swap(piece.Zero, piece.One);
      llvm::Value* value = low == 0 ? instruction : builder.CreateLShr(instruction, low);
      builder.CreateCall(check, {builder.CreateSExtOrTrunc(builder.CreateFreeze(value), word),
                                 builder.getInt64(piece.Zero.getZExtValue()),
                                 builder.getInt64(piece.One.getZExtValue()), builder.getInt64(more),
                                 builder.CreateZExt(poison.Of(instruction), word), place});
    }
  }
}

int Main(const std::vector<std::string>& arguments) {
  if (arguments.empty()) Fail(ErrorKind::kInvalid, "usage: known_bits_tool FILE [OUT [--lie]]");
  const auto input = llvm::MemoryBuffer::getFile(arguments[0]);
  if (!input) Fail(ErrorKind::kNotFound, input.getError().message());
  ModuleCompiler compiler((*input)->getBuffer(), {});
  llvm::LLVMContext context;
  llvm::SMDiagnostic diagnostic;
  const auto module = llvm::parseIR(**input, diagnostic, context);
  if (!module) Fail(ErrorKind::kInvalid, diagnostic.getMessage().str());

  llvm::ModuleSlotTracker slots(module.get(), /*ShouldInitializeAllMetadata=*/false);
  Tally tally;
  for (uint32_t i = 0; i < compiler.function_names().size(); ++i) {
    llvm::Function& function = *module->getFunction(compiler.function_names()[i]);
    const BuiltFunction built = compiler.Build(i, /*with_names=*/true);
    const auto claims =
        ClaimsOf(function, compiler.QueryKnownBits(i, built, Stage::kBuild, {}), slots);
    Count(function, claims, tally);
    if (arguments.size() > 1) InsertChecks(function, claims, arguments.back() == "--lie");
  }
  const auto ratio = [&](uint64_t other) {
    return llvm::format("%.2fx", static_cast<double>(tally.by_dagd) / static_cast<double>(other));
  };
  llvm::outs() << "bits " << tally.bits << "  dagd " << tally.by_dagd << "  LLVM " << tally.by_llvm
               << " (" << ratio(tally.by_llvm) << ")  with branches " << tally.by_llvm_with_branches
               << " (" << ratio(tally.by_llvm_with_branches) << ")  only LLVM "
               << tally.by_llvm_alone << "  contradictions " << tally.contradictions << "\n";
  if (arguments.size() > 1) {
    std::error_code error;
    llvm::raw_fd_ostream output(arguments[1], error);
    if (error) Fail(ErrorKind::kInvalid, error.message());
    llvm::WriteBitcodeToFile(*module, output);
  }
  return 0;
}

}  // namespace
}  // namespace dagd

int main(int argc, char** argv) {
  try {
    return dagd::Main({argv + 1, argv + argc});
  } catch (const dagd::CompileError& error) {
    llvm::errs() << "error: " << error.function << ": " << error.what() << "\n";
    return 1;
  }
}
