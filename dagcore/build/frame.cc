// Allocas, the stack protector, and values that have to live in memory.
#include <algorithm>

#include "dagcore/build/limits.h"
#include "dagcore/build/translator.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace dagd {
namespace {

using llvm::Attribute;

constexpr uint64_t kDefaultBufferSize = 8;
constexpr uint8_t kPointerAlignLog2 = 3;
constexpr MemoryAccess kGuardAccess{kPointer, kPointerAlignLog2};

// Whether the address reaches anything but loads and stores within the object's `size` bytes.
bool IsAddressTaken(const llvm::AllocaInst& alloca, uint64_t size) {
  const llvm::DataLayout& layout = alloca.getDataLayout();
  llvm::SmallVector<std::pair<const llvm::Value*, uint64_t>> pending = {{&alloca, size}};
  while (!pending.empty()) {
    const auto [pointer, room] = pending.pop_back_val();
    for (const llvm::User* user : pointer->users()) {
      if (llvm::isa<llvm::LifetimeIntrinsic>(user)) continue;
      if (llvm::getLoadStorePointerOperand(user) == pointer) {
        const bool stores_it = llvm::isa<llvm::StoreInst>(user) && user->getOperand(0) == pointer;
        const llvm::TypeSize accessed = layout.getTypeStoreSize(llvm::getLoadStoreType(user));
        if (stores_it || accessed.getKnownMinValue() > room) return true;
        continue;
      }
      const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(user);
      llvm::APInt offset(layout.getIndexTypeSizeInBits(alloca.getType()), 0);
      if (step == nullptr || !step->accumulateConstantOffset(layout, offset) || offset.uge(room)) {
        return true;
      }
      pending.emplace_back(step, room - offset.getZExtValue());
    }
  }
  return false;
}

}  // namespace

NodeId Translator::NewFrameObject(uint64_t size, uint32_t align_log2) {
  CheckLimit(size, kMaxFrameObjectBytes, "a stack object's size");
  // Distinct objects need distinct addresses.
  return dag_.Leaf(Op::kFrameAddress, kPointer,
                   function_->AddFrameObject(std::max<uint64_t>(size, 1), align_log2));
}

void Translator::BuildAlloca(const llvm::AllocaInst& alloca) {
  if (alloca.getAddressSpace() != 0) Unsupported("alloca outside address space 0");
  const uint64_t element = types_.AllocSize(alloca.getAllocatedType());
  const uint32_t align_log2 = llvm::Log2(alloca.getAlign());
  if (!alloca.isStaticAlloca()) {
    const NodeId count = dag_.Resize(Op::kZExt, Get(alloca.getArraySize()), kI64);
    const NodeId size = element == 1 ? count : dag_.BinaryImm(Op::kMul, count, element);
    Set(alloca, dag_.Make(Op::kAlloca, kPointer, {size}, 0, align_log2));
    // A debugger can then find the object after its last use.
    if (source_->hasOptNone()) GiveHome(alloca);
  } else if (!alloca.use_empty()) {
    const uint64_t count = llvm::cast<llvm::ConstantInt>(alloca.getArraySize())->getLimitedValue();
    Set(alloca, NewFrameObject(llvm::SaturatingMultiply(element, count), align_log2));
    if (guard_slot_ != kNone) function_->frame_objects.back().kind = KindOf(alloca);
  }
}

void Translator::MarkLifetime(const llvm::CallBase& call, bool starts) {
  const auto* alloca = llvm::dyn_cast<llvm::AllocaInst>(call.getArgOperand(0));
  if (alloca == nullptr || !alloca->isStaticAlloca()) return;
  const uint32_t object = dag_.node(Get(alloca)).imm;
  lifetime_markers_.push_back({dag_.current_block(), object, starts});
}

