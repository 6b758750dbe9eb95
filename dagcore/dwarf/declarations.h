// The entry of each node of debug metadata, apart from what it says of code. An entry is made when
// it is first asked for and filled in later, so no chain of types makes for deep recursion.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "dagcore/build/module_reader.h"
#include "dagcore/dwarf/die_tree.h"
#include "dagcore/dwarf/function_sources.h"
#include "dagcore/dwarf/line_table.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace dagd::dwarf {

// Its entry's id is its position among the units.
struct Unit {
  const llvm::DICompileUnit* node = nullptr;
  LineTable lines;
  std::vector<std::pair<CodeUnit, CodePoint>> functions;  // With their ends.
};

class Declarations {
 public:
  // Unless `whole_module`, the output defines no variables.
  Declarations(const ModuleReader& reader, bool whole_module, std::span<Unit> units, DieTree& tree);

  // Before any entry is asked for. The entries of such a subprogram are its abstract ones.
  void MarkInlined(const llvm::DISubprogram& subprogram) { inlined_.insert(&subprogram); }
  bool IsInlined(const llvm::DISubprogram& subprogram) const {
    return inlined_.contains(&subprogram);
  }
  DieId UnitOf(const llvm::DISubprogram& subprogram) const;

  // kNone for null. What belongs to no one unit goes into the unit of the entry last opened.
  DieId Of(const llvm::Metadata* node);
  bool Exists(const llvm::DINode& node) const { return dies_.contains({&node, 0}); }
  void Open(DieId die);
  DieId MakeOpen(dw::Tag tag, DieId parent);
  void set_unit(DieId unit) { unit_ = unit; }

  // Opens the node's entry and gives it its attributes now, so that the caller can add to them.
  DieId Claim(const llvm::DINode& node);
  // For a subprogram that was claimed, after its parameters.
  void AddChildren(const llvm::DISubprogram& subprogram, DieId die);
  void AddAnnotations(const llvm::Metadata* annotations, DieId parent);

  void AddListed(DieId unit);
  void FillRemaining();

  uint32_t FileNumber(const llvm::Metadata* file) { return units_[unit_].lines.FileNumber(file); }

 private:
  struct GlobalPlace {
    uint32_t symbol = kNone;
    const llvm::DIExpression* expression = nullptr;
  };

  // declarations.cc
  void FindGlobals();
  DieId ParentOf(const llvm::DINode& node);
  DieId ScopeEntry(const llvm::Metadata* scope);
  void AddAttributes(const llvm::DINode& node, DieId die);
  void AddSubprogram(const llvm::DISubprogram& subprogram);
  void AddSubprogramDetails(const llvm::DISubprogram& subprogram);
  void AddGlobal(const llvm::DIGlobalVariable& variable, DieId die);
  void AddGlobalLocation(const llvm::DIGlobalVariable& variable);
  bool AppendGlobalPlace(const GlobalPlace& place, DebugBytes& code) const;
  void AddImport(const llvm::DIImportedEntity& import);
  void AddPosition(const llvm::Metadata* file, uint32_t line);
  void AddFlags(llvm::DINode::DIFlags flags);
  void AddAlignment(uint32_t bytes);
  void AddConstant(dw::Attribute attribute, const llvm::APInt& value, bool is_signed);
  void AddConstant(const llvm::Metadata* value, const llvm::Metadata* type);

  // types.cc
  void AddTypeReference(const llvm::Metadata* type) {
    tree_.AddReference(dw::DW_AT_type, Of(type));
  }
  void AddType(const llvm::DIType& type, DieId die);
  void AddBasicType(const llvm::DIBasicType& type);
  void AddDerivedType(const llvm::DIDerivedType& type, DieId die);
  void AddMember(const llvm::DIDerivedType& member);
  void AddCompositeType(const llvm::DICompositeType& type, DieId die);
  void AddElement(const llvm::DINode& element, const llvm::DICompositeType& type, DieId die);
  void AddVariantPart(const llvm::DICompositeType& part, DieId die);
  void AddBound(dw::Attribute attribute, const llvm::Metadata* bound);
  void AddSignature(const llvm::Metadata* type);
  void AddParameterTypes(const llvm::Metadata* type, DieId parent);
  void AddTemplateParameters(const llvm::Metadata* parameters, DieId parent, bool in_pack = false);
  bool HasPrototypes() const;

  const ModuleReader& reader_;
  const bool whole_module_;
  std::span<Unit> units_;
  DieTree& tree_;
  DieId unit_ = 0;
  uint32_t depth_ = 0;
  llvm::DenseMap<const llvm::DICompileUnit*, DieId> unit_dies_;
  llvm::DenseSet<const llvm::DISubprogram*> inlined_;
  // With the unit for a namespace, which each has its own entry for; else with 0.
  llvm::DenseMap<std::pair<const llvm::DINode*, DieId>, DieId> dies_;
  std::vector<std::pair<const llvm::DINode*, DieId>> unfilled_;
  std::vector<bool> is_claimed_;
  llvm::DenseMap<const llvm::DIGlobalVariable*, llvm::SmallVector<GlobalPlace, 1>> globals_;
};

bool IsSignedType(const llvm::Metadata* type);

// The return type, then those of the parameters; empty for null.
llvm::ArrayRef<llvm::MDOperand> TypesOf(const llvm::Metadata* subroutine_type);

}  // namespace dagd::dwarf
