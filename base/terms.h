// The parts of a message that each client spells in its own way. They are written between brackets that no
// file name is likely to hold, and terms_extract takes those out before anybody sees the message.
#pragma once

#include <stddef.h>

typedef enum {
    TERM_FLAG = 1,  // ⟦--bands all⟧: an option as the command spells it, with any value
    TERM_POSITIONS, // ⟨1-3,7⟩: bands, lines or samples, which count from 1
    TERM_PHRASE,    // ⟪hsicov plume⟫: fixed words that suit only some clients
} TermKind;

enum { MOST_TERMS = 32 };

typedef struct {
    TermKind kind;
    size_t start, end; // in the text without its brackets
} Term;

typedef struct {
    Term items[MOST_TERMS];
    size_t count;
} Terms;

// Takes the brackets out of `text`, in place, and returns what stood between them.
Terms terms_extract(char *text);
