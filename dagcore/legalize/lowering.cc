#include "dagcore/legalize/lowering.h"

#include <algorithm>
#include <array>
#include <bit>

#include "dagcore/graph/fold.h"
#include "dagcore/legalize/steps.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace dagd::legalize {
namespace {

// Replacements nest a few deep, and once more for each halving of a vector. Beyond this, a target's
// tables send two operations to each other.
constexpr uint32_t kMaxDepth = 200;
constexpr uint32_t kMaxScratchAlignLog2 = 4;

bool IsConstant(const Node& node) { return node.op == Op::kConst || node.op == Op::kWideConst; }

bool RaisesFloatExceptions(Op op) {
  if (op == Op::kFNeg || op == Op::kFAbs || op == Op::kCopySign) return false;
  return op == Op::kFCmp || (op >= Op::kFAdd && op <= Op::kMath) ||
         (op >= Op::kFpTrunc && op <= Op::kSToFp);
}

bool IsPlainAccess(const Legality& legality, MemoryAccess access) {
  if (access.ordering != Ordering::kNone) {
    return access.type.is_scalar_int() && !NeedsAtomicLibrary(legality, access);
  }
  return legality.allows_misaligned || (1ULL << access.align_log2) >= access.type.bytes();
}

}  // namespace

void Lowering::Configure(const Subtarget& subtarget, Stage last) {
  subtarget_ = &subtarget;
  last_ = last;
  has_masks_ = HasMasks(legality());
  before_return_ = false;
  has_alloca_.reset();
  free_scratch_.clear();
  mask_places_.clear();
}

bool Lowering::has_alloca() {
  if (!has_alloca_) {
    has_alloca_ =
        llvm::any_of(old().nodes, [](const Node& node) { return node.op == Op::kAlloca; });
  }
  return *has_alloca_;
}

Type Lowering::PredicateType(Type operand_type) const {
  const bool is_mask = has_masks_ && operand_type.is_vector() && IsLegal(operand_type);
  return is_mask ? operand_type.AsInt() : operand_type.WithElement(kI1);
}

Action Lowering::ActionOn(Op op, Type type) const {
  const Layout layout = LayoutOf(type);
  const bool same_kind = layout.form == Form::kLegal || layout.form == Form::kPacked;
  return same_kind ? legality().Get(op, layout.part) : Action::kExpand;
}

bool Lowering::Has(Op op, Type type) const {
  const Action action = ActionOn(op, type);
  return action == Action::kLegal || action == Action::kCustom || action == Action::kSplit;
}

bool Lowering::Converts(Op op, Type to, Type from) const {
  if (to.is_vector()) {
    if (!LayoutOf(to).in_vector_registers() || !LayoutOf(from).in_vector_registers()) return false;
    const uint32_t lanes = std::min(LayoutOf(to).part.lanes(), LayoutOf(from).part.lanes());
    to = LayoutOf(to.WithLanes(lanes)).part;
    from = LayoutOf(from.WithLanes(lanes)).part;
  }
  const Action action = legality().GetConversion(op, to, from);
  return action == Action::kLegal || action == Action::kCustom || action == Action::kSplit;
}

Action Lowering::TableAction(const Graph& graph, const NodeSpec& spec) const {
  const auto operand = [&](uint32_t i) -> const Node& { return graph[spec.operands[i]]; };
  const auto if_able = [&](bool able, Type type) {
    return able ? legality().Get(spec.op, type) : Action::kExpand;
  };
  if (Is(spec.op, kConversion)) {
    return legality().GetConversion(spec.op, spec.type, operand(0).type);
  }
  if (Is(spec.op, kPredicate)) return legality().Get(spec.op, operand(0).type);
  switch (spec.op) {
    case Op::kLoad:
      return if_able(IsPlainAccess(legality(), spec.access()), spec.type);
    case Op::kStore:
      return if_able(IsPlainAccess(legality(), spec.access()), operand(1).type);
    case Op::kAtomicRmw:
    case Op::kCmpXchg:
      return if_able(!NeedsAtomicLibrary(legality(), spec.access()), spec.type);
    case Op::kMaskedStore:
    case Op::kCompressStore:
    case Op::kScatter:
      return legality().Get(spec.op, operand(1).type);
    case Op::kMaskBits:
    case Op::kReduce:
    case Op::kSwitch:
      return legality().Get(spec.op, operand(0).type);
    case Op::kExtractLane:
      return if_able(operand(1).op == Op::kConst && operand(1).imm < operand(0).type.lanes(),
                     operand(0).type);
    case Op::kInsertLane:
      return if_able(operand(2).op == Op::kConst && operand(2).imm < spec.type.lanes(), spec.type);
    case Op::kSelect:
      return if_able(!has_masks_ || operand(0).type.is_vector() == spec.type.is_vector(),
                     spec.type);
    case Op::kIntrinsic:
    case Op::kEffectIntrinsic:
      return legality().Get(spec.op, kNoType) == Action::kCustom ? Action::kCustom : Action::kLegal;
    case Op::kVaArg:
      return legality().Get(spec.op, spec.type) == Action::kLegal ? Action::kLegal
                                                                  : Action::kCustom;
    case Op::kFreeze:
    case Op::kArgument:
    case Op::kPhi:
    case Op::kResult:
    case Op::kLandingPad:
      return Action::kLegal;
    default:
      return Is(spec.op, kFloating | kTerminator | kHasSignature)
                 ? Action::kLegal
                 : legality().Get(spec.op, spec.type);
  }
}

