// Intrinsics that map to nodes, that only mark something, or that go to the target.
#include <array>

#include "dagcore/build/translator.h"
#include "dagcore/support/error.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/IntrinsicInst.h"

namespace dagd {
namespace {

namespace ids = llvm::Intrinsic;

struct PlainIntrinsic {
  Op op;
  uint32_t arguments;
  uint64_t imm;
  NodeFlags flags;
};

std::optional<PlainIntrinsic> FindPlain(ids::ID id) {
  switch (id) {
#define DAGD_CASE(name, op, arguments, imm, flags) \
  case ids::name:                                  \
    return PlainIntrinsic{Op::op, arguments, static_cast<uint64_t>(imm), flags};
#define DAGD_INTRINSIC(name, ...) DAGD_CASE(name, __VA_ARGS__, 0)
#define DAGD_CONSTRAINED(name, ...) DAGD_CASE(experimental_constrained_##name, __VA_ARGS__, kStrict)
#define DAGD_FLOAT_INTRINSIC(...) DAGD_INTRINSIC(__VA_ARGS__) DAGD_CONSTRAINED(__VA_ARGS__)
#include "dagcore/build/intrinsics.def"
#undef DAGD_FLOAT_INTRINSIC
#undef DAGD_CONSTRAINED
#undef DAGD_INTRINSIC
#undef DAGD_CASE
    default:
      return std::nullopt;
  }
}

bool IsAboutMachineState(ids::ID id) {
  switch (id) {
    case ids::addressofreturnaddress:
    case ids::adjust_trampoline:
    case ids::eh_dwarf_cfa:
    case ids::eh_sjlj_longjmp:
    case ids::eh_sjlj_setjmp:
    case ids::eh_unwind_init:
    case ids::get_fpenv:
    case ids::get_fpmode:
    case ids::get_rounding:
    case ids::init_trampoline:
    case ids::read_register:
    case ids::read_volatile_register:
    case ids::readcyclecounter:
    case ids::readsteadycounter:
    case ids::reset_fpenv:
    case ids::reset_fpmode:
    case ids::set_fpenv:
    case ids::set_fpmode:
    case ids::set_rounding:
    case ids::stackaddress:
    case ids::thread_pointer:
    case ids::write_register:
      return true;
    default:
      return false;
  }
}

}  // namespace

uint64_t ConstantArgument(const llvm::CallBase& call, unsigned index) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(index));
  if (constant == nullptr) {
    Unsupported(call.getCalledOperand()->getName().str() + " with a variable argument " +
                std::to_string(index));
  }
  return constant->getLimitedValue();
}

void Translator::BuildIntrinsic(const llvm::CallBase& call, const llvm::Function& callee) {
  const ids::ID id = callee.getIntrinsicID();
  if (BuildMarkerIntrinsic(call, id)) return;
  RefuseBundles(call);
  if (BuildPlainIntrinsic(call, id) || BuildMemoryIntrinsic(call, id) ||
      BuildPairIntrinsic(call, id)) {
    return;
  }
  NodeId node = ExpandScalarIntrinsic(call, id);
  if (node == kNone) node = ExpandVectorIntrinsic(call, id);
  if (node != kNone) return Set(call, node);
  if (id == ids::not_intrinsic || !(callee.isTargetIntrinsic() || IsAboutMachineState(id))) {
    Unsupported("intrinsic " + callee.getName().str());
  }
  BuildTargetIntrinsic(call, callee);
}

