#include "io/common/number_text.h"

#include "base/c_locale.h"

#include <stdlib.h>
#include <string.h>

long double number_parse(const char *text, const char **end)
{
    char *stop = NULL;
    const locale_t host = c_locale_enter();
    const long double value = strtold(text, &stop);
    c_locale_leave(host);
    *end = stop;
    return value;
}

bool number_parse_all(const char *text, long double *value)
{
    const char *end = text;
    if (text)
        *value = number_parse(text, &end);
    return end != text && !end[strspn(end, " \t\r\n")];
}

long double *numbers_parse(const char *text, int64_t *count, Arena *arena, Error *error)
{
    static const char separators[] = " ,\t\r\n{}[]";
    long double *numbers = NULL;
    // The first round counts.
    for (int round = 0; round < 2; round++) {
        *count = 0;
        for (const char *at = text + strspn(text, separators), *end; *at;
             at = end + strspn(end, separators)) {
            const long double number = number_parse(at, &end);
            if (end == at || !strchr(separators, *end))
                return NULL;
            if (numbers)
                numbers[*count] = number;
            ++*count;
        }
        if (!numbers)
            numbers = *count ? arena_alloc(arena, *count, sizeof *numbers, error) : NULL;
    }
    return numbers;
}
