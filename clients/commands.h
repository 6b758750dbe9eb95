// dagc's commands. Each is defined beside the code that runs it.
#pragma once

#include <array>

#include "clients/command_line.h"

namespace dagd {

extern const Command kEmitCommand;
extern const Command kCcCommand;
extern const Command kFallbacksCommand;
extern const Command kPreviewCommand;
extern const Command kBuildCommand;
extern const Command kLegalizeCommand;
extern const Command kKnownBitsCommand;
extern const Command kLspCommand;
extern const Command kStatsCommand;
extern const Command kStopCommand;
extern const Command kHelpCommand;
extern const Command kVersionCommand;

// In the order of --help.
inline constexpr std::array kCommands = {
    &kEmitCommand,  &kCcCommand,       &kFallbacksCommand, &kPreviewCommand,
    &kBuildCommand, &kLegalizeCommand, &kKnownBitsCommand, &kLspCommand,
    &kStatsCommand, &kStopCommand,     &kHelpCommand,      &kVersionCommand,
};

}  // namespace dagd
