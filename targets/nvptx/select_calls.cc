#include <cctype>

#include "dagcore/build/build_options.h"
#include "targets/nvptx/abi.h"
#include "targets/nvptx/selector.h"
#include "targets/nvptx/spaces.h"

namespace dagd::nvptx {

bool Selector::IsCallSlot(const Address& address) const {
  if (address.space != kParam || !address.is_named) return false;
  const std::string_view name = function_->string(function_->symbols[node(address.base).imm].name);
  return name.starts_with(kCallArgument) || name == kCallResult;
}

// PTX wants a call's slots written and read right next to it, so each call takes over those
// accesses. A result then reaches its load's place through a proxy register.
void Selector::CollectCallAccesses() {
  proxies_.resize(graph().size());
  NodeId first_store = kNone;
  NodeId* next_store = &first_store;
  NodeId* next_load = nullptr;
  for (NodeId id = 0; id < graph().size(); ++id) {
    const Op op = node(id).op;
    if (op == Op::kCall) {
      links_[id] = first_store;
      next_load = first_store == kNone ? &links_[id] : next_store;
      first_store = kNone;
      next_store = &first_store;
    }
    if ((op != Op::kLoad && op != Op::kStore) || uses_[id] == 0) continue;
    const AccessGroup& group = groups_.At(id);
    if (group.size == 0 || !IsCallSlot(group.address)) continue;
    NodeId*& next = op == Op::kLoad ? next_load : next_store;
    if (next == nullptr) InternalError("a call's result is read before the call");
    *next = id;
    next = &links_[id];
    if (op == Op::kStore) continue;
    for (const NodeId load : group.nodes()) proxies_[load] = NewRegister(code_.classes[load]);
  }
}

void Selector::SelectCall(NodeId id) {
  const Signature& slots = function_->signatures[node(id).imm];
  const NodeId callee = node(id).slots[0];
  bool is_direct = false;
  if (node(callee).op == Op::kSymbol) {
    const Symbol& symbol = function_->symbols[node(callee).imm];
    is_direct = symbol.kind == SymbolKind::kRuntime ||
                (symbol.signature != kNone &&
                 HaveSameSlots(*function_, slots, function_->signatures[symbol.signature]));
  }
  Begin();
  End("{\n");
  std::string arguments;
  for (uint32_t i = 0; i < slots.params.size; ++i) {
    const std::string name = std::string(kCallArgument) + std::to_string(i);
    EmitLine(SlotDeclaration(function_->params[slots.params.begin + i], name));
    arguments += (i == 0 ? "" : ", ") + name;
  }
  if (slots.result.size != 0) EmitLine(SlotDeclaration(slots.result, kCallResult));
  if (!is_direct) {
    const Prototype prototype = PrototypeOf(*function_, slots, /*with_names=*/false);
    EmitLine("%prototype: .callprototype " + prototype.before_name + "_ " + prototype.after_name);
  }

  NodeId access = links_[id];
  for (; access < id; access = links_[access]) EmitAccess(groups_.At(access), {});
  Begin();
  Put(is_direct ? "call.uni " : "call ");
  if (slots.result.size != 0) Put("(" + std::string(kCallResult) + "), ");
  is_direct ? PutName(callee) : PutRegister(callee);
  Put(", (" + arguments + (is_direct ? ")" : "), %prototype"));
  End();
  for (; access != kNone; access = links_[access]) {
    const AccessGroup& group = groups_.At(access);
    std::array<Register, 4> proxies{};
    for (uint32_t lane = 0; lane < group.size; ++lane)
      proxies[lane] = proxies_[group.members[lane]];
    EmitAccess(group, proxies);
  }
  Begin();
  End("}\n");
}

Register Selector::ResultRegister(NodeId producer, uint32_t index, RegisterClass if_unused) {
  if (!TypeOf(producer).is_none()) return producer;
  for (NodeId result = links_[producer]; result != kNone; result = links_[result]) {
    if (node(result).imm == index) return result;
  }
  return NewRegister(if_unused);
}

// `text` follows a '$'. Returns how much of it was read.
size_t Selector::PutIntrinsicOperand(NodeId id, std::string_view text) {
  const char kind = std::isdigit(text[0]) != 0 ? ' ' : text[0];
  size_t length = kind == ' ' ? 0 : 1;
  uint32_t index = 0;
  for (; length < text.size() && std::isdigit(text[length]) != 0; ++length) {
    index = 10 * index + (text[length] - '0');
  }
  if (kind == 'r' || kind == 'l' || kind == 'p') {
    using enum RegisterClass;
    PutRegister(ResultRegister(id, index, kind == 'r' ? k32 : kind == 'l' ? k64 : kPredicate));
    return length;
  }
  if (index >= node(id).num_operands) InternalError("an intrinsic has too few operands");
  const NodeId operand = graph().operand(id, index);
  if (kind == '?') {
    const size_t colon = text.find(':');
    const size_t end = text.find(';');
    Put(node(operand).imm != 0 ? text.substr(length, colon - length)
                               : text.substr(colon + 1, end - colon - 1));
    return end + 1;
  }
  if (kind == 'a') {
    PutAddress({operand});
  } else {
    kind == 'v' ? PutRegister(operand) : PutValue(operand);
  }
  return length;
}

void Selector::SelectIntrinsic(NodeId id) {
  const std::string_view name = function_->string(node(id).imm);
  if (name == kKeepRolled) {
    for (const Edge& edge : graph().edges(block_)) {
      if (edge.target <= block_) rolled_[edge.target] = true;
    }
    return;
  }
  auto known = intrinsics_.find(name);
  if (known == intrinsics_.end()) {
    const std::optional<Intrinsic> intrinsic = FindIntrinsic(name);
    if (!intrinsic) Unsupported("the intrinsic " + std::string(name) + " on NVPTX");
    known = intrinsics_.try_emplace(name, *intrinsic).first;
  }
  subtarget_->gpu.Require(known->second.least_sm, known->second.least_ptx, name);
  if (known->second.is_only_sm_90a && subtarget_->gpu.Name() != "sm_90a") {
    Unsupported(std::string(name) + " except on sm_90a");
  }
  std::string_view text = known->second.text;
  Begin();
  if (!text.contains(' ')) {
    Put(text);
    std::string_view separator = " ";
    if (!TypeOf(id).is_none()) {
      Put(std::exchange(separator, ", "));
      PutRegister(id);
    }
    for (const NodeId operand : graph().operands(id)) {
      Put(std::exchange(separator, ", "));
      PutValue(operand);
    }
    return End();
  }
  for (size_t dollar = 0; (dollar = text.find('$')) != std::string_view::npos;) {
    Put(text.substr(0, dollar));
    text.remove_prefix(dollar + 1);
    text.remove_prefix(PutIntrinsicOperand(id, text));
  }
  Put(text);
  End();
}

}  // namespace dagd::nvptx
