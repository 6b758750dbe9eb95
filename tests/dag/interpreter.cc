#include "tests/dag/interpreter.h"

#include <algorithm>
#include <array>

#include "dagcore/graph/builder.h"
#include "llvm/ADT/StringExtras.h"
#include "tests/dag/memory.h"
#include "tests/dag/random.h"
#include "tests/dag/runtime.h"

namespace dagd {
namespace {

using llvm::APInt;

constexpr uint32_t kMaxBlocksRun = 1'000'000;
constexpr uint32_t kArgumentBits = 256;
constexpr uint64_t kSymbolBytes = 64;

Constant Scalar(Type type, uint64_t value) { return {type, {Lane{APInt(type.bits(), value)}}}; }

Constant Updated(RmwKind kind, const Constant& old, const Constant& value) {
  const Type type = old.type;
  const auto apply = [&](Op op, const Constant& a, const Constant& b) {
    return Apply(op, type, std::array{a, b});
  };
  const APInt& a = old.lane(0).bits;
  const APInt& b = value.lane(0).bits;
  // clang-format off
  switch (kind) {
    case RmwKind::kXchg: return value;
    case RmwKind::kAdd: return apply(Op::kAdd, old, value);
    case RmwKind::kSub: return apply(Op::kSub, old, value);
    case RmwKind::kAnd: return apply(Op::kAnd, old, value);
    case RmwKind::kOr: return apply(Op::kOr, old, value);
    case RmwKind::kXor: return apply(Op::kXor, old, value);
    case RmwKind::kMax: return apply(Op::kSMax, old, value);
    case RmwKind::kMin: return apply(Op::kSMin, old, value);
    case RmwKind::kUMax: return apply(Op::kUMax, old, value);
    case RmwKind::kUMin: return apply(Op::kUMin, old, value);
    case RmwKind::kFAdd: return apply(Op::kFAdd, old, value);
    case RmwKind::kFSub: return apply(Op::kFSub, old, value);
    case RmwKind::kFMax: return apply(Op::kMaxNum, old, value);
    case RmwKind::kFMin: return apply(Op::kMinNum, old, value);
    case RmwKind::kFMaximum: return apply(Op::kMaximum, old, value);
    case RmwKind::kFMinimum: return apply(Op::kMinimum, old, value);
    case RmwKind::kUSubSat: return apply(Op::kUSubSat, old, value);
    case RmwKind::kNand: return {type, {Lane{~(a & b)}}};
    case RmwKind::kUIncWrap: return {type, {Lane{a.uge(b) ? a - a : a + 1}}};
    case RmwKind::kUDecWrap: return {type, {Lane{a.isZero() || a.ugt(b) ? b : a - 1}}};
    case RmwKind::kUSubCond: return {type, {Lane{a.uge(b) ? a - b : a}}};
  }
  // clang-format on
  return old;
}

class Interpreter {
 public:
  Interpreter(const Function& function, const Invocation& invocation)
      : function_(function),
        graph_(function.graph),
        invocation_(invocation),
        random_(invocation.seed),
        values_(graph_.size()) {}

  Outcome Run() {
    const uint64_t size = invocation_.memory.size();
    const std::span<Lane> bytes = memory_.Bytes(memory_.Allocate(size), size);
    for (size_t i = 0; i < size; ++i) bytes[i] = {APInt(8, invocation_.memory[i])};
    for (const FrameObject& object : function_.frame_objects) {
      frame_addresses_.push_back(Allocate(object.size));
    }
    for (size_t i = 0; i < function_.symbols.size(); ++i) {
      symbol_addresses_.push_back(memory_.Allocate(kSymbolBytes));
    }
    graph_.CountUses(uses_);
    try {
      uint32_t count = 0;
      for (BlockId block = 0; block != kNone; block = RunBlock(block)) {
        if (++count > kMaxBlocksRun) throw UndefinedBehavior("endless loop");
      }
    } catch (const UndefinedBehavior& fault) {
      outcome_.fault = fault.what();
    }
    outcome_.memory.assign(bytes.begin(), bytes.end());
    return std::move(outcome_);
  }

