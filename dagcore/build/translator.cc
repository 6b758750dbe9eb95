#include "dagcore/build/translator.h"

#include <utility>

#include "dagcore/build/limits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

namespace dagd {
namespace {

Symbol Describe(const llvm::GlobalValue& global) {
  Symbol symbol;
  if (global.getValueType()->isFunctionTy()) symbol.kind = SymbolKind::kFunction;
  static_assert(static_cast<int>(TlsModel::kLocalExec) == llvm::GlobalValue::LocalExecTLSModel);
  symbol.tls_model = static_cast<TlsModel>(global.getThreadLocalMode());
  symbol.align_log2 = llvm::Log2(global.getPointerAlignment(global.getDataLayout()));
  symbol.space = NarrowSpace(global.getAddressSpace());
  if (global.isDSOLocal() && !llvm::isa<llvm::GlobalIFunc>(global)) symbol.flags |= kDsoLocal;
  if (global.isDeclarationForLinker()) symbol.flags |= kDeclaration;
  if (global.hasExternalWeakLinkage()) symbol.flags |= kExternWeak;
  if (const auto* function = llvm::dyn_cast<llvm::Function>(&global)) {
    if (function->hasFnAttribute(llvm::Attribute::NonLazyBind)) symbol.flags |= kNonLazyBind;
  } else if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global)) {
    if (variable->isConstant()) symbol.flags |= kReadOnly;
    if (variable->getCodeModel() == llvm::CodeModel::Large)
      Unsupported("a variable in the large code model");
  }
  return symbol;
}

void RefuseExtras(const llvm::Function& function) {
  if (function.hasGC()) Unsupported("garbage collection (gc \"" + function.getGC() + "\")");
  if (function.hasPrefixData()) Unsupported("prefix data");
  if (function.hasPrologueData()) Unsupported("prologue data");
  if (!function.hasMetadata()) return;
  for (const char* kind : {"kcfi_type", "pcsections"}) {
    if (function.hasMetadata(kind)) Unsupported(std::string("function metadata !") + kind);
  }
}

// -fsanitize=function looks for a signature and the type's hash before the function's entry.
void AddSanitizerPrefix(const llvm::Function& function, std::string& attributes) {
  const llvm::MDNode* words = function.getMetadata(llvm::LLVMContext::MD_func_sanitize);
  if (words == nullptr) return;
  std::string bytes;
  for (const llvm::MDOperand& operand : words->operands()) {
    const auto* word = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(operand);
    if (word == nullptr || !word->getType()->isIntegerTy(32)) {
      Unsupported("the !func_sanitize of clang before version 17");
    }
    for (int bit = 0; bit < 32; bit += 8) bytes += static_cast<char>(word->getZExtValue() >> bit);
  }
  AppendAttribute(attributes, "dagd:prefix", llvm::toHex(bytes));
}

// Another compiler may give such a value other bits, so nothing is known about it.
bool IsCompilersChoice(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&value);
  const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && (callee->getIntrinsicID() == llvm::Intrinsic::eh_typeid_for ||
                               callee->getName() == "bcmp" || callee->getName() == "memcmp");
}

}  // namespace

FunctionBuilder::FunctionBuilder(const ModuleReader& reader, BuildOptions options)
    : translator_(std::make_unique<Translator>(reader, std::move(options))) {}

FunctionBuilder::~FunctionBuilder() = default;

void FunctionBuilder::Build(const llvm::Function& source, bool with_names, Function& function,
                            SideTable& side_table) {
  translator_->Build(source, with_names, function, side_table);
}

std::span<const InstructionRun> FunctionBuilder::runs() const { return translator_->runs(); }

NodeId FunctionBuilder::NodeOf(const llvm::Value& value) const {
  return translator_->NodeOf(value);
}

Translator::Translator(const ModuleReader& reader, BuildOptions options)
    : reader_(reader),
      options_(std::move(options)),
      types_(reader.module().getDataLayout()),
      signatures_(types_),
      attributes_(reader.module()),
      local_symbols_(reader.symbols().size()) {}

