// dagc build, legalize and known-bits
#include "absl/strings/strip.h"
#include "clients/commands.h"
#include "clients/options.h"
#include "clients/run.h"

namespace dagd {
namespace {

using Value = absl::string_view;

template <typename Request>
int PrintDags(Client& client, const CommandLine& line, Request request) {
  request.set_format(line.json ? v1::TEXT_AND_NODES : v1::TEXT);
  return Print(line, Compile(client, line, std::move(request)), FormatDags);
}

int Build(Client& client, const CommandLine& line) {
  return PrintDags(client, line, v1::BuildRequest());
}

int Legalize(Client& client, const CommandLine& line) {
  v1::LegalizeRequest request;
  request.set_stage(line.stage);
  return PrintDags(client, line, std::move(request));
}

int PrintKnownBits(Client& client, const CommandLine& line) {
  v1::KnownBitsRequest request;
  request.set_stage(line.stage);
  request.mutable_values()->Add(line.values.begin(), line.values.end());
  request.mutable_nodes()->Add(line.nodes.begin(), line.nodes.end());
  request.set_explain(line.explain);
  return Print(line, Compile(client, line, std::move(request)), [&](const auto& response) {
    return FormatFacts(response, /*name_functions=*/line.function.empty());
  });
}

constexpr Value kDagStages = "build|combine|types|vector-ops|ops|combine-legal";

constexpr Option kLegalize[] = {
    {"stage", kAllStages, "show the function after this stage (default: combine-legal)",
     [](Value value, CommandLine& line) { return SetChoice(value, kAllStages, line.stage); }},
};

constexpr Option kKnownBits[] = {
    {"stage", kDagStages, "show the facts after this stage (default: build)",
     [](Value value, CommandLine& line) { return SetChoice(value, kDagStages, line.stage); }},
    {"value", "NAME", "only this IR value; may be repeated",
     [](Value value, CommandLine& line) {
       return SetName(value, "%", line.values.emplace_back());
     }},
    {"node", "ID", "only this node; may be repeated",
     [](Value value, CommandLine& line) {
       absl::ConsumePrefix(&value, "t");
       return Expect(absl::SimpleAtoi(value, &line.nodes.emplace_back()), "a node id such as t7");
     }},
    {"explain", "", "also print the nodes that each fact rests on",
     SetSwitch<&CommandLine::explain>},
};

constexpr OptionGroup kLegalizeOptions = kLegalize;
constexpr OptionGroup kKnownBitsOptions = kKnownBits;

}  // namespace

constexpr Command kBuildCommand = {
    "build",
    Operands::kFile,
    "print each function's DAG",
    {&kServerOptions, &kJsonOptions, &kFileOptions, &kCodeOptions, &kRequestOptions},
    Build};

constexpr Command kLegalizeCommand = {"legalize",
                                      Operands::kFile,
                                      "print each function's DAG after a later stage",
                                      {&kServerOptions, &kJsonOptions, &kFileOptions, &kCodeOptions,
                                       &kRequestOptions, &kLegalizeOptions},
                                      Legalize};

constexpr Command kKnownBitsCommand = {"known-bits",
                                       Operands::kFile,
                                       "print what is known about the bits of each integer value",
                                       {&kServerOptions, &kJsonOptions, &kFileOptions,
                                        &kCodeOptions, &kRequestOptions, &kKnownBitsOptions},
                                       PrintKnownBits};

}  // namespace dagd
