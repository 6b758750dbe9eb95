// The program preempts a library's default symbols and no others, and both agree on addresses.
#include "check.h"

int preempted_value = 2;
int preempted(void) { return 2; }
int protected_function(void) { return 2; }
int hidden_function(void) { return 2; }
extern int copied[3];
extern _Thread_local int library_thread_value;
_Thread_local int program_thread_value = 7;

int library_view(void);
int* address_of_copied(void);
void* address_of_view(void);
int bump_thread_values(void);

int main(void) {
  CHECK(library_view() == 22211);
  CHECK(address_of_copied() == copied && copied[2] == 3);
  CHECK(address_of_view() == (void*)library_view);
  CHECK(bump_thread_values() == 6 + 8 + 11 + 21);
  CHECK(library_thread_value == 6 && program_thread_value == 8);
}
