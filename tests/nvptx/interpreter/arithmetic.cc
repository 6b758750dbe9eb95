#include "tests/nvptx/interpreter/arithmetic.h"

#include <bit>
#include <cmath>
#include <utility>

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"

namespace dagd::ptx {
namespace {

using llvm::APFloat;
using llvm::RoundingMode;
using Wide = __int128;

[[noreturn]] void Unknown(std::string_view opcode) {
  Fault("the interpreter lacks this form of " + std::string(opcode));
}

Wide Widen(uint64_t value, Type type) {
  value = Extend(value, type);
  return type.kind == Type::kSigned ? Wide{static_cast<int64_t>(value)} : Wide{value};
}

const llvm::fltSemantics& SemanticsOf(Type type) {
  if (type.kind == Type::kBFloat) return APFloat::BFloat();
  if (type.bits == 16) return APFloat::IEEEhalf();
  return type.bits == 32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
}

RoundingMode RoundingOf(const Instruction& instruction) {
  if (instruction.Has("rz") || instruction.Has("rzi")) return RoundingMode::TowardZero;
  if (instruction.Has("rm") || instruction.Has("rmi")) return RoundingMode::TowardNegative;
  if (instruction.Has("rp") || instruction.Has("rpi")) return RoundingMode::TowardPositive;
  return RoundingMode::NearestTiesToEven;
}

APFloat Flush(const Instruction& instruction, const APFloat& value) {
  if (!instruction.Has("ftz") || !value.isDenormal()) return value;
  return APFloat::getZero(value.getSemantics(), value.isNegative());
}

APFloat Decode(const Instruction& instruction, Type type, uint64_t bits) {
  return Flush(instruction, {SemanticsOf(type), llvm::APInt(type.bits, LowBits(bits, type.bits))});
}

uint64_t Encode(const Instruction& instruction, APFloat value) {
  if (instruction.Has("sat")) {
    if (value.isNaN() || value.isNegative()) return 0;
    value = llvm::minnum(value, APFloat::getOne(value.getSemantics()));
  }
  if (value.isNaN()) value = APFloat::getQNaN(value.getSemantics());
  return Flush(instruction, value).bitcastToAPInt().getZExtValue();
}

APFloat Convert(APFloat value, Type type, RoundingMode rounding) {
  bool inexact = false;
  value.convert(SemanticsOf(type), rounding, &inexact);
  return value;
}

// The approximate instructions are computed as exactly as the host can.
double Transcendental(std::string_view opcode, double x, RoundingMode rounding) {
  if (opcode == "rsqrt") return 1 / std::sqrt(x);
  if (opcode == "ex2") return std::exp2(x);
  if (opcode == "lg2") return std::log2(x);
  if (opcode == "sin") return std::sin(x);
  if (opcode == "cos") return std::cos(x);
  if (opcode == "tanh") return std::tanh(x);
  if (opcode != "sqrt") Unknown(opcode);
  const double root = std::sqrt(x);
  const double excess = std::fma(root, root, -x);
  if (rounding == RoundingMode::NearestTiesToEven) return root;
  if (rounding == RoundingMode::TowardPositive) {
    return excess < 0 ? std::nextafter(root, HUGE_VAL) : root;
  }
  return excess > 0 ? std::nextafter(root, 0.0) : root;
}

uint64_t FloatLane(std::string_view opcode, const Instruction& instruction, const Sources& in) {
  const Type type = instruction.type();
  const RoundingMode rounding = RoundingOf(instruction);
  APFloat a = Decode(instruction, type, in[0]);
  const APFloat b = Decode(instruction, type, in[1]);
  if (opcode == "add") {
    a.add(b, rounding);
  } else if (opcode == "sub") {
    a.subtract(b, rounding);
  } else if (opcode == "mul") {
    a.multiply(b, rounding);
  } else if (opcode == "div") {
    a.divide(b, rounding);
  } else if (opcode == "fma" || opcode == "mad") {
    a.fusedMultiplyAdd(b, Decode(instruction, type, in[2]), rounding);
  } else if (opcode == "rcp") {
    const APFloat divisor = std::exchange(a, APFloat::getOne(SemanticsOf(type)));
    a.divide(divisor, rounding);
  } else if (opcode == "neg") {
    a.changeSign();
  } else if (opcode == "abs") {
    a.clearSign();
  } else if (opcode == "copysign") {
    a = APFloat::copySign(b, a);
  } else if (opcode == "min") {
    a = instruction.Has("NaN") ? llvm::minimum(a, b) : llvm::minimumnum(a, b);
  } else if (opcode == "max") {
    a = instruction.Has("NaN") ? llvm::maximum(a, b) : llvm::maximumnum(a, b);
  } else {
    a = Convert(APFloat(Transcendental(opcode, a.convertToDouble(), rounding)), type, rounding);
  }
  return Encode(instruction, a);
}

bool Compare(const Instruction& instruction, Type type, uint64_t a, uint64_t b) {
  const auto has = [&](auto... names) { return (instruction.Has(names) || ...); };
  APFloat::cmpResult order = APFloat::cmpEqual;
  if (type.IsFloat()) {
    order = Decode(instruction, type, a).compare(Decode(instruction, type, b));
  } else if (Widen(a, type) != Widen(b, type)) {
    order = Widen(a, type) < Widen(b, type) ? APFloat::cmpLessThan : APFloat::cmpGreaterThan;
  }
  using M = Modifier;
  switch (order) {
    case APFloat::cmpLessThan:
      return has(M("lt"), M("le"), M("ne"), M("lo"), M("ls"), M("ltu"), M("leu"), M("neu"),
                 M("num"));
    case APFloat::cmpEqual:
      return has(M("eq"), M("le"), M("ge"), M("ls"), M("hs"), M("equ"), M("leu"), M("geu"),
                 M("num"));
    case APFloat::cmpGreaterThan:
      return has(M("gt"), M("ge"), M("ne"), M("hi"), M("hs"), M("gtu"), M("geu"), M("neu"),
                 M("num"));
    default:
      return has(M("nan"), M("equ"), M("neu"), M("ltu"), M("leu"), M("gtu"), M("geu"));
  }
}

// Bit 0 is the result, bit 1 that for the second destination.
uint64_t SetPredicate(const Instruction& instruction, const Sources& in) {
  const Type type = instruction.type();
  const bool first = Compare(instruction, type, in[0], in[1]);
  const bool second =
      type.lanes == 2 ? Compare(instruction, type, in[0] >> 16, in[1] >> 16) : !first;
  const uint64_t both = uint64_t{first} | uint64_t{second} << 1;
  if (instruction.Has("and")) return both & in[2] * 3;
  if (instruction.Has("or")) return both | in[2] * 3;
  return instruction.Has("xor") ? both ^ in[2] * 3 : both;
}

uint64_t ConvertLane(const Instruction& instruction, uint64_t source) {
  const Type to = instruction.type();
  const Type from = instruction.types.at(1);
  const RoundingMode rounding = RoundingOf(instruction);
  if (!from.IsFloat()) {
    if (!to.IsFloat() && instruction.Has("sat")) Unknown("cvt");
    if (!to.IsFloat()) return Extend(Extend(source, from), to);
    APFloat value(SemanticsOf(to));
    value.convertFromAPInt(llvm::APInt(64, Extend(source, from)), from.kind == Type::kSigned,
                           rounding);
    return Encode(instruction, value);
  }
  APFloat value = Decode(instruction, from, source);
  if (!to.IsFloat()) {
    llvm::APSInt integer(to.bits, to.kind != Type::kSigned);
    bool exact = false;
    value.convertToInteger(integer, rounding, &exact);  // Saturates, as PTX does.
    return Extend(integer.getZExtValue(), to);
  }
  if (instruction.Has("rni") || instruction.Has("rzi") || instruction.Has("rmi") ||
      instruction.Has("rpi")) {
    value.roundToIntegral(rounding);
  }
  return Encode(instruction, Convert(value, to, rounding));
}

uint64_t Permute(uint64_t bytes, uint64_t selectors) {
  uint64_t result = 0;
  for (int i = 0; i < 4; ++i) {
    const uint64_t selector = selectors >> (4 * i);
    uint64_t byte = bytes >> (8 * (selector & 7)) & 0xff;
    if ((selector & 8) != 0) byte = byte >= 0x80 ? 0xff : 0;
    result |= byte << (8 * i);
  }
  return result;
}

uint64_t BitField(std::string_view opcode, const Instruction& instruction, const Sources& in) {
  const Type type = instruction.type();
  const unsigned bits = type.bits;
  const uint64_t a = LowBits(in[0], bits);
  const uint64_t pair = in[1] << 32 | LowBits(in[0], 32);
  if (opcode == "popc") return std::popcount(a);
  if (opcode == "clz") return bits - std::bit_width(a);
  if (opcode == "brev") return llvm::reverseBits(a) >> (64 - bits);
  if (opcode == "prmt") return Permute(pair, in[2]);
  if (opcode == "bmsk" && instruction.Has("clamp")) {
    return a >= bits ? 0 : LowBits(~uint64_t{0}, LowBits(in[1], bits)) << a;
  }
  if (opcode == "bfind") {
    const int width = std::bit_width(Widen(a, type) < 0 ? LowBits(~a, bits) : a);
    if (width == 0) return UINT32_MAX;
    return instruction.Has("shiftamt") ? bits - width : width - 1;
  }
  if (opcode == "shf") {
    const uint64_t amount =
        instruction.Has("wrap") ? in[2] & 31 : std::min<uint64_t>(LowBits(in[2], 32), 32);
    return instruction.Has("l") ? pair << amount >> 32 : pair >> amount;
  }
  if (opcode == "bfe") {
    const unsigned length = std::min<unsigned>(in[2] & 0xff, bits);
    if (length == 0) return 0;
    const auto field = static_cast<uint64_t>(Widen(a, type) >> std::min<int>(in[1] & 0xff, 64));
    return Extend(field, {type.kind, static_cast<uint8_t>(length)});
  }
  if (opcode != "bfi") Unknown(opcode);
  const unsigned start = in[2] & 0xff;
  if (start >= bits) return in[1];
  const uint64_t mask = LowBits(~uint64_t{0}, in[3] & 0xff) << start;
  return (in[1] & ~mask) | (a << start & mask);
}

uint64_t IntegerLane(std::string_view opcode, const Instruction& instruction, const Sources& in,
                     bool& carry) {
  const Type type = {instruction.type().kind, instruction.type().bits};
  const Wide a = Widen(in[0], type);
  const Wide b = Widen(in[1], type);
  const auto add = [&](uint64_t x, uint64_t y, bool subtract) {
    const Wide addend = Wide{LowBits(y, type.bits)} + (opcode.size() == 4 && carry);
    const Wide sum = LowBits(x, type.bits) + (subtract ? -addend : addend);
    if (instruction.Has("cc")) carry = (sum >> type.bits & 1) != 0;
    return static_cast<uint64_t>(sum);
  };
  const auto product = [&] {
    const auto full = static_cast<unsigned __int128>(a) * b;
    return static_cast<uint64_t>(instruction.Has("hi") ? full >> type.bits : full);
  };
  const auto shift = static_cast<int>(std::min<uint64_t>(LowBits(in[1], 32), 64));
  if (instruction.Has("sat")) Unknown(opcode);
  if (opcode == "add" || opcode == "addc") return add(in[0], in[1], false);
  if (opcode == "sub" || opcode == "subc") return add(in[0], in[1], true);
  if (opcode == "mul") return product();
  if (opcode == "mad" && instruction.Has("wide")) return product() + in[2];
  if (opcode == "mad" || opcode == "madc") return add(product(), in[2], false);
  if (opcode == "and") return a & b;
  if (opcode == "or") return a | b;
  if (opcode == "xor") return a ^ b;
  if (opcode == "not") return ~a;
  if (opcode == "shl") return static_cast<unsigned __int128>(a) << shift;
  if (opcode == "shr") return a >> shift;
  if (opcode == "neg") return -a;
  if (opcode == "abs") return a < 0 ? -a : a;
  if (opcode == "min") return std::min(a, b);
  if (opcode == "max") return std::max(a, b);
  if (opcode == "div") return b == 0 ? -1 : a / b;
  if (opcode == "rem") return b == 0 ? -1 : a % b;
  if (opcode == "sad") return (a < b ? b - a : a - b) + in[2];
  if (opcode == "inc") return a >= b ? 0 : a + 1;
  if (opcode == "dec") return a == 0 || a > b ? b : a - 1;
  if (opcode == "exch") return b;
  if (opcode == "cas") return a == b ? in[2] : a;
  if (opcode == "mul24") return Extend(in[0], {type.kind, 24}) * Extend(in[1], {type.kind, 24});
  return BitField(opcode, instruction, in);
}

}  // namespace

uint64_t Extend(uint64_t value, Type type) {
  const unsigned bits = type.bits * type.lanes;
  return type.kind == Type::kSigned ? llvm::SignExtend64(value, bits) : LowBits(value, bits);
}

uint64_t Evaluate(std::string_view opcode, const Instruction& instruction, const Sources& sources,
                  bool& carry) {
  const Type type = instruction.type();
  if (opcode == "selp") return sources[2] != 0 ? sources[0] : sources[1];
  if (opcode == "setp") return SetPredicate(instruction, sources);
  if (opcode == "cvt") {
    const uint64_t first = ConvertLane(instruction, sources[0]);
    return type.lanes == 1 ? first : first << 16 | ConvertLane(instruction, sources[1]);
  }
  const auto lane = [&](const Sources& in) {
    return type.IsFloat() ? FloatLane(opcode, instruction, in)
                          : IntegerLane(opcode, instruction, in, carry);
  };
  if (type.lanes == 1) return lane(sources);
  Sources high = sources;
  for (uint64_t& source : high) source >>= type.bits;
  return LowBits(lane(sources), type.bits) | lane(high) << type.bits;
}

}  // namespace dagd::ptx
