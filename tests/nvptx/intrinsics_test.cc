// Checks the intrinsic table against LLVM's declarations and against ptxas.
#include "targets/nvptx/intrinsics.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "tests/nvptx/requirements.h"
#include "tests/nvptx/tools.h"

namespace dagd::ptx {
namespace {

// Each way to fill in an overloaded intrinsic's types that LLVM accepts, among a few.
std::vector<llvm::Function*> Declarations(llvm::Module& module, llvm::Intrinsic::ID id) {
  if (!llvm::Intrinsic::isOverloaded(id)) {
    return {llvm::Intrinsic::getOrInsertDeclaration(&module, id)};
  }
  llvm::IRBuilder<> b(module.getContext());
  const llvm::StringRef name = llvm::Intrinsic::getBaseName(id).drop_front(10);
  const std::vector<llvm::Type*> integers = {b.getInt32Ty(), b.getInt64Ty()};
  const std::vector<llvm::Type*> floats = {b.getFloatTy(), b.getHalfTy(),
                                           llvm::FixedVectorType::get(b.getHalfTy(), 2),
                                           b.getBFloatTy(), b.getDoubleTy()};
  std::vector<std::vector<llvm::Type*>> choices;
  if (name.starts_with("wmma") || name.contains("matrix")) {
    choices = {{b.getPtrTy(name.contains("row") ? 0 : 3)}};
  } else if (name.starts_with("atomic") || name.starts_with("ldu")) {
    for (llvm::Type* type : name.contains(".i") ? integers : floats) {
      choices.push_back({name.ends_with(".p") ? b.getPtrTy() : type, b.getPtrTy()});
    }
  } else {
    for (llvm::Type* type :
         name.starts_with("fabs") || name.starts_with("ex2") ? floats : integers) {
      choices.push_back({type});
    }
  }
  std::vector<llvm::Function*> declarations;
  for (const auto& types : choices) {
    if (nvptx::FindIntrinsic(llvm::Intrinsic::getName(id, types, &module))) {
      declarations.push_back(llvm::Intrinsic::getOrInsertDeclaration(&module, id, types));
    }
  }
  return declarations;
}

// A function that passes its parameters on, and returns the result.
void AddCaller(llvm::Module& module, llvm::Function& intrinsic) {
  llvm::Function* caller =
      llvm::Function::Create(intrinsic.getFunctionType(), llvm::Function::ExternalLinkage,
                             "call_" + intrinsic.getName().drop_front(10), module);
  llvm::IRBuilder<> b(llvm::BasicBlock::Create(module.getContext(), "", caller));
  std::vector<llvm::Value*> arguments;
  for (llvm::Argument& argument : caller->args()) {
    const bool is_immediate =
        intrinsic.hasParamAttribute(argument.getArgNo(), llvm::Attribute::ImmArg);
    arguments.push_back(&argument);
    if (is_immediate) arguments.back() = llvm::ConstantInt::get(argument.getType(), 1);
  }
  llvm::Value* result = b.CreateCall(&intrinsic, arguments);
  b.CreateRet(result->getType()->isVoidTy() ? nullptr : result);
}

TEST(Intrinsics, EveryEntryIsAcceptedByPtxas) {
  DAGD_REQUIRE_PTXAS();
  llvm::LLVMContext context;
  llvm::Module module("intrinsics", context);
  size_t count = 0;
  for (llvm::Intrinsic::ID id = 1; id < llvm::Intrinsic::num_intrinsics; ++id) {
    const llvm::StringRef name = llvm::Intrinsic::getBaseName(id);
    if (!name.starts_with("llvm.nvvm.") ||
        (!llvm::Intrinsic::isOverloaded(id) && !nvptx::FindIntrinsic(name))) {
      continue;
    }
    for (llvm::Function* intrinsic : Declarations(module, id)) {
      AddCaller(module, *intrinsic);
      ++count;
    }
  }
  EXPECT_GT(count, 1000);
  std::string ir;
  llvm::raw_string_ostream(ir) << module;
  EXPECT_GE(
      Assemble(CompileWithDagd(ir, GpuOptions("sm_90a")), "sm_90a", /*relocatable=*/true).size(),
      count);
}

}  // namespace
}  // namespace dagd::ptx
