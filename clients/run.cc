#include "clients/run.h"

#include <cstdio>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "proto/diagnostic.h"

namespace dagd {

void PrintToStderr(const std::string& text) { std::fputs(text.c_str(), stderr); }

std::string FormatDiagnostic(const std::string& file, absl::string_view severity,
                             v1::Diagnostic diagnostic) {
  std::string text = file == "-" ? "<stdin>" : Printable(file);
  if (diagnostic.line() != 0) absl::StrAppend(&text, ":", diagnostic.line());
  if (diagnostic.column() != 0) absl::StrAppend(&text, ":", diagnostic.column());
  absl::StrAppend(&text, ": ", severity, ": ");
  diagnostic.clear_line();
  diagnostic.set_function(Printable(diagnostic.function()));
  for (const absl::string_view part : absl::StrSplit(Describe(diagnostic), '\n')) {
    if (!part.empty()) absl::StrAppend(&text, Printable(std::string(part)), "\n");
  }
  return text;
}

std::string FormatFailure(const std::string& file, const absl::Status& status) {
  const bool is_local = absl::IsFailedPrecondition(status) || absl::IsUnavailable(status);
  return FormatDiagnostic(is_local ? "dagc" : file,
                          absl::IsInternal(status) ? "internal error" : "error",
                          DiagnosticOf(status));
}

std::string FormatWarning(const std::string& file, const v1::Warning& warning, bool is_error) {
  v1::Diagnostic diagnostic = warning.diagnostic();
  absl::StrAppend(diagnostic.mutable_message(), is_error ? " [-Werror,-W" : " [-W", warning.kind(),
                  "]");
  return FormatDiagnostic(file, is_error ? "error" : "warning", diagnostic);
}

ExitStatus ExitStatusOf(const absl::Status& status) {
  if (status.ok()) return kDone;
  const bool is_fault =
      absl::IsUnavailable(status) || absl::IsInternal(status) || absl::IsCancelled(status);
  return is_fault ? kServerFault : kBadInput;
}

ExitStatus Report(const CommandLine& line, const absl::Status& status) {
  if (status.ok()) return kDone;
  if (line.json) {
    WriteOutput("-", FormatErrorJson(status.code(), DiagnosticOf(status))).IgnoreError();
  }
  PrintToStderr(FormatFailure(line.input, status));
  return ExitStatusOf(status);
}

ExitStatus ReportWrongUsage(absl::string_view message) {
  PrintToStderr(absl::StrCat("dagc: ", message, "\nTry 'dagc --help'.\n"));
  return kWrongUsage;
}

}  // namespace dagd
