void note(char step);
__attribute__((constructor(200))) static void second(void) { note('b'); }
__attribute__((destructor(200))) static void late_end(void) { note('y'); }