bool Translator::BuildPlainIntrinsic(const llvm::CallBase& call, ids::ID id) {
  const std::optional<PlainIntrinsic> plain = FindPlain(id);
  if (!plain) return false;
  NodeList operands;
  for (unsigned i = 0; i < plain->arguments; ++i) operands.push_back(Get(call, i));
  NodeSpec spec{plain->op, TypeOf(&call), {}, plain->flags, plain->imm};
  spec.flags |= FlagsOf(call);
  switch (id) {
    case ids::abs:
      if (ConstantArgument(call, 1) != 0) spec.flags |= kNoSignedWrap;
      break;
    case ids::ctlz:
    case ids::cttz:
      if (ConstantArgument(call, 1) != 0) spec.flags |= kZeroIsPoison;
      break;
    case ids::fshl:
    case ids::fshr:
      if (operands[0] != operands[1]) break;
      spec.op = id == ids::fshl ? Op::kRotl : Op::kRotr;
      operands.erase(operands.begin());
      break;
    case ids::experimental_constrained_fcmps:
      spec.flags |= kSignaling;
      [[fallthrough]];
    case ids::experimental_constrained_fcmp:
      spec.imm = llvm::cast<llvm::ConstrainedFPCmpIntrinsic>(call).getPredicate();
      break;
    case ids::ubsantrap:
    case ids::returnaddress:
    case ids::frameaddress:
    case ids::is_fpclass:
      spec.imm += ConstantArgument(call, plain->arguments);
      break;
    case ids::powi:
    case ids::ldexp:
    case ids::experimental_constrained_powi:
    case ids::experimental_constrained_ldexp: {
      const Type exponent = dag_.TypeOf(operands[1]);
      if (exponent.lane_bits() > kI32.bits())
        Unsupported("an exponent of type " + exponent.ToString());
      operands[1] = dag_.Resize(Op::kSExt, operands[1], exponent.WithElement(kI32));
      break;
    }
    default:
      break;
  }
  if (spec.op == Op::kTrap && call.hasFnAttr("trap-func-name"))
    Unsupported("attribute trap-func-name");
  spec.operands = operands;
  const NodeId node = dag_.Make(spec);
  if (!spec.type.is_none()) Set(call, node);
  return true;
}

bool Translator::BuildPairIntrinsic(const llvm::CallBase& call, ids::ID id) {
  const auto set = [&](std::initializer_list<NodeId> pair) {
    SetLeaves(call, pair);
    return true;
  };
  const auto with_overflow = [&](Op op, Op overflow) {
    const NodeId a = Get(call, 0);
    const NodeId b = Get(call, 1);
    return set(
        {dag_.Binary(op, a, b), dag_.Make(overflow, dag_.TypeOf(a).WithElement(kI1), {a, b})});
  };
  const auto math = [&](MathFunction function, unsigned leaf) {
    return dag_.Make(Op::kMath, types_.Leaves(call.getType())[leaf].type, {Get(call, 0)},
                     FlagsOf(call), static_cast<uint64_t>(function));
  };
  switch (id) {
    case ids::uadd_with_overflow:
      return with_overflow(Op::kAdd, Op::kUAddOverflow);
    case ids::sadd_with_overflow:
      return with_overflow(Op::kAdd, Op::kSAddOverflow);
    case ids::usub_with_overflow:
      return with_overflow(Op::kSub, Op::kUSubOverflow);
    case ids::ssub_with_overflow:
      return with_overflow(Op::kSub, Op::kSSubOverflow);
    case ids::umul_with_overflow:
      return with_overflow(Op::kMul, Op::kUMulOverflow);
    case ids::smul_with_overflow:
      return with_overflow(Op::kMul, Op::kSMulOverflow);
    case ids::sincos:
      return set({math(MathFunction::kSin, 0), math(MathFunction::kCos, 1)});
    case ids::frexp:
      return set({math(MathFunction::kFrexpFraction, 0), math(MathFunction::kFrexpExponent, 1)});
    case ids::modf: {
      // Infinity is its own whole part, and the difference would be NaN.
      const NodeId value = Get(call, 0);
      const NodeId whole = dag_.Unary(Op::kFTrunc, value);
      const NodeId is_whole = dag_.Compare(kFOeq, value, whole);
      const NodeId zero = dag_.Const(dag_.TypeOf(value), 0);
      const NodeId fraction = dag_.Select(is_whole, zero, dag_.Binary(Op::kFSub, value, whole));
      return set({dag_.Binary(Op::kCopySign, fraction, value), whole});
    }
    case ids::vector_deinterleave2: {
      const NodeId value = Get(call, 0);
      const Type type = dag_.TypeOf(value);
      const NodeId undef = dag_.Undef(type);
      return set({Sequence(value, undef, type.lanes() / 2, 0, 2),
                  Sequence(value, undef, type.lanes() / 2, 1, 2)});
    }
    default:
      return false;
  }
}

