// dagc lsp
#include "absl/strings/match.h"
#include "clients/commands.h"
#include "clients/lsp/server.h"
#include "clients/options.h"

namespace dagd {
namespace {

constexpr Option kOptions[] = {
    {"clang", "PATH", "the clang for C, C++ and CUDA (default: /usr/bin/clang-22)",
     [](absl::string_view value, CommandLine& line) {
       line.clang = std::string(value);
       return Expect(absl::StartsWith(value, "/"), "an absolute path");
     }},
};
constexpr OptionGroup kLspOptions = kOptions;

int Serve(Client& /*client*/, const CommandLine& line) {
  return lsp::Serve(line.server, line.clang);
}

}  // namespace

constexpr Command kLspCommand = {"lsp",
                                 Operands::kNone,
                                 "be a language server that previews machine code",
                                 {&kServerOptions, &kLspOptions},
                                 Serve};

}  // namespace dagd
