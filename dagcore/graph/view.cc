#include "dagcore/graph/view.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "dagcore/graph/builder.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace dagd {
namespace {

// Each list is in the order of its enum, or of its bits.
constexpr std::string_view kIntConds = "eq ne ult uge ugt ule slt sge sgt sle";
constexpr std::string_view kFloatConds =
    "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
constexpr std::string_view kMathFunctions =
    "sin cos tan asin acos atan sinh cosh tanh exp exp2 exp10 log log2 log10 pow atan2 powi ldexp "
    "lround lrint frexp_fraction frexp_exponent";
constexpr std::string_view kRmwKinds =
    "xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin fmaximum fminimum "
    "uinc_wrap udec_wrap usub_cond usub_sat";
constexpr std::string_view kOrderings = "none relaxed acquire release acq_rel seq_cst";
constexpr std::string_view kScopes = "system device cluster block thread";
constexpr std::string_view kExtensions = "anyext zext sext";
constexpr std::string_view kNodeFlags =
    "nuw nsw exact disjoint nneg zero_is_poison nnan ninf nsz contract reassoc afn arcp strict "
    "volatile unpredictable";
constexpr std::string_view kSignatureFlags =
    "variadic tail musttail returns_twice noreturn cold nounwind nocf_check intel alignstack";
constexpr std::string_view kConventions =
    "c fastcc coldcc tailcc preserve_most preserve_all preserve_none win64 kernel";
constexpr std::string_view kFrameKinds = "plain address_taken small_array large_array guard";

template <typename Index>
std::string Word(std::string_view list, Index index) {
  llvm::StringRef rest = list;
  for (size_t i = 0; i < static_cast<size_t>(index); ++i) rest = rest.split(' ').second;
  return rest.split(' ').first.str();
}

void Append(std::string& text, std::string_view separator, std::string_view item) {
  if (item.empty()) return;
  if (!text.empty()) text += separator;
  text += item;
}

std::string Quoted(std::string_view raw) {
  std::string text = "\"";
  llvm::raw_string_ostream stream(text);
  llvm::printEscapedString(raw, stream);
  return text + '"';
}

// As LLVM writes a name, so that none can pass for other text.
std::string Spelled(std::string_view name) {
  const bool plain = !name.empty() && std::ranges::all_of(name, [](char c) {
    return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$' || c == '-';
  });
  return plain ? std::string(name) : Quoted(name);
}

std::string Alignment(uint32_t log2) { return "align " + std::to_string(uint64_t{1} << log2); }

const llvm::fltSemantics& Semantics(Type type) {
  const std::array all = {&llvm::APFloat::IEEEhalf(),          &llvm::APFloat::BFloat(),
                          &llvm::APFloat::IEEEsingle(),        &llvm::APFloat::IEEEdouble(),
                          &llvm::APFloat::x87DoubleExtended(), &llvm::APFloat::IEEEquad()};
  return *all[static_cast<size_t>(type.kind()) - static_cast<size_t>(Type::Kind::kHalf)];
}

class Printer {
 public:
  Printer(const Function& function, const SideTable& side_table)
      : function_(function), graph_(function.graph), side_table_(side_table) {}

  std::string Line(NodeId id) const {
    const Node& node = graph_[id];
    std::string line = "t" + std::to_string(id);
    if (!node.type.is_none()) line += ": " + node.type.ToString();
    line += " = " + std::string(OpName(node.op));
    Append(line, " ", Modifiers(node));
    std::string operands;
    for (uint32_t i = 0; i < node.num_operands; ++i) {
      std::string operand = Operand(graph_.operand(id, i));
      if (node.op == Op::kPhi) {
        operand =
            "[" + operand + ", b" + std::to_string(graph_.predecessors(graph_.homes[id])[i]) + "]";
      }
      Append(operands, ", ", operand);
    }
    Append(operands, ", ", Immediate(node));
    Append(line, " ", operands);
    return line;
  }

  std::string Detail(const Node& node) const {
    std::string detail = Modifiers(node);
    Append(detail, " ", Immediate(node));
    return detail;
  }

  std::string Edges(BlockId block) const {
    std::string text;
    for (const Edge& edge : graph_.edges(block)) {
      Append(text, ", ", "b" + std::to_string(edge.target));
      if (edge.weight != 0) text += " (" + std::to_string(edge.weight) + ")";
    }
    return text;
  }

  std::string FrameObjects() const {
    std::string text;
    for (size_t i = 0; i < function_.frame_objects.size(); ++i) {
      const FrameObject& object = function_.frame_objects[i];
      text += "frame" + std::to_string(i) + ": " + std::to_string(object.size) + " bytes, " +
              Alignment(object.align_log2);
      if (object.kind != FrameObjectKind::kPlain) text += ", " + Word(kFrameKinds, object.kind);
      text += '\n';
    }
    return text;
  }

