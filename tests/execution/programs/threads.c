// Atomics of each size add up under contention, and each thread has its own variables.
// FRONT END: -mcx16
#include <pthread.h>

#include "check.h"

enum { kThreads = 4, kRounds = 5000 };
static _Atomic unsigned char bytes;
static _Atomic short halves;
static _Atomic long longs;
static _Atomic double real;
static _Atomic unsigned __int128 wide;
static int lock, guarded, largest;
static _Thread_local int own = 3;
static _Thread_local _Alignas(64) long own_zeros[9];

static void* work(void* unused) {
  for (int i = 0; i < kRounds; ++i) {
    ++bytes, halves -= 1, longs += 3, real += 0.5, wide += ~0UL;
    __atomic_fetch_max(&largest, i, __ATOMIC_RELAXED);
    while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE)) sched_yield();
    ++guarded;
    __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
    ++*OPAQUE(&own), ++own_zeros[i % 9];
  }
  CHECK(own == 3 + kRounds && own_zeros[8] == kRounds / 9 && IS_ALIGNED(own_zeros, 64));
  return 0;
}

int main(void) {
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i) CHECK(pthread_create(&threads[i], 0, work, 0) == 0);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], 0);
  const int total = kThreads * kRounds;
  CHECK(bytes == total % 256 && halves == -total && longs == 3 * total && real == total / 2);
  CHECK(wide == (unsigned __int128)~0UL * total && guarded == total && largest == kRounds - 1);
  CHECK(own == 3);
}
