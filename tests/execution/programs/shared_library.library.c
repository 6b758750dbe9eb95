// FRONT END: -fsemantic-interposition
int preempted_value = 1;
int preempted(void) { return 1; }
__attribute__((visibility("protected"), noinline)) int protected_function(void) { return 1; }
__attribute__((visibility("hidden"), noinline)) int hidden_function(void) { return 1; }
int (*const volatile through_data)(void) = preempted;
int copied[3] = {1, 2, 3};
_Thread_local int library_thread_value = 5;
extern _Thread_local int program_thread_value;
static _Thread_local volatile int first_local = 10, second_local = 20;

int library_view(void) {
  return preempted_value * 10000 + preempted() * 1000 + through_data() * 100 +
         protected_function() * 10 + hidden_function();
}
int* address_of_copied(void) { return copied; }
void* address_of_view(void) { return library_view; }
int bump_thread_values(void) {
  return ++library_thread_value + ++program_thread_value + ++first_local + ++second_local;
}
