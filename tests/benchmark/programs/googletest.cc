// GoogleTest and GoogleMock, whole, running tests that match, print, mock, fail and throw.
#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "driver.h"
#include "src/gmock-all.cc"
#include "src/gtest-all.cc"

namespace {

using testing::_;

class Store {
 public:
  virtual ~Store() = default;
  virtual int Put(const std::string& key, int value) = 0;
};

class MockStore : public Store {
 public:
  MOCK_METHOD(int, Put, (const std::string& key, int value), (override));
};

void MixText(const std::string& text) { MixBytes(text.data(), text.size()); }

std::string RandomLines(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += "line " + std::to_string(Random() % 8) + "\n";
  return text;
}

class Workload : public testing::TestWithParam<int> {};

TEST_P(Workload, MatchesContainers) {
  std::vector<int> values(60);
  for (int& value : values) value = static_cast<int>(Random() % 40);
  EXPECT_THAT(values, testing::UnorderedElementsAreArray(values.rbegin(), values.rend()));
  EXPECT_THAT(values, testing::Each(testing::AllOf(testing::Ge(0), testing::Lt(40))));
  MixText(testing::PrintToString(std::map<std::string, std::vector<int>>{{"values", values}}));
}

TEST_P(Workload, CallsMocks) {
  MockStore store;
  EXPECT_CALL(store, Put(_, _)).WillRepeatedly(testing::Return(GetParam()));
  EXPECT_CALL(store, Put(testing::EndsWith("7"), testing::Gt(9)))
      .WillRepeatedly(testing::ReturnArg<1>());
  for (int i = 0; i < 100; ++i) Mix(store.Put(std::to_string(i), i));
}

TEST_P(Workload, ExplainsFailures) {
  const std::string expected = RandomLines(120);
  const std::string actual = RandomLines(120);
  MixText(testing::internal::CmpHelperEQ("expected", "actual", expected, actual).message());
  EXPECT_NONFATAL_FAILURE(EXPECT_NEAR(GetParam(), -1.5, 0.25), "exceeds");
  EXPECT_THROW(throw std::out_of_range(actual), std::logic_error);
}

INSTANTIATE_TEST_SUITE_P(Many, Workload, testing::Range(0, 3600));

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  delete listeners.Release(listeners.default_result_printer());
  const int status = RUN_ALL_TESTS();
  Mix(testing::UnitTest::GetInstance()->successful_test_count());
  Report("tests");
  return status;
}
