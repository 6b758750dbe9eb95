// FRONT END: -fcommon
int replaced_value = 2;
int replaced(void) { return 2; }
int weak_alias(void) { return 70; }
int tentative;
_Alignas(64) long grown[1];
static volatile int same_name = 40;
__attribute__((visibility("hidden"))) int hidden_value = 8;
int* part_tentative(void) { return &tentative; }
int part_same_name(void) { return same_name; }