void Translator::Reset(const llvm::Function& source) {
  source_ = &source;
  ++epoch_;
  function_->Clear();
  *side_table_ = {};
  signatures_.Begin(*function_);
  calls_returns_twice_ = false;
  keeps_runs_ = options_.numbers_instructions ||
                (reader_.has_debug_info() && source.getSubprogram() != nullptr);
  runs_.clear();
  StartRun(nullptr);
  values_.clear();
  leaves_.clear();
  compound_constants_.clear();
  constant_depth_ = 0;
  block_symbols_.clear();
  routines_.clear();
  intrinsic_names_.clear();
  pad_clauses_.clear();
  caught_types_.clear();
  lifetime_markers_.clear();
  guard_slot_ = kNone;
  homes_.clear();
  bulk_copies_.clear();
}

void Translator::Build(const llvm::Function& source, bool with_names, Function& function,
                       SideTable& side_table) {
  function_ = &function;
  side_table_ = &side_table;
  with_names_ = with_names;
  Reset(source);
  RefuseExtras(source);
  traits_ = &attributes_.Of(source);
  function.attributes = traits_->attributes;
  AddSanitizerPrefix(source, function.attributes);
  function.header.signature = signatures_.Of(source);
  if (source.hasPersonalityFn()) {
    const auto* personality =
        llvm::dyn_cast<llvm::GlobalValue>(source.getPersonalityFn()->stripPointerCasts());
    if (personality == nullptr) Unsupported("a personality that is no symbol");
    function.header.personality = SymbolOf(*personality);
  }

  const bool guarded = NeedsStackGuard();
  plan_.Compute(source, traits_->allows_tail_calls && !guarded,
                [this](const llvm::Value& value) { return Evaluate(value); });
  constexpr uint32_t kTypicalNodesPerBlock = 8;
  dag_.Begin(function, plan_.size(), plan_.size() * kTypicalNodesPerBlock);
  CollectPhiInputs();
  dag_.StartBlock(0, plan_.order().scope(0));
  BuildArguments();
  if (guarded) StoreStackGuard();
  if (!traits_->entry_hook.empty()) CallRoutine(traits_->entry_hook, {}, kNoUnwind);
  if (plan_.dispatch() != kNone) FindHomelessValues();
  for (const Label label : plan_.order().blocks()) BuildBlock(label);
  WirePhis();
  if (with_names) RecordNames();
  if (options_.numbers_instructions) NumberInstructions();
  dag_.Finish();

  if (!calls_returns_twice_) {
    ShareFrameObjects(function, lifetime_markers_);
    return;
  }
  // A second return needs the frame, and every object in it, as the first one left them.
  AppendAttribute(function.attributes, "dagd:calls-returns-twice");
  for (Signature& signature : function.signatures) {
    if ((signature.flags & kMustTail) == 0) signature.flags &= ~kTailPosition;
  }
}

void Translator::BuildArguments() {
  uint32_t part = 0;
  NodeList nodes;
  for (const llvm::Argument& argument : source_->args()) {
    nodes.clear();
    for (const Leaf& leaf : types_.Leaves(argument.getType())) {
      nodes.push_back(dag_.Make(Op::kArgument, leaf.type, {}, 0, part++));
    }
    SetLeaves(argument, nodes);
  }
  if (!with_names_) return;
  for (const llvm::Argument& argument : source_->args())
    AddHints(argument, argument.getAttributes());
}

void Translator::NumberInstructions() {
  llvm::DenseMap<const llvm::Instruction*, uint32_t> positions;
  for (const llvm::Instruction& instruction : llvm::instructions(*source_)) {
    positions.insert({&instruction, positions.size()});
  }
  for (size_t i = 0; i < runs_.size(); ++i) {
    const NodeId end = i + 1 < runs_.size() ? runs_[i + 1].first : dag_.graph().size();
    side_table_->instructions.resize(end, positions.lookup_or(runs_[i].instruction, kNone));
  }
}

NodeId Translator::NodeOf(const llvm::Value& value) const {
  if (!homes_.empty() && llvm::isa<llvm::AllocaInst>(value) && homes_.contains(&value)) {
    return llvm::cast<llvm::AllocaInst>(value).isStaticAlloca() ? kNone : homes_.lookup(&value);
  }
  return value.getType()->isAggregateType() ? kNone : values_.lookup_or(&value, kNone);
}

