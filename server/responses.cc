#include "server/responses.h"

#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "proto/preview_diff.h"
#include "server/text.h"

namespace dagd {
namespace {

constexpr size_t kMessageBytes = size_t{1} << 20;

// Fills messages and sends each one when it is full.
template <typename Response>
class Packer {
 public:
  explicit Packer(const Sink<Response>& sink) : sink_(sink) {}

  Response& message() { return message_; }

  // Counts an item that is about to be added. Returns whether that began a new message.
  bool MakeRoom(size_t bytes) {
    constexpr size_t kFramingBytes = 16;
    const bool is_full = bytes_ != 0 && bytes_ + bytes > kMessageBytes;
    if (is_full) {
      sink_(message_, /*is_last=*/false);
      message_.Clear();
      bytes_ = 0;
    }
    bytes_ += bytes + kFramingBytes;
    return is_full;
  }

  auto& BeginFunction(const worker::Answer::Entry& entry, size_t more_bytes = 0) {
    MakeRoom(entry.name().size() + more_bytes);
    auto& function = *message_.add_functions();
    function.set_name(entry.name());
    function.set_cache_hit(entry.cache_hit());
    return function;
  }

  // The part of the current function that has room for `bytes` more.
  auto& FunctionWithRoom(size_t bytes) {
    if (MakeRoom(bytes)) message_.add_functions()->set_continued(true);
    return *message_.mutable_functions()->rbegin();
  }

  void Finish(const v1::Summary& summary) {
    *message_.mutable_summary() = summary;
    sink_(message_, /*is_last=*/true);
  }

