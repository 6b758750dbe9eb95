// What the C and C++ drivers share: repeatable random numbers and a checksum.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

static uint64_t random_state = 0x9E3779B97F4A7C15u;
static uint64_t checksum = 0xCBF29CE484222325u;

static inline uint32_t Random(void) {
  random_state = random_state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(random_state >> 33);
}

static inline void Mix(uint64_t value) {
  checksum = (checksum ^ value) * 0x100000001B3u;
  checksum ^= checksum >> 29;
}

static inline void MixBytes(const void* data, size_t size) {
  const unsigned char* bytes = (const unsigned char*)data;
  uint64_t sum = 0;
  uint64_t sum_of_sums = 0;
  for (size_t i = 0; i < size; ++i) {
    sum += bytes[i];
    sum_of_sums += sum;
  }
  Mix(sum);
  Mix(sum_of_sums);
}

// Prints the checksum so far, so that a wrong result shows which part went wrong first.
static inline void Report(const char* part) {
  printf("%s %016llx\n", part, (unsigned long long)checksum);
  fflush(stdout);
}