bool Translator::BuildMarkerIntrinsic(const llvm::CallBase& call, ids::ID id) {
  switch (id) {
    case ids::lifetime_start:
    case ids::lifetime_end:
      MarkLifetime(call, id == ids::lifetime_start);
      return true;
    case ids::assume:
      if (with_names_) BuildAssume(call);
      return true;
    case ids::codeview_annotation:
    case ids::dbg_assign:
    case ids::dbg_declare:
    case ids::dbg_label:
    case ids::dbg_value:
    case ids::donothing:
    case ids::experimental_noalias_scope_decl:
    case ids::fake_use:
    case ids::invariant_end:
    case ids::pseudoprobe:
    case ids::sideeffect:
    case ids::vaend:
    case ids::var_annotation:
      return true;
    default:
      return false;
  }
}

void Translator::BuildAssume(const llvm::CallBase& call) {
  if (!llvm::isa<llvm::Constant>(call.getArgOperand(0)))
    dag_.Make(Op::kAssume, kNoType, {Get(call, 0)});
  for (unsigned i = 0; i < call.getNumOperandBundles(); ++i) {
    const llvm::OperandBundleUse bundle = call.getOperandBundleAt(i);
    if (bundle.Inputs.empty() || !bundle.Inputs[0]->getType()->isPointerTy()) continue;
    const NodeId pointer = Get(bundle.Inputs[0]);
    const auto assume = [&](IntCond cond, NodeId value) {
      dag_.Make(Op::kAssume, kNoType,
                {dag_.Compare(cond, value, dag_.Const(dag_.TypeOf(value), 0))});
    };
    if (bundle.getTagName() == "nonnull") assume(kNe, pointer);
    if (bundle.getTagName() != "align" || bundle.Inputs.size() != 2) continue;
    const auto* alignment = llvm::dyn_cast<llvm::ConstantInt>(bundle.Inputs[1]);
    if (alignment != nullptr && alignment->getValue().isPowerOf2()) {
      assume(kEq, dag_.BinaryImm(Op::kAnd, pointer, alignment->getLimitedValue() - 1));
    }
  }
}

void Translator::BuildTransfer(const llvm::CallBase& call, Op op, MemoryTransfer transfer,
                               NodeFlags flags) {
  const auto access = [&](unsigned i) {
    return AccessThrough(call.getArgOperand(i), call.getParamAlign(i).valueOrOne(), kNoType);
  };
  const MemoryAccess to = access(0);
  transfer.to_align_log2 = to.align_log2;
  transfer.to_space = to.space;
  NodeId source = Get(call, 1);
  if (op == Op::kMemset) {
    source = dag_.Resize(Op::kZExt, source, kI8);
  } else {
    const MemoryAccess from = access(1);
    transfer.from_align_log2 = from.align_log2;
    transfer.from_space = from.space;
  }
  const NodeId size = dag_.Resize(Op::kZExt, Get(call, 2), kI64);
  if (dag_.AsConst(size) != 0)
    dag_.Make(op, kNoType, {Get(call, 0), source, size}, flags, transfer.ToImm());
}

