#include "dagcore/dwarf/source_collector.h"

#include <algorithm>

#include "dagcore/build/limits.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"

namespace dagd::dwarf {
namespace {

using llvm::dyn_cast;
using llvm::dyn_cast_or_null;

// A variable with more is not followed through the function.
constexpr uint32_t kMaxPieces = 128;

uint32_t SizeOf(const llvm::DILocalVariable& variable) {
  const llvm::Metadata* type = variable.getRawType();
  for (uint32_t depth = 0; depth < kMaxScopeDepth; ++depth) {
    const auto* known = dyn_cast_or_null<llvm::DIType>(type);
    if (known == nullptr) break;
    if (const uint64_t size = known->getSizeInBits(); size != 0) return size < kNone ? size : 0;
    const auto* derived = dyn_cast<llvm::DIDerivedType>(known);
    type = derived != nullptr ? derived->getRawBaseType() : nullptr;
  }
  return 0;
}

const llvm::Function* CalleeOf(const llvm::Instruction& instruction) {
  const auto* call = dyn_cast<llvm::CallBase>(&instruction);
  const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && !callee->isIntrinsic() ? callee : nullptr;
}

bool IsKeptInSlot(const llvm::Value& value, const Node& node) {
  const auto* alloca = dyn_cast<llvm::AllocaInst>(&value);
  return alloca != nullptr && node.op == Op::kFrameAddress && !alloca->isStaticAlloca();
}

}  // namespace

void SourceCollector::Collect(const llvm::DISubprogram& subprogram, const FunctionBuilder& builder,
                              bool with_variables, Function& function, FunctionSources& sources) {
  builder_ = &builder;
  function_ = &function;
  sources_ = &sources;
  with_variables_ = with_variables;
  block_ = 0;
  scopes_.clear();
  variables_.clear();
  descriptions_.clear();
  stores_.clear();
  assignments_.clear();
  waiting_.clear();
  tracked_.assign(function.graph.size(), kNone);
  sources.subprogram = &subprogram;
  sources.scopes.push_back({&subprogram});
  last_scope_key_ = {&subprogram, nullptr};
  scopes_[last_scope_key_] = last_scope_ = 0;
  last_blocks_.assign(1, function.graph.blocks.size() - 1);

  const auto runs = builder.runs();
  sources.node_positions.reserve(function.graph.size());
  for (size_t i = 0; i < runs.size(); ++i) {
    ReadRun(runs[i], i + 1 < runs.size() ? runs[i + 1].first : function.graph.size());
  }
  if (!with_variables) return;
  AddRetainedVariables();
  CutIntoPieces();
  Bind();
}

void SourceCollector::ReadRun(const InstructionRun& run, NodeId end) {
  uint32_t position = kNone;
  if (const llvm::Instruction* instruction = run.instruction) {
    const std::vector<Block>& blocks = function_->graph.blocks;
    while (block_ + 1 < blocks.size() && blocks[block_].end <= run.first) ++block_;
    if (with_variables_ && !run.is_sequel) {
      for (const llvm::DbgRecord& record : instruction->getDbgRecordRange()) {
        ReadRecord(record, run.first);
      }
      if (instruction->hasMetadataOtherThanDebugLoc() && !llvm::isa<llvm::LoadInst>(instruction)) {
        ReadStore(*instruction, end);
      }
    }
    if (const llvm::MDNode* node = instruction->getDebugLoc().getAsMDNode();
        node != nullptr && end != run.first) {
      const auto& location = Require<llvm::DILocation>(node, "a location");
      const uint32_t scope = ScopeOf(location.getRawScope(), location.getRawInlinedAt());
      last_blocks_[scope] = std::max(last_blocks_[scope], block_);
      position = sources_->positions.size();
      sources_->positions.push_back({&location, CalleeOf(*instruction), scope});
    }
  }
  sources_->node_positions.resize(end, position);
}

uint32_t SourceCollector::ScopeOf(const llvm::Metadata* scope, const llvm::Metadata* inlined_at,
                                  uint32_t depth) {
  const NodePair key = {scope, inlined_at};
  if (key == last_scope_key_) return last_scope_;
  uint32_t index = scopes_.lookup_or(key, kNone);
  if (index == kNone) {
    CheckLimit(depth, kMaxScopeDepth, "the nesting of debug info's scopes");
    const auto& node = Require<llvm::DILocalScope>(scope, "a scope");
    const auto* site =
        inlined_at != nullptr ? &Require<llvm::DILocation>(inlined_at, "a location") : nullptr;
    if (const auto* block = dyn_cast<llvm::DILexicalBlockBase>(&node)) {
      index = ScopeOf(block->getRawScope(), site, depth + 1);
    } else if (site != nullptr) {
      index = ScopeOf(site->getRawScope(), site->getRawInlinedAt(), depth + 1);
    } else {
      InvalidDebugInfo("a location in another function");
    }
    if (!llvm::isa<llvm::DILexicalBlockFile>(node)) {
      sources_->scopes.push_back({&node, site, index, sources_->scopes[index].depth + 1});
      last_blocks_.push_back(0);
      index = sources_->scopes.size() - 1;
    }
    scopes_[key] = index;
  }
  last_scope_key_ = key;
  return last_scope_ = index;
}

void SourceCollector::ReadRecord(const llvm::DbgRecord& record, NodeId before) {
  const llvm::Metadata* inlined_at =
      Require<llvm::DILocation>(record.getDebugLoc().getAsMDNode(), "a location").getRawInlinedAt();
  if (const auto* labelled = dyn_cast<llvm::DbgLabelRecord>(&record)) {
    const auto& label = Require<llvm::DILabel>(labelled->getRawLabel(), "a label");
    sources_->labels.push_back({&label,
                                ScopeOf(label.getRawScope(), inlined_at),
                                {before, function_->graph.blocks[block_].end - before}});
    return;
  }
  const auto& value = llvm::cast<llvm::DbgVariableRecord>(record);
  const auto& expression = Require<llvm::DIExpression>(value.getRawExpression(), "an expression");
  Assignment assignment{
      before,
      VariableOf(Require<llvm::DILocalVariable>(value.getRawVariable(), "a variable"), inlined_at)};
  if (expression.getNumElements() != 0) {
    if (!expression.isValid()) InvalidDebugInfo("an expression");
    if (const auto fragment = expression.getFragmentInfo()) {
      if (fragment->SizeInBits == 0 || fragment->SizeInBits > INT32_MAX ||
          fragment->OffsetInBits > INT32_MAX) {
        return;
      }
      assignment.offset = fragment->OffsetInBits;
      assignment.size = fragment->SizeInBits;
      // A debugger takes a long double whose padding is nowhere as optimized out.
      const auto* single = dyn_cast_or_null<llvm::ValueAsMetadata>(value.getRawLocation());
      if (assignment.size == kF80.bits() && single != nullptr &&
          single->getType()->isX86_FP80Ty()) {
        assignment.size = kF128.bits();
      }
    }
  }
  if (value.isDbgAssign() && IsInFrame(value.getRawAddress())) {
    ReadAssign(value, assignment);
    return;
  }
  const bool is_address = value.isDbgDeclare();
  assignment.description =
      DescriptionOf(value.getRawLocation(), expression, is_address, assignment);
  assignment.is_home = is_address && IsInFrame(value.getRawLocation());
  assignments_.push_back(assignment);
}

// The variable is in memory once both the record and its store have passed. Between a record and a
// store that is later, or gone, it has the record's value.
void SourceCollector::ReadAssign(const llvm::DbgVariableRecord& record, Assignment assignment) {
  const auto& address =
      Require<llvm::DIExpression>(record.getRawAddressExpression(), "an expression");
  if (!address.isValid()) InvalidDebugInfo("an expression");
  Assignment in_memory = assignment;
  in_memory.description = DescriptionOf(record.getRawAddress(), address, true, assignment);
  in_memory.is_home = true;
  Store& store = stores_[record.getRawAssignID()];
  if (store.is_seen) {
    assignments_.push_back(in_memory);
    return;
  }
  waiting_.push_back({in_memory, store.last_waiting});
  store.last_waiting = waiting_.size() - 1;
  assignment.description =
      DescriptionOf(record.getRawLocation(), *record.getExpression(), false, assignment);
  assignments_.push_back(assignment);
}

void SourceCollector::ReadStore(const llvm::Instruction& store, NodeId after) {
  const llvm::MDNode* id = store.getMetadata(llvm::LLVMContext::MD_DIAssignID);
  if (id == nullptr || store.isTerminator()) return;
  Store& state = stores_[id];
  state.is_seen = true;
  for (uint32_t i = std::exchange(state.last_waiting, kNone); i != kNone;
       i = waiting_[i].previous) {
    assignments_.emplace_back(waiting_[i].assignment).before = after;
  }
}

uint32_t SourceCollector::VariableOf(const llvm::DILocalVariable& node,
                                     const llvm::Metadata* inlined_at) {
  const auto [entry, is_new] =
      variables_.try_emplace({&node, inlined_at}, sources_->variables.size());
  if (is_new) sources_->variables.push_back({&node, ScopeOf(node.getRawScope(), inlined_at)});
  return entry->second;
}

bool SourceCollector::IsInFrame(const llvm::Metadata* location) const {
  const auto* wrapped = dyn_cast_or_null<llvm::LocalAsMetadata>(location);
  if (wrapped == nullptr) return false;
  if (const auto* argument = dyn_cast<llvm::Argument>(wrapped->getValue())) {
    return argument->hasByValAttr();
  }
  const Graph& graph = function_->graph;
  NodeId node = builder_->NodeOf(*wrapped->getValue());
  if (node == kNone || IsKeptInSlot(*wrapped->getValue(), graph[node])) return false;
  if (graph[node].op == Op::kAdd && graph[graph.operand(node, 1)].op == Op::kConst) {
    node = graph.operand(node, 0);
  }
  return graph[node].op == Op::kFrameAddress;
}

uint32_t SourceCollector::DescriptionOf(const llvm::Metadata* location,
                                        const llvm::DIExpression& expression, bool is_address,
                                        const Assignment& assignment) {
  const auto* single = dyn_cast_or_null<llvm::ValueAsMetadata>(location);
  if (single != nullptr && llvm::isa<llvm::UndefValue>(single->getValue())) return kNone;
  const uint64_t bits =
      uint64_t{assignment.offset} << 32 | assignment.size << 1 | (is_address ? 1 : 0);
  const auto [entry, is_new] = descriptions_.try_emplace({location, &expression, bits}, kNone);
  if (!is_new) return entry->second;

  Tracking& tracking = function_->tracking;
  const auto first_tracked = static_cast<uint32_t>(tracking.operands.size());
  const auto first = static_cast<uint32_t>(sources_->operands.size());
  bool is_known = single != nullptr && AddOperand(*single->getValue());
  if (const auto* list = dyn_cast_or_null<llvm::DIArgList>(location)) {
    is_known = llvm::all_of(list->getArgs(), [&](const llvm::ValueAsMetadata* operand) {
      return AddOperand(*operand->getValue());
    });
  }
  if (!is_known) {
    tracking.operands.resize(first_tracked);
    sources_->operands.resize(first);
    return kNone;
  }
  tracking.descriptions.push_back(
      {first_tracked, static_cast<uint32_t>(tracking.operands.size()) - first_tracked});
  sources_->descriptions.push_back(
      {&expression,
       {first, static_cast<uint32_t>(sources_->operands.size()) - first},
       is_address,
       assignment.offset,
       assignment.size});
  return entry->second = sources_->descriptions.size() - 1;
}

bool SourceCollector::AddOperand(const llvm::Value& value) {
  if (const auto* constant = dyn_cast<llvm::Constant>(&value)) {
    if (!llvm::isa<llvm::ConstantInt, llvm::ConstantFP, llvm::ConstantPointerNull>(value) ||
        value.getType()->isVectorTy()) {
      return false;
    }
    const uint32_t bits = value.getType()->getScalarSizeInBits();
    sources_->operands.push_back({constant, bits != 0 ? bits : kPointer.bits()});
    return true;
  }
  const NodeId node = builder_->NodeOf(value);
  if (node == kNone) return false;
  const Type type = function_->graph[node].type;
  Tracking& tracking = function_->tracking;
  if (tracked_[node] == kNone) {
    tracked_[node] = tracking.values.size();
    tracking.values.push_back({.kind = TrackedValue::Kind::kNode, .type = type, .a = node});
  }
  tracking.operands.push_back(tracked_[node]);
  if (IsKeptInSlot(value, function_->graph[node])) {
    tracking.operands.back() = tracking.values.size();
    tracking.values.push_back({.kind = TrackedValue::Kind::kOperation,
                               .op = Op::kLoad,
                               .type = type,
                               .a = tracked_[node]});
  }
  sources_->operands.push_back({nullptr, type.bits()});
  return true;
}

// Those that the optimizer has removed altogether.
void SourceCollector::AddRetainedVariables() {
  ForEach<llvm::DILocalVariable>(
      sources_->subprogram->getRawRetainedNodes(), [&](const llvm::DILocalVariable& variable) {
        if (scopes_.contains({&WithoutFile(variable.getRawScope()), nullptr})) {
          VariableOf(variable, nullptr);
        }
      });
}

void SourceCollector::CutIntoPieces() {
  std::vector<std::pair<uint32_t, uint32_t>> cuts;
  for (const Assignment& assignment : assignments_) {
    if (assignment.size == 0) continue;
    cuts.emplace_back(assignment.variable, assignment.offset);
    cuts.emplace_back(assignment.variable, assignment.offset + assignment.size);
  }
  std::ranges::sort(cuts);
  auto cut = cuts.begin();
  std::vector<VariablePiece>& pieces = sources_->pieces;
  for (uint32_t index = 0; index < sources_->variables.size(); ++index) {
    SourceVariable& variable = sources_->variables[index];
    variable.pieces.begin = pieces.size();
    const uint32_t size = SizeOf(*variable.node);
    uint32_t offset = 0;
    for (; cut != cuts.end() && cut->first == index; ++cut) {
      if (cut->second == offset || (size != 0 && cut->second > size)) continue;
      pieces.push_back({offset, cut->second - offset});
      offset = cut->second;
    }
    if (offset == 0 || offset < size) pieces.push_back({offset, size - offset});
    variable.pieces.size = pieces.size() - variable.pieces.begin;
  }
}

Range SourceCollector::PiecesOf(const Assignment& assignment) const {
  const Range all = sources_->variables[assignment.variable].pieces;
  if (assignment.size == 0) return all;
  const auto pieces = Slice(sources_->pieces, all);
  const auto position = [&](uint32_t offset) {
    return static_cast<uint32_t>(
        std::ranges::lower_bound(pieces, offset, {}, &VariablePiece::offset) - pieces.begin());
  };
  const uint32_t first = position(assignment.offset);
  return {all.begin + first, position(assignment.offset + assignment.size) - first};
}

void SourceCollector::Bind() {
  Tracking& tracking = function_->tracking;
  const std::vector<SourceScope>& scopes = sources_->scopes;
  for (size_t scope = scopes.size(); scope-- > 1;) {
    BlockId& outer = last_blocks_[scopes[scope].parent];
    outer = std::max(outer, last_blocks_[scope]);
  }
  for (const SourceVariable& variable : sources_->variables) {
    tracking.last_blocks.resize(variable.pieces.end(), last_blocks_[variable.scope]);
  }

  // A variable that is only ever said to be in one stack object is there throughout. The stores to
  // its parts follow a record for the whole.
  struct Home {
    bool is_fixed = true;
    uint32_t whole = kNone;
  };
  std::vector<Home> homes(sources_->variables.size());
  const auto object_of = [&](uint32_t description) {
    const uint32_t tracked = tracking.operands[tracking.descriptions[description].begin];
    const NodeId node = tracking.values[tracked].a;
    return function_->graph[node].op == Op::kAdd ? function_->graph.operand(node, 0) : node;
  };
  std::vector<uint32_t> piece_homes(sources_->pieces.size(), kNone);
  for (const Assignment& assignment : assignments_) {
    Home& home = homes[assignment.variable];
    home.is_fixed &= assignment.is_home;
    if (!home.is_fixed) continue;
    if (home.whole != kNone) {
      home.is_fixed = object_of(home.whole) == object_of(assignment.description);
      continue;
    }
    const Range pieces = PiecesOf(assignment);
    if (pieces.size == sources_->variables[assignment.variable].pieces.size) {
      home.whole = assignment.description;
    }
    for (uint32_t& known : std::span(piece_homes).subspan(pieces.begin, pieces.size)) {
      if (known == kNone) known = assignment.description;
      home.is_fixed &= object_of(known) == object_of(assignment.description);
    }
  }

  for (uint32_t index = 0; index < homes.size(); ++index) {
    const Range pieces = sources_->variables[index].pieces;
    for (uint32_t piece = pieces.begin; piece < pieces.end() && homes[index].is_fixed; ++piece) {
      if (piece_homes[piece] != kNone) tracking.homes.push_back({0, piece, piece_homes[piece]});
    }
  }
  for (const Assignment& assignment : assignments_) {
    if (homes[assignment.variable].is_fixed ||
        sources_->variables[assignment.variable].pieces.size > kMaxPieces) {
      continue;
    }
    const Range pieces = PiecesOf(assignment);
    for (uint32_t piece = pieces.begin; piece < pieces.end(); ++piece) {
      tracking.bindings.push_back({assignment.before, piece, assignment.description});
    }
  }
}

}  // namespace dagd::dwarf