 private:
  uint64_t Allocate(uint64_t size) {
    const uint64_t address = memory_.Allocate(size);
    if (invocation_.mode != PoisonMode::kMachine) return address;
    for (Lane& byte : memory_.Bytes(address, size)) byte = {random_.Bits(8)};
    return address;
  }

  // Returns the next block.
  BlockId RunBlock(BlockId block) {
    const NodeId terminator = graph_.blocks[block].terminator();
    for (NodeId id = graph_.blocks[block].begin; id < terminator; ++id) {
      const Op op = graph_[id].op;
      if (uses_[id] == 0 || op == Op::kPhi || Is(op, kFloating)) continue;
      ReadOperands(id);
      Define(id, Execute(id));
    }
    ReadOperands(terminator);
    if (graph_[terminator].op == Op::kReturn) {
      outcome_.results = operands_;
      return kNone;
    }
    const BlockId next = graph_.edges(block)[ChooseEdge(graph_[terminator])].target;
    std::vector<std::pair<NodeId, Constant>> arriving;
    graph_.ForEachPhi(next, [&](NodeId phi) {
      if (uses_[phi] == 0) return;
      arriving.emplace_back(phi, Read(graph_.operand(phi, graph_.PredecessorIndex(next, block))));
    });
    for (auto& [phi, value] : arriving) Define(phi, std::move(value));
    return next;
  }

  uint32_t ChooseEdge(const Node& node) const {
    const Range range = Range::FromImm(node.imm);
    switch (node.op) {
      case Op::kJump:
        return 0;
      case Op::kBranch:
        return Number(0) != 0 ? 0 : 1;
      case Op::kSwitch: {
        const auto cases = Slice(function_.cases, range);
        const auto found = std::ranges::find(cases, Number(0), &SwitchCase::value);
        return found == cases.end() ? 0 : found->edge;
      }
      case Op::kJumpTable:
        if (Number(0) >= range.size) throw UndefinedBehavior("jump beyond the table");
        return function_.masks[range.begin + Number(0)];
      default:
        throw UndefinedBehavior("reached " + std::string(OpName(node.op)));
    }
  }

  uint64_t Number(uint32_t operand) const { return Definite(operands_[operand].lane(0)); }

  void ReadOperands(NodeId id) {
    operands_.clear();
    for (const NodeId operand : graph_.operands(id)) operands_.push_back(Read(operand));
  }

  Constant Read(NodeId id) {
    const Node& node = graph_[id];
    switch (node.op) {
      case Op::kConst:
      case Op::kWideConst:
        return {node.type, {Lane{ConstValue(function_, node)}}};
      case Op::kUndef:
        return Settled({node.type, {Lane::Poison(node.type.lane_bits())}});
      case Op::kSymbol:
        return Scalar(node.type, symbol_addresses_[node.imm]);
      case Op::kFrameAddress:
        return Scalar(node.type, frame_addresses_[node.imm]);
      default:
        if (values_[id].lanes.empty()) throw std::runtime_error("a use before its definition");
        return values_[id];
    }
  }

  void Define(NodeId id, Constant value) {
    if (value.lanes.empty()) return;
    if (value.lanes[0].bits.getBitWidth() != graph_[id].type.lane_bits()) {
      throw std::runtime_error("t" + std::to_string(id) + " has operands of the wrong type");
    }
    values_[id] = Settled(std::move(value));
    if (invocation_.observer) invocation_.observer(id, values_[id]);
  }

  Constant Settled(Constant value) {
    return invocation_.mode == PoisonMode::kMachine ? Frozen(std::move(value)) : value;
  }

  Constant Frozen(Constant value) {
    if (std::ranges::none_of(value.lanes, &Lane::poison)) return value;
    value.lanes.resize(value.type.lanes(), Lane(value.lanes[0]));
    for (Lane& lane : value.lanes) {
      if (lane.poison) lane = {random_.Bits(lane.bits.getBitWidth())};
    }
    return value;
  }

