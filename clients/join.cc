#include "clients/join.h"

#include <string>
#include <utility>

namespace dagd {
namespace {

template <typename Item>
using List = google::protobuf::RepeatedPtrField<Item>;

void Continue(v1::Block& whole, v1::Block& part);
void Continue(v1::FunctionDag& whole, v1::FunctionDag& part);
void Continue(v1::FunctionFacts& whole, v1::FunctionFacts& part);
void Continue(v1::FunctionPreview& whole, v1::FunctionPreview& part);

template <typename Item>
void Append(List<Item>& whole, List<Item>& part) {
  for (Item& item : part) {
    if constexpr (requires { item.continued(); }) {
      if (item.continued() && !whole.empty()) {
        Continue(*whole.rbegin(), item);
        continue;
      }
    }
    whole.Add(std::move(item));
  }
}

void Continue(v1::Block& whole, v1::Block& part) {
  Append(*whole.mutable_nodes(), *part.mutable_nodes());
}

void Continue(v1::FunctionDag& whole, v1::FunctionDag& part) {
  whole.mutable_text()->append(part.text());
  Append(*whole.mutable_blocks(), *part.mutable_blocks());
}

void Continue(v1::FunctionFacts& whole, v1::FunctionFacts& part) {
  Append(*whole.mutable_facts(), *part.mutable_facts());
}

void Continue(v1::FunctionPreview& whole, v1::FunctionPreview& part) {
  part.clear_continued();
  whole.MergeFrom(part);
}

template <typename Response>
void JoinFunctions(Response& whole, Response& part) {
  Append(*whole.mutable_functions(), *part.mutable_functions());
  if (part.has_summary()) whole.mutable_summary()->Swap(part.mutable_summary());
}

void AppendBytes(std::string& whole, std::string& part) {
  if (whole.empty()) {
    whole.swap(part);
  } else {
    whole += part;
  }
}

}  // namespace

void Join(v1::DagResponse& whole, v1::DagResponse& part) { JoinFunctions(whole, part); }

void Join(v1::KnownBitsResponse& whole, v1::KnownBitsResponse& part) { JoinFunctions(whole, part); }

void Join(v1::PreviewResponse& whole, v1::PreviewResponse& part) { JoinFunctions(whole, part); }

void Join(v1::EmitResponse& whole, v1::EmitResponse& part) {
  JoinFunctions(whole, part);
  if (part.piece_case() == v1::EmitResponse::PIECE_NOT_SET) return;
  if (part.has_data() && !whole.has_data()) {
    std::string text = std::move(*whole.mutable_text());
    whole.set_data(std::move(text));
  }
  AppendBytes(whole.has_data() ? *whole.mutable_data() : *whole.mutable_text(),
              part.has_data() ? *part.mutable_data() : *part.mutable_text());
}

}  // namespace dagd
