// Declares what it needs of the C library, since parsing headers would take most of a test's time.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif
typedef __SIZE_TYPE__ size_t;
int printf(const char*, ...);
int snprintf(char*, size_t, const char*, ...);
int strcmp(const char*, const char*);
int memcmp(const void*, const void*, size_t);
void exit(int);
#ifdef __cplusplus
}
#endif

#define CHECK(...) \
  ((__VA_ARGS__) ? (void)0 : (printf("%s:%d: %s\n", __FILE__, __LINE__, #__VA_ARGS__), exit(1)))

#define NOINLINE __attribute__((noinline))

// The value, hidden from the optimizer.
#define OPAQUE(...)                                          \
  ({                                                         \
    __typeof__(__VA_ARGS__) volatile hidden = (__VA_ARGS__); \
    hidden;                                                  \
  })

#define IS_ALIGNED(pointer, alignment) (OPAQUE((size_t)(pointer)) % (alignment) == 0)
