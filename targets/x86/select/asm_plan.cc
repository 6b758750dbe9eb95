#include "targets/x86/select/asm_plan.h"

#include <algorithm>
#include <array>
#include <bit>

#include "dagcore/support/error.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MathExtras.h"
#include "targets/x86/abi.h"

namespace dagd::x86 {
namespace {

using PlaceKind = AsmPlace::Kind;

constexpr size_t kMaxOperands = 1024;
constexpr RegMask kAddressRegisters = BankMask(kGeneralBank) & ~MaskOf(kRsp) & ~MaskOf(kRbp);
constexpr RegMask kFreeToUse = 0xffff'0fc7;  // Those that need no saving.
// An offset from a symbol or a frame object is at most this, as in address.cc.
constexpr int64_t kMaxOffset = 1 << 24;

class Planner {
 public:
  Planner(const Function& function, const X86Subtarget& subtarget, NodeId statement)
      : function_(function),
        subtarget_(subtarget),
        signature_(function.signatures[function.graph[statement].imm]),
        values_(function.graph.operands(statement)) {}

  AsmPlan Run(std::span<const NodeId> results) {
    if (signature_.asm_operands.size > kMaxOperands) {
      Fail(ErrorKind::kLimit, "inline asm has over 1,024 operands and clobbers");
    }
    for (const AsmOperand& source : Slice(function_.asm_operands, signature_.asm_operands)) {
      source.role == AsmRole::kClobber ? AddClobber(source) : AddOperand(source, results);
    }
    read_ = written_ = plan_.clobbers;
    for (PlannedOperand& operand : plan_.operands) {
      if (operand.source.tied_to == kNone) Choose(operand);
    }
    std::ranges::sort(requests_, {}, [](const Request& request) {
      return std::tuple(request.has_way_out, std::popcount(request.allowed),
                        !(request.reads && request.writes), request.operand, request.piece);
    });
    for (const Request& request : requests_) Grant(request);
    for (PlannedOperand& operand : plan_.operands) {
      if (operand.source.tied_to != kNone) Tie(operand);
    }
    StackInputs();
    return std::move(plan_);
  }

 private:
  struct Request {
    PlannedOperand* operand;
    AsmPiece* piece;  // Null for the base of an address.
    RegMask allowed;
    bool reads;
    bool writes;
    bool has_way_out;  // It could go to memory instead.
  };

  const Node& node(NodeId id) const { return function_.graph[id]; }

  [[noreturn]] void Refuse(const PlannedOperand& operand) const {
    std::string text =
        "inline asm constraint '" + std::string(function_.string(operand.source.codes)) + "'";
    if (!operand.pieces.empty())
      text += " for this " + operand.pieces[0].type.ToString() + " operand";
    Unsupported(text);
  }

  void AddClobber(const AsmOperand& source) {
    std::string codes(function_.string(source.codes));
    if (codes.size() == 4 && codes[2] == 'h') codes[2] = 'l';  // "{ah}" is in the same register.
    const AsmConstraint constraint(codes);
    plan_.clobbers |= constraint.registers & ~MaskOf(kRsp);
    if (constraint.x87) plan_.x87_clobbers |= 1U << constraint.x87_depth.value_or(0);
    foreign_taken_.insert(constraint.foreign);
  }

  void AddOperand(const AsmOperand& source, std::span<const NodeId> results) {
    PlannedOperand& operand = plan_.operands.emplace_back(PlannedOperand{
        .source = source, .constraint = AsmConstraint(function_.string(source.codes))});
    foreign_taken_.insert(operand.constraint.foreign);
    if (source.role == AsmRole::kLabel) return;
    if (source.tied_to != kNone) plan_.operands.at(source.tied_to).is_tied = true;
    if (operand.is_output() && !source.indirect) {
      const auto parts = Slice(function_.parts, signature_.result_parts);
      operand.is_read = false;
      do {
        AddPiece(operand, parts[next_result_]).result = next_result_;
        operand.is_read |= results[next_result_++] != kNone;
      } while (next_result_ < parts.size() && parts[next_result_].piece != 0);
      return;
    }
    const auto parts = Slice(function_.parts, signature_.parts);
    for (; next_part_ < parts.size() && parts[next_part_].param == source.index; ++next_part_) {
      AddPiece(operand, parts[next_part_]).value = values_[next_part_];
    }
    if (!source.indirect) return;
    operand.address = operand.pieces[0].value;
    operand.pieces.clear();
    operand.place.bytes = source.pointee.bytes();
    if (!source.pointee.is_none() && subtarget_.legality.IsLegal(source.pointee)) {
      operand.pieces.push_back({source.pointee});
    } else if (source.pointee == kI128) {
      operand.pieces = {{kI64, 0}, {kI64, 8}};
    }
    const uint8_t space = function_.params[signature_.params.begin + source.index].space;
    operand.place.segment = SegmentOf(space);
    if (node(operand.address).type != kPointer) Unsupported("an access through a 32-bit pointer");
  }

