#include "dagcore/emit/exception_table.h"

#include <map>
#include <ranges>
#include <utility>

#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCExpr.h"
#include "llvm/MC/MCStreamer.h"

namespace dagd {
namespace {

class ActionBuilder {
 public:
  ActionBuilder(const Function& function, ExceptionTable& table)
      : function_(function), table_(table) {}

  uint32_t ActionFor(Range clauses) {
    const auto [known, is_new] = chains_.try_emplace({clauses.begin, clauses.size}, 0);
    if (is_new) known->second = BuildChain(Slice(function_.clauses, clauses));
    return known->second;
  }

 private:
  // From the end, so that chains with the same tail share it. A cleanup comes last.
  uint32_t BuildChain(std::span<const Clause> clauses) {
    const auto is_cleanup = [](const Clause& clause) {
      return clause.kind == ClauseKind::kCleanup;
    };
    if (std::ranges::all_of(clauses, is_cleanup)) return 0;
    uint32_t action = std::ranges::any_of(clauses, is_cleanup) ? Record(0, 0) : 0;
    for (const Clause& clause : std::views::reverse(clauses)) {
      if (clause.kind == ClauseKind::kCatch) action = Record(int64_t{clause.type} + 1, action);
      if (clause.kind == ClauseKind::kFilter) action = Record(Filter(clause.filter), action);
    }
    return action;
  }

  int64_t Filter(Range types) {
    std::string list;
    for (const int32_t type : Slice(function_.masks, types)) AppendUleb(type + 1, list);
    AppendUleb(0, list);
    const auto [known, is_new] = filters_.try_emplace(list, table_.filters.size());
    if (is_new) table_.filters += list;
    return -1 - known->second;
  }

  uint32_t Record(int64_t selector, uint32_t next) {
    std::string& actions = table_.actions;
    const auto [known, is_new] = records_.try_emplace({selector, next}, actions.size() + 1);
    if (is_new) {
      AppendSleb(selector, actions);
      AppendSleb(next == 0 ? 0 : int64_t{next} - 1 - std::ssize(actions), actions);
    }
    return known->second;
  }

  const Function& function_;
  ExceptionTable& table_;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> chains_;
  std::map<std::pair<int64_t, uint32_t>, uint32_t> records_;
  std::map<std::string, int64_t> filters_;
};

// Writes the number of bytes from after itself to the label that it returns.
llvm::MCSymbol* WriteLengthField(llvm::MCStreamer& out) {
  llvm::MCSymbol* begin = out.getContext().createTempSymbol();
  llvm::MCSymbol* end = out.getContext().createTempSymbol();
  out.emitAbsoluteSymbolDiffAsULEB128(end, begin);
  out.emitLabel(begin);
  return end;
}

void WriteRelativeAddress(const llvm::MCSymbol* symbol, llvm::MCStreamer& out) {
  llvm::MCContext& context = out.getContext();
  llvm::MCSymbol* here = context.createTempSymbol();
  out.emitLabel(here);
  out.emitValue(
      llvm::MCBinaryExpr::createSub(llvm::MCSymbolRefExpr::create(symbol, context),
                                    llvm::MCSymbolRefExpr::create(here, context), context),
      sizeof(int32_t));
}

}  // namespace

void BuildExceptionTable(const Function& function, const Listing& listing, ExceptionTable& table) {
  table.ranges.clear();
  table.actions.clear();
  table.filters.clear();
  table.types = function.caught_types;
  ActionBuilder actions(function, table);
  for (const CallSite& site : listing.call_sites) {
    const uint32_t action = site.landing_pad == kNone ? 0 : actions.ActionFor(site.clauses);
    if (!table.ranges.empty() && table.ranges.back().landing_pad == site.landing_pad &&
        table.ranges.back().action == action) {
      table.ranges.back().end = site.end;
    } else {
      table.ranges.push_back({site.begin, site.end, site.landing_pad, action});
    }
  }
}

void WriteExceptionTable(const ExceptionTable& table,
                         llvm::function_ref<const llvm::MCExpr*(uint32_t, uint32_t)> distance,
                         llvm::function_ref<const llvm::MCSymbol*(uint32_t)> pointer_to,
                         llvm::MCStreamer& out) {
  const bool has_types = !table.types.empty() || !table.filters.empty();
  out.emitInt8(llvm::dwarf::DW_EH_PE_omit);  // Landing pads count from the function's start.
  out.emitInt8(has_types ? kIndirectEncoding : uint8_t{llvm::dwarf::DW_EH_PE_omit});
  llvm::MCSymbol* types_end = has_types ? WriteLengthField(out) : nullptr;

  out.emitInt8(llvm::dwarf::DW_EH_PE_uleb128);
  llvm::MCSymbol* ranges_end = WriteLengthField(out);
  for (const UnwindRange& range : table.ranges) {
    out.emitULEB128Value(distance(kNone, range.begin));
    out.emitULEB128Value(distance(range.begin, range.end));
    if (range.landing_pad == kNone) {
      out.emitInt8(0);
    } else {
      out.emitULEB128Value(distance(kNone, range.landing_pad));
    }
    out.emitULEB128IntValue(range.action);
  }
  out.emitLabel(ranges_end);
  out.emitBytes(table.actions);
  if (!has_types) return;

  // Unwinders read these entries at any alignment.
  for (const uint32_t type : std::views::reverse(table.types)) {
    if (type == kNone) {
      out.emitInt32(0);
    } else {
      WriteRelativeAddress(pointer_to(type), out);
    }
  }
  out.emitLabel(types_end);
  out.emitBytes(table.filters);
}

}  // namespace dagd
