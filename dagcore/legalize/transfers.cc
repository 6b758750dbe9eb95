// memcpy, memmove and memset: a few wide accesses, a library call or a loop.
#include <algorithm>
#include <array>
#include <bit>

#include "dagcore/legalize/steps.h"
#include "llvm/ADT/STLExtras.h"

namespace dagd::legalize {
namespace {

// Wider registers slow some processors down, which a copy does not pay for.
constexpr uint32_t kMaxAccessBytes = 32;

class Transfer {
 public:
  Transfer(Lowering& b, const NodeSpec& spec)
      : b_(b),
        op_(spec.op),
        details_(MemoryTransfer::FromImm(spec.imm)),
        to_{spec.operands[0],
            {.align_log2 = details_.to_align_log2, .space = details_.to_space},
            static_cast<NodeFlags>(spec.flags & kVolatile)},
        from_{spec.operands[1],
              {.align_log2 = details_.from_align_log2, .space = details_.from_space},
              to_.flags},
        size_(spec.operands[2]) {}

  void Expand() {
    const auto known = b_.AsConst(size_);
    if (details_.atomic_element_bytes != 0) {
      ExpandAtomic();
    } else if (known && Plan(*known)) {
      MovePieces();
    } else if (b_.legality().has_runtime_library && details_.must_inline == 0 &&
               details_.to_space == 0 && details_.from_space == 0) {
      CallLibrary();
    } else {
      ExpandAsLoops();
    }
  }

 private:
  struct Piece {
    uint64_t offset;
    Type type;
  };

  uint32_t WidestAccess() const {
    // A target that inlines nothing wants no vectors that the program did not ask for.
    uint32_t bytes = b_.legality().max_inline_accesses == 0 ? kWordBytes : kMaxAccessBytes;
    while (bytes > kWordBytes && !b_.legality().IsLegal(TypeFor(bytes))) bytes /= 2;
    if (b_.legality().allows_misaligned) return bytes;
    uint8_t align_log2 = to_.access.align_log2;
    if (op_ != Op::kMemset) align_log2 = std::min(align_log2, from_.access.align_log2);
    return std::min<uint64_t>(bytes, uint64_t{1} << align_log2);
  }

  static Type TypeFor(uint32_t bytes) {
    return bytes <= kWordBytes ? Type::Int(8 * bytes) : Type::Vector(kI8, bytes);
  }

  // Whether few enough accesses do. The last may overlap the one before it.
  bool Plan(uint64_t size) {
    uint32_t limit = b_.legality().max_inline_accesses;
    if (op_ == Op::kMemset) limit *= 2;
    const bool may_overlap = b_.legality().allows_misaligned && to_.flags == 0;
    const uint32_t widest = WidestAccess();
    for (uint64_t offset = 0; offset < size;) {
      if (pieces_.size() == limit) return false;
      const uint64_t rest = size - offset;
      uint64_t bytes = std::min<uint64_t>(widest, std::bit_floor(rest));
      if (may_overlap && offset != 0 && rest < widest && bytes != rest) {
        bytes *= 2;
        offset = size - bytes;
      }
      pieces_.push_back({offset, TypeFor(bytes)});
      offset += bytes;
    }
    return true;
  }

  NodeId Read(const Place& source, Type type) {
    if (op_ != Op::kMemset) return source.Load(b_, type);
    const NodeId byte = from_.address;
    if (type.is_vector()) return b_.Make(Op::kSplat, type, {byte});
    const Type wide = type == kWord || type == kI8 ? type : kI32;
    const NodeId copies = b_.BinaryImm(Op::kMul, b_.Resize(Op::kZExt, byte, wide), ~0ULL / 0xff);
    return b_.Resize(Op::kZExt, copies, type);
  }

