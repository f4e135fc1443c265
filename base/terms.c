#include "base/terms.h"

#include <string.h>

enum { BRACKET_BYTES = 3, BRACKETS = 6 };

// Returns 1 to 6 where `text` starts with that bracket, and else 0. The odd ones open a term.
static int bracket_at(const char *text)
{
    static const char *const brackets[BRACKETS] = {"⟦", "⟧", "⟨", "⟩", "⟪", "⟫"};
    for (int i = 0; i < BRACKETS; i++)
        if (strncmp(text, brackets[i], BRACKET_BYTES) == 0)
            return i + 1;
    return 0;
}

Terms terms_extract(char *text)
{
    Terms terms = {0};
    Term open = {0};
    size_t length = 0;
    for (const char *next = text; *next;) {
        const int bracket = bracket_at(next);
        if (!bracket) {
            text[length++] = *next++;
            continue;
        }
        next += BRACKET_BYTES;
        if (bracket == 2 * (int)open.kind && terms.count < MOST_TERMS)
            terms.items[terms.count++] = (Term){open.kind, open.start, length};
        open = (Term){bracket % 2 ? (TermKind)(bracket / 2 + 1) : 0, .start = length};
    }
    text[length] = '\0';
    return terms;
}
