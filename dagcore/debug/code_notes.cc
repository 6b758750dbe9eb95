#include "dagcore/debug/code_notes.h"

#include "dagcore/debug/bytes.h"
#include "dagcore/support/flat.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Support/LEB128.h"

namespace dagd {
namespace {

namespace dw = llvm::dwarf;

// Registers and constants below this have operations of their own.
constexpr uint32_t kShortForms = 32;

template <typename Self, typename Visit>
void ForEachTable(Self& notes, Visit visit) {
  const auto each = [&](auto&... tables) { (visit(tables), ...); };
  each(notes.rows, notes.merged_origins, notes.ranges, notes.calls, notes.call_arguments,
       notes.locations);
}

}  // namespace

void CodeNotes::MovePoints(std::span<const CodePoint> item_points) {
  const auto move = [&](CodePoint& point) { point = item_points[(point + 1) / 2] - point % 2; };
  move(end);
  for (CodeRow& row : rows) move(row.point);
  for (CallNote& call : calls) move(call.end);
  for (LocatedRange& range : ranges) {
    move(range.begin);
    move(range.end);
  }
}

void CodeNotes::Clear() {
  ForEachTable(*this, [](auto& table) { table.clear(); });
}

std::string CodeNotes::Serialize() const {
  size_t size = sizeof is_encoded + sizeof has_calls + sizeof end;
  ForEachTable(*this, [&](const auto& table) { size += FlatWriter::SizeOf(table); });
  FlatWriter writer(size);
  writer.Write(is_encoded);
  writer.Write(has_calls);
  writer.Write(end);
  ForEachTable(*this, [&](const auto& table) { writer.WriteTable(table); });
  return writer.Take();
}

void CodeNotes::Deserialize(std::string_view bytes) {
  FlatReader reader(bytes);
  reader.Read(is_encoded);
  reader.Read(has_calls);
  reader.Read(end);
  ForEachTable(*this, [&](auto& table) { reader.ReadTable(table); });
}

void AppendNotes(const CodeNotes& notes, std::string& artifact) {
  const uint64_t own_size = artifact.size();
  artifact += notes.Serialize();
  AppendFixed(own_size, sizeof own_size, artifact);
}

std::string_view TakeNotes(std::string_view& artifact) {
  uint64_t own_size = 0;
  const size_t end = artifact.size() - sizeof own_size;
  FlatReader(artifact.substr(end)).Read(own_size);
  const std::string_view notes = artifact.substr(own_size, end - own_size);
  artifact = artifact.substr(0, own_size);
  return notes;
}

void ValueLocation::Serialize(std::string& out) const {
  AppendByte(static_cast<unsigned>(form), out);
  AppendByte(bytes, out);
  AppendUleb(code.size(), out);
  out += code;
}

ValueLocation ValueLocation::Take(std::string_view& serialized) {
  const auto* start = reinterpret_cast<const uint8_t*>(serialized.data());
  const uint8_t* next = start + 2;
  const uint64_t size = llvm::decodeULEB128AndInc(next, start + serialized.size());
  const std::string_view code = serialized.substr(next - start, size);
  serialized.remove_prefix(next - start + size);
  return {static_cast<Form>(start[0]), start[1], code};
}

void ValueLocation::AppendLocation(std::string& out) const {
  if (form == Form::kRegister) {
    AppendRegister(code[0], out);
    return;
  }
  out += code;
  if (form == Form::kComputed) AppendByte(dw::DW_OP_stack_value, out);
}

bool ValueLocation::AppendValue(std::string& out) const {
  if (form >= Form::kVector || (form == Form::kMemory && bytes > sizeof(uint64_t))) return false;
  if (form == Form::kRegister) {
    AppendByte(dw::DW_OP_breg0 + code[0], out);
    AppendByte(0, out);
    return true;
  }
  out += code;
  if (form == Form::kComputed) return true;
  AppendByte(bytes == sizeof(uint64_t) ? dw::DW_OP_deref : dw::DW_OP_deref_size, out);
  if (bytes != sizeof(uint64_t)) AppendByte(bytes, out);
  return true;
}

void AppendRegister(uint32_t dwarf_register, std::string& out) {
  if (dwarf_register < kShortForms) {
    AppendByte(dw::DW_OP_reg0 + dwarf_register, out);
  } else {
    AppendByte(dw::DW_OP_regx, out);
    AppendUleb(dwarf_register, out);
  }
}

void AppendConstant(uint64_t value, std::string& out) {
  if (value < kShortForms) {
    AppendByte(dw::DW_OP_lit0 + value, out);
  } else if (static_cast<int64_t>(value) < 0) {
    AppendByte(dw::DW_OP_consts, out);
    AppendSleb(static_cast<int64_t>(value), out);
  } else {
    AppendByte(dw::DW_OP_constu, out);
    AppendUleb(value, out);
  }
}

void AppendExtension(uint32_t bits, bool is_signed, std::string& out) {
  if (bits >= 64) return;
  if (!is_signed) {
    AppendConstant(LowMask(bits), out);
    AppendByte(dw::DW_OP_and, out);
    return;
  }
  for (const unsigned shift : {dw::DW_OP_shl, dw::DW_OP_shra}) {
    AppendConstant(64 - bits, out);
    AppendByte(shift, out);
  }
}

void AppendPiece(uint64_t bits, std::string& out) {
  const bool is_bytes = bits % 8 == 0;
  AppendByte(is_bytes ? dw::DW_OP_piece : dw::DW_OP_bit_piece, out);
  AppendUleb(is_bytes ? bits / 8 : bits, out);
  if (!is_bytes) AppendUleb(0, out);
}

}  // namespace dagd