bool Translator::BuildMemoryIntrinsic(const llvm::CallBase& call, ids::ID id) {
  if (const auto* memory = llvm::dyn_cast<llvm::AnyMemIntrinsic>(&call)) {
    MemoryTransfer transfer;
    transfer.must_inline = id == ids::memcpy_inline || id == ids::memset_inline;
    if (memory->isAtomic()) transfer.atomic_element_bytes = memory->getElementSizeInBytes();
    const Op op = llvm::isa<llvm::AnyMemSetInst>(call)    ? Op::kMemset
                  : llvm::isa<llvm::AnyMemMoveInst>(call) ? Op::kMemmove
                                                          : Op::kMemcpy;
    BuildTransfer(call, op, transfer, memory->isVolatile() ? kVolatile : 0);
    return true;
  }
  const auto access = [&](unsigned pointer, Type type) {
    return AccessThrough(call.getArgOperand(pointer), call.getParamAlign(pointer).valueOrOne(),
                         type)
        .ToImm();
  };
  const auto load = [&](Op op) {
    const Type type = TypeOf(&call);
    Set(call, dag_.Make(op, type, {Get(call, 0), Get(call, 1), Get(call, 2)}, 0, access(0, type)));
    return true;
  };
  const auto store = [&](Op op) {
    dag_.Make(op, kNoType, {Get(call, 1), Get(call, 0), Get(call, 2)}, 0,
              access(1, TypeOf(call.getArgOperand(0))));
    return true;
  };
  switch (id) {
    case ids::masked_load:
      return load(Op::kMaskedLoad);
    case ids::masked_expandload:
      return load(Op::kExpandLoad);
    case ids::masked_gather:
      return load(Op::kGather);
    case ids::masked_store:
      return store(Op::kMaskedStore);
    case ids::masked_compressstore:
      return store(Op::kCompressStore);
    case ids::masked_scatter:
      return store(Op::kScatter);
    case ids::prefetch:
      dag_.Make(Op::kPrefetch, kNoType, {Get(call, 0), Get(call, 1), Get(call, 2), Get(call, 3)}, 0,
                access(0, kI8));
      return true;
    case ids::clear_cache:
      CallRoutine("__clear_cache", {Get(call, 0), Get(call, 1)}, kNoUnwind);
      return true;
    default:
      return false;
  }
}

// A metadata string among the arguments joins the name, as in "llvm.read_register.i64:rsp".
void Translator::BuildTargetIntrinsic(const llvm::CallBase& call, const llvm::Function& callee) {
  calls_returns_twice_ |= callee.getIntrinsicID() == ids::eh_sjlj_setjmp;
  std::string name = callee.getName().str();
  NodeList operands;
  for (const llvm::Use& argument : call.args()) {
    const auto* wrapper = llvm::dyn_cast<llvm::MetadataAsValue>(argument);
    if (wrapper == nullptr) {
      GetLeaves(argument, operands);
      continue;
    }
    const llvm::Metadata* metadata = wrapper->getMetadata();
    const auto* tuple = llvm::dyn_cast<llvm::MDNode>(metadata);
    if (tuple != nullptr && tuple->getNumOperands() == 1) metadata = tuple->getOperand(0);
    const auto* text = llvm::dyn_cast_or_null<llvm::MDString>(metadata);
    if (text == nullptr) Unsupported("intrinsic " + name);
    name += ":" + text->getString().str();
  }
  const auto [entry, added] = intrinsic_names_.try_emplace(name);
  if (added) entry->second = function_->AddString(name);

  const auto leaves = types_.Leaves(call.getType());
  const bool pure = callee.isTargetIntrinsic() && !leaves.empty() && callee.doesNotAccessMemory() &&
                    !call.mayHaveSideEffects() && !call.isConvergent() && !call.isStrictFP();
  // Results have to follow their producer, so one with several is never merged with another.
  const bool single = leaves.size() == 1;
  const NodeId node =
      dag_.Make({pure && single ? Op::kIntrinsic : Op::kEffectIntrinsic,
                 single ? leaves[0].type : kNoType, operands, FlagsOf(call), entry->second});
  if (single) {
    SetLeaves(call, std::array{node});
  } else {
    BuildResults(call, node);
  }
}

}  // namespace dagd
