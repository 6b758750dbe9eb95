#include "tests/dag/prover.h"

#include <z3++.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "dagcore/graph/builder.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/StringExtras.h"

namespace dagd {
namespace {

using z3::expr;

// In Z3's own steps, so that the verdict does not depend on the machine's load.
constexpr unsigned kResourceLimit = 3'000'000;

class UnknownOperation : public std::exception {};

// All the lanes' bits, and whether any lane is poison.
struct Symbolic {
  expr bits;
  expr poison;
};

expr Slice(const expr& value, uint32_t index, uint32_t width) {
  return value.extract(index * width + width - 1, index * width);
}

template <typename PieceAt>
expr Joined(uint32_t count, PieceAt piece_at) {
  expr whole = piece_at(0);
  for (uint32_t i = 1; i < count; ++i) whole = z3::concat(piece_at(i), whole);
  return whole;
}

expr Holds(IntCond cond, const expr& a, const expr& b) {
  // clang-format off
  switch (cond) {
    case kEq: return a == b;
    case kUlt: return z3::ult(a, b);
    case kUgt: return z3::ugt(a, b);
    case kSlt: return a < b;
    case kSgt: return a > b;
    default: return !Holds(Invert(cond), a, b);
  }
  // clang-format on
}

class Translation {
 public:
  Translation(z3::context& context, const Function& function)
      : context_(context), function_(function) {}

  Symbolic Result() {
    return Of(function_.graph.operand(function_.graph.blocks[0].terminator(), 0));
  }

 private:
  expr Named(const std::string& name, uint32_t width) {
    return context_.bv_const(name.c_str(), width);
  }

  expr Arbitrary(uint32_t width) {
    return {context_, Z3_mk_fresh_const(context_, "any", context_.bv_sort(width))};
  }

  Symbolic Of(NodeId id) {
    values_.resize(function_.graph.size());
    if (!values_[id]) values_[id] = Translate(id);
    return *values_[id];
  }

  Symbolic Translate(NodeId id) {
    const Graph& graph = function_.graph;
    const NodeSpec spec = graph.spec(id);
    const uint32_t width = spec.type.lane_bits();
    expr poison = context_.bool_val(spec.op == Op::kUndef);
    std::vector<expr> operands;
    for (const NodeId operand : spec.operands) {
      operands.push_back(Of(operand).bits);
      const bool is_filler = spec.op == Op::kShuffle && graph[operand].op == Op::kUndef;
      if (!is_filler) poison = poison || Of(operand).poison;
    }
    const auto lane = [&](uint32_t i) -> expr {
      if (spec.op == Op::kConst || spec.op == Op::kWideConst) {
        return context_.bv_val(llvm::toString(ConstValue(function_, graph[id]), 10, false).c_str(),
                               width);
      }
      if (spec.op == Op::kShuffle) {
        const int32_t pick = function_.shuffle_mask(spec.type, spec.imm)[i];
        return pick < 0 ? Arbitrary(width)
                        : Slice(z3::concat(operands[1], operands[0]), pick, width);
      }
      std::vector<expr> lanes;
      for (size_t j = 0; j < operands.size(); ++j) {
        lanes.push_back(Slice(operands[j], i, graph[spec.operands[j]].type.lane_bits()));
      }
      if (lanes.empty()) return Arbitrary(width);
      const expr result = Compute(spec, lanes);
      poison = poison || IsPoison(spec, lanes, result);
      return result;
    };
    if (spec.op == Op::kArgument) {
      return {Named("argument" + std::to_string(spec.imm), spec.type.bits()), poison};
    }
    if (spec.op == Op::kBitcast) return {operands[0], poison};
    if (spec.op == Op::kLoad) {
      const uint64_t address = graph[spec.operands[0]].imm;
      return {Joined(spec.type.bytes(),
                     [&](uint32_t i) { return Named("byte" + std::to_string(address + i), 8); }),
              poison};
    }
    const expr bits = Joined(spec.type.lanes(), lane);
    return {bits, poison};
  }

