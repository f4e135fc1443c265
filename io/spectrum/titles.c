#include "io/spectrum/titles.h"

#include "base/numbers.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define GREEK_LAMBDA "\xCE\xBB"
#define FRACTION_WORDS " refl* transm* emiss* albedo value* unit* "

bool word_is_listed(const char *word, const char *list)
{
    const size_t length = strspn(word, LETTERS);
    for (list++; *list; list += strcspn(list, " ") + 1) {
        const size_t listed = strcspn(list, " *");
        if (listed && (length == listed || (length > listed && list[listed] == '*')) &&
            !strncasecmp(word, list, listed))
            return true;
    }
    return false;
}

bool title_starts_with(const char *text, const char *list)
{
    return word_is_listed(text + strcspn(text, LETTERS), list);
}

bool title_has(const char *text, const char *list)
{
    for (; *text; text += strspn(text, LETTERS)) {
        text += strcspn(text, LETTERS);
        if (word_is_listed(text, list))
            return true;
    }
    return false;
}

bool title_has_only(const char *text, const char *list)
{
    for (text += strcspn(text, LETTERS); *text; text += strcspn(text, LETTERS)) {
        if (!word_is_listed(text, list))
            return false;
        text += strspn(text, LETTERS);
    }
    return true;
}

bool title_names_wavelengths(const char *name)
{
    if (title_has(name, " fwhm width wavenumber* "))
        return false;
    if (title_starts_with(name, WAVELENGTH_WORDS) || strncmp(name, GREEK_LAMBDA, 2) == 0)
        return true;
    return title_starts_with(name, " band* ") &&
           (strcasestr(name, "cent") || title_has(name, WAVELENGTH_WORDS));
}

bool title_says_angstroms(const char *text)
{
    // These are the letter and the unit's sign in UTF-8, and the letter in Latin-1.
    const bool sign = strstr(text, "\xC3\x85") || strstr(text, "\xE2\x84\xAB") || strstr(text, "(\xC5)");
    return sign || strstr(text, "(A)") || strstr(text, "[A]") || title_has(text, " aa ang angstr* ");
}

bool title_says_percent(const char *text, bool sentence)
{
    const char *word = NULL; // the last before `at`
    bool after_digit = false;
    text += sentence ? strspn(text, "%#! ") : 0; // These characters start a comment.
    for (const char *at = text; *at; at += max64(1, (int64_t)strspn(at, LETTERS))) {
        const bool percent = (*at == '%' && at[1] != '%' && (at == text || at[-1] != '%')) ||
                             word_is_listed(at, " percent* pct prozent ");
        if (percent && !after_digit) {
            const char *next = at + strspn(at, LETTERS "%");
            if (!sentence || (word && word_is_listed(word, FRACTION_WORDS)) ||
                title_starts_with(next, FRACTION_WORDS))
                return true;
        }
        if (strchr(LETTERS, *at) && !word_is_listed(at, " in "))
            word = at;
        if (*at != ' ')
            after_digit = isdigit((unsigned char)*at);
    }
    return false;
}
