#include <algorithm>
#include <bit>

#include "llvm/Support/MathExtras.h"
#include "targets/nvptx/abi.h"
#include "targets/nvptx/prepare.h"

namespace dagd::nvptx {
namespace {

constexpr Param kPointerSlot{8, 0, 3};
constexpr Part kPointerPart{kPointer, kPointer};
constexpr uint8_t kVariadicAlignLog2 = 3;

bool IsIntegerSlot(const Param& slot, const Part& part) {
  return (slot.flags & kAggregate) == 0 && part.type.is_int();
}

// Inline asm takes a short vector packed in one register.
Type AsmType(Type type) {
  const bool is_packed = type.is_vector() && type.bits() <= 64 && std::has_single_bit(type.bits());
  return is_packed ? Type::Int(type.bits()) : type;
}

Range AddAsmParts(Function& function, Range parts) {
  const Range added{static_cast<uint32_t>(function.parts.size()), parts.size};
  for (uint32_t i = parts.begin; i < parts.end(); ++i) {
    Part part = function.parts[i];
    part.type = part.leaf = AsmType(part.type);
    function.parts.push_back(part);
  }
  return added;
}

}  // namespace

Preparer::Place Preparer::SlotPlace(uint32_t& symbol, std::string_view name, const Param& slot) {
  if (symbol == kNone) {
    symbol = function().symbols.size();
    function().symbols.push_back(
        {.kind = SymbolKind::kRuntime, .space = kParam, .name = function().AddString(name)});
  }
  return {Leaf(Op::kSymbol, kPointer, symbol), kParam, slot.align_log2};
}

Preparer::Place Preparer::NumberedSlot(std::vector<uint32_t>& symbols, std::string_view prefix,
                                       uint32_t slots, uint32_t index) {
  if (symbols.size() <= index) symbols.resize(index + 1, kNone);
  return SlotPlace(symbols[index], std::string(prefix) + std::to_string(index),
                   function().params[function().signatures[slots].params.begin + index]);
}

MemoryAccess Preparer::AccessAt(const Place& place, uint32_t offset, Type type) const {
  const int align_log2 = std::countr_zero(uint64_t{offset} | uint64_t{1} << place.align_log2);
  return {type, static_cast<uint8_t>(align_log2), place.space};
}

NodeId Preparer::LoadPart(const Place& place, const Param& slot, const Part& part,
                          NodeFlags flags) {
  const Type type = IsIntegerSlot(slot, part) ? Type::Int(8 * slot.size) : part.type;
  const NodeId value =
      Load(type, Offset(place.address, part.offset), AccessAt(place, part.offset, type), flags);
  return type == part.type ? value : Make(Op::kTrunc, part.type, {value});
}

void Preparer::StorePart(const Place& place, const Param& slot, const Param& param,
                         const Part& part, NodeId value) {
  if (IsIntegerSlot(slot, part)) {
    value = Resize((param.flags & kSignExtend) != 0 ? Op::kSExt : Op::kZExt, value,
                   Type::Int(8 * slot.size));
  }
  Store(Offset(place.address, part.offset), value, AccessAt(place, part.offset, TypeOf(value)));
}

// Unrolled, since a call's slots can be written only at constant offsets.
void Preparer::CopyByVal(const Place& to, const Param& param, NodeId old_address) {
  Place from{kNone, param.space, param.align_log2};
  from.address = Narrow(old_address, from.space, true);
  const uint32_t widest = 1U << std::min<uint32_t>(std::min(to.align_log2, from.align_log2), 3);
  for (uint32_t offset = 0; offset < param.size;) {
    const Type type = Type::Int(8 * std::min(widest, std::bit_floor(param.size - offset)));
    const NodeId value = Load(type, Offset(from.address, offset), AccessAt(from, offset, type));
    Store(Offset(to.address, offset), value, AccessAt(to, offset, type));
    offset += type.bytes();
  }
}

NodeId Preparer::RewriteArgument(NodeId old_id) {
  const Signature& signature = function().signature();
  const Part part = function().parts[signature.parts.begin + old()[old_id].imm];
  const Param param = function().params[signature.params.begin + part.param];
  const Place place = NumberedSlot(parameter_symbols_, kOwnParameter, own_slots_, part.param);
  if ((param.flags & kByVal) != 0) return RewriteByVal(old_id, place, param);
  const Param slot = function().params[function().signatures[own_slots_].params.begin + part.param];
  return LoadPart(place, slot, part, kInvariant);
}

NodeId Preparer::RewriteByVal(NodeId old_id, const Place& slot, const Param& param) {
  if (param.space != kGeneric) Unsupported("a byval pointer outside the generic address space");
  if (spaces_.StaysInParam(old_id)) return Cast(slot.address, kParam, kGeneric);
  if (function().signature().convention != CallingConvention::kKernel) {
    // Taking the address of a device function's parameter puts it in local memory.
    const NodeId local = Make(Op::kSpaceCast, kPointer, {slot.address}, 0, CastImm(kParam, kLocal));
    return Cast(local, kLocal, kGeneric);
  }
  const NodeId copy =
      Leaf(Op::kFrameAddress, kPointer, function().AddFrameObject(param.size, param.align_log2));
  const MemoryTransfer transfer{param.align_log2, slot.align_log2, kLocal, kParam};
  Make(Op::kMemcpy, kNoType, {Cast(copy, kGeneric, kLocal), slot.address, Const(kI64, param.size)},
       0, transfer.ToImm());
  return copy;
}

NodeId Preparer::RewriteCall(NodeId old_id) {
  const Signature signature = function().signatures[old()[old_id].imm];
  if ((signature.flags & kMustTail) != 0) Unsupported("musttail on NVPTX");
  if (signature.convention == CallingConvention::kKernel) Unsupported("a call of a kernel");
  const uint32_t slots = AddSlotSignature(function(), old()[old_id].imm);
  const Range slot_params = function().signatures[slots].params;
  const bool is_variadic = (signature.flags & kVariadic) != 0;
  const uint32_t fixed = slot_params.size - (is_variadic ? 1 : 0);

  // Variable arguments go in a local buffer, each at its own alignment.
  std::vector<uint32_t> offsets;
  FrameObject layout{0, kVariadicAlignLog2};
  for (const Param& param : Slice(function().params, signature.params).subspan(fixed)) {
    offsets.push_back(llvm::alignTo(layout.size, uint64_t{1} << param.align_log2));
    layout.size = offsets.back() + uint64_t{param.size};
    layout.align_log2 = std::max<uint32_t>(layout.align_log2, param.align_log2);
    if (layout.size > kMaxSlotSize) Fail(ErrorKind::kLimit, "variable arguments are over 64 KiB");
  }
  NodeId buffer = kNone;
  if (is_variadic) {
    buffer = Leaf(Op::kFrameAddress, kPointer,
                  function().AddFrameObject(layout.size, layout.align_log2));
    StorePart(NumberedSlot(argument_symbols_, kCallArgument, slots, fixed), kPointerSlot,
              kPointerSlot, kPointerPart, buffer);
  }

  for (uint32_t i = 0; i < signature.parts.size; ++i) {
    const Part part = function().parts[signature.parts.begin + i];
    const Param param = function().params[signature.params.begin + part.param];
    const NodeId old_value = old().operand(old_id, i + 1);
    const bool is_fixed = part.param < fixed;
    const Place place =
        is_fixed ? NumberedSlot(argument_symbols_, kCallArgument, slots, part.param)
                 : Place{Offset(Cast(buffer, kGeneric, kLocal), offsets[part.param - fixed]),
                         kLocal, param.align_log2};
    if ((param.flags & kByVal) != 0) {
      CopyByVal(place, param, old_value);
    } else {
      const Param slot =
          is_fixed ? function().params[slot_params.begin + part.param] : Param{.flags = kAggregate};
      StorePart(place, slot, param, part, Map(old_value));
    }
  }
  return Make(Op::kCall, kNoType, {Map(old().operand(old_id, 0))}, 0, slots);
}

NodeId Preparer::RewriteCallResult(NodeId old_id) {
  const NodeId old_call = old()[old_id].slots[0];
  const Range parts = function().signatures[old()[old_call].imm].result_parts;
  const Param slot = function().signatures[node(Map(old_call)).imm].result;
  return LoadPart(SlotPlace(returned_symbol_, kCallResult, slot), slot,
                  function().parts[parts.begin + old()[old_id].imm], 0);
}

NodeId Preparer::RewriteAsm(NodeId old_id) {
  Signature signature = function().signatures[old()[old_id].imm];
  signature.parts = AddAsmParts(function(), signature.parts);
  signature.result_parts = AddAsmParts(function(), signature.result_parts);
  function().signatures.push_back(signature);
  std::vector<NodeId> inputs;
  for (const NodeId input : old().operands(old_id)) {
    inputs.push_back(Bitcast(Map(input), AsmType(old()[input].type)));
  }
  return Make({Op::kAsm, kNoType, inputs, old()[old_id].flags, function().signatures.size() - 1});
}

NodeId Preparer::RewriteAsmResult(NodeId old_id) {
  NodeSpec result = MapSpec(old_id);
  result.type = AsmType(result.type);
  return Bitcast(Make(result), old()[old_id].type);
}

void Preparer::StoreResult(NodeId old_return) {
  const Signature& signature = function().signature();
  const Param slot = function().signatures[own_slots_].result;
  for (uint32_t i = 0; i < signature.result_parts.size; ++i) {
    StorePart(SlotPlace(result_symbol_, kOwnResult, slot), slot, signature.result,
              function().parts[signature.result_parts.begin + i],
              Map(old().operand(old_return, i)));
  }
}

// A va_list is a generic pointer to the next argument.
NodeId Preparer::RewriteVariadic(NodeId old_id) {
  const Node& source = old()[old_id];
  const NodeId list = Map(source.slots[0]);
  const MemoryAccess pointer{kPointer, kPointerSlot.align_log2};
  if (source.op == Op::kVaCopy) {
    return Store(list, Load(kPointer, Map(source.slots[1]), pointer), pointer);
  }
  if (source.op == Op::kVaStart) {
    if ((function().signature().flags & kVariadic) == 0) {
      Fail(ErrorKind::kInvalid, "va_start in a function without variable arguments");
    }
    const uint32_t last = function().signatures[own_slots_].params.size - 1;
    const Place slot = NumberedSlot(parameter_symbols_, kOwnParameter, own_slots_, last);
    return Store(list, LoadPart(slot, kPointerSlot, kPointerPart, kInvariant), pointer);
  }
  const uint64_t size = std::bit_ceil(source.type.bytes());
  const NodeId next = Offset(Load(kPointer, list, pointer), static_cast<int64_t>(size - 1));
  const NodeId address = BinaryImm(Op::kAnd, next, -size);
  Store(list, Offset(address, static_cast<int64_t>(size)), pointer);
  return Load(source.type, address, {source.type, static_cast<uint8_t>(std::countr_zero(size))});
}

}  // namespace dagd::nvptx
