#include "dagcore/build/signatures.h"

#include <array>
#include <limits>
#include <utility>

#include "dagcore/build/limits.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Module.h"

namespace dagd {
namespace {

using llvm::Attribute;

CallingConvention ConvertConvention(unsigned convention) {
  switch (convention) {
    case llvm::CallingConv::C:
    case llvm::CallingConv::X86_64_SysV:
    case llvm::CallingConv::PTX_Device:
      return CallingConvention::kC;
    case llvm::CallingConv::Fast:
      return CallingConvention::kFast;
    case llvm::CallingConv::Cold:
      return CallingConvention::kCold;
    case llvm::CallingConv::Tail:
      return CallingConvention::kTail;
    case llvm::CallingConv::PreserveMost:
      return CallingConvention::kPreserveMost;
    case llvm::CallingConv::PreserveAll:
      return CallingConvention::kPreserveAll;
    case llvm::CallingConv::PreserveNone:
      return CallingConvention::kPreserveNone;
    case llvm::CallingConv::Win64:
      return CallingConvention::kWin64;
    case llvm::CallingConv::PTX_Kernel:
      return CallingConvention::kKernel;
    default:
      Unsupported("calling convention " + std::to_string(convention));
  }
}

uint16_t CallFlags(llvm::AttributeSet attributes) {
  constexpr std::array<std::pair<Attribute::AttrKind, SignatureFlag>, 5> kFlags = {{
      {Attribute::ReturnsTwice, kReturnsTwice},
      {Attribute::NoReturn, kNoReturn},
      {Attribute::Cold, kColdCall},
      {Attribute::NoUnwind, kNoUnwind},
      {Attribute::NoCfCheck, kNoCfCheck},
  }};
  uint16_t flags = 0;
  for (const auto& [kind, flag] : kFlags) flags |= attributes.hasAttribute(kind) ? flag : 0;
  return flags;
}

uint16_t FlagOf(Attribute attribute) {
  if (attribute.isStringAttribute()) {
    return attribute.getKindAsString().ends_with(".grid_constant") ? kGridConstant : 0;
  }
  switch (attribute.getKindAsEnum()) {
    case Attribute::ZExt:
      return kZeroExtend;
    case Attribute::SExt:
      return kSignExtend;
    case Attribute::ByVal:
      return kByVal;
    case Attribute::StructRet:
      return kStructReturn;
    case Attribute::InReg:
      return kInReg;
    case Attribute::Nest:
      return kNest;
    case Attribute::NoAlias:
      return kNoAlias;
    case Attribute::ReadOnly:
    case Attribute::ReadNone:
      return kOnlyRead;
    case Attribute::InAlloca:
    case Attribute::Preallocated:
    case Attribute::SwiftSelf:
    case Attribute::SwiftError:
    case Attribute::SwiftAsync:
      Unsupported("parameter attribute " +
                  Attribute::getNameFromAttrKind(attribute.getKindAsEnum()).str());
    default:
      return 0;
  }
}

bool AffectsCode(Attribute::AttrKind kind) {
  switch (kind) {
    case Attribute::Cold:
    case Attribute::Convergent:
    case Attribute::FnRetThunkExtern:
    case Attribute::Hot:
    case Attribute::MinSize:
    case Attribute::Naked:
    case Attribute::NoCfCheck:
    case Attribute::NoImplicitFloat:
    case Attribute::NoRedZone:
    case Attribute::NoReturn:
    case Attribute::NoUnwind:
    case Attribute::NullPointerIsValid:
    case Attribute::OptimizeForSize:
    case Attribute::OptimizeNone:
    case Attribute::StackAlignment:
    case Attribute::StrictFP:
    case Attribute::UWTable:
      return true;
    case Attribute::PresplitCoroutine:
    case Attribute::SafeStack:
    case Attribute::ShadowCallStack:
    case Attribute::SpeculativeLoadHardening:
      Unsupported("function attribute " + Attribute::getNameFromAttrKind(kind).str());
    default:
      return false;
  }
}

}  // namespace

uint32_t SignatureTable::Of(const llvm::Function& function) {
  return Find(function.getFunctionType(), function.getFunctionType(), function.getAttributes(), {},
              function.getCallingConv());
}

llvm::Type* SignatureTable::WithMasksAsBits(llvm::Type* type) {
  llvm::SmallVector<llvm::Type*, 8> members;
  for (llvm::Type* member : type->subtypes()) {
    members.push_back(member->isVectorTy() || type->isFunctionTy() ? WithMasksAsBits(member)
                                                                   : member);
  }
  if (type->isFunctionTy()) {
    return llvm::FunctionType::get(members[0], llvm::ArrayRef(members).drop_front(),
                                   /*isVarArg=*/false);
  }
  if (type->isStructTy()) return llvm::StructType::get(type->getContext(), members);
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  if (vector == nullptr || !type->isIntOrIntVectorTy(1)) return type;
  return llvm::IntegerType::get(type->getContext(), vector->getNumElements());
}

uint32_t SignatureTable::Of(const llvm::CallBase& call) {
  llvm::FunctionType* passed = call.getFunctionType();
  if (call.isInlineAsm()) passed = llvm::cast<llvm::FunctionType>(WithMasksAsBits(passed));
  if (passed->isVarArg()) {
    llvm::SmallVector<llvm::Type*, 8> arguments;
    for (const llvm::Use& argument : call.args()) arguments.push_back(argument->getType());
    passed = llvm::FunctionType::get(call.getType(), arguments, /*isVarArg=*/true);
  }
  const llvm::Function* callee = call.getCalledFunction();
  return Find(call.getFunctionType(), passed, call.getAttributes(),
              callee != nullptr ? callee->getAttributes() : llvm::AttributeList(),
              call.getCallingConv());
}

uint32_t SignatureTable::Find(llvm::FunctionType* declared, llvm::FunctionType* passed,
                              llvm::AttributeList own, llvm::AttributeList callee,
                              unsigned convention) {
  const Key key(passed, own, callee, uint64_t{convention} << 32 | declared->getNumParams());
  auto entry = shapes_.find(key);
  if (entry == shapes_.end()) {
    Shape shape;
    Signature& signature = shape.signature;
    for (uint32_t i = 0; i < passed->getNumParams(); ++i) {
      shape.params.push_back(
          Describe(passed->getParamType(i), own.getParamAttrs(i), callee.getParamAttrs(i)));
      signature.parts.size += AddParts(passed->getParamType(i), i, shape).size;
    }
    signature.params.size = shape.params.size();
    signature.result = Describe(passed->getReturnType(), own.getRetAttrs(), callee.getRetAttrs());
    signature.result_parts = AddParts(passed->getReturnType(), 0, shape);
    signature.fixed_params = declared->getNumParams();
    signature.convention = ConvertConvention(convention);
    signature.flags = (passed->isVarArg() ? kVariadic : 0) | CallFlags(own.getFnAttrs()) |
                      CallFlags(callee.getFnAttrs());
    entry = shapes_.try_emplace(key, std::move(shape)).first;
  }
  Shape& shape = entry->second;
  if (std::exchange(shape.epoch, epoch_) != epoch_) shape.place = Place(shape);
  return shape.place;
}

Param SignatureTable::Describe(llvm::Type* type, llvm::AttributeSet own,
                               llvm::AttributeSet callee) {
  Param param;
  if (type->isVoidTy()) return param;
  types_.Leaves(type);  // Refuses what has no size.
  llvm::MaybeAlign align;
  for (const llvm::AttributeSet attributes : {callee, own}) {
    for (const Attribute attribute : attributes) param.flags |= FlagOf(attribute);
  }
  if (type->isAggregateType()) param.flags |= kAggregate;
  if (type->isPointerTy()) {
    param.flags |= kIsPointer;
    param.space = NarrowSpace(type->getPointerAddressSpace());
  }
  if ((param.flags & kByVal) != 0) {
    type = own.hasAttribute(Attribute::ByVal) ? own.getByValType() : callee.getByValType();
    align = own.getAlignment() ? own.getAlignment() : callee.getAlignment();
  }
  if (callee.getStackAlignment()) align = callee.getStackAlignment();
  if (own.getStackAlignment()) align = own.getStackAlignment();
  const uint64_t size = types_.AllocSize(type);
  CheckLimit(size, std::numeric_limits<int32_t>::max(), "a parameter's size");
  param.size = size;
  param.align_log2 = llvm::Log2(align.value_or(types_.layout().getABITypeAlign(type)));
  return param;
}

Range SignatureTable::AddParts(llvm::Type* type, uint32_t param, Shape& shape) {
  const uint32_t begin = shape.parts.size();
  for (const Leaf& leaf : types_.Leaves(type)) {
    shape.parts.push_back({leaf.type, leaf.type, param, leaf.offset});
  }
  CheckLimit(shape.parts.size(), kMaxFunctionNodes, "a signature's number of values");
  return {begin, static_cast<uint32_t>(shape.parts.size()) - begin};
}

uint32_t SignatureTable::Place(const Shape& shape) {
  Signature& signature = function_->signatures.emplace_back(shape.signature);
  signature.params.begin += function_->params.size();
  signature.parts.begin += function_->parts.size();
  signature.result_parts.begin += function_->parts.size();
  llvm::append_range(function_->params, shape.params);
  llvm::append_range(function_->parts, shape.parts);
  return function_->signatures.size() - 1;
}

uint32_t SignatureTable::OfRoutine(uint32_t pointers, uint16_t flags) {
  Shape shape;
  for (uint32_t i = 0; i < pointers; ++i) {
    shape.params.push_back(
        {kPointer.bytes(), kIsPointer, static_cast<uint8_t>(llvm::Log2_32(kPointer.bytes()))});
    shape.parts.push_back({kPointer, kPointer, i});
  }
  shape.signature = {.params = {0, pointers},
                     .parts = {0, pointers},
                     .result_parts = {pointers, 0},
                     .fixed_params = pointers,
                     .flags = flags};
  return Place(shape);
}

Signature& SignatureTable::Unshare(uint32_t& signature) {
  const Signature copy = function_->signatures[signature];
  signature = function_->signatures.size();
  return function_->signatures.emplace_back(copy);
}

void AppendAttribute(std::string& attributes, llvm::StringRef key, llvm::StringRef value) {
  if (key.contains('\0') || key.contains('=') || value.contains('\0')) {
    Unsupported("an attribute with a null character, or with '=' in its name");
  }
  attributes.append(key).append("=").append(value).push_back('\0');
}

AttributeTable::AttributeTable(const llvm::Module& module) {
  llvm::SmallVector<llvm::Module::ModuleFlagEntry> flags;
  module.getModuleFlagsMetadata(flags);
  for (const auto& flag : flags) {
    const llvm::StringRef name = flag.Key->getString();
    if (name.starts_with_insensitive("debug") || name.starts_with_insensitive("dwarf")) continue;
    const std::string key = "module:" + name.str();
    if (const auto* text = llvm::dyn_cast_or_null<llvm::MDString>(flag.Val)) {
      AppendAttribute(module_flags_, key, text->getString());
    } else if (const auto* number =
                   llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(flag.Val)) {
      AppendAttribute(module_flags_, key, std::to_string(number->getLimitedValue()));
    }
  }
}

const FunctionTraits& AttributeTable::Of(const llvm::Function& function) {
  const llvm::AttributeSet attributes = function.getAttributes().getFnAttrs();
  if (const auto entry = traits_.find(attributes); entry != traits_.end()) return entry->second;
  FunctionTraits traits;
  for (const Attribute attribute : attributes) {
    if (attribute.isStringAttribute()) {
      const llvm::StringRef key = attribute.getKindAsString();
      if (key.starts_with("instrument-function-") && key.ends_with("-inlined")) {
        const llvm::StringRef hook = attribute.getValueAsString();
        const bool takes_nothing = hook == "mcount" || hook == "__cyg_profile_func_enter_bare";
        if (!takes_nothing || !key.contains("entry"))
          Unsupported("function attribute " + key.str());
        if (!attributes.hasAttribute(Attribute::Naked)) traits.entry_hook = hook;
      }
      if (key.starts_with("no-builtin")) traits.allows_builtins = false;
      if (key == "disable-tail-calls" && attribute.getValueAsString() == "true") {
        traits.allows_tail_calls = false;
      }
      AppendAttribute(traits.attributes, key, attribute.getValueAsString());
    } else if (AffectsCode(attribute.getKindAsEnum())) {
      AppendAttribute(traits.attributes, Attribute::getNameFromAttrKind(attribute.getKindAsEnum()),
                      attribute.isIntAttribute() ? std::to_string(attribute.getValueAsInt()) : "");
    }
  }
  traits.attributes += module_flags_;
  return traits_[attributes] = std::move(traits);
}

}  // namespace dagd