  void MovePieces() {
    Values values;
    const auto store = [&](const Piece& piece, NodeId value) {
      to_.At(b_, piece.offset).Store(b_, value);
    };
    // Loads come first where that is needed, or lets a target with narrow accesses merge them.
    const bool loads_first = op_ == Op::kMemmove || !b_.legality().allows_misaligned;
    for (const Piece& piece : pieces_) {
      values.push_back(Read(op_ == Op::kMemset ? to_ : from_.At(b_, piece.offset), piece.type));
      if (!loads_first) store(piece, values.back());
    }
    if (!loads_first) return;
    for (const auto [piece, value] : llvm::zip(pieces_, values)) store(piece, value);
  }

  // A tail call gives the frame up, so nothing may point into it.
  bool MayTailCall() const {
    const Function& function = b_.function();
    if (!b_.in_tail_position() || !function.frame_objects.empty()) return false;
    // The address of a struct that is returned is itself a result, which the routine would not
    // give.
    const auto by_value = [](const Param& param) {
      return (param.flags & (kByVal | kStructReturn)) != 0;
    };
    return (function.signature().flags & kVariadic) == 0 &&
           llvm::none_of(Slice(function.params, function.signature().params), by_value) &&
           !b_.has_alloca();
  }

  void CallLibrary() {
    const NodeId second =
        op_ == Op::kMemset ? b_.Resize(Op::kZExt, from_.address, kI32) : from_.address;
    CallRuntime(b_, OpName(op_), kNoType, std::array{to_.address, second, size_}, MayTailCall());
  }

  // Moves the bytes from `begin` to `end`, which differ by a multiple of `step`.
  void Loop(NodeId begin, NodeId end, uint32_t step, bool downward) {
    b_.If(b_.Test(kNe, begin, end), {}, [&](Values&) {
      b_.DoWhile({downward ? end : begin}, [&](Values& position) {
        const NodeId next = b_.Offset(position[0], downward ? -int64_t{step} : step);
        const NodeId offset = downward ? next : position[0];
        const Type type = details_.atomic_element_bytes != 0 ? Type::Int(8 * step) : TypeFor(step);
        const NodeId value = Read(op_ == Op::kMemset ? to_ : from_.At(b_, offset, step), type);
        to_.At(b_, offset, step).Store(b_, value);
        position[0] = next;
        return b_.Test(kNe, next, downward ? begin : end);
      });
    });
  }

  // Steps of `step` bytes up to `bulk`, and single bytes from there.
  void Loops(NodeId bulk, uint32_t step) {
    const NodeId zero = b_.Const(kI64, 0);
    const auto run = [&](bool downward) {
      if (downward && bulk != size_) Loop(bulk, size_, 1, downward);
      Loop(zero, bulk, step, downward);
      if (!downward && bulk != size_) Loop(bulk, size_, 1, downward);
    };
    if (op_ != Op::kMemmove) {
      run(false);
      return;
    }
    const auto comparable = [&](const Place& place) {
      if (details_.to_space == details_.from_space || place.access.space == 0) return place.address;
      return b_.Make(Op::kSpaceCast, kPointer, {place.address}, 0,
                     uint64_t{place.access.space} << 32);
    };
    const NodeId source = comparable(from_);
    const NodeId downward = b_.Test(kUlt, source, comparable(to_));
    b_.If(downward, {}, [&](Values&) { run(true); });
    b_.If(b_.Not(downward), {}, [&](Values&) { run(false); });
  }

  void ExpandAsLoops() {
    const uint32_t step = WidestAccess();
    Loops(b_.BinaryImm(Op::kAnd, size_, -uint64_t{step}), step);
  }

  void ExpandAtomic() {
    for (Place* place : {&to_, &from_}) {
      place->access.ordering = Ordering::kRelaxed;
      place->flags = kVolatile;
    }
    Loops(size_, details_.atomic_element_bytes);
  }

  Lowering& b_;
  Op op_;
  MemoryTransfer details_;
  Place to_;
  Place from_;  // For memset, its address is the byte.
  NodeId size_;
  llvm::SmallVector<Piece, 16> pieces_;
};

}  // namespace

NodeId ExpandTransfer(Lowering& b, const NodeSpec& spec) {
  Transfer(b, spec).Expand();
  return b.Undef(kI1);
}

}  // namespace dagd::legalize
