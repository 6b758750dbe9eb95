// X86 instruction selection. The patterns are in the .rules files beside this one; the class is
// what they call.
//
// An integer narrower than its register has arbitrary upper bits, but an i1's low byte is 0 or 1.
// Every floating-point value, f80 too, lives in a vector register.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "dagcore/select/selector.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"
#include "targets/x86/abi.h"
#include "targets/x86/function_info.h"
#include "targets/x86/isa/opcodes.h"
#include "targets/x86/subtarget.h"

namespace dagd::x86 {

struct Address {
  Reg base = kNoReg;
  Reg index = kNoReg;
  Location location{};

  Address operator+(int64_t offset) const {
    Address moved = *this;
    moved.location.displacement += static_cast<int32_t>(offset);
    return moved;
  }
};

struct Immediate {
  int64_t value;
};

// Data that an instruction takes from the constant pool, or from a register loaded with it.
struct PoolEntry {
  uint32_t index;
};

// A node becomes a register, or an immediate or memory where the instruction has such a form.
struct Operand {
  enum class Kind : uint8_t { kNode, kRegister, kImmediate, kAddress, kPool };

  // NOLINTBEGIN(google-explicit-constructor): rules pass these bare.
  Operand(NodeId id) : kind(Kind::kNode), value(id) {}
  Operand(Reg reg) : kind(Kind::kRegister), value(reg) {}
  Operand(Immediate immediate) : kind(Kind::kImmediate), value(immediate.value) {}
  Operand(const Address& address) : kind(Kind::kAddress), address(address) {}
  Operand(PoolEntry entry) : kind(Kind::kPool), value(entry.index) {}
  // NOLINTEND(google-explicit-constructor)

  Kind kind;
  int64_t value = 0;
  Address address;
};

inline constexpr Address kReturnAddressSlot = {
    .location = {.displacement = -8, .anchor = Anchor::kIncomingArguments}};
inline constexpr Type kXmmType = Type::Vector(kI32, 4);

// A vector of the same size with other lanes.
constexpr Type Lanes(Type type, Type lane) { return Type::Vector(lane, type.bits() / lane.bits()); }

// For lanes of 8, 16, 32 and 64 bits.
constexpr uint16_t ByLane(Type type, std::array<uint16_t, 4> opcodes) {
  return opcodes[std::countr_zero(type.lane_bits() / 8)];
}

class X86Selector final : public Selector {
 public:
  void Run(Function& function, const ControlFlow& flow, const X86Subtarget& subtarget,
           SelectedCode& code, FunctionInfo& info);

  // The frame object that the over-aligned ones lie in, and where each does after its aligned
  // start.
  struct AlignedArea {
    uint32_t object = kNone;
    uint32_t alignment = 0;
    std::span<const uint32_t> offsets;
  };
  AlignedArea aligned_area() const {
    if (aligned_area_object_ == kNone) return {};
    return {aligned_area_object_, aligned_area_alignment_, aligned_offsets_};
  }

 private:
  friend class AsmSelector;
  friend class IntrinsicSelector;
  friend class PackSelector;
  friend class ShuffleSelector;

  Reg SelectNode(NodeId id) override;
  void SelectEntry(BlockId block) override;
  Reg SelectPhiInput(NodeId id) override;
  VirtualRegister RegisterFor(Type type) const override;

  // The rule files.
  uint32_t MatchInteger(const NodeSpec& root);
  uint32_t MatchFloat(const NodeSpec& root);
  uint32_t MatchVector(const NodeSpec& root);
  uint32_t MatchEffect(const NodeSpec& root);
  uint32_t MatchCondition(const NodeSpec& root);  // Sets the flags, and returns a Condition.