Action Lowering::ActionFor(const Graph& graph, const NodeSpec& spec) const {
  if (spec.op == Op::kShuffle && graph[spec.operands[0]].type != spec.type) return Action::kExpand;
  if (last_ == Stage::kLegalizeOps) return TableAction(graph, spec);
  const bool on_vectors = spec.type.is_vector() || llvm::any_of(spec.operands, [&](NodeId id) {
                            return graph[id].type.is_vector();
                          });
  return on_vectors && last_ == Stage::kLegalizeVectorOps ? TableAction(graph, spec)
                                                          : Action::kLegal;
}

bool Lowering::HasLegalTypes(const NodeSpec& spec) const {
  return IsLegal(spec.type) && llvm::all_of(spec.operands, [&](NodeId id) {
           return TypeOf(id) == spec.type || IsLegal(TypeOf(id));
         });
}

NodeId Lowering::Make(const NodeSpec& spec) {
  NodeSpec canonical = spec;
  std::array<NodeId, 2> swapped{};
  if (Is(spec.op, kCommutative) && IsConstant(node(spec.operands[0]))) {
    swapped = {spec.operands[1], spec.operands[0]};
    canonical.operands = swapped;
  }
  if (strict_ != 0 && RaisesFloatExceptions(spec.op)) canonical.flags |= kStrict;
  const NodeId simpler = TrySimplify(*this, canonical);
  return simpler != kNone ? simpler : Dispatch(canonical);
}

NodeId Lowering::Dispatch(const NodeSpec& spec) {
  const bool legal_types = HasLegalTypes(spec);
  const Action action = legal_types ? ActionFor(graph(), spec) : Action::kExpand;
  if (action == Action::kLegal) return Intern(spec);

  const bool foldable = (legal_types || !spec.type.is_vector()) && (spec.flags & kStrict) == 0 &&
                        !Is(spec.op, kEffect | kPinned | kReads) && !spec.operands.empty() &&
                        IsConstant(node(spec.operands[0]));
  if (const NodeId folded = foldable ? Fold(*this, spec) : kNone; folded != kNone) return folded;

  if (depth_ == kMaxDepth) Refuse(*this, spec);
  const llvm::SaveAndRestore depth(depth_, depth_ + 1);
  const llvm::SaveAndRestore<NodeFlags> strict(strict_, strict_ | (spec.flags & kStrict));
  return legal_types ? Perform(*this, action, spec) : LegalizeTypes(*this, spec);
}

// Constants stay constants, so that rules see them.
NodeId Lowering::Join(Type type, std::span<const NodeId> parts) {
  const Form form = FormOf(type);
  if (form == Form::kLegal) return parts[0];
  if (llvm::all_of(parts, [&](NodeId part) { return IsConstant(node(part)); })) {
    if (form == Form::kExpanded) {
      llvm::SmallVector<uint64_t> words;
      for (const NodeId part : parts) words.push_back(node(part).imm);
      return Const(type, llvm::APInt(type.bits(), llvm::ArrayRef(words)));
    }
    if (llvm::all_equal(parts)) {
      return Const(type, ConstValue(function(), node(parts[0])).trunc(type.lane_bits()));
    }
  }
  return Intern({Op::kIntrinsic, type, parts, 0, kBundle});
}

NodeId Lowering::ConstantPart(const Node& constant, uint32_t index) {
  const Layout layout = LayoutOf(constant.type);
  if (layout.form == Form::kMask) return Const(layout.part, -constant.imm);
  if (constant.op == Op::kUndef) return Undef(layout.part);
  if (layout.form == Form::kExpanded) return Const(kWord, function().words[constant.imm + index]);
  // A promoted constant has no more words than it had.
  return Leaf(constant.op, layout.part, constant.imm);
}

NodeId Lowering::PartOf(NodeId value, uint32_t index) {
  const Node whole = node(value);
  if (whole.op == Op::kIntrinsic && whole.imm == kBundle) return graph().operand(value, index);
  return IsLegal(whole.type) ? value : ConstantPart(whole, index);
}

