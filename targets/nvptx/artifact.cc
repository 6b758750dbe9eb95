#include "targets/nvptx/artifact.h"

#include "dagcore/support/flat.h"

namespace dagd::nvptx {

std::string Artifact::Serialize() const {
  FlatWriter writer(body.size() + 256);
  const auto write = [&](const Prototype& each) {
    writer.WriteTable(each.before_name);
    writer.WriteTable(each.after_name);
  };
  writer.Write(gpu);
  write(prototype);
  writer.WriteTable(body);
  writer.Write(uint64_t{symbol_prototypes.size()});
  for (const Prototype& each : symbol_prototypes) write(each);
  return writer.Take();
}

void Artifact::Deserialize(std::string_view bytes) {
  FlatReader reader(bytes);
  const auto read = [&](Prototype& each) {
    reader.ReadTable(each.before_name);
    reader.ReadTable(each.after_name);
  };
  reader.Read(gpu);
  read(prototype);
  reader.ReadTable(body);
  uint64_t count = 0;
  reader.Read(count);
  symbol_prototypes.resize(count);
  for (Prototype& each : symbol_prototypes) read(each);
}

}  // namespace dagd::nvptx
