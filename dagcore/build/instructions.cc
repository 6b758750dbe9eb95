// Instructions other than calls and terminators.
#include <algorithm>
#include <array>
#include <bit>

#include "dagcore/build/limits.h"
#include "dagcore/build/translator.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"

namespace dagd {
namespace {

using llvm::Instruction;

// An aggregate with more leaves than this is copied as memory where that is possible.
constexpr uint32_t kMaxLeavesToCopy = 16;

// Indexed from the first binary opcode, the first integer predicate and the first RMW operation.
constexpr std::array kBinaryOps = {Op::kAdd,  Op::kFAdd, Op::kSub,  Op::kFSub, Op::kMul,  Op::kFMul,
                                   Op::kUDiv, Op::kSDiv, Op::kFDiv, Op::kURem, Op::kSRem, Op::kFRem,
                                   Op::kShl,  Op::kLShr, Op::kAShr, Op::kAnd,  Op::kOr,   Op::kXor};
static_assert(kBinaryOps.size() == Instruction::BinaryOpsEnd - Instruction::BinaryOpsBegin);
constexpr std::array kIntConds = {kEq, kNe, kUgt, kUge, kUlt, kUle, kSgt, kSge, kSlt, kSle};
static_assert(static_cast<int>(RmwKind::kUSubSat) == llvm::AtomicRMWInst::LAST_BINOP);
static_assert(static_cast<int>(kFUne) == llvm::CmpInst::FCMP_UNE);

NodeFlags When(bool condition, NodeFlags flag) { return condition ? flag : 0; }

MemoryAccess AccessToLeaf(MemoryAccess whole, const Leaf& leaf) {
  whole.type = leaf.type;
  whole.align_log2 = std::min<int>(whole.align_log2, std::countr_zero(uint64_t{leaf.offset}));
  return whole;
}

bool IsOnlyStored(const llvm::LoadInst& load) {
  return llvm::all_of(load.users(), llvm::IsaPred<llvm::StoreInst>);
}

}  // namespace

NodeFlags FlagsOf(const llvm::Value& value) {
  if (value.getRawSubclassOptionalData() == 0 || !llvm::isa<Instruction>(value)) return 0;
  if (const auto* wrap = llvm::dyn_cast<llvm::OverflowingBinaryOperator>(&value)) {
    return When(wrap->hasNoUnsignedWrap(), kNoUnsignedWrap) |
           When(wrap->hasNoSignedWrap(), kNoSignedWrap);
  }
  if (const auto* trunc = llvm::dyn_cast<llvm::TruncInst>(&value)) {
    return When(trunc->hasNoUnsignedWrap(), kNoUnsignedWrap) |
           When(trunc->hasNoSignedWrap(), kNoSignedWrap);
  }
  // Each of these has only one flag.
  if (llvm::isa<llvm::PossiblyExactOperator>(value)) return kExact;
  if (llvm::isa<llvm::PossiblyDisjointInst>(value)) return kDisjoint;
  if (llvm::isa<llvm::PossiblyNonNegInst, llvm::ICmpInst>(value)) return kNonNegative;
  const auto* math = llvm::dyn_cast<llvm::FPMathOperator>(&value);
  if (math == nullptr) return 0;
  return When(math->hasNoNaNs(), kNoNaNs) | When(math->hasNoInfs(), kNoInfs) |
         When(math->hasNoSignedZeros(), kNoSignedZeros) |
         When(math->hasAllowContract(), kContract) | When(math->hasAllowReassoc(), kReassociate) |
         When(math->hasApproxFunc(), kApproximate) | When(math->hasAllowReciprocal(), kReciprocal);
}

void Translator::BuildInstruction(const Instruction& instruction) {
  switch (instruction.getOpcode()) {
    case Instruction::Load:
      return BuildLoad(llvm::cast<llvm::LoadInst>(instruction));
    case Instruction::Store:
      return BuildStore(llvm::cast<llvm::StoreInst>(instruction));
    case Instruction::Call:
      return BuildCall(llvm::cast<llvm::CallInst>(instruction));
    case Instruction::Alloca:
      return BuildAlloca(llvm::cast<llvm::AllocaInst>(instruction));
    case Instruction::Select:
    case Instruction::Freeze:
      return BuildByLeaf(instruction);
    case Instruction::ExtractValue:
      return BuildExtractValue(llvm::cast<llvm::ExtractValueInst>(instruction));
    case Instruction::InsertValue:
      return BuildInsertValue(llvm::cast<llvm::InsertValueInst>(instruction));
    case Instruction::Fence:
    case Instruction::AtomicCmpXchg:
    case Instruction::AtomicRMW:
      return BuildAtomic(instruction);
    default:
      return Set(instruction, BuildOperation(llvm::cast<llvm::Operator>(instruction)));
  }
}

NodeId Translator::BuildOperation(const llvm::Operator& operation) {
  const unsigned opcode = operation.getOpcode();
  if (Instruction::isBinaryOp(opcode)) {
    const NodeId a = Get(operation, 0);
    return dag_.Make(kBinaryOps[opcode - Instruction::BinaryOpsBegin], dag_.TypeOf(a),
                     {a, Get(operation, 1)}, FlagsOf(operation));
  }
  if (Instruction::isCast(opcode)) return BuildCast(operation);
  const auto lane_index = [&](unsigned i) {
    return dag_.Resize(Op::kZExt, Get(operation, i), kI64);
  };
  switch (opcode) {
    case Instruction::GetElementPtr:
      return BuildAddress(llvm::cast<llvm::GEPOperator>(operation));
    case Instruction::ICmp:
    case Instruction::FCmp: {
      const unsigned predicate =
          llvm::cast<llvm::CmpInst>(static_cast<const llvm::User&>(operation)).getPredicate();
      const bool integer = opcode == Instruction::ICmp;
      return dag_.Make(
          integer ? Op::kICmp : Op::kFCmp, TypeOf(&operation),
          {Get(operation, 0), Get(operation, 1)}, FlagsOf(operation),
          integer ? +kIntConds[predicate - llvm::CmpInst::FIRST_ICMP_PREDICATE] : predicate);
    }
    case Instruction::FNeg:
      return dag_.Make(Op::kFNeg, TypeOf(&operation), {Get(operation, 0)}, FlagsOf(operation));
    case Instruction::ExtractElement:
      return dag_.Make(Op::kExtractLane, TypeOf(&operation), {Get(operation, 0), lane_index(1)});
    case Instruction::InsertElement:
      return dag_.Make(Op::kInsertLane, TypeOf(&operation),
                       {Get(operation, 0), Get(operation, 1), lane_index(2)});
    case Instruction::ShuffleVector:
      return BuildShuffle(operation);
    case Instruction::VAArg:
      if (operation.getType()->isAggregateType()) Unsupported("va_arg of an aggregate");
      return dag_.Make(Op::kVaArg, TypeOf(&operation), {Get(operation, 0)});
    default:
      Unsupported(std::string("instruction ") + Instruction::getOpcodeName(opcode));
  }
}

NodeId Translator::BuildCast(const llvm::Operator& cast) {
  const Type type = TypeOf(&cast);
  const NodeId value = Get(cast, 0);
  const auto convert = [&](Op op) { return dag_.Make(op, type, {value}, FlagsOf(cast)); };
  const auto space_cast = [&](NodeId pointer, const llvm::Value* from) {
    const uint64_t source = NarrowSpace(from->getType()->getPointerAddressSpace());
    return dag_.Make(Op::kSpaceCast, type, {pointer}, 0,
                     source << 32 | NarrowSpace(cast.getType()->getPointerAddressSpace()));
  };
  switch (cast.getOpcode()) {
    case Instruction::Trunc:
      return convert(Op::kTrunc);
    case Instruction::ZExt:
      return convert(Op::kZExt);
    case Instruction::SExt:
      return convert(Op::kSExt);
    case Instruction::FPToUI:
      return convert(Op::kFpToU);
    case Instruction::FPToSI:
      return convert(Op::kFpToS);
    case Instruction::UIToFP:
      return convert(Op::kUToFp);
    case Instruction::SIToFP:
      return convert(Op::kSToFp);
    case Instruction::FPTrunc:
      return convert(Op::kFpTrunc);
    case Instruction::FPExt:
      return convert(Op::kFpExt);
    case Instruction::BitCast:
      return dag_.Bitcast(value, type);
    case Instruction::AddrSpaceCast:
      return space_cast(value, cast.getOperand(0));
    case Instruction::IntToPtr:
      if (options_.marks_int_to_pointer)
        return space_cast(dag_.Resize(Op::kZExt, value, type), &cast);
      [[fallthrough]];
    default:
      return dag_.Resize(Op::kZExt, value, type);
  }
}

NodeId Translator::BuildAddress(const llvm::GEPOperator& address) {
  const Type type = TypeOf(&address);
  NodeId result = Splat(Get(address.getPointerOperand()), type);
  uint64_t offset = 0;
  for (auto step = llvm::gep_type_begin(address), end = llvm::gep_type_end(address); step != end;
       ++step) {
    const llvm::Value* index = step.getOperand();
    if (llvm::StructType* structure = step.getStructTypeOrNull()) {
      types_.AllocSize(structure);  // Refuses scalable members.
      const uint64_t field = llvm::cast<llvm::Constant>(index)->getUniqueInteger().getZExtValue();
      offset += types_.layout().getStructLayout(structure)->getElementOffset(field);
      continue;
    }
    llvm::Type* element = step.getIndexedType();
    const uint64_t stride = element->isIntegerTy(8) ? 1
                            : step.isVector()       ? types_.Convert(element).bytes()
                                                    : types_.AllocSize(element);
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(index);
    if (constant != nullptr && constant->getBitWidth() <= 64) {
      offset += constant->getSExtValue() * stride;
    } else if (stride != 0) {
      NodeId term = Get(index);
      term = dag_.Resize(Op::kSExt, term, dag_.TypeOf(term).WithElement(type.element()));
      if (!std::has_single_bit(stride)) {
        term = dag_.BinaryImm(Op::kMul, term, stride);
      } else if (stride > 1) {
        term = dag_.BinaryImm(Op::kShl, term, std::countr_zero(stride));
      }
      result = dag_.Binary(Op::kAdd, result, Splat(term, type));
    }
  }
  return dag_.Offset(result, static_cast<int64_t>(offset));
}

NodeId Translator::BuildShuffle(const llvm::Operator& shuffle) {
  const llvm::User& user = shuffle;
  const auto* instruction = llvm::dyn_cast<llvm::ShuffleVectorInst>(&user);
  const llvm::ArrayRef<int> mask = instruction != nullptr
                                       ? instruction->getShuffleMask()
                                       : llvm::cast<llvm::ConstantExpr>(user).getShuffleMask();
  const Type type = TypeOf(&shuffle);
  const NodeId first = Get(shuffle, 0);
  const Node& insert = dag_.node(first);
  if (insert.op == Op::kInsertLane && dag_.AsConst(insert.slots[2]) == 0 &&
      llvm::all_of(mask, [](int lane) { return lane <= 0; })) {
    return Splat(insert.slots[1], type);
  }
  return dag_.Shuffle(first, Get(shuffle, 1), mask);
}

void Translator::BuildByLeaf(const Instruction& instruction) {
  NodeList nodes;
  if (llvm::isa<llvm::FreezeInst>(instruction)) {
    GetLeaves(instruction.getOperand(0), nodes);
    for (NodeId& node : nodes) node = dag_.Unary(Op::kFreeze, node);
  } else {
    const NodeId condition = Get(instruction, 0);
    NodeList others;
    GetLeaves(instruction.getOperand(1), nodes);
    GetLeaves(instruction.getOperand(2), others);
    const NodeFlags flags =
        FlagsOf(instruction) |
        When(instruction.hasMetadata(llvm::LLVMContext::MD_unpredictable), kUnpredictable);
    for (size_t i = 0; i < nodes.size(); ++i) {
      nodes[i] =
          dag_.Make(Op::kSelect, dag_.TypeOf(nodes[i]), {condition, nodes[i], others[i]}, flags);
    }
  }
  SetLeaves(instruction, nodes);
}

void Translator::BuildExtractValue(const llvm::ExtractValueInst& extract) {
  const llvm::Value* whole = extract.getAggregateOperand();
  const uint32_t first = types_.FirstLeaf(whole->getType(), extract.getIndices());
  const uint32_t count = types_.CountLeaves(extract.getType());
  NodeList nodes;
  if (const auto entry = values_.find(whole); entry != values_.end()) {
    llvm::append_range(nodes, llvm::ArrayRef(leaves_).slice(entry->second + first, count));
    SetLeaves(extract, nodes);
  } else {
    GetLeaves(whole, nodes);
    SetLeaves(extract, std::span(nodes).subspan(first, count));
  }
}

void Translator::BuildInsertValue(const llvm::InsertValueInst& insert) {
  const llvm::Value* whole = insert.getAggregateOperand();
  // Leaves that nothing reads any more are changed in place, which keeps a chain of inserts linear.
  const auto is_done = [&](const llvm::User* user) {
    return user == &insert || (llvm::isa<llvm::ExtractValueInst>(user) && values_.contains(user));
  };
  const auto entry = values_.find(whole);
  if (entry != values_.end() && llvm::all_of(whole->users(), is_done)) {
    Set(insert, entry->second);
  } else {
    NodeList copy;
    GetLeaves(whole, copy);
    SetLeaves(insert, copy);
  }
  NodeList member;
  GetLeaves(insert.getInsertedValueOperand(), member);
  std::ranges::copy(member, leaves_.begin() + values_[&insert] +
                                types_.FirstLeaf(whole->getType(), insert.getIndices()));
}

MemoryAccess Translator::AccessThrough(const llvm::Value* pointer, llvm::Align align,
                                       Type type) const {
  const unsigned space = pointer->getType()->getPointerAddressSpace();
  return {type, static_cast<uint8_t>(llvm::Log2(align)),
          space == 0 ? uint8_t{0} : NarrowSpace(space)};
}

void Translator::SetOrdering(MemoryAccess& access, llvm::AtomicOrdering ordering,
                             llvm::SyncScope::ID scope) {
  const bool acquires = llvm::isAcquireOrStronger(ordering);
  const bool releases = llvm::isReleaseOrStronger(ordering);
  if (ordering == llvm::AtomicOrdering::SequentiallyConsistent) {
    access.ordering = Ordering::kSequential;
  } else if (acquires) {
    access.ordering = releases ? Ordering::kAcquireRelease : Ordering::kAcquire;
  } else {
    access.ordering = releases ? Ordering::kRelease : Ordering::kRelaxed;
  }
  // The whole system is a safe stand-in for a scope that is not known.
  const llvm::StringRef name = source_->getContext().getSyncScopeName(scope).value_or("");
  if (name == "singlethread") access.scope = SyncScope::kThread;
  if (name == "block") access.scope = SyncScope::kBlock;
  if (name == "cluster") access.scope = SyncScope::kCluster;
  if (name == "device") access.scope = SyncScope::kDevice;
}

void Translator::BuildLoad(const llvm::LoadInst& load) {
  const NodeId address = Get(load.getPointerOperand());
  MemoryAccess access = AccessThrough(load.getPointerOperand(), load.getAlign(), kNoType);
  NodeFlags flags = When(!load.isSimple(), kVolatile);
  if (load.isAtomic()) SetOrdering(access, load.getOrdering(), load.getSyncScopeID());
  if (load.hasMetadataOtherThanDebugLoc()) {
    flags |= When(load.hasMetadata(llvm::LLVMContext::MD_invariant_load), kInvariant);
    access.nontemporal =
        load.getType()->isVectorTy() && load.hasMetadata(llvm::LLVMContext::MD_nontemporal);
  }
  if (!load.getType()->isAggregateType()) {
    access.type = TypeOf(&load);
    Set(load, dag_.Load(access.type, address, access, flags));
    return;
  }
  if (types_.CountLeaves(load.getType()) > kMaxLeavesToCopy && IsOnlyStored(load) &&
      !homes_.contains(&load)) {
    // The store that follows at once copies straight from the source.
    if (load.isSimple() && load.hasOneUse() && load.user_back() == load.getNextNode()) return;
    const uint64_t size = types_.AllocSize(load.getType());
    const NodeId copy = bulk_copies_[&load] = NewFrameObject(size, 0);
    const MemoryTransfer transfer{.from_align_log2 = access.align_log2, .from_space = access.space};
    dag_.Make(Op::kMemcpy, kNoType, {copy, address, dag_.Const(kI64, size)}, flags & kVolatile,
              transfer.ToImm());
    return;
  }
  NodeList nodes;
  for (const Leaf& leaf : types_.Leaves(load.getType())) {
    nodes.push_back(
        dag_.Load(leaf.type, dag_.Offset(address, leaf.offset), AccessToLeaf(access, leaf), flags));
  }
  SetLeaves(load, nodes);
}

void Translator::BuildStore(const llvm::StoreInst& store) {
  const llvm::Value* value = store.getValueOperand();
  const NodeId address = Get(store.getPointerOperand());
  MemoryAccess access = AccessThrough(store.getPointerOperand(), store.getAlign(), kNoType);
  const NodeFlags flags = When(!store.isSimple(), kVolatile);
  if (store.isAtomic()) SetOrdering(access, store.getOrdering(), store.getSyncScopeID());
  access.nontemporal =
      store.hasMetadataOtherThanDebugLoc() && store.hasMetadata(llvm::LLVMContext::MD_nontemporal);
  if (!value->getType()->isAggregateType()) {
    const NodeId node = Get(value);
    access.type = dag_.TypeOf(node);
    dag_.Store(address, node, access, flags);
    return;
  }
  if (types_.CountLeaves(value->getType()) > kMaxLeavesToCopy &&
      BuildBulkStore(store, address, access)) {
    return;
  }
  NodeList nodes;
  GetLeaves(value, nodes);
  for (const auto [leaf, node] : llvm::zip(types_.Leaves(value->getType()), nodes)) {
    dag_.Store(dag_.Offset(address, leaf.offset), node, AccessToLeaf(access, leaf), flags);
  }
}

bool Translator::BuildBulkStore(const llvm::StoreInst& store, NodeId address, MemoryAccess access) {
  const llvm::Value* value = store.getValueOperand();
  MemoryTransfer transfer{.to_align_log2 = access.align_log2, .to_space = access.space};
  const auto make = [&](Op op, NodeId source) {
    dag_.Make(op, kNoType, {address, source, dag_.Const(kI64, types_.AllocSize(value->getType()))},
              When(store.isVolatile(), kVolatile), transfer.ToImm());
    return true;
  };
  if (llvm::isa<llvm::UndefValue>(value) && !store.isVolatile()) return true;
  if (llvm::isa<llvm::UndefValue, llvm::ConstantAggregateZero>(value)) {
    return make(Op::kMemset, dag_.Const(kI8, 0));
  }
  if (const auto copy = bulk_copies_.find(value); copy != bulk_copies_.end()) {
    return make(Op::kMemcpy, copy->second);
  }
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(value);
  if (load == nullptr || values_.contains(load) || homes_.contains(load)) return false;
  const MemoryAccess source = AccessThrough(load->getPointerOperand(), load->getAlign(), kNoType);
  transfer.from_align_log2 = source.align_log2;
  transfer.from_space = source.space;
  return make(Op::kMemmove, Get(load->getPointerOperand()));
}

void Translator::BuildAtomic(const Instruction& instruction) {
  if (const auto* fence = llvm::dyn_cast<llvm::FenceInst>(&instruction)) {
    MemoryAccess access{};
    SetOrdering(access, fence->getOrdering(), fence->getSyncScopeID());
    dag_.Make(Op::kFence, kNoType, {}, 0, access.ToImm());
    return;
  }
  const NodeId address = Get(instruction, 0);
  const NodeId value = Get(instruction, 1);
  const Type type = dag_.TypeOf(value);
  if (const auto* rmw = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    MemoryAccess access = AccessThrough(rmw->getPointerOperand(), rmw->getAlign(), type);
    SetOrdering(access, rmw->getOrdering(), rmw->getSyncScopeID());
    Set(instruction,
        dag_.Make(Op::kAtomicRmw, type, {address, value, dag_.Const(kI32, rmw->getOperation())}, 0,
                  access.ToImm()));
    return;
  }
  const auto& exchange = llvm::cast<llvm::AtomicCmpXchgInst>(instruction);
  MemoryAccess access = AccessThrough(exchange.getPointerOperand(), exchange.getAlign(), type);
  SetOrdering(access, exchange.getMergedOrdering(), exchange.getSyncScopeID());
  const NodeId old =
      dag_.Make(Op::kCmpXchg, type, {address, value, Get(exchange, 2)}, 0, access.ToImm());
  SetLeaves(instruction, std::array{old, dag_.Compare(kEq, old, value)});
}

}  // namespace dagd
