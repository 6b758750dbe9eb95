#include "targets/nvptx/pointer_spaces.h"

#include <algorithm>

namespace dagd::nvptx {
namespace {

bool IsChoice(Op op) { return op == Op::kPhi || op == Op::kSelect; }

Pointee Meet(Pointee a, Pointee b) {
  if (a.space == Pointee::kAnySpace) return b;
  if (b.space == Pointee::kAnySpace) return a;
  return a.space == b.space ? Pointee{a.space, a.is_read_only && b.is_read_only} : Pointee{};
}

}  // namespace

// Calls visit(operand index, space, is_only_read) for each address that the node accesses.
template <typename Visit>
void PointerSpaces::ForEachAddress(NodeId id, Visit visit) const {
  const Node& node = function_->graph[id];
  switch (node.op) {
    case Op::kLoad:
      return visit(0, node.access().space, true);
    case Op::kMemcpy:
    case Op::kMemmove:
      // It may become a loop, and only a kernel can index its parameters.
      visit(1, MemoryTransfer::FromImm(node.imm).from_space, in_kernel_);
      [[fallthrough]];
    case Op::kMemset:
      return visit(0, MemoryTransfer::FromImm(node.imm).to_space, false);
    case Op::kStore:
    case Op::kAtomicRmw:
    case Op::kCmpXchg:
      return visit(0, node.access().space, false);
    case Op::kCall: {
      const Signature& signature = function_->signatures[node.imm];
      for (uint32_t i = 0; i < signature.parts.size; ++i) {
        const Part& part = function_->parts[signature.parts.begin + i];
        const Param& param = function_->params[signature.params.begin + part.param];
        if ((param.flags & kByVal) != 0) visit(i + 1, param.space, true);
      }
      return;
    }
    default:
      return;
  }
}

const Param& PointerSpaces::ParamOf(const Node& argument) const {
  const Signature& signature = function_->signature();
  const Part& part = function_->parts[signature.parts.begin + argument.imm];
  return function_->params[signature.params.begin + part.param];
}

void PointerSpaces::FindEscapingArguments(const Gpu& gpu) {
  const Graph& graph = function_->graph;
  byval_bases_.assign(graph.size(), kNone);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.op == Op::kArgument && (ParamOf(node).flags & kByVal) != 0) byval_bases_[id] = id;
    if (node.op == Op::kAdd && (in_kernel_ || graph[node.slots[1]].op == Op::kConst)) {
      byval_bases_[id] = byval_bases_[node.slots[0]];
    }
  }
  std::vector<bool> harmless;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (Is(graph[id].op, kHint)) continue;
    const auto operands = graph.operands(id);
    harmless.assign(operands.size(), false);
    if (graph[id].op == Op::kAdd) harmless[0] = byval_bases_[id] != kNone;
    ForEachAddress(
        id, [&](uint32_t index, uint8_t, bool is_only_read) { harmless[index] = is_only_read; });
    for (size_t i = 0; i < operands.size(); ++i) {
      const NodeId argument = byval_bases_[operands[i]];
      if (argument == kNone || harmless[i]) continue;
      if ((ParamOf(graph[argument]).flags & kGridConstant) != 0) {
        gpu.Require(0, 77, "the address of a grid constant");
      } else {
        escapes_[argument] = true;
      }
    }
  }
}

// The host can pass no address but a global one.
bool PointerSpaces::ComesFromHost(NodeId id) const {
  const Node& node = function_->graph[id];
  if (!in_kernel_) return false;
  if (node.op == Op::kArgument) return (ParamOf(node).flags & kByVal) == 0;
  if (node.op != Op::kLoad || byval_bases_.empty()) return false;
  const NodeId argument = byval_bases_[node.slots[0]];
  return argument != kNone && !escapes_[argument];
}