 private:
  const Sink<Response>& sink_;
  Response message_;
  size_t bytes_ = 0;
};

std::string_view TakePiece(std::string_view& rest) {
  const std::string_view piece = Utf8Prefix(rest, kMessageBytes);
  rest.remove_prefix(piece.size());
  return piece;
}

void PackBlock(v1::Block block, Packer<v1::DagResponse>& packer) {
  google::protobuf::RepeatedPtrField<v1::Node> nodes;
  nodes.Swap(block.mutable_nodes());
  *packer.FunctionWithRoom(block.ByteSizeLong()).add_blocks() = block;
  for (v1::Node& node : nodes) {
    v1::FunctionDag& part = packer.FunctionWithRoom(node.ByteSizeLong());
    if (part.blocks().empty()) {
      v1::Block& rest = *part.add_blocks();
      rest.set_id(block.id());
      rest.set_continued(true);
    }
    *part.mutable_blocks()->rbegin()->add_nodes() = std::move(node);
  }
}

// Adds each of `items` to the list that `list_of` gives of a function.
template <typename Items, typename ListOf>
void PackEach(Items& items, ListOf list_of, Packer<v1::PreviewResponse>& packer) {
  for (auto& item : items) {
    v1::FunctionPreview& part = packer.FunctionWithRoom(item.ByteSizeLong());
    list_of(part)->Add(std::move(item));
  }
}

// A hunk that does not fit goes on as a further one, which adds nothing.
void PackHunk(v1::PreviewDiff::Hunk hunk, Packer<v1::PreviewResponse>& packer) {
  google::protobuf::RepeatedPtrField<v1::CodeLine> removed;
  removed.Swap(hunk.mutable_removed());
  *packer.FunctionWithRoom(hunk.ByteSizeLong()).mutable_diff()->add_hunks() = hunk;
  for (uint32_t old_index = hunk.old_begin(); v1::CodeLine& line : removed) {
    v1::PreviewDiff& diff = *packer.FunctionWithRoom(line.ByteSizeLong()).mutable_diff();
    if (diff.hunks().empty()) {
      v1::PreviewDiff::Hunk& rest = *diff.add_hunks();
      rest.set_old_begin(old_index);
      rest.set_new_begin(hunk.new_begin() + hunk.added());
    }
    diff.mutable_hunks()->rbegin()->mutable_removed()->Add(std::move(line));
    ++old_index;
  }
}

void PackPreview(v1::FunctionPreview preview, Packer<v1::PreviewResponse>& packer) {
  using Preview = v1::FunctionPreview;
  Preview lists;
  lists.mutable_lines()->Swap(preview.mutable_lines());
  lists.mutable_ir()->Swap(preview.mutable_ir());
  lists.mutable_positions()->Swap(preview.mutable_positions());
  lists.mutable_constants()->Swap(preview.mutable_constants());
  lists.mutable_nodes()->Swap(preview.mutable_nodes());
  if (preview.has_diff()) {
    lists.mutable_diff()->mutable_hunks()->Swap(preview.mutable_diff()->mutable_hunks());
  }
  packer.MakeRoom(preview.ByteSizeLong());
  *packer.message().add_functions() = std::move(preview);
  PackEach(*lists.mutable_lines(), [](Preview& part) { return part.mutable_lines(); }, packer);
  PackEach(*lists.mutable_ir(), [](Preview& part) { return part.mutable_ir(); }, packer);
  PackEach(
      *lists.mutable_positions(), [](Preview& part) { return part.mutable_positions(); }, packer);
  PackEach(
      *lists.mutable_constants(), [](Preview& part) { return part.mutable_constants(); }, packer);
  PackEach(*lists.mutable_nodes(), [](Preview& part) { return part.mutable_nodes(); }, packer);
  for (auto& hunk : *lists.mutable_diff()->mutable_hunks()) PackHunk(std::move(hunk), packer);
}

}  // namespace

void StreamDags(const Outcome& outcome, const Sink<v1::DagResponse>& sink) {
  Packer packer(sink);
  for (const worker::Answer::Entry& entry : outcome.answer.functions()) {
    v1::FunctionDag dag;
    dag.ParseFromString(entry.result());
    packer.BeginFunction(entry);
    for (std::string_view rest = dag.text(); !rest.empty();) {
      const std::string_view piece = TakePiece(rest);
      packer.FunctionWithRoom(piece.size()).mutable_text()->append(piece);
    }
    for (v1::Block& block : *dag.mutable_blocks()) PackBlock(std::move(block), packer);
  }
  packer.Finish(outcome.summary);
}

void StreamFacts(const Outcome& outcome, const Sink<v1::KnownBitsResponse>& sink) {
  Packer packer(sink);
  for (const worker::Answer::Entry& entry : outcome.answer.functions()) {
    v1::FunctionFacts function;
    function.ParseFromString(entry.result());
    packer.BeginFunction(entry);
    for (v1::KnownBitsFact& fact : *function.mutable_facts()) {
      v1::FunctionFacts& part = packer.FunctionWithRoom(fact.ByteSizeLong());
      *part.add_facts() = std::move(fact);
    }
  }
  packer.Finish(outcome.summary);
}

void StreamPreviews(const Outcome& outcome, const v1::PreviewRequest& request,
                    const Sink<v1::PreviewResponse>& sink) {
  absl::flat_hash_map<absl::string_view, const v1::FunctionPreview*> earlier;
  for (const v1::FunctionPreview& preview : request.previous()) earlier[preview.name()] = &preview;
  Packer packer(sink);
  for (const worker::Answer::Entry& entry : outcome.answer.functions()) {
    v1::FunctionPreview preview;
    preview.ParseFromString(entry.result());
    preview.set_cache_hit(entry.cache_hit());
    if (const auto before = earlier.find(preview.name()); before != earlier.end()) {
      *preview.mutable_diff() = DiffPreviews(*before->second, preview);
    }
    PackPreview(std::move(preview), packer);
  }
  packer.Finish(outcome.summary);
}

void StreamFile(const Outcome& outcome, const v1::EmitRequest& request,
                const Sink<v1::EmitResponse>& sink) {
  Packer packer(sink);
  const bool is_assembly = request.options().file_type() == v1::Options::ASSEMBLY;
  for (std::string_view rest = outcome.answer.output(); !rest.empty();) {
    const std::string_view piece = TakePiece(rest);
    packer.MakeRoom(kMessageBytes);  // A message holds one piece.
    v1::EmitResponse& message = packer.message();
    (is_assembly && IsUtf8(piece) ? message.mutable_text() : message.mutable_data())->assign(piece);
  }
  for (int i = 0; request.list_functions() && i < outcome.answer.functions_size(); ++i) {
    const bool has_stack = i < outcome.answer.stacks_size();
    auto& function = packer.BeginFunction(outcome.answer.functions(i),
                                          has_stack ? outcome.answer.stacks(i).ByteSizeLong() : 0);
    if (has_stack) *function.mutable_stack() = outcome.answer.stacks(i);
  }
  v1::Summary summary = outcome.summary;
  *summary.mutable_warnings() = outcome.answer.warnings();
  packer.Finish(summary);
}

}  // namespace dagd