  static AsmPiece& AddPiece(PlannedOperand& operand, const Part& part) {
    operand.place.bytes = std::min(part.leaf.bytes(), part.type.bytes());
    const auto offset = static_cast<uint32_t>(operand.pieces.size()) * part.type.bytes();
    return operand.pieces.emplace_back(AsmPiece{part.type, offset});
  }

  void Choose(PlannedOperand& operand) {
    const AsmConstraint& constraint = operand.constraint;
    const bool is_direct_output = operand.is_output() && !operand.source.indirect;
    if (operand.source.role == AsmRole::kLabel) {
      operand.place = {.kind = PlaceKind::kLabel, .value = operand.source.index};
    } else if (constraint.address && !operand.is_output() && !operand.source.indirect) {
      operand.address = operand.pieces[0].value;
      PutInMemory(operand);
    } else if (constraint.flag && is_direct_output && operand.pieces.size() == 1) {
      if (!operand.pieces[0].type.is_scalar_int()) Refuse(operand);
    } else if (operand.source.indirect && constraint.memory && !operand.is_tied) {
      PutInMemory(operand);
    } else if (!TryImmediate(operand) && !TryRegisters(operand) && !TryX87(operand) &&
               !TryForeign(operand)) {
      if (constraint.memory && !is_direct_output) return PutInMemory(operand);
      // Rust names as outputs what it only clobbers.
      if (operand.is_read || !function_.string(operand.source.codes).starts_with('{')) {
        Refuse(operand);
      }
    }
  }

  // Takes a constant off a sum.
  NodeId SplitOffset(NodeId id, int64_t& offset) const {
    const Node& sum = node(id);
    const bool adds = sum.op == Op::kAdd || (sum.op == Op::kOr && (sum.flags & kDisjoint) != 0);
    if (!adds || node(sum.slots[1]).op != Op::kConst) return id;
    const int64_t constant = SignExtend(node(sum.slots[1]).imm, sum.type.lane_bits());
    if (constant <= -kMaxOffset || constant >= kMaxOffset) return id;
    offset = constant;
    return sum.slots[0];
  }

  bool IsLocal(const Node& symbol) const {
    return (function_.symbols[symbol.imm].flags & (kDsoLocal | kExternWeak)) == kDsoLocal;
  }

  // What few instructions take as an immediate goes to a register if it may.
  bool TryImmediate(PlannedOperand& operand) const {
    if (operand.is_output() || operand.source.indirect || operand.pieces.size() != 1) return false;
    const AsmConstraint& constraint = operand.constraint;
    const bool is_anything = constraint.ranges.contains('X');
    const bool has_choice = constraint.registers != 0;
    const Type type = operand.pieces[0].type;
    int64_t offset = 0;
    const Node& value = node(SplitOffset(operand.pieces[0].value, offset));
    if (value.op == Op::kSymbol) {
      if (!constraint.symbol ||
          (has_choice && !is_anything && (subtarget_.is_pic || !IsLocal(value)))) {
        return false;
      }
      operand.place.anchor = Anchor::kSymbol;
      operand.place.index = value.imm;
      operand.place.value = offset;
    } else {
      if (value.op != Op::kConst || type.is_vector()) return false;
      const auto number = constraint.AsImmediate(value.imm + offset, type.bits());
      if (!number || (has_choice && (type.is_float() || !llvm::isInt<32>(*number)))) return false;
      operand.place.value = *number;
    }
    operand.place.kind = PlaceKind::kImmediate;
    return true;
  }

