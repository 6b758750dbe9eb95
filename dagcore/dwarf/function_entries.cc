#include "dagcore/dwarf/function_entries.h"

#include <algorithm>

#include "dagcore/debug/bytes.h"

namespace dagd::dwarf {

void FunctionEntries::Write(CodeUnit code, const FunctionSources& sources, const CodeNotes& notes,
                            const CodeSources& layout) {
  code_ = code;
  sources_ = &sources;
  notes_ = &notes;
  layout_ = &layout;
  declarations_.set_unit(declarations_.UnitOf(*sources.subprogram));
  // Its retained nodes may give lexical blocks their entries.
  declarations_.Of(sources.subprogram);
  scopes_.assign(sources.scopes.size(), {});
  FindVariables();

  auto variable = variables_.begin();
  for (uint32_t scope = 0; scope < scopes_.size(); ++scope) {
    WriteScope(scope);
    for (; variable != variables_.end() && sources.variables[*variable].scope == scope;
         ++variable) {
      WriteVariable(*variable);
    }
    if (scope == 0 && !scopes_[0].is_instance) {
      declarations_.AddChildren(*sources.subprogram, scopes_[0].die);
    }
  }
  if (!sources.labels.empty()) WriteLabels();
  for (const CallNote& call : notes.calls) WriteCall(call);
}

void FunctionEntries::FindVariables() {
  const FunctionSources& sources = *sources_;
  first_ranges_.assign(sources.pieces.size() + 1, 0);
  for (const LocatedRange& range : notes_->ranges) ++first_ranges_.at(range.variable + 1);
  for (size_t i = 1; i < first_ranges_.size(); ++i) first_ranges_[i] += first_ranges_[i - 1];

  const auto is_nowhere = [&](const SourceVariable& variable) {
    return first_ranges_[variable.pieces.begin] == first_ranges_[variable.pieces.end()];
  };
  std::vector<uint32_t> last_parameters(scopes_.size());
  for (const SourceVariable& variable : sources.variables) {
    uint32_t& last = last_parameters[variable.scope];
    if (!is_nowhere(variable)) last = std::max(last, variable.node->getArg());
  }
  variables_.clear();
  for (uint32_t index = 0; index < sources.variables.size(); ++index) {
    const SourceVariable& variable = sources.variables[index];
    // The abstract entry tells of an inlined variable well enough, but gdb lists those last.
    const bool is_implied = sources.scopes[variable.scope].inlined_at != nullptr &&
                            is_nowhere(variable) &&
                            variable.node->getArg() - 1 >= last_parameters[variable.scope];
    if (layout_->ranges(variable.scope).empty() || is_implied) continue;
    variables_.push_back(index);
    scopes_[variable.scope].is_needed = true;
  }
  std::ranges::sort(variables_, {}, [&](uint32_t index) {
    const SourceVariable& variable = sources.variables[index];
    return std::tuple(variable.scope, variable.node->getArg() - 1, index);
  });

  for (const SourceLabel& label : sources.labels) scopes_[label.scope].is_needed = true;
  for (size_t index = scopes_.size(); index-- > 0;) {
    const SourceScope& scope = sources.scopes[index];
    const bool is_block = llvm::isa<llvm::DILexicalBlock>(scope.node);
    bool& is_needed = scopes_[index].is_needed;
    is_needed = !layout_->ranges(index).empty() &&
                (is_needed || !is_block || declarations_.Exists(*scope.node));
    if (is_needed && is_block) scopes_[scope.parent].is_needed = true;
  }
}

void FunctionEntries::WriteScope(uint32_t index) {
  const SourceScope& scope = sources_->scopes[index];
  ScopeState& state = scopes_[index];
  const auto* subprogram = llvm::dyn_cast<llvm::DISubprogram>(scope.node);
  state.is_instance = subprogram != nullptr ? declarations_.IsInlined(*subprogram)
                                            : scopes_[scope.parent].is_instance;
  const DieId parent = index == 0 ? declarations_.UnitOf(*subprogram) : scopes_[scope.parent].die;
  if (!state.is_needed) {
    state.die = parent;
    return;
  }
  const bool is_call = subprogram != nullptr && index != 0;
  state.die = OpenLocal(*scope.node, is_call ? dw::DW_TAG_inlined_subroutine : scope.node->getTag(),
                        parent, state.is_instance);
  tree_.AddCodeRanges(code_, layout_->ranges(index));
  if (is_call) {
    const llvm::DILocation& site = *scope.inlined_at;
    tree_.AddNumber(dw::DW_AT_call_file, declarations_.FileNumber(site.getScope()->getRawFile()));
    tree_.AddNumber(dw::DW_AT_call_line, site.getLine());
    if (site.getColumn() != 0) tree_.AddNumber(dw::DW_AT_call_column, site.getColumn());
    if (site.getDiscriminator() != 0) {
      tree_.AddNumber(dw::DW_AT_GNU_discriminator, site.getDiscriminator());
    }
  } else if (index == 0) {
    expression_.clear();
    AppendByte(dw::DW_OP_call_frame_cfa, expression_);
    tree_.AddExpression(dw::DW_AT_frame_base, expression_);
    tree_.AddFlag(
        tree_.version() < 5 ? dw::DW_AT_GNU_all_tail_call_sites : dw::DW_AT_call_all_tail_calls,
        notes_->has_calls);
  }
}

DieId FunctionEntries::OpenLocal(const llvm::DINode& node, dw::Tag tag, DieId parent,
                                 bool is_instance) {
  if (!is_instance) return declarations_.Claim(node);
  const DieId die = declarations_.MakeOpen(tag, parent);
  tree_.AddReference(dw::DW_AT_abstract_origin, declarations_.Of(&node));
  return die;
}

void FunctionEntries::WriteVariable(uint32_t index) {
  const SourceVariable& variable = sources_->variables[index];
  const ScopeState& scope = scopes_[variable.scope];
  const DieId die =
      OpenLocal(*variable.node,
                variable.node->isParameter() ? dw::DW_TAG_formal_parameter : dw::DW_TAG_variable,
                scope.die, scope.is_instance);
  const auto extent = layout_->ranges(variable.scope);
  location_.Compute(
      *sources_, *notes_, variable,
      std::span(first_ranges_).subspan(variable.pieces.begin, variable.pieces.size + 1), extent);
  const auto entries = location_.entries();
  if (entries.size() == 1 && entries[0].range.begin == extent.front().begin &&
      entries[0].range.end == extent.back().end) {
    tree_.AddExpression(dw::DW_AT_location, location_.code(entries[0]));
  } else if (!entries.empty()) {
    tree_.BeginLocationList(code_);
    for (const auto& entry : entries) tree_.AddToLocationList(entry.range, location_.code(entry));
    tree_.EndLocationList();
  }
  if (!scope.is_instance) declarations_.AddAnnotations(variable.node->getRawAnnotations(), die);
}

// A label is where the first code after it in its block has come to.
void FunctionEntries::WriteLabels() {
  std::vector<std::pair<NodeId, CodePoint>> starts;
  for (const CodeRow& row : notes_->rows) {
    if ((row.flags & (kRunsEarly | kRunsLate | kInPrologue)) == 0 && row.merged.size == 0) {
      starts.emplace_back(row.origin, row.point);
    }
  }
  std::ranges::sort(starts);
  llvm::DenseSet<std::pair<const llvm::DILabel*, uint32_t>> written;
  for (const SourceLabel& label : sources_->labels) {
    const ScopeState& scope = scopes_[label.scope];
    if (!scope.is_needed || !written.insert({label.node, label.scope}).second) continue;
    OpenLocal(*label.node, dw::DW_TAG_label, scope.die, scope.is_instance);
    const auto start = std::ranges::lower_bound(starts, std::pair(label.nodes.begin, CodePoint{0}));
    if (start != starts.end() && start->first < label.nodes.end()) {
      tree_.AddAddress(dw::DW_AT_low_pc, code_, start->second);
    }
  }
}

// These let a debugger work out a callee's arguments after it has overwritten them. To be sure of
// them it has to know every tail call.
void FunctionEntries::WriteCall(const CallNote& call) {
  const SourcePosition* position = sources_->PositionOf(call.origin);
  const llvm::DISubprogram* callee = position != nullptr && position->callee != nullptr
                                         ? subprogram_of_(*position->callee)
                                         : nullptr;
  if (call.is_tail_call == 0 && callee == nullptr) return;
  const bool is_gnu = tree_.version() < 5;
  const DieId die = declarations_.MakeOpen(is_gnu ? dw::DW_TAG_GNU_call_site : dw::DW_TAG_call_site,
                                           scopes_[0].die);
  tree_.AddReference(is_gnu ? dw::DW_AT_abstract_origin : dw::DW_AT_call_origin,
                     declarations_.Of(callee));
  tree_.AddFlag(is_gnu ? dw::DW_AT_GNU_tail_call : dw::DW_AT_call_tail_call,
                call.is_tail_call != 0);
  tree_.AddAddress(is_gnu ? dw::DW_AT_low_pc : dw::DW_AT_call_return_pc, code_, call.end);
  std::string place;
  for (const CallArgument& argument : Slice(notes_->call_arguments, call.arguments)) {
    std::string_view value = notes_->location(argument.value);
    expression_.clear();
    if (!ValueLocation::Take(value).AppendValue(expression_)) continue;
    declarations_.MakeOpen(
        is_gnu ? dw::DW_TAG_GNU_call_site_parameter : dw::DW_TAG_call_site_parameter, die);
    place.clear();
    AppendRegister(argument.dwarf_register, place);
    tree_.AddExpression(dw::DW_AT_location, place);
    tree_.AddExpression(is_gnu ? dw::DW_AT_GNU_call_site_value : dw::DW_AT_call_value, expression_);
  }
}

}  // namespace dagd::dwarf
