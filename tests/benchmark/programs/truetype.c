// stb_truetype: rasterize a font's glyphs at many sizes, and as distance fields.
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb/stb_truetype.h>

#include "driver.h"

static const char kFontPath[] = "/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf";

static unsigned char font_file[1 << 21];

static void MixBitmap(unsigned char* bitmap, int width, int height) {
  if (bitmap != NULL) MixBytes(bitmap, (size_t)width * height);
  free(bitmap);
}

int main(void) {
  FILE* file = fopen(kFontPath, "rb");
  stbtt_fontinfo font;
  if (file == NULL || fread(font_file, 1, sizeof font_file, file) == 0 ||
      !stbtt_InitFont(&font, font_file, 0)) {
    printf("cannot read %s\n", kFontPath);
    return 1;
  }
  int width = 0;
  int height = 0;
  for (int pixels = 8; pixels < 135; ++pixels) {
    const float scale = stbtt_ScaleForPixelHeight(&font, (float)pixels);
    for (int code = 33; code < 0x400; ++code) {
      unsigned char* bitmap =
          stbtt_GetCodepointBitmap(&font, scale, scale, code, &width, &height, NULL, NULL);
      MixBitmap(bitmap, width, height);
      Mix(stbtt_GetCodepointKernAdvance(&font, 'A', code));
    }
  }
  Report("bitmaps");
  const float scale = stbtt_ScaleForPixelHeight(&font, 48);
  for (int code = 33; code < 0x180; ++code) {
    unsigned char* field =
        stbtt_GetCodepointSDF(&font, scale, code, 4, 128, 24, &width, &height, NULL, NULL);
    MixBitmap(field, width, height);
  }
  Report("fields");
  return 0;
}
