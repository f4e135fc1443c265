// Recognises the words in a table's titles.
#pragma once

#include <stdbool.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

// Each list has a space around each word. A word that ends in * also matches longer ones.
#define WAVELENGTH_WORDS                                                                                     \
    " wavel* wave waves wl wls wvl wvls wv wav lambda nm um nanomet* micromet* micron* angstr* wellenl* "
#define NUMBERING_WORDS " band bands channel chan ch index idx number no id "
#define ABOUT_BANDS_WORDS " fwhm width bandwidth bbl good wavenumber* "
#define STATISTIC_WORDS                                                                                      \
    " std stdev stddev stdv sd sigma deviation variance err error uncertainty unc min minimum max maximum "  \
    "quality flag "
#define QUANTITY_WORDS " refl* rfl value values mean "
#define FILLER_WORDS " standard dev of the in abs absolute rel relative spectral mask list percent* pct "

// These match in any letter case. `word` ends at the first character that is not a letter.
bool word_is_listed(const char *word, const char *list);
bool title_starts_with(const char *text, const char *list);
bool title_has(const char *text, const char *list);
bool title_has_only(const char *text, const char *list);

bool title_names_wavelengths(const char *name);
bool title_says_angstroms(const char *text);
// "Reflectance (%)" says so, but "Spectralon 99%" does not. In a sentence, a word such as "reflectance" or
// "units" must stand beside it too.
bool title_says_percent(const char *text, bool sentence);
