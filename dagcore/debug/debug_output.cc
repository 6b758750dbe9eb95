#include "dagcore/debug/debug_output.h"

namespace dagd {

void DebugBytes::Add(DebugField field) {
  field.offset = bytes.size();
  fields.push_back(field);
  bytes.append(field.size(), '\0');
}

void DebugBytes::Add(const DebugBytes& other) {
  for (const DebugField& field : other.fields) fields.emplace_back(field).offset += bytes.size();
  bytes += other.bytes;
}

std::string_view DebugOutput::NameOf(DebugSection section) const {
  constexpr std::array<std::string_view, kNumDebugSections> kNames = {
      ".debug_info",        ".debug_abbrev", ".debug_line",     ".debug_str",
      ".debug_str_offsets", ".debug_addr",   ".debug_loclists", ".debug_rnglists"};
  if (version < 5 && section == DebugSection::kLocations) return ".debug_loc";
  if (version < 5 && section == DebugSection::kRanges) return ".debug_ranges";
  return kNames[static_cast<size_t>(section)];
}

}  // namespace dagd
