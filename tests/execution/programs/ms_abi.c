// The Windows convention, to and from gcc's code.
#include "ms_abi.h"

DEFINE(Own, Peer)

int main(void) { return OwnCalls() + PeerCalls(); }
