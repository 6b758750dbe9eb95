#include "dagcore/graph/side_table.h"

#include "dagcore/support/flat.h"

namespace dagd {

Range SideTable::AddText(std::string_view text) {
  const Range range{static_cast<uint32_t>(characters.size()), static_cast<uint32_t>(text.size())};
  characters += text;
  return range;
}

std::string SideTable::Serialize() const {
  FlatWriter writer;
  writer.WriteTable(symbols);
  writer.WriteTable(block_addresses);
  writer.WriteTable(values);
  writer.WriteTable(symbol_names);
  writer.WriteTable(frame_alignments);
  writer.WriteTable(instructions);
  writer.WriteTable(warned_calls);
  writer.WriteTable(characters);
  return writer.Take();
}

void SideTable::Deserialize(std::string_view bytes) {
  FlatReader reader(bytes);
  reader.ReadTable(symbols);
  reader.ReadTable(block_addresses);
  reader.ReadTable(values);
  reader.ReadTable(symbol_names);
  reader.ReadTable(frame_alignments);
  reader.ReadTable(instructions);
  reader.ReadTable(warned_calls);
  reader.ReadTable(characters);
}

}  // namespace dagd