 private:
  std::string Operand(NodeId id) const {
    if (id >= graph_.size() || !Is(graph_[id].op, kFloating)) return "t" + std::to_string(id);
    return graph_[id].op == Op::kUndef ? "undef" : Immediate(graph_[id]);
  }

  std::string Symbol(uint32_t symbol) const {
    return "@" + Spelled(SymbolName(function_, side_table_, symbol));
  }

  std::string Constant(const Node& node) const {
    const llvm::APInt value = ConstValue(function_, node);
    llvm::SmallString<32> text;
    if (!node.type.is_float()) {
      value.toString(text, 10, /*Signed=*/value.getBitWidth() > 1);
    } else {
      llvm::APFloat(Semantics(node.type), value).toString(text);
      if (text.find_first_not_of("-0123456789") == llvm::StringRef::npos) text += ".0";
    }
    return node.type.is_vector() ? "<" + text.str().str() + ">" : text.str().str();
  }

  // What stands between the operation and its operands.
  std::string Modifiers(const Node& node) const {
    std::string text;
    for (unsigned bit = 0; node.flags >> bit != 0; ++bit) {
      const NodeFlags flag = node.flags & 1U << bit;
      if (flag == 0) continue;
      if (flag == kInvariant && Is(node.op, kReads)) {
        Append(text, " ", "invariant");
      } else if (flag == kSignaling && node.op == Op::kFCmp) {
        Append(text, " ", "signaling");
      } else {
        Append(text, " ", Word(kNodeFlags, bit));
      }
    }
    if (node.op == Op::kICmp) Append(text, " ", Word(kIntConds, node.imm));
    if (node.op == Op::kFCmp) Append(text, " ", Word(kFloatConds, node.imm));
    if (node.op == Op::kMath) Append(text, " ", Word(kMathFunctions, node.imm));
    if (node.op == Op::kAtomicRmw) Append(text, " ", Word(kRmwKinds, graph_[node.slots[2]].imm));
    if (node.op == Op::kReduce || node.op == Op::kReduceOrdered) {
      Append(text, " ", OpName(static_cast<Op>(node.imm)));
    }
    if (node.op == Op::kIntrinsic || node.op == Op::kEffectIntrinsic) {
      Append(text, " ", Spelled(function_.string(node.imm)));
    }
    if (Is(node.op, kHasSignature)) {
      const Signature& signature = function_.signatures[node.imm];
      if (signature.convention != CallingConvention::kC)
        Append(text, " ", Word(kConventions, signature.convention));
      for (unsigned bit = 0; signature.flags >> bit != 0; ++bit) {
        if ((signature.flags >> bit & 1) != 0) Append(text, " ", Word(kSignatureFlags, bit));
      }
    }
    return text;
  }

  static std::string Access(const Node& node) {
    const MemoryAccess access = node.access();
    std::string text = access.type.ToString();
    if (access.extension != Extension::kAny) Append(text, " ", Word(kExtensions, access.extension));
    if (node.op != Op::kFence) Append(text, " ", Alignment(access.align_log2));
    if (access.space != 0) Append(text, " ", "space " + std::to_string(access.space));
    if (access.ordering != Ordering::kNone) Append(text, " ", Word(kOrderings, access.ordering));
    if (access.scope != SyncScope::kSystem) Append(text, " ", Word(kScopes, access.scope));
    if (access.nontemporal != 0) Append(text, " ", "nontemporal");
    return text;
  }

  std::string CallDetail(const Signature& signature) const {
    std::string text;
    if (signature.asm_text != kNone) text = Quoted(function_.string(signature.asm_text));
    for (const AsmOperand& operand : Slice(function_.asm_operands, signature.asm_operands)) {
      std::string constraint = operand.role == AsmRole::kInput ? "" : Word("= _ ! ~", operand.role);
      if (operand.early_clobber) constraint += '&';
      if (operand.indirect) constraint += '*';
      Append(text, " ", Quoted(constraint.append(function_.string(operand.codes))));
    }
    const auto type = [&](uint32_t place) {
      const uint32_t symbol = function_.caught_types[place];
      return symbol == kNone ? "all" : Symbol(symbol);
    };
    for (const Clause& clause : Slice(function_.clauses, signature.clauses)) {
      Append(text, ", ", Word("catch filter cleanup", clause.kind));
      if (clause.kind == ClauseKind::kCatch) Append(text, " ", type(clause.type));
      for (const int32_t place : Slice(function_.masks, clause.filter))
        Append(text, " ", type(place));
    }
    return text;
  }

  template <typename Items, typename Spell>
  static std::string List(const Items& items, Spell spell) {
    return "[" + llvm::join(llvm::map_range(items, spell), " ") + "]";
  }