  // operands.cc
  // With AVX, the size of `type` picks the instruction's form. Returns what it defines.
  template <typename... Operands>
  Reg Emit(Type type, uint16_t opcode, const Operands&... operands) {
    return EmitList(type, opcode, {Operand(operands)...});
  }
  Reg EmitList(Type type, uint16_t opcode, std::span<const Operand> operands);
  Reg EmitList(Type type, uint16_t opcode, std::initializer_list<Operand> operands) {
    return EmitList(type, opcode, std::span(operands.begin(), operands.size()));
  }
  uint16_t FormFor(Type type, uint16_t opcode) const;
  bool TryFold(Inst& inst, uint32_t source, const Operand& operand);
  Inst& AppendPseudo(uint16_t opcode);
  Reg R(const Operand& operand);
  Reg CopyTo(Reg physical, const Operand& operand);
  Reg CopyFrom(Reg physical, Type type);
  static Immediate Imm(uint64_t value) { return {static_cast<int64_t>(value)}; }
  static Reg Done() { return kNoReg; }
  bool IsFoldableLoad(NodeId id) const;
  // Whether an instruction may overwrite its register without a copy, as far as is known.
  bool IsSpare(NodeId id) const {
    return Is(node(id).op, kFloating) || (!IsDemanded(id) && !IsFoldableLoad(id));
  }
  bool FitsImmediate(NodeId id) const;
  int64_t Signed(NodeId constant) const {
    return SignExtend(node(constant).imm, TypeOf(constant).lane_bits());
  }

  // constants.cc
  // The one instruction that makes the node anywhere, if there is one.
  bool Materialize(NodeId id, Inst& inst, VirtualRegister& info);
  static void MaterializeInteger(uint64_t value, Inst& inst, VirtualRegister& info);
  void MaterializePool(PoolEntry entry, Inst& inst, VirtualRegister& info) const;
  bool MaterializeAddress(NodeId id, int64_t offset, Inst& inst);
  bool IsPoolConstant(NodeId id) const;
  PoolEntry PoolConstantOf(NodeId id);
  PoolEntry Pool(std::string_view bytes);
  PoolEntry Splat(Type type, uint64_t lane);  // At least 16 bytes.
  PoolEntry SignBits(Type type, bool inverted = false);
  Reg Integer(uint64_t value);
  Reg Undefined(Type type);

  // address.cc
  struct AddressParts;
  bool MatchAddress(NodeId id, AddressParts& parts, int depth) const;
  bool IsWorthFolding(NodeId id, const AddressParts& parts) const;
  Address Complete(const AddressParts& parts);
  Address AddressOf(NodeId id);
  Address Mem(const NodeSpec& access);  // Of a load, store or atomic.
  Address Mem(NodeId access) { return Mem(graph().spec(access)); }
  static Address FrameSlot(uint32_t object) {
    return {.location = {.index = object, .anchor = Anchor::kFrameObject}};
  }
  Address Scratch();
  uint32_t TryLea(Type type);
  Reg Lea(Type type, const Address& address);
  Reg TimesPlus(Type type, Reg scaled, uint64_t scale, Reg added);
  bool IsLocalSymbol(const Node& symbol) const;
  bool IsOverAligned(const Node& frame_address) const;
  void PlaceOverAlignedObjects();
  Reg ThreadLocalAddress(uint32_t index);

  // integer.cc
  Condition Flags(NodeId condition);  // One that a single instruction can test.
  Condition BranchFlags(NodeId condition);
  static uint32_t ConditionFor(uint64_t cond);
  uint32_t TestZero(NodeId value, Condition condition);
  uint32_t Overflow(const NodeSpec& root, Op op, uint16_t opcode, Condition condition);
  Reg SetCarry(NodeId condition);
  Reg SetFrom(Condition condition);
  Reg ConditionalMove(Type type, NodeId condition, NodeId if_true, NodeId if_false);
  Reg ZeroExtend(const Operand& operand, uint32_t from_bits);
  Reg SignExtendTo(Type type, const Operand& operand, uint32_t from_bits);
  NodeId ShiftAmount(NodeId amount, uint32_t mask) const;
  Reg Count(NodeId amount, uint32_t bits);
  Reg Untied(Reg sum);
  Reg Repeated(Reg result);
  uint32_t MultiplyByConstant(Type type, NodeId value, uint64_t factor);
  NodeId Sibling(Op op, std::span<const NodeId> operands) const;
  uint32_t WideOperation(const NodeSpec& root, uint16_t opcode, Reg result, Op other_half);

