#include "tests/dag/random_dag.h"

#include <algorithm>
#include <array>
#include <bit>

#include "tests/dag/random_values.h"

namespace dagd {
namespace {

constexpr uint32_t kBufferBytes = 4096;
constexpr uint32_t kScratchBytes = 48;  // Few, so that accesses meet.
constexpr uint32_t kMaxNesting = 3;

class RandomFunction : public RandomValues {
 public:
  using RandomValues::RandomValues;

  void Write(uint32_t statements) {
    frame_ = Leaf(Op::kFrameAddress, kPointer, function().AddFrameObject(kScratchBytes, 4));
    Transfer(Op::kMemcpy, frame_, buffer_, kScratchBytes);
    Statements(statements, 0);
    Transfer(Op::kMemcpy, Offset(buffer_, kBufferBytes - kScratchBytes), frame_, kScratchBytes);
    Terminate({Op::kReturn, kNoType, {}}, {});
    Finish();
  }

 private:
  void Statements(uint32_t count, uint32_t nesting) {
    for (uint32_t i = 0; i < count; ++i) {
      // clang-format off
      switch (random_.Below(nesting < kMaxNesting ? 20 : 17)) {
        case 6: UpdateField(); break;
        case 0: case 1: AccessScratch(); break;
        case 2: StoreRun(); break;
        case 3: Output(Keep(GatherBytes())); break;
        case 4: TransferScratch(); break;
        case 5: Keep(Expression(AnyType(), 2)); break;
        case 17: case 18: Choice(nesting + 1); break;
        case 19: Loop(nesting + 1); break;
        default: Output(Keep(Expression(AnyType(), 3)));
      }
      // clang-format on
    }
  }

  void Output(NodeId value) {
    value = WholeBytes(value);
    const Type type = TypeOf(value);
    if (next_output_ + type.bytes() > kBufferBytes - kScratchBytes) return;
    Store(Offset(buffer_, next_output_), value, Access(type, next_output_));
    next_output_ += type.bytes() + (-type.bytes() & 7);
  }

  // Somewhere that `bytes` bytes may be read and written. Different nodes may be the same place.
  NodeId Scratch(uint32_t bytes) {
    const NodeId base = random_.OneIn(2) ? frame_ : buffer_;
    if (bytes + 4 > kScratchBytes) return buffer_;
    const NodeId address = Offset(base, random_.Below(kScratchBytes - bytes - 3) & ~Alignment());
    if (!random_.OneIn(4)) return address;
    return Binary(Op::kAdd, address, BinaryImm(Op::kAnd, Input(kPointer), 4));
  }
  uint32_t Alignment() { return random_.Pick({0, 3, 7, 15}); }

  void AccessScratch() {
    for (uint32_t i = 0; i < 3; ++i) {
      const NodeId value = WholeBytes(Expression(AnyType(), 1));
      const Type type = TypeOf(value);
      const NodeFlags flags = random_.OneIn(8) ? kVolatile : 0;
      if (type.bytes() > kInputBytes) continue;
      if (random_.OneIn(2)) Store(Scratch(type.bytes()), value, {.type = type}, flags);
      Output(Keep(Load(type, Scratch(type.bytes()), {.type = type}, flags)));
    }
  }

  void Transfer(Op op, NodeId to, NodeId from, uint32_t size) {
    Make(op, kNoType, {to, from, Const(kI64, size)}, 0, MemoryTransfer{}.ToImm());
  }

  void TransferScratch() {
    const uint32_t size = random_.Below(40);
    const NodeId to = Scratch(size);
    if (random_.OneIn(2)) {
      Transfer(Op::kMemmove, to, Scratch(size), size);
    } else {
      Transfer(Op::kMemset, to, Expression(kI8, 0), size);
    }
  }

