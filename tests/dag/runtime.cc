#include "tests/dag/runtime.h"

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace dagd {
namespace {

struct Routine {
  Op op;
  Type result;
  Type operand;
  int if_unordered = 0;  // Comparisons give -1, 0 or 1, and this for a NaN.
};

using Routines = std::map<std::string, Routine, std::less<>>;
template <typename T>
using Named = std::vector<std::pair<std::string, T>>;

void AddIntegerRoutines(Routines& routines, const std::string& mode, Type type) {
  const Named<Op> ops = {{"mul", Op::kMul},   {"div", Op::kSDiv},  {"udiv", Op::kUDiv},
                         {"mod", Op::kSRem},  {"umod", Op::kURem}, {"ashl", Op::kShl},
                         {"ashr", Op::kAShr}, {"lshr", Op::kLShr}};
  for (const auto& [name, op] : ops) routines["__" + name + mode + "3"] = {op, type, type};
}

void AddFloatRoutines(Routines& routines, const std::string& mode, Type type) {
  const Named<Op> ops = {
      {"add", Op::kFAdd}, {"sub", Op::kFSub}, {"mul", Op::kFMul}, {"div", Op::kFDiv}};
  for (const auto& [name, op] : ops) routines["__" + name + mode + "3"] = {op, type, type};
  const Named<int> comparisons = {{"eq", 1}, {"ne", 1},  {"lt", 1},
                                  {"le", 1}, {"gt", -1}, {"ge", -1}};
  for (const auto& [name, if_unordered] : comparisons) {
    routines["__" + name + mode + "2"] = {Op::kFCmp, kI1, type, if_unordered};
  }
  routines["__unord" + mode + "2"] = {Op::kFCmp, kI1, type};
}

void AddMathRoutines(Routines& routines, const std::string& suffix, Type type) {
  // clang-format off
  const Named<Op> ops = {
      {"fmod", Op::kFRem}, {"sqrt", Op::kSqrt}, {"fma", Op::kFma}, {"floor", Op::kFloor},
      {"ceil", Op::kCeil}, {"trunc", Op::kFTrunc}, {"rint", Op::kRint}, {"round", Op::kRound},
      {"nearbyint", Op::kNearbyInt}, {"roundeven", Op::kRoundEven}, {"fmin", Op::kMinNum},
      {"fmax", Op::kMaxNum}, {"fminimum", Op::kMinimum}, {"fmaximum", Op::kMaximum},
      {"fminimum_num", Op::kMinimumNum}, {"fmaximum_num", Op::kMaximumNum},
      {"copysign", Op::kCopySign}};
  // clang-format on
  for (const auto& [name, op] : ops) routines[name + suffix] = {op, type, type};
}

Routines MakeRoutines() {
  const Named<Type> integers = {{"si", kI32}, {"di", kI64}, {"ti", kI128}};
  const Named<Type> floats = {{"hf", kF16}, {"bf", kBF16}, {"sf", kF32},
                              {"df", kF64}, {"xf", kF80},  {"tf", kF128}};
  Routines routines;
  for (const auto& [mode, type] : integers) AddIntegerRoutines(routines, mode, type);
  for (const auto& [mode, type] : floats) {
    AddFloatRoutines(routines, mode, type);
    for (const auto& [other_mode, other] : floats) {
      routines["__extend" + mode + other_mode + "2"] = {Op::kFpExt, other, type};
      routines["__trunc" + mode + other_mode + "2"] = {Op::kFpTrunc, other, type};
    }
    for (const auto& [int_mode, integer] : integers) {
      routines["__fix" + mode + int_mode] = {Op::kFpToS, integer, type};
      routines["__fixuns" + mode + int_mode] = {Op::kFpToU, integer, type};
      routines["__float" + int_mode + mode] = {Op::kSToFp, type, integer};
      routines["__floatun" + int_mode + mode] = {Op::kUToFp, type, integer};
    }
  }
  const Named<Type> suffixes = {{"f", kF32}, {"", kF64}, {"l", kF80}, {"f128", kF128}};
  for (const auto& [suffix, type] : suffixes) AddMathRoutines(routines, suffix, type);
  return routines;
}

Lane Compare(const Routine& routine, std::span<const Constant> operands) {
  const auto holds = [&](FloatCond cond) {
    return Apply(Op::kFCmp, kI1, operands, cond).lane(0).bits.isOne();
  };
  int order = holds(kFUno) ? 1 : 0;
  if (routine.if_unordered != 0) {
    order = holds(kFUno) ? routine.if_unordered : int{holds(kFOgt)} - int{holds(kFOlt)};
  }
  return {llvm::APInt(64, order, /*isSigned=*/true)};
}

}  // namespace

Lane CallRuntime(std::string_view name, std::span<const Lane> arguments, Memory& memory) {
  if (name == "memcpy" || name == "memmove") {
    memory.Move(Definite(arguments[0]), Definite(arguments[1]), Definite(arguments[2]));
    return arguments[0];
  }
  if (name == "memset") {
    memory.Fill(Definite(arguments[0]), arguments[1], Definite(arguments[2]));
    return arguments[0];
  }
  static const Routines kRoutines = MakeRoutines();
  const auto found = kRoutines.find(name);
  if (found == kRoutines.end()) throw std::runtime_error("cannot interpret " + std::string(name));
  const Routine& routine = found->second;
  std::vector<Constant> operands;
  for (const Lane& argument : arguments) {
    const Lane lane{argument.bits.trunc(routine.operand.bits()), argument.poison};
    operands.push_back({routine.operand, {lane}});
  }
  if (routine.op == Op::kFCmp) return Compare(routine, operands);
  return Apply(routine.op, routine.result, operands).lane(0);
}

}  // namespace dagd
