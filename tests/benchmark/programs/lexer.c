// stb_c_lexer and stb_ds: split a large C file into tokens and count them in hash maps.
#define STB_C_LEXER_IMPLEMENTATION
#define STB_DS_IMPLEMENTATION
#include <stb/stb_c_lexer.h>
#include <stb/stb_ds.h>

#include "driver.h"

static const char kSourcePath[] = "/usr/share/duktape/duktape.c";

enum { kRounds = 60 };

static char source[1 << 23];

static void CountTokens(size_t size) {
  static char storage[1 << 16];
  struct {
    char* key;
    int value;
  }* names = NULL;
  struct {
    long key;
    int value;
  }* kinds = NULL;
  sh_new_arena(names);
  stb_lexer lexer;
  stb_c_lexer_init(&lexer, source, source + size, storage, sizeof storage);
  while (stb_c_lexer_get_token(&lexer)) {
    const int kind_count = hmget(kinds, lexer.token);
    hmput(kinds, lexer.token, kind_count + 1);
    if (lexer.token == CLEX_intlit) Mix(lexer.int_number);
    if (lexer.token != CLEX_id) continue;
    const int name_count = shget(names, lexer.string);
    shput(names, lexer.string, name_count + 1);
  }
  for (int i = 0; i < shlen(names); ++i) Mix(names[i].value);
  for (int i = 0; i < hmlen(kinds); ++i) Mix(kinds[i].value);
  shfree(names);
  hmfree(kinds);
}

int main(void) {
  FILE* file = fopen(kSourcePath, "rb");
  if (file == NULL) {
    printf("cannot read %s\n", kSourcePath);
    return 1;
  }
  const size_t size = fread(source, 1, sizeof source - 1, file);
  for (int round = 0; round < kRounds; ++round) CountTokens(size);
  Report("tokens");
  return 0;
}
