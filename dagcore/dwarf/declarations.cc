#include "dagcore/dwarf/declarations.h"

#include <algorithm>

#include "dagcore/build/limits.h"
#include "dagcore/debug/bytes.h"
#include "dagcore/dwarf/expression.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SaveAndRestore.h"

namespace dagd::dwarf {
namespace {

using llvm::DINode;
using llvm::dyn_cast;
using llvm::dyn_cast_or_null;
using llvm::isa;

const llvm::Metadata* ScopeOf(const DINode& node) {
  if (const auto* type = dyn_cast<llvm::DIType>(&node)) return type->getRawScope();
  if (const auto* variable = dyn_cast<llvm::DIVariable>(&node)) return variable->getRawScope();
  if (const auto* block = dyn_cast<llvm::DILexicalBlock>(&node)) return block->getRawScope();
  if (const auto* function = dyn_cast<llvm::DISubprogram>(&node)) {
    return function->getRawDeclaration() != nullptr ? nullptr : function->getRawScope();
  }
  if (const auto* space = dyn_cast<llvm::DINamespace>(&node)) return space->getRawScope();
  if (const auto* import = dyn_cast<llvm::DIImportedEntity>(&node)) return import->getRawScope();
  if (const auto* label = dyn_cast<llvm::DILabel>(&node)) return label->getRawScope();
  if (const auto* module = dyn_cast<llvm::DIModule>(&node)) return module->getRawScope();
  Unsupported("debug info with a " + dw::TagString(node.getTag()).str());
}

dw::Tag TagOf(const DINode& node) {
  const auto* variable = dyn_cast<llvm::DILocalVariable>(&node);
  return variable != nullptr && variable->isParameter() ? dw::DW_TAG_formal_parameter
                                                        : node.getTag();
}

uint64_t FragmentOffset(const llvm::DIExpression* expression) {
  const auto fragment = expression != nullptr ? expression->getFragmentInfo() : std::nullopt;
  return fragment ? fragment->OffsetInBits : 0;
}

}  // namespace

Declarations::Declarations(const ModuleReader& reader, bool whole_module, std::span<Unit> units,
                           DieTree& tree)
    : reader_(reader), whole_module_(whole_module), units_(units), tree_(tree) {
  for (const Unit& unit : units) unit_dies_[unit.node] = tree.Make(dw::DW_TAG_compile_unit, kNone);
  if (whole_module) FindGlobals();
}

void Declarations::FindGlobals() {
  llvm::SmallVector<llvm::DIGlobalVariableExpression*> attached;
  for (const llvm::GlobalVariable& global : reader_.module().globals()) {
    if (global.isDeclarationForLinker()) continue;
    attached.clear();
    global.getDebugInfo(attached);
    for (const llvm::DIGlobalVariableExpression* entry : attached) {
      globals_[entry->getVariable()].push_back({reader_.IndexOf(global), entry->getExpression()});
    }
  }
}

void Declarations::AddListed(DieId unit) {
  const llvm::DICompileUnit& node = *units_[unit].node;
  unit_ = unit;
  ForEach<llvm::DIGlobalVariableExpression>(node.getRawGlobalVariables(), [&](const auto& entry) {
    const llvm::DIExpression* expression = entry.getExpression();
    auto& places = globals_[entry.getVariable()];
    if (expression != nullptr && expression->isConstant() &&
        llvm::none_of(places, [&](const GlobalPlace& place) {
          return FragmentOffset(place.expression) == FragmentOffset(expression);
        })) {
      places.push_back({kNone, expression});
    }
    Of(entry.getVariable());
  });
  for (const llvm::Metadata* list :
       {node.getRawEnumTypes(), node.getRawRetainedTypes(), node.getRawImportedEntities()}) {
    ForEach<DINode>(list, [&](const DINode& listed) { Of(&listed); });
  }
}

DieId Declarations::UnitOf(const llvm::DISubprogram& subprogram) const {
  return unit_dies_.lookup_or(dwarf::UnitOf(subprogram), unit_);
}

void Declarations::Open(DieId die) {
  tree_.Open(die);
  unit_ = tree_.UnitOf(die);
}

DieId Declarations::MakeOpen(dw::Tag tag, DieId parent) {
  const DieId die = tree_.Make(tag, parent);
  Open(die);
  return die;
}

DieId Declarations::Of(const llvm::Metadata* metadata) {
  if (metadata == nullptr) return kNone;
  const auto& node = Require<DINode>(metadata, "a reference");
  const std::pair key = {&node, isa<llvm::DINamespace, llvm::DIModule>(node) ? unit_ : 0};
  if (const auto known = dies_.find(key); known != dies_.end()) return known->second;
  CheckLimit(depth_, kMaxScopeDepth, "the nesting of debug info's scopes");
  const llvm::SaveAndRestore depth(depth_, depth_ + 1);
  const DieId parent = ParentOf(node);
  // A subprogram brings its variables with it.
  const auto [entry, is_new] = dies_.try_emplace(key);
  if (!is_new) return entry->second;
  const DieId die = entry->second = tree_.Make(TagOf(node), parent);
  unfilled_.emplace_back(&node, die);
  if (const auto* subprogram = dyn_cast<llvm::DISubprogram>(&node)) {
    const bool is_abstract = IsInlined(*subprogram);
    ForEach<DINode>(subprogram->getRawRetainedNodes(), [&](const DINode& retained) {
      if (is_abstract || !isa<llvm::DILocalVariable, llvm::DILabel>(retained)) Of(&retained);
    });
  }
  return die;
}

DieId Declarations::ParentOf(const DINode& node) {
  const auto* subprogram = dyn_cast<llvm::DISubprogram>(&node);
  if (subprogram == nullptr || !subprogram->isDefinition()) return ScopeEntry(ScopeOf(node));
  // Code has to be described in the unit that has its lines.
  const llvm::SaveAndRestore unit(unit_, UnitOf(*subprogram));
  const DieId parent = ScopeEntry(ScopeOf(node));
  return tree_.UnitOf(parent) == unit_ ? parent : unit_;
}

DieId Declarations::ScopeEntry(const llvm::Metadata* scope) {
  if (scope == nullptr || isa<llvm::DIFile, llvm::DICompileUnit>(scope)) return unit_;
  return Of(isa<llvm::DILexicalBlockFile>(scope) ? &WithoutFile(scope) : scope);
}

DieId Declarations::Claim(const DINode& node) {
  const DieId die = Of(&node);
  if (is_claimed_.size() <= die) is_claimed_.resize(size_t{die} * 2 + 1);
  if (is_claimed_[die]) InvalidDebugInfo("a subprogram that several functions share");
  is_claimed_[die] = true;
  Open(die);
  AddAttributes(node, die);
  return die;
}

void Declarations::FillRemaining() {
  // Filling one in may add others.
  for (size_t next = 0; next != unfilled_.size();) {
    const auto [node, die] = unfilled_[next++];
    if (die < is_claimed_.size() && is_claimed_[die]) continue;
    Open(die);
    AddAttributes(*node, die);
    if (const auto* subprogram = dyn_cast<llvm::DISubprogram>(node)) {
      if (IsInlined(*subprogram)) tree_.AddNumber(dw::DW_AT_inline, dw::DW_INL_inlined);
      AddChildren(*subprogram, die);
    } else if (const auto* variable = dyn_cast<llvm::DILocalVariable>(node)) {
      AddAnnotations(variable->getRawAnnotations(), die);
    }
  }
}

// The entry stays open for a subprogram and for what is local to one.
void Declarations::AddAttributes(const DINode& node, DieId die) {
  if (const auto* type = dyn_cast<llvm::DIType>(&node)) {
    AddType(*type, die);
  } else if (const auto* subprogram = dyn_cast<llvm::DISubprogram>(&node)) {
    AddSubprogram(*subprogram);
  } else if (const auto* local = dyn_cast<llvm::DILocalVariable>(&node)) {
    tree_.AddString(dw::DW_AT_name, local->getRawName());
    AddPosition(local->getRawFile(), local->getLine());
    AddTypeReference(local->getRawType());
    AddAlignment(local->getAlignInBytes());
    tree_.AddFlag(dw::DW_AT_artificial, local->isArtificial());
  } else if (const auto* global = dyn_cast<llvm::DIGlobalVariable>(&node)) {
    AddGlobal(*global, die);
  } else if (const auto* space = dyn_cast<llvm::DINamespace>(&node)) {
    tree_.AddString(dw::DW_AT_name, space->getRawName());
    tree_.AddFlag(dw::DW_AT_export_symbols, space->getExportSymbols());
  } else if (const auto* import = dyn_cast<llvm::DIImportedEntity>(&node)) {
    AddImport(*import);
  } else if (const auto* label = dyn_cast<llvm::DILabel>(&node)) {
    tree_.AddString(dw::DW_AT_name, label->getRawName());
    AddPosition(label->getRawFile(), label->getLine());
    tree_.AddFlag(dw::DW_AT_artificial, label->isArtificial());
  } else if (const auto* module = dyn_cast<llvm::DIModule>(&node)) {
    tree_.AddString(dw::DW_AT_name, module->getRawName());
    tree_.AddFlag(dw::DW_AT_declaration, module->getIsDecl());
  }
}

void Declarations::AddSubprogram(const llvm::DISubprogram& subprogram) {
  if (subprogram.getRawDeclaration() == nullptr) {
    AddSubprogramDetails(subprogram);
    return;
  }
  // Only what the declaration does not say, or says otherwise.
  const auto& declared =
      Require<llvm::DISubprogram>(subprogram.getRawDeclaration(), "a declaration");
  tree_.AddReference(dw::DW_AT_specification, Of(&declared));
  if (subprogram.getRawLinkageName() != declared.getRawLinkageName()) {
    tree_.AddString(dw::DW_AT_linkage_name, subprogram.getRawLinkageName());
  }
  if (subprogram.getRawFile() != declared.getRawFile() ||
      subprogram.getLine() != declared.getLine() || tree_.UnitOf(Of(&declared)) != unit_) {
    AddPosition(subprogram.getRawFile(), subprogram.getLine());
  }
  const auto types = TypesOf(subprogram.getRawType());
  const auto declared_types = TypesOf(declared.getRawType());
  if (!types.empty() && !declared_types.empty() && types[0].get() != declared_types[0].get()) {
    AddTypeReference(types[0]);
  }
}

void Declarations::AddSubprogramDetails(const llvm::DISubprogram& subprogram) {
  tree_.AddString(dw::DW_AT_linkage_name, subprogram.getRawLinkageName());
  tree_.AddString(dw::DW_AT_name, subprogram.getRawName());
  AddPosition(subprogram.getRawFile(), subprogram.getLine());
  AddSignature(subprogram.getRawType());
  if (subprogram.getVirtuality() != dw::DW_VIRTUALITY_none) {
    tree_.AddNumber(dw::DW_AT_virtuality, subprogram.getVirtuality());
    if (subprogram.getVirtualIndex() != kNone) {
      std::string code;
      AppendByte(dw::DW_OP_constu, code);
      AppendUleb(subprogram.getVirtualIndex(), code);
      tree_.AddExpression(dw::DW_AT_vtable_elem_location, code);
    }
    tree_.AddReference(dw::DW_AT_containing_type, Of(subprogram.getRawContainingType()));
  }
  AddFlags(subprogram.getFlags());
  tree_.AddFlag(dw::DW_AT_prototyped, subprogram.isPrototyped() && HasPrototypes());
  tree_.AddFlag(dw::DW_AT_declaration, !subprogram.isDefinition());
  tree_.AddFlag(dw::DW_AT_external, !subprogram.isLocalToUnit());
  tree_.AddFlag(dw::DW_AT_main_subprogram, subprogram.isMainSubprogram());
  tree_.AddFlag(dw::DW_AT_deleted, subprogram.isDeleted());
  tree_.AddString(dw::DW_AT_trampoline, subprogram.getRawTargetFuncName());
}

void Declarations::AddChildren(const llvm::DISubprogram& subprogram, DieId die) {
  if (!subprogram.isDefinition()) {
    AddParameterTypes(subprogram.getRawType(), die);
  } else if (const auto types = TypesOf(subprogram.getRawType());
             types.size() > 1 && types.back() == nullptr) {
    tree_.Make(dw::DW_TAG_unspecified_parameters, die);
  }
  AddTemplateParameters(subprogram.getRawTemplateParams(), die);
  ForEach<llvm::DIType>(subprogram.getRawThrownTypes(), [&](const llvm::DIType& type) {
    MakeOpen(dw::DW_TAG_thrown_type, die);
    AddTypeReference(&type);
  });
  AddAnnotations(subprogram.getRawAnnotations(), die);
}

void Declarations::AddGlobal(const llvm::DIGlobalVariable& variable, DieId die) {
  if (const llvm::Metadata* member = variable.getRawStaticDataMemberDeclaration()) {
    tree_.AddReference(dw::DW_AT_specification, Of(member));
    if (Require<llvm::DIDerivedType>(member, "a member").getRawBaseType() !=
        variable.getRawType()) {
      AddTypeReference(variable.getRawType());
    }
  } else {
    tree_.AddString(dw::DW_AT_name, variable.getRawName());
    AddTypeReference(variable.getRawType());
    tree_.AddFlag(dw::DW_AT_external, !variable.isLocalToUnit());
    AddPosition(variable.getRawFile(), variable.getLine());
  }
  tree_.AddFlag(dw::DW_AT_declaration, !variable.isDefinition());
  AddAlignment(variable.getAlignInBytes());
  AddGlobalLocation(variable);
  tree_.AddString(dw::DW_AT_linkage_name, variable.getRawLinkageName());
  AddTemplateParameters(variable.getRawTemplateParams(), die);
  AddAnnotations(variable.getRawAnnotations(), die);
}

void Declarations::AddGlobalLocation(const llvm::DIGlobalVariable& variable) {
  auto places = globals_.lookup(&variable);
  if (places.empty()) return;
  const llvm::DIExpression* first = places[0].expression;
  const bool is_whole = first == nullptr || !first->isFragment();
  if (is_whole && first != nullptr && first->isConstant()) {
    AddConstant(dw::DW_AT_const_value, llvm::APInt(64, first->getElement(1)),
                IsSignedType(variable.getRawType()));
    return;
  }
  DebugBytes code;
  if (is_whole) {
    if (AppendGlobalPlace(places[0], code)) tree_.AddExpression(dw::DW_AT_location, code);
    return;
  }
  std::ranges::sort(places, {}, [](const GlobalPlace& place) {
    return std::pair(FragmentOffset(place.expression), place.symbol);
  });
  uint64_t offset = 0;
  for (const GlobalPlace& place : places) {
    const auto fragment =
        place.expression != nullptr ? place.expression->getFragmentInfo() : std::nullopt;
    DebugBytes piece;
    if (!fragment || fragment->OffsetInBits < offset || !AppendGlobalPlace(place, piece)) continue;
    if (fragment->OffsetInBits > offset) AppendPiece(fragment->OffsetInBits - offset, code.bytes);
    code.Add(piece);
    AppendPiece(fragment->SizeInBits, code.bytes);
    offset = fragment->endInBits();
  }
  if (offset == 0) return;
  const uint64_t size = variable.getSizeInBits().value_or(0);
  if (size > offset) AppendPiece(size - offset, code.bytes);
  tree_.AddExpression(dw::DW_AT_location, code);
}

bool Declarations::AppendGlobalPlace(const GlobalPlace& place, DebugBytes& code) const {
  if (place.symbol != kNone && reader_.symbols()[place.symbol].value->isThreadLocal()) {
    AppendByte(dw::DW_OP_const8u, code.bytes);
    code.Add({DebugField::Kind::kThreadLocal, place.symbol});
    AppendByte(dw::DW_OP_form_tls_address, code.bytes);
  } else if (place.symbol != kNone) {
    AppendByte(dw::DW_OP_addr, code.bytes);
    code.Add({DebugField::Kind::kSymbol, place.symbol});
  }
  return place.expression == nullptr || AppendExpression(*place.expression, {}, /*is_address=*/true,
                                                         code.bytes) != Outcome::kUnknown;
}

void Declarations::AddImport(const llvm::DIImportedEntity& import) {
  AddPosition(import.getRawFile(), import.getLine());
  tree_.AddReference(dw::DW_AT_import, Of(import.getRawEntity()));
  tree_.AddString(dw::DW_AT_name, import.getRawName());
}

void Declarations::AddPosition(const llvm::Metadata* file, uint32_t line) {
  if (line == 0) return;
  tree_.AddNumber(dw::DW_AT_decl_file, FileNumber(file));
  tree_.AddNumber(dw::DW_AT_decl_line, line);
}

void Declarations::AddFlags(DINode::DIFlags flags) {
  const auto has = [flags](DINode::DIFlags flag) { return (flags & flag) != DINode::FlagZero; };
  if (flags == DINode::FlagZero) return;
  if (has(DINode::FlagAccessibility)) {
    constexpr std::array kAccess = {dw::DW_ACCESS_private, dw::DW_ACCESS_protected,
                                    dw::DW_ACCESS_public};
    tree_.AddNumber(dw::DW_AT_accessibility, kAccess[(flags & DINode::FlagAccessibility) - 1]);
  }
  if (has(DINode::FlagTypePassByValue | DINode::FlagTypePassByReference)) {
    tree_.AddNumber(dw::DW_AT_calling_convention, has(DINode::FlagTypePassByValue)
                                                      ? dw::DW_CC_pass_by_value
                                                      : dw::DW_CC_pass_by_reference);
  }
  if (has(DINode::FlagBigEndian | DINode::FlagLittleEndian)) {
    tree_.AddNumber(dw::DW_AT_endianity,
                    has(DINode::FlagBigEndian) ? dw::DW_END_big : dw::DW_END_little);
  }
  if (has(DINode::FlagVirtual)) tree_.AddNumber(dw::DW_AT_virtuality, dw::DW_VIRTUALITY_virtual);
  tree_.AddFlag(dw::DW_AT_declaration, has(DINode::FlagFwdDecl));
  tree_.AddFlag(dw::DW_AT_artificial, has(DINode::FlagArtificial));
  tree_.AddFlag(dw::DW_AT_explicit, has(DINode::FlagExplicit));
  tree_.AddFlag(dw::DW_AT_reference, has(DINode::FlagLValueReference));
  tree_.AddFlag(dw::DW_AT_rvalue_reference, has(DINode::FlagRValueReference));
  tree_.AddFlag(dw::DW_AT_noreturn, has(DINode::FlagNoReturn));
  tree_.AddFlag(dw::DW_AT_export_symbols, has(DINode::FlagExportSymbols));
  tree_.AddFlag(dw::DW_AT_enum_class, has(DINode::FlagEnumClass));
  tree_.AddFlag(dw::DW_AT_GNU_vector, has(DINode::FlagVector));
}

void Declarations::AddAlignment(uint32_t bytes) {
  if (bytes != 0) tree_.AddNumber(dw::DW_AT_alignment, bytes);
}

void Declarations::AddConstant(dw::Attribute attribute, const llvm::APInt& value, bool is_signed) {
  if (value.getBitWidth() > 64) {
    tree_.AddBlock(attribute, BytesOf(value));
  } else if (is_signed) {
    tree_.AddSigned(attribute, value.getSExtValue());
  } else {
    tree_.AddUnsigned(attribute, value.getZExtValue());
  }
}

void Declarations::AddConstant(const llvm::Metadata* value, const llvm::Metadata* type) {
  const auto* wrapped = dyn_cast_or_null<llvm::ConstantAsMetadata>(value);
  if (wrapped == nullptr) return;
  const llvm::Constant* constant = wrapped->getValue();
  if (const auto* integer = dyn_cast<llvm::ConstantInt>(constant)) {
    AddConstant(dw::DW_AT_const_value, integer->getValue(), IsSignedType(type));
  } else if (const auto* number = dyn_cast<llvm::ConstantFP>(constant)) {
    const llvm::APInt bits = number->getValue().bitcastToAPInt();
    tree_.AddBlock(dw::DW_AT_const_value, BytesOf(bits.zext(llvm::bit_ceil(bits.getBitWidth()))));
  } else if (isa<llvm::ConstantPointerNull>(constant)) {
    tree_.AddUnsigned(dw::DW_AT_const_value, 0);
  } else if (const auto* global = dyn_cast<llvm::GlobalValue>(constant);
             global != nullptr && whole_module_ && !global->isDeclarationForLinker()) {
    // Debug info alone must not make the link need a symbol, so it has to be defined here.
    DebugBytes code;
    AppendGlobalPlace({reader_.IndexOf(*global)}, code);
    AppendByte(dw::DW_OP_stack_value, code.bytes);
    tree_.AddExpression(dw::DW_AT_location, code);
  }
}

void Declarations::AddAnnotations(const llvm::Metadata* annotations, DieId parent) {
  ForEach<llvm::MDTuple>(annotations, [&](const llvm::MDTuple& annotation) {
    if (annotation.getNumOperands() != 2) InvalidDebugInfo("an annotation");
    MakeOpen(dw::DW_TAG_LLVM_annotation, parent);
    tree_.AddString(dw::DW_AT_name, dyn_cast_or_null<llvm::MDString>(annotation.getOperand(0)));
    tree_.AddString(dw::DW_AT_const_value,
                    dyn_cast_or_null<llvm::MDString>(annotation.getOperand(1)));
    AddConstant(annotation.getOperand(1), nullptr);
  });
}

}  // namespace dagd::dwarf