  // effect.cc
  Reg Load(Type type, const Address& address);
  Reg Store(Type type, const Address& address, const Operand& value);
  bool IsUpdateOf(const NodeSpec& store, NodeId load) const;
  Reg Branch(NodeId condition);
  Reg JumpTable(NodeId index, uint64_t table);
  Reg IndirectJump(const Operand& target);
  Reg Allocate(NodeId size, uint64_t align_log2);
  Reg FrameChain(uint64_t depth);
  Reg Prefetch(NodeId address, uint64_t write, uint64_t locality);

  // masks.cc
  bool IsMadeInMaskRegister(NodeId mask) const;
  uint32_t ComparedPart(NodeId mask) const;
  Reg CompareToMask(Type type, const Operand& left, const Operand& right, uint64_t cond,
                    bool narrows = false);
  Reg BitsToMask(NodeId bits);
  Reg SetMask(NodeId mask, bool is_exact = false);
  Reg MaskBits(NodeId vector);
  Reg LoadUnderMask(Type type, const NodeSpec& load, NodeId other);
  Reg StoreUnderMask(Type type, const NodeSpec& store, NodeId value);
  Reg MaskToLanes(Type type);
  Reg BlendByMask(Type type, const Operand& if_true, const Operand& if_false);

  // gathers.cc
  Reg AccessLanes(Type type, uint16_t opcode, const Address& address, Type indexes, NodeId value,
                  NodeId vector_mask);
  Address LaneAddresses(NodeId& addresses);
  Reg GatherOrScatter(const NodeSpec& root);

  // calls.cc
  void SelectArguments();
  bool IsWin64() const { return function().signature().convention == CallingConvention::kWin64; }
  void SaveVariadicRegisters();
  Reg StartVaList(NodeId list);
  Reg SelectCall(NodeId id, bool is_tail);
  void PassStackArguments(NodeId id, const CallLayout& layout, bool is_tail);
  Reg ResultAddress();
  bool ReturnsAddress() const;
  Address ResultBuffer(NodeId call);
  std::span<const std::pair<Reg, Reg>> ForwardedRegisters();
  Type KeptVectorType() const;
  std::span<const std::pair<Reg, Reg>> KeptVectors(RegMask results);
  void TakeResults(NodeId call);
  Reg SelectReturn(const NodeSpec& root);
  NodeId TailCallBefore(NodeId id);
  Operand Extended(NodeId value, const Param& param, const Part& part);
  void CopyBytes(const Address& to, const Address& from, uint32_t size);

  // x87.cc
  Reg PushX87(NodeId id, int depth = 0);
  void ComputeX87(const NodeSpec& spec, int depth);
  Reg PopX87(Type type);
  Reg X87(const NodeSpec& root);
  Reg StoreX87(const NodeSpec& root);
  Reg X87ToInteger(NodeId value);
  void CompareX87(NodeId left, NodeId right, bool signaling);

  // float.cc
  bool IsNan(NodeId constant) const;
  uint32_t CompareFloats(const NodeSpec& root);
  Reg CompareFloatsToMask(Type type, NodeId left, NodeId right, uint64_t cond);
  Reg CompareLanes(Type type, NodeId left, NodeId right, uint64_t cond);
  Reg VectorMoveIf(Type type, NodeId condition, NodeId if_true, NodeId if_false);

