#include "dagcore/emit/artifact.h"

#include "dagcore/support/flat.h"
#include "llvm/Support/LEB128.h"

namespace dagd {
namespace {

template <typename Self, typename Visit>
void ForEachScalar(Self& artifact, Visit visit) {
  visit(artifact.has_inline_asm);
  visit(artifact.is_encoded);
  visit(artifact.personality);
  visit(artifact.listing.num_labels);
  visit(artifact.listing.align_log2);
  visit(artifact.listing.relative_jump_tables);
  visit(artifact.listing.has_unwind_info);
  visit(artifact.listing.frame_bytes);
  visit(artifact.listing.has_dynamic_frame);
}

template <typename Self, typename Visit>
void ForEachTable(Self& artifact, Visit visit) {
  visit(artifact.listing.items);
  visit(artifact.listing.operands);
  visit(artifact.listing.constants);
  visit(artifact.listing.jump_tables);
  visit(artifact.listing.jump_table_labels);
  visit(artifact.listing.text);
  visit(artifact.listing.prefix);
  visit(artifact.runtime_names);
  visit(artifact.exceptions.ranges);
  visit(artifact.exceptions.actions);
  visit(artifact.exceptions.filters);
  visit(artifact.exceptions.types);
  visit(artifact.code);
  visit(artifact.fixups);
  visit(artifact.defined_symbols);
  visit(artifact.frame_program);
  visit(artifact.origins);
}

}  // namespace

std::vector<InstructionOrigin> Artifact::DecodeOrigins() const {
  std::vector<InstructionOrigin> decoded;
  const auto* next = reinterpret_cast<const uint8_t*>(origins.data());
  const uint8_t* end = next + origins.size();
  for (InstructionOrigin current; next < end; decoded.push_back(current)) {
    current.offset += llvm::decodeULEB128AndInc(next, end);
    current.origin += llvm::decodeSLEB128AndInc(next, end);
  }
  return decoded;
}

std::string Artifact::Serialize() const {
  size_t size = 0;
  ForEachScalar(*this, [&](const auto& value) { size += sizeof value; });
  ForEachTable(*this, [&](const auto& table) { size += FlatWriter::SizeOf(table); });
  FlatWriter writer(size);
  ForEachScalar(*this, [&](const auto& value) { writer.Write(value); });
  ForEachTable(*this, [&](const auto& table) { writer.WriteTable(table); });
  return writer.Take();
}

void Artifact::Deserialize(std::string_view bytes) {
  FlatReader reader(bytes);
  ForEachScalar(*this, [&](auto& value) { reader.Read(value); });
  ForEachTable(*this, [&](auto& table) { reader.ReadTable(table); });
}

Artifact Artifact::WithoutTables(std::string_view bytes) {
  Artifact artifact;
  FlatReader reader(bytes);
  ForEachScalar(artifact, [&](auto& value) { reader.Read(value); });
  return artifact;
}

}  // namespace dagd
