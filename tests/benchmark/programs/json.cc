// nlohmann/json: build, print, parse, patch and convert documents, and catch its exceptions.
#include <nlohmann/json.hpp>
#include <string>

#include "driver.h"

namespace {

using Json = nlohmann::json;

Json RandomValue(int depth) {
  switch (Random() % (depth == 0 ? 4 : 6)) {
    case 0:
      return static_cast<int>(Random()) - (1 << 30);
    case 1:
      return Random() / 1024.0;
    case 2:
      return "caf\u00e9 \"" + std::to_string(Random()) + "\"\n";
    case 3:
      return Random() % 2 == 0;
    case 4: {
      Json array = Json::array();
      for (int i = 0; i < 8; ++i) array.push_back(RandomValue(depth - 1));
      return array;
    }
    default: {
      Json object = Json::object();
      for (int i = 0; i < 8; ++i)
        object["key" + std::to_string(i * 37 % 8)] = RandomValue(depth - 1);
      return object;
    }
  }
}

Json RandomDocument() {
  Json document = Json::array();
  for (int i = 0; i < 40; ++i) document.push_back(RandomValue(4));
  return document;
}

void MixText(const std::string& text) { MixBytes(text.data(), text.size()); }

}  // namespace

int main() {
  for (int round = 0; round < 180; ++round) {
    const Json document = RandomDocument();
    const std::string text = document.dump(round % 3 - 1);
    MixText(text);
    Mix(Json::parse(text) == document);
    Mix(Json::from_cbor(Json::to_cbor(document)) == document);
    Mix(Json::from_msgpack(Json::to_msgpack(document)).flatten().size());
    MixText(document.patch(Json::diff(document, RandomDocument())).dump());
    try {
      Mix(Json::parse(text.substr(0, text.size() / 2)).size());
    } catch (const Json::parse_error& error) {
      MixText(error.what());
    }
    if (round % 20 == 19) Report("documents");
  }
}
