void ThroughPeer(void (*function)(int), int argument, int* cleanups) {
  const struct Counted {
    int* count;
    ~Counted() { ++*count; }
  } counted{cleanups};
  function(argument);
}