  expr Compute(const NodeSpec& spec, const std::vector<expr>& operands) {
    const expr& a = operands[0];
    const expr& b = operands[operands.size() > 1 ? 1 : 0];
    const uint32_t width = spec.type.lane_bits();
    const uint32_t from = a.get_sort().bv_size();
    const expr zero = context_.bv_val(0, width);
    const auto reversed = [&](uint32_t piece) {
      return Joined(width / piece,
                    [&](uint32_t i) { return Slice(a, width / piece - 1 - i, piece); });
    };
    // clang-format off
    switch (spec.op) {
      case Op::kAdd: return a + b;
      case Op::kSub: return a - b;
      case Op::kMul: return a * b;
      case Op::kMulHighU: return Slice(z3::zext(a, width) * z3::zext(b, width), 1, width);
      case Op::kMulHighS: return Slice(z3::sext(a, width) * z3::sext(b, width), 1, width);
      case Op::kUDiv: return z3::udiv(a, b);
      case Op::kURem: return z3::urem(a, b);
      case Op::kAnd: return a & b;
      case Op::kOr: return a | b;
      case Op::kXor: return a ^ b;
      case Op::kShl: return z3::shl(a, b);
      case Op::kLShr: return z3::lshr(a, b);
      case Op::kAShr: return z3::ashr(a, b);
      case Op::kRotl: return {context_, Z3_mk_ext_rotate_left(context_, a, b)};
      case Op::kRotr: return {context_, Z3_mk_ext_rotate_right(context_, a, b)};
      case Op::kBswap: return reversed(8);
      case Op::kBitReverse: return reversed(1);
      case Op::kICmp: return z3::ite(Holds(static_cast<IntCond>(spec.imm), a, b), ~zero, zero);
      case Op::kSelect: return z3::ite(a != 0, b, operands[2]);
      case Op::kTrunc: return Slice(a, 0, width);
      case Op::kZExt: return z3::zext(a, width - from);
      case Op::kSExt: return z3::sext(a, width - from);
      case Op::kAnyExt: return z3::concat(Arbitrary(width - from), a);
      // clang-format on
      case Op::kCtpop: {
        expr count = zero;
        for (uint32_t i = 0; i < width; ++i) count = count + z3::zext(Slice(a, i, 1), width - 1);
        return count;
      }
      default:
        throw UnknownOperation();
    }
  }

  expr IsPoison(const NodeSpec& spec, const std::vector<expr>& operands, const expr& result) {
    const expr& a = operands[0];
    const expr& b = operands.back();
    const uint32_t width = spec.type.lane_bits();
    expr poison = context_.bool_val(false);
    if (spec.op >= Op::kShl && spec.op <= Op::kAShr) poison = z3::uge(b, static_cast<int>(width));
    if (Is(spec.op, kMayTrap)) poison = b == 0;
    NodeSpec wide = spec;
    wide.type = Type::Int(2 * width);
    for (const NodeFlag flag : {kNoUnsignedWrap, kNoSignedWrap}) {
      if ((spec.flags & flag) == 0) continue;
      const auto extend = flag == kNoSignedWrap ? z3::sext : z3::zext;
      const expr exact =
          spec.op == Op::kTrunc ? a : Compute(wide, {extend(a, width), extend(b, width)});
      poison = poison || extend(result, exact.get_sort().bv_size() - width) != exact;
    }
    if ((spec.flags & kDisjoint) != 0) poison = poison || (a & b) != 0;
    if ((spec.flags & ~(kNoUnsignedWrap | kNoSignedWrap | kDisjoint)) != 0)
      throw UnknownOperation();
    return poison;
  }

  z3::context& context_;
  const Function& function_;
  std::vector<std::optional<Symbolic>> values_;
};

}  // namespace

Verdict ProveRefinement(const Function& before, const Function& after, uint32_t defined_bits) {
  static z3::context context;
  if (after.graph.blocks.size() != 1) return Verdict::kUndecided;
  try {
    const Symbolic expected = Translation(context, before).Result();
    const Symbolic found = Translation(context, after).Result();
    const Type type = before.parts.back().type;
    const auto defined = [&](const expr& value) {
      return Joined(type.lanes(), [&](uint32_t i) {
        return Slice(Slice(value, i, type.lane_bits()), 0, defined_bits);
      });
    };
    z3::solver solver(context, "QF_BV");
    solver.set("rlimit", kResourceLimit);
    solver.add(!expected.poison && (found.poison || defined(expected.bits) != defined(found.bits)));
    const z3::check_result result = solver.check();
    if (result == z3::unknown) return Verdict::kUndecided;
    return result == z3::unsat ? Verdict::kProved : Verdict::kRefuted;
  } catch (const UnknownOperation&) {
    return Verdict::kUndecided;
  }
}

}  // namespace dagd
