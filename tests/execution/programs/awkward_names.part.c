extern int rax, offset, Byte, xmm0, r8d, st, größe;
extern int spaced __asm__("a name"), quoted __asm__("a\"b\\c");
extern int digit __asm__("1st"), dollar __asm__("$x");
extern _Thread_local int flat;
int mod(void);
int comma(void) __asm__("f(a, b);#");
int* volatile through_data = &quoted;

int sum_elsewhere(void) {
  if (through_data != &quoted) return 0;
  return rax + offset + Byte + xmm0 + r8d + st + spaced + quoted + digit + dollar + größe + flat +
         mod() + comma();
}
