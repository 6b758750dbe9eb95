// Templates from the standard library, with exceptions thrown from inside it.
#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#define CHECK(condition) \
  if (!(condition)) return __LINE__

int main(int argc, char**) {
  std::vector<std::string> words;
  for (int i = 0; i < 200 * argc; ++i) words.push_back(std::to_string(i * 37 % 101));
  std::sort(words.begin(), words.end());
  std::map<std::string, int> counts;
  for (const std::string& word : words) ++counts[word];
  CHECK(words.front() == "0" && words.back() == "99" && counts.size() == 101);
  CHECK(counts.at("37") == 2 && std::stod("2.5") == 2.5);
  try {
    return counts.at(std::string(40, 'x'));
  } catch (const std::out_of_range&) {
    return 0;
  }
}