  RegMask Fitting(RegMask allowed, Type type) const {
    if (type.bits() > 64) allowed &= BankMask(kVectorBank);
    if (!subtarget_.has.sse2) allowed &= BankMask(kGeneralBank);
    const RegMask own = allowed & BankMask(IsVectorClass(type) ? kVectorBank : kGeneralBank);
    return own != 0 ? own : allowed;
  }

  void Ask(PlannedOperand& operand, AsmPiece& piece, RegMask allowed, bool has_way_out) {
    const bool reads = !operand.is_output() || operand.is_tied || operand.source.early_clobber;
    requests_.push_back({&operand, &piece, allowed, reads, operand.is_output(), has_way_out});
  }

  // A short vector has been widened, but still fits a general register.
  Type Extent(const PlannedOperand& operand, const AsmPiece& piece) const {
    const bool is_short = piece.type.is_vector() && operand.place.bytes <= 8;
    return is_short ? kF64 : piece.type;
  }

  bool TryRegisters(PlannedOperand& operand) {
    if (operand.pieces.empty()) return false;
    const RegMask allowed =
        Fitting(operand.constraint.registers, Extent(operand, operand.pieces[0]));
    if (std::cmp_less(std::popcount(allowed), operand.pieces.size())) return false;
    const bool is_general =
        operand.pieces[0].type.is_scalar_int() && (allowed & kAddressRegisters) != 0;
    if (operand.pieces.size() > 1 && !is_general) return false;
    operand.place.kind = PlaceKind::kRegister;
    const bool has_way_out =
        operand.constraint.memory && !operand.is_output() && operand.pieces.size() == 1;
    for (AsmPiece& piece : operand.pieces) {
      const RegMask half = MaskOf(piece.offset == 0 ? kRax : kRdx);
      Ask(operand, piece, operand.constraint.is_pair ? half : allowed, has_way_out);
    }
    return true;
  }

  bool TryX87(PlannedOperand& operand) {
    if (!operand.constraint.x87 || operand.pieces.size() != 1 ||
        !llvm::is_contained({kF32, kF64, kF80}, operand.pieces[0].type)) {
      return false;
    }
    operand.place.kind = PlaceKind::kNamed;
    if (operand.is_output()) Stack(operand, x87_outputs_);
    return true;
  }

  bool TryForeign(PlannedOperand& operand) {
    std::string name = operand.constraint.foreign;
    if (name.empty() || operand.pieces.size() != 1) return false;
    const bool is_vector = name[0] != 'k' && name[0] != 'm';
    const RegMask carriers = Fitting(is_vector ? BankMask(kVectorBank) : kAddressRegisters,
                                     Extent(operand, operand.pieces[0]));
    const bool needs_carrier = operand.is_read || operand.is_tied;
    if (needs_carrier && (carriers == 0 || (name[0] != 'm' && !subtarget_.has.avx512)))
      return false;
    if (name == "k" || name == "mm") {
      // k0 cannot mask.
      int number = name == "k" ? 1 : 0;
      while (!foreign_taken_.insert(name + std::to_string(number)).second) ++number;
      if (number > 7) return false;
      name += std::to_string(number);
    }
    operand.place.kind = PlaceKind::kNamed;
    operand.place.name = name;
    if (needs_carrier) Ask(operand, operand.pieces[0], carriers, /*has_way_out=*/false);
    return true;
  }

  void PutInMemory(PlannedOperand& operand) {
    AsmPlace& place = operand.place;
    place.kind = PlaceKind::kMemory;
    const bool has_frame = (plan_.clobbers & MaskOf(kRbp)) == 0;
    if (operand.address == kNone) {
      if (!has_frame) Refuse(operand);
      return;
    }
    const NodeId base = SplitOffset(operand.address, place.value);
    const Node& start = node(base);
    if (start.op == Op::kFrameAddress && has_frame &&
        function_.frame_objects[start.imm].align_log2 <= 4) {
      place.anchor = Anchor::kFrameObject;
      place.index = start.imm;
    } else if (start.op == Op::kSymbol && IsLocal(start)) {
      place.anchor = Anchor::kSymbol;
      place.index = start.imm;
    } else {
      operand.base = base;
      requests_.push_back({&operand, nullptr, kAddressRegisters, true, false, false});
    }
  }

