// The entries of types, their members and template parameters.
#include "dagcore/debug/bytes.h"
#include "dagcore/dwarf/declarations.h"
#include "dagcore/dwarf/expression.h"
#include "dagcore/support/error.h"
#include "llvm/IR/Constants.h"

namespace dagd::dwarf {
namespace {

using llvm::DINode;
using llvm::dyn_cast;
using llvm::dyn_cast_or_null;

bool IsPointerLike(dw::Tag tag) {
  return tag == dw::DW_TAG_pointer_type || tag == dw::DW_TAG_reference_type ||
         tag == dw::DW_TAG_rvalue_reference_type || tag == dw::DW_TAG_ptr_to_member_type;
}

const llvm::ConstantInt* AsInteger(const llvm::Metadata* metadata) {
  return llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(metadata);
}

void RequireFixedLayout(const llvm::DIType& type) {
  for (const llvm::Metadata* number : {type.getRawSizeInBits(), type.getRawOffsetInBits()}) {
    if (number != nullptr && AsInteger(number) == nullptr) {
      Unsupported("debug info for a type whose size or offset is computed");
    }
  }
}

}  // namespace

bool IsSignedType(const llvm::Metadata* type) {
  for (uint32_t depth = 0; type != nullptr && depth < kMaxScopeDepth; ++depth) {
    if (const auto* basic = dyn_cast<llvm::DIBasicType>(type)) {
      return basic->getSignedness() == llvm::DIBasicType::Signedness::Signed;
    }
    if (const auto* derived = dyn_cast<llvm::DIDerivedType>(type)) {
      if (IsPointerLike(derived->getTag())) break;
      type = derived->getRawBaseType();
    } else {
      const auto* composite = dyn_cast<llvm::DICompositeType>(type);
      if (composite == nullptr || composite->getTag() != dw::DW_TAG_enumeration_type) break;
      type = composite->getRawBaseType();
      if (type == nullptr) return true;
    }
  }
  return false;
}

llvm::ArrayRef<llvm::MDOperand> TypesOf(const llvm::Metadata* subroutine_type) {
  if (subroutine_type == nullptr) return {};
  const llvm::Metadata* types =
      Require<llvm::DISubroutineType>(subroutine_type, "a function's type").getRawTypeArray();
  if (types == nullptr) return {};
  return Require<llvm::MDTuple>(types, "a function's type").operands();
}

void Declarations::AddType(const llvm::DIType& type, DieId die) {
  RequireFixedLayout(type);
  tree_.AddString(dw::DW_AT_name, type.getRawName());
  AddFlags(type.getFlags());
  if (const auto* derived = dyn_cast<llvm::DIDerivedType>(&type)) {
    AddDerivedType(*derived, die);
  } else if (const auto* composite = dyn_cast<llvm::DICompositeType>(&type)) {
    AddCompositeType(*composite, die);
  } else if (llvm::isa<llvm::DISubroutineType>(type)) {
    const auto types = TypesOf(&type);
    const bool is_old_style = types.size() == 2 && types[1] == nullptr;
    tree_.AddFlag(dw::DW_AT_prototyped, !is_old_style && HasPrototypes());
    AddSignature(&type);
    AddParameterTypes(&type, die);
  } else if (type.getMetadataID() == llvm::Metadata::DIBasicTypeKind) {
    AddBasicType(llvm::cast<llvm::DIBasicType>(type));
  } else {
    Unsupported("debug info with a string, subrange or scaled fixed-point type");
  }
}

void Declarations::AddBasicType(const llvm::DIBasicType& type) {
  if (type.getTag() == dw::DW_TAG_unspecified_type) return;
  tree_.AddNumber(dw::DW_AT_encoding, type.getEncoding());
  tree_.AddNumber(dw::DW_AT_byte_size, llvm::divideCeil(type.getSizeInBits(), 8));
  const uint64_t bits = type.getDataSizeInBits();
  if (bits != 0 && bits != type.getSizeInBits()) tree_.AddNumber(dw::DW_AT_bit_size, bits);
}

void Declarations::AddDerivedType(const llvm::DIDerivedType& type, DieId die) {
  const dw::Tag tag = type.getTag();
  tree_.AddReference(tag == dw::DW_TAG_friend ? dw::DW_AT_friend : dw::DW_AT_type,
                     Of(type.getRawBaseType()));
  AddPosition(type.getRawFile(), type.getLine());
  if (type.isStaticMember()) {
    tree_.AddFlag(dw::DW_AT_external);
    tree_.AddFlag(dw::DW_AT_declaration, !type.isForwardDecl());
    AddConstant(type.getRawExtraData(), type.getRawBaseType());
  } else if (tag == dw::DW_TAG_member || tag == dw::DW_TAG_inheritance) {
    AddMember(type);
  } else if (tag == dw::DW_TAG_ptr_to_member_type) {
    tree_.AddReference(dw::DW_AT_containing_type, Of(type.getRawExtraData()));
  } else if (!IsPointerLike(tag) && type.getSizeInBits() != 0) {
    tree_.AddNumber(dw::DW_AT_byte_size, type.getSizeInBits() / 8);
  }
  if (!IsPointerLike(tag)) AddAlignment(type.getAlignInBytes());
  if (const auto space = type.getDWARFAddressSpace())
    tree_.AddNumber(dw::DW_AT_address_class, *space);
  if (tag == dw::DW_TAG_template_alias) AddTemplateParameters(type.getRawExtraData(), die);
  AddAnnotations(type.getRawAnnotations(), die);
}

void Declarations::AddMember(const llvm::DIDerivedType& member) {
  const uint64_t offset = member.getOffsetInBits();
  if (member.isBitField()) {
    tree_.AddNumber(dw::DW_AT_bit_size, member.getSizeInBits());
    tree_.AddNumber(dw::DW_AT_data_bit_offset, offset);
  } else if (member.getTag() == dw::DW_TAG_inheritance && member.isVirtual()) {
    // Here the offset says how many bytes before the virtual table's start the base's own is kept.
    std::string code = {dw::DW_OP_dup, dw::DW_OP_deref};
    AppendConstant(offset, code);
    code += {dw::DW_OP_minus, dw::DW_OP_deref, dw::DW_OP_plus};
    tree_.AddExpression(dw::DW_AT_data_member_location, code);
  } else {
    tree_.AddNumber(dw::DW_AT_data_member_location, offset / 8);
  }
}

void Declarations::AddCompositeType(const llvm::DICompositeType& type, DieId die) {
  const dw::Tag tag = type.getTag();
  if (type.getRawDataLocation() != nullptr || type.getRawRank() != nullptr ||
      type.getRawAllocated() != nullptr || type.getRawAssociated() != nullptr) {
    Unsupported("debug info for an array with a descriptor");
  }
  if (tag == dw::DW_TAG_variant_part) {
    AddVariantPart(type, die);
    return;
  }
  AddTypeReference(type.getRawBaseType());
  const bool has_size = tag == dw::DW_TAG_array_type
                            ? type.isVector()
                            : !type.isForwardDecl() || tag == dw::DW_TAG_enumeration_type;
  if (has_size) tree_.AddNumber(dw::DW_AT_byte_size, type.getSizeInBits() / 8);
  if (!type.isForwardDecl()) AddPosition(type.getRawFile(), type.getLine());
  AddAlignment(type.getAlignInBytes());
  tree_.AddReference(dw::DW_AT_containing_type, Of(type.getRawVTableHolder()));
  AddTemplateParameters(type.getRawTemplateParams(), die);
  ForEach<DINode>(type.getRawElements(),
                  [&](const DINode& element) { AddElement(element, type, die); });
  AddAnnotations(type.getRawAnnotations(), die);
}

void Declarations::AddElement(const DINode& element, const llvm::DICompositeType& type, DieId die) {
  const dw::Tag tag = element.getTag();
  const auto* derived = dyn_cast<llvm::DIDerivedType>(&element);
  if (const auto* enumerator = dyn_cast<llvm::DIEnumerator>(&element)) {
    MakeOpen(tag, die);
    tree_.AddString(dw::DW_AT_name, enumerator->getRawName());
    const bool is_signed =
        type.getRawBaseType() != nullptr ? IsSignedType(&type) : !enumerator->isUnsigned();
    AddConstant(dw::DW_AT_const_value, enumerator->getValue(), is_signed);
  } else if (const auto* range = dyn_cast<llvm::DISubrange>(&element)) {
    MakeOpen(tag, die);
    AddBound(dw::DW_AT_lower_bound, range->getRawLowerBound());
    AddBound(dw::DW_AT_count, range->getRawCountNode());
    AddBound(dw::DW_AT_upper_bound, range->getRawUpperBound());
    AddBound(dw::DW_AT_byte_stride, range->getRawStride());
  } else if (derived != nullptr && !derived->isStaticMember() &&
             (tag == dw::DW_TAG_member || tag == dw::DW_TAG_inheritance ||
              tag == dw::DW_TAG_friend)) {
    AddType(*derived, MakeOpen(tag, die));
  } else if (tag == dw::DW_TAG_variant_part) {
    // It stands where it is listed, whatever scope it names.
    const auto [entry, is_new] = dies_.try_emplace({&element, 0});
    if (is_new) unfilled_.emplace_back(&element, entry->second = tree_.Make(tag, die));
  } else {
    unit_ = tree_.UnitOf(die);
    Of(&element);
  }
}

void Declarations::AddVariantPart(const llvm::DICompositeType& part, DieId die) {
  const auto* discriminant = dyn_cast_or_null<llvm::DIDerivedType>(part.getRawDiscriminator());
  if (discriminant != nullptr) {
    const DieId member = tree_.Make(dw::DW_TAG_member, die);
    tree_.AddReference(dw::DW_AT_discr, member);
    Open(member);
    AddType(*discriminant, member);
  }
  ForEach<llvm::DIDerivedType>(part.getRawElements(), [&](const llvm::DIDerivedType& member) {
    const DieId variant = MakeOpen(dw::DW_TAG_variant, die);
    if (const llvm::ConstantInt* value = AsInteger(member.getRawExtraData())) {
      const bool is_signed =
          discriminant != nullptr && IsSignedType(discriminant->getRawBaseType());
      AddConstant(dw::DW_AT_discr_value, value->getValue(), is_signed);
    } else if (member.getRawExtraData() != nullptr) {
      Unsupported("debug info for a variant with a list of discriminants");
    }
    AddType(member, MakeOpen(dw::DW_TAG_member, variant));
  });
}

void Declarations::AddBound(dw::Attribute attribute, const llvm::Metadata* bound) {
  if (const llvm::ConstantInt* number = AsInteger(bound)) {
    const bool is_default = attribute == dw::DW_AT_count
                                ? number->isMinusOne()
                                : attribute == dw::DW_AT_lower_bound && number->isZero();
    if (!is_default) AddConstant(attribute, number->getValue(), attribute != dw::DW_AT_count);
  } else if (const auto* expression = dyn_cast_or_null<llvm::DIExpression>(bound)) {
    std::string code;
    if (!expression->isValid() ||
        AppendExpression(*expression, {}, true, code) != Outcome::kMemory) {
      Unsupported("debug info for an array with this bound");
    }
    tree_.AddExpression(attribute, code);
  } else {
    tree_.AddReference(attribute, Of(bound));
  }
}

void Declarations::AddSignature(const llvm::Metadata* type) {
  const auto types = TypesOf(type);
  if (!types.empty()) AddTypeReference(types[0]);
  const unsigned convention =
      type != nullptr ? llvm::cast<llvm::DISubroutineType>(type)->getCC() : 0;
  if (convention > dw::DW_CC_normal) tree_.AddNumber(dw::DW_AT_calling_convention, convention);
}

// The parent is still open.
void Declarations::AddParameterTypes(const llvm::Metadata* type, DieId parent) {
  const auto types = TypesOf(type);
  for (size_t i = 1; i < types.size(); ++i) {
    if (types[i] == nullptr) {
      tree_.Make(dw::DW_TAG_unspecified_parameters, parent);
      continue;
    }
    const auto& parameter = Require<llvm::DIType>(types[i], "a parameter's type");
    const DieId die = tree_.Make(dw::DW_TAG_formal_parameter, parent);
    if (i == 1 && parameter.isObjectPointer()) tree_.AddReference(dw::DW_AT_object_pointer, die);
    Open(die);
    AddTypeReference(&parameter);
    tree_.AddFlag(dw::DW_AT_artificial, parameter.isArtificial());
  }
}

void Declarations::AddTemplateParameters(const llvm::Metadata* parameters, DieId parent,
                                         bool in_pack) {
  ForEach<llvm::DITemplateParameter>(parameters, [&](const llvm::DITemplateParameter& parameter) {
    const DieId die = MakeOpen(parameter.getTag(), parent);
    tree_.AddString(dw::DW_AT_name, parameter.getRawName());
    AddTypeReference(parameter.getRawType());
    tree_.AddFlag(dw::DW_AT_default_value, parameter.isDefault() && tree_.version() >= 5);
    const auto* with_value = dyn_cast<llvm::DITemplateValueParameter>(&parameter);
    if (with_value == nullptr) return;
    const llvm::Metadata* value = with_value->getValue();
    if (parameter.getTag() == dw::DW_TAG_GNU_template_parameter_pack) {
      if (in_pack) InvalidDebugInfo("a parameter pack");
      AddTemplateParameters(value, die, /*in_pack=*/true);
    } else {
      tree_.AddString(dw::DW_AT_GNU_template_name, dyn_cast_or_null<llvm::MDString>(value));
      AddConstant(value, parameter.getRawType());
    }
  });
}

bool Declarations::HasPrototypes() const {
  const llvm::DISourceLanguageName language = units_[unit_].node->getSourceLanguage();
  return language.hasVersionedName() ? language.getName() == dw::DW_LNAME_C
                                     : dw::isC(static_cast<dw::SourceLanguage>(language.getName()));
}

}  // namespace dagd::dwarf