FrameObjectKind Translator::KindOf(const llvm::AllocaInst& alloca) {
  const bool strong = source_->hasFnAttribute(Attribute::StackProtectStrong) ||
                      source_->hasFnAttribute(Attribute::StackProtectReq);
  const uint64_t large =
      source_->getFnAttributeAsParsedInteger("stack-protector-buffer-size", kDefaultBufferSize);
  const auto small = strong ? FrameObjectKind::kSmallArray : FrameObjectKind::kPlain;
  const uint64_t size = types_.AllocSize(alloca.getAllocatedType());
  if (alloca.isArrayAllocation()) {
    const auto* count = llvm::dyn_cast<llvm::ConstantInt>(alloca.getArraySize());
    const bool is_small =
        count != nullptr && llvm::SaturatingMultiply(size, count->getLimitedValue()) < large;
    return is_small ? small : FrameObjectKind::kLargeArray;
  }

  auto kind = FrameObjectKind::kPlain;
  llvm::SmallVector<llvm::Type*> pending = {alloca.getAllocatedType()};
  llvm::SmallPtrSet<llvm::Type*, 8> seen;
  while (!pending.empty()) {
    llvm::Type* type = pending.pop_back_val();
    if (!type->isAggregateType() || !seen.insert(type).second) continue;
    if (type->isArrayTy() && (strong || type->getArrayElementType()->isIntegerTy(8))) {
      if (types_.AllocSize(type) >= large) return FrameObjectKind::kLargeArray;
      kind = small;
    }
    llvm::append_range(pending, type->subtypes());
  }
  const bool taken = strong && kind == FrameObjectKind::kPlain && IsAddressTaken(alloca, size);
  return taken ? FrameObjectKind::kAddressTaken : kind;
}

bool Translator::NeedsStackGuard() {
  if (!source_->hasStackProtectorFnAttr() || source_->hasFnAttribute(Attribute::Naked))
    return false;
  return source_->hasFnAttribute(Attribute::StackProtectReq) ||
         llvm::any_of(llvm::instructions(*source_), [&](const llvm::Instruction& instruction) {
           const auto* alloca = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
           return alloca != nullptr && KindOf(*alloca) != FrameObjectKind::kPlain;
         });
}

void Translator::StoreStackGuard() {
  guard_slot_ = NewFrameObject(kPointer.bytes(), kPointerAlignLog2);
  function_->frame_objects.back().kind = FrameObjectKind::kGuard;
  dag_.Store(guard_slot_, dag_.Make(Op::kStackGuard, kPointer, {}), kGuardAccess, kVolatile);
}

void Translator::CheckStackGuard() {
  if (guard_slot_ == kNone) return;
  constexpr uint32_t kIntactWeight = 1U << 20;
  const NodeId secret = dag_.Make(Op::kStackGuard, kPointer, {});
  const NodeId stored = dag_.Load(kPointer, guard_slot_, kGuardAccess, kVolatile);
  const Label smashed = dag_.NewLabel();
  const Label intact = dag_.NewLabel();
  dag_.Branch(dag_.Compare(kNe, secret, stored), {smashed, 1}, {intact, kIntactWeight});
  dag_.StartSideBlock(smashed);
  CallRoutine("__stack_chk_fail", {}, kNoReturn | kColdCall | kNoUnwind);
  dag_.Terminate({Op::kUnreachable, kNoType, {}}, {});
  dag_.StartJoinBlock(intact);
}

// Sharing one indirect jump adds paths, so a definition may no longer dominate its uses.
void Translator::FindHomelessValues() {
  for (const llvm::Instruction& instruction : llvm::instructions(*source_)) {
    // An invoke's result arrives in its first successor.
    Label defined = plan_.LabelOf(instruction.getParent());
    const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&instruction);
    if (invoke != nullptr) defined = plan_.edges(defined)[0].target;
    const auto escapes = [&](const llvm::Use& use) {
      const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      const auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
      const Label used =
          plan_.LabelOf(phi != nullptr ? phi->getIncomingBlock(use) : user->getParent());
      return !plan_.order().Dominates(defined, used);
    };
    if (llvm::any_of(instruction.uses(), escapes)) GiveHome(instruction);
  }
}

void Translator::GiveHome(const llvm::Instruction& instruction) {
  if (homes_.contains(&instruction)) return;
  homes_[&instruction] = NewFrameObject(types_.AllocSize(instruction.getType()), 0);
}

void Translator::StoreToHome(const llvm::Instruction& instruction) {
  const auto home = homes_.find(&instruction);
  if (home == homes_.end()) return;
  NodeList nodes;
  GetLeaves(&instruction, nodes);
  for (const auto [leaf, node] : llvm::zip(types_.Leaves(instruction.getType()), nodes)) {
    dag_.Store(dag_.Offset(home->second, leaf.offset), node, {leaf.type});
  }
  values_.erase(&instruction);
}

void Translator::LoadFromHome(const llvm::Value* value, NodeList& nodes) {
  const auto leaves = types_.Leaves(value->getType());
  const auto home = homes_.find(value);
  if (home == homes_.end()) InternalError("a value is used before its definition");
  for (const Leaf& leaf : leaves) {
    nodes.push_back(dag_.Load(leaf.type, dag_.Offset(home->second, leaf.offset), {leaf.type}));
  }
}

}  // namespace dagd
