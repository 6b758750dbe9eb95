// stb's zlib compressor and decompressor on text made of random words.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_ONLY_PNG
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include "driver.h"

enum { kSize = 3 << 20, kWords = 3000, kMaxWord = 12, kRounds = 7, kReadsPerWrite = 6 };

static unsigned char text[kSize + kMaxWord];

static void WriteText(void) {
  static char words[kWords][kMaxWord];
  for (int i = 0; i < kWords; ++i) {
    const int length = 2 + Random() % (kMaxWord - 3);
    for (int j = 0; j < length; ++j) words[i][j] = (char)('a' + Random() % 26);
    words[i][length] = ' ';
  }
  for (size_t at = 0; at < kSize;) {
    const uint32_t range = 1 + Random() % kWords;
    const char* word = words[Random() % range];
    memcpy(text + at, word, kMaxWord);
    at += strlen(word);
  }
}

int main(void) {
  WriteText();
  for (int round = 0; round < kRounds; ++round) {
    int packed_size;
    unsigned char* packed = stbi_zlib_compress(text, kSize, &packed_size, 5 + 3 * round);
    MixBytes(packed, packed_size);
    for (int i = 0; i < kReadsPerWrite; ++i) {
      int size;
      char* unpacked = stbi_zlib_decode_malloc((const char*)packed, packed_size, &size);
      Mix(unpacked != NULL && size == kSize && memcmp(unpacked, text, kSize) == 0);
      free(unpacked);
    }
    free(packed);
    Report("round");
  }
  return 0;
}
