// Calls, exceptions, inline asm, and the library functions that become nodes.
#include <algorithm>
#include <array>
#include <bit>

#include "dagcore/build/requested_diagnostics.h"
#include "dagcore/build/translator.h"
#include "dagcore/support/error.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/InlineAsm.h"

namespace dagd {
namespace {

using llvm::InlineAsm;

constexpr uint64_t kMaxInlineEqualityBytes = 32;

// By its name for double.
std::optional<Op> FloatFunction(llvm::StringRef name) {
  return llvm::StringSwitch<std::optional<Op>>(name)
      .Case("fabs", Op::kFAbs)
      .Case("copysign", Op::kCopySign)
      .Case("sqrt", Op::kSqrt)
      .Case("floor", Op::kFloor)
      .Case("ceil", Op::kCeil)
      .Case("trunc", Op::kFTrunc)
      .Case("rint", Op::kRint)
      .Case("nearbyint", Op::kNearbyInt)
      .Case("round", Op::kRound)
      .Case("fmin", Op::kMinNum)
      .Case("fmax", Op::kMaxNum)
      .Default(std::nullopt);
}

bool IsOnlyComparedWithZero(const llvm::Value& value) {
  return llvm::all_of(value.users(), [](const llvm::User* user) {
    const auto* compare = llvm::dyn_cast<llvm::ICmpInst>(user);
    const auto* other =
        compare != nullptr ? llvm::dyn_cast<llvm::Constant>(compare->getOperand(1)) : nullptr;
    return other != nullptr && compare->isEquality() && other->isNullValue();
  });
}

// Up to 8 bytes of a constant string, as a little-endian number.
std::optional<uint64_t> ConstantBytes(const llvm::Value* pointer, uint64_t offset, uint64_t size) {
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(pointer);
  if (variable == nullptr || !variable->isConstant() || !variable->hasDefinitiveInitializer()) {
    return std::nullopt;
  }
  const auto* text = llvm::dyn_cast<llvm::ConstantDataArray>(variable->getInitializer());
  if (text == nullptr || !text->isString() || offset + size > text->getNumElements())
    return std::nullopt;
  uint64_t bytes = 0;
  for (uint64_t i = 0; i < size; ++i) bytes |= text->getElementAsInteger(offset + i) << (8 * i);
  return bytes;
}

// As the signature of inline asm has it.
Type AsmType(Type type) { return type.element() == kI1 ? Type::Int(type.lanes()) : type; }

// Of constraints such as "r|m", all operands have to take the same alternative. This picks the
// first that suits the fewest operands badly.
void SelectAlternative(const llvm::CallBase& call, InlineAsm::ConstraintInfoVector& constraints) {
  size_t count = 0;
  for (const auto& constraint : constraints) {
    count = std::max(count, constraint.multipleAlternatives.size());
  }
  if (count == 0) return;
  const auto select = [&](unsigned alternative) {
    unsigned misfits = 0;
    unsigned argument = 0;
    for (auto& constraint : constraints) {
      constraint.selectAlternative(alternative);
      if (!constraint.hasArg()) continue;
      const llvm::Value* value = call.getArgOperand(argument);
      const llvm::Type* type =
          constraint.isIndirect ? call.getParamElementType(argument) : value->getType();
      ++argument;
      const bool fits_register = !type->isAggregateType() && type->getPrimitiveSizeInBits() <= 64;
      if (!fits_register && constraint.Codes.size() == 1 && constraint.Codes[0] == "r") ++misfits;
      const bool is_constant = llvm::isa<llvm::Constant>(value);
      const auto needs_constant = [](const std::string& code) {
        return code.size() == 1 && llvm::StringRef("inseEFZIJKLMNOP").contains(code[0]);
      };
      if (!is_constant && llvm::all_of(constraint.Codes, needs_constant)) ++misfits;
    }
    return misfits;
  };
  unsigned best = 0;
  for (unsigned alternative = 1; alternative < count; ++alternative) {
    if (select(alternative) < select(best)) best = alternative;
  }
  select(best);
}

}  // namespace

void RefuseBundles(const llvm::CallBase& call) {
  if (call.hasOperandBundles()) {
    Unsupported("operand bundle \"" + call.getOperandBundleAt(0).getTagName().str() + "\"");
  }
}

void Translator::BuildCall(const llvm::CallBase& call) {
  if (const llvm::Function* callee = call.getCalledFunction()) {
    if (const auto answer = AnswerQuery(call)) return Set(call, dag_.Const(TypeOf(&call), *answer));
    if (callee->isIntrinsic()) return BuildIntrinsic(call, *callee);
    CheckCallOf(*callee, reader_, *side_table_);
    if (callee->isDeclaration() && BuildLibraryCall(call, *callee)) return;
  }
  const bool must_tail = call.isMustTailCall();
  // Neither of these comes back to the check before the return.
  if (guard_slot_ != kNone && (must_tail || (call.doesNotReturn() && !call.doesNotThrow()))) {
    CheckStackGuard();
  }
  NodeList operands;
  uint32_t signature = PrepareCall(call, operands);
  if (must_tail || &call == tail_call_) {
    signatures_.Unshare(signature).flags |= kTailPosition | (must_tail ? kMustTail : 0);
  }
  BuildResults(call, dag_.Make({call.isInlineAsm() ? Op::kAsm : Op::kCall, kNoType, operands, 0,
                                signature}));
}

uint32_t Translator::PrepareCall(const llvm::CallBase& call, NodeList& operands) {
  RefuseBundles(call);
  uint32_t signature = signatures_.Of(call);
  calls_returns_twice_ |= (function_->signatures[signature].flags & kReturnsTwice) != 0;
  if (call.isInlineAsm()) {
    DescribeAsm(call, signatures_.Unshare(signature));
  } else {
    operands.push_back(Get(call.getCalledOperand()));
  }
  for (const llvm::Use& argument : call.args()) GetLeaves(argument, operands);
  for (NodeId& operand : operands) {
    if (call.isInlineAsm()) operand = dag_.Bitcast(operand, AsmType(dag_.TypeOf(operand)));
  }
  return signature;
}

void Translator::BuildResults(const llvm::CallBase& call, NodeId producer) {
  if (call.getType()->isVoidTy()) return;
  NodeList results;
  const auto leaves = types_.Leaves(call.getType());
  for (const Leaf& leaf : leaves) {
    const Type type = call.isInlineAsm() ? AsmType(leaf.type) : leaf.type;
    results.push_back(dag_.Make(Op::kResult, type, {producer}, 0, results.size()));
  }
  for (size_t i = 0; i < leaves.size(); ++i) results[i] = dag_.Bitcast(results[i], leaves[i].type);
  SetLeaves(call, results);
}

void Translator::BuildCallTerminator(Label label, const llvm::CallBase& call) {
  const auto edges = plan_.edges(label);
  const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call);
  if (invoke != nullptr && NeverUnwinds(*invoke)) {
    BuildCall(call);
    StoreToHome(call);
    FeedPhis(label, kNone, kNone);
    return dag_.Jump(edges[0].target);
  }
  if (call.isInlineAsm() == (invoke != nullptr)) {
    Unsupported(invoke != nullptr ? "inline asm that unwinds" : "callbr of an intrinsic");
  }
  NodeList operands;
  uint32_t signature = PrepareCall(call, operands);
  if (invoke != nullptr) {
    if (invoke->getLandingPadInst() == nullptr) Unsupported("funclet exception handling");
    const Range clauses = ClausesOf(*invoke->getLandingPadInst());
    signatures_.Unshare(signature).clauses = clauses;
    FeedPhis(label, kNone, plan_.LabelOf(invoke->getNormalDest()));
  } else if (!call.use_empty()) {
    // Each edge has results of its own, and they may meet again.
    GiveHome(call);
  }
  block_states_[label].terminator = dag_.Terminate(
      {invoke != nullptr ? Op::kInvoke : Op::kAsmGoto, kNoType, operands, 0, signature}, edges);
}

