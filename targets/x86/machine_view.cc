#include "targets/x86/machine_view.h"

#include <algorithm>

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCInstrInfo.h"
#include "targets/x86/isa/opcodes.h"
#include "targets/x86/output/output.h"

namespace dagd::x86 {
namespace {

std::string OpcodeName(uint16_t opcode) {
  constexpr std::array kGeneric = {"copy",    "spill", "reload", "undefined",
                                   "deleted", "jump",  "branch", "prologue"};
  constexpr std::array kPseudo = {"zero_vector", "ones_vector",   "vector_move_if",
                                  "tls_call",    "probe_down_to", "asm",
                                  "return",      "tail_call",     "unreachable"};
  if (opcode < kGeneric.size()) return kGeneric[opcode];
  if (opcode <= x86::kUnreachable) return kPseudo[opcode - kFirstTargetOpcode];
  return InstructionInfo().getName(opcode).str();
}

std::string NameOf(Reg reg) {
  if (IsVirtual(reg)) return "v" + std::to_string(IndexOf(reg));
  return RegisterName(reg, IsVectorRegister(reg) ? Slot::kXmm : Slot::kR64);
}

std::string OperandsText(const Inst& inst, const SymbolNamer& names) {
  constexpr std::array kAnchors = {"", "", "frame", "constant", "table", "incoming", "outgoing"};
  std::vector<std::string> operands;
  for (const Reg reg : std::span(inst.uses).first(Inst::kSources)) {
    if (reg != kNoReg) operands.push_back(NameOf(reg));
  }
  const Location& location = inst.location;
  std::vector<std::string> terms;
  if (location.anchor == Anchor::kSymbol) {
    terms.push_back("@" + names(location.index));
  } else if (location.anchor != Anchor::kNothing) {
    terms.push_back(kAnchors[static_cast<size_t>(location.anchor)] +
                    std::to_string(location.index));
  }
  if (inst.uses[Inst::kBase] != kNoReg) terms.push_back(NameOf(inst.uses[Inst::kBase]));
  if (inst.uses[Inst::kIndex] != kNoReg) {
    terms.push_back(NameOf(inst.uses[Inst::kIndex]) + "*" + std::to_string(location.scale));
  }
  if (location.displacement != 0) terms.push_back(std::to_string(location.displacement));
  if (!terms.empty()) operands.push_back("[" + llvm::join(terms, " + ") + "]");
  if (inst.opcode == kBranchOpcode ||
      (!inst.has(kIsCall) && std::ranges::contains(InfoOf(inst.opcode).slots, Slot::kImmediate))) {
    operands.push_back(std::to_string(inst.imm));
  }
  return llvm::join(operands, ", ");
}

}  // namespace

DagView ViewSelected(const Graph& graph, const SelectedCode& code, const SymbolNamer& names) {
  std::vector<uint32_t> definitions(code.registers.size(), kNone);
  DagView view;
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    BlockView& block = view.blocks.emplace_back();
    block.id = id;
    block.predecessors.assign(graph.predecessors(id).begin(), graph.predecessors(id).end());
    view.text += "b" + std::to_string(id) + ":\n";
    for (uint32_t i = code.block_starts[id]; i < code.block_starts[id + 1]; ++i) {
      const Inst& inst = code.insts[i];
      NodeView& node = block.nodes.emplace_back();
      node.id = i;
      node.op = OpcodeName(inst.opcode);
      node.detail = OperandsText(inst, names);
      if (inst.def != kNoReg) node.name = NameOf(inst.def);
      node.text = (node.name.empty() ? "" : node.name + " = ") + node.op +
                  (node.detail.empty() ? "" : " ") + node.detail;
      node.origin = inst.origin;
      for (const Reg use : inst.uses) {
        if (IsVirtual(use) && definitions[IndexOf(use)] != kNone)
          node.operands.push_back(definitions[IndexOf(use)]);
      }
      if (IsVirtual(inst.def)) definitions[IndexOf(inst.def)] = i;
      view.text += "  " + node.text + "\n";
    }
    const Range edges = graph.blocks[id].edges;
    for (uint32_t edge = edges.begin; edge < edges.end(); ++edge) {
      block.successors.push_back(graph.edge_pool[edge].target);
      view.text += "  -> b" + std::to_string(block.successors.back());
      for (const PhiMove& move : code.moves(edge)) {
        const uint32_t constant = code.registers[IndexOf(move.from)].edge_constant;
        view.text +=
            ", " + NameOf(move.to) + " = " +
            (constant == kNone ? NameOf(move.from)
                               : "(" + OperandsText(code.edge_constants[constant], names) + ")");
      }
      view.text += "\n";
    }
  }
  return view;
}

DagView ViewListing(const AllocatedCode& code, const Listing& listing,
                    const std::function<std::string(const ListingItem&)>& print) {
  DagView view;
  view.blocks.emplace_back();
  for (uint32_t i = 0; i < listing.items.size(); ++i) {
    const ListingItem& item = listing.items[i];
    if (item.kind == ItemKind::kLabel) {
      view.text += print(item) + "\n";
      if (item.a >= code.blocks.size()) continue;
      if (item.a != 0) view.blocks.emplace_back().id = item.a;
      for (const MachineEdge& edge : code.edges(item.a))
        view.blocks.back().successors.push_back(edge.target);
    } else if (item.kind == ItemKind::kInstruction || item.kind == ItemKind::kBranch ||
               item.kind == ItemKind::kInlineAsm) {
      NodeView& node = view.blocks.back().nodes.emplace_back();
      node.id = i;
      node.op = OpcodeName(item.kind == ItemKind::kInlineAsm ? uint16_t{kInlineAsm} : item.opcode);
      node.text = node.detail = print(item);
      node.origin = item.origin;
      view.text += "  " + node.detail + "\n";
    }
  }
  return view;
}

}  // namespace dagd::x86
