// Scalar operations as calls of what libgcc and the C library provide.
#include <array>
#include <string>

#include "dagcore/legalize/steps.h"

namespace dagd::legalize {
namespace {

// libgcc's name for a type; empty if its routines take no such thing.
std::string Mode(Type type) {
  constexpr std::array<std::pair<Type, const char*>, 7> kModes = {{{kI64, "di"},
                                                                   {kI128, "ti"},
                                                                   {kF16, "hf"},
                                                                   {kF32, "sf"},
                                                                   {kF64, "df"},
                                                                   {kF80, "xf"},
                                                                   {kF128, "tf"}}};
  for (const auto& [known, mode] : kModes) {
    if (known == type) return mode;
  }
  return "";
}

std::string MathSuffix(Type type) {
  if (type == kF32) return "f";
  if (type == kF80) return "l";
  return type == kF128 ? "f128" : "";
}

std::string_view MathName(const NodeSpec& spec) {
  constexpr auto kFunctions = std::to_array<std::string_view>(
      {"sin",   "cos",  "tan",   "asin",   "acos",  "atan",  "sinh",  "cosh",
       "tanh",  "exp",  "exp2",  "exp10",  "log",   "log2",  "log10", "pow",
       "atan2", "powi", "ldexp", "lround", "lrint", "frexp", "frexp"});
  static_assert(kFunctions.size() == static_cast<size_t>(MathFunction::kFrexpExponent) + 1);
  switch (spec.op) {
    case Op::kMath:
      return kFunctions[spec.imm];
    case Op::kFRem:
      return "fmod";
    case Op::kMinNum:
      return "fmin";
    case Op::kMaxNum:
      return "fmax";
    case Op::kFTrunc:
      return "trunc";
    case Op::kSqrt:
    case Op::kFma:
    case Op::kFloor:
    case Op::kCeil:
    case Op::kRint:
    case Op::kNearbyInt:
    case Op::kRound:
    case Op::kRoundEven:
      return OpName(spec.op);
    default:
      return "";
  }
}

std::string ArithmeticName(Op op, Type to, Type from) {
  const std::string result = Mode(to);
  const std::string source = Mode(from);
  if (result.empty() || source.empty()) return "";
  const auto only_for = [&](Type type, const char* name) { return to == type ? name : ""; };
  switch (op) {
    case Op::kUDiv:
      return only_for(kI128, "__udivti3");
    case Op::kSDiv:
      return only_for(kI128, "__divti3");
    case Op::kURem:
      return only_for(kI128, "__umodti3");
    case Op::kSRem:
      return only_for(kI128, "__modti3");
    case Op::kFAdd:
    case Op::kFSub:
    case Op::kFMul:
    case Op::kFDiv:
      return "__" + std::string(OpName(op).substr(1)) + result + "3";
    case Op::kFpExt:
      return "__extend" + source + result + "2";
    case Op::kFpTrunc:
      return "__trunc" + source + result + "2";
    case Op::kFpToS:
      return "__fix" + source + result;
    case Op::kFpToU:
      return "__fixuns" + source + result;
    case Op::kSToFp:
      return "__float" + source + result;
    case Op::kUToFp:
      return "__floatun" + source + result;
    default:
      return "";
  }
}

// Each routine returns a number that stands to zero as its operands do, or for a NaN does not.
NodeId Compare(Lowering& b, FloatCond cond, std::span<const NodeId> operands) {
  const auto ask = [&](const char* relation, IntCond holds) {
    const std::string name = std::string("__") + relation + Mode(b.TypeOf(operands[0])) + "2";
    return b.TestImm(holds, CallRuntime(b, name, kI32, operands), 0);
  };
  switch (cond) {
    case kFOeq:
      return ask("eq", kEq);
    case kFOgt:
      return ask("gt", kSgt);
    case kFOge:
      return ask("ge", kSge);
    case kFOlt:
      return ask("lt", kSlt);
    case kFOle:
      return ask("le", kSle);
    case kFOrd:
      return ask("unord", kEq);
    case kFOne: {
      const NodeId ordered = ask("unord", kEq);
      return b.Binary(Op::kAnd, ordered, ask("ne", kNe));
    }
    default:
      return b.Not(Compare(b, Invert(cond), operands));
  }
}

NodeId CallMath(Lowering& b, const NodeSpec& spec, const std::string& name, bool tail) {
  const NodeId x = spec.operands[0];
  const Type type = b.TypeOf(x);
  switch (const auto function = static_cast<MathFunction>(spec.imm)) {
    case MathFunction::kPowi:
    case MathFunction::kLdexp:
      return CallRuntime(b, function == MathFunction::kPowi ? "__powi" + Mode(type) + "2" : name,
                         type, std::array{x, AsExponent(b, spec.operands[1])}, tail);
    case MathFunction::kLround:
    case MathFunction::kLrint:
      return b.Resize(Op::kSExt, CallRuntime(b, name, kI64, spec.operands), spec.type);
    case MathFunction::kFrexpFraction:
    case MathFunction::kFrexpExponent: {
      const Lowering::Scratch exponent(b, kI32.bytes());
      const NodeId fraction = CallRuntime(b, name, type, std::array{x, exponent.address()});
      if (function == MathFunction::kFrexpFraction) return fraction;
      return b.Resize(Op::kSExt, Place::Of(exponent).Load(b, kI32), spec.type);
    }
    default:
      return CallRuntime(b, name, type, spec.operands, tail);
  }
}

}  // namespace

NodeId TryLibcall(Lowering& b, const NodeSpec& spec) {
  const Type from = b.TypeOf(spec.operands[0]);
  const bool tail = b.in_tail_position();
  std::string name(MathName(spec));
  if (!b.legality().has_runtime_library && name.empty()) return kNone;
  if (spec.op == Op::kFCmp) return Compare(b, static_cast<FloatCond>(spec.imm & 15), spec.operands);
  if (name.empty()) {
    name = ArithmeticName(spec.op, spec.type, from);
    return name.empty() ? kNone : CallRuntime(b, name, spec.type, spec.operands, tail);
  }
  name += MathSuffix(from);
  return spec.op == Op::kMath ? CallMath(b, spec, name, tail)
                              : CallRuntime(b, name, spec.type, spec.operands, tail);
}

}  // namespace dagd::legalize