void Translator::RecordNames() {
  auto place = side_table_->block_addresses.begin();
  for (const uint32_t symbol : side_table_->symbols) {
    std::string name;
    if (symbol == SideTable::kUnresolvedBlock) {
      name = reader_.NameOf(place->function) + ".block" + std::to_string(place->block);
      ++place;
    } else if (symbol != kNone) {
      name = reader_.NameOf(symbol);
    }
    side_table_->symbol_names.push_back(side_table_->AddText(name));
  }

  side_table_->frame_alignments.clear();
  for (NodeId id = 0; id < dag_.graph().size(); ++id) {
    const Node& node = dag_.node(id);
    if (node.op != Op::kFrameAddress) continue;
    side_table_->frame_alignments.push_back({id, function_->frame_objects[node.imm].align_log2});
  }

  uint32_t number = 0;  // Unnamed values are numbered as the text form does it.
  const auto record = [&](const llvm::Value& value, BlockId block) {
    if (value.getType()->isVoidTy()) return;
    const std::string name = value.hasName() ? value.getName().str() : std::to_string(number++);
    const auto entry = values_.find(&value);
    if (entry == values_.end() || value.getType()->isAggregateType()) return;
    NodeId node = entry->second;
    if (dag_.node(node).is_pure() && IsCompilersChoice(value)) node = dag_.Undef(dag_.TypeOf(node));
    side_table_->values.push_back(
        {node, side_table_->AddText(name), block, value.getType()->isPtrOrPtrVectorTy()});
  };
  for (const llvm::Argument& argument : source_->args()) record(argument, 0);
  for (const llvm::BasicBlock& block : *source_) {
    if (!block.hasName()) ++number;
    const BlockId home = block_states_[plan_.LabelOf(&block)].first_block;
    for (const llvm::Instruction& instruction : block) {
      const auto entry = values_.find(&instruction);
      const bool arrives_later = instruction.isTerminator() && entry != values_.end() &&
                                 !instruction.getType()->isAggregateType();
      record(instruction, arrives_later ? dag_.graph().homes[entry->second] : home);
    }
  }
}

NodeId Translator::Get(const llvm::Value* value) {
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) return BuildConstant(*constant);
  if (const auto entry = values_.find(value); entry != values_.end()) return entry->second;
  NodeList nodes;
  LoadFromHome(value, nodes);
  return nodes[0];
}

void Translator::GetLeaves(const llvm::Value* value, NodeList& nodes) {
  llvm::Type* type = value->getType();
  if (!type->isAggregateType()) {
    nodes.push_back(Get(value));
    return;
  }
  const auto leaves = types_.Leaves(type);
  if (leaves.empty()) return;
  if (llvm::isa<llvm::UndefValue>(value)) {
    for (const Leaf& leaf : leaves) nodes.push_back(dag_.Undef(leaf.type));
  } else if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) {
    for (unsigned i = 0; const llvm::Constant* member = constant->getAggregateElement(i); ++i) {
      GetLeaves(member, nodes);
    }
  } else if (const auto entry = values_.find(value); entry != values_.end()) {
    llvm::append_range(nodes, llvm::ArrayRef(leaves_).slice(entry->second, leaves.size()));
  } else {
    LoadFromHome(value, nodes);
  }
}

void Translator::SetLeaves(const llvm::Value& value, std::span<const NodeId> nodes) {
  if (!value.getType()->isAggregateType()) {
    if (!nodes.empty()) Set(value, nodes[0]);
    return;
  }
  Set(value, leaves_.size());
  leaves_.insert(leaves_.end(), nodes.begin(), nodes.end());
  CheckLimit(leaves_.size(), kMaxFunctionNodes, "a function's number of aggregate members");
}

NodeId Translator::BuildConstant(const llvm::Constant& constant) {
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&constant)) {
    if (integer->getBitWidth() <= 64)
      return dag_.Leaf(Op::kConst, TypeOf(integer), integer->getZExtValue());
    return dag_.Const(TypeOf(integer), integer->getValue());
  }
  if (const auto* global = llvm::dyn_cast<llvm::GlobalValue>(&constant)) return AddressOf(*global);
  const Type type = TypeOf(&constant);
  if (llvm::isa<llvm::ConstantPointerNull, llvm::ConstantAggregateZero>(constant)) {
    return dag_.Const(type, 0);
  }
  if (llvm::isa<llvm::UndefValue>(constant)) return dag_.Undef(type);
  if (const auto* number = llvm::dyn_cast<llvm::ConstantFP>(&constant)) {
    return dag_.Const(type, number->getValue().bitcastToAPInt());
  }

  const auto entry = compound_constants_.find(&constant);
  if (entry != compound_constants_.end() && entry->second.second == dag_.current_block()) {
    return entry->second.first;
  }
  CheckLimit(++constant_depth_, kMaxNesting, "a constant expression's nesting");
  const NodeId node = BuildCompoundConstant(constant);
  --constant_depth_;
  compound_constants_[&constant] = {node, dag_.current_block()};
  return node;
}

