#include "dagcore/graph/function.h"

#include <numeric>

#include "dagcore/support/flat.h"

namespace dagd {
namespace {

// Origins are left out: in a built graph each node is its own.
template <typename F, typename Visit>
void ForEachTable(F& f, Visit visit) {
  auto each = [&](auto&... tables) { (visit(tables), ...); };
  each(f.graph.nodes, f.graph.homes, f.graph.operand_pool, f.graph.blocks, f.graph.edge_pool,
       f.graph.predecessor_pool, f.attributes, f.symbols, f.frame_objects, f.signatures, f.params,
       f.parts, f.asm_operands, f.clauses, f.caught_types, f.cases, f.words, f.masks, f.strings,
       f.characters);
  auto& tracking = f.tracking;
  each(tracking.values, tracking.descriptions, tracking.operands, tracking.bindings,
       tracking.last_blocks, tracking.homes);
}

}  // namespace

uint32_t Function::AddString(std::string_view text) {
  strings.push_back({static_cast<uint32_t>(characters.size()), static_cast<uint32_t>(text.size())});
  characters += text;
  return strings.size() - 1;
}

uint32_t Function::AddFrameObject(uint64_t size, uint32_t align_log2) {
  frame_objects.push_back({size, align_log2});
  return frame_objects.size() - 1;
}

Range Function::AddMask(std::span<const int32_t> list) {
  const Range range{static_cast<uint32_t>(masks.size()), static_cast<uint32_t>(list.size())};
  masks.insert(masks.end(), list.begin(), list.end());
  return range;
}

uint32_t Function::RuntimeSymbol(std::string_view name) {
  // Stages add these after the module's own symbols, so the search is short.
  for (uint32_t i = symbols.size(); i-- > 0;) {
    if (symbols[i].kind != SymbolKind::kRuntime) break;
    if (string(symbols[i].name) == name) return i;
  }
  symbols.push_back({.kind = SymbolKind::kRuntime, .flags = kDeclaration, .name = AddString(name)});
  return symbols.size() - 1;
}

void Function::Clear() {
  header = {};
  graph.Clear();
  ForEachTable(*this, [](auto& table) { table.clear(); });
}

std::string Function::Serialize() const {
  size_t size = sizeof header;
  ForEachTable(*this, [&](const auto& table) { size += FlatWriter::SizeOf(table); });
  FlatWriter writer(size);
  writer.Write(header);
  ForEachTable(*this, [&](const auto& table) { writer.WriteTable(table); });
  return writer.Take();
}

void Function::Deserialize(std::string_view bytes) {
  FlatReader reader(bytes);
  reader.Read(header);
  ForEachTable(*this, [&](auto& table) { reader.ReadTable(table); });
  graph.origins.resize(graph.size());
  std::ranges::iota(graph.origins, 0);
  if (header.has_debug_info != 0) StartTracking(*this);
}

std::optional<std::string_view> FindAttribute(std::string_view attributes, std::string_view key) {
  while (!attributes.empty()) {
    const std::string_view entry = attributes.substr(0, attributes.find('\0'));
    if (entry.starts_with(key) && entry.substr(key.size()).starts_with('=')) {
      return entry.substr(key.size() + 1);
    }
    attributes.remove_prefix(std::min(entry.size() + 1, attributes.size()));
  }
  return std::nullopt;
}

}  // namespace dagd
