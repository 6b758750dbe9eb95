// FRONT END: -O2
#include "ms_abi.h"

DEFINE(Peer, Own)
