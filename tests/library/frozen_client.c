// A program written against release 1. It must compile and pass for ever, so never edit it: add another.
#include <hsicov.h>

#include <stdio.h>
#include <string.h>

_Static_assert(HSICOV_OK == 0 && HSICOV_ERROR_DATA == 1 && HSICOV_ERROR_OPTIONS == 2 &&
                   HSICOV_ERROR_GPU == 3 && HSICOV_ERROR_CANCELLED == 4 && HSICOV_ERROR_MEMORY == 5,
               "error numbers");
_Static_assert(HSICOV_UINT8 == 1 && HSICOV_INT16 == 2 && HSICOV_INT32 == 3 && HSICOV_FLOAT32 == 4 &&
                   HSICOV_FLOAT64 == 5 && HSICOV_UINT16 == 12 && HSICOV_UINT32 == 13 && HSICOV_INT64 == 14 &&
                   HSICOV_UINT64 == 15 && HSICOV_INT8 == 100,
               "types");
_Static_assert(HSICOV_BSQ == 0 && HSICOV_BIL == 1 && HSICOV_BIP == 2, "interleaves");
_Static_assert(HSICOV_WARNING == 1 && HSICOV_NOTICE == 2 && HSICOV_DETAIL == 3, "levels");

#define HAS_TYPE(function, ...)                                                                              \
    _Static_assert(__builtin_types_compatible_p(__typeof__(function), __VA_ARGS__), #function)
HAS_TYPE(hsicov_version, const char *(void));
HAS_TYPE(hsicov_strerror, const char *(int));
HAS_TYPE(hsicov_new, hsicov *(void));
HAS_TYPE(hsicov_free, void(hsicov *));
HAS_TYPE(hsicov_message, const char *(const hsicov *));
HAS_TYPE(hsicov_set, int(hsicov *, const char *, const char *));
HAS_TYPE(hsicov_on_progress, void(hsicov *, int (*)(void *, double), void *));
HAS_TYPE(hsicov_on_message, void(hsicov *, void (*)(void *, int, const char *), void *));
HAS_TYPE(hsicov_scan, int(hsicov *, const char *));
HAS_TYPE(hsicov_load, int(hsicov *, const char *));
HAS_TYPE(hsicov_merge, int(hsicov *, const hsicov *));
HAS_TYPE(hsicov_add,
         int(hsicov *, const void *, enum hsicov_type, enum hsicov_interleave, int64_t, int64_t, int64_t));
HAS_TYPE(hsicov_save, int(hsicov *, const char *));
HAS_TYPE(hsicov_shape, int(hsicov *, int64_t *, int64_t *));
HAS_TYPE(hsicov_group_id, int(hsicov *, int64_t, int64_t *));
HAS_TYPE(hsicov_count, int(hsicov *, int64_t, int64_t *));
HAS_TYPE(hsicov_mean, int(hsicov *, int64_t, double *, size_t));
HAS_TYPE(hsicov_matrix, int(hsicov *, int64_t, double *, size_t));

static int failures;

static void check(int holds, int line)
{
    if (!holds)
        printf("line %d does not hold\n", line);
    failures += !holds;
}
#define CHECK(condition) check(condition, __LINE__)

static int cancel(void *user, double fraction)
{
    (void)user;
    return fraction >= 0;
}

static void count_warning(void *user, int level, const char *text)
{
    *(int *)user += level == HSICOV_WARNING && text[0];
}

// Two pixels of two bands: (1, 2) and (3, 10).
static void write_cube(void)
{
    FILE *header = fopen("frozen.hdr", "w"), *data = fopen("frozen.img", "wb");
    CHECK(header &&
          fputs("ENVI\nsamples = 2\nlines = 1\nbands = 2\ndata type = 1\ninterleave = bsq\n", header) >= 0);
    CHECK(data && fwrite("\1\3\2\12", 1, 4, data) == 4);
    CHECK(header && data && fclose(header) == 0 && fclose(data) == 0);
}

int main(void)
{
    const int16_t more[] = {5, 6, 7, 2}; // (5, 6) and (7, 2)
    hsicov *file = hsicov_new(), *memory = hsicov_new(), *all = hsicov_new();
    int warnings = 0;
    write_cube();
    hsicov_on_message(file, count_warning, &warnings);
    CHECK(hsicov_scan(file, "frozen.hdr") == HSICOV_OK);
    CHECK(hsicov_save(file, "frozen.csv") == HSICOV_OK && warnings == 1);
    CHECK(hsicov_save(file, "frozen.hcs") == HSICOV_OK);
    CHECK(hsicov_add(memory, more, HSICOV_INT16, HSICOV_BIP, 1, 2, 2) == HSICOV_OK);
    CHECK(hsicov_load(all, "frozen.hcs") == HSICOV_OK && hsicov_merge(all, memory) == HSICOV_OK);

    CHECK(hsicov_scan(all, "absent.hdr") == HSICOV_ERROR_DATA && strstr(hsicov_message(all), "absent.hdr"));
    CHECK(hsicov_set(all, "ddof", "7") == HSICOV_ERROR_OPTIONS && hsicov_set(all, "ddof", "0") == HSICOV_OK);
    hsicov_on_progress(all, cancel, NULL);
    CHECK(hsicov_add(all, more, HSICOV_INT16, HSICOV_BIP, 1, 2, 2) == HSICOV_ERROR_CANCELLED);

    int64_t bands = 0, groups = 0, count = 0, id = -1;
    double mean[2], matrix[4];
    CHECK(hsicov_shape(all, &bands, &groups) == HSICOV_OK && bands == 2 && groups == 1);
    CHECK(hsicov_group_id(all, 0, &id) == HSICOV_OK && id == 0);
    CHECK(hsicov_count(all, 0, &count) == HSICOV_OK && count == 4);
    CHECK(hsicov_mean(all, 0, mean, 2) == HSICOV_OK && mean[0] == 4 && mean[1] == 5);
    CHECK(hsicov_matrix(all, 0, matrix, 4) == HSICOV_OK && matrix[0] == 5 && matrix[1] == -1 &&
          matrix[2] == -1 && matrix[3] == 11);
    CHECK(hsicov_version()[0] && strcmp(hsicov_strerror(1), hsicov_strerror(2)) != 0);
    hsicov_free(file);
    hsicov_free(memory);
    hsicov_free(all);
    hsicov_free(NULL);
    return failures;
}
