#include "dagcore/debug/value_locator.h"

#include <algorithm>
#include <bit>

#include "dagcore/debug/bytes.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/BinaryFormat/Dwarf.h"

namespace dagd {
namespace {

namespace dw = llvm::dwarf;
using Kind = TrackedValue::Kind;

constexpr int kMaxRecipeSize = 24;

bool IsGeneral(Place place) { return place < kBankSize; }

unsigned OperationOf(const TrackedValue& value) {
  constexpr std::array kConditions = {dw::DW_OP_eq, dw::DW_OP_ne, dw::DW_OP_lt, dw::DW_OP_ge,
                                      dw::DW_OP_gt, dw::DW_OP_le, dw::DW_OP_lt, dw::DW_OP_ge,
                                      dw::DW_OP_gt, dw::DW_OP_le};
  // clang-format off
  switch (value.op) {
    case Op::kAdd: return dw::DW_OP_plus;
    case Op::kSub: return dw::DW_OP_minus;
    case Op::kMul: return dw::DW_OP_mul;
    case Op::kAnd: return dw::DW_OP_and;
    case Op::kOr: return dw::DW_OP_or;
    case Op::kXor: return dw::DW_OP_xor;
    case Op::kShl: return dw::DW_OP_shl;
    case Op::kLShr: return dw::DW_OP_shr;
    case Op::kAShr: return dw::DW_OP_shra;
    default: return kConditions[value.imm];
  }
  // clang-format on
}

// What an operation needs of the bits above its first operand's.
Extension ExtensionFor(const TrackedValue& value) {
  if (value.op == Op::kICmp) {
    return IsSigned(static_cast<IntCond>(value.imm)) ? Extension::kSign : Extension::kZero;
  }
  if (value.op == Op::kAShr || value.op == Op::kSExt) return Extension::kSign;
  return value.op == Op::kLShr || value.op == Op::kZExt ? Extension::kZero : Extension::kAny;
}

}  // namespace

void ValueLocator::Prepare(Function& function, std::span<const Reg> registers,
                           const MachinePlaces& machine, ValueFlow& flow) {
  tracking_ = &function.tracking;
  machine_ = &machine;
  flow_ = &flow;
  is_dwarf4_ = (function.header.has_debug_info & kNoteForDwarf4) != 0;
  const Graph& graph = function.graph;
  kept_.resize(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    kept_[id] = IsVirtual(registers[id]) || graph[id].op == Op::kArgument ? id : kNone;
  }
  FollowValues(function, graph, graph, kept_);

  llvm::SmallDenseMap<std::pair<uint32_t, uint32_t>, uint32_t, 16> whole_parts;
  const auto parts = Slice(function.parts, function.signature().parts);
  for (uint32_t i = 0; i < parts.size(); ++i) {
    if (parts[i].pieces == 1) whole_parts[{parts[i].param, parts[i].offset}] = i;
  }
  machine_values_.clear();
  for (const TrackedValue& value : tracking_->values) {
    uint32_t part = kNone;
    Reg reg = kNoReg;
    if (value.kind == Kind::kArgument) part = whole_parts.lookup_or({value.a, value.b}, kNone);
    if (value.kind == Kind::kNode) {
      reg = registers[value.a];
      if (graph[value.a].op == Op::kArgument) part = graph[value.a].imm;
    }
    if (part != kNone && (machine.arguments[part].reg != kNoReg || !machine.overwrites_arguments)) {
      machine_values_.push_back(flow.ArgumentValue(part));
    } else {
      machine_values_.push_back(IsVirtual(reg) ? IndexOf(reg) : kNone);
    }
  }
}

const ArgumentPlace* ValueLocator::ArgumentOf(ValueId value) const {
  const ValueId first = flow_->ArgumentValue(0);
  return value >= first ? &machine_->arguments[value - first] : nullptr;
}

Recipe ValueLocator::Plan(Range tracked) {
  Recipe recipe{.tracked = tracked};
  int budget = kMaxRecipeSize;
  for (const uint32_t value : Slice(tracking_->operands, tracked)) Collect(value, recipe, budget);
  for (uint32_t i = 0; i < recipe.count && recipe.is_possible; ++i) {
    flow_->Want(recipe.values[i]);
    recipe.signature |= ValueFlow::SignatureOf(recipe.values[i]);
  }
  return recipe;
}

void ValueLocator::Collect(uint32_t tracked, Recipe& recipe, int& budget) const {
  const TrackedValue& value = tracking_->values[tracked];
  if (--budget >= 0 && (value.kind == Kind::kOperation || value.kind == Kind::kParts)) {
    if (value.a != kNone) Collect(value.a, recipe, budget);
    if (value.b != kNone) Collect(value.b, recipe, budget);
    return;
  }
  const ValueId id = machine_values_[tracked];
  if (budget < 0 || id == kNone || recipe.count == Recipe::kMaxValues) {
    recipe.is_possible = false;
    return;
  }
  const ArgumentPlace* argument = ArgumentOf(id);
  if (argument == nullptr || argument->reg != kNoReg) recipe.values[recipe.count++] = id;
}

// The place that is likely to last longest makes for the fewest ranges.
bool ValueLocator::Choose(const Recipe& recipe, Recipe::Choice& choice) const {
  choice.fill(kNone);
  for (uint32_t i = 0; i < recipe.count; ++i) {
    const ValueFlow::Places& places = flow_->places(recipe.values[i]);
    const RegMask lasting = places.registers & machine_->callee_saved;
    if (places.slots[0] != kNone) {
      choice[i] = places.slots[0];
    } else if (places.registers != 0) {
      choice[i] = std::countr_zero(lasting != 0 ? lasting : places.registers);
    } else if (const ArgumentPlace* argument = ArgumentOf(recipe.values[i]);
               argument != nullptr && IsGeneral(NumberOf(argument->reg))) {
      choice[i] = Recipe::kOnEntry;
    } else {
      return false;
    }
  }
  return recipe.is_possible;
}

bool ValueLocator::Describe(const Recipe& recipe, const Recipe::Choice& choice, std::string& out) {
  recipe_ = &recipe;
  choice_ = &choice;
  const size_t start = out.size();
  for (const uint32_t tracked : Slice(tracking_->operands, recipe.tracked)) {
    code_.clear();
    const Result result = Write(tracked);
    if (!result.is_possible) {
      out.resize(start);
      return false;
    }
    ValueLocation{result.form, result.bytes, code_}.Serialize(out);
  }
  return true;
}

ValueLocator::Result ValueLocator::Write(uint32_t tracked) {
  const TrackedValue& value = tracking_->values[tracked];
  if (value.kind == Kind::kOperation) return WriteOperation(value);
  if (value.kind == Kind::kParts) return WriteParts(value);
  return WriteMachineValue(machine_values_[tracked], value.type);
}

ValueLocator::Result ValueLocator::WriteMachineValue(ValueId value, Type type) {
  const auto bytes = static_cast<uint8_t>(std::min(type.bytes(), flow_->bytes(value)));
  const ArgumentPlace* argument = ArgumentOf(value);
  if (argument != nullptr && argument->reg == kNoReg) {
    PushCfaOffset(argument->cfa_offset);
    return {argument->is_address ? Form::kComputed : Form::kMemory, bytes};
  }
  const Place place =
      (*choice_)[std::ranges::find(recipe_->values, value) - recipe_->values.begin()];
  if (place == Recipe::kOnEntry) {
    AppendByte(is_dwarf4_ ? dw::DW_OP_GNU_entry_value : dw::DW_OP_entry_value, code_);
    AppendByte(1, code_);
    AppendRegister(machine_->dwarf_numbers[NumberOf(argument->reg)], code_);
    return {};
  }
  if (IsGeneral(place)) {
    AppendByte(machine_->dwarf_numbers[place], code_);
    return {Form::kRegister};
  }
  if (IsRegisterPlace(place)) {
    AppendRegister(machine_->dwarf_numbers[place], code_);
    return {Form::kVector};
  }
  if (!PushFrameAddress(place - kNumPhysical)) return kImpossible;
  if (bytes == type.bytes()) return {Form::kMemory, bytes};
  // The register's upper half was zero, and was not spilled.
  return type.is_scalar_int() && ValueLocation{Form::kMemory, bytes}.AppendValue(code_)
             ? Result{}
             : kImpossible;
}

ValueLocator::Result ValueLocator::WriteOperation(const TrackedValue& value) {
  switch (value.op) {
    case Op::kConst:
      AppendConstant(value.imm, code_);
      return {};
    case Op::kFrameAddress:
      return PushFrameAddress(value.imm) ? Result{} : kImpossible;
    case Op::kLoad:
      if (!Push(value.a, Extension::kAny)) return kImpossible;
      return {Form::kMemory, static_cast<uint8_t>(value.type.bytes())};
    case Op::kFreeze:
    case Op::kBitcast:
    case Op::kTrunc: {
      Result result = Write(value.a);
      result.bytes = std::min<uint32_t>(result.bytes, value.type.bytes());
      return value.op == Op::kTrunc && result.form == Form::kPieces ? kImpossible : result;
    }
    case Op::kAnyExt:
    case Op::kZExt:
    case Op::kSExt:
      return Push(value.a, ExtensionFor(value)) ? Result{} : kImpossible;
    default:
      break;
  }
  const Extension extension = ExtensionFor(value);
  const bool is_shift = value.op == Op::kShl || value.op == Op::kLShr || value.op == Op::kAShr;
  // DWARF compares whole words only as signed.
  if (value.op == Op::kICmp && value.imm > kNe && extension == Extension::kZero &&
      tracking_->values[value.a].type.bits() == 64) {
    return kImpossible;
  }
  if (!Push(value.a, extension) || !Push(value.b, is_shift ? Extension::kZero : extension)) {
    return kImpossible;
  }
  AppendByte(OperationOf(value), code_);
  return {};
}

ValueLocator::Result ValueLocator::WriteParts(const TrackedValue& value) {
  if (value.b == kNone) {
    Result result = Write(value.a);
    result.bytes = std::min<uint32_t>(result.bytes, value.type.bytes());
    return result;
  }
  for (const TrackedValue* rest = &value;; rest = &tracking_->values[rest->b]) {
    const size_t start = code_.size();
    const Result result = Write(rest->a);
    if (!result.is_possible || result.form == Form::kPieces) return kImpossible;
    ValueLocation{result.form, result.bytes, TakeCode(start)}.AppendLocation(code_);
    AppendPiece(rest->imm, code_);
    if (rest->b == kNone) return {Form::kPieces};
  }
}

bool ValueLocator::Push(uint32_t tracked, Extension extension) {
  const TrackedValue& value = tracking_->values[tracked];
  const bool is_signed = extension == Extension::kSign;
  if (value.kind == Kind::kOperation && value.op == Op::kConst) {
    const bool is_zero_extended = extension == Extension::kZero;
    AppendConstant(is_zero_extended ? value.imm : SignExtend(value.imm, value.type.bits()), code_);
    return true;
  }
  const size_t start = code_.size();
  const Result result = Write(tracked);
  if (!result.is_possible) return false;
  if (result.form != Form::kComputed &&
      !ValueLocation{result.form, result.bytes, TakeCode(start)}.AppendValue(code_)) {
    return false;
  }
  if (extension != Extension::kAny) AppendExtension(value.type.bits(), is_signed, code_);
  return true;
}

bool ValueLocator::PushFrameAddress(uint32_t object) {
  const FramePlace& place = machine_->objects[object];
  if (!place.exists) return false;
  if (place.base == kNoReg) {
    PushCfaOffset(place.offset);
  } else {
    AppendByte(dw::DW_OP_breg0 + machine_->dwarf_numbers[NumberOf(place.base)], code_);
    AppendSleb(place.offset, code_);
  }
  if (place.alignment != 0) {
    AppendConstant(-uint64_t{place.alignment}, code_);
    AppendByte(dw::DW_OP_and, code_);
    AppendByte(dw::DW_OP_plus_uconst, code_);
    AppendUleb(place.inner_offset, code_);
  }
  return true;
}

// Each function's frame base is its CFA.
void ValueLocator::PushCfaOffset(int64_t offset) {
  AppendByte(dw::DW_OP_fbreg, code_);
  AppendSleb(offset, code_);
}

std::string ValueLocator::TakeCode(size_t start) {
  std::string taken = code_.substr(start);
  code_.resize(start);
  return taken;
}

}  // namespace dagd
