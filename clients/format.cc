#include "clients/format.h"

#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace dagd {

std::string FormatJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  google::protobuf::util::MessageToJsonString(message, &json, options);
  return json;
}

std::string FormatErrorJson(absl::StatusCode code, const v1::Diagnostic& diagnostic) {
  return absl::StrCat(R"({"code": ")", absl::StatusCodeToString(code), R"(", "error": )",
                      absl::StripTrailingAsciiWhitespace(FormatJson(diagnostic)), "}\n");
}

std::string FormatDags(const v1::DagResponse& response) {
  std::string text;
  for (const v1::FunctionDag& function : response.functions()) {
    absl::StrAppend(&text, text.empty() ? "" : "\n", function.text());
  }
  return text;
}

std::string FormatFacts(const v1::KnownBitsResponse& response, bool name_functions) {
  std::string text;
  for (const v1::FunctionFacts& function : response.functions()) {
    if (name_functions) absl::StrAppend(&text, "@", Printable(function.name()), ":\n");
    for (const v1::KnownBitsFact& fact : function.facts()) {
      absl::StrAppend(&text, Printable(fact.name()), " ", fact.type(), " ", fact.bits());
      if (fact.sign_bits() > 1) absl::StrAppend(&text, " sign-bits=", fact.sign_bits());
      if (fact.never_zero()) text += " never-zero";
      if (fact.power_of_two()) text += " power-of-two";
      if (fact.never_nan()) text += " never-nan";
      if (fact.splat()) text += " splat";
      if (fact.never_wraps_unsigned()) text += " never-wraps-unsigned";
      if (fact.never_wraps_signed()) text += " never-wraps-signed";
      text += '\n';
      for (int lane = 0; lane < fact.lanes_size(); ++lane) {
        absl::StrAppend(&text, "  lane ", lane, " ", fact.lanes(lane), "\n");
      }
      for (const std::string& reason : fact.reasons()) {
        absl::StrAppend(&text, "  from ", Printable(reason), "\n");
      }
    }
  }
  return text;
}

std::string FormatStats(const v1::Stats& stats) {
  std::string text;
  const google::protobuf::Descriptor& descriptor = *v1::Stats::GetDescriptor();
  for (int i = 0; i < descriptor.field_count(); ++i) {
    const google::protobuf::FieldDescriptor* field = descriptor.field(i);
    absl::StrAppendFormat(&text, "%-18s", field->name());
    const bool is_list = field->is_repeated();
    const int count = is_list ? v1::Stats::GetReflection()->FieldSize(stats, field) : 1;
    for (int item = 0; item < count; ++item) {
      std::string value;
      google::protobuf::TextFormat::PrintFieldValueToString(stats, field, is_list ? item : -1,
                                                            &value);
      absl::StrAppend(&text, " ", value);
    }
    text += '\n';
  }
  return text;
}

std::string FormatStageTimes(const v1::Summary& summary) {
  std::string text;
  double total = 0;
  for (const v1::StageTime& time : summary.stage_times()) {
    absl::StrAppendFormat(&text, "%-14s %9.2f ms\n", time.stage(), time.milliseconds());
    total += time.milliseconds();
  }
  absl::StrAppendFormat(&text, "%-14s %9.2f ms (functions: %d compiled, %d cached; workers: %d)\n",
                        "total", total, summary.functions_compiled(), summary.functions_cached(),
                        summary.workers());
  return text;
}

std::string Printable(const std::string& text) {
  std::string printable;
  for (const char c : text) {
    if (absl::ascii_iscntrl(c)) {
      absl::StrAppendFormat(&printable, "\\%02X", c);
    } else {
      printable += c;
    }
  }
  return printable;
}

}  // namespace dagd
