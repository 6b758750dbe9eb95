#include "targets/nvptx/selector.h"
#include "targets/nvptx/spaces.h"

namespace dagd::nvptx {
namespace {

constexpr std::string_view kIntConditions[] = {"eq.s", "ne.s", "lt.u", "ge.u", "gt.u",
                                               "le.u", "lt.s", "ge.s", "gt.s", "le.s"};
constexpr std::string_view kFloatConditions[] = {
    "", "eq", "gt", "ge", "lt", "le", "ne", "num", "nan", "equ", "gtu", "geu", "ltu", "leu", "neu"};

}  // namespace

#include "targets/nvptx/select.rules.inc"

void Selector::PutType(Type type) {
  if (type.is_float()) Put(type.element() == kBF16 ? "bf" : "f");
  Put(type.lane_bits() == 16 ? "16" : type.lane_bits() == 32 ? "32" : "64");
  if (type.is_vector()) Put("x2");
}

void Selector::PutMnemonic(std::string_view mnemonic) {
  const Node& root = node(current_);
  for (size_t i = 0; i < mnemonic.size(); ++i) {
    if (mnemonic[i] != '%') {
      code_.text += mnemonic[i];
      continue;
    }
    switch (mnemonic[++i]) {
      case 't':
        PutType(root.type);
        break;
      case 'b':
        PutType(Type::Int(root.type.bits()));
        break;
      case 'o':
        PutType(TypeOf(root.slots[0]));
        break;
      case 'c':
        Put(root.op == Op::kICmp ? kIntConditions[root.imm] : kFloatConditions[root.imm]);
        break;
      case 'r':
        if ((root.flags & kContract) == 0) Put(".rn");
        break;
      default:
        if (subtarget_->flushes_denormals && (root.type == kF32 || TypeOf(root.slots[0]) == kF32)) {
          Put(".ftz");
        }
    }
  }
}

Register Selector::EmitList(Type type, std::string_view mnemonic,
                            std::initializer_list<Value> operands) {
  const Register result = NewRegister(ClassOf(type));
  Begin();
  PutMnemonic(mnemonic);
  code_.text += ' ';
  PutRegister(result);
  for (const Value& operand : operands) {
    Put(", ");
    PutValue(operand);
  }
  End();
  return result;
}

Selector::Value Selector::Imm(int64_t immediate) {
  Value value(kNone);
  value.immediate = immediate;
  return value;
}

// Shift amounts and table indexes have 32 bits, whatever is shifted.
Selector::Value Selector::Amount(NodeId amount) {
  const Node& source = node(amount);
  if (source.op == Op::kConst) return Imm(static_cast<uint32_t>(source.imm));
  if (Is(source.op, kConversion) && source.op != Op::kTrunc && source.op <= Op::kSExt &&
      TypeOf(source.slots[0]) == kI32) {
    return source.slots[0];
  }
  return Convert(amount, RegisterClass::k32);
}

Register Selector::Pack(Type type, Value low, Value high) {
  const Register result = NewRegister(ClassOf(type));
  Begin();
  Put(type.bits() == 32 ? "mov.b32 " : "mov.b64 ");
  PutRegister(result);
  Put(", {");
  PutValue(low);
  Put(", ");
  PutValue(high);
  End("};\n");
  return result;
}

Register Selector::Half(Type type, Register whole, uint64_t index) {
  const Register result = NewRegister(ClassOf(type));
  Begin();
  Put(type.bits() == 16 ? "mov.b32 {" : "mov.b64 {");
  if (index != 0) Put("_, ");
  PutRegister(result);
  Put(index == 0 ? ", _}, " : "}, ");
  PutRegister(whole);
  End();
  return result;
}

Register Selector::FunnelShiftLeft(NodeId high, NodeId low, uint64_t amount) {
  const bool by_word = (amount & 32) != 0;
  const Register top = Half(kI32, high, by_word ? 0 : 1);
  const Register middle = by_word ? Half(kI32, low, 1) : Half(kI32, high, 0);
  const Register bottom = Half(kI32, low, by_word ? 0 : 1);
  const Value bits = Imm(static_cast<int64_t>(amount % 32));
  const Register lower = Emit(kI32, "shf.l.wrap.b32", bottom, middle, bits);
  return Pack(kI64, lower, Emit(kI32, "shf.l.wrap.b32", middle, top, bits));
}

Register Selector::CastSpace(NodeId pointer, uint64_t spaces) {
  const uint32_t from = CastSource(spaces);
  const uint32_t to = CastDestination(spaces);
  if (from == kClusterShared || to == kClusterShared) {
    subtarget_->gpu.Require(90, 78, "a cluster's shared memory");
  }
  const Address object = MatchAddress(*function_, current_, to);
  const bool is_slot = from == kParam && to == kLocal;
  const Register result = NewRegister(RegisterClass::k64);
  Begin();
  if (is_slot || object.is_named) {
    Put("mov");
  } else {
    Put(from == kGeneric ? "cvta.to" : "cvta");
    Put(SpaceSuffix(from == kGeneric ? to : from));
  }
  Put(".u64 ");
  PutRegister(result);
  Put(", ");
  is_slot || object.is_named ? PutName(pointer) : PutRegister(pointer);
  End();
  return result;
}

Register Selector::Allocate(NodeId size, uint64_t align_log2) {
  subtarget_->gpu.Require(0, 73, "a dynamic alloca");
  const Value alignment = Imm(int64_t{1} << std::max<uint64_t>(align_log2, 3));
  return Emit(kI64, "cvta.local.u64", Emit(kI64, "alloca.u64", size, alignment));
}

Register Selector::StackPointer() {
  subtarget_->gpu.Require(0, 73, "llvm.stacksave");
  return Emit(kI64, "stacksave.u64");
}

}  // namespace dagd::nvptx