void Translator::CallRoutine(std::string_view name, std::initializer_list<NodeId> pointers,
                             uint16_t flags) {
  uint32_t& symbol = routines_.try_emplace(name, kNone).first->second;
  if (symbol == kNone) {
    symbol = AddSymbol(
        {.kind = SymbolKind::kRuntime, .flags = kDeclaration, .name = function_->AddString(name)},
        kNone);
  }
  NodeList operands = {dag_.Leaf(Op::kSymbol, kPointer, symbol)};
  operands.append(pointers);
  dag_.Make({Op::kCall, kNoType, operands, 0, signatures_.OfRoutine(pointers.size(), flags)});
}

uint32_t Translator::CaughtType(const llvm::Value* type_info) {
  const auto* global = llvm::dyn_cast<llvm::GlobalValue>(type_info->stripPointerCasts());
  if (global == nullptr && !llvm::isa<llvm::ConstantPointerNull>(type_info)) {
    Unsupported("an exception type that is no symbol");
  }
  const uint32_t symbol = global != nullptr ? SymbolOf(*global) : kNone;
  const auto [entry, added] = caught_types_.try_emplace(symbol + 1, function_->caught_types.size());
  if (added) function_->caught_types.push_back(symbol);
  return entry->second;
}

Range Translator::ClausesOf(const llvm::LandingPadInst& pad) {
  const auto [entry, added] = pad_clauses_.try_emplace(&pad);
  if (!added) return entry->second;
  std::vector<Clause>& clauses = function_->clauses;
  const uint32_t first = clauses.size();
  for (unsigned i = 0; i < pad.getNumClauses(); ++i) {
    const llvm::Constant* clause = pad.getClause(i);
    if (pad.isCatch(i)) {
      clauses.push_back({ClauseKind::kCatch, CaughtType(clause), {}});
      continue;
    }
    llvm::SmallVector<int32_t> allowed;
    for (unsigned j = 0; const llvm::Constant* type = clause->getAggregateElement(j); ++j) {
      allowed.push_back(static_cast<int32_t>(CaughtType(type)));
    }
    clauses.push_back({ClauseKind::kFilter, kNone, function_->AddMask(allowed)});
  }
  if (pad.isCleanup()) clauses.emplace_back();
  return entry->second = {first, static_cast<uint32_t>(clauses.size()) - first};
}

