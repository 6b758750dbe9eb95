#include "server/preview_convert.h"

#include <utility>

#include "server/text.h"

namespace dagd {
namespace {

void Fill(Preview::Position& from, v1::SourcePosition& to) {
  to.set_file(ToUtf8(std::move(from.file)));
  to.set_line(from.line);
  to.set_column(from.column);
  to.set_function(ToUtf8(std::move(from.function)));
  if (from.inlined_at) to.set_inlined_at(*from.inlined_at);
}

void Fill(Preview::IrLine& from, v1::IrLine& to) {
  to.set_text(ToUtf8(std::move(from.text)));
  if (from.position) to.set_position(*from.position);
}

void Fill(Preview::Reference& from, v1::Reference& to) {
  to.set_kind(static_cast<v1::Reference::Kind>(from.kind));
  to.set_name(ToUtf8(std::move(from.name)));
  if (!from.demangled.empty()) to.set_demangled(ToUtf8(std::move(from.demangled)));
}

void Fill(Preview::Line& from, v1::CodeLine& to) {
  to.set_kind(static_cast<v1::CodeLine::Kind>(from.kind));
  to.set_role(static_cast<v1::CodeLine::Role>(from.role));
  to.set_text(ToUtf8(std::move(from.text)));
  to.set_encoding(std::move(from.encoding));
  to.set_offset(from.offset);
  if (from.ir) to.set_ir(*from.ir);
  if (from.position) to.set_position(*from.position);
  for (Preview::Reference& reference : from.references) Fill(reference, *to.add_references());
}

void Fill(Preview::Constant& from, v1::PreviewConstant& to) {
  to.set_kind(static_cast<v1::PreviewConstant::Kind>(from.kind));
  to.set_name(ToUtf8(std::move(from.name)));
  to.set_size(from.size);
  to.set_text(ToUtf8(std::move(from.text)));
  to.set_truncated(from.truncated);
  to.set_digest(from.digest);
}

void Fill(const Preview::Statistics& from, v1::CodeStatistics& to) {
  to.set_instructions(from.instructions);
  to.set_code_bytes(from.code_bytes);
  to.set_frame_bytes(from.frame_bytes);
  to.set_spills(from.spills);
  to.set_reloads(from.reloads);
  to.set_registers(from.registers);
}

void Fill(Preview::Node& from, v1::StageNode& to) {
  to.set_stage(std::string(kStageNames[static_cast<size_t>(from.stage)]));
  to.set_id(from.id);
  to.set_block(from.block);
  to.set_text(ToUtf8(std::move(from.text)));
  to.mutable_operands()->Add(from.operands.begin(), from.operands.end());
  if (from.chain) to.set_chain(*from.chain);
  to.mutable_successors()->Add(from.successors.begin(), from.successors.end());
  if (from.ir) to.set_ir(*from.ir);
}

template <typename From, typename To>
void FillAll(std::vector<From>& from, google::protobuf::RepeatedPtrField<To>& to) {
  to.Reserve(static_cast<int>(from.size()));
  for (From& item : from) Fill(item, *to.Add());
}

}  // namespace

v1::FunctionPreview ToProto(Preview preview) {
  v1::FunctionPreview message;
  message.set_name(ToUtf8(std::move(preview.name)));
  message.set_demangled(ToUtf8(std::move(preview.demangled)));
  FillAll(preview.lines, *message.mutable_lines());
  FillAll(preview.ir, *message.mutable_ir());
  message.set_ir_first_line(preview.ir_first_line);
  FillAll(preview.positions, *message.mutable_positions());
  if (preview.position) message.set_position(*preview.position);
  FillAll(preview.constants, *message.mutable_constants());
  Fill(preview.statistics, *message.mutable_statistics());
  FillAll(preview.nodes, *message.mutable_nodes());
  return message;
}

}  // namespace dagd
