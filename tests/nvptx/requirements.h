#pragma once

#include <cstdlib>
#include <string_view>

#include "gtest/gtest.h"
#include "tests/nvptx/tools.h"

#define DAGD_SKIP_WITHOUT(is_present, part) \
  if (!(is_present)) GTEST_SKIP() << "needs " part " from the CUDA toolkit; set CUDA_PATH"

// Skips a test without ptxas, but fails it in CI.
#define DAGD_REQUIRE_PTXAS()                                                                 \
  if (const char* ci = std::getenv("CI"); ci != nullptr && std::string_view(ci) == "true") { \
    ASSERT_TRUE(HasPtxas()) << "CI requires ptxas";                                          \
  }                                                                                          \
  DAGD_SKIP_WITHOUT(HasPtxas(), "ptxas")
