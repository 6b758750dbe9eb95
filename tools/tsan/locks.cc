// Shows ThreadSanitizer the locks of Debian's Abseil, which is not instrumented. The linker sends
// each call of a function in BUILD.bazel's list here first.
#include <sanitizer/tsan_interface.h>

#include <cstdint>

extern "C" void AnnotateIgnoreReadsBegin(const char* file, int line);
extern "C" void AnnotateIgnoreReadsEnd(const char* file, int line);

namespace dagd {

enum Effect : uint8_t { kAcquire, kRelease, kWait, kWaitOnArgument };

// All of those functions take their arguments in four registers or fewer.
using Function = void*(void*, void*, void*, void*);

inline void* Call(Function* real, Effect effect, void* self, void* first, void* second,
                  void* third) {
  void* lock = effect == kWaitOnArgument ? first : self;
  if (effect != kAcquire) __tsan_release(lock);
  // Abseil evaluates the waiters' conditions in here, with the lock held.
  AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
  void* result = real(self, first, second, third);
  AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
  if (effect != kRelease) __tsan_acquire(lock);
  return result;
}

#define WRAP(symbol, effect)                                                             \
  extern "C" Function __real_##symbol;                                                   \
  extern "C" void* __wrap_##symbol(void* self, void* first, void* second, void* third) { \
    return Call(__real_##symbol, effect, self, first, second, third);                    \
  }

#ifdef WRAPPERS
WRAPPERS
#endif

}  // namespace dagd
