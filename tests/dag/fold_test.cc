// Every other test here trusts the folder, so it is compared with LLVM's.
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "dagcore/graph/fold_lanes.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/NoFolder.h"
#include "tests/dag/effort.h"
#include "tests/dag/operations.h"
#include "tests/dag/random.h"

namespace dagd {
namespace {

using llvm::Instruction;

class FoldTest : public testing::Test {
 protected:
  FoldTest() {
    auto* function = llvm::Function::Create(llvm::FunctionType::get(builder_.getVoidTy(), false),
                                            llvm::Function::ExternalLinkage, "f", module_);
    builder_.SetInsertPoint(llvm::BasicBlock::Create(context_, "", function));
  }

  // `spec` stands for the instruction or intrinsic with its operation's name.
  void Compare(const NodeSpec& spec, Type source, uint32_t arity) {
    uint32_t compared = 0;
    for (uint32_t run = 0; run < 150 * Effort(); ++run) {
      std::vector<Lane> lanes;
      std::vector<llvm::Value*> operands;
      for (uint32_t i = 0; i < arity; ++i) {
        lanes.push_back({AnyValue(source)});
        operands.push_back(ConstantOf(source, lanes.back().bits));
      }
      Instruction* instruction = Translate(spec, operands);
      const llvm::Constant* expected =
          llvm::ConstantFoldInstruction(instruction, module_.getDataLayout());
      const std::optional<Lane> found = EvaluateLane(spec, source, lanes);
      if (expected != nullptr && found) {
        ++compared;
        std::string text;
        llvm::raw_string_ostream(text) << *instruction << " is " << *expected;
        ASSERT_TRUE(Agree(expected, spec.type, *found)) << text;
      }
      instruction->eraseFromParent();
    }
    EXPECT_GT(compared, 0U) << OpName(spec.op) << " " << source.ToString();
  }

 private:
  // No signalling NaNs: what minnum makes of them is the target's choice.
  llvm::APInt AnyValue(Type type) {
    if (type.is_int()) return random_.EdgyBits(type.bits());
    llvm::APFloat value(SemanticsOf(type), random_.EdgyBits(type.bits()));
    if (random_.OneIn(2)) {
      value = llvm::APFloat(static_cast<int32_t>(random_.EdgyBits(12).getSExtValue()) / 4.0);
      bool loses_info = false;
      value.convert(SemanticsOf(type), llvm::RoundingMode::NearestTiesToEven, &loses_info);
    }
    return (value.isNaN() ? value.makeQuiet() : value).bitcastToAPInt();
  }

  llvm::Constant* ConstantOf(Type type, const llvm::APInt& bits) {
    if (type.is_int()) return builder_.getInt(bits);
    return llvm::ConstantFP::get(context_, llvm::APFloat(SemanticsOf(type), bits));
  }

  bool Agree(const llvm::Constant* expected, Type type, const Lane& found) {
    if (found.poison) return llvm::isa<llvm::PoisonValue>(expected);
    const llvm::Constant* value = ConstantOf(type, found.bits);
    return value == expected || (value->isNaN() && expected->isNaN());
  }

  Instruction* Translate(const NodeSpec& spec, std::vector<llvm::Value*> operands) {
    llvm::Type* type = ConstantOf(spec.type, llvm::APInt(spec.type.bits(), 0))->getType();
    std::string name(OpName(spec.op == Op::kFTrunc ? Op::kTrunc : spec.op));
    for (unsigned opcode = 1; opcode < Instruction::OtherOpsEnd; ++opcode) {
      if (name != Instruction::getOpcodeName(opcode) || spec.op == Op::kFTrunc) continue;
      llvm::Value* value = nullptr;
      if (Instruction::isCast(opcode)) {
        value = builder_.CreateCast(static_cast<Instruction::CastOps>(opcode), operands[0], type);
      } else if (Is(spec.op, kPredicate)) {
        value = builder_.CreateCmp(PredicateOf(spec), operands[0], operands[1]);
      } else {
        value = builder_.CreateNAryOp(opcode, operands);
      }
      return llvm::cast<Instruction>(value);
    }
    std::ranges::replace(name, '_', '.');
    if (spec.op == Op::kAbs || spec.op == Op::kCtlz || spec.op == Op::kCttz) {
      operands.push_back(builder_.getInt1(spec.flags != 0));
    }
    return builder_.CreateIntrinsic(type, llvm::Intrinsic::lookupIntrinsicID("llvm." + name),
                                    operands);
  }

  static llvm::CmpInst::Predicate PredicateOf(const NodeSpec& spec) {
    using enum llvm::CmpInst::Predicate;
    constexpr std::array kPredicates = {ICMP_EQ,  ICMP_NE,  ICMP_ULT, ICMP_UGE, ICMP_UGT,
                                        ICMP_ULE, ICMP_SLT, ICMP_SGE, ICMP_SGT, ICMP_SLE};
    return spec.op == Op::kICmp ? kPredicates[spec.imm]
                                : static_cast<llvm::CmpInst::Predicate>(spec.imm);
  }

  Random random_{1};
  llvm::LLVMContext context_;
  llvm::Module module_{"", context_};
  llvm::IRBuilder<llvm::NoFolder> builder_{context_};
};

TEST_F(FoldTest, Integers) {
  for (const Type type : {Type::Int(5), kI16, kI64, Type::Int(144)}) {
    for (const Op op : OpsBetween(Op::kAdd, Op::kSSubSat)) {
      const bool llvm_lacks = op == Op::kMulHighU || op == Op::kMulHighS || op == Op::kRotl ||
                              op == Op::kRotr || (op == Op::kBswap && type.bits() % 16 != 0);
      if (llvm_lacks) continue;
      // Of instructions' flags LLVM's folder takes no notice.
      const bool is_intrinsic = op >= Op::kFshl;
      for (const NodeFlags flags : is_intrinsic ? FlagSets(op) : std::vector<NodeFlags>{0}) {
        Compare({op, type, {}, flags}, type, Arity(op));
      }
    }
    for (uint64_t cond = kEq; cond <= kSle; ++cond) Compare({Op::kICmp, kI1, {}, 0, cond}, type, 2);
    Compare({Op::kTrunc, Type::Int(3), {}}, type, 1);
    for (const Op op : {Op::kZExt, Op::kSExt}) Compare({op, Type::Int(200), {}}, type, 1);
  }
}

TEST_F(FoldTest, Floats) {
  for (const Type type : {kF16, kF32, kF64}) {
    for (const Op op : OpsBetween(Op::kFAdd, Op::kRoundEven)) {
      if (op == Op::kFMulAdd) continue;  // LLVM fuses it.
      const bool is_unary =
          op == Op::kFNeg || op == Op::kFAbs || op == Op::kSqrt || op >= Op::kFloor;
      Compare({op, type, {}}, type, is_unary ? 1 : op == Op::kFma ? 3 : 2);
    }
    for (uint64_t cond = kFFalse; cond <= kFTrue; ++cond) {
      Compare({Op::kFCmp, kI1, {}, 0, cond}, type, 2);
    }
    for (const Type integer : {kI8, kI64, kI128}) {
      for (const Op op : OpsBetween(Op::kFpToU, Op::kFpToSSat)) Compare({op, integer, {}}, type, 1);
      for (const Op op : {Op::kUToFp, Op::kSToFp}) Compare({op, type, {}}, integer, 1);
    }
    Compare({Op::kFpExt, kF80, {}}, type, 1);
    Compare({Op::kFpTrunc, type, {}}, kF128, 1);
  }
}

}  // namespace
}  // namespace dagd
