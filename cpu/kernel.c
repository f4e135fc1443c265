#include "cpu/kernel.h"

#include <string.h>

const Kernel *kernel_find(const char *name)
{
    static const Kernel *const ladder[] = {&kernel_amx, &kernel_avx512, &kernel_avx2, &kernel_plain};
    for (size_t i = 0; i < COUNT_OF(ladder); i++)
        if ((!name || strcmp(name, ladder[i]->name) == 0) && ladder[i]->usable())
            return ladder[i];
    return NULL;
}