  // Neighbouring stores of constants, of loads, or of one value's pieces.
  void StoreRun() {
    const Type type = random_.Pick({kI8, kI8, kI16, kI32, kI64});
    const uint32_t count = 2 + random_.Below(type == kI8 ? 7 : 3);
    const NodeId to = Scratch(count * type.bytes());
    const NodeId from = Scratch(count * type.bytes());
    const NodeId whole = Expression(kI64, 1);
    const uint32_t kind = random_.Below(4);
    const bool reversed = random_.OneIn(3);
    std::vector<NodeId> values;
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t offset = (reversed ? count - 1 - i : i) * type.bytes();
      // clang-format off
      switch (random_.OneIn(12) ? random_.Below(4) : kind) {
        case 0: values.push_back(Const(type, 0)); break;
        case 1: values.push_back(Literal(type)); break;
        case 2: values.push_back(Load(type, Offset(from, offset), {.type = type})); break;
        default: values.push_back(Resize(Op::kZExt, BinaryImm(Op::kLShr, whole, offset * 8 % 64), type));
      }
      // clang-format on
    }
    for (uint32_t i = 0; i < count; ++i) {
      Store(Offset(to, i * type.bytes()), values[i], {.type = type});
      if (random_.OneIn(12)) AccessScratch();
    }
  }

  void UpdateField() {
    const Type type = random_.Pick({kI16, kI32, kI64});
    const NodeId address = Scratch(type.bytes());
    const uint32_t first = random_.Below(type.bytes()) * 8;
    const uint64_t field = LowMask(random_.Pick({7, 8, 8, 16, 32})) << first;
    const NodeId old =
        Load(type, random_.OneIn(8) ? Scratch(type.bytes()) : address, {.type = type});
    if (random_.OneIn(4)) StoreRun();
    NodeId added = BinaryImm(Op::kShl, Expression(type, 1), first);
    if (!random_.OneIn(8)) added = BinaryImm(Op::kAnd, added, field);
    const NodeId kept = BinaryImm(Op::kAnd, old, ~field);
    Store(address, random_.OneIn(4) ? kept : Binary(Op::kOr, added, kept), {.type = type});
  }

  NodeId GatherBytes() {
    const Type type = random_.Pick({kI16, kI32, kI64});
    const uint32_t count = random_.OneIn(2) ? type.bytes() : 1 + random_.Below(type.bytes());
    const NodeId from = Scratch(count + 1);
    const NodeId whole = random_.OneIn(3) ? Expression(type, 1) : kNone;
    const bool reversed = random_.OneIn(2);
    NodeId sum = kNone;
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t place = i + (random_.OneIn(20) ? 1 : 0);
      const NodeId byte =
          whole == kNone ? Resize(Op::kZExt, Load(kI8, Offset(from, place), {.type = kI8}), type)
                         : BinaryImm(Op::kAnd, BinaryImm(Op::kLShr, whole, i * 8ULL), 0xff);
      const NodeId piece = BinaryImm(Op::kShl, byte, (reversed ? count - 1 - i : i) * 8ULL);
      sum = sum == kNone ? piece : Binary(Op::kOr, sum, piece);
      if (random_.OneIn(20)) AccessScratch();
    }
    return sum;
  }

  void Switch(std::span<const Edge> edges) {
    const Type type = random_.Pick({kI8, kI32, kI64});
    const NodeId value = BinaryImm(Op::kAShr, Input(type), type.bits() - 1 - random_.Below(5));
    std::vector<SwitchCase>& cases = function().cases;
    Range range{static_cast<uint32_t>(cases.size())};
    for (int64_t next = -int64_t{random_.Below(8)}; range.size < 8; ++range.size) {
      const uint32_t edge = 1 + (range.size + 1 < edges.size() ? range.size : random_.Below(2));
      cases.push_back({next & LowMask(type.bits()), edge});
      next += random_.Pick({1, 1, 1, 2, 9});
    }
    std::ranges::sort(std::span(cases).last(range.size), {}, &SwitchCase::value);
    Terminate({Op::kSwitch, kNoType, {&value, 1}, 0, range.ToImm()}, edges);
  }

