#include "cpu/x86/tiles.h"

#include "base/system.h"

#include <cpuid.h>
#include <pthread.h>

static bool usable;

static void ask_for_tiles(void)
{
    enum { AMX_TILE_AND_INT8 = 3U << 24 };
    unsigned a, b, c, d;
    if (!__builtin_cpu_supports("avx512vbmi") || !__builtin_cpu_supports("avx512vnni"))
        return;
    if (__get_cpuid_count(7, 0, &a, &b, &c, &d) && (d & AMX_TILE_AND_INT8) == AMX_TILE_AND_INT8)
        usable = system_allow_tiles();
}

// It asks once, as cpuid is slow in a virtual machine.
bool tiles_usable(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, ask_for_tiles);
    return usable;
}

void tiles_configure(void)
{
    static const struct {
        uint8_t palette, reserved[15];
        uint16_t row_bytes[16];
        uint8_t rows[16];
    } shapes = {1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
    __asm__ volatile("ldtilecfg %0" : : "m"(shapes));
}
