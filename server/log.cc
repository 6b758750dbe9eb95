#include "server/log.h"

#include <array>
#include <cstdio>

#include "absl/time/clock.h"
#include "llvm/Support/JSON.h"
#include "server/text.h"

namespace dagd {

void Log(LogLevel level, std::string_view event, std::initializer_list<LogField> fields) {
  constexpr auto kLevelNames = std::to_array({"info", "warning", "error"});
  std::string line;
  llvm::raw_string_ostream stream(line);
  llvm::json::OStream json(stream);
  json.object([&] {
    json.attribute("time", absl::FormatTime("%FT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()));
    json.attribute("level", kLevelNames[static_cast<size_t>(level)]);
    json.attribute("event", llvm::StringRef(event));
    for (const auto& [name, value] : fields) {
      if (const auto* number = std::get_if<int64_t>(&value)) {
        json.attribute(name, *number);
      } else if (const auto& text = std::get<std::string>(value); !text.empty()) {
        json.attribute(name, ToUtf8(text));
      }
    }
  });
  line += '\n';
  std::fputs(line.c_str(), stderr);
}

}  // namespace dagd
