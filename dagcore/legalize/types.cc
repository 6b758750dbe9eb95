// Sends a node with an illegal type to the step that knows it.
#include <string>

#include "dagcore/legalize/steps.h"
#include "dagcore/support/error.h"
#include "llvm/ADT/APInt.h"

namespace dagd::legalize {
namespace {

// Whether the bits of `value` from `bits` up are plainly zero.
bool FitsUnsigned(const Lowering& b, NodeId value, uint32_t bits) {
  const Node& node = b.node(value);
  switch (node.op) {
    case Op::kZExt:
      return b.TypeOf(node.slots[0]).bits() <= bits;
    case Op::kLoad:
      return node.access().extension == Extension::kZero && node.access().type.bits() <= bits;
    case Op::kAnd:
      return b.AsConst(node.slots[1]).value_or(~0ULL) <= LowMask(bits);
    default:
      return false;
  }
}

// The carrier of a promoted integer, with the upper bits as `extend` would make them.
NodeId Extended(Lowering& b, Op extend, NodeId value) {
  const uint32_t bits = b.TypeOf(value).bits();
  const NodeId carrier = b.PartOf(value);
  const Type type = b.TypeOf(carrier);
  if (extend == Op::kSExt) {
    if (type.bits() > kWordBits) {
      Values words = b.PartsOf(carrier);
      words.back() =
          b.Resize(Op::kSExt, b.Resize(extend, words.back(), Type::Int(bits % kWordBits)), kWord);
      return b.Join(type, words);
    }
    const uint32_t excess = type.bits() - bits;
    return b.BinaryImm(Op::kAShr, b.BinaryImm(Op::kShl, carrier, excess), excess);
  }
  if (extend != Op::kZExt || FitsUnsigned(b, carrier, bits)) return carrier;
  return b.Binary(Op::kAnd, carrier, b.Const(type, llvm::APInt::getLowBitsSet(type.bits(), bits)));
}

NodeId ResizeInteger(Lowering& b, Op op, NodeId value, Type type) {
  const Op extend = op == Op::kTrunc ? Op::kAnyExt : op;
  const Form from = b.FormOf(b.TypeOf(value));
  const Layout to = b.LayoutOf(type);
  if (from == Form::kPromoted) return b.Resize(extend, Extended(b, extend, value), type);
  if (to.form == Form::kPromoted) return b.Join(type, b.Resize(extend, value, to.part));
  if (to.form == Form::kLegal) return b.Resize(extend, b.PartOf(value), type);
  Values words = from == Form::kLegal ? Values{b.Resize(extend, value, kWord)} : b.PartsOf(value);
  words.resize(to.count, op == Op::kSExt ? b.BinaryImm(Op::kAShr, words.back(), kWordBits - 1)
                                         : b.Const(kWord, 0));
  return b.Join(type, words);
}

// A select or freeze.
NodeId ForEachPart(Lowering& b, const NodeSpec& spec) {
  const Layout layout = b.LayoutOf(spec.type);
  Values parts(layout.count);
  for (uint32_t i = 0; i < layout.count; ++i) {
    Values operands;
    for (const NodeId operand : spec.operands) operands.push_back(b.PartOf(operand, i));
    parts[i] = b.Make({spec.op, layout.part, operands, NodeFlags(spec.flags & kUnpredictable)});
  }
  return b.Join(spec.type, parts);
}

NodeId LegalizeScalar(Lowering& b, const NodeSpec& spec) {
  switch (spec.op) {
    case Op::kTrunc:
    case Op::kZExt:
    case Op::kSExt:
    case Op::kAnyExt:
      return ResizeInteger(b, spec.op, spec.operands[0], spec.type);
    case Op::kSelect:
    case Op::kFreeze:
      return ForEachPart(b, spec);
    default:
      break;
  }
  if (spec.operands.empty()) Refuse(b, spec);
  NodeId result = kNone;
  if (!Is(spec.op, kConversion)) {
    const Layout layout = b.LayoutOf(b.TypeOf(spec.operands[0]));
    if (layout.form == Form::kPromoted) result = TryPromote(b, spec, layout.part);
    if (layout.form == Form::kExpanded) result = TryExpandWide(b, spec);
  }
  return result != kNone ? result : Expand(b, spec);
}

// An intrinsic, or a result of one, may have types that take one register each.
NodeId LegalizeOpaque(Lowering& b, const NodeSpec& spec) {
  if (b.legality().Get(spec.op, kNoType) == Action::kCustom || spec.op == Op::kVaArg) {
    if (const NodeId lowered = b.subtarget().Lower(b, spec); lowered != kNone) return lowered;
  }
  const auto register_type = [&](Type type) {
    Types types;
    b.AppendRegisterTypes(type, types);
    if (types.size() != 1 || b.FormOf(type) == Form::kMask || spec.op == Op::kVaArg) {
      Refuse(b, spec);
    }
    return types[0];
  };
  Values operands;
  for (const NodeId operand : spec.operands) {
    register_type(b.TypeOf(operand));
    b.Flatten(operand, operands);
  }
  const NodeId result =
      b.Intern({spec.op, register_type(spec.type), operands, spec.flags, spec.imm});
  std::span<const NodeId> registers(&result, 1);
  return b.Unflatten(spec.type, registers);
}

}  // namespace

NodeId Carrier(Lowering& b, NodeId value) {
  return b.FormOf(b.TypeOf(value)) == Form::kPromoted ? b.PartOf(value) : value;
}

NodeId LegalizeTypes(Lowering& b, const NodeSpec& spec) {
  if (spec.op == Op::kIntrinsic || spec.op == Op::kEffectIntrinsic || spec.op == Op::kResult ||
      spec.op == Op::kVaArg) {
    return LegalizeOpaque(b, spec);
  }
  // From here on in ops.def, lanes move or memory is touched, which Expand() does for any type.
  if (spec.op == Op::kBitcast || spec.op >= Op::kBuildVector || Is(spec.op, kHint)) {
    return Expand(b, spec);
  }
  return spec.type.is_vector() ? LegalizeLanewise(b, spec) : LegalizeScalar(b, spec);
}

}  // namespace dagd::legalize