void Translator::DescribeAsm(const llvm::CallBase& call, Signature& signature) {
  const auto& text = llvm::cast<InlineAsm>(*call.getCalledOperand());
  signature.asm_text = function_->AddString(text.getAsmString());
  if (text.getDialect() == InlineAsm::AD_Intel) signature.flags |= kAsmIntelSyntax;
  if (text.isAlignStack()) signature.flags |= kAsmAlignsStack;

  InlineAsm::ConstraintInfoVector constraints = text.ParseConstraints();
  SelectAlternative(call, constraints);
  signature.asm_operands = {static_cast<uint32_t>(function_->asm_operands.size()),
                            static_cast<uint32_t>(constraints.size())};
  uint32_t params = 0;
  uint32_t results = 0;
  uint32_t labels = 0;
  for (const InlineAsm::ConstraintInfo& constraint : constraints) {
    AsmOperand operand{.indirect = constraint.isIndirect,
                       .early_clobber = constraint.isEarlyClobber,
                       .codes = function_->AddString(llvm::join(constraint.Codes, ","))};
    if (constraint.Type == InlineAsm::isClobber) {
      operand.role = AsmRole::kClobber;
    } else if (constraint.Type == InlineAsm::isLabel) {
      operand.role = AsmRole::kLabel;
      operand.index = ++labels;
    } else {
      operand.role = constraint.Type == InlineAsm::isOutput ? AsmRole::kOutput : AsmRole::kInput;
      operand.index = constraint.hasArg() ? params++ : results++;
      if (constraint.hasArg() && call.getArgOperand(operand.index)->getType()->isAggregateType()) {
        Unsupported("an aggregate operand of inline asm");
      }
    }
    for (const std::string& code : constraint.Codes) {
      if (uint32_t output = 0; llvm::to_integer(code, output, 10)) operand.tied_to = output;
    }
    if (constraint.isIndirect && constraint.hasArg()) {
      const llvm::Type* pointee = call.getParamElementType(operand.index);
      if (!pointee->isAggregateType()) operand.pointee = types_.Convert(pointee);
    }
    function_->asm_operands.push_back(operand);
  }
  if (results != signature.result_parts.size) Unsupported("an aggregate output of inline asm");
}

std::optional<llvm::APInt> Translator::AnswerQuery(const llvm::CallBase& call) const {
  if (options_.query_functions.empty()) return std::nullopt;
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr || !llvm::is_contained(options_.query_functions, callee->getName())) {
    return std::nullopt;
  }
  const auto* variable =
      call.arg_size() == 1 && call.getType()->isIntegerTy()
          ? llvm::dyn_cast<llvm::GlobalVariable>(call.getArgOperand(0)->stripPointerCasts())
          : nullptr;
  const auto* text = variable != nullptr && variable->hasInitializer()
                         ? llvm::dyn_cast<llvm::ConstantDataArray>(variable->getInitializer())
                         : nullptr;
  if (text == nullptr || !text->isCString()) {
    Unsupported("a call of " + callee->getName().str() + " without a constant string");
  }
  return llvm::APInt(64, options_.answer(text->getAsCString(), function_->attributes))
      .zextOrTrunc(call.getType()->getIntegerBitWidth());
}