NodeId Translator::BuildCompoundConstant(const llvm::Constant& constant) {
  const Type type = TypeOf(&constant);
  if (llvm::isa<llvm::ConstantExpr>(constant)) {
    return BuildOperation(llvm::cast<llvm::Operator>(constant));
  }
  if (llvm::isa<llvm::ConstantVector, llvm::ConstantDataVector>(constant)) {
    if (const llvm::Constant* lane = constant.getSplatValue()) return Splat(Get(lane), type);
    NodeList lanes;
    for (unsigned i = 0; i < type.lanes(); ++i)
      lanes.push_back(Get(constant.getAggregateElement(i)));
    return dag_.Make({Op::kBuildVector, type, lanes});
  }
  if (const auto* address = llvm::dyn_cast<llvm::BlockAddress>(&constant)) {
    return dag_.Leaf(Op::kSymbol, type, SymbolOf(reader_.PlaceOf(*address)));
  }
  if (llvm::isa<llvm::DSOLocalEquivalent, llvm::NoCFIValue>(constant)) return Get(constant, 0);
  Unsupported("a signed pointer constant (ptrauth)");
}

NodeId Translator::Splat(NodeId scalar, Type type) {
  if (dag_.TypeOf(scalar) == type) return scalar;
  const Node node = dag_.node(scalar);
  if (node.op == Op::kConst || node.op == Op::kWideConst) return dag_.Leaf(node.op, type, node.imm);
  return dag_.Make(Op::kSplat, type, {scalar});
}

NodeId Translator::AddressOf(const llvm::GlobalValue& global) {
  const uint32_t symbol = SymbolOf(global);
  if (global.isThreadLocal()) return dag_.Make(Op::kThreadLocal, TypeOf(&global), {}, 0, symbol);
  return dag_.Leaf(Op::kSymbol, TypeOf(&global), symbol);
}

uint32_t Translator::AddSymbol(const Symbol& symbol, uint32_t in_module) {
  function_->symbols.push_back(symbol);
  side_table_->symbols.push_back(in_module);
  return function_->symbols.size() - 1;
}

uint32_t Translator::SymbolOf(const llvm::GlobalValue& global) {
  const uint32_t index = reader_.IndexOf(global);
  LocalSymbol& local = local_symbols_[index];
  if (local.epoch == epoch_) return local.place;
  Symbol symbol = Describe(global);
  if (&global == source_) symbol.flags |= kSelf;
  if (options_.symbol_signatures) {
    const auto* function = llvm::dyn_cast_or_null<llvm::Function>(global.getAliaseeObject());
    if (function != nullptr) symbol.signature = signatures_.Of(*function);
  }
  local = {epoch_, AddSymbol(symbol, index)};
  return local.place;
}

uint32_t Translator::SymbolOf(BlockPlace place) {
  const auto [entry, added] =
      block_symbols_.try_emplace(uint64_t{place.function} << 32 | place.block);
  if (added) {
    side_table_->block_addresses.push_back(place);
    entry->second = AddSymbol({.kind = SymbolKind::kBlockAddress, .flags = kDsoLocal},
                              SideTable::kUnresolvedBlock);
  }
  return entry->second;
}

