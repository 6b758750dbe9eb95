// Values in the registers of a call. These are their usual ones, except that a vector whose length
// is no power of two goes lane by lane unless the next such length is legal, and that only the
// lowest bit of a mask's lane counts.
#include <algorithm>
#include <bit>
#include <string>

#include "dagcore/legalize/steps.h"
#include "dagcore/support/error.h"

namespace dagd::legalize {
namespace {

bool GoesByLane(const Lowering& b, Type type) {
  if (std::has_single_bit(type.lanes())) return false;
  if (b.FormOf(type) == Form::kSoftened) type = type.AsInt();
  return !b.legality().IsLegal(type.WithLanes(std::bit_ceil(type.lanes())));
}

void AppendPieces(const Lowering& b, Type type, Part piece, std::vector<Part>& parts) {
  Layout layout = b.LayoutOf(type);
  if (layout.form == Form::kLegal) {
    piece.type = type;
    parts.push_back(piece);
    return;
  }
  if (GoesByLane(b, type)) layout = {Form::kScalarized, type.element(), type.lanes()};
  for (uint32_t i = 0; i < layout.count; ++i, piece.offset += layout.part.bytes()) {
    AppendPieces(b, layout.part, piece, parts);
  }
}

Param ParamFor(Type type) {
  const uint32_t size = std::bit_ceil(type.bytes());
  return {.size = size, .align_log2 = static_cast<uint8_t>(std::countr_zero(size))};
}

}  // namespace

void AppendLegalParts(Lowering& b, Function& function, const Part& part) {
  std::vector<Part>& parts = function.parts;
  if (b.FormOf(part.type) == Form::kLegal) {
    parts.push_back(part);
    return;
  }
  const uint32_t begin = parts.size();
  AppendPieces(b, part.type, part, parts);
  for (uint32_t i = begin; i < parts.size(); ++i) {
    parts[i].leaf = part.type;
    parts[i].piece = i - begin;
    parts[i].pieces = parts.size() - begin;
  }
}

void SplitForCall(Lowering& b, NodeId value, uint16_t param_flags, Values& registers) {
  const Type type = b.TypeOf(value);
  if (GoesByLane(b, type)) {
    for (uint32_t i = 0; i < type.lanes(); ++i) b.Flatten(b.Lane(value, i), registers);
    return;
  }
  const Layout layout = b.LayoutOf(type);
  if (layout.form == Form::kPromoted && (param_flags & (kZeroExtend | kSignExtend)) != 0) {
    value = b.Resize((param_flags & kSignExtend) != 0 ? Op::kSExt : Op::kZExt, value, layout.part);
  }
  b.Flatten(value, registers);
}

NodeId JoinFromCall(Lowering& b, Type type, std::span<const NodeId> registers) {
  if (GoesByLane(b, type)) {
    Values lanes(type.lanes());
    for (NodeId& lane : lanes) lane = b.Unflatten(type.element(), registers);
    return b.BuildVector(type, lanes);
  }
  const Layout layout = b.LayoutOf(type);
  if (layout.form != Form::kMask) return b.Unflatten(type, registers);
  return b.Make(Op::kTrunc, type, {b.Unflatten(layout.part, registers)});
}

NodeId CallRuntime(Lowering& b, std::string_view name, Type result, std::span<const NodeId> args,
                   bool tail) {
  if (!b.legality().has_runtime_library) {
    Unsupported("an operation that needs " + std::string(name) + " from a runtime library");
  }
  Function& function = b.function();
  const auto parts_since = [&](uint32_t begin) {
    return Range{begin, static_cast<uint32_t>(function.parts.size()) - begin};
  };
  Signature signature;
  signature.flags = kNoUnwind;
  if (tail && FindAttribute(function.attributes, "disable-tail-calls") != "true") {
    signature.flags |= kTailPosition;
  }
  signature.fixed_params = args.size();
  signature.params = {static_cast<uint32_t>(function.params.size()), signature.fixed_params};
  Values operands = {b.Leaf(Op::kSymbol, kPointer, function.RuntimeSymbol(name))};
  for (const NodeId arg : args) SplitForCall(b, arg, 0, operands);

  const uint32_t first_part = function.parts.size();
  for (uint32_t i = 0; i < args.size(); ++i) {
    const Type type = b.TypeOf(args[i]);
    function.params.push_back(ParamFor(type));
    AppendLegalParts(b, function, {.type = type, .leaf = type, .param = i});
  }
  signature.parts = parts_since(first_part);
  if (!result.is_none()) {
    signature.result = ParamFor(result);
    AppendLegalParts(b, function, {.type = result, .leaf = result});
  }
  signature.result_parts = parts_since(signature.parts.end());
  function.signatures.push_back(signature);

  const NodeId call = b.Intern({Op::kCall, kNoType, operands, 0, function.signatures.size() - 1});
  if (result.is_none()) return call;
  Values registers;
  for (const Part& part : Slice(function.parts, signature.result_parts)) {
    registers.push_back(b.Intern({Op::kResult, part.type, {&call, 1}, 0, registers.size()}));
  }
  return JoinFromCall(b, result, registers);
}

}  // namespace dagd::legalize
