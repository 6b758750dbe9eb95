// Addressing modes: base + index * scale + displacement, matched across blocks.

#include <algorithm>
#include <bit>

#include "dagcore/support/error.h"
#include "llvm/Support/MathExtras.h"
#include "targets/x86/output/specifier.h"
#include "targets/x86/select/selector.h"

namespace dagd::x86 {
namespace {

constexpr int kMaxDepth = 5;
// The small code model leaves this much room around a symbol, and frames are bounded likewise.
constexpr int64_t kMaxAnchorOffset = 1 << 24;
constexpr uint32_t kStackAlignLog2 = 4;

}  // namespace

struct X86Selector::AddressParts {
  NodeId base = kNone;
  NodeId index = kNone;
  NodeId symbol = kNone;  // One whose absolute address fits the displacement.
  uint8_t scale = 1;
  bool for_lea = false;
  int64_t displacement = 0;

  bool Displace(int64_t offset) {
    const bool fits = llvm::isInt<32>(offset) && llvm::isInt<32>(displacement + offset);
    if (fits) displacement += offset;
    return fits;
  }
};

bool X86Selector::IsLocalSymbol(const Node& symbol) const {
  const uint32_t flags = function().symbols[symbol.imm].flags;
  return (flags & kDsoLocal) != 0 && ((flags & kExternWeak) == 0 || !subtarget_->is_pic);
}

bool X86Selector::IsOverAligned(const Node& frame_address) const {
  return function().frame_objects[frame_address.imm].align_log2 > kStackAlignLog2;
}

// Folding a node that is computed anyway, or outside the loop, only keeps its operands alive.
bool X86Selector::IsWorthFolding(NodeId id, const AddressParts& parts) const {
  if (id == current()) return true;
  const Node& inner = node(id);
  const bool has_constant = node(inner.slots[1]).op == Op::kConst;
  if (has_constant && Is(node(inner.slots[0]).op, kFloating)) return true;
  if (inner.op == Op::kShl) return true;
  if (IsDemanded(id)) return false;
  if (parts.for_lea) return Foldable(id);
  const Loops& loops = flow().loops();
  return has_constant || loops.Contains(loops.of(current_block()), graph().homes[id]);
}

bool X86Selector::MatchAddress(NodeId id, AddressParts& parts, int depth) const {
  const Node& inner = node(id);
  const bool has_constant = inner.num_operands == 2 && node(inner.slots[1]).op == Op::kConst;
  const uint64_t constant = has_constant ? node(inner.slots[1]).imm : 0;
  auto is_sum = [](const Node& n) {
    return n.op == Op::kAdd || (n.op == Op::kOr && (n.flags & kDisjoint) != 0);
  };

  if (inner.op == Op::kConst) {
    if (parts.Displace(Signed(id))) return true;
  } else if (inner.op == Op::kSymbol) {
    if (parts.symbol == kNone && !subtarget_->is_pic && IsLocalSymbol(inner)) {
      parts.symbol = id;
      return true;
    }
  } else if (depth >= kMaxDepth) {
  } else if (is_sum(inner) && IsWorthFolding(id, parts)) {
    const AddressParts before = parts;
    if (MatchAddress(inner.slots[0], parts, depth + 1) &&
        MatchAddress(inner.slots[1], parts, depth + 1))
      return true;
    parts = before;
    if (MatchAddress(inner.slots[1], parts, depth + 1) &&
        MatchAddress(inner.slots[0], parts, depth + 1))
      return true;
    parts = before;
    if (MatchAddress(inner.slots[0], parts, kMaxDepth) &&
        MatchAddress(inner.slots[1], parts, kMaxDepth))
      return true;
    parts = before;
  } else if (inner.op == Op::kShl && constant >= 1 && constant <= 3 && parts.index == kNone) {
    parts.index = inner.slots[0];
    parts.scale = 1 << constant;
    const Node& scaled = node(parts.index);
    if (is_sum(scaled) && FitsImmediate(scaled.slots[1]) && IsWorthFolding(parts.index, parts) &&
        parts.Displace(Signed(scaled.slots[1]) * parts.scale)) {
      parts.index = scaled.slots[0];
    }
    return true;
  } else if (inner.op == Op::kMul && (constant == 3 || constant == 5 || constant == 9) &&
             parts.base == kNone && parts.index == kNone && IsWorthFolding(id, parts)) {
    parts.base = parts.index = inner.slots[0];
    parts.scale = constant - 1;
    return true;
  }

  if (parts.base == kNone) {
    parts.base = id;
  } else if (parts.index == kNone) {
    // Only the base can be the stack pointer.
    parts.index = inner.op == Op::kFrameAddress ? std::exchange(parts.base, id) : id;
  } else {
    return false;
  }
  return true;
}

Address X86Selector::Complete(const AddressParts& parts) {
  Address address;
  Location& location = address.location;
  location.displacement = static_cast<int32_t>(parts.displacement);
  location.scale = parts.scale;
  if (parts.index != kNone) address.index = R(parts.index);
  const bool is_near = std::abs(parts.displacement) < kMaxAnchorOffset;
  auto anchor = [&](Anchor kind, NodeId id) {
    location.anchor = kind;
    location.index = node(id).imm;
  };

  const Op base = parts.base == kNone ? Op::kUndef : node(parts.base).op;
  if (base == Op::kFrameAddress && IsOverAligned(node(parts.base)) && is_near) {
    PlaceOverAlignedObjects();
    address.base = aligned_area_;
    location.displacement += static_cast<int32_t>(aligned_offsets_[node(parts.base).imm]);
  } else if (base == Op::kFrameAddress && is_near && parts.symbol == kNone) {
    anchor(Anchor::kFrameObject, parts.base);
  } else if (base == Op::kSymbol && is_near && parts.symbol == kNone && parts.index == kNone &&
             IsLocalSymbol(node(parts.base))) {
    anchor(Anchor::kSymbol, parts.base);
  } else if (parts.base != kNone) {
    address.base = R(parts.base);
  }

  if (parts.symbol != kNone && is_near) {
    anchor(Anchor::kSymbol, parts.symbol);
  } else if (parts.symbol != kNone) {
    const Reg symbol = R(parts.symbol);
    address.base = address.base == kNoReg ? symbol : TimesPlus(kPointer, symbol, 1, address.base);
  }
  // Without a base the displacement takes four bytes.
  if (address.base == kNoReg && location.anchor != Anchor::kFrameObject && location.scale <= 2) {
    address.base = address.index;
    if (std::exchange(location.scale, 1) == 1) address.index = kNoReg;
  }
  return address;
}

Address X86Selector::AddressOf(NodeId id) {
  AddressParts parts;
  MatchAddress(id, parts, 0);
  return Complete(parts);
}

Address X86Selector::Mem(const NodeSpec& access) {
  NodeId pointer = access.operands[0];
  if (TypeOf(pointer) != kPointer) Unsupported("an access through a 32-bit pointer");
  Address address = AddressOf(pointer);
  address.location.segment = SegmentOf(access.access().space);
  return address;
}

Address X86Selector::Scratch() {
  if (scratch_object_ == kNone) scratch_object_ = function().AddFrameObject(32, kStackAlignLog2);
  return FrameSlot(scratch_object_);
}

Reg X86Selector::Lea(Type type, const Address& address) {
  return Emit(type, type == kI64 ? X86::LEA64r : X86::LEA64_32r, address);
}

Reg X86Selector::TimesPlus(Type type, Reg scaled, uint64_t scale, Reg added) {
  return Lea(type, {added, scaled, {.scale = static_cast<uint8_t>(scale)}});
}

// The current node as a lea, if that does more than an add could.
uint32_t X86Selector::TryLea(Type type) {
  AddressParts parts;
  parts.for_lea = true;
  MatchAddress(current(), parts, 0);
  if (parts.base == current()) return kNone;
  const bool has_base = parts.base != kNone;
  const bool has_index = parts.index != kNone;
  const int terms = static_cast<int>(has_base) + static_cast<int>(has_index) +
                    static_cast<int>(parts.scale > 1) + static_cast<int>(parts.displacement != 0) +
                    (parts.symbol != kNone ? 2 : 0) +
                    static_cast<int>(has_base && node(parts.base).op == Op::kFrameAddress);
  if (terms <= 2) return kNone;
  return Lea(type, Complete(parts));
}

// Objects that want more alignment than the stack has share an area, whose aligned start is
// computed on entry. No frame then needs both a frame pointer and a base pointer.
void X86Selector::PlaceOverAlignedObjects() {
  if (aligned_area_ != kNoReg) return;
  aligned_area_ = NewRegister(RegisterFor(kPointer));
  std::vector<FrameObject>& objects = function().frame_objects;
  aligned_offsets_.resize(objects.size());
  aligned_area_alignment_ = 0;
  uint64_t size = 0;
  for (size_t i = 0; i < objects.size(); ++i) {
    if (objects[i].align_log2 <= kStackAlignLog2) continue;
    if (objects[i].align_log2 > 28 || size + objects[i].size > INT32_MAX / 2) {
      Fail(ErrorKind::kLimit, "over-aligned locals take more than 1 GiB");
    }
    const uint32_t alignment = 1U << objects[i].align_log2;
    aligned_area_alignment_ = std::max(aligned_area_alignment_, alignment);
    aligned_offsets_[i] = llvm::alignTo(size, alignment);
    size = aligned_offsets_[i] + objects[i].size;
  }
  aligned_area_object_ =
      function().AddFrameObject(size + aligned_area_alignment_ - 16, kStackAlignLog2);
  objects.back().kind = FrameObjectKind::kLargeArray;
}

Reg X86Selector::ThreadLocalAddress(uint32_t index) {
  const Symbol& symbol = function().symbols[index];
  TlsModel model = (symbol.flags & kDsoLocal) != 0 ? TlsModel::kLocalExec : TlsModel::kInitialExec;
  if (subtarget_->is_shared_library) model = TlsModel::kGeneralDynamic;
  model = std::max(model, symbol.tls_model);
  Location location = {.index = index, .anchor = Anchor::kSymbol};
  if (model <= TlsModel::kLocalDynamic) {
    info_->has_calls = true;
    Inst& call = AppendPseudo(kTlsCall);
    call.flags = kNeedsFrame;
    call.location = location;
    call.imm = function().RuntimeSymbol("__tls_get_addr");
    call.clobbers = ~(CalleeSaved(CallingConvention::kC) | MaskOf(kRsp));
    return CopyFrom(kRax, kPointer);
  }
  const Reg thread = Emit(kPointer, X86::MOV64rm, Address{.location = {.segment = kFs}});
  if (model == TlsModel::kLocalExec) {
    location.specifier = kTpOff;
    return Lea(kPointer, {.base = thread, .location = location});
  }
  location.specifier = kGotTpOff;
  return Emit(kPointer, X86::ADD64rm, thread, Address{.location = location});
}

}  // namespace dagd::x86