  // vector.cc
  Reg Bitwise(Type type, uint16_t opcode, const Operand& left, const Operand& right);
  Reg Blend(Type type, const Operand& mask, const Operand& if_true, const Operand& if_false);
  Reg ToVector(NodeId scalar);
  Reg Broadcast(Type type, NodeId scalar);
  Reg BuildVector(Type type, std::span<const NodeId> lanes);
  Reg InsertLane(Type type, Reg vector, NodeId scalar, uint32_t lane);
  Reg ExtractLane(Type type, Reg vector, uint32_t lane);
  Reg Subvector(Type from, Reg vector, uint32_t bits, uint32_t first_bit);
  Reg Concat(Type type, Reg low, Reg high);
  Reg ShiftEachLane(const NodeSpec& root, uint16_t opcode);
  Reg MultiplyQuadwords(Type type, NodeId left, NodeId right);
  Reg MultiplyDoublewords(Type type, uint16_t opcode, NodeId left, NodeId right, uint32_t half);
  Reg CountBits(Type type, NodeId value);
  Reg MultiplyWords(Type type, NodeId left, NodeId right);
  bool FitsLanes(NodeId id, uint32_t bits) const;
  NodeId NarrowLoad(NodeId vector, uint32_t bits) const;
  bool HasWordLanes(Type type) const { return type.bits() < 512 || has.avx512bw; }

  // narrowing.cc
  uint32_t TryPack(const NodeSpec& root);
  bool HasZeroHighHalves(NodeId id) const;
  bool HasSignedLowHalves(NodeId id) const;  // Each lane is its low half, sign-extended.

  // shuffle.cc. In a mask -1 is undefined.
  Reg Shuffle(Type type, const Operand& a, const Operand& b, std::span<const int32_t> mask);
  Reg Shuffle(const NodeSpec& root) {
    return Shuffle(root.type, root.operands[0], root.operands[1],
                   function().shuffle_mask(root.type, root.imm));
  }

  // intrinsics.cc
  Reg SelectIntrinsic(const NodeSpec& root);
  Reg TakeCondition(Condition condition, Type type);
  Reg TakeRdxAndRax();

  // machine_state.cc
  Reg SelectMachineState(const NodeSpec& root);
  Reg CompareAndExchangePair(const NodeSpec& root);
  Reg TranslateRounding(const Operand& mode, uint64_t table);
  Reg GetRounding();
  Reg SetRounding(NodeId mode);
  Reg InitTrampoline(const NodeSpec& root);
  Reg NamedRegister(std::string_view name);
  void AppendSequence(std::string_view text, RegMask reads, RegMask writes);
  Reg BuiltinJump(NodeId buffer, bool sets);
  Reg FloatEnvironment(std::string_view name, const NodeSpec& root);

  // inline_asm.cc
  Reg SelectAsm(NodeId id);
  void TakeAsmResults(NodeId id);

  const X86Subtarget* subtarget_ = nullptr;
  Features has;  // NOLINT(readability-identifier-naming): reads as a guard.
  FunctionInfo* info_ = nullptr;
  CallLayout own_layout_;
  bool starts_va_list_ = false;
  CallLayout call_layout_;
  llvm::StringMap<uint32_t> pool_indexes_;
  uint32_t scratch_object_ = kNone;
  uint32_t save_area_object_ = kNone;
  llvm::DenseMap<NodeId, uint32_t> result_buffers_;
  NodeId tail_call_ = kNone;
  // These are made at their first use, and defined at the function's entry.
  Reg result_address_ = kNoReg;
  std::vector<std::pair<Reg, Reg>> forwarded_registers_;  // Physical, and virtual.
  std::vector<std::pair<Reg, Reg>> kept_vectors_;
  Reg aligned_area_ = kNoReg;
  uint32_t aligned_area_object_ = kNone;
  uint32_t aligned_area_alignment_ = 0;
  std::vector<uint32_t> aligned_offsets_;
  // The other result of a division or multiplication, which an earlier node is to deliver.
  std::vector<std::pair<NodeId, Reg>> other_halves_;
};

}  // namespace dagd::x86
