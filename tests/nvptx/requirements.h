#pragma once

#include <cstdlib>
#include <string_view>

#include "gtest/gtest.h"

// Skips a test that lacks part of the CUDA toolkit, but fails it in CI.
#define DAGD_REQUIRE_CUDA(is_present, part)                                \
  if (!(is_present)) {                                                     \
    const char* ci = std::getenv("CI");                                    \
    ASSERT_FALSE(ci != nullptr && std::string_view(ci) == "true")          \
        << "CI requires " part " from the CUDA toolkit; set CUDA_PATH";    \
    GTEST_SKIP() << "needs " part " from the CUDA toolkit; set CUDA_PATH"; \
  }