// The code behind a false query or llvm.is.constant need not even be compilable.
std::optional<llvm::APInt> Translator::Evaluate(const llvm::Value& value, uint32_t depth) const {
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&value)) return integer->getValue();
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&value)) {
    if (call->getIntrinsicID() != llvm::Intrinsic::is_constant) return AnswerQuery(*call);
    return llvm::APInt(1, llvm::isa<llvm::ConstantData>(call->getArgOperand(0)) ? 1 : 0);
  }
  constexpr uint32_t kMaxDepth = 4;
  if (options_.query_functions.empty() || depth == kMaxDepth || !value.getType()->isIntegerTy() ||
      !llvm::isa<llvm::ICmpInst, llvm::ZExtInst, llvm::BinaryOperator, llvm::SelectInst>(value)) {
    return std::nullopt;
  }
  const auto& instruction = llvm::cast<llvm::Instruction>(value);
  const auto operand = [&](unsigned i) { return Evaluate(*instruction.getOperand(i), depth + 1); };
  const auto a = operand(0);
  if (!a) return std::nullopt;
  if (llvm::isa<llvm::ZExtInst>(value)) return a->zext(value.getType()->getIntegerBitWidth());
  if (llvm::isa<llvm::SelectInst>(value)) return operand(a->isZero() ? 2 : 1);
  const auto b = operand(1);
  if (!b) return std::nullopt;
  switch (instruction.getOpcode()) {
    case llvm::Instruction::ICmp:
      return llvm::APInt(
          1, llvm::ICmpInst::compare(*a, *b, llvm::cast<llvm::ICmpInst>(value).getPredicate()) ? 1
                                                                                               : 0);
    case llvm::Instruction::And:
      return *a & *b;
    case llvm::Instruction::Or:
      return *a | *b;
    case llvm::Instruction::Xor:
      return *a ^ *b;
    default:
      return std::nullopt;
  }
}

void Translator::AddRangeHint(NodeId node, const llvm::ConstantRange& range) {
  if (range.isFullSet() || range.isEmptySet()) return;
  const Type type = dag_.TypeOf(node);
  dag_.Make(Op::kRangeFact, kNoType,
            {node, dag_.Const(type, range.getLower()), dag_.Const(type, range.getUpper())});
}

void Translator::AddAlignHint(NodeId node, uint64_t alignment) {
  if (alignment > 1 && llvm::isPowerOf2_64(alignment)) {
    dag_.Make(Op::kAlignFact, kNoType, {node}, 0, llvm::Log2_64(alignment));
  }
}

void Translator::AddHints(const llvm::Value& value, llvm::AttributeSet attributes) {
  const auto entry = values_.find(&value);
  if (entry == values_.end() || value.getType()->isAggregateType()) return;
  const NodeId node = entry->second;
  // A pure node may also stand for an IR value that made no such promise.
  if (dag_.node(node).is_pure() && dag_.node(node).op != Op::kIntrinsic) return;
  const auto* instruction = llvm::dyn_cast<llvm::Instruction>(&value);
  const auto metadata = [&](unsigned kind) {
    return instruction != nullptr ? instruction->getMetadata(kind) : nullptr;
  };
  if (attributes.hasAttribute(llvm::Attribute::Range)) {
    AddRangeHint(node, attributes.getAttribute(llvm::Attribute::Range).getRange());
  }
  if (const llvm::MDNode* range = metadata(llvm::LLVMContext::MD_range)) {
    AddRangeHint(node, llvm::getConstantRangeFromMetadata(*range));
  }
  if (!value.getType()->isPointerTy()) return;
  if (attributes.hasAttribute(llvm::Attribute::NonNull) ||
      metadata(llvm::LLVMContext::MD_nonnull) != nullptr) {
    AddRangeHint(node,
                 llvm::ConstantRange(llvm::APInt::getZero(dag_.TypeOf(node).bits())).inverse());
  }
  AddAlignHint(node, attributes.getAlignment().valueOrOne().value());
  if (const llvm::MDNode* align = metadata(llvm::LLVMContext::MD_align)) {
    AddAlignHint(node,
                 llvm::mdconst::extract<llvm::ConstantInt>(align->getOperand(0))->getZExtValue());
  }
}

void Translator::AddHints(const llvm::Instruction& instruction) {
  if (llvm::isa<llvm::LoadInst>(instruction)) AddHints(instruction, {});
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (call == nullptr || call->isMustTailCall()) return;
  llvm::AttributeSet attributes = call->getRetAttributes();
  if (const llvm::Function* callee = call->getCalledFunction()) {
    // Some intrinsics stand for their operand's node.
    if (callee->isIntrinsic() && !callee->isTargetIntrinsic()) return;
    attributes =
        callee->getAttributes().getRetAttrs().addAttributes(call->getContext(), attributes);
  }
  AddHints(instruction, attributes);
}

}  // namespace dagd
