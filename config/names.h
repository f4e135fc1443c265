// Finds and spells the names in the option table.
#pragma once

#include "config/table.h"

// Compares in any ASCII letter case, and takes _ and - for the same.
bool same_name(const char *a, const char *b);
const Option *option_named(const char *name); // or NULL
const Option *option_lettered(char letter);   // or NULL

// These return the closest spelling to what was typed, or NULL if none is near.
const Option *nearest_option(const char *typed, bool keys_only);
const char *nearest_word(const char *typed, const char *const *words);

typedef struct {
    char text[2 * NAME_BYTES];
} Spelling;

Spelling suggest_key(const char *typed, bool keys_only);               // "did you mean ddof?"
Spelling spell_key(const Option *option);                              // "gpu_memory"
Spelling spell_words(const char *const *words, const char *separator); // "rx|mf|ace"
Spelling spell_usage(const Option *option);                            // "-o, --output FILE"
Spelling spell_command(Command command);                               // "hsicov merge"
