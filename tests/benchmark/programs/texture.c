// stb_perlin and stb_dxt: paint textures with noise and compress them.
#include <string.h>

#define STB_DXT_IMPLEMENTATION
#define STB_PERLIN_IMPLEMENTATION
#include <stb/stb_dxt.h>
#include <stb/stb_perlin.h>

#include "driver.h"

enum { kSide = 768, kBlock = 4, kRounds = 5, kCompressions = 10 };

static unsigned char texture[kSide][kSide][4];

static unsigned char ToByte(float value) { return (unsigned char)(int)(value * 120 + 128); }

static void Paint(float z) {
  for (int row = 0; row < kSide; ++row) {
    for (int column = 0; column < kSide; ++column) {
      const float x = column / 48.0f;
      const float y = row / 48.0f;
      unsigned char* pixel = texture[row][column];
      pixel[0] = ToByte(stb_perlin_fbm_noise3(x, y, z, 2, 0.5f, 4));
      pixel[1] = ToByte(stb_perlin_ridge_noise3(x, y, z, 2, 0.5f, 1, 3));
      pixel[2] = ToByte(stb_perlin_turbulence_noise3(x, y, z, 2, 0.5f, 3));
      pixel[3] = ToByte(stb_perlin_noise3(x, y, z, 8, 8, 0));
    }
  }
}

static void Compress(int mode) {
  for (int row = 0; row < kSide; row += kBlock) {
    for (int column = 0; column < kSide; column += kBlock) {
      unsigned char block[kBlock][kBlock * 4];
      unsigned char packed[16];
      for (int i = 0; i < kBlock; ++i) memcpy(block[i], texture[row + i][column], sizeof block[i]);
      stb_compress_dxt_block(packed, block[0], 1, mode);
      MixBytes(packed, sizeof packed);
      stb_compress_bc5_block(packed, block[0]);
      MixBytes(packed, sizeof packed);
    }
  }
}

int main(void) {
  for (int round = 0; round < kRounds; ++round) {
    Paint(round * 0.37f);
    MixBytes(texture, sizeof texture);
    Report("noise");
    for (int i = 0; i < kCompressions; ++i) Compress(i % 2 ? STB_DXT_HIGHQUAL : STB_DXT_NORMAL);
    Report("dxt");
  }
  return 0;
}