Values Lowering::PartsOf(NodeId value) {
  Values parts(LayoutOf(TypeOf(value)).count);
  for (uint32_t i = 0; i < parts.size(); ++i) parts[i] = PartOf(value, i);
  return parts;
}

void Lowering::AppendRegisterTypes(Type type, Types& types) const {
  const Layout layout = LayoutOf(type);
  if (IsLegal(layout.part)) {
    types.append(layout.count, layout.part);
    return;
  }
  for (uint32_t i = 0; i < layout.count; ++i) AppendRegisterTypes(layout.part, types);
}

void Lowering::Flatten(NodeId value, Values& registers) {
  const Layout layout = LayoutOf(TypeOf(value));
  if (layout.form == Form::kLegal) {
    registers.push_back(value);
  } else if (layout.form == Form::kMask) {
    Flatten(MaskLanes(*this, value, layout.part.lane_bits()), registers);
  } else {
    for (uint32_t i = 0; i < layout.count; ++i) Flatten(PartOf(value, i), registers);
  }
}

NodeId Lowering::Unflatten(Type type, std::span<const NodeId>& registers) {
  const Layout layout = LayoutOf(type);
  if (layout.form == Form::kLegal) {
    const NodeId value = registers.front();
    registers = registers.subspan(1);
    return value;
  }
  Values parts(layout.count);
  for (NodeId& part : parts) part = Unflatten(layout.part, registers);
  return Join(type, parts);
}

NodeId Lowering::SharedShuffle(NodeId a, NodeId b, std::span<const int32_t> mask) {
  const llvm::StringRef key(reinterpret_cast<const char*>(mask.data()), mask.size_bytes());
  const auto [place, fresh] = mask_places_.try_emplace(key);
  if (fresh) place->second = function().AddMask(mask).begin;
  return Make(Op::kShuffle, TypeOf(a), {a, b}, 0, place->second);
}

Values Lowering::FlattenAll(const Values& values) {
  Values registers;
  for (const NodeId value : values) Flatten(value, registers);
  return registers;
}

void Lowering::UnflattenAll(std::span<const NodeId> registers, Values& values) {
  for (NodeId& value : values) value = Unflatten(TypeOf(value), registers);
}

Values Lowering::MakePhis(const Values& registers, BlockId from) {
  Values phis;
  for (const NodeId value : registers) {
    phis.push_back(Phi(TypeOf(value)));
    AddIncoming(phis.back(), from, value);
  }
  return phis;
}

// Starts a block that is reached whenever the current one is.
void Lowering::StartSequel(Label label) {
  if (conditional_) {
    StartSideBlock(label);
  } else {
    StartJoinBlock(label);
  }
}

void Lowering::Conditionally(llvm::function_ref<void()> write) {
  const llvm::SaveAndRestore conditional(conditional_, true);
  write();
}

Values Lowering::DoWhile(Values values, llvm::function_ref<NodeId(Values&)> body) {
  const Values initial = FlattenAll(values);
  const BlockId entry = current_block();
  const Label header = NewLabel();
  const Label exit = NewLabel();
  Jump(header);
  StartSequel(header);
  const Values phis = MakePhis(initial, entry);
  UnflattenAll(phis, values);
  const NodeId again = body(values);
  const Values next = FlattenAll(values);
  for (const auto [phi, value] : llvm::zip(phis, next)) AddIncoming(phi, current_block(), value);
  Branch(again, {header}, {exit});
  StartSequel(exit);
  return values;
}

Values Lowering::If(NodeId cond, Values values, llvm::function_ref<void(Values&)> body) {
  if (const auto known = AsConst(cond)) {
    if (*known != 0) body(values);
    return values;
  }
  const Values otherwise = FlattenAll(values);
  const BlockId entry = current_block();
  const Label side = NewLabel();
  const Label join = NewLabel();
  Branch(cond, {side}, {join});
  StartSideBlock(side);
  Conditionally([&] { body(values); });
  const Values updated = FlattenAll(values);
  const BlockId side_end = current_block();
  Jump(join);
  StartSequel(join);
  const Values phis = MakePhis(otherwise, entry);
  for (const auto [phi, value] : llvm::zip(phis, updated)) AddIncoming(phi, side_end, value);
  UnflattenAll(phis, values);
  return values;
}

Lowering::Scratch::Scratch(Lowering& lowering, uint64_t bytes) : lowering_(lowering) {
  const uint64_t size = std::bit_ceil(bytes);
  Function& function = lowering.function();
  std::vector<uint32_t>& free = lowering.free_scratch_;
  const auto found = llvm::find_if(
      free, [&](uint32_t object) { return function.frame_objects[object].size == size; });
  if (found != free.end()) {
    object_ = *found;
    free.erase(found);
  } else {
    object_ = function.AddFrameObject(
        size, std::min<uint32_t>(std::countr_zero(size), kMaxScratchAlignLog2));
  }
}

}  // namespace dagd::legalize