  // Operands share a register only when there is no other, and the cheap ones go first.
  Reg Pick(const Request& request) const {
    RegMask free = request.allowed;
    if (!std::has_single_bit(free)) {
      free &= ~(request.reads ? read_ : 0) & ~(request.writes ? written_ : 0);
    }
    for (const RegMask better : {~(read_ | written_), kFreeToUse}) {
      if ((free & better) != 0) free &= better;
    }
    return free == 0 ? kNoReg : PhysicalReg(std::countr_zero(free));
  }

  void Grant(const Request& request) {
    PlannedOperand& operand = *request.operand;
    if (request.piece == nullptr) {
      const auto same = llvm::find_if(plan_.operands, [&](const PlannedOperand& other) {
        return other.base == operand.base && other.place.reg != kNoReg;
      });
      if (same != plan_.operands.end()) {
        operand.place.reg = same->place.reg;
        return;
      }
    }
    const Reg reg = Pick(request);
    if (reg == kNoReg) {
      if (!request.has_way_out) Unsupported("inline asm that needs more registers than there are");
      return PutInMemory(operand);
    }
    if (request.reads) read_ |= MaskOf(reg);
    if (request.writes) written_ |= MaskOf(reg);
    if (request.piece != nullptr) request.piece->reg = reg;
    if (request.piece == nullptr || request.piece->offset == 0) operand.place.reg = reg;
  }

  void Tie(PlannedOperand& input) {
    const PlannedOperand& output = plan_.operands[input.source.tied_to];
    const uint32_t bytes = input.place.bytes;
    input.place = output.place;
    input.place.bytes = bytes;
    if (output.place.kind == PlaceKind::kMemory) {
      // Only a copy to itself is known not to need a type.
      if (input.pieces.empty() && input.address != output.address) Refuse(input);
      return;
    }
    if (output.place.kind == PlaceKind::kNowhere || input.pieces.empty() ||
        input.pieces.size() > output.pieces.size()) {
      Refuse(input);
    }
    input.constraint.x87 = output.on_x87();
    input.constraint.x87_depth = output.x87_depth;
    for (const auto& [piece, shared] : llvm::zip(input.pieces, output.pieces))
      piece.reg = shared.reg;
  }

  // `taken` has a bit for each depth.
  void Stack(PlannedOperand& operand, uint32_t& taken) const {
    operand.x87_depth = operand.constraint.x87_depth.value_or(std::countr_one(taken));
    if (operand.x87_depth > 7 || (taken >> operand.x87_depth & 1) != 0) Refuse(operand);
    taken |= 1U << operand.x87_depth;
    operand.place.name = "st(" + std::to_string(operand.x87_depth) + ")";
  }

  void StackInputs() {
    uint32_t inputs = 0;
    for (const bool is_fixed : {true, false}) {
      for (PlannedOperand& operand : plan_.operands) {
        if (!operand.is_output() && operand.constraint.x87 &&
            operand.place.kind == PlaceKind::kNamed &&
            operand.constraint.x87_depth.has_value() == is_fixed) {
          Stack(operand, inputs);
        }
      }
    }
    if (!std::has_single_bit(inputs + 1) || !std::has_single_bit(x87_outputs_ + 1)) {
      Unsupported("inline asm that leaves a gap in the x87's stack");
    }
  }

  const Function& function_;
  const X86Subtarget& subtarget_;
  const Signature& signature_;
  std::span<const NodeId> values_;
  AsmPlan plan_;
  std::vector<Request> requests_;
  llvm::StringSet<> foreign_taken_;
  uint32_t next_part_ = 0;
  uint32_t next_result_ = 0;
  uint32_t x87_outputs_ = 0;
  RegMask read_ = 0;
  RegMask written_ = 0;
};

}  // namespace

AsmPlan PlanAsm(const Function& function, const X86Subtarget& subtarget, NodeId statement,
                std::span<const NodeId> results) {
  return Planner(function, subtarget, statement).Run(results);
}

}  // namespace dagd::x86