Pointee PointerSpaces::PointeeOfRoot(NodeId root) const {
  const Node& node = function_->graph[root];
  switch (node.op) {
    case Op::kUndef:
    case Op::kPhi:
    case Op::kSelect:
      return {Pointee::kAnySpace};
    case Op::kFrameAddress:
    case Op::kAlloca:
      return {kLocal};
    case Op::kSymbol: {
      const Symbol& symbol = function_->symbols[node.imm];
      if (symbol.kind != SymbolKind::kData) return {};
      return {kGlobal, (symbol.flags & kReadOnly) != 0};
    }
    case Op::kSpaceCast: {
      if (CastDestination(node.imm) != kGeneric) return {};
      if (node.imm == CastImm(kGeneric, kGeneric) && ComesFromHost(node.slots[0])) return {kGlobal};
      const Node& source = function_->graph[node.slots[0]];
      return {static_cast<uint8_t>(CastSource(node.imm)),
              source.op == Op::kSymbol && (function_->symbols[source.imm].flags & kReadOnly) != 0};
    }
    case Op::kArgument: {
      const Param& param = ParamOf(node);
      if ((param.flags & kByVal) != 0) return {escapes_[root] ? kLocal : kParam};
      if (!ComesFromHost(root)) return {};
      return {kGlobal, (~param.flags & (kNoAlias | kOnlyRead)) == 0};
    }
    case Op::kLoad:
      return {ComesFromHost(root) ? kGlobal : kGeneric};
    default:
      return {};
  }
}

NodeId PointerSpaces::Trace(NodeId pointer) {
  const Graph& graph = function_->graph;
  const size_t first_new = pointers_.size();
  NodeId id = pointer;
  for (; sources_[id] == kNone && graph[id].op == Op::kAdd; id = graph[id].slots[0]) {
    pointers_.push_back(id);
  }
  if (sources_[id] == kNone) {
    pointers_.push_back(id);
    sources_[id] = id;
    pointees_[id] = PointeeOfRoot(id);
    if (!is_generic_ && pointees_[id].space != Pointee::kAnySpace) pointees_[id].space = kGeneric;
    if (IsChoice(graph[id].op)) choices_.push_back(id);
  }
  const NodeId source = Representative(id);
  for (size_t i = first_new; i < pointers_.size(); ++i) sources_[pointers_[i]] = source;
  return source;
}

NodeId PointerSpaces::Representative(NodeId id) {
  while (sources_[id] != id) id = sources_[id] = sources_[sources_[id]];
  return id;
}

void PointerSpaces::MergeInputs(NodeId choice) {
  const Graph& graph = function_->graph;
  for (const NodeId input : graph.operands(choice).subspan(graph[choice].op == Op::kPhi ? 0 : 1)) {
    const NodeId source = Trace(input);
    const NodeId own = Representative(choice);
    pointees_[own] = Meet(pointees_[own], pointees_[source]);
    if (IsChoice(graph[source].op)) sources_[source] = own;
  }
}

void PointerSpaces::Analyze(const Function& function, const Gpu& gpu) {
  function_ = &function;
  const Graph& graph = function.graph;
  in_kernel_ = function.signature().convention == CallingConvention::kKernel;
  sources_.assign(graph.size(), kNone);
  pointees_.resize(graph.size());
  escapes_.assign(graph.size(), false);
  pointers_.clear();
  choices_.clear();
  byval_bases_.clear();
  if (std::ranges::any_of(Slice(function.params, function.signature().params),
                          [](const Param& param) { return (param.flags & kByVal) != 0; })) {
    FindEscapingArguments(gpu);
  }
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!Is(graph[id].op, kEffect | kReads)) continue;
    ForEachAddress(id, [&](uint32_t index, uint8_t space, bool) {
      if (space != kGeneric && space != kGlobal) return;
      is_generic_ = space == kGeneric;
      Trace(graph.operand(id, index));
      while (!choices_.empty()) {
        const NodeId choice = choices_.back();
        choices_.pop_back();
        MergeInputs(choice);
      }
    });
  }
  for (const NodeId pointer : pointers_) {
    sources_[pointer] = Representative(pointer);
    Pointee& pointee = pointees_[sources_[pointer]];
    if (pointee.space == Pointee::kAnySpace) pointee = {};
  }
}

}  // namespace dagd::nvptx