  // The first edge may lead straight to the join.
  void Choice(uint32_t nesting) {
    const Type type = AnyType();
    const Label join = NewLabel();
    std::vector<Edge> edges(random_.OneIn(3) ? 3 + random_.Below(2) : 2);
    for (Edge& edge : edges) edge.target = NewLabel();
    std::vector<std::pair<BlockId, NodeId>> arriving;
    if (random_.OneIn(2)) {
      edges[0].target = join;
      arriving.emplace_back(current_block(), Expression(type, 1));
    }
    if (edges.size() == 2) {
      Branch(Expression(kI1, 2), edges[0], edges[1]);
    } else {
      Switch(edges);
    }
    const size_t visible = kept_.size();
    for (const Edge& edge : edges) {
      if (edge.target == join) continue;
      StartSideBlock(edge.target);
      Statements(random_.Below(3), nesting);
      arriving.emplace_back(current_block(), Expression(type, 2));
      Jump(join);
      kept_.resize(visible);
    }
    StartSideBlock(join);
    const NodeId phi = Phi(type);
    for (const auto& [block, value] : arriving) AddIncoming(phi, block, value);
    Output(Keep(phi));
  }

  void Loop(uint32_t nesting) {
    const Type counter_type = random_.Pick({kI8, kI32, kI64});
    const Type type = AnyType();
    const NodeId start = Const(counter_type, random_.Below(3));
    const NodeId limit = BinaryImm(Op::kAnd, Input(counter_type), 7);
    const NodeId first = Expression(type, 1);
    const BlockId before = current_block();
    const Label header = NewLabel();
    const Label exit = NewLabel();
    Jump(header);

    StartSideBlock(header);
    const NodeId counter = Keep(Phi(counter_type));
    const NodeId carried = Keep(Phi(type));
    AddIncoming(counter, before, start);
    AddIncoming(carried, before, first);
    Statements(random_.Below(3), nesting);
    const NodeId next_carried = Keep(Expression(type, 2));
    const NodeId step = Const(counter_type, 1 + random_.Below(4));
    const NodeId next = Make(Op::kAdd, counter_type, {counter, step}, random_.Below(4));
    AddIncoming(counter, current_block(), next);
    AddIncoming(carried, current_block(), next_carried);
    Branch(Compare(random_.Pick({kUlt, kUle, kSlt, kSle}), next, limit), {header}, {exit});
    StartSideBlock(exit);
    Output(next_carried);
  }

  NodeId frame_ = kNone;
  uint32_t next_output_ = kInputBytes;
};

}  // namespace

Function MakeRandomDag(uint64_t seed, const RandomDagOptions& options) {
  Function function;
  RandomFunction(function, seed, options.types).Write(options.statements);
  return function;
}

Invocation MakeRandomInput(uint64_t seed) {
  Random random(seed);
  Invocation invocation{.seed = seed};
  invocation.arguments = {{kPointer, {Lane{llvm::APInt(64, kMemoryAddress)}}}};
  while (invocation.memory.size() < RandomValues::kInputBytes) {
    const uint32_t bytes =
        1 << std::min<uint32_t>(random.Below(4), std::countr_zero(invocation.memory.size()));
    const uint64_t value = random.EdgyBits(bytes * 8).getZExtValue();
    for (uint32_t i = 0; i < bytes; ++i) invocation.memory.push_back(value >> (i * 8));
  }
  invocation.memory.resize(kBufferBytes);
  return invocation;
}

std::string FindDifference(const Function& before, const Function& after, uint32_t runs) {
  for (uint32_t run = 0; run < runs; ++run) {
    Invocation invocation = MakeRandomInput(uint64_t{before.graph.size()} * runs + run);
    const Outcome reference = Interpret(before, invocation);
    invocation.mode = PoisonMode::kMachine;
    const std::string mismatch = Mismatch(reference, Interpret(after, invocation));
    if (!mismatch.empty()) return mismatch;
  }
  return "";
}

}  // namespace dagd