  // The bits from `defined` up are arbitrary.
  Constant WithArbitraryTop(Constant value, uint32_t defined) {
    const uint32_t width = value.type.lane_bits();
    if (defined >= width) return value;
    for (Lane& lane : value.lanes) lane.bits |= random_.Bits(width) << defined;
    return value;
  }

  Constant Execute(NodeId id) {
    const Node& node = graph_[id];
    const MemoryTransfer transfer = MemoryTransfer::FromImm(node.imm);
    switch (node.op) {
      case Op::kArgument:
        return invocation_.arguments.at(node.imm);
      case Op::kFreeze:
        return invocation_.mode == PoisonMode::kReference ? operands_[0] : Frozen(operands_[0]);
      case Op::kAssume:
        if (Number(0) == 0) throw UndefinedBehavior("false assumption");
        return {};
      case Op::kRangeFact:
      case Op::kAlignFact:
        CheckFact(node);
        return {};
      case Op::kLoad:
        return Load(node, Number(0));
      case Op::kStore:
        Store(node, Number(0), operands_[1]);
        return {};
      case Op::kMaskedLoad:
      case Op::kExpandLoad:
      case Op::kGather:
      case Op::kMaskedStore:
      case Op::kCompressStore:
      case Op::kScatter:
        return AccessLanes(node);
      case Op::kAtomicRmw:
      case Op::kCmpXchg:
        return Exchange(node);
      case Op::kMemcpy:
      case Op::kMemmove:
        memory_.Move(Number(0), Number(1), Number(2), transfer);
        return {};
      case Op::kMemset:
        memory_.Fill(Number(0), operands_[1].lane(0), Number(2), transfer.to_align_log2);
        return {};
      case Op::kAlloca:
        return Scalar(node.type, Allocate(Number(0)));
      case Op::kFence:
      case Op::kPrefetch:
        return {};
      case Op::kCall:
        values_[id] = {kNoType, {Call(id)}};
        return {};
      case Op::kResult:
        return ResultPart(node);
      default:
        return Compute(id);
    }
  }

  Constant Compute(NodeId id) {
    const NodeSpec spec = graph_.spec(id);
    std::optional<Constant> value = Evaluate(function_, spec, operands_);
    if (!value) value = Apply(spec.op, spec.type, operands_, spec.imm);  // Says why not.
    if (spec.op != Op::kAnyExt && spec.op != Op::kExtractLane) return *value;
    return WithArbitraryTop(*value, operands_[0].type.lane_bits());
  }

  void CheckFact(const Node& fact) {
    for (Lane& lane : values_[fact.slots[0]].lanes) {
      if (fact.op == Op::kAlignFact) {
        lane.poison |= lane.bits.countr_zero() < fact.imm;
      } else {
        const APInt& low = operands_[1].lane(0).bits;
        lane.poison |= (lane.bits - low).uge(operands_[2].lane(0).bits - low);
      }
    }
  }

  Constant Load(const Node& node, uint64_t address) {
    const MemoryAccess access = node.access();
    Constant value = memory_.Load(address, access.type, access.align_log2);
    if (access.type == node.type) return value;
    value = Apply(access.extension == Extension::kSign ? Op::kSExt : Op::kZExt, node.type, value);
    if (access.extension != Extension::kAny) return value;
    return WithArbitraryTop(value, access.type.lane_bits());
  }

  void Store(const Node& node, uint64_t address, const Constant& value) {
    const MemoryAccess access = node.access();
    memory_.Store(address,
                  access.type == value.type ? value : Apply(Op::kTrunc, access.type, value),
                  access.align_log2);
  }

  Constant AccessLanes(const Node& node) {
    const bool loads = Is(node.op, kReads);
    const Constant& mask = operands_[loads ? 1 : 2];
    const Constant& value = operands_[loads ? 2 : 1];
    const Type element = value.type.element();
    const bool scattered = node.op == Op::kGather || node.op == Op::kScatter;
    const bool packed = node.op == Op::kExpandLoad || node.op == Op::kCompressStore;
    Constant result{node.type, {}};
    for (uint32_t i = 0, active = 0; i < value.type.lanes(); ++i) {
      Constant lane{element, {value.lane(i)}};
      if (Definite(mask.lane(i)) != 0) {
        const uint64_t address = scattered ? Definite(operands_[0].lane(i))
                                           : Number(0) + (packed ? active++ : i) * element.bytes();
        if (loads) lane = memory_.Load(address, element, 0);
        if (!loads) memory_.Store(address, lane, 0);
      }
      if (loads) result.lanes.push_back(lane.lane(0));
    }
    return result;
  }

