#include "server/convert.h"

#include <utility>

#include "server/text.h"

namespace dagd {
namespace {

void FillNode(NodeView view, v1::Node& node) {
  node.set_id(view.id);
  node.set_op(std::move(view.op));
  node.set_type(std::move(view.type));
  node.mutable_operands()->Add(view.operands.begin(), view.operands.end());
  if (view.chain >= 0) node.set_chain(view.chain);
  node.set_detail(ToUtf8(std::move(view.detail)));
  node.set_name(ToUtf8(std::move(view.name)));
}

}  // namespace

Options FromProto(const v1::Options& options) {
  Options result{
      .triple = options.triple(),
      .arch = options.arch(),
      .cpu = options.cpu(),
      .features = options.features(),
      .function_sections = options.function_sections(),
      .data_sections = options.data_sections(),
      .strip_debug = options.strip_debug(),
      .verify = options.verify(),
      .plain_section_names = options.plain_section_names(),
      .zeros_in_data = options.zeros_in_data(),
      .address_significance = options.address_significance(),
      .debug_compression = static_cast<Compression>(options.debug_compression()),
  };
  result.override_cpu = options.override_cpu();
  result.ctors_sections = options.ctors_sections();
  result.plain_got_relocations = options.plain_got_relocations();
  if (options.loop_alignment() != 0) result.loop_alignment = options.loop_alignment();
  if (options.has_opt_level()) result.opt_level = static_cast<int>(options.opt_level());
  if (options.relocation_model() == v1::Options::PIC) {
    result.relocation_model = RelocationModel::kPic;
  }
  if (options.file_type() == v1::Options::OBJECT) result.file_type = FileType::kObject;
  if (options.asm_syntax() == v1::Options::INTEL) result.asm_syntax = AsmSyntax::kIntel;
  return result;
}

v1::FunctionDag ToProto(DagView view, v1::DagFormat format) {
  v1::FunctionDag dag;
  if (format != v1::NODES) dag.set_text(ToUtf8(std::move(view.text)));
  if (format == v1::TEXT) return dag;
  for (BlockView& source : view.blocks) {
    v1::Block& block = *dag.add_blocks();
    block.set_id(source.id);
    block.mutable_predecessors()->Add(source.predecessors.begin(), source.predecessors.end());
    block.mutable_successors()->Add(source.successors.begin(), source.successors.end());
    for (NodeView& node : source.nodes) FillNode(std::move(node), *block.add_nodes());
  }
  return dag;
}

v1::FunctionFacts ToProto(std::vector<KnownBitsFact> facts) {
  v1::FunctionFacts function;
  for (KnownBitsFact& source : facts) {
    v1::KnownBitsFact& fact = *function.add_facts();
    fact.set_name(ToUtf8(std::move(source.name)));
    fact.set_node(source.node);
    fact.set_type(std::move(source.type));
    fact.set_bits(std::move(source.bits));
    for (std::string& lane : source.lanes) fact.add_lanes(std::move(lane));
    fact.set_sign_bits(source.sign_bits);
    fact.set_never_zero(source.never_zero);
    fact.set_power_of_two(source.power_of_two);
    fact.set_never_nan(source.never_nan);
    fact.set_splat(source.splat);
    fact.set_never_wraps_unsigned(source.never_wraps_unsigned);
    fact.set_never_wraps_signed(source.never_wraps_signed);
    for (std::string& reason : source.reasons) fact.add_reasons(ToUtf8(std::move(reason)));
  }
  return function;
}

v1::StackUse ToProto(const StackUse& source) {
  v1::StackUse stack;
  stack.set_bytes(source.bytes);
  stack.set_is_dynamic(source.is_dynamic);
  if (source.line != 0) {
    stack.set_file(ToUtf8(std::string(source.file)));
    stack.set_line(source.line);
  }
  return stack;
}

v1::Diagnostic ToProto(const CompileError& error) {
  v1::Diagnostic diagnostic = MakeDiagnostic(error.what(), error.function);
  diagnostic.set_line(error.line);
  diagnostic.set_column(error.column);
  return diagnostic;
}

absl::StatusCode StatusCodeOf(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kInvalid:
      return absl::StatusCode::kInvalidArgument;
    case ErrorKind::kUnsupported:
      return absl::StatusCode::kUnimplemented;
    case ErrorKind::kNotFound:
      return absl::StatusCode::kNotFound;
    case ErrorKind::kLimit:
      return absl::StatusCode::kResourceExhausted;
    case ErrorKind::kInternal:
      break;
  }
  return absl::StatusCode::kInternal;
}

}  // namespace dagd
