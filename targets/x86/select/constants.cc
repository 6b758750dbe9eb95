// Constants and fixed addresses: each is made by one instruction, which the allocator may repeat.

#include <algorithm>
#include <bit>
#include <string>

#include "llvm/Support/MathExtras.h"
#include "targets/x86/output/specifier.h"
#include "targets/x86/select/selector.h"

namespace dagd::x86 {
namespace {

bool IsConstantLane(Op op) { return op == Op::kConst || op == Op::kUndef; }

}  // namespace

void X86Selector::MaterializeInteger(uint64_t value, Inst& inst, VirtualRegister& info) {
  inst.imm = static_cast<int64_t>(value);
  if (llvm::isUInt<32>(value)) {
    inst.opcode = X86::MOV32ri;
    inst.imm = static_cast<int32_t>(value);
  } else {
    inst.opcode = llvm::isInt<32>(inst.imm) ? X86::MOV64ri32 : X86::MOV64ri;
  }
  info = {kGeneralBank, static_cast<uint8_t>(llvm::isUInt<32>(value) ? 4 : 8),
          static_cast<uint8_t>(std::bit_width(value))};
}

void X86Selector::MaterializePool(PoolEntry entry, Inst& inst, VirtualRegister& info) const {
  const Range range = info_->constants[entry.index].bytes;
  const std::string_view bytes =
      std::string_view(info_->constant_bytes).substr(range.begin, range.size);
  info = {kVectorBank, static_cast<uint8_t>(range.size)};
  inst.imm = range.size;
  if (bytes.find_first_not_of('\0') == std::string_view::npos) {
    inst.opcode = kZeroVector;
    info.bytes = std::max<uint8_t>(info.bytes, 16);
  } else if (bytes.find_first_not_of('\xff') == std::string_view::npos &&
             range.size <= (has.avx2 ? 32 : 16)) {
    inst.opcode = kOnesVector;
  } else {
    const uint16_t load = range.size == 4   ? X86::MOVSSrm
                          : range.size == 8 ? X86::MOVSDrm
                                            : X86::MOVAPSrm;
    inst.opcode = FormFor(Type::Int(range.size * 8), load);
    inst.flags = kConstantLoad;
    inst.location = {.index = entry.index, .anchor = Anchor::kConstant};
  }
}

bool X86Selector::MaterializeAddress(NodeId id, int64_t offset, Inst& inst) {
  constexpr int64_t kMaxOffset = 1 << 24;
  const Node& base = node(id);
  if (offset <= -kMaxOffset || offset >= kMaxOffset) return false;
  inst.opcode = X86::LEA64r;
  inst.location = {static_cast<int32_t>(offset), static_cast<uint32_t>(base.imm), Anchor::kSymbol};
  if (base.op == Op::kFrameAddress) {
    inst.location.anchor = Anchor::kFrameObject;
    return !IsOverAligned(base);
  }
  if (base.op != Op::kSymbol) return false;
  if (IsLocalSymbol(base)) {
    if (!subtarget_->is_pic && offset >= 0) inst.opcode = X86::MOV32ri;
    return true;
  }
  inst.opcode = X86::MOV64rm;
  inst.location.specifier = kGotPcRel;
  return offset == 0;
}

bool X86Selector::IsPoolConstant(NodeId id) const {
  const Node& value = node(id);
  if (value.op == Op::kBuildVector) {
    return std::ranges::all_of(graph().operands(id),
                               [&](NodeId lane) { return IsConstantLane(node(lane).op); });
  }
  // Zero is quicker to make than to load.
  return value.op == Op::kWideConst ||
         (value.op == Op::kConst && IsVectorClass(value.type) && value.imm != 0);
}

bool X86Selector::Materialize(NodeId id, Inst& inst, VirtualRegister& info) {
  const Node& value = node(id);
  switch (value.op) {
    case Op::kUndef:
      if (value.type == kI1) {
        MaterializeInteger(0, inst, info);
      } else {
        inst.opcode = kUndefinedOpcode;
        info = RegisterFor(value.type);
      }
      return true;
    case Op::kBuildVector:
      if (!IsPoolConstant(id)) return false;
      [[fallthrough]];
    case Op::kConst:
    case Op::kWideConst:
      if (value.type.is_scalar_int()) {
        MaterializeInteger(value.imm, inst, info);
      } else {
        MaterializePool(PoolConstantOf(id), inst, info);
      }
      return true;
    case Op::kSymbol:
    case Op::kFrameAddress:
      info = RegisterFor(kPointer);
      return MaterializeAddress(id, 0, inst);
    case Op::kAdd:
      if (!Is(node(value.slots[0]).op, kFloating) || node(value.slots[1]).op != Op::kConst)
        return false;
      info = RegisterFor(kPointer);
      return MaterializeAddress(value.slots[0], Signed(value.slots[1]), inst);
    default:
      return false;
  }
}

PoolEntry X86Selector::PoolConstantOf(NodeId id) {
  const Node& value = node(id);
  const uint32_t lane_bytes = value.type.element().bytes();
  std::string bytes;
  for (uint32_t i = 0; i < value.type.lanes(); ++i) {
    const Node& lane = value.op == Op::kBuildVector ? node(graph().operand(id, i)) : value;
    const uint64_t* data = lane.op == Op::kWideConst ? &function().words[lane.imm] : &lane.imm;
    bytes.append(reinterpret_cast<const char*>(data), lane_bytes);
  }
  bytes.resize(RegisterFor(value.type).bytes);
  return Pool(bytes);
}

PoolEntry X86Selector::Pool(std::string_view bytes) {
  const auto [entry, is_new] = pool_indexes_.try_emplace(bytes, info_->constants.size());
  if (is_new) {
    const auto size = static_cast<uint32_t>(bytes.size());
    info_->constants.push_back({{static_cast<uint32_t>(info_->constant_bytes.size()), size},
                                static_cast<uint32_t>(std::countr_zero(size))});
    info_->constant_bytes += bytes;
  }
  return {entry->second};
}

PoolEntry X86Selector::Splat(Type type, uint64_t lane) {
  std::string bytes;
  while (bytes.size() < std::max(type.bytes(), 16U)) {
    bytes.append(reinterpret_cast<const char*>(&lane), type.element().bytes());
  }
  return Pool(bytes);
}

PoolEntry X86Selector::SignBits(Type type, bool inverted) {
  std::string bytes(std::max(type.bytes(), 16U), inverted ? '\xff' : '\0');
  const uint32_t lane_bytes = type.element().bytes();
  for (size_t top = lane_bytes - 1; top < bytes.size(); top += lane_bytes) bytes[top] ^= '\x80';
  return Pool(bytes);
}

Reg X86Selector::Integer(uint64_t value) {
  Inst inst;
  VirtualRegister info;
  MaterializeInteger(value, inst, info);
  return Constant(inst, info);
}

Reg X86Selector::Undefined(Type type) {
  Inst inst;
  inst.opcode = kUndefinedOpcode;
  return Constant(inst, RegisterFor(type));
}

}  // namespace dagd::x86