  Constant Exchange(const Node& node) {
    const Constant old = Load(node, Number(0));
    Definite(old.lane(0));
    Definite(operands_[1].lane(0));
    if (node.op == Op::kAtomicRmw) {
      Store(node, Number(0), Updated(static_cast<RmwKind>(Number(2)), old, operands_[1]));
    } else if (old.lane(0).bits == operands_[1].lane(0).bits) {
      Store(node, Number(0), operands_[2]);
    }
    return old;
  }

  Lane Call(NodeId id) {
    const Node& callee = graph_[graph_.operand(id, 0)];
    if (callee.op != Op::kSymbol || function_.symbols[callee.imm].kind != SymbolKind::kRuntime) {
      throw std::runtime_error("cannot interpret a call of the program's own");
    }
    const Signature& signature = function_.signatures[graph_[id].imm];
    std::vector<Lane> arguments(signature.params.size, Lane{APInt(kArgumentBits, 0)});
    for (uint32_t i = 0; i < signature.parts.size; ++i) {
      const Part& part = function_.parts[signature.parts.begin + i];
      const Lane bits = Apply(Op::kBitcast, Type::Int(part.type.bits()), operands_[i + 1]).lane(0);
      arguments[part.param].bits.insertBits(bits.bits, part.offset * 8);
      arguments[part.param].poison |= bits.poison;
    }
    return CallRuntime(function_.string(function_.symbols[callee.imm].name), arguments, memory_);
  }

  Constant ResultPart(const Node& node) {
    const Signature& signature = function_.signatures[graph_[node.slots[0]].imm];
    const Part& part = function_.parts[signature.result_parts.begin + node.imm];
    const Lane& whole = operands_[0].lane(0);
    const Lane lane{whole.bits.zext(kArgumentBits).extractBits(node.type.bits(), part.offset * 8),
                    whole.poison};
    return Apply(Op::kBitcast, node.type, Constant{Type::Int(node.type.bits()), {lane}});
  }

  const Function& function_;
  const Graph& graph_;
  const Invocation& invocation_;
  Random random_;
  Memory memory_;
  std::vector<uint64_t> frame_addresses_;
  std::vector<uint64_t> symbol_addresses_;
  std::vector<uint32_t> uses_;
  std::vector<Constant> values_;
  std::vector<Constant> operands_;
  Outcome outcome_;
};

std::string Text(const Lane& lane) {
  return lane.poison ? "poison" : "0x" + llvm::toString(lane.bits, 16, /*Signed=*/false);
}

bool Allows(const Lane& reference, const Lane& actual) {
  return reference.poison || (!actual.poison && reference.bits == actual.bits);
}

}  // namespace

Outcome Interpret(const Function& function, const Invocation& invocation) {
  return Interpreter(function, invocation).Run();
}

std::string Mismatch(const Outcome& reference, const Outcome& actual) {
  if (!reference.fault.empty()) return "";
  if (!actual.fault.empty()) return actual.fault;
  for (size_t i = 0; i < reference.memory.size(); ++i) {
    if (Allows(reference.memory[i], actual.memory[i])) continue;
    return "byte " + std::to_string(i) + " is " + Text(actual.memory[i]) + ", not " +
           Text(reference.memory[i]);
  }
  for (size_t i = 0; i < reference.results.size(); ++i) {
    for (uint32_t lane = 0; lane < reference.results[i].type.lanes(); ++lane) {
      const Lane& expected = reference.results[i].lane(lane);
      const Lane& found = actual.results[i].lane(lane);
      if (Allows(expected, found)) continue;
      return "result " + std::to_string(i) + " is " + Text(found) + ", not " + Text(expected);
    }
  }
  return "";
}

}  // namespace dagd