  std::string Immediate(const Node& node) const {
    const auto number = [](int32_t value) { return value < 0 ? "u" : std::to_string(value); };
    const Range range = Range::FromImm(node.imm);
    if (Is(node.op, kHasSignature)) return CallDetail(function_.signatures[node.imm]);
    if (node.op >= Op::kLoad && node.op <= Op::kPrefetch) return Access(node);
    switch (node.op) {
      case Op::kConst:
      case Op::kWideConst:
        return Constant(node);
      case Op::kSymbol:
      case Op::kThreadLocal:
        return Symbol(node.imm);
      case Op::kFrameAddress:
        return "frame" + std::to_string(node.imm);
      case Op::kAlloca:
      case Op::kAlignFact:
        return Alignment(node.imm);
      case Op::kMemcpy:
      case Op::kMemmove:
      case Op::kMemset:
        return Alignment(MemoryTransfer::FromImm(node.imm).to_align_log2);
      case Op::kSpaceCast:
        return "space " + std::to_string(range.size) + " to " + std::to_string(range.begin);
      case Op::kShuffle:
        return List(function_.shuffle_mask(node.type, node.imm), number);
      case Op::kJumpTable:
        return List(Slice(function_.masks, range), number);
      case Op::kIndirectJump:
        return List(Slice(function_.masks, range), [&](int32_t symbol) { return Symbol(symbol); });
      case Op::kSwitch:
        return List(Slice(function_.cases, range), [](const SwitchCase& entry) {
          return std::to_string(entry.value) + ":" + std::to_string(entry.edge);
        });
      case Op::kArgument:
      case Op::kResult:
      case Op::kLandingPad:
      case Op::kIsFpClass:
      case Op::kSubvector:
      case Op::kReturnAddress:
      case Op::kFramePointer:
      case Op::kTrap:
        return "#" + std::to_string(node.imm);
      default:
        return "";
    }
  }

  const Function& function_;
  const Graph& graph_;
  const SideTable& side_table_;
};

// For each node, the first IR value that its origin stands for.
std::vector<std::string_view> NodeNames(const Graph& graph, const SideTable& side_table) {
  std::vector<std::string_view> built;
  for (const ValueName& value : side_table.values) {
    if (value.node >= built.size()) built.resize(value.node + 1);
    if (built[value.node].empty()) built[value.node] = side_table.text(value.name);
  }
  std::vector<std::string_view> names(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph.origins[id] < built.size() && !Is(graph[id].op, kFloating))
      names[id] = built[graph.origins[id]];
  }
  return names;
}

}  // namespace

std::string SymbolName(const Function& function, const SideTable& side_table, uint32_t symbol) {
  if (function.symbols[symbol].name != kNone)
    return std::string(function.string(function.symbols[symbol].name));
  if (symbol < side_table.symbol_names.size())
    return std::string(side_table.text(side_table.symbol_names[symbol]));
  return "symbol" + std::to_string(symbol);
}

std::string NodeText(const Function& function, const SideTable& side_table, NodeId id) {
  return Printer(function, side_table).Line(id);
}

DagView ViewDag(const Function& function, const SideTable& side_table, bool keep_dead) {
  const Graph& graph = function.graph;
  const Printer printer(function, side_table);
  const std::vector<std::string_view> names = NodeNames(graph, side_table);
  std::vector<uint32_t> shown;
  graph.CountUses(shown);
  if (keep_dead) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (Is(graph[id].op, kFloating)) continue;
      ++shown[id];
      for (const NodeId operand : graph.operands(id)) ++shown[operand];
    }
  }
  const auto describe = [&](NodeId id) {
    const auto operands = graph.operands(id);
    return NodeView{.id = id,
                    .op = std::string(OpName(graph[id].op)),
                    .type = graph[id].type.ToString(),
                    .operands = {operands.begin(), operands.end()},
                    .detail = printer.Detail(graph[id]),
                    .name = std::string(names[id]),
                    .origin = graph.origins[id]};
  };

  DagView view{.blocks = std::vector<BlockView>(graph.blocks.size()),
               .text = printer.FrameObjects()};
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (shown[id] != 0 && Is(graph[id].op, kFloating)) view.blocks[0].nodes.push_back(describe(id));
  }
  for (BlockId index = 0; index < graph.blocks.size(); ++index) {
    BlockView& block = view.blocks[index];
    block.id = index;
    std::ranges::copy(graph.predecessors(index), std::back_inserter(block.predecessors));
    for (const Edge& edge : graph.edges(index)) block.successors.push_back(edge.target);
    view.text += "b" + std::to_string(index) + ":\n";
    int64_t chain = -1;
    for (NodeId id = graph.blocks[index].begin; id < graph.blocks[index].end; ++id) {
      const Node& node = graph[id];
      if (shown[id] == 0 || Is(node.op, kFloating)) continue;
      block.nodes.push_back(describe(id));
      if (node.has_effect() || Is(node.op, kReads)) block.nodes.back().chain = chain;
      if (node.has_effect()) chain = id;
      std::string& line = block.nodes.back().text = printer.Line(id);
      if (Is(node.op, kTerminator)) Append(line, " -> ", printer.Edges(index));
      view.text += "  " + line;
      if (!names[id].empty()) view.text += "  ; %" + Spelled(names[id]);
      view.text += '\n';
    }
  }
  return view;
}

}  // namespace dagd
