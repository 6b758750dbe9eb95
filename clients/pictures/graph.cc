#include <unistd.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "clients/pictures/captions.h"
#include "clients/pictures/pictures.h"
#include "clients/process.h"

namespace dagd {
namespace {

// Graphviz's time grows much faster than the graph.
constexpr int kMaxDrawnNodes = 1500;
constexpr int kMaxDrawnEdges = 4000;
constexpr size_t kMaxLabel = 80;

constexpr std::array<absl::string_view, 8> kColors = {"#dbeafe", "#dcfce7", "#fef3c7", "#fce7f3",
                                                      "#e0e7ff", "#ccfbf1", "#ffedd5", "#f3e8ff"};

// Graphviz reads backslash escapes and HTML's entities in any label.
std::string Quoted(absl::string_view text) {
  return absl::StrCat("\"",
                      absl::StrReplaceAll(OneLine(text, kMaxLabel),
                                          {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}}),
                      "\"");
}

void WriteBlocks(const v1::FunctionPreview& preview, std::string& dot) {
  const auto& nodes = preview.nodes();
  for (auto node = nodes.begin(); node != nodes.end();) {
    const uint32_t block = node->block();
    absl::StrAppendFormat(&dot, "  subgraph cluster_b%d {\n    label=\"b%d\"; labeljust=l;\n",
                          block, block);
    for (; node != nodes.end() && node->block() == block; ++node) {
      absl::StrAppendFormat(&dot, "    n%d [label=%s, fillcolor=\"%s\"];\n", node->id(),
                            Quoted(node->text()),
                            node->has_ir() ? kColors[node->ir() % kColors.size()] : "#ffffff");
    }
    dot += "  }\n";
  }
}

void WriteEdges(const v1::FunctionPreview& preview, std::string& dot) {
  absl::flat_hash_map<uint32_t, uint32_t> first_nodes;
  absl::flat_hash_map<uint32_t, uint32_t> blocks;
  for (const v1::StageNode& node : preview.nodes()) {
    first_nodes.try_emplace(node.block(), node.id());
    blocks[node.id()] = node.block();
  }
  // Loops are drawn with their edges turned around, so that nodes keep their order.
  const auto edge = [&](uint32_t from, uint32_t to, absl::string_view style) {
    absl::StrAppendFormat(&dot, "  n%d -> n%d [%s%s];\n", std::min(from, to), std::max(from, to),
                          from > to ? "dir=back " : "", style);
  };
  for (const v1::StageNode& node : preview.nodes()) {
    for (const uint32_t operand : node.operands()) {
      edge(operand, node.id(), blocks[operand] == node.block() ? "" : "color=\"#94a3b8\"");
    }
    if (node.has_chain()) edge(node.chain(), node.id(), "style=dashed color=\"#2563eb\"");
    for (const uint32_t block : node.successors()) {
      const auto first = first_nodes.find(block);
      if (first == first_nodes.end()) continue;
      std::string style = "color=\"#dc2626\" penwidth=2";
      if (block != node.block()) {
        absl::StrAppend(&style, node.id() > first->second ? " ltail" : " lhead", "=cluster_b",
                        block);
      }
      edge(node.id(), first->second, style);
    }
  }
}

int CountEdges(const v1::StageNode& node) {
  return node.operands_size() + node.successors_size() + (node.has_chain() ? 1 : 0);
}

}  // namespace

std::string PreviewAsDot(const v1::FunctionPreview& preview) {
  const std::string stage = preview.nodes().empty() ? "" : preview.nodes(0).stage();
  std::string dot = absl::StrCat(
      "digraph dag {\n"
      "  graph [compound=true, fontname=\"sans-serif\", color=\"#cbd5e1\", style=rounded, "
      "ranksep=0.3, nodesep=0.2, nslimit=2, mclimit=0.5, labelloc=t, label=",
      Quoted(absl::StrCat(OneLine(TitleOf(preview), kMaxLabel - 24), " after ", stage)),
      "];\n"
      "  node [shape=box, style=\"rounded,filled\", color=\"#64748b\", fontname=\"monospace\", "
      "fontsize=11, height=0.3];\n"
      "  edge [color=\"#334155\", arrowsize=0.6];\n");
  WriteBlocks(preview, dot);
  WriteEdges(preview, dot);
  return dot + "}\n";
}

absl::StatusOr<std::string> PreviewAsSvg(const v1::FunctionPreview& preview) {
  const auto& nodes = preview.nodes();
  const int edges = std::transform_reduce(nodes.begin(), nodes.end(), 0, std::plus(), CountEdges);
  if (nodes.size() > kMaxDrawnNodes || edges > kMaxDrawnEdges) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the graph has %d nodes and %d edges, and SVG is limited to %d and %d; try --format=html",
        nodes.size(), edges, kMaxDrawnNodes, kMaxDrawnEdges));
  }
  const MemoryFile input;
  const MemoryFile output;
  const std::string dot = PreviewAsDot(preview);
  if (std::cmp_not_equal(pwrite(input.fd(), dot.data(), dot.size(), 0), dot.size())) {
    return absl::FailedPreconditionError("cannot pass the graph to Graphviz");
  }
  const auto exit_status = RunProcess(
      {.arguments = {"dot", "-Tsvg"}, .streams = {input.fd(), output.fd(), STDERR_FILENO}});
  if (!exit_status.ok()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "SVG needs Graphviz (Debian's package graphviz): ", exit_status.status().message()));
  }
  if (*exit_status != 0) {
    return absl::FailedPreconditionError(
        absl::StrCat("Graphviz's dot failed with status ", *exit_status));
  }
  return output.Read();
}

}  // namespace dagd