bool Translator::BuildLibraryCall(const llvm::CallBase& call, const llvm::Function& callee) {
  const llvm::StringRef name = callee.getName();
  const auto may_replace = [&] {
    return traits_->allows_builtins && !call.isNoBuiltin() && !call.isStrictFP() &&
           !call.isMustTailCall() && !call.hasOperandBundles();
  };
  llvm::Type* type = call.getType();
  if (type->isFloatTy() || type->isDoubleTy()) {
    llvm::StringRef base = name;
    if (type->isFloatTy() && !base.consume_back("f")) return false;
    const std::optional<Op> op = FloatFunction(base);
    // One that may write memory sets errno.
    if (!op || !may_replace() || !call.onlyReadsMemory()) return false;
    const bool binary = op == Op::kCopySign || op == Op::kMinNum || op == Op::kMaxNum;
    if (call.arg_size() != (binary ? 2 : 1)) return false;
    NodeList operands;
    for (const llvm::Use& argument : call.args()) {
      if (argument->getType() != type) return false;
      operands.push_back(Get(argument));
    }
    Set(call, dag_.Make({*op, TypeOf(&call), operands, FlagsOf(call)}));
    return true;
  }

  if (call.arg_size() != 3 || !llvm::isa<llvm::ConstantInt>(call.getArgOperand(2)) ||
      !call.getArgOperand(0)->getType()->isPointerTy() || !may_replace()) {
    return false;
  }
  const llvm::Type* second = call.getArgOperand(1)->getType();
  if (type->isIntegerTy(32) && second->isPointerTy() && (name == "memcmp" || name == "bcmp")) {
    const bool only_tested = IsOnlyComparedWithZero(call);
    const NodeId result = BuildMemoryCompare(call, name == "bcmp" || only_tested);
    if (result == kNone) return false;
    // Only the sign is promised, so analysis must not see the rest.
    Set(call, with_names_ && !only_tested ? dag_.Unary(Op::kFreeze, result) : result);
    return true;
  }
  const bool copies = second->isPointerTy() && (name == "memcpy" || name == "memmove");
  const bool fills = second->isIntegerTy(32) && name == "memset";
  if (type != call.getArgOperand(0)->getType() || !(copies || fills)) return false;
  BuildTransfer(call, fills ? Op::kMemset : name == "memcpy" ? Op::kMemcpy : Op::kMemmove, {}, 0);
  Set(call, Get(call, 0));
  return true;
}

NodeId Translator::BuildMemoryCompare(const llvm::CallBase& call, bool equality_only) {
  const uint64_t size = llvm::cast<llvm::ConstantInt>(call.getArgOperand(2))->getLimitedValue();
  if (size == 0) return dag_.Const(kI32, 0);
  const uint64_t chunk = std::bit_floor(std::min<uint64_t>(size, kI64.bytes()));
  if (size > (equality_only ? kMaxInlineEqualityBytes : chunk)) return kNone;
  const Type type = Type::Int(chunk * 8);
  const auto load = [&](unsigned operand, uint64_t offset) {
    const llvm::Value* pointer = call.getArgOperand(operand);
    if (const auto bytes = ConstantBytes(pointer, offset, chunk)) return dag_.Const(type, *bytes);
    return dag_.Load(type, dag_.Offset(Get(pointer), static_cast<int64_t>(offset)),
                     AccessThrough(pointer, llvm::Align(1), type));
  };
  if (!equality_only) {
    const auto big_endian = [&](NodeId node) {
      return chunk == 1 ? node : dag_.Unary(Op::kBswap, node);
    };
    const NodeId a = big_endian(load(0, 0));
    return ThreeWayCompare(kUlt, a, big_endian(load(1, 0)), kI32);
  }
  NodeId difference = kNone;
  for (uint64_t start = 0; start < size; start += chunk) {
    const uint64_t offset = std::min(start, size - chunk);  // The last two may overlap.
    const NodeId a = load(0, offset);
    const NodeId bits = dag_.Binary(Op::kXor, a, load(1, offset));
    difference = start == 0 ? bits : dag_.Binary(Op::kOr, difference, bits);
  }
  return dag_.Resize(Op::kZExt, dag_.Compare(kNe, difference, dag_.Const(type, 0)), kI32);
}

}  // namespace dagd
