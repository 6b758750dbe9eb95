// Calls pass arguments and results as gcc's do, in both directions.
#define SELF dagd_
#define OTHER gcc_
#include "abi.h"

int main(void) {
  dagd_check_all();
  gcc_check_all();
}
