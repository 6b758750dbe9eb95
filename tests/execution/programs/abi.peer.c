// FRONT END: -Wno-psabi
#define SELF gcc_
#define OTHER dagd_
#include "abi.h"
