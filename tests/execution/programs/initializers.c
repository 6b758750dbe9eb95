// Static data of every shape has the bytes that the same values have when made at run time.
#include "check.h"

struct Mixed {
  char tag;
  double real;
  short bits : 5, more : 9;
  long double extended;
  const char* text;
  __int128 wide;
} mixed = {'x', -0.0, -3, 200, 1.5L, &"text"[1], (__int128)3 << 100};
struct __attribute__((packed)) Packed {
  char tag;
  int* pointer;
  float real;
};
int sparse[100000] = {[0] = 1, [70000] = 2, [99999] = 3};
struct Packed packed = {1, &sparse[70000], 2.5F};
struct Ring {
  struct Ring* next;
} ring[2] = {{&ring[1]}, {&ring[0]}};
char huge[1 << 28];
size_t address_as_integer = (size_t)&sparse[1];
typedef int Vector __attribute__((vector_size(16)));
Vector vector = {1, 2, 3, 4};
struct {
} empty;
const char* strings[] = {"", "tail", "long tail", "in\0side", "\"\\\n\t\377\0011"};
const __WCHAR_TYPE__* wide_string = L"wide\u20ac";
const unsigned short* utf16 = u"\u0100\x01";

int main(void) {
  struct Mixed* m = OPAQUE(&mixed);
  CHECK(m->tag == 'x' && __builtin_signbit(m->real) && m->bits == -3 && m->more == 200);
  CHECK(m->extended == 1.5L && strcmp(m->text, "ext") == 0 && m->wide >> 100 == 3);
  int sum = 0;
  for (int i = 0; i < 100000; ++i) sum += sparse[i] * (i + 1);
  CHECK(sum == 1 + 2 * 70001 + 3 * 100000);
  CHECK(*packed.pointer == 2 && packed.real == 2.5F && ring[0].next->next == ring);
  CHECK(huge[OPAQUE(sizeof huge - 1)] == 0 && address_as_integer == (size_t)(sparse + 1));
  CHECK(vector[OPAQUE(3)] == 4 && OPAQUE(&empty) != 0);
  CHECK(strings[0][0] == 0 && strcmp(strings[1], strings[2] + 5) == 0 && strings[3][6] == 'e');
  const unsigned char escapes[] = {34, 92, 10, 9, 255, 1, 49, 0};
  CHECK(memcmp(strings[4], escapes, sizeof escapes) == 0);
  CHECK(wide_string[4] == 0x20ac && wide_string[5] == 0 && utf16[0] == 256 && utf16[1] == 1);
}
