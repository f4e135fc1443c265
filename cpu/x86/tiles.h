// What the AMX kernels share.
#pragma once

#include "cpu/x86/targets.h"

// 16 bands by 64 pixels, in bytes. As a left operand, a row is a band. As a right operand, a row is four
// pixels, band after band. Transposing 32-bit words turns each form into the other.
typedef struct {
    __m512i rows[16];
} AmxTile;

// Also asks the operating system to let the process use the tiles.
bool tiles_usable(void);
// Makes all eight tiles 16 rows of 64 bytes, and zero, for this thread.
void tiles_configure(void);

// GCC's tile intrinsics do not say what memory they touch. No load or store moves past this.
static inline void tiles_fence(void)
{
    __asm__ volatile("" ::: "memory");
}

// Transposes 16 x 16 words of 32 bits.
AMX static inline void tile_transpose(const __m512i *in, __m512i *out)
{
    __m512i a[16], b[16];
    for (int i = 0; i < 16; i += 2) {
        a[i] = _mm512_unpacklo_epi32(in[i], in[i + 1]);
        a[i + 1] = _mm512_unpackhi_epi32(in[i], in[i + 1]);
    }
    for (int i = 0; i < 16; i += 2) {
        const int from = (i & 12) + (i & 2) / 2;
        b[i] = _mm512_unpacklo_epi64(a[from], a[from + 2]);
        b[i + 1] = _mm512_unpackhi_epi64(a[from], a[from + 2]);
    }
    for (int i = 0; i < 8; i++) {
        const int at = i + (i & 4);
        a[at] = _mm512_shuffle_i32x4(b[at], b[at + 4], 0x88);
        a[at + 4] = _mm512_shuffle_i32x4(b[at], b[at + 4], 0xdd);
    }
    for (int i = 0; i < 8; i++) {
        out[i] = _mm512_shuffle_i32x4(a[i], a[i + 8], 0x88);
        out[i + 8] = _mm512_shuffle_i32x4(a[i], a[i + 8], 0xdd);
    }
}
