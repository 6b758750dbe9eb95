// Functions keep their results in the interpreter, and end up legal, for many made-up targets.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <set>

#include "dagcore/combine/combiner.h"
#include "dagcore/graph/verifier.h"
#include "dagcore/legalize/legalizer.h"
#include "dagcore/support/error.h"
#include "targets/nvptx/gpu_subtarget.h"
#include "tests/dag/effort.h"
#include "tests/dag/random_dag.h"
#include "tests/dag/random_values.h"
#include "tests/legalize/made_up_target.h"

namespace dagd {
namespace {

using Family = MadeUpTarget::Family;

constexpr auto kIntegerBits =
    std::to_array<uint32_t>({1, 2, 7, 8, 16, 24, 32, 33, 48, 64, 65, 80, 96, 128, 192, 200, 256});
constexpr auto kLaneCounts =
    std::to_array<uint32_t>({1, 2, 2, 3, 4, 4, 5, 7, 8, 8, 12, 16, 19, 32});

Type SomeScalar(Random& random, Family family) {
  if (random.OneIn(3)) {
    return family == Family::kGpu || random.OneIn(2) ? random.Pick({kF16, kBF16, kF32, kF64})
                                                     : random.Pick({kF32, kF64, kF128});
  }
  if (random.OneIn(40)) return Type::Int(random.Pick({320, 577, 640}));
  return Type::Int(random.OneIn(2) ? random.Pick(kIntegerBits) : random.Pick({1, 8, 16, 32, 64}));
}

// A few scalars, vectors of them, and other types of those sizes to cast to.
std::vector<Type> SomeTypes(Random& random, Family family) {
  std::vector<Type> types(1 + random.Below(3));
  for (Type& type : types) type = SomeScalar(random, family);
  const uint32_t scalars = types.size();
  for (uint32_t shapes = random.Below(3); shapes > 0; --shapes) {
    const uint32_t lanes = random.Pick(kLaneCounts);
    for (uint32_t i = 0; i < scalars; ++i) {
      if (types[i].bits() * lanes <= 2048) types.push_back(Type::Vector(types[i], lanes));
    }
  }
  const Type cast = random.Pick(types);
  const Type lane = SomeScalar(random, family);
  if (cast.bits() <= 512) types.push_back(Type::Int(cast.bits()));
  if (cast.bits() % lane.bits() == 0 && cast.bits() / lane.bits() <= 80) {
    types.push_back(Type::Vector(lane, cast.bits() / lane.bits()));
  }
  return types;
}

std::string FindFault(const Function& built, const MadeUpTarget& target, Stage stage) {
  static Legalizer legalizer;
  Function legal = built;
  try {
    legalizer.Run(legal, target, stage);
    Verify(legal, stage);
    const std::string illegal = stage == Stage::kLegalizeOps ? target.FindIllegalNode(legal) : "";
    return illegal.empty() ? FindDifference(built, legal) : "left " + illegal;
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

// Calls `make` for `count` seeds, and checks what it gives against a target of each seed's own.
void CheckSeeds(uint32_t count, const std::function<Function(uint64_t, Family)>& make) {
  constexpr uint32_t kMaxReports = 20;
  uint32_t reports = 0;
  for (uint64_t seed = 0; seed < uint64_t{count} * Effort() && reports < kMaxReports; ++seed) {
    const Family family = seed % 3 == 0 ? Family::kGpu : Family::kProcessor;
    const Stage stage = seed % 10 == 0   ? Stage::kLegalizeTypes
                        : seed % 10 == 1 ? Stage::kLegalizeVectorOps
                                         : Stage::kLegalizeOps;
    const std::string fault = FindFault(make(seed, family), MadeUpTarget(family, seed), stage);
    if (fault.empty()) continue;
    ADD_FAILURE() << "seed " << seed << ": " << fault;
    ++reports;
  }
}

// What the generator of random DAGs does not write.
class Specimen : public RandomValues {
 public:
  using RandomValues::RandomValues;

  void MaskedAccesses() {
    const Type type = AnyType();
    const NodeId mask = Expression(PredicateType(type), 1);
    const Op load = random_.Pick({Op::kMaskedLoad, Op::kExpandLoad, Op::kGather});
    const Op store = random_.Pick({Op::kMaskedStore, Op::kCompressStore, Op::kScatter});
    const uint64_t access = MemoryAccess{.type = type}.ToImm();
    const NodeId from = load == Op::kGather ? Addresses(type, 0) : buffer_;
    const NodeId loaded = Make(load, type, {from, mask, Input(type)}, 0, access);
    const NodeId to = store == Op::kScatter ? Addresses(type, kInputBytes) : Output();
    Make(store, kNoType, {to, loaded, Expression(PredicateType(type), 1)}, 0, access);
  }

  void Atomics() {
    const Type type = AnyType();
    MemoryAccess access{.type = type, .ordering = Ordering::kSequential};
    access.align_log2 = std::countr_zero(type.bytes());
    const NodeId address = Offset(buffer_, random_.Below(8) * type.bytes());
    const NodeId value = Input(type);
    const auto kind = static_cast<RmwKind>(random_.Below(21));
    NodeId old = kNone;
    if (kind >= RmwKind::kFAdd && kind <= RmwKind::kFMinimum) {
      const NodeId expected = random_.OneIn(2) ? Load(type, address, access, kVolatile) : value;
      old = Make(Op::kCmpXchg, type, {address, expected, Input(type)}, 0, access.ToImm());
    } else {
      old = Make(Op::kAtomicRmw, type, {address, value, Const(kI32, static_cast<uint64_t>(kind))},
                 0, access.ToImm());
    }
    Store(Output(), old, access, kVolatile);
  }

  void Transfers() {
    const Op op = random_.Pick({Op::kMemcpy, Op::kMemmove, Op::kMemset});
    const uint8_t align_log2 = random_.Below(5);
    MemoryTransfer transfer{.to_align_log2 = align_log2, .from_align_log2 = align_log2};
    transfer.must_inline = random_.Below(2);
    uint64_t sizes = 127;
    if (align_log2 <= 3 && random_.OneIn(4)) {
      transfer.atomic_element_bytes = 1 << align_log2;
      sizes &= -uint64_t{transfer.atomic_element_bytes};
    }
    const NodeId size = BinaryImm(Op::kAnd, random_.OneIn(2) ? Input(kI64) : Literal(kI64), sizes);
    const auto somewhere = [&] { return Offset(buffer_, random_.Below(8) << align_log2); };
    const NodeId to = op == Op::kMemcpy ? Output() : somewhere();
    Make(op, kNoType, {to, op == Op::kMemset ? Expression(kI8, 0) : somewhere(), size}, 0,
         transfer.ToImm());
  }

  // A loop that records where a switch sends each of its cases, and their neighbours.
  void SwitchOverAll() {
    const Type type = AnyType();
    const std::vector<uint64_t> values = CaseValues(type);
    const uint32_t targets = std::min<uint32_t>(random_.Pick({1, 2, 3, 9}), values.size());
    const bool weighted = random_.OneIn(2);
    std::vector<Edge> edges(targets + 1);
    for (Edge& edge : edges) edge = {NewLabel(), weighted ? 1U : 0U};
    uint32_t probes = 0;
    for (const uint64_t value : values) {
      const uint32_t index = function().cases.size();
      const uint32_t edge = 1 + (index < targets ? index : random_.Below(targets));
      const uint32_t weight = weighted ? random_.Pick({1, 50, 1 << 24}) : 0;
      function().cases.push_back({value, edge, weight});
      edges[edge].weight += weight;
      for (const uint64_t probe : {value - 1, value, value + 1}) {
        Store(Offset(Output(), 8 * probes++), Const(kI64, probe), {.type = kI64});
      }
    }

    const Label header = NewLabel();
    const Label join = NewLabel();
    const Label exit = NewLabel();
    Jump(header);
    StartSideBlock(header);
    const NodeId offset = Phi(kI64);
    AddIncoming(offset, 0, Const(kI64, 0));
    const NodeId slot = Binary(Op::kAdd, Output(), offset);
    const NodeId value = Resize(Op::kZExt, Load(kI64, slot, {.type = kI64}), type);
    const Range cases{0, static_cast<uint32_t>(values.size())};
    Terminate({Op::kSwitch, kNoType, {&value, 1}, 0, cases.ToImm()}, edges);
    for (const Edge& edge : edges) {
      StartSideBlock(edge.target);
      Jump(join);
    }
    StartSideBlock(join);
    const NodeId taken = Phi(kI64);
    for (uint32_t i = 0; i < edges.size(); ++i) AddIncoming(taken, 2 + i, Const(kI64, i));
    Store(slot, taken, {.type = kI64});
    const NodeId next = BinaryImm(Op::kAdd, offset, 8);
    AddIncoming(offset, current_block(), next);
    Branch(Compare(kUlt, next, Const(kI64, 8ULL * probes)), {header}, {exit});
    StartSideBlock(exit);
  }

  void CompoundBranch() {
    const Label taken = NewLabel();
    const Label exit = NewLabel();
    Branch(Condition(3), {taken, 3}, {exit, 1});
    StartSideBlock(taken);
    Store(Output(), Const(kI32, 1), {.type = kI32});
    Jump(exit);
    StartSideBlock(exit);
  }

  // Random DAGs reinterpret memory, and not every pattern of bits is an 80-bit float.
  void OneExpression() {
    const NodeId value = WholeBytes(Expression(AnyType(), 3));
    Store(Output(), value, {.type = TypeOf(value)});
  }

  void End() {
    Terminate({Op::kReturn, kNoType, {}}, {});
    Finish();
  }

 private:
  NodeId Output() { return Offset(buffer_, kInputBytes); }

  NodeId Addresses(Type type, uint32_t first) {
    const Type pointers = type.WithElement(kPointer);
    const NodeId base = Make(Op::kSplat, pointers, {Offset(buffer_, first)});
    return Binary(Op::kAdd, base, BinaryImm(Op::kAnd, Input(pointers), 0xf8));
  }

  NodeId Condition(uint32_t depth) {
    if (depth == 0 || random_.OneIn(4)) {
      const NodeId left = Input(kI32);
      return Compare(random_.Pick({kSlt, kUgt}), left, Input(kI32));
    }
    const NodeId first = Condition(depth - 1);
    const NodeId second = Condition(depth - 1);
    if (random_.OneIn(2)) return Binary(random_.Pick({Op::kAnd, Op::kOr}), first, second);
    return random_.OneIn(2) ? Select(first, second, Const(kI1, 0))
                            : Select(first, Const(kI1, 1), second);
  }

  std::vector<uint64_t> CaseValues(Type type) {
    std::set<uint64_t> values;
    for (uint32_t runs = 1 + random_.Below(6); runs > 0; --runs) {
      uint64_t value = random_.EdgyBits(type.bits()).getZExtValue() - random_.Below(4);
      const uint32_t spread = random_.Pick({1, 3, 30, 5000});
      for (uint32_t count = 1 + random_.Below(16); count > 0; --count) {
        values.insert((value += 1 + random_.Below(spread)) & LowMask(type.bits()));
      }
    }
    return {values.begin(), values.end()};
  }
};

Function Write(uint64_t seed, std::span<const Type> types, void (Specimen::*write)()) {
  Function function;
  Specimen specimen(function, seed, types);
  (specimen.*write)();
  specimen.End();
  return function;
}

void CheckSpecimens(void (Specimen::*write)(), const std::vector<Type>& types) {
  CheckSeeds(1500, [&](uint64_t seed, Family /*family*/) {
    return Write(seed, std::span(types).subspan(Random(seed).Below(types.size()), 1), write);
  });
}

TEST(LegalizeTest, RandomDags) {
  CheckSeeds(4000, [](uint64_t seed, Family family) {
    Random random(~seed);
    return MakeRandomDag(seed, {.types = SomeTypes(random, family), .statements = 4});
  });
}

// With real tables, and between the two combines, which must not mind what steps leave arbitrary.
TEST(LegalizeTest, InThePipeline) {
  Combiner combiner;
  Legalizer legalizer;
  for (uint64_t seed = 0; seed < uint64_t{2000} * Effort(); ++seed) {
    const Family family = seed % 2 == 0 ? Family::kGpu : Family::kProcessor;
    Random random(seed);
    const nvptx::GpuSubtarget gpu(nvptx::Gpu::From(random.Pick({"sm_75", "sm_80", "sm_90"}), ""),
                                  false);
    const MadeUpTarget processor(Family::kProcessor, seed);
    const Subtarget& target =
        family == Family::kGpu ? static_cast<const Subtarget&>(gpu) : processor;
    const Function built =
        MakeRandomDag(seed, {.types = SomeTypes(random, family), .statements = 4});
    Function function = built;
    combiner.Run(function, target);
    legalizer.Run(function, target);
    combiner.RunLegal(function, target);
    EXPECT_EQ(FindDifference(built, function), "") << "seed " << seed;
  }
}

TEST(LegalizeTest, ExtendedFloats) {
  CheckSeeds(1500, [](uint64_t seed, Family family) {
    Random random(~seed);
    std::vector<Type> types = SomeTypes(random, family);
    if (family == Family::kProcessor)
      types.insert(types.end(), {kF80, kF80, Type::Vector(kF80, 2)});
    return Write(seed, types, &Specimen::OneExpression);
  });
}

TEST(LegalizeTest, MaskedAccesses) {
  std::vector<Type> types;
  for (const Type lane : {kI8, kI16, kI32, kI64, kF16, kF32, kI128}) {
    for (const uint32_t lanes : {1, 2, 3, 4, 8, 13}) types.push_back(Type::Vector(lane, lanes));
  }
  CheckSpecimens(&Specimen::MaskedAccesses, types);
}

TEST(LegalizeTest, Atomics) { CheckSpecimens(&Specimen::Atomics, {kI8, kI16, kI32, kI64}); }

TEST(LegalizeTest, Transfers) { CheckSpecimens(&Specimen::Transfers, {kI8}); }

TEST(LegalizeTest, Switches) {
  CheckSpecimens(&Specimen::SwitchOverAll,
                 {kI1, Type::Int(3), kI8, kI16, Type::Int(24), kI32, Type::Int(33), kI64});
}

TEST(LegalizeTest, CompoundBranches) { CheckSpecimens(&Specimen::CompoundBranch, {kI32}); }

}  // namespace
}  // namespace dagd
