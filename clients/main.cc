// dagc: the command-line client of dagd.
#include <fcntl.h>
#include <unistd.h>

#include "clients/client.h"
#include "clients/command_line.h"
#include "clients/run.h"

namespace dagd {
namespace {

// With a standard stream closed, the next file or socket would take its number and its output.
void OccupyClosedStreams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_PATH);
  }
}

[[noreturn]] void Main(int argc, char** argv) {
  OccupyClosedStreams();
  const auto line = ParseCommandLine(argc, argv);
  if (!line.ok()) _exit(ReportWrongUsage(line.status().message()));
  Client client(line->server);
  // Shutting gRPC down would take longer than a small call.
  _exit(line->command->run(client, *line));
}

}  // namespace
}  // namespace dagd

int main(int argc, char** argv) { dagd::Main(argc, argv); }
