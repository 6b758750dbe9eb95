#include "targets/nvptx/selector.h"

#include <algorithm>

#include "targets/nvptx/spaces.h"

namespace dagd::nvptx {

MachineCode& Selector::Run(const Function& function, const GpuSubtarget& subtarget) {
  function_ = &function;
  subtarget_ = &subtarget;
  code_.Clear();
  for (const Node& each : graph().nodes) code_.classes.push_back(ClassOf(each.type));
  code_.label_uses.resize(graph().blocks.size());
  graph().CountUses(uses_);
  needed_.assign(graph().size(), 0);
  rolled_.assign(graph().blocks.size(), false);
  links_.assign(graph().size(), kNone);
  groups_.Form(function, uses_);
  CollectCallAccesses();

  for (block_ = graph().blocks.size(); block_-- > 0;) SelectBlock();
  block_ = 0;
  for (NodeId id = 0; id < graph().size(); ++id) {
    if (needed_[id] != 0 && Is(node(id).op, kFloating)) InOrder(id, [&] { SelectLeaf(id); });
  }
  std::ranges::reverse(code_.instructions);
  return code_;
}

// The whole is reversed at the end, so each node's instructions are reversed here.
void Selector::InOrder(NodeId id, std::invocable auto emit) {
  emitting_for_ = id;
  const auto first = static_cast<ptrdiff_t>(code_.instructions.size());
  emit();
  std::reverse(code_.instructions.begin() + first, code_.instructions.end());
}

void Selector::SelectBlock() {
  const Block& block = graph().blocks[block_];
  InOrder(block.terminator(), [&] { SelectTerminator(block.terminator()); });
  for (NodeId id = block.terminator(); id-- > block.begin;) {
    const Node& candidate = node(id);
    // A load may be the one that reads for its whole group.
    const bool is_live =
        needed_[id] != 0 || candidate.has_effect() || (candidate.op == Op::kLoad && uses_[id] != 0);
    if (is_live && !Is(candidate.op, kFloating)) InOrder(id, [&] { SelectNode(id); });
  }
  if (rolled_[block_]) EmitLine(R"(.pragma "nounroll")");
  if (block_ == 0) return;
  Begin(InstructionKind::kLabel, block_);
  PutLabel(block_);
  End(":\n");
}

void Selector::SelectNode(NodeId id) {
  current_ = id;
  switch (node(id).op) {
    case Op::kPhi:
      return SelectPhi(id);
    case Op::kLoad:
    case Op::kStore:
      return SelectAccess(id);
    case Op::kAtomicRmw:
    case Op::kCmpXchg:
      return SelectAtomic(id);
    case Op::kFence:
    case Op::kTrap:
    case Op::kPrefetch:
    case Op::kStackRestore:
      return SelectEffect(id);
    case Op::kCall:
      return SelectCall(id);
    case Op::kAsm:
      return SelectAsm(id);
    case Op::kIntrinsic:
    case Op::kEffectIntrinsic:
      return SelectIntrinsic(id);
    case Op::kResult:
      needed_[node(id).slots[0]] = 1;
      links_[id] = std::exchange(links_[node(id).slots[0]], id);
      return;
    default:
      if (Is(node(id).op, kHint)) return;
  }
  const Register first_temporary = code_.classes.size();
  const Register result = Match(graph().spec(id));
  if (result == kNone) {
    Unsupported(std::string(OpName(node(id).op)) + " " + TypeOf(id).ToString() + " on NVPTX");
  }
  if (result < first_temporary) return EmitProxy(id, result);
  code_.registers[code_.instructions.back().registers.begin] = id;
}

// A leaf that some instruction cannot take as an immediate gets a register, in the entry block.
void Selector::SelectLeaf(NodeId id) {
  const Node& leaf = node(id);
  const bool is_address = leaf.op == Op::kSymbol || leaf.op == Op::kFrameAddress;
  Begin();
  if (leaf.op == Op::kFrameAddress) {
    Put("cvta.local.u64 ");
  } else if (is_address) {
    const Symbol& symbol = function_->symbols[leaf.imm];
    const bool is_generic_data = symbol.kind == SymbolKind::kData && symbol.space == kGeneric;
    Put(is_generic_data ? "cvta.global.u" : "mov.u");
    PutType(leaf.type);
    Put(" ");
  } else {
    Put(leaf.type == kI1 ? "mov.pred " : "mov.b" + std::to_string(leaf.type.bits()) + " ");
  }
  PutRegister(id);
  Put(", ");
  is_address ? PutName(id) : PutBits(id);
  End();
}

Register Selector::PhiInput(NodeId phi) {
  if (links_[phi] == kNone) links_[phi] = NewRegister(code_.classes[phi]);
  return links_[phi];
}

// Predecessors write a register of the phi's own, so no edge is split and phis may swap. Only a
// loop can write that again while the phi's value is still wanted.
void Selector::SelectPhi(NodeId id) {
  if (graph().predecessors(block_).back() < block_) return EmitProxy(id, PhiInput(id));
  EmitMove(id, PhiInput(id));
}

void Selector::SelectTerminator(NodeId id) {
  const auto edges = graph().edges(block_);
  for (const Edge& edge : edges) {
    graph().ForEachPhi(edge.target, [&](NodeId phi) {
      if (uses_[phi] == 0) return;
      const NodeId value = graph().operand(phi, graph().PredecessorIndex(edge.target, block_));
      if (node(value).op != Op::kUndef) EmitMove(PhiInput(phi), value);
    });
  }
  const Node& terminator = node(id);
  switch (terminator.op) {
    case Op::kReturn:
      return EmitLine("ret");
    case Op::kUnreachable:
      // ptxas would otherwise see a path into the next block, and reconverge warps wrongly.
      return EmitLine("exit");
    case Op::kJump:
      return EmitJump(edges[0].target);
    case Op::kJumpTable:
      return EmitJumpTable(terminator);
    case Op::kBranch: {
      const bool inverted = edges[0].target == block_ + 1;
      Begin();
      Put(inverted ? "@!" : "@");
      PutRegister(terminator.slots[0]);
      Put(" bra ");
      ++code_.label_uses[edges[inverted ? 1 : 0].target];
      PutLabel(edges[inverted ? 1 : 0].target);
      End();
      return EmitJump(edges[inverted ? 0 : 1].target);
    }
    default:
      Unsupported(std::string(OpName(terminator.op)) + " on NVPTX");
  }
}

void Selector::EmitJump(BlockId target) {
  Begin(InstructionKind::kJump, target);
  Put("bra.uni ");
  ++code_.label_uses[target];
  PutLabel(target);
  End();
}

void Selector::EmitJumpTable(const Node& table) {
  const Value index = Amount(table.slots[0]);
  const Register narrow = Emit(kI32, "mov.b32", index);
  const std::string name = "%table" + std::to_string(block_);
  Begin();
  Put(name + ": .branchtargets");
  std::string_view separator = " ";
  for (const int32_t edge : Slice(function_->masks, Range::FromImm(table.imm))) {
    Put(std::exchange(separator, ", "));
    ++code_.label_uses[graph().edges(block_)[edge].target];
    PutLabel(graph().edges(block_)[edge].target);
  }
  Put(";\n\tbrx.idx ");
  PutRegister(narrow);
  Put(", " + name);
  End();
}

void Selector::EmitMove(Register to, Value from) {
  constexpr std::string_view kMoves[] = {"mov.pred ", "mov.b16 ", "mov.b32 ", "mov.b64 "};
  Begin();
  Put(kMoves[static_cast<size_t>(code_.classes[to])]);
  PutRegister(to);
  Put(", ");
  from.id < graph().size() ? PutBits(from.id) : PutValue(from);
  End();
}

void Selector::EmitProxy(Register to, Register from) {
  EmitMove(to, from);
  Instruction& move = code_.instructions.back();
  if (move.registers.size == 2) move.kind = InstructionKind::kProxy;
}

Register Selector::NewRegister(RegisterClass register_class) {
  code_.classes.push_back(register_class);
  return code_.classes.size() - 1;
}

void Selector::Begin(InstructionKind kind, uint32_t label) {
  code_.instructions.push_back({kind,
                                block_,
                                label,
                                {static_cast<uint32_t>(code_.text.size())},
                                {static_cast<uint32_t>(code_.registers.size())},
                                emitting_for_});
  if (kind != InstructionKind::kLabel) code_.text += '\t';
}

void Selector::End(std::string_view last) {
  Put(last);
  Instruction& instruction = code_.instructions.back();
  instruction.text.size = code_.text.size() - instruction.text.begin;
  instruction.registers.size = code_.registers.size() - instruction.registers.begin;
}

void Selector::EmitLine(std::string_view line) {
  Begin();
  Put(line);
  End();
}

void Selector::PutRegister(Register id) {
  if (id < graph().size()) needed_[id] = 1;
  code_.text += kRegisterMark;
  code_.registers.push_back(id);
}

// For an instruction that only moves bits: any constant can be written as an integer.
void Selector::PutBits(NodeId id) {
  const Node& value = node(id);
  if (value.op != Op::kConst && value.op != Op::kUndef) return PutRegister(id);
  const uint64_t bits = value.type.is_vector() ? value.imm << 16 | value.imm : value.imm;
  PutNumber(value.type == kI1 ? static_cast<int64_t>(bits) : SignExtend(bits, value.type.bits()));
}

void Selector::PutValue(Value value) {
  if (value.id == kNone) return PutNumber(value.immediate);
  if (value.id >= graph().size()) return PutRegister(value.id);
  const Node& operand = node(value.id);
  if ((operand.op != Op::kConst && operand.op != Op::kUndef) || operand.type == kI1) {
    return PutRegister(value.id);
  }
  if (operand.type.is_int()) return PutBits(value.id);
  if (operand.type.lane_bits() == 16) return PutRegister(value.id);
  Put(operand.type == kF32 ? "0f" : "0d");
  for (uint32_t shift = operand.type.bits(); shift != 0; shift -= 4) {
    code_.text += "0123456789ABCDEF"[operand.imm >> (shift - 4) & 15];
  }
}

void Selector::PutLabel(uint32_t label) {
  Put("%L");
  PutNumber(label);
}

void Selector::PutName(NodeId object) {
  const auto index = static_cast<int64_t>(node(object).imm);
  if (node(object).op == Op::kFrameAddress) {
    Put("%frame");
    return PutNumber(index);
  }
  const Symbol& symbol = function_->symbols[index];
  if (symbol.kind == SymbolKind::kBlockAddress) Unsupported("the address of a block on NVPTX");
  if (symbol.kind == SymbolKind::kRuntime) {
    const std::string_view name = function_->string(symbol.name);
    if (symbol.space != kParam)
      Unsupported("an operation that needs the library's " + std::string(name));
    return Put(name);
  }
  code_.text += kSymbolMark;
  PutNumber(index);
  code_.text += kSymbolMark;
}

void Selector::PutAddress(const Address& address) {
  Put("[");
  address.is_named ? PutName(address.base) : PutRegister(address.base);
  if (address.offset != 0) {
    Put("+");
    PutNumber(address.offset);
  }
  Put("]");
}

}  // namespace dagd::nvptx
