#include "dagcore/graph/side_table.h"

#include "dagcore/support/flat.h"

namespace dagd {

std::string SideTable::Serialize() const {
  FlatWriter writer;
  writer.WriteTable(symbols);
  writer.WriteTable(block_addresses);
  writer.WriteTable(values);
  writer.WriteTable(characters);
  return writer.Take();
}

void SideTable::Deserialize(std::string_view bytes) {
  FlatReader reader(bytes);
  reader.ReadTable(symbols);
  reader.ReadTable(block_addresses);
  reader.ReadTable(values);
  reader.ReadTable(characters);
}

}  // namespace dagd
